"""`forecast` and `.top` against history and NMF by hand, in SciPy and scikit-learn.

    python benchmarks/forecast_speed.py [FOLDER]

Each program sees all bins but the last, and gives every source's ten likeliest new targets. Its
answer is checked on the last bin, by the new partners that it found.
"""

import sys
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from real_logs import each_log
from scipy import sparse
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from timing import print_machine, print_table, race, seconds

import mipp_teach as mt

D, TOP = 10, 10
HALF_LIVES, PULLS = (1, 2, 4, 8, 16, 64), np.logspace(-1, 3, 9)
# Simulated logs: events, nodes, bins, layers. Each multiplies one size of the first by ten.
SIZES = [
    (30_000, 1000, 30, 2),
    (300_000, 1000, 30, 2),
    (30_000, 10_000, 30, 2),
    (30_000, 1000, 300, 2),
    (30_000, 1000, 30, 20),
    (1_000_000, 10_000, 50, 3),
]


def decayed(hist: mt.Histogram, bins: int, half_life: float) -> sparse.csr_array:
    cells = sparse.coo_array(hist.counts[: bins * hist.N])
    m, source = np.divmod(cells.row, hist.N)
    weights = cells.data * 0.5 ** ((bins - 1 - m) / half_life)
    return sparse.csr_array((weights, (source, cells.col)), (hist.N, hist.L * hist.N))


def factorised(totals: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """W and H, such that each row of W H sums to one."""
    nmf = NMF(D, solver="mu", beta_loss="kullback-leibler", random_state=0)
    W = nmf.fit_transform(totals.log1p().astype(np.float32)) + 1e-9
    return W / (W @ nmf.components_.sum(axis=1))[:, None], nmf.components_


def tuned(hist: mt.Histogram) -> tuple[float, float]:
    """The half-life and the pull that best forecast the last bin."""
    last = sparse.coo_array(hist.counts[-hist.N :])
    W, H = factorised(decayed(hist, hist.M - 1, np.inf))
    prior = np.einsum("ck,kc->c", W[last.row], H[:, last.col]) + 0.01 / H.shape[1]
    scores = {}
    for half_life in HALF_LIVES:
        past = decayed(hist, hist.M - 1, half_life)
        own, sent = past[last.row, last.col], past.sum(axis=1)[last.row]
        for pull in PULLS:
            scores[half_life, pull] = last.data @ np.log((own + pull * prior) / (sent + pull))
    return max(scores, key=scores.get)


def by_hand(hist: mt.Histogram, tune: bool) -> pd.DataFrame:
    half_life, pull = tuned(hist) if tune else (8, 1)
    N, totals = hist.N, decayed(hist, hist.M, np.inf)
    all_layers = sparse.vstack([sparse.eye_array(N)] * hist.L)
    past, met = decayed(hist, hist.M, half_life) @ all_layers, totals @ all_layers
    W, H = factorised(totals)
    H, barred, targets = (H @ all_layers).astype(np.float32), met + sparse.eye_array(N), []
    for first in range(0, N, 256):
        rows = slice(first, first + 256)
        scores = pull * W[rows] @ H + past[rows].toarray()
        scores[barred[rows].nonzero()] = -1
        targets.append(np.argpartition(scores, -TOP)[:, -TOP:].ravel())
    names = hist.nodes.repeat(TOP), hist.nodes[np.concatenate(targets)]
    return pd.DataFrame({"source": names[0], "target": names[1]})


def simulated(events: int, N: int, M: int, L: int) -> mt.Histogram:
    """Twenty groups, heavy-tailed degrees, and half of the events on a pair already used."""
    rng = np.random.default_rng(0)
    source, target = (N * rng.random((2, events)) ** 2).astype(int)
    target = np.where(rng.random(events) < 0.8, target - target % 20 + source % 20, target)
    rows = np.where(
        rng.random(events) < 0.5, rng.integers(events // 10, size=events), range(events)
    )
    columns = source[rows], target[rows], rng.integers(L, size=events), rng.random(events)
    return mt.histogram(mt.Events(*columns, pd.RangeIndex(N), pd.RangeIndex(L)), M)


def cases(folder: str | None) -> Iterator[tuple[str, mt.Histogram]]:
    for name, events, width in each_log(folder) if folder else ():
        yield name, mt.histogram(events, width=width)
    for size in SIZES:
        yield "{:,} events, N = {:,}, M = {}, L = {}".format(*size), simulated(*size)


def row(name: str, whole: mt.Histogram) -> list:
    N = whole.N
    hist = mt.Histogram(whole.counts[:-N], whole.edges[:-1], whole.nodes, whole.layers)
    fit = mt.duase(hist, D)
    results = race(
        {
            "mipp_teach": lambda: mt.forecast(fit).top(TOP, new=True),
            "tuned": partial(by_hand, hist, tune=True),
            "untuned": partial(by_hand, hist, tune=False),
        },
        rounds=2,
    )
    source, column = whole.counts[-N:].nonzero()
    happened = set(zip(whole.nodes[source], whole.nodes[column % N], strict=True))
    found = [
        len(happened.intersection(zip(top.source, top.target, strict=True)))
        for _, top in results.values()
    ]
    ours, *peers = (took for took, _ in results.values())
    ratios = [f"{took / ours:.1f}" for took in peers]
    return [name, seconds(ours), *ratios, " / ".join(map(str, found))]


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    print_machine()
    header = ["log", "ours", "tuned peer / ours", "untuned peer / ours", "found: ours / peers"]
    print_table(header, (row(*case) for case in cases(sys.argv[1] if sys.argv[1:] else None)))
