"""`changes` against ruptures and a vectorised permutation test, in time and in power.

Usage: python benchmarks/changes_race.py FOLDER, with ruptures installed. All start from one fit.
The peers make one test of each node as a source and one as a target, and `changes` makes two. The
permutation test runs twice: with as many shuffles as our average test, and with the usual 999. Our
strongest tests get tens of thousands, which a false discovery rate needs.
"""

import sys
from unittest import mock

import numpy as np
import pandas as pd
import ruptures
from changes_accuracy import D, real_logs
from planted_changes import best_splits, ours, planted, random_orders, shuffled
from scipy import sparse
from sklearn.metrics import roc_auc_score
from timing import print_machine, print_table, race, seconds

import mipp_teach as mt
from mipp_teach.analysis._series import permutation

REPEATS = 3  # plantings, for the power
rng = np.random.default_rng(0)


def trajectories(fit: mt.Embedding) -> np.ndarray:
    """Each source's path, then each target's, from what it received: (2 N, M, d)."""
    counts, N = sparse.csr_array(fit.histogram.counts), fit.N
    sources = np.linalg.pinv(fit.X.mean(axis=0)).T
    received = [counts[m * N : (m + 1) * N].T @ sources for m in range(fit.M)]
    targets = np.reshape(received, (fit.M, fit.L, N, fit.d)).sum(axis=1)
    return np.concatenate([fit.X, targets], axis=1).swapaxes(0, 1)


def by_ruptures(fit: mt.Embedding, detector: object) -> np.ndarray:
    """The share of each path's variance that its best split explains. It gives no p-value."""
    scores = []
    for path in trajectories(fit):
        split = detector.fit(path).predict(n_bkps=1)[0]
        gap = path[:split].mean(axis=0) - path[split:].mean(axis=0)
        scores.append(split * (fit.M - split) * gap @ gap / (path.var(axis=0).sum() + 1e-12))
    return np.array(scores)


def by_numpy(fit: mt.Embedding, shuffles: int) -> np.ndarray:
    orders = random_orders(shuffles, fit.M, np.random.default_rng(0))  # leaves the plantings alone
    return -best_splits(trajectories(fit), orders).p_value.to_numpy()


def mean_shuffles(fit: mt.Embedding) -> int:
    """The shuffles that `changes` spends on its average test."""
    with mock.patch.object(permutation, "still_needed", wraps=permutation.still_needed) as spy:
        mt.changes(fit, rng=0)
    tried = {id(call.args[0]): call.args[0] for call in spy.call_args_list}
    return round(np.concatenate(list(tried.values())).mean())


PEERS = {
    "ruptures, Binseg": lambda fit, _: by_ruptures(fit, ruptures.Binseg(jump=1)),
    "ruptures, KernelCPD": lambda fit, _: by_ruptures(fit, ruptures.KernelCPD()),
    "NumPy, as many": by_numpy,
    "NumPy, 999": lambda fit, _: by_numpy(fit, 999),
}


def row(name: str, hist: mt.Histogram) -> list[str]:
    areas = []
    for _ in range(REPEATS):
        changed, dates = planted(shuffled(hist, rng), rng)
        fit = mt.robust_duase(changed, D)
        shuffles = mean_shuffles(fit)
        scores = [-ours(fit, rng).p_value.reindex(dates.index).fillna(1)]
        scores += [
            pd.Series(peer(fit, shuffles)[: fit.N], fit.nodes)[dates.index]
            for peer in PEERS.values()
        ]
        areas.append([roc_auc_score(dates.notna(), score) for score in scores])
    runners = {"mipp_teach": lambda: mt.changes(fit, rng=0)}
    runners |= {peer: lambda run=run: run(fit, shuffles) for peer, run in PEERS.items()}
    mine, *theirs = (took for took, _ in race(runners).values())
    times = [seconds(mine), *(f"{took / mine:.1f}×" for took in theirs)]
    results = zip(times, np.mean(areas, axis=0), strict=True)
    size = f"{name}: N = {hist.N:,}, M = {hist.M}"
    return [size, str(shuffles), *(f"{t} ({area:.2f})" for t, area in results)]


def main(folder: str) -> None:
    print_machine()
    hists = {name: hist for name, _, hist in real_logs(folder) if not hist.is_undirected}
    print(
        "Each peer's time as a multiple of ours, with the area under the ROC curve in brackets.\n"
    )
    print_table(["log", "shuffles", "changes", *PEERS], (row(*case) for case in hists.items()))


if __name__ == "__main__":
    main(sys.argv[1])
