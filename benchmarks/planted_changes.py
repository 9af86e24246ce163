"""Logs whose truth is known, made from real ones, and the obvious rivals to `changes`."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

import mipp_teach as mt

MOVED = 0.3  # the share of a changed sender's events that go to other partners
BUSY = 100  # events. A busy sender has this many, and is in the busier half


def cells(hist: mt.Histogram) -> pd.DataFrame:
    filled = sparse.coo_array(hist.counts)
    (m, i), (l, j) = np.divmod(filled.row, hist.N), np.divmod(filled.col, hist.N)
    return pd.DataFrame({"m": m, "i": i, "l": l, "j": j, "n": filled.data})


def rebuilt(hist: mt.Histogram, table: pd.DataFrame) -> mt.Histogram:
    table = table[table.n > 0]
    where = table.m * hist.N + table.i, table.l * hist.N + table.j
    return replace(hist, counts=sparse.csr_array((table.n, where), hist.counts.shape))


def shuffled(hist: mt.Histogram, rng: np.random.Generator) -> mt.Histogram:
    """The same bins in a random order, so that nothing changes."""
    table = cells(hist)
    return rebuilt(hist, table.assign(m=rng.permutation(hist.M)[table.m]))


def planted(hist: mt.Histogram, rng: np.random.Generator) -> tuple[mt.Histogram, pd.Series]:
    """A tenth of the busy senders each move some events to the partners of another.

    Also returns each busy sender's first bin after its change, or NaN if it has none.
    """
    table, sent = cells(hist), hist.sent.sum(axis=0)
    busy = np.flatnonzero(sent >= max(BUSY, np.median(sent[sent > 0])))
    dates, added = pd.Series(np.nan, busy), []
    for i in rng.choice(busy, max(1, len(busy) // 10), replace=False):
        dates[i] = rng.integers(hist.M // 5, hist.M - hist.M // 5)
        later = table[(table.i == i) & (table.m >= dates[i])]
        theirs = table[table.i == rng.choice(busy[busy != i])]
        moved = rng.binomial(later.n, MOVED)
        partners = rng.choice(theirs.j, moved.sum(), p=theirs.n / theirs.n.sum())
        added += [
            later.assign(n=-moved),
            later.loc[later.index.repeat(moved)].assign(j=partners, n=1),
        ]
    table = pd.concat([table, *added]).groupby(["m", "i", "l", "j"], as_index=False).sum()
    return rebuilt(hist, table), dates.set_axis(hist.nodes[busy])


def best_splits(series: np.ndarray, orders: np.ndarray) -> pd.DataFrame:
    """A permutation test of the best split of the mean, for each of the series (n, M, k)."""
    n, M, k = series.shape
    size = np.arange(1, M)
    contrasts = (np.tri(M - 1, M) - size[:, None] / M) / np.sqrt(size * (M - size) / M)[:, None]
    orders = np.vstack([np.arange(M), orders])
    every = np.hstack([contrasts[:, order].T for order in orders]).astype(np.float32)
    rows, step = [], max(1, 2**20 // (k * every.shape[1]))
    for first in range(0, n, step):
        part = series[first : first + step].mT.astype(np.float32)
        sums = (part.reshape(-1, M) @ every).reshape(len(part), k, -1)
        gains = np.einsum("nks,nks->ns", sums, sums).reshape(len(part), len(orders), M - 1)
        best = gains.max(axis=2)
        rows += zip((best >= best[:, :1]).mean(axis=1), 1 + gains[:, 0].argmax(axis=1), strict=True)
    return pd.DataFrame(rows, columns=["p_value", "bin"])


def raw_counts_test(hist: mt.Histogram, nodes: pd.Index, orders: np.ndarray) -> pd.DataFrame:
    """The best split of each node's table of bins by partners, in the metric of chi-squared."""
    table, tests = cells(hist), []
    for i in hist.nodes.get_indexer(nodes):
        own = table[table.i == i]
        counts = sparse.coo_array(
            (own.n, (own.m, pd.factorize(own.j)[0])), (hist.M, own.j.nunique())
        )
        counts = counts.toarray()
        shares = counts.sum(axis=0) / counts.sum()
        residuals = (counts - np.outer(counts.sum(axis=1), shares)) / np.sqrt(shares)
        tests.append(best_splits(np.linalg.qr(residuals.T, "r").T[None], orders))
    return pd.concat(tests).set_axis(nodes)


def ours(fit: mt.Embedding, rng: np.random.Generator) -> pd.DataFrame:
    """The tests of sources' partners, by node."""
    return (
        mt.changes(fit, rng=rng).query("side == 'source' and kind == 'partners'").set_index("node")
    )


def random_orders(count: int, M: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permuted(np.tile(np.arange(M), (count, 1)), axis=1)
