"""In which bin a change came, and how large it was."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import ndimage, sparse, special
from scipy.interpolate import make_interp_spline

from ..._numerics.edge_totals import with_values
from ..._numerics.grouping import ratio
from .blocks import Blocks
from .pairs import Pairs
from .permutation import ROUNDING

PSEUDO_COUNT = 0.5  # added to a count before its logarithm or ratio is taken (Jeffreys' prior)
NEAR = [1, 1.2, 1]  # a date that is one bin out is nearly as good as the right one
REGULAR = 5  # bins in which a partner must appear for its counts to say more than its position
# The log-likelihood that one standard deviation of the test's gain stands for. It is √(k / 2) for
# a normal series in k dimensions. Planted changes are dated about as well with 3 as with 6.
GAIN_WEIGHT = 3


def of_volume(
    observed: np.ndarray, rhythm: np.ndarray, blocks: Blocks, gains: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first bin of the new volume, and the factor. `observed` is (n, M), and `rhythm` (M,).

    A spike would draw the Poisson likelihood to itself, so it only refines the test's best split.
    """
    total, early, share = observed.sum(axis=1, keepdims=True), _before(observed), _before(rhythm)
    share /= rhythm.sum()
    before = (early + PSEUDO_COUNT) / (total * share + PSEUDO_COUNT)
    after = (total - early + PSEUDO_COUNT) / (total * (1 - share) + PSEUDO_COUNT)
    likelihood = early * np.log(before) + (total - early) * np.log(after)
    split = 2 + _first_best(gains[:, 1:-1])  # with two blocks or more on each side
    bins = _likeliest(likelihood, *blocks.first_bin[[split - 1, split + 1]][..., None])
    return bins, (after / before)[np.arange(len(bins)), bins]


def of_partners(
    pairs: Pairs, blocks: Blocks, nodes: np.ndarray, gains: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first bin with the new partners, and the share of events that went to others.

    The date weighs the test's gains, which see the positions of rare partners, with the
    multinomial likelihood of the counts with regular ones.
    """
    splits, m = blocks.first_bin[1:], np.arange(len(blocks.of_bin))
    likelihood = GAIN_WEIGHT * make_interp_spline(splits, gains, k=1, axis=1)(m)
    likelihood += _split_likelihood(pairs.only(np.diff(pairs.counts.indptr) >= REGULAR), nodes)
    bins = _likeliest(likelihood, splits[0], splits[-1])
    return bins, _share_moved(pairs, blocks, np.bincount(nodes, bins, pairs.N))[nodes]


def _split_likelihood(pairs: Pairs, nodes: np.ndarray) -> np.ndarray:
    """The log-likelihood gained if a node's shares of its partners differ from each bin on, (n, M).

    A pair's term changes only at its filled cells, so those steps are added up through time.
    """
    cells, lengths = pairs.counts, np.diff(pairs.counts.indptr)
    so_far = np.append(0, cells.data.cumsum())
    starts = so_far[cells.indptr]
    totals = np.diff(starts)
    early, late = so_far[1:] - starts[:-1].repeat(lengths), starts[1:].repeat(lengths) - so_far[1:]
    terms = _n_log_n(early) + _n_log_n(late) - _n_log_n(totals).repeat(lengths)  # 0 at a pair's end
    steps = replace(pairs, counts=with_values(cells, np.diff(terms, prepend=0))).by_node[nodes]
    volume = pairs.by_node[nodes]
    early, totals = _before(volume), volume.sum(axis=1, keepdims=True)
    return _before(steps) - _n_log_n(early) - _n_log_n(totals - early) + _n_log_n(totals)


def _n_log_n(counts: np.ndarray) -> np.ndarray:
    return counts * np.log(np.maximum(counts, 1))


def _share_moved(pairs: Pairs, blocks: Blocks, dates: np.ndarray) -> np.ndarray:
    """The share of each node's events that went to other partners after its date.

    Noise alone makes any two periods differ. So the partners that lost are picked on the odd
    blocks and their loss is measured on the even ones, and the other way round.
    """
    volume, parity = pairs.by_node, blocks.of_bin % 2
    late = np.arange(len(parity)) >= dates[:, None]
    totals = np.hstack([volume * period @ np.eye(2)[parity] for period in (~late, late)])
    pairs = pairs.only(np.diff(pairs.counts.indptr) > 1)  # the rest are not in both halves
    cells = pairs.counts
    is_late = cells.indices >= dates[pairs.node].repeat(np.diff(cells.indptr))
    parts: Any = cells.data, 2 * is_late + parity.take(cells.indices), cells.indptr
    shares = sparse.csr_array(parts, (len(pairs.node), 4)).toarray() * ratio(1, totals)[pairs.node]
    even, odd = shares[:, 0] - shares[:, 2], shares[:, 1] - shares[:, 3]
    lost = (even * (odd > 1e-9) + odd * (even > 1e-9)) / 2
    return np.bincount(pairs.node, lost, pairs.N).clip(0.0, 1.0)


def _before(counts: np.ndarray) -> np.ndarray:
    """The sum over the bins before each."""
    return counts.cumsum(axis=-1) - counts


def _likeliest(likelihood: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Of the bins from `first` to `last`, the likeliest to be within a bin of the true date."""
    m = np.arange(likelihood.shape[1])
    allowed = (m >= first) & (m <= last)
    chances = special.softmax(np.where(allowed, likelihood, -np.inf), axis=1)
    return _first_best(ndimage.convolve1d(chances, NEAR, mode="constant") * allowed)


def _first_best(values: np.ndarray) -> np.ndarray:
    """Each row's argmax, with ties settled alike on every processor."""
    return (values >= values.max(axis=1, keepdims=True) - ROUNDING).argmax(axis=1)
