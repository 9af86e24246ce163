"""In which bin a change came, given its block, and how large it was."""

import numpy as np
from scipy import ndimage, special

from ..._numerics.grouping import ratio
from .blocks import Blocks
from .pairs import Pairs

PSEUDO_COUNT = 0.5  # added to a count before its logarithm or ratio is taken (Jeffreys' prior)
NEAR = [1, 1.2, 1]  # a date that is one bin out is nearly as good as the right one


def of_volume(
    observed: np.ndarray, rhythm: np.ndarray, blocks: Blocks, split: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first bin of the new volume, and the factor. `observed` is (n, M), and `split` (n,)."""
    expected = observed.sum(axis=1, keepdims=True) * rhythm / rhythm.sum()

    def level(bins: np.ndarray) -> np.ndarray:
        found, usual = (
            np.sum(counts * bins, axis=1, keepdims=True) for counts in (observed, expected)
        )
        return (found + PSEUDO_COUNT) / (usual + PSEUDO_COUNT)

    first, last = _window(blocks, split)
    m = np.arange(len(rhythm))
    before, after = level(m < first[:, None]), level(m >= last[:, None])
    evidence = observed * np.log(after / before) - (after - before) * expected
    bins = _likeliest(evidence, first, last)
    return bins, (level(m >= bins[:, None]) / level(m < bins[:, None]))[:, 0]


def of_partners(
    pairs: Pairs, blocks: Blocks, nodes: np.ndarray, split: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first bin with the new partners, and the share of events that went to others.

    Noise alone makes any two periods differ. So the partners that lost are picked on the odd
    blocks and their loss is measured on the even ones, and the other way round.
    """
    cells = pairs.counts.tocoo()

    def shares(counted: np.ndarray, pseudo_count: float = 0) -> np.ndarray:
        events = np.bincount(cells.row, cells.data * counted, len(pairs.node)) + pseudo_count
        return ratio(events, np.bincount(pairs.node, events)[pairs.node])

    def earlier_than(bins: np.ndarray) -> np.ndarray:
        return cells.col < np.bincount(nodes, bins, pairs.N)[pairs.node][cells.row]

    first, last = _window(blocks, split)
    before = shares(earlier_than(first), PSEUDO_COUNT)
    after = shares(~earlier_than(last), PSEUDO_COUNT)
    bins = _likeliest(pairs.by_node(np.log(after / before))[nodes], first, last)

    early, odd = earlier_than(bins), (blocks.of_bin % 2 == 1)[cells.col]
    losses = [shares(early & half) - shares(~early & half) for half in (odd, ~odd)]
    lost = (losses[0] * (losses[1] > 0) + losses[1] * (losses[0] > 0)) / 2
    return bins, np.bincount(pairs.node, lost, pairs.N)[nodes].clip(0, 1)


def _window(blocks: Blocks, split: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The earliest and latest date to try: a block either way. The bins between are in doubt."""
    return blocks.first_bin[split - 1], blocks.first_bin[split + 1]


def _likeliest(evidence: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """The date likeliest to be within a bin, given each bin's log-likelihood ratio for after."""
    m = np.arange(evidence.shape[1])
    allowed = (m >= first[:, None]) & (m <= last[:, None])
    chances = special.softmax(np.where(allowed, evidence - evidence.cumsum(axis=1), -np.inf), 1)
    return (ndimage.convolve1d(chances, NEAR, mode="constant") * allowed).argmax(axis=1)
