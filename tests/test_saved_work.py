"""Lessons and sheets that students saved from any release still run, and right answers pass."""

import ast
import inspect
import math
from fractions import Fraction
from operator import attrgetter

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, linalg, stats

import mipp_teach as mt

# What those lessons ask of the library, with _ for each argument. Add to it, and never take away.
CALLS = """
    Histogram.from_counts(_) Histogram.merged(_,_) Histogram.unfolded(_) histogram(_,_,window=_)
    histogram(_,M=_,width=_) read_events(_,source=_,target=_,layer=_,time=_) write_table(_,_)
    Events.active(_,min_events=_) Events.between(_,_,_) Events.to_frame(_) Events.top_layers(_,_)
    Model(_,_) Model.bin_averages(_,_) Model.intensity(_,_) Model.mean_unfolded(_,_)
    Model.sample_events(_,rng=_) Model.sample_histogram(_,M=_,rng=_) Model.singular_values(_,_)
    duase(_,d=_) pooled_duase(_,d=_) align(_,_,_,on=_) alignment.matching(_,_,_)
    Embedding.cov_X(_) Embedding.cov_Y(_) Embedding.to_frame(_) check(_,_) Report.plot(_)
    choose_M(_,d=_,progress=_,rng=_,target=_,window=_) choose_d(_,max_d=_,progress=_,rng=_)
    Choice.plot(_) cluster(_,K=_,method=_) tsne(_,layer=_,nodes=_,of=_) unusual(_,layer=_,top=_)
    datasets.us_airports() datasets.us_flights() datasets.us_flights_table()
    explore.FilePicker() explore.FilePicker.events_or(_,_) explore.bias_and_variance()
    explore.coverage() explore.dot_product() explore.duase() explore.flight_map() explore.frames()
    explore.network_in_time() explore.pile_up() explore.race() explore.rates() explore.recovery()
    explore.recovery_map() explore.simulations() explore.sinking() explore.unfolding()
    models.random_blocks(_,L=_,d=_,rate=_,rng=_) models.random_curves(N=_,L=_,d=_,rng=_)
    models.smooth_blocks(N=_) models.stepped_blocks(N=_) plots.COLOURS plots.MARKERS
    plots.activity(_,_) plots.bands(_,_,ax=_,model=_) plots.dendrogram(_,K=_,ax=_,method=_)
    plots.ellipses(_,_,ax=_) plots.error_curves(_,_,_,ax=_,power=_) plots.layer_similarity(_)
    plots.log_axes(_,_) plots.node_map(_,cmap=_,names=_,sizes=_) plots.positions(_,_,ax=_,legend=_)
    plots.qq(_,ax=_,law=_) plots.raster(_,_) plots.report(_) plots.scree(_,ax=_,count=_,d=_)
    plots.trajectories(_,_,ax=_,legend=_) plots.tsne(_,_,ax=_,legend=_,names=_)
    plots.unfolded(_,ax=_,colourbar=_) plots.unusual(_) plots.use_style()
    race.TIMES race.duase_errors(_,_,M=_) race.error(_,_)
    self_exciting.sample_events(_,delay=_,excitation=_,rng=_) studies.bias(_,_) studies.coverage
    studies.run(_,N=_,M=_,L=_,measure=_,replicates=_,rng=_,progress=_) studies.slope(_,_,_)
    studies.summarise(_,_) studies.two_to_infinity(_) theory.assumptions(_,M=_)
    theory.clt_covariances(_,_,form=_) theory.counterexample(_) theory.covered(_) theory.exponents()
    theory.leave_one_out(_,_,_) theory.noise_size(_,_) theory.poisson_tail(_,_) theory.proof_steps
    theory.predicted_errors(_,_) theory.signal_ratio(_,_) theory.studentised_residuals(_,_,_,cov=_)
    thinning.deviance(_,_) thinning.split(_,rng=_) thinning.squared_error(_,_)
"""


def unfold(counts):
    return len(counts) * np.vstack([np.hstack(layers) for layers in counts])


def embed(counts, d):
    """By eigenvectors, with other signs than the SVD's, and as a list."""
    matrix = unfold(counts)
    squares, V = (part[..., ::-1][..., :d] for part in np.linalg.eigh(matrix.T @ matrix))
    X, Y = matrix @ V / squares**0.25, V * squares**0.25
    return [factor.reshape(-1, counts.shape[2], d) for factor in (X, Y)]


def row_covariance(x, Y, M):
    bread = np.linalg.inv(Y.T @ Y)
    return bread @ sum(M * (x @ y) * np.outer(y, y) for y in Y) @ bread


# Right answers that take another route than the worked solutions, and return other kinds of thing.
ANSWERS = {
    "expected_count": lambda a, b, s: integrate.quad(lambda t: 2 * a + 3 * b * t, 0, s)[0],
    "layer_intensities": lambda X, Y: [[[x @ y for y in layer] for x in X] for layer in Y],
    "estimate_intensity": lambda times, M: M * np.diff(times.searchsorted(np.arange(M + 1) / M)),
    "best_bins": lambda r, S: max(np.roots([6 * r, 0, 0, -S]), key=np.real),
    "unfold": unfold,
    "embed": embed,
    "place_source": lambda row, Y: row @ Y / (Y**2).sum(axis=0),
    "move_targets": lambda Y, W: np.linalg.solve(W, Y.T).T,
    "best_rotation": lambda estimate, truth: linalg.orthogonal_procrustes(estimate, truth)[0],
    "noise_size": lambda mean, M: sum(np.linalg.norm(M * mean, p) ** 0.5 for p in (1, np.inf)),
    "jump_bias": lambda p, J: J / 2 + J * abs(p - 0.5),
    "worst_row": lambda E: max(np.hypot.reduce(row) for row in E),
    "balance_bins": lambda a, b, N, L: np.cbrt(2 * b / (a / (N * L))),
    "sin_theta": lambda U, V: np.sin(linalg.subspace_angles(U, V).max()),
    "worst_bias": lambda K, M: Fraction(K) / (2 * M),
    "row_covariance": row_covariance,
    "inside_region": lambda errors, cov: [
        e @ np.linalg.solve(cov, e) < stats.chi2.ppf(0.95, 2) for e in errors
    ],
    "thinned_covariance": lambda mean, variance, p: (
        p * variance - (p * (1 - p) * mean + p**2 * variance)
    ),
    "unit_trajectories": lambda X: tuple(
        path.ravel() / np.linalg.norm(path) for path in X.swapaxes(0, 1)
    ),
    "rate_per_hour": lambda counts, edges: pd.Series(counts) / (edges[1:] - edges[:-1]),
    "weighted_position": lambda row, Y, variance: np.linalg.lstsq(
        Y / variance[:, None] ** 0.5, row / variance**0.5
    )[0],
    "best_factor": lambda signal, noise: 1 / (1 + noise / signal),
    "largest_share": lambda X: [
        max(x.var(0) + x.mean(0) ** 2) / (x**2).mean(0).sum() for x in X.transpose(2, 0, 1)
    ],
    "lone_pair": lambda a, tau_r, tau_c: ((1 + tau_r / a) * (1 + tau_c / a)) ** -0.5,
    "posterior_affinity": lambda n, mu, v: stats.gamma(1 / v + n, scale=1 / (1 / v + mu)).mean(),
    "split_gain": lambda path, k: (
        len(path) * path.var(0).sum()
        - sum(len(part) * part.var(0).sum() for part in np.split(path, [k]))
    ),
    "smallest_p_value": lambda M, k: Fraction(2, math.comb(M, k)),
    "count_discoveries": lambda p, level: (stats.false_discovery_control(p) <= level).sum(),
    "perplexity": lambda shares, counts: 1 / stats.gmean(shares, None, weights=counts),
    "posterior_shares": lambda counts, prior, pull: stats.dirichlet(counts + pull * prior).mean(),
    "rank_of_layers": "a",
    "twice_the_bins": "c",
    "too_many_dimensions": "b",
    "what_survives": "c",
    "merged_groups": "a",
    "more_layers": "b",
    "signal_or_noise": "b",
    "missing_factor": "c",
    "timetable_layers": "b",
    "dates_into_bins": "b",
    "echoes": "c",
    "pair_or_team": "b",
    "many_tests": "c",
    "peeking": "c",
}


@pytest.mark.parametrize("name", ANSWERS)
def test_a_right_answer_still_passes(name):
    exercise, answer = getattr(mt.exercises, name), ANSWERS[name]
    assert exercise.check(answer), exercise.check(answer)
    if callable(answer):
        assert exercise.signature() == f"def {name}{inspect.signature(answer)}:"


def test_the_library_still_takes_every_call():
    for call in CALLS.split():
        found = attrgetter(call.partition("(")[0])(mt)
        if isinstance(node := ast.parse(call, mode="eval").body, ast.Call):
            inspect.signature(found).bind(*node.args, **{k.arg: k for k in node.keywords})
