"""Print the coverage tables of docs/error_bars.md and docs/paper.md. It takes three minutes.

python benchmarks/error_bar_coverage.py
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.decomposition import NMF

import mipp_teach as mt
from mipp_teach import models, self_exciting, theory
from mipp_teach._numerics import storage
from mipp_teach.covariance import NoErrorBars

REPLICATES, SEED = 20, 2024


def measure(fit: mt.Embedding, model: mt.Model) -> dict[str, float]:
    """`studies.coverage`, and also Y's in the frame that is matched on X."""
    shares = mt.studies.coverage(fit, model) | {"Y_matched_on_X": np.nan}
    if np.isfinite(shares["Y_data"]):
        aligned = mt.align(fit, model)
        residuals = theory.studentise(aligned.Y - model.Y, aligned.cov_Y())
        shares["Y_matched_on_X"] = theory.covered(residuals)
    return shares


def report(name: str, table: pd.DataFrame) -> None:
    cells = [name, f"{table.signal_ratio.mean():.2f}", f"{table.X_data.count()}"]
    for column in "X_data", "Y_data", "Y_matched_on_X", "X_theory", "Y_theory":
        values = 100 * table[column].dropna()
        cells.append(f"{values.mean():.1f} ± {values.sem():.1f}" if len(values) > 1 else "–")
    print("|", " | ".join(cells), "|", flush=True)


def study(name: str, family: Callable[..., mt.Model], **options: object) -> None:
    options |= {"replicates": REPLICATES, "rng": SEED, "progress": False}
    report(name, mt.studies.run(family, measure=measure, **options))


def overdispersed(name: str, draw: Callable[..., np.ndarray]) -> None:
    model, rng = models.random_curves(200, rng=SEED), np.random.default_rng(SEED)
    hist, mean = model.sample_histogram(10, rng=0), model.mean_unfolded(10) / 10
    fits = (mt.duase(replace(hist, counts=draw(rng, mean)), 2) for _ in range(REPLICATES))
    table = pd.DataFrame(measure(fit, model) for fit in fits)
    report(name, table.assign(signal_ratio=theory.signal_ratio(model, 10)))


def echoes(excitation: float, delay: float) -> None:
    """Echoes delay and smooth X, so only Y keeps its truth."""
    model, shares = models.random_curves(100, rng=SEED), []
    for stream in np.random.default_rng(SEED).spawn(REPLICATES):
        events = self_exciting.sample_events(model, excitation=excitation, delay=delay, rng=stream)
        shares.append(mt.studies.coverage(mt.duase(mt.histogram(events, 20), 2), model))
    table = pd.DataFrame(shares)
    cells = f"{table.Y_data.count()} | {100 * table.Y_data.mean():.1f}"
    print(f"| {excitation} | {delay} | {cells} | {100 * table.Y_theory.mean():.1f} |", flush=True)


def flights(d: int) -> None:
    """Redraw Poisson counts about a known mean: a rank-d fit to the flights, then their counts."""
    hist = mt.histogram(mt.datasets.us_flights(), width="1D")
    counts, rng = hist.counts.toarray(), np.random.default_rng(SEED)
    factors = NMF(d, init="nndsvd", tol=1e-2, random_state=0)
    low_rank = factors.fit_transform(counts.astype(float)) @ factors.components_
    for name, mean in ("rank-d fit", low_rank), ("the counts", counts):
        U, _, Vt = np.linalg.svd(mean, full_matrices=False)
        shares = []
        for _ in range(REPLICATES):
            fit = mt.duase(replace(hist, counts=storage.compact(rng.poisson(mean))), d)
            try:
                sides = (fit.X, fit.cov_X(), U[:, :d]), (fit.Y, fit.cov_Y(), Vt[:d].T)
            except NoErrorBars:
                continue
            shares.append([])
            for estimate, cov, span in sides:
                rows = estimate.reshape(-1, d)
                residuals = theory.studentise(rows - span @ (span.T @ rows), cov.reshape(-1, d, d))
                busiest = np.argsort(-np.linalg.norm(span, axis=1))[: len(span) // 10]
                shares[-1] += [theory.covered(residuals), theory.covered(residuals[busiest])]
        cells = [f"{100 * share:.1f}" for share in np.mean(shares, axis=0)] if shares else "––––"
        print(f"| {name} | {d} | {len(shares)} | {' | '.join(cells)} |", flush=True)


def near_tie(mean: np.ndarray, d: int, gap: float) -> np.ndarray:
    """Lower σ_d until it is `gap` standard errors above the next."""
    U, values, Vt = np.linalg.svd(mean, full_matrices=False)
    kept, left = (np.outer(U[:, k], Vt[k]) for k in (d - 1, d))
    wanted = gap * np.sqrt(np.sum(mean * (kept - left) ** 2))
    return np.maximum(mean - (values[d - 1] - values[d] - wanted) * kept, 0)


def ties(name: str, model: mt.Model, M: int, d: int) -> None:
    """The fits returned in 100 draws, and their least coverage over both sides and both frames."""
    hist, rng, cells = model.sample_histogram(M, rng=0), np.random.default_rng(SEED), [name]
    for gap in 0, 1, 2, 4, 8:
        mean = near_tie(model.mean_unfolded(M) / M, d, gap)
        U, values, Vt = np.linalg.svd(M * mean, full_matrices=False)
        X, Y, shares = U[:, :d] * values[:d], Vt[:d].T, []
        for _ in range(100):
            fit = mt.duase(replace(hist, counts=rng.poisson(mean)), d)
            x, y = fit.X.reshape(X.shape), fit.Y.reshape(Y.shape)
            A, B = np.linalg.lstsq(X, x)[0], np.linalg.lstsq(Y, y)[0]
            with suppress(NoErrorBars):
                cov_X, cov_Y = (cov.reshape(-1, d, d) for cov in (fit.cov_X(), fit.cov_Y()))
                for errors, cov in (
                    (x - X @ A, cov_X),
                    (y - Y @ B, cov_Y),
                    (x - X @ np.linalg.pinv(B).T, cov_X),
                    (y - Y @ np.linalg.pinv(A).T, cov_Y),
                ):
                    shares.append(theory.covered(theory.studentise(errors, cov)))
        table = 100 * np.reshape(shares, (-1, 4))
        cells.append(f"{len(table)}: {table.mean(axis=0).min():.0f}" if shares else "0")
    print("|", " | ".join(cells), "|", flush=True)


def islands(sizes: tuple[int, ...]) -> mt.Model:
    """Groups that never meet, so that noise can swap two dimensions but not turn them."""
    places = np.eye(len(sizes)).repeat(sizes, axis=0) * np.linspace(1, 3, sum(sizes))[:, None]
    return mt.Model(lambda t: np.tile(places, (len(t), 1, 1)), [places, places / 2])


if __name__ == "__main__":
    print("| model | signal ratio | returned | X | Y | Y, matched on X | X, theorem | Y, theorem |")
    for N in 100, 200, 500:
        for M in 10, 25, 50:
            study(f"section 4.1, N = {N}, M = {M}", models.smooth_blocks, N=N, M=M)
    study("section 4.2, N = 250, M = 50", models.stepped_blocks, N=250, M=50)
    for family in models.random_blocks, models.random_curves:
        for N, M, L, d in (200, 10, 5, 3), (200, 25, 2, 10), (100, 50, 1, 2), (30, 5, 2, 2):
            study(f"`{family.__name__}`, {N}, {M}, {L}, {d}", family, N=N, M=M, L=L, d=d)
    for events in 30, 6:
        sparse_family = partial(models.random_curves, rate=events * 10 / (300 * 3))
        study(f"about {events} events a row", sparse_family, N=300, M=10)
    overdispersed("events in threes", lambda rng, mean: 3 * rng.poisson(mean / 3))
    overdispersed("geometric counts", lambda rng, mean: rng.geometric(1 / (1 + mean)) - 1)
    print("\n| excitation | delay | returned | Y | Y, theorem |")
    for excitation, delay in (0.5, 0.001), (0.5, 0.05), (0.8, 0.02):
        echoes(excitation, delay)
    print("\n| mean | d | returned | X | X, busiest | Y | Y, busiest |")
    for d in 2, 5, 10:
        flights(d)
    print("\n| model | tied | 1 | 2 | 4 | 8 |")
    ties("`random_blocks` of rank 3, d = 2", models.random_blocks(60, d=3, rng=SEED), 6, 2)
    ties("`random_curves` of rank 5, d = 3", models.random_curves(70, d=5, rng=SEED), 8, 3)
    ties("`random_curves`, 2 events an edge", models.random_curves(90, d=3, rate=2, rng=SEED), 6, 2)
    ties("two islands, d = 1", islands((35, 15)), 4, 1)
