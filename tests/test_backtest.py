"""Backtests: their scores by hand, their baselines, and that nothing leaks from the future."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_forecast import KINDS, forecast_of, random_counts

import mipp_teach as mt
from mipp_teach.analysis.forecasting.backtest import FLOOR


def backtest_of(counts, bins, d=2):
    return mt.backtest(mt.Histogram.from_counts(counts), d, bins=bins)


@settings(max_examples=5)
@given(st.sampled_from(KINDS), st.integers(0, 999), st.integers(1, 3))
def test_nothing_leaks_from_later_bins(kind, seed, changed):
    """Another future, of another kind of network, changes no score before it begins."""
    counts = random_counts(kind, seed=seed)
    other = counts.copy()
    other[-changed:] = random_counts("loops", M=changed, seed=seed + 1, rate=5)
    ours, theirs = backtest_of(counts, 4), backtest_of(other, 4)
    first_changed = len(counts) - changed
    before = f"bin < {first_changed}"
    pd.testing.assert_frame_equal(
        ours.by_source.query(before), theirs.by_source.query(before), check_exact=True
    )
    # Nor does a bin change its own forecast.
    forecasts = [r.totals.query(f"bin <= {first_changed}") for r in (ours, theirs)]
    pd.testing.assert_frame_equal(
        *(t.drop(columns="observed") for t in forecasts), check_exact=True
    )
    assert not ours.scores.equals(theirs.scores)


def test_no_method_foresees_events_that_are_pure_chance():
    """A leak of the tested bin itself, or of a trial into its own tuning, would show here."""
    counts = np.random.default_rng(0).poisson(0.01, (12, 1, 150, 150))
    scores = backtest_of(counts, 4, d=5).scores
    assert (scores.perplexity > 0.99 * 150).all() and (scores.top_ten < 0.1).all()
    assert scores.perplexity[["popularity", "history", "forecast"]].max() < 1.03 * 150


@pytest.mark.parametrize("kind", KINDS)
def test_the_scores_are_those_of_a_forecast_from_the_past_alone(kind):
    counts = random_counts(kind, N=40, rate=0.1)
    ahead, happened = forecast_of(counts[:-1]), counts[-1]
    expected, (l, i, j) = ahead.expected(0), happened.nonzero()
    shares = expected[l, i, j] / expected.sum(axis=(0, 2))[i]
    log_shares = np.log((1 - FLOOR) * shares + FLOOR / 80)
    partners, met = happened.any(axis=0), counts[:-1].any(axis=(0, 1))
    top, top_new = ahead.top(10), ahead.top(10, new=True)
    by_hand = [
        np.exp(-np.average(log_shares, weights=happened[l, i, j])),
        partners[top.source, top.target].sum() / partners.sum(),
        partners[top_new.source, top_new.target].sum() / (partners & ~met).sum(),
    ]
    np.testing.assert_allclose(backtest_of(counts, 1).scores.loc["forecast"], by_hand, rtol=1e-4)


@pytest.mark.parametrize("drifting", [False, True])
def test_the_history_baseline_is_about_as_good_as_one_tuned_with_hindsight(drifting):
    rng = np.random.default_rng(0)
    walk = np.cumsum(0.4 * drifting * rng.normal(size=(20, 1, 50, 50)), axis=0)
    counts = rng.poisson(
        0.3 * rng.gamma(0.5, size=(50, 50)) * np.exp(walk - walk.var(2, keepdims=True) / 2)
    )
    happened, popular = counts[-1, 0], counts[:-1, 0].sum(axis=(0, 1)) / counts[:-1].sum()
    perplexities = []
    for half_life in 0.5, 1, 2, 4, 8, 16, 1000:
        past = np.tensordot(0.5 ** (np.arange(19)[::-1] / half_life), counts[:-1, 0], 1)
        for pull in 0.1, 0.3, 1, 3, 10, 30, 100:
            shares = (past + pull * popular) / (past.sum(axis=1, keepdims=True) + pull)
            perplexities.append(np.exp(-np.average(np.log(shares), weights=happened)))
    scores = backtest_of(counts, 1).scores.perplexity
    assert scores["history"] == pytest.approx(min(perplexities), rel=0.03)
    assert scores["forecast"] < 1.01 * scores["history"] < scores["popularity"]


def test_the_verdict_says_when_low_rank_helps_and_when_it_does_not():
    rng = np.random.default_rng(0)
    groups = np.arange(120) % 4
    in_groups = backtest_of(rng.poisson(0.05 * (groups[:, None] == groups), (9, 1, 120, 120)), 3, 4)
    assert (in_groups.gains.low.drop("low rank alone") > 1.1).all()
    assert in_groups.verdict.count("times better") == 2
    by_habit = backtest_of(random_counts(N=40, rate=5), 3)
    assert by_habit.verdict.count("not clearly better or worse") == 2
    assert by_habit.verdict in repr(by_habit)
    left, right = in_groups.plot()
    assert [bar.get_width() for bar in left.patches] == in_groups.scores.perplexity.tolist()
    assert [bar.get_width() for bar in right.patches] == in_groups.scores.new_in_top_ten.tolist()


def test_empty_bins_are_passed_over_and_a_lone_pair_is_no_trouble():
    counts = np.zeros((12, 1, 2, 2), int)
    counts[[0, 3, 4, 8, 9], 0, 0, 1] = 2
    result = backtest_of(counts, 3, d=1)
    assert result.bins.tolist() == [4, 8, 9]
    np.testing.assert_allclose(result.scores.perplexity, 1, rtol=1e-5)
    assert (
        "not clearly" in repr(result) and "No new partners" in result.plot()[1].texts[0].get_text()
    )
