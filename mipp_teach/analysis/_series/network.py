"""The whole network as many series in time, each in units of its own spread."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..._numerics.blocks import slices, times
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
    """The busiest series, by bin and by block."""
    blocks = Blocks.of(fit.histogram.sent.T, fit.histogram.exposure, MOST_BLOCKS)
    counts, owner = _busiest_series(fit, MOST_NUMBERS // len(blocks))
    shares, to_blocks = blocks.add(fit.histogram.exposure), adder(blocks.of_bin, len(blocks)).T
    rates, unit = np.empty((len(owner), len(blocks)), np.float32), np.empty(len(owner))
    for rows in slices(*rates.shape):
        part = less_rhythm((counts[rows] @ to_blocks).toarray() / shares, shares, blocks.slot)
        unit[rows] = 1 / np.sqrt(part**2 @ shares + len(blocks))  # one event is added to the spread
        rates[rows] = (part * unit[rows, None]).round(kernels.DECIMALS)
    return Network(counts, owner, blocks, shares, rates, unit)


def _busiest_series(fit: Embedding, most: int) -> tuple[sparse.csr_array, np.ndarray]:
    """Pairs' events, nodes' volumes and the sums of sources' partners' directions, and whose."""
    hist, pairs = fit.histogram, Pairs.of(fit.histogram)
    totals = pairs.counts @ np.ones(hist.M)
    if hist.is_undirected:
        totals *= pairs.node <= pairs.partner
    rows = _busiest(totals, most // 2)
    parts = [(pairs.counts[rows], pairs.node[rows])]

    as_fitted = fit.Y.sum(axis=0) @ fit.W.T  # each axis gives its own series, so the frame matters
    directions = np.tile(kernels.directions(as_fitted), (hist.L, 1))
    volumes = [side.by_node for side in pairs.sides(hist.is_undirected).values()]
    each = most // 2 // (directions.shape[1] + len(volumes))
    sources = _busiest(volumes[0].sum(axis=1), each)
    sent = hist.counts[(sources[:, None] + hist.N * np.arange(hist.M)).ravel()]
    parts += [(sums.reshape(-1, hist.M), sources) for sums in times(sent, directions).T]
    for volume in volumes:
        nodes = _busiest(volume.sum(axis=1), each)
        parts.append((volume[nodes], nodes))
    series, owners = zip(*parts, strict=True)
    return sparse.vstack(list(map(sparse.csr_array, series)), "csr"), np.concatenate(owners)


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
