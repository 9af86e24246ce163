"""`robust_duase` against two Poisson factorisations, in time and in held-out deviance.

Usage: python benchmarks/robust_race.py FOLDER, with pyttb installed. Each peer is stopped with the
answer in hand: at the first number of steps that scores as well as ours, or else within 2% of the
best that the peer itself reaches.
"""

import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyttb
from real_logs import each_log
from scipy import sparse
from sklearn.decomposition import NMF
from timing import print_machine, print_table, race, seconds, timed

import mipp_teach as mt

D, NEAR_ITS_BEST, PATIENCE = 10, 1.02, 3.0  # no run is made longer than one that took 3 s
Factors = tuple[np.ndarray, np.ndarray]  # their product is the expected unfolded counts


def by_nmf(train: mt.Histogram, steps: int) -> Factors:
    options = {"beta_loss": "kullback-leibler", "solver": "mu", "init": "random", "tol": 0}
    model = NMF(D, max_iter=steps, random_state=0, **options)
    return model.fit_transform(train.counts.astype(float)), model.components_.T


def by_cp_apr(train: mt.Histogram, steps: int) -> Factors:
    cells, rng = sparse.coo_array(train.counts), np.random.default_rng(0)
    places = np.column_stack([*np.divmod(cells.row, train.N), *np.divmod(cells.col, train.N)])
    shape = train.M, train.N, train.L, train.N
    tensor = pyttb.sptensor(places, cells.data[:, None].astype(float), shape)
    start = pyttb.ktensor([rng.random((size, D)) for size in shape])
    fit, *_ = pyttb.cp_apr(tensor, D, init=start, maxiters=steps, maxinneriters=1, printitn=0)
    bins, sources, layers, targets = fit.factor_matrices
    X, Y = (bins * fit.weights)[:, None] * sources, layers[:, None] * targets
    return X.reshape(-1, D), Y.reshape(-1, D)


def ours(train: mt.Histogram) -> mt.Embedding:
    fit = mt.robust_duase(replace(train), D)  # a copy, so that no totals are remembered
    fit.expected(0)  # the affinities are found on first use, and the score needs them
    return fit


def compare(events: mt.Events, width: object) -> Iterator[str]:
    train, test = mt.thinning.split(mt.histogram(events, width=width), rng=0)
    plain = mt.duase(train, D)
    target = mt.thinning.deviance(ours(train), test) / test.total

    def score(X: np.ndarray, Y: np.ndarray) -> float:
        X = (X * train.row_scale[:, None]).reshape(plain.X.shape)
        fit = replace(plain, X=X, Y=Y.reshape(plain.Y.shape))
        return mt.thinning.deviance(fit, test) / test.total

    runners, scores = {"mipp_teach": partial(ours, train)}, {"mipp_teach": target}
    for peer in by_nmf, by_cp_apr:
        found = {}
        for steps in 2, 3, 5, 8, 12, 20, 30, 50, 80, 120:
            took, factors = timed(partial(peer, train, steps))
            found[steps] = score(*factors)
            if found[steps] <= target or took > PATIENCE:
                break
        enough = max(target, NEAR_ITS_BEST * min(found.values()))
        steps = next(steps for steps, deviance in found.items() if deviance <= enough)
        runners[peer.__name__], scores[peer.__name__] = partial(peer, train, steps), found[steps]
    times = {name: took for name, (took, _) in race(runners, rounds=2).items()}
    yield from (f"{seconds(times[name])} ({scores[name]:.2f})" for name in runners)
    first, *peers = times.values()
    yield f"{min(peers) / first:.1f}×"


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers warn that they were stopped early
    print_machine()
    rows = ([name, *compare(events, width)] for name, events, width in each_log(sys.argv[1]))
    print_table(["log", "robust_duase", "NMF", "CP-APR", "our speed-up"], rows)
