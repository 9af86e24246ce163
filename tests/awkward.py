"""Fits of awkward shapes, which everything that takes a fit must handle."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import mipp_teach as mt


def dense(counts):
    return counts.toarray() if sparse.issparse(counts) else counts


def blocks(hist):
    """The counts as (M, N, L, N)."""
    return dense(hist.counts).reshape(hist.M, hist.N, hist.L, hist.N)


def _sample(M=7, N=12, L=2, rate=30):
    return mt.models.random_blocks(N, L, 2, rate=rate, rng=0).sample_histogram(M, rng=0)


def _with_gaps():
    counts = blocks(_sample(L=3)).transpose(0, 2, 1, 3).copy()
    counts[2] = counts[:, 1] = counts[:, :, 0] = counts[..., 0] = 0
    names = ["silent", "$a_$", "<b>", "=1+1", *"cdefghij"]
    return mt.Histogram.from_counts(counts, nodes=names, layers=["$x^$", "empty", "<i>"])


def _calendar():
    edges = pd.date_range("2021-03-25", periods=8, freq="D", tz="Europe/London")
    return replace(_sample(), edges=edges)


FITS = {
    "silent node, empty bin and layer": lambda: mt.duase(_with_gaps(), 2),
    "one layer, one bin, one dimension": lambda: mt.duase(_sample(M=1, L=1), 1),
    "full rank": lambda: mt.duase(_sample(N=4, L=1), 4),
    "unequal bins, sheared": lambda: mt.duase(_sample().merged(3), 2).transformed([[2, 1], [0, 3]]),
    "sparse": lambda: mt.duase(_sample(N=40, rate=0.3), 3),
    "clock change": lambda: mt.duase(_calendar(), 2),
    "pooled": lambda: mt.pooled_duase(_sample(M=120), 2),
}
every_fit = pytest.mark.parametrize("make", FITS.values(), ids=list(FITS))


def hubs_and_spokes(sizes, events, M, *, seed, stay=0.9, busy=None):
    """Heavy-tailed degrees in groups of the given sizes. Returns the histogram and the groups."""
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    weight = (rng.pareto(2, len(groups)) + 0.3) * (1 if busy is None else np.array(busy)[groups])

    def draw(chance, count):
        return rng.choice(len(groups), count, p=chance / chance.sum())

    source = draw(weight, events)
    target, local = draw(weight, events), rng.random(events) < stay
    for group in range(len(sizes)):
        chosen = local & (groups[source] == group)
        target[chosen] = draw(weight * (groups == group), chosen.sum())
    layer, time = (rng.random(events) < 0.15).astype(int), rng.random(events)
    log = mt.Events(source, target, layer, time, pd.RangeIndex(len(groups)), pd.RangeIndex(2))
    return mt.histogram(log, M), groups
