"""choose_d and choose_M."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from awkward import blocks, every_fit

import mipp_teach as mt
from mipp_teach import thinning
from mipp_teach.analysis.selection import _held_out
from mipp_teach.theory import people
from mipp_teach.theory.accuracy import errors


@pytest.mark.parametrize(
    "model",
    [
        mt.models.random_blocks(N=100, d=3, rate=0.33, rng=0),
        mt.models.random_curves(N=100, d=4, rate=0.5, rng=0),
        mt.models.random_curves(N=100, d=1, rate=0.13, rng=0),
    ],
)
def test_d_is_right_nine_times_in_ten_just_above_the_noise(model):
    assert 1 < mt.theory.signal_ratio(model, 10) < 1.1
    found = [mt.choose_d(model.sample_histogram(10, rng=k), rng=100 + k).best for k in range(10)]
    assert found.count(model.d) >= 9


def test_the_search_for_d_widens_and_says_when_it_is_cut_short():
    hist = mt.models.random_curves(N=60, d=12, rng=0).sample_histogram(4, rng=0)
    choice = mt.choose_d(hist, rng=0)
    assert (choice.best, choice.elbow, choice.notes) == (12, 12, ())
    cut_short = mt.choose_d(hist, max_d=5, rng=0)
    assert "stopped at max_d = 5" in repr(cut_short)
    assert cut_short.plot()[0].get_title() == "Search cut short: at least d = 5"


@pytest.mark.parametrize("rate", [1, 30])  # sparse counts, and dense
def test_gains_are_the_fall_in_squared_error_on_pairs_that_no_step_saw(rate):
    hist = mt.models.random_blocks(N=60, L=2, rate=rate, rng=0).sample_histogram(7, rng=0).merged(2)
    split = _held_out.splitter(hist, _held_out.FOR_M, rng=0)
    root = np.sqrt(hist.shares)[:, None, None, None]
    rates = blocks(hist) / root  # Λ̂, with each bin weighted by the root of its share
    gains = np.zeros((5, 5, 2))
    for a, b, d in product(range(5), range(5), (1, 2)):
        kept = split.fold != b
        unfolded = rates[:, kept].reshape(-1, 2, 60)
        weight = np.tile(np.sqrt(split.source_weight[kept]), 4)[:, None]
        X = weight * np.linalg.svd(unfolded[..., kept].reshape(len(weight), -1))[0][:, :d]
        wanted = weight * unfolded[..., ~kept].reshape(len(weight), -1)
        held_out = np.tile(split.fold[kept] == a, 4)
        Y = np.linalg.lstsq(X[~held_out], wanted[~held_out])[0]
        fall = wanted[held_out] ** 2 - (wanted - X @ Y)[held_out] ** 2
        gains[a, b, d - 1] = fall.sum(axis=0) @ np.tile(split.target_weight[~kept], 2)
    expected = (gains + gains.swapaxes(0, 1))[np.triu_indices(5, 1)]
    np.testing.assert_allclose(split.gains(hist, 2, mt.duase).by_part, expected, rtol=1e-5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("habits", [0, 1])
def test_bursts_and_habits_do_not_leak(seed, habits):
    model = mt.models.random_blocks(N=80, d=3, rate=15, rng=seed)
    events = people.sample_events(model, habits=habits, bursts=0.6, rng=seed)
    assert mt.choose_d(mt.histogram(events, 6), rng=seed).best == 3
    best = mt.choose_M(events, 3, candidates=[1, 2, 3, 4, 6, 8, 12, 24, 48], rng=seed).best
    error = {
        M: errors(mt.duase(mt.histogram(events, M), 3), model)["X_rms"]
        for M in {*range(1, 13), best}
    }
    assert error[best] < 1.15 * min(error.values())


@pytest.mark.parametrize("seed", range(2))
def test_a_robust_fit_finds_d_among_hubs_habits_and_bursts(seed):
    model = people.with_hubs(mt.models.random_blocks(N=120, d=3, rate=5, rng=seed), 0.7, rng=seed)
    hist = mt.histogram(people.sample_events(model, habits=1, bursts=0.5, rng=seed), 6)
    assert mt.choose_d(hist, max_d=8, estimator=mt.robust_duase, rng=seed).best == 3


def test_an_estimator_that_smooths_can_use_finer_bins():
    events = mt.models.random_blocks(N=40, rate=10, rng=0).sample_events(rng=0)
    options = {"candidates": [1, 5, 60], "rng": 0}
    assert mt.choose_M(events, 2, **options).best == 5
    assert mt.choose_M(events, 2, estimator=mt.pooled_duase, **options).best == 60


def test_a_short_last_bin_does_not_hide_the_dimensions():
    events = mt.models.random_blocks(N=60, d=3, rate=3, rng=0).sample_events(rng=0)
    start = pd.Timestamp("2024-01-01")
    events = replace(events, time=start + pd.to_timedelta(29 * events.time, "D"), window=None)
    choice = mt.choose_d(mt.histogram(events, width="14D"), rng=0)
    assert choice.best == choice.elbow == 3


def test_pairs_that_keep_to_themselves_predict_nothing():
    rng = np.random.default_rng(0)
    source = rng.integers(30, size=3000)
    table = pd.DataFrame({"source": source, "target": source + 30, "time": rng.random(3000)})
    events = mt.read_events(table)
    for choice in mt.choose_d(mt.histogram(events, 4), rng=0), mt.choose_M(events, 2, rng=0):
        assert (choice.best, choice.outcome) == (1, "no signal")
        assert "choose" not in np.ravel(choice.plot())[0].get_title()


def test_weights_count_as_repeated_rows_and_two_kinds_of_node_are_served():
    rows = mt.models.random_blocks(N=80, L=2, d=3, rate=4, rng=0).sample_events(rng=0)
    weight = np.random.default_rng(0).integers(1, 4, len(rows))
    events = replace(rows, target=rows.target + 80, nodes=pd.RangeIndex(160), weight=weight)
    repeated = replace(events, weight=None).take(np.arange(len(weight)).repeat(weight))
    first, second = (mt.choose_M(log, 3, rng=0) for log in (events, repeated))
    np.testing.assert_allclose(first.curve, second.curve, atol=1e-6)
    assert mt.choose_d(first.histogram(), rng=0).best == 3


@every_fit
def test_any_histogram_gets_a_d_and_a_plot(make):
    choice = mt.choose_d(make().histogram, rng=0)
    assert choice.best in (1, 2) and choice.curve[choice.best] == pytest.approx(0, abs=1e-9)
    axes = choice.plot()
    axes[0].figure.canvas.draw()
    assert f"d = {choice.best}" in axes[0].get_title() and str(choice.elbow) in axes[1].get_title()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("family", [mt.models.random_blocks, mt.models.random_curves])
def test_the_error_at_the_chosen_M_is_within_15_percent_of_the_best(family, seed):
    model = family(N=40, L=2, rate=15, rng=seed)
    events = model.sample_events(rng=seed)
    best = mt.choose_M(events, 2, rng=seed).best
    error = {
        M: errors(mt.duase(mt.histogram(events, M), 2), model)["X_rms"]
        for M in {*range(1, 25), best}
    }
    assert mt.theory.signal_ratio(model, best) > 1
    assert error[best] < 1.15 * min(error.values())


def test_a_weak_dimension_calls_for_fewer_bins_than_the_intensities_do():
    model = mt.models.smooth_blocks(N=110)
    events = model.sample_events(rng=0)
    hist = mt.histogram(events, 240)
    sizes = [4, 6, 8, 10, 12, 16, 20, 24]
    error = {M: errors(mt.duase(hist.merged(240 // M), 2), model)["X_rms"] for M in sizes}
    best = mt.choose_M(events, 2, candidates=sizes, rng=0).best
    assert error[best] < 1.15 * min(error.values())
    assert mt.choose_M(events, 2, target="intensities", candidates=sizes, rng=0).best > best


def log(times, N=6, seed=0):
    source, target = np.random.default_rng(seed).integers(N, size=(2, len(times)))
    return mt.read_events(
        pd.DataFrame({"source": source, "target": target, "layer": "a", "time": times})
    )


def test_a_steady_rate_gets_one_bin():
    choice = mt.choose_M(log(np.random.default_rng(0).random(2000)), 1, rng=0)
    assert choice.best == 1 and "No change over time" in repr(choice)
    assert choice.plot().get_title().endswith("M = 1")


def test_a_fast_rhythm_is_found_beyond_a_long_level_stretch():
    times = np.random.default_rng(0).random(8000)
    times = times[(times * 32) % 1 < 0.5]
    assert mt.choose_M(replace(log(times), window=(0.0, 1.0)), 1, rng=0).best == 64


def test_dates_alone_get_bins_of_whole_days():
    rate = np.tile([3, 3, 3, 3, 3, 1, 1], 5)[:30]
    days = np.random.default_rng(0).choice(30, 6000, p=rate / rate.sum())
    events = log(pd.Timestamp("2021-04-01") + pd.to_timedelta(days, unit="D"))
    choice = mt.choose_M(events, 1, rng=0)
    assert choice.best == 30 == choice.curve.index.max()
    choice = mt.choose_M(events, 1, candidates=[15, 28, 60], rng=0)
    assert choice.curve.index.tolist() == [15] and "M = 28, 60." in repr(choice)
    with pytest.raises(ValueError, match="candidates must hold an M"):
        mt.choose_M(events, 1, candidates=[28])


def test_working_days_alone_can_get_a_bin_for_each_date():
    dates = pd.bdate_range("2021-03-01", "2021-03-26")
    assert mt.choose_M(log(dates.repeat(200)), 1, rng=0).best == 26


def test_a_seed_fixes_the_result_and_bad_input_is_refused():
    events = log(np.random.default_rng(0).random(300))
    first, second = (mt.choose_M(events, 1, rng=3).curve for _ in range(2))
    pd.testing.assert_series_equal(first, second)
    with pytest.raises(ValueError, match="at least 20 events"):
        mt.choose_M(log(np.arange(5) / 7), 1)
    with pytest.raises(ValueError, match="d must be an integer from 1 to 6"):
        mt.choose_M(events, 7)
    with pytest.raises(TypeError, match="hist must be of type Histogram"):
        mt.choose_d(events)
    with pytest.raises(TypeError, match="events must be of type Events"):
        mt.choose_M(mt.histogram(events, 2), 1)


@pytest.mark.parametrize("rate", [1, 10])  # sparse counts, and dense
def test_both_copies_of_an_undirected_event_are_held_out_together(rate):
    degrees = np.linspace(0.5, 1.5, 40)[None, :, None] * rate**0.5
    steady = mt.Model(lambda t: degrees.repeat(len(t), axis=0), degrees)  # d = 1, and M = 1 is best
    events = steady.sample_events(rng=0).undirected()
    hist = mt.histogram(events, 10)
    for part in thinning.split(hist, rng=0):
        blocks = (part.counts @ np.eye(40)).reshape(10, 40, 40)
        assert (blocks == blocks.swapaxes(1, 2)).all() and blocks.min() >= 0 < blocks.sum()
    assert mt.choose_d(hist, rng=0).best == mt.choose_M(events, 1, rng=0).best == 1


def office_mail(days, *, dates_only, N=20):
    """Mail from a Wednesday afternoon on, at a rate that is drawn afresh each week."""
    rng = np.random.default_rng(0)
    day = rng.uniform(0.6, days, 40_000)
    day = day[rng.random(len(day)) < rng.uniform(0.1, 1, days)[(day // 7).astype(int)]]
    times = pd.Timestamp("2021-03-03") + pd.to_timedelta(day, "D")
    return log(times.normalize() if dates_only else times, N)


@pytest.mark.parametrize("dates_only", [False, True])
def test_chosen_bins_follow_the_calendar_and_every_M_still_works(dates_only):
    events = office_mail(101, dates_only=dates_only)
    choice = mt.choose_M(events, 1, rng=0)
    edges = choice.histogram().edges
    assert choice.width == "7D" and "7D" in choice.plot().get_title()
    assert edges[:-1].equals(pd.date_range("2021-03-03", periods=15, freq="7D"))
    assert choice.curve[choice.best] == 0 == choice.curve.min()
    for M in choice.curve.index:
        assert mt.histogram(events, M).total == choice.histogram(M).total == len(events)


def test_other_errors_than_uneven_stamps_are_not_passed_over():
    events = log(np.random.default_rng(0).random(300))
    with pytest.raises(ValueError, match="M must be an integer from 1 to 100,000"):
        mt.choose_M(events, 1, candidates=[2, 10**6])
    with pytest.raises(TypeError, match="estimator must be a function"):
        mt.choose_M(events, 1, estimator="robust")
    with pytest.raises(TypeError, match="Only the result of choose_M"):
        mt.choose_d(mt.histogram(events, 2)).histogram()


def test_one_timed_row_among_dates_does_not_call_for_fine_bins():
    dates = pd.date_range("2021-04-01", periods=30).repeat(500)
    events = log(dates.append(pd.DatetimeIndex(["2021-04-09 09:47:14"])), N=15)
    choice = mt.choose_M(events, 2, rng=0)
    assert (choice.best, choice.curve.index.max()) == (1, 30)


@pytest.mark.parametrize(("step", "width", "stamps"), [("D", "1D", 2), ("MS", "1M", 14)])
def test_the_finest_bins_hold_one_stamp_each(step, width, stamps):
    counts = np.resize([300, 3000], stamps)
    events = log(pd.date_range("2021-04-01", periods=stamps, freq=step).repeat(counts), N=15)
    choice = mt.choose_M(events, 1, rng=0)
    assert (choice.best, choice.width, choice.curve.index.max()) == (stamps, width, stamps)
    assert mt.histogram(events, choice.best).sent.sum(axis=1).tolist() == counts.tolist()
