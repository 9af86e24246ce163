"""What the prose of lessons 6 to 8 and docs/paper.md says, on draws other than the lessons' own."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import mipp_teach as mt
from mipp_teach import models, studies, theory
from mipp_teach.explore.clouds import blocks
from mipp_teach.explore.lesson_07 import two_camps


def slope(table, x, y):
    return studies.slope(table, x, y).value


@pytest.mark.parametrize(
    "x, values, for_X, for_Y",
    [("N", [150, 300, 600], -0.5, -0.5), ("M", [4, 8, 16], 0.5, 0), ("L", [3, 6, 12], -0.5, 0)],
)
def test_the_typical_errors_have_the_slopes_of_least_squares(x, values, for_X, for_Y):
    table = studies.run(models.smooth_blocks, **{"N": 300, "M": 4, x: values}, replicates=3, rng=1)
    assert slope(table, x, "variance_rms") == pytest.approx(for_X, abs=0.1)
    assert slope(table, x, "Y_rms") == pytest.approx(for_Y, abs=0.1)


@pytest.mark.parametrize("x, values", [("N", [40, 160, 320]), ("M", [3, 12, 24])])
def test_the_worst_node_does_a_little_worse_as_rows_are_added(x, values):
    table = studies.run(models.random_blocks, **{"N": 100, "M": 6, x: values}, replicates=5, rng=1)
    assert 0 < slope(table, x, "variance_max") - slope(table, x, "variance_rms") < 0.25


def test_the_rates_explorer():
    def predicted(N=70, M=6, L=3, d=2):
        return theory.predicted_errors(blocks(N, L, d), M)["variance_rms"]

    assert predicted(L=6) == pytest.approx(predicted(M=3), rel=0.1)
    assert predicted(d=1) < predicted(d=2) < predicted(d=5)
    explorer = mt.explore.rates()
    usual = explorer.numbers
    assert usual["error_X"] == pytest.approx(usual["predicted_X"], rel=0.1)
    assert usual["error_Y"] == pytest.approx(usual["predicted_Y"], rel=0.1)
    weak = explorer.set(N=20, M=24, L=1).numbers
    assert weak["signal_ratio"] < 1 and 1.2 * weak["predicted_Y"] < weak["error_Y"]


def test_the_best_M_moves_right_as_the_cube_root():
    table = studies.run(models.smooth_blocks, N=[100, 400], M=[3, 7, 12, 23], replicates=2, rng=1)
    assert table.groupby(["N", "M"]).X_rms.mean().unstack().idxmin(axis=1).tolist() == [7, 12]
    small, large = (
        min((theory.predicted_errors(model, M)["X_rms"], M) for M in range(5, 20))
        for model in (models.smooth_blocks(100), models.smooth_blocks(800))
    )
    assert np.divide(large, small) == pytest.approx([0.5, 2], rel=0.07)


def test_jumps_cost_nothing_on_the_edges_and_half_their_size_inside():
    smooth, stepped = models.smooth_blocks(10), models.stepped_blocks(10)
    assert studies.bias(stepped, 48) == pytest.approx(studies.bias(smooth, 48))
    assert min(studies.bias(stepped, M)["bias_max"] for M in (13, 14, 50, 51, 386)) > 7.49
    coarse, fine = (studies.bias(stepped, M)["bias_rms"] for M in (1002, 4002))
    assert coarse / fine == pytest.approx(2, rel=0.02)


def test_the_map_turns_near_a_ratio_of_0_7():
    explorer = mt.explore.recovery_map()
    for N, M in (100, 6), (100, 13), (100, 30), (200, 20), (65, 4), (45, 13), (140, 50):
        numbers = explorer.set(N=N, M=M).numbers
        ratio, share = numbers["signal_ratio"], numbers["signal_share"]
        assert abs(ratio - 0.7) > 0.05 and (share > 0.5) == (ratio > 0.7)


def proof_study(measure=theory.proof_steps, **sizes):
    family = {"family": lambda N, L: blocks(N, L, 2), "L": 2}
    return studies.run(**family, **sizes, measure=measure, replicates=4, rng=1)


def test_the_links_of_the_proof():
    by_N, by_M = proof_study(N=[24, 96, 384], M=4), proof_study(N=60, M=[4, 16, 64])
    slopes = [slope(by_N, "N", y) for y in ("signal", "noise", "sin_theta", "longest_row")]
    assert slopes == pytest.approx([1, 0.5, -0.5, -0.5], abs=0.07)
    assert slope(by_M, "M", "signal") == pytest.approx(0.5, abs=0.02)
    assert 0.8 < slope(by_M, "M", "noise") < 1
    for table in by_N, by_M:
        assert ((table.kept - table.signal).abs() <= table.noise).all()
        assert (table.dropped <= table.noise).all() and (table.sin_theta <= table.wedin).all()
        assert (table.signal_ratio * table.noise / table.signal).between(0.8, 1.05).all()


def test_leaving_one_out_gives_a_bound_that_falls():
    def measure(fit, model):
        return vars(theory.leave_one_out(fit, model, 0))

    table = proof_study(measure, N=[24, 96, 384], M=4)
    slopes = [slope(table, "N", y) for y in ("crude_bound", "bound", "to_left_out")]
    assert slopes == pytest.approx([0, -0.5, -1], abs=0.2)


def test_the_camps_outlast_wedins_bound_and_then_collapse():
    def at(contrast):
        model = two_camps(80, 2, contrast)
        fits = [mt.duase(model.sample_histogram(4, rng=seed), 2) for seed in range(1, 6)]
        right = np.mean([max(s := np.mean((f.X[..., 1] > 0) == model.groups), 1 - s) for f in fits])
        steps = theory.proof_steps(fits[0], model)
        return (
            steps["signal"] / steps["noise"],
            steps["wedin"],
            steps["kept"] / steps["noise"],
            right,
        )

    (twice, wedin, *_), equal, (under_half, _, kept, right) = at(0.26), at(0.135), at(0.05)
    assert pytest.approx([2, 1, 1], abs=0.15) == [twice, wedin, equal[0]] and equal[3] > 0.9
    assert under_half < 0.5 and kept == pytest.approx(1, abs=0.05) and right < 0.65


def test_proposition_13_is_all_but_attained_and_proposition_14_fails():
    for M in 5, 10, 40:
        assert 0.95 < studies.bias(models.smooth_blocks(10), M)["bias_max"] * M / (15 * np.pi) <= 1
    ratios = []
    for N in 100, 1000, 4000:
        model, M = theory.counterexample(N), round(N**0.4)
        report, bias = theory.assumptions(model, M), studies.bias(model, M)["bias_max"]
        assert all(report.holds.values()) and bias > 0.75
        assert report.K1 < 1.01 and report.K2 < 9 / N**0.5
        ratios.append(bias * M / (report.K1 + report.K2))
    assert ratios[0] < ratios[1] / 3 < ratios[2] / 5


def test_only_the_corrected_theorem_covers():
    model = models.smooth_blocks(500)
    fit = mt.duase(model.sample_histogram(10, rng=1), 2)

    def covers(form):
        both = zip("XY", theory.clt_covariances(model, 10, form=form), strict=True)
        return [theory.covered(theory.studentised_residuals(fit, model, s, cov=c)) for s, c in both]

    assert covers("corrected") == pytest.approx([0.95, 0.94], abs=0.02)
    assert covers("without_M") == pytest.approx([0.26, 0.26], abs=0.04)
    assert covers("swapped") == pytest.approx([0, 1], abs=0.01)
    assert covers("printed") == pytest.approx([0, 1], abs=0.01)

    Y = fit.Y.reshape(-1, 2)
    left = np.linalg.pinv(Y) * (10 * fit.histogram.counts[0] - Y @ fit.X[0, 0])
    np.testing.assert_allclose(fit.cov_X()[0, 0].diagonal(), np.sum(left**2, axis=1), rtol=0.1)


def test_near_the_noise_Y_goes_first_because_noisy_columns_are_exaggerated():
    model = models.smooth_blocks(200)
    fit = mt.duase(model.sample_histogram(50, rng=1), 2)
    shares = studies.coverage(fit, model)
    assert shares["Y_theory"] < 0.75 < shares["X_theory"] < 0.92 < shares["Y_data"]
    truth = np.linalg.svd(model.Y.reshape(-1, 2), full_matrices=False)[0]
    second = fit.Y[..., 1].ravel()
    explained = truth @ (truth.T @ second)
    variance = model.mean_unfolded(50).sum(axis=0)
    quiet, noisy = variance <= variance.min() * 1.01, variance >= variance.max() * 0.9
    assert abs(second[quiet].mean()) < abs(explained[quiet].mean())
    assert np.mean((second - explained)[noisy] * explained[noisy]) > 0


def test_the_explorers_of_lesson_8():
    pile = mt.explore.pile_up()
    for _ in range(9):
        pile.button.click()
    assert pile.numbers["replicates"] == 200
    assert min(pile.numbers["corrected"]) >= 0.9 and max(pile.numbers["printed"]) < 0.5
    explorer = mt.explore.coverage()
    assert min(explorer.set(M=1).numbers["printed"]) >= 0.85
    for_X, for_Y = explorer.set(N=15, M=32).numbers["corrected"]
    assert for_Y < 0.85 < for_X  # the sag shows in Y


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_mixture_finds_the_groups_that_k_means_cuts_across(seed):
    groups = np.arange(300) % 3
    places = np.array([[3.0, -0.5], [3.4, -0.5], [3.2, 1.0]])[groups]
    hist = mt.Histogram.from_counts([[np.random.default_rng(seed).poisson(places @ places.T)]])
    points, options = mt.duase(hist, 2).X[0], {"n_init": 10, "random_state": 0}
    mixture = GaussianMixture(3, init_params="random_from_data", **options).fit_predict(points)
    assert adjusted_rand_score(groups, mixture) > 0.9
    assert adjusted_rand_score(groups, KMeans(3, **options).fit_predict(points)) < 0.7
