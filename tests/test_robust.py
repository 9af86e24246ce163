"""Robust DUASE: its promises on simulations whose truth is known, and on the shipped logs."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.metrics import adjusted_rand_score

import mipp_teach as mt
from mipp_teach.theory import people, race


def all_expected(fit):
    return np.array([fit.expected(m) for m in range(fit.M)])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    shape=st.tuples(st.integers(1, 10), st.integers(1, 3), st.integers(1, 7)),
    rate=st.sampled_from([0.02, 0.5, 30.0]),
    habits=st.sampled_from([1e-3, 5.0]),
    seed=st.integers(0, 999),
)
def test_any_counts_give_a_usable_fit(shape, rate, habits, seed):
    (M, L, N), rng = shape, np.random.default_rng(seed)
    counts = rng.poisson(rate * rng.gamma(1 / habits, habits, (L, N, N)), (M, L, N, N))
    counts[0, 0, 0, -1] += 1
    d = int(rng.integers(1, min(M, L) * N + 1))
    fit = mt.robust_duase(mt.Histogram.from_counts(counts), d)
    assert fit.X.shape == (M, N, d) and fit.Y.shape == (L, N, d)
    expected = all_expected(fit)
    assert (expected >= 0).all()
    sent, fitted = counts.sum(axis=(0, 1, 3)), expected.sum(axis=(0, 1, 3))
    slack = 0.05 if fit.histogram.is_undirected else 1e-6
    assert fitted[sent > 0] == pytest.approx(sent[sent > 0], rel=slack)
    assert (fitted[sent == 0] < 0.51).all()
    for cov in fit.cov_X(), fit.cov_Y():
        assert np.linalg.eigvalsh(cov).min() >= -1e-9 * np.abs(cov).max()


@pytest.mark.parametrize("habits", [0, 2])
def test_storage_and_frame_change_no_answer(habits):
    model = mt.models.smooth_blocks(N=40)
    hist = mt.histogram(people.sample_events(model, habits=habits, rng=0), M=12)
    stored = sparse.csr_array(hist.counts)
    dense, thin = (mt.robust_duase(replace(hist, counts=c), 2) for c in (stored.toarray(), stored))
    for answer in (lambda f: f.X, lambda f: f.Y, all_expected, lambda f: f.cov_Y()):
        assert np.allclose(answer(dense), answer(thin), rtol=1e-3, atol=1e-3)
    assert np.allclose(dense.transformed([[2, 1], [0, -3]]).expected(3), dense.expected(3))


def sparse_counts(N=60):
    """Uneven nodes in two layers, with so few events that many have one or none."""
    rng = np.random.default_rng(0)
    return rng.poisson(0.01 * np.outer(*rng.exponential(size=(2, N))), (6, 2, N, N))


def expected_of(counts):
    return all_expected(mt.robust_duase(mt.Histogram.from_counts(counts), 3))


@pytest.mark.parametrize(
    "allowed", [~np.eye(60, dtype=bool), np.outer(np.arange(60) < 40, np.arange(60) >= 40)]
)
def test_a_log_with_no_loops_or_with_two_kinds_of_node_is_expected_to_stay_so(allowed):
    counts = sparse_counts() * allowed
    known = counts.any(axis=(0, 1, 2)) | counts.any(axis=(0, 1, 3))
    expected = expected_of(counts).sum(axis=(0, 1))
    assert 0 < expected[~allowed & np.outer(known, known)].sum() < 0.1


def test_loops_are_expected_where_a_log_has_them():
    counts = sparse_counts() + np.random.default_rng(1).poisson(0.1, (6, 2, 60, 1)) * np.eye(60)
    loops = [np.einsum("mlii->", array) for array in (expected_of(counts), counts)]
    assert loops[0] == pytest.approx(loops[1], rel=0.2)


def test_an_undirected_log_is_expected_to_be_symmetric_and_keeps_its_totals():
    events = people.sample_events(mt.models.random_blocks(60, rate=1, rng=0), habits=2, rng=0)
    hist = mt.histogram(events.undirected(), M=6)
    expected = all_expected(mt.robust_duase(hist, 3))
    assert np.allclose(expected, expected.mT)
    assert expected.sum(axis=(0, 1, 3)) == pytest.approx(hist.sent.sum(axis=0), rel=0.01)


def test_a_source_with_one_very_busy_pair_is_active_when_that_pair_is():
    counts = np.random.default_rng(0).poisson(0.05, (20, 1, 50, 50))
    counts[5:8, 0, 0, 1] += 400
    fit = mt.robust_duase(mt.Histogram.from_counts(counts), 2)
    by_positions = fit.X @ fit.Y.sum(axis=(0, 1)) / 20
    for sent in all_expected(fit).sum(axis=(1, 3)), by_positions:
        assert sent[5:8, 0] == pytest.approx(400, rel=0.2)
        assert sent[5:8, 1:].mean() == pytest.approx(2.5, rel=0.1)  # the others carry on as usual


def test_mild_habits_do_not_hide_a_dimension_that_shows_only_in_time():
    """Each source turns from one half of the targets to the other, at a time of its own."""
    phase, Y = np.random.default_rng(0).random((100, 1)), np.eye(2)[None, np.arange(100) % 2] + 0.1
    model = mt.Model(lambda t: 8 + np.sin(2 * np.pi * (t[:, None, None] + phase)) * [7, -7], Y)
    hist = mt.histogram(people.sample_events(model, habits=0.3, rng=0), M=24)
    assert race.error(mt.robust_duase(hist, 2), model) < race.duase_errors(hist, model).min()


def messy_log(N=150, rate=4, M=20, seed=0):
    model = people.with_hubs(mt.models.random_blocks(N, L=2, d=3, rate=rate, rng=seed), 1, rng=seed)
    return model, mt.histogram(people.sample_events(model, habits=1, bursts=0.5, rng=seed), M)


def test_it_beats_duase_at_its_best_M_on_the_papers_model_whose_totals_have_rank_one():
    model = mt.models.smooth_blocks(N=80)
    hist = model.sample_histogram(120, rng=0)
    fit = mt.robust_duase(hist, 2)
    assert race.error(fit, model) < 0.6 * race.duase_errors(hist, model, M=[4, 6, 8, 12]).min()
    # With no habits, a pair's own history adds nothing.
    truth = model.bin_averages(120)[7] @ model.Y.mT / 120
    ours, by_positions = (a / truth - 1 for a in (fit.expected(7), fit.X[7] @ fit.Y.mT / 120))
    assert np.linalg.norm(ours) < 1.1 * np.linalg.norm(by_positions)


def test_regions_hold_their_level_with_hubs_habits_and_bursts():
    shares = []
    for seed in range(4):
        model, hist = messy_log(seed=seed)
        fit = mt.align(mt.robust_duase(hist, 3), model)
        for gap, cov in (
            (fit.X - model.bin_averages(20), fit.cov_X()),
            (fit.Y - model.Y, fit.cov_Y()),
        ):
            distances = gap[..., None, :] @ np.linalg.solve(cov, gap[..., None])
            shares.append(np.mean(distances < stats.chi2.ppf(0.95, 3)))
    assert np.reshape(shares, (4, 2)).mean(axis=0) == pytest.approx([0.94, 0.94], abs=0.04)


@pytest.mark.parametrize("pairs", [[(0, 149)], [(150, 151), (152, 153), (154, 155)]])
def test_busy_or_isolated_pairs_leave_the_other_nodes_where_they_were(pairs):
    model, hist = messy_log()
    counts = (hist.counts @ np.eye(300)).reshape(20, 150, 2, 150).transpose(0, 2, 1, 3)
    counts = np.pad(counts, [(0, 0), (0, 0), (0, 6), (0, 6)])
    before = mt.robust_duase(mt.Histogram.from_counts(counts), 3)
    for i, j in pairs:
        counts[:, :, i, j] += 10_000
    after = mt.robust_duase(mt.Histogram.from_counts(counts), 3)
    old, new = (fit.X.mean(axis=0)[1:149] @ fit.Y[0, 1:149].T for fit in (before, after))
    assert np.linalg.norm(new - old) < 0.05 * np.linalg.norm(old)
    assert adjusted_rand_score(mt.cluster(before, 3)[:150], mt.cluster(after, 3)[:150]) == 1
    assert after.expected(0)[0][pairs[0]] == pytest.approx(10_000, rel=0.1)


def test_held_out_flights_are_predicted_better_than_by_each_pairs_share():
    train, test = mt.thinning.split(mt.histogram(mt.datasets.us_flights(), width="4D"), rng=0)
    n, seen = ((h.counts @ np.eye(4 * 224)).reshape(7, 224, 4, 224) for h in (test, train))
    pairs = seen.sum(axis=0) + 0.003
    baseline = np.multiply.outer(seen.sum(axis=(1, 2, 3)), pairs / pairs.sum())
    ours = all_expected(mt.robust_duase(train, 10)).swapaxes(1, 2)
    assert np.sum(n * np.log(ours / ours.sum())) > np.sum(n * np.log(baseline / baseline.sum()))


def test_on_the_emails_fewer_dimensions_rest_on_a_few_people_and_there_are_error_bars():
    hist = mt.histogram(mt.datasets.enron_emails().between("2000-01-03", "2002-04-01"), width="1W")
    robust, plain = mt.robust_duase(hist, 5), mt.duase(hist, 5)
    assert len(mt.check(robust).localised) < len(mt.check(plain).localised)
    assert robust.has_error_bars and not plain.has_error_bars
