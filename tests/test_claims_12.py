"""What the prose of lesson 12 says of its results, checked on the lesson's own variables."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats
from sklearn.metrics import silhouette_score

import mipp_teach as mt
from mipp_teach.explore.clouds import blocks
from mipp_teach.explore.lesson_12 import ESTIMATORS, _comparable_X, _log

pytestmark = pytest.mark.filterwarnings("ignore:.*non-interactive")
largest_share = mt.exercises.largest_share.answer


def test_six_rows_show_four_faults_and_a_quarter_remain(lesson):
    first = lesson.raw_table.head(6)
    assert (first.sent.dt.year == 1979).all() and first.duplicated().any()
    assert first.query("sender == recipient == 29").field.tolist() == ["cc", "cc", "bcc", "bcc"]
    assert len(lesson.emails) / len(lesson.raw_table) == pytest.approx(1 / 4, abs=0.02)
    assert round(len(lesson.emails), -3) == 33_000 and np.ptp(lesson.weekly_hist.shares) == 0


def test_some_of_the_rest_look_like_copies_in_another_time_zone(lesson):
    gaps = lesson.log.sort_values("time").groupby(["source", "target"]).time.diff()
    hours = gaps / pd.Timedelta("1h")
    exact = hours[hours.isin(range(1, 24))]
    assert round(len(exact) / len(gaps), 2) == 0.03
    assert set(exact.value_counts().index[:3]) == {3, 4, 10}


def test_three_senders_hold_the_first_three_dimensions(lesson):
    assert lesson.parts.idxmax().tolist()[:3] == [63, 169, 9]
    assert (largest_share(lesson.plain_fit.X)[:3] > 2 / 3).all()


def test_person_17_is_lost_and_found(lesson):
    i, hist = lesson.emails.nodes.get_loc(17), lesson.weekly_hist
    counted = hist.sent[:, i]
    plain, robust = (
        fit.X[:, i] @ fit.Y.sum(axis=(0, 1)) / hist.M
        for fit in (lesson.plain_fit, lesson.robust_fit)
    )
    by_hand = lesson.X_by_hand[:, i] @ lesson.Y_by_hand.sum(axis=0) / hist.M
    assert counted.sum() == 520 and counted.max() == 24
    assert plain.sum() < 520 / 5 and plain.max() < 5
    for fitted in by_hand, robust:
        assert fitted.sum() == pytest.approx(520, rel=0.2)
        assert np.corrcoef(fitted, counted)[0, 1] > 0.75
    assert np.abs(np.diff(robust)).sum() < np.abs(np.diff(by_hand)).sum()


def test_the_log_has_hubs_and_bursts(lesson):
    assert lesson.busiest_tenth.sum() > len(lesson.emails) / 2
    as_sent, moved = lesson.quick_shares
    assert as_sent > 2 * moved


def test_no_fit_sees_the_pairs_that_it_is_scored_on(lesson):
    everything = lesson.over_layers(lesson.all_totals)
    for fold, hist in enumerate(lesson.training_hists):
        seen, hidden = lesson.over_layers(lesson.edge_totals(hist)), lesson.pair_fold == fold
        np.testing.assert_array_equal(seen, np.where(hidden | hidden.T, 0, everything))
        assert hidden.mean() == pytest.approx(1 / 5, abs=0.01)
    assert lesson.hit_rate(lesson.edge_totals) < lesson.popular_score  # memory alone is no use


def test_what_each_step_buys(lesson):
    popular, plain, pooled, logs, evened, robust = lesson.hit_rates.values()
    assert popular < plain < pooled < logs < evened
    assert lesson.totals_score < plain + 0.01 and logs > plain + 0.1
    assert plain + 0.1 < robust and evened - 0.05 < robust < evened


def test_strangers_take_a_dimension_unless_the_degrees_are_regularised(lesson):
    A, taken = lesson.with_strangers, []
    for regularise in False, True:
        rows, columns = lesson.degree_scales(A, regularise)
        U, values, _ = np.linalg.svd(A / rows / columns, full_matrices=False)
        assert values[0] <= 1 + 1e-9
        taken.append(np.sum(U[-1, :10] ** 2))
    assert taken == pytest.approx([1, 0], abs=1e-6)


def test_the_weeks_by_hand_add_up_to_the_fit_that_was_scored(lesson):
    np.testing.assert_allclose(lesson.weighted.sum(axis=0), np.log1p(lesson.all_totals))
    np.testing.assert_allclose(
        lesson.X_by_hand.mean(axis=0) @ lesson.Y_by_hand.T,
        lesson.stretch[:, None] * lesson.evened_fit(lesson.weekly_hist),
        atol=1e-8,
    )


def test_check_tells_the_fits_apart_where_the_largest_share_does_not(lesson):
    plain, robust = mt.check(lesson.plain_fit), mt.check(lesson.robust_fit)
    assert 17 in plain.unreached and len(plain.localised) >= 3
    assert robust.unreached.empty and not robust.localised and robust.described > 0.95
    assert largest_share(lesson.robust_fit.X).max() > 0.5 and lesson.robust_fit.has_error_bars


def test_duase_memorises_the_busiest_edges_and_affinities_restore_them(lesson):
    shares = lesson.busiest_edges.div(lesson.busiest_edges.counted, axis=0)
    assert shares[["DUASE", "with affinities"]].to_numpy() == pytest.approx(1, abs=0.1)
    assert np.sum(shares["robust positions"] < 0.6) == 3


def test_clusters_hold_the_mail_and_mix_the_roles(lesson):
    roles, circles = lesson.roles[lesson.known], lesson.circles[lesson.known]
    assert roles.nunique() == 6 and lesson.known.mean() > 0.5
    assert abs(lesson.role_agreement) < 0.1 and lesson.kept_inside > 0.75
    assert roles.groupby(circles.to_numpy()).nunique().min() >= 3


@cache
def explorer():
    return mt.explore.people()


@cache
def errors(hubs=0, habits=0, bursts=0, N=60):
    """Each estimator's error: in the picture that opens, and on average over four sets of data."""
    found = []
    for explorer().seed in range(4):
        found.append(explorer().set(hubs=hubs, habits=habits, bursts=bursts, N=N).numbers)
    table = pd.DataFrame(found)
    return pd.DataFrame([table.iloc[0], table.mean()], index=["first", "mean"])


@pytest.mark.parametrize("trait", [{}, {"hubs": 1}, {"habits": 4}], ids=str)
def test_without_bursts_robust_is_no_better_than_pooled_and_both_beat_duase(trait):
    found = errors(**trait)
    assert (found.robust - found.pooled).between(0, 0.025).all()
    assert (found.robust < 0.8 * found.duase).all()
    assert not trait or (found > errors()).all(axis=None)


def test_bursts_take_duases_dimensions_and_only_robust_keeps_the_groups():
    found = errors(bursts=0.8)
    assert (found.robust < 0.6 * found.pooled).all() and (found.pooled < found.duase).all()
    events, sizes = _log(0, 0, 0.8, 60, 2, 2, 0)
    hist, equals = mt.histogram(events, 8), blocks(60, 2, 2)
    fits = [estimator(hist, 2) for estimator in ESTIMATORS.values()]
    squares = np.sort(np.vstack(fits[0].X) ** 2, axis=0)  # of 480 pairs of a bin and a node
    assert (squares[-3:].sum(axis=0) > squares.sum(axis=0) / 2).all()
    plain, pooled, robust = (_comparable_X(fit, equals, sizes).reshape(-1, 2) for fit in fits)
    assert np.linalg.cond(plain) > 3 * np.linalg.cond(np.vstack(equals.bin_averages(8)))  # a line
    apart = [silhouette_score(X, np.tile(equals.groups, 8)) for X in (plain, pooled, robust)]
    assert max(apart[:2]) < 0.25 and apart[2] > 0.5


def test_all_three_together_leave_half_and_more_people_help():
    found, larger = errors(1, 4, 0.8), errors(1, 4, 0.8, N=120)
    assert (found.idxmin(axis=1) == "robust").all() and found.robust.between(0.4, 0.6).all()
    left = larger / found
    assert (left[["pooled", "robust"]] < 0.9).all(axis=None) and (left.duase > 0.9).all()


def test_the_pair_beats_the_team():
    counts = linalg.block_diag([[800]], np.full((30, 30), 5))
    U, values, _ = np.linalg.svd(counts)
    assert values[:2] == pytest.approx([800, 150]) and abs(U[0, 0]) == pytest.approx(1)
    assert round(1 - 800 / counts.sum(), 2) == 0.85


@given(st.floats(0.1, 50), st.floats(0, 50), st.floats(0, 50))
def test_the_lone_pair_is_a_singular_value(a, tau_r, tau_c):
    A = linalg.block_diag([[a]], np.arange(1, 7).reshape(2, 3))
    values = np.linalg.svdvals(A / np.sqrt(np.outer(A.sum(axis=1) + tau_r, A.sum(axis=0) + tau_c)))
    assert np.isclose(values, mt.exercises.lone_pair.answer(a, tau_r, tau_c)).any()


@given(st.integers(0, 30), st.floats(1, 20), st.floats(0.2, 4))
def test_the_posterior_affinity_against_a_sum_over_the_prior(n, mu, v):
    theta = np.geomspace(1e-30, 500, 5000)  # even in log θ, so each point weighs θ
    weights = theta * stats.gamma.pdf(theta, 1 / v, scale=v) * stats.poisson.pmf(n, theta * mu)
    expected = np.average(theta, weights=weights)
    assert mt.exercises.posterior_affinity.answer(n, mu, v) == pytest.approx(expected, rel=1e-4)
