"""The whole network as many series in time, each in units of its own spread."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..._numerics.blocks import times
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
    most, totals = MOST_NUMBERS // len(blocks) // 2, pairs.counts @ np.ones(hist.M)
    rows = _busiest(totals * (pairs.node <= pairs.partner) if hist.is_undirected else totals, most)
    parts = [(pairs.counts[rows], pairs.node[rows])]

    as_fitted = fit.Y.sum(axis=0) @ fit.W.T  # each axis gives its own series, so the frame matters
    directions = np.tile(kernels.directions(as_fitted), (hist.L, 1))
    along = times(hist.counts, directions).reshape(hist.M, hist.N, -1).T
    volumes = [side.by_node for side in pairs.sides(hist.is_undirected).values()]
    each = most // (len(along) + len(volumes))
    busy = [_busiest(volume.sum(axis=1), each) for volume in volumes]
    sums = [(series, busy[0]) for series in along] + list(zip(volumes, busy, strict=True))
    parts += [(sparse.csr_array(series[nodes]), nodes) for series, nodes in sums]
    counts = sparse.vstack([part for part, _ in parts], "csr")

    shares = blocks.add(hist.exposure)
    rates = less_rhythm(
        (counts @ adder(blocks.of_bin, len(blocks)).T).toarray() / shares, shares, blocks.slot
    )
    unit = 1 / np.sqrt(rates**2 @ shares + len(blocks))  # one event is added to the spread
    rates = (rates * unit[:, None]).round(kernels.DECIMALS).astype(np.float32)
    owner = np.concatenate([nodes for _, nodes in parts])
    return Network(counts, owner, blocks, shares, rates, unit)


def _busiest(sizes: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` largest sizes above zero. Of equal ones, it takes the first."""
    least = np.partition(sizes, -count)[-count] if count < len(sizes) else 0
    return np.r_[np.flatnonzero(sizes > least), np.flatnonzero((sizes == least) & (sizes > 0))][
        :count
    ]


def less_rhythm(rates: np.ndarray, shares: np.ndarray, slot: np.ndarray) -> np.ndarray:
    """Each series less its mean at the same point of the rhythm."""
    totals = rates @ adder(slot, slot.max() + 1, shares).T
    return rates - (totals / np.bincount(slot, shares))[:, slot]


def centred(rates: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each series less its mean, with each block counting for as much as it holds."""
    weights = (shares / shares.sum()).astype(rates.dtype)
    return (rates - (rates @ weights)[:, None]) * np.sqrt(weights)
