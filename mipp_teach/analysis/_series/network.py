"""The whole network as many series in time, each in units of its own spread."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..._numerics.grouping import adder
from ...embedding import Embedding
from . import kernels
from .blocks import Blocks
from .pairs import Pairs

MOST_BLOCKS = 400  # a year of days. More bins than this are joined, to bound the time
MOST_NUMBERS = 4_000_000  # series × blocks: the busiest series stand for the rest


@dataclass(frozen=True, eq=False)
class Network:
    """The series that describe the network: a row of `counts` for each, and a column for a bin."""

    counts: sparse.csr_array
    owner: np.ndarray  # the node to which each series belongs
    blocks: Blocks
    shares: np.ndarray  # of the blocks
    rates: np.ndarray  # by block, less their rhythm, in units of their own spread
    unit: np.ndarray  # what each series was multiplied by


def describe(fit: Embedding) -> Network:
    """Each pair's events, each source's partners' directions added up, and each node's volume."""
    hist = fit.histogram
    pairs = Pairs.of(hist)
    blocks = Blocks.of(hist.sent.T, hist.exposure, MOST_BLOCKS)
    most, totals = MOST_NUMBERS // len(blocks), pairs.counts.sum(axis=1)

    def busiest(sizes: np.ndarray, count: int) -> np.ndarray:
        return np.argsort(-sizes, kind="stable")[: min(count, np.count_nonzero(sizes))]

    rows = busiest(totals * (pairs.node <= pairs.partner if hist.is_undirected else 1), most // 2)
    parts = [(pairs.counts[rows], pairs.node[rows])]
    as_fitted = fit.Y.sum(axis=0) @ fit.W.T  # each axis gives its own series, so the frame matters
    directions = kernels.directions(as_fitted)[pairs.partner]
    sums = [(pairs.node, weights) for weights in directions.T]
    sums += [(side.node, None) for side in pairs.sides(hist.is_undirected).values()]
    for node, weights in sums:
        nodes = busiest(np.bincount(node, totals), most // 2 // len(sums))
        parts.append((adder(node, hist.N, weights)[nodes] @ pairs.counts, nodes))
    counts = sparse.vstack([part for part, _ in parts], "csr")

    shares = blocks.add(hist.exposure)
    rates = less_rhythm(blocks.add(counts).toarray() / shares, shares, blocks.slot)
    unit = 1 / np.sqrt(rates**2 @ shares + len(blocks))  # one event is added to the spread
    rates = (rates * unit[:, None]).round(kernels.DECIMALS).astype(np.float32)
    owner = np.concatenate([nodes for _, nodes in parts])
    return Network(counts, owner, blocks, shares, rates, unit)


def less_rhythm(rates: np.ndarray, shares: np.ndarray, slot: np.ndarray) -> np.ndarray:
    """Each series less its mean at the same point of the rhythm."""
    totals = rates @ adder(slot, slot.max() + 1, shares).T
    return rates - (totals / np.bincount(slot, shares))[:, slot]


def centred(rates: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each series less its mean, with each block counting for as much as it holds."""
    weights = (shares / shares.sum()).astype(rates.dtype)
    return (rates - (rates @ weights)[:, None]) * np.sqrt(weights)
