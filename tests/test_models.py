import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

import mipp_teach as mt
from mipp_teach._numerics import curves
from mipp_teach._numerics.curves import Waves
from mipp_teach.models import random_blocks, random_curves, smooth_blocks, stepped_blocks

RANDOM = [random_blocks, random_curves]


def paper_position(g, t, stepped):
    """Equation 4.1 and its stepped form, for the paper's group g = 1, 2, 3."""
    R, angle = 5 * g, 2 * np.pi * t + g * np.pi
    step = 0 if t <= 0.25 else 0.4 if t <= 0.5 else -0.3 if t <= 0.75 else 0.7
    return [2 * R + 1 + R * np.sin(angle), 2 * R + 1 + R * np.cos(angle) + stepped * step * R]


def test_reference_values():
    smooth, stepped = smooth_blocks(N=100), stepped_blocks(N=100)
    for model, expected in (smooth, [82828.45, 1994.129]), (stepped, [86976.40, 2071.382]):
        dense = np.linalg.svd(model.mean_unfolded(10), compute_uv=False)
        np.testing.assert_allclose(dense[:3], [*expected, 0], rtol=3e-7, atol=1e-8)
        np.testing.assert_allclose(model.singular_values(10), dense[:2])
    np.testing.assert_allclose(smooth.bin_averages(10)[0, 0], [9.480206, 6.322554], atol=1e-6)
    np.testing.assert_allclose(smooth.Y[[0, 2], [0, 99]], [[0, 1], [5.866025, 5.5]], atol=1e-6)
    assert smooth.expected_events() == pytest.approx(3_679_544.8, abs=0.1)
    assert np.bincount(smooth.groups).tolist() == [40, 40, 20]


@pytest.mark.parametrize("stepped", [False, True])
def test_positions_and_bin_averages_follow_the_formula(stepped):
    model, M = (stepped_blocks if stepped else smooth_blocks)(N=10), 7
    for g, node in (1, 0), (2, 4), (3, 9):
        for t in 0.1, 0.25, 0.26, 0.5, 0.75, 1.0:
            np.testing.assert_allclose(model.X(t)[node], paper_position(g, t, stepped))
        for m, k in np.ndindex(M, 2):
            ends = m / M, (m + 1) / M
            jumps = [t for t in (0.25, 0.5, 0.75) if ends[0] < t < ends[1]] or None
            area = quad(lambda t, g=g, k=k: paper_position(g, t, stepped)[k], *ends, points=jumps)
            assert model.bin_averages(M)[m, node, k] == pytest.approx(M * area[0], rel=1e-11)


@pytest.mark.parametrize("exact", [stepped_blocks(N=5), random_curves(5, 2, 3, rng=0)])
@pytest.mark.parametrize("M", [1, 7])
def test_a_plain_function_is_averaged_as_well_as_the_closed_form(exact, M):
    plain = mt.Model(lambda t: exact.X(t), exact.Y)
    np.testing.assert_allclose(plain.bin_averages(M), exact.bin_averages(M), rtol=1e-7)


@pytest.mark.parametrize("family", RANDOM)
@pytest.mark.parametrize(("N", "L", "d"), [(50, 1, 1), (100, 1, 6), (100, 3, 10), (60, 5, 3)])
def test_every_dimension_of_a_random_model_stands_above_the_noise(family, N, L, d):
    for seed in range(3):
        model = family(N, L, d, rng=seed)
        noise = model.sample_histogram(20, rng=seed).unfolded() - model.mean_unfolded(20)
        assert model.singular_values(20)[-1] > 1.3 * np.linalg.norm(noise, 2)


def test_random_curves_keep_their_nodes_and_layers_as_they_grow():
    small, large = random_curves(10, 2, 3, rng=1), random_curves(20, 4, 3, rng=1)
    np.testing.assert_array_equal(small.Y, large.Y[:2, :10])
    np.testing.assert_allclose(small.X(0.3), large.X(0.3)[:10])


def test_a_negative_intensity_is_refused_by_edge_and_time():
    def X(t):
        positions = np.ones((len(t), 3, 2))
        positions[:, 2, 0] = np.where(t > 0.5, 3, 1)
        return positions

    Y = np.ones((2, 3, 2))
    Y[1, 1] = [-1, 2]
    with pytest.raises(ValueError, match=r"node 2 to node 1 in layer 1 has -1 at time t = 0\.50"):
        mt.Model(X, Y)


def ones(t):
    return np.ones((len(t), 3, 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mt.Model(ones, np.ones((3, 2))), r"Y must have shape \(L, N, d\); got"),
        (lambda: mt.Model(ones, np.ones((1, 4, 2))), "X must map .* N = 4"),
        (lambda: mt.Model(ones, np.full((1, 3, 2), np.nan)), "Y must .* got NaN"),
        (lambda: mt.Model(lambda t: ones(t) * np.nan, np.ones((1, 3, 2))), r"X\(t\) .* NaN"),
        (lambda: mt.Model(np.ones((3, 2)), np.ones((1, 3, 2))), "X must be a function"),
        (lambda: smooth_blocks(10).bin_averages(0), "M must be an integer of at least 1; got 0"),
        (lambda: smooth_blocks(10).sample_histogram(2.5), "M must be an integer .* got 2.5"),
        (lambda: random_blocks(N=3, d=4), "d must be an integer from 1 to 3"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_numpy_integers_are_integers():
    hist = smooth_blocks(np.int16(10)).sample_histogram(np.int64(3), rng=np.int64(0))
    assert mt.duase(hist, np.uint8(2)).X.shape == (3, 10, 2)


@pytest.mark.parametrize("offset", np.arange(0.04, 16, 2))
def test_a_burst_just_wider_than_the_grid_is_found(offset):
    start, width = 0.25 + offset / 2048, 1.1 / 2048
    model = mt.Model(lambda t: ((t > start) & (t < start + width))[:, None, None], [[[1 / width]]])
    assert model.expected_events() == pytest.approx(1, rel=1e-4)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=4), st.integers(1, 600))
def test_each_nodes_own_jump_is_averaged_exactly(jumps, M):
    model = mt.Model(lambda t: 1.0 + (t[:, None] > jumps)[..., None], np.ones((1, len(jumps), 1)))
    after = np.clip(np.arange(1, M + 1)[:, None] - M * np.array(jumps), 0, 1)
    np.testing.assert_allclose(model.bin_averages(M)[..., 0], 1 + after, atol=1e-8)


def test_kinks_and_single_precision_are_not_taken_for_jumps():
    knots, heights = np.arange(12) / 11, np.random.default_rng(0).uniform(1, 2, 12)
    model = mt.Model(lambda t: np.interp(t, knots, heights).astype("f4")[:, None, None], [[[1]]])
    assert len(model.X.jump_times) == 0
    assert model.expected_events() == pytest.approx(np.trapezoid(heights, knots), rel=1e-7)


def test_a_function_that_has_no_steady_mean_is_refused(monkeypatch):
    rng, Y = np.random.default_rng(0), np.ones((1, 3, 2))
    with pytest.raises(ValueError, match="same positions on each call"):
        mt.Model(lambda t: rng.random((len(t), 3, 2)), Y).bin_averages(2)
    monkeypatch.setattr(curves, "MOST_JUMPS", 1000)
    with pytest.raises(ValueError, match="at most 1,000 jumps"):
        mt.Model(lambda t: ones(t) * (t * 1e9 % 1)[:, None, None], Y).bin_averages(2)


@given(st.integers(1, 6), st.booleans(), st.sampled_from([-1e-6, 1e-6]), st.integers(0, 99))
def test_one_slightly_negative_edge_is_found_in_any_frame(d, flat, least, seed):
    rng = np.random.default_rng(seed)
    X, Y = rng.uniform(1, 2, (60, d)), rng.uniform(1, 2, (180, d))
    if flat:
        Y[:, -1] = Y[:, 0]
    Y[:, 0] -= ((X @ Y.T - least) / X[:, :1]).min()  # now the least intensity is `least`
    column = (X @ Y.T).min(axis=0).argmin()
    turn = np.linalg.qr(rng.normal(size=(d, d)))[0] if d > 1 else -np.eye(1)
    parts = Waves(X @ turn, 0, 0, 0), (Y @ turn).reshape(3, 60, d)
    if least > 0:
        assert mt.Model(*parts).intensity(0.5).min() == pytest.approx(least, rel=1e-3)
    else:
        with pytest.raises(ValueError, match=f"to node {column % 60} in layer {column // 60} has"):
            mt.Model(*parts)


def test_intensities_too_many_to_hold_are_refused():
    model = smooth_blocks(20_000)
    for call in lambda: model.intensity(0.5), lambda: model.mean_unfolded(10):
        with pytest.raises(ValueError, match=r"intensities would need .* max_gb is 4"):
            call()
