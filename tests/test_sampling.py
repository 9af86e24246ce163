"""The simulator against its law. Each bound fails a correct one about once in 10,000 draws."""

import numpy as np
import pytest
from scipy import sparse, stats

import mipp_teach as mt

RARE = 1e-4
SHEAR = np.array([[1.0, -0.6], [0.3, 1.0]])


def wavy_model():
    """X_i(t) = (i + 1) (200 + 180 sin 6πt, 600 t, with a jump at 1/3), in a frame with signs."""

    def X(t):
        curve = np.stack([200 + 180 * np.sin(6 * np.pi * t), 600 * t + 300 * (t > 1 / 3)], -1)
        return curve[:, None] * np.array([[1], [2]]) @ SHEAR

    Y = np.array([[[9.0, 0], [0, 5]], [[4, 4], [0, 0]]])
    return mt.Model(X, Y @ np.linalg.inv(SHEAR).T), Y


def integrated(t):
    wave = 200 * t + 180 * (1 - np.cos(6 * np.pi * t)) / (6 * np.pi)
    return np.stack([wave, 300 * t**2 + 300 * np.maximum(t - 1 / 3, 0)], -1)


def test_rescaled_event_times_have_exponential_gaps():
    model, Y = wavy_model()
    events = model.sample_events(rng=0)
    assert events.time[0] > 0 and events.time[-1] <= 1 and (np.diff(events.time) > 0).all()
    for l, i, j in np.ndindex(2, 2, 2):
        times = events.time[(events.layer == l) & (events.source == i) & (events.target == j)]
        clock, total = (i + 1) * integrated(times) @ Y[l, j], (i + 1) * integrated(1.0) @ Y[l, j]
        assert abs(len(times) - total) <= 4 * np.sqrt(total)
        if total:
            assert stats.kstest(np.diff(clock), "expon").pvalue > RARE
            assert stats.kstest(clock / total, "uniform").pvalue > RARE


def signed(model):
    return mt.Model(lambda t: model.X(t) @ SHEAR, model.Y @ np.linalg.inv(SHEAR).T)


MODELS = {
    "tabulated blocks": lambda: mt.models.stepped_blocks(N=150, L=1),
    "small blocks": lambda: mt.models.stepped_blocks(N=30),
    "curves": lambda: mt.models.random_curves(60, 2, 3, rng=0),
    "sparse": lambda: mt.models.random_curves(200, 2, 3, rate=0.5, rng=0),
    "sparse with signs": lambda: signed(mt.models.random_blocks(120, 2, 2, rate=0.8, rng=0)),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("way", ["counts", "events"])
def test_counts_are_independent_poisson(name, way):
    model, M, rng = MODELS[name](), 6, np.random.default_rng(1)
    if way == "counts":
        hist = model.sample_histogram(M, rng=rng)
    else:
        hist = mt.histogram(model.sample_events(rng=rng), M=M)
    assert sparse.issparse(hist.counts) == name.startswith("sparse")
    counts = hist.counts.toarray() if sparse.issparse(hist.counts) else hist.counts
    mean = model.mean_unfolded(M) / M
    # Under the law, the randomised distribution function of each count is uniform.
    uniform = stats.poisson.cdf(counts - 1, mean) + rng.random(mean.shape) * stats.poisson.pmf(
        counts, mean
    )
    assert stats.kstest(uniform.ravel(), "uniform").pvalue > RARE
    # Totals over rows, columns and bins have the Poisson variance only if cells are independent.
    excess, mean = (counts - mean).reshape(M, model.N, -1), mean.reshape(M, model.N, -1)
    for axis in 0, 1, 2:
        squares = excess.sum(axis) ** 2 / mean.sum(axis)
        assert abs(squares.mean() - 1) < 4 * squares.std() / np.sqrt(squares.size)


def test_a_seed_fixes_the_draw():
    model = mt.models.smooth_blocks(N=10)
    first, again, other = (model.sample_histogram(4, rng=seed).counts for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()
    assert (model.sample_events(rng=1).time == model.sample_events(rng=1).time).all()


def test_a_draw_too_large_for_memory_is_refused_with_its_size_and_a_way_round():
    with pytest.raises(
        ValueError, match=r"91,988,6\d\d events would need 3.68 GB.*sample_histogram"
    ):
        mt.models.smooth_blocks(N=500).sample_events(rng=0)
    with pytest.raises(ValueError, match="GB of memory.*Lower N, M or L"):
        mt.models.smooth_blocks(N=5000).sample_histogram(50, rng=0)


def test_a_silent_model_gives_no_events():
    model = mt.Model(lambda t: np.zeros((len(t), 2, 1)), np.ones((1, 2, 1)))
    assert len(model.sample_events(rng=0)) == model.sample_histogram(3, rng=0).total == 0


def test_a_frame_in_which_nearly_everything_cancels_is_refused():
    model = mt.Model(lambda t: np.full((len(t), 2, 2), 1e5), [[[1e5, 1e-4 - 1e5]] * 2])
    with pytest.raises(ValueError, match="less of X · Y cancels"):
        model.sample_events(rng=0)
