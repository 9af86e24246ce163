"""How alike two layers are, and whether they differ by more than chance."""

import warnings
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import false_discovery_control

from .._numerics import arguments
from .._numerics.arguments import Seed
from .._numerics.grouping import adder, ratio
from .._numerics.progress import progress
from ..embedding import Embedding
from ..histograms import Histogram
from ._series.pairs import by_target, cell_labels
from ._series.permutation import ENOUGH, still_needed

MOST_SIMILARITIES = 5000  # layers in one table, which then takes 200 MB
MOST_COMPARED = 200  # layers, which make 19,900 tests
MOST_BLOCKS = 20  # enough for p-values of 2 in a million, and long enough to hold most bursts
EARLY, LATE = np.triu_indices(MOST_BLOCKS, 2)  # each two blocks that are not neighbours
FEWEST_BLOCKS = 6  # with five, no p-value could be under 1 in 16
# Flipping assumes independent blocks and symmetric noise. Long bursts break the first, and a rare
# layer the second. Without this margin, layers dealt from real logs differed up to 12% of the time.
MARGIN = 1  # standard deviations of the flipped sum
FLIPS, MOST_ROUNDS = 999, 500  # together, about as many as there are patterns of signs
ONE_LAYER = "There is only one layer, so there is nothing to compare."


def layer_similarity(fit: Embedding, *, layers: Any = None) -> pd.DataFrame:
    """The cosine between each two layers' rates on the pairs of nodes, as a square table.

    It is 1 where one layer is a multiple of the other, and 0 where they share no pair. It is
    found from the counts, so d plays no part. A pair's rate is divided by the fourth root of its
    source's total times its target's, so that hubs do not decide it alone. Only products between
    different bins are used. Noise and bursts then cancel, and a small layer does not look unlike
    the rest for being small. A layer in which no pair returns in a second bin gets NaN.

    `layers` names the layers to compare, by default all. A few out of thousands cost little.
    """
    arguments.instance("fit", fit, Embedding, "duase")
    hist = fit.histogram
    chosen = _chosen(hist, layers, MOST_SIMILARITIES)
    names = hist.layers[chosen]
    return pd.DataFrame(_cosines(hist, _Cells.of(hist, chosen)), names.rename("layer"), names)


def compare_layers(fit: Embedding, *, layers: Any = None, rng: Seed = None) -> pd.DataFrame:
    """Test whether each two layers link different nodes, beyond their volume at each time.

    The log is cut into at most 20 blocks of about as many events. In each, the two layers' shares
    of every pair, source and target are subtracted. Layers that truly differ show the same
    difference in blocks far apart, and layers that differ by chance do not. The p-value comes from
    flipping the signs of whole blocks, so it allows for bursts.

    Parameters
    ----------
    fit : Embedding
    layers : names, optional
        The layers to compare, by default all, and at most 200.
    rng : seed or Generator, optional

    Returns
    -------
    DataFrame
        A row for each two layers: layer_a, layer_b, distance (1 − `layer_similarity`), p_value,
        and q_value, the false discovery rate. Two layers that share fewer than six blocks are
        too few to tell, and have NaN for both. If all are, there is a warning.
    """
    arguments.instance("fit", fit, Embedding, "duase")
    hist, rng = fit.histogram, np.random.default_rng(rng)
    chosen = _chosen(hist, layers, MOST_COMPARED)
    cells, (a, b) = _Cells.of(hist, chosen), np.triu_indices(len(chosen), 1)
    distance = 1 - _cosines(hist, cells)[a, b]
    couples = progress(combinations(_by_block(hist, cells), 2), "Comparing layers", total=len(a))
    agreements = [_agreement(first, second) for first, second in couples]
    p_value, q_value = np.full((2, len(a)), np.nan)
    if tested := [k for k, agreement in enumerate(agreements) if agreement is not None]:
        p_value[tested] = _flip_signs(np.array([agreements[k] for k in tested]), rng)
        q_value[tested] = false_discovery_control(p_value[tested])
    note = (
        f"{len(tested):,} pairs of layers were tested, and {len(a) - len(tested):,} had too few "
        f"bins or events to tell: both must have events in the same {FEWEST_BLOCKS} blocks of bins."
    )
    if len(a) and not tested:
        warnings.warn(note, stacklevel=2)
    names = hist.layers[chosen]
    keys = {"layer_a": names[a], "layer_b": names[b]}
    table = pd.DataFrame(keys | {"distance": distance, "p_value": p_value, "q_value": q_value})
    table.attrs["note"] = note
    return table


def busiest_layers(hist: Histogram, most: int) -> pd.Index:
    """The names of the `most` layers with the most events, in their own order."""
    by_size = np.argsort(-hist.received.sum(axis=1), kind="stable")
    return hist.layers[np.sort(by_size[: arguments.integer("most", most)])]


def _chosen(hist: Histogram, layers: Any, most: int) -> np.ndarray:
    """The positions of the layers named, each once."""
    names = hist.layers if layers is None else layers
    names = list(dict.fromkeys(arguments.listed(names)))
    if not 1 <= len(names) <= most:
        raise ValueError(
            f"layers must name from 1 to {most:,} layers; got {len(names):,}. "
            "Pass layers=, or keep the busiest with events.top_layers."
        )
    return np.array([arguments.position("layers", name, hist.layers) for name in names])


class _Cells(NamedTuple):
    """The filled cells of L chosen layers, in order of pair and then bin."""

    L: int
    layer: np.ndarray  # its place among those chosen
    i: np.ndarray
    j: np.ndarray
    m: np.ndarray
    events: np.ndarray
    pair: np.ndarray  # numbered from 0

    @classmethod
    def of(cls, hist: Histogram, chosen: np.ndarray) -> "_Cells":
        counts, N = sparse.csr_array(hist.counts), hist.N
        counts = counts[:, (N * chosen[:, None] + np.arange(N)).ravel()]
        cells, layer = by_target(counts, counts.data, N), by_target(counts, counts.indices // N, N)
        i, j, m, is_first = cell_labels(cells)
        pair = is_first.cumsum(dtype=i.dtype) - 1
        return cls(len(chosen), layer.data, i, j, m, cells.data.astype(float), pair)


def _cosines(hist: Histogram, cells: _Cells) -> np.ndarray:
    """The table of `layer_similarity`."""
    L, layer, i, j, m, events, pair = cells
    sent, received = (np.maximum(n.sum(axis=0), 1) ** -0.25 for n in (hist.sent, hist.received))
    damped = events * sent[i] * received[j]

    def products(values: np.ndarray, column: np.ndarray) -> np.ndarray:
        matrix = sparse.csr_array((values, (layer, column)), (L, column.max(initial=0) + 1))
        return (matrix @ matrix.T).toarray()

    def across_bins(values: np.ndarray, key: np.ndarray, key_and_bin: np.ndarray) -> np.ndarray:
        everything = products(values, key)
        if hist.M == 1:  # there is no other bin, so leave out each event's product with itself
            same = np.diag(np.bincount(layer, values**2 / events, L))
        else:
            same = products(values, key_and_bin)
        return np.where(everything - same > 1e-9 * everything, everything - same, 0)

    is_new = (np.diff(pair, prepend=0) != 0) | (np.diff(m, prepend=0) != 0)
    inner = across_bins(damped, pair, is_new.cumsum(dtype=pair.dtype))
    inner = ratio(inner, across_bins(events, 0 * m, m))
    lengths = np.sqrt(np.where(np.diag(inner) > 0, np.diag(inner), np.nan))
    return np.minimum(inner / np.outer(lengths, lengths), 1)


class _Table(NamedTuple):
    """One layer's events by pair, or by source, or by target, with a column for each block."""

    keys: np.ndarray  # of the rows, in order
    counts: np.ndarray  # with a row of zeros at the end
    recurs: np.ndarray  # whether a row has events in two blocks or more


def _by_block(hist: Histogram, cells: _Cells) -> list[tuple[np.ndarray, list[_Table]]]:
    """For each layer, its events in each block, and its three tables."""
    volume = np.bincount(cells.m, cells.events, hist.M)
    middle = ratio(volume.cumsum() - volume / 2, volume.sum())
    few = np.count_nonzero(volume) <= MOST_BLOCKS
    label = np.arange(hist.M) if few else (middle * MOST_BLOCKS).astype(int)
    block = np.unique(label[volume > 0]).searchsorted(label).astype(np.int32)[cells.m]

    def table(key: np.ndarray, rows: np.ndarray) -> _Table:
        where, shape = (key[rows], block[rows]), (key.max(initial=0) + 1, MOST_BLOCKS)
        counts = sparse.csr_array((cells.events[rows], where), shape, np.float32)
        filled = np.diff(counts.indptr)
        keys = np.flatnonzero(filled)
        counts = counts[keys]
        counts.resize(len(keys) + 1, MOST_BLOCKS)
        return _Table(keys, counts.toarray(), filled[keys] > 1)

    returns, layers = (np.bincount(cells.pair) > 1)[cells.pair], []  # a lone cell adds nothing
    for row in adder(cells.layer, cells.L).tocsr():
        rows = row.indices
        tables = table(cells.pair, rows[returns[rows]]), table(cells.i, rows), table(cells.j, rows)
        layers.append((np.bincount(block[rows], cells.events[rows], MOST_BLOCKS), list(tables)))
    return layers


def _aligned(one: _Table, other: _Table) -> tuple[np.ndarray, np.ndarray]:
    """Both layers' counts in the same rows, less the rows that have only one cell in all."""
    place = one.keys.searchsorted(other.keys)
    shared = np.append(one.keys, -1)[place] == other.keys
    only_one = one.recurs.copy()
    only_one[place[shared]] = False
    theirs, ours = np.flatnonzero(shared | other.recurs), np.flatnonzero(only_one)
    rows = np.concatenate([np.where(shared[theirs], place[theirs], -1), ours])
    return one.counts.take(rows, 0), other.counts.take(np.append(theirs, 0 * ours - 1), 0)


def _agreement(first: tuple, second: tuple) -> np.ndarray | None:
    """The inner products between the blocks' differences, leaving out those of near ones."""
    (volume_a, tables_a), (volume_b, tables_b) = first, second
    shared = int(np.count_nonzero(volume_a * volume_b))
    if shared < FEWEST_BLOCKS:
        return None
    apart = 2 + shared // FEWEST_BLOCKS // 2  # a burst can reach across several short blocks
    share, total = ratio(volume_a, volume_a + volume_b), np.zeros(len(EARLY))
    for A, B in map(_aligned, tables_a, tables_b):
        both = np.add(A, B, dtype=float)
        differences = A - both @ np.diag(share)
        # Each row is divided by the noise that it would have if each block's events were one
        # burst. That is blind to the layer of each event, and so cannot bias the differences.
        noise = np.square(both, out=both) @ (share * (1 - share)) + 1
        weighted = np.einsum("rs,r->rs", differences, 1 / noise, out=both)
        products = (weighted.T @ differences)[EARLY, LATE].round(12) * (apart <= LATE - EARLY)
        total += ratio(products, np.linalg.norm(products))
    return total


def _flip_signs(agreements: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The share of random signs under which each row's sum is nearly as large as with none."""
    observed = (agreements.sum(axis=1) - MARGIN * np.linalg.norm(agreements, axis=1))[:, None]
    beaten, tried = np.zeros((2, len(agreements)))
    going = np.arange(len(agreements))
    for _ in progress(range(MOST_ROUNDS), "Flipping signs"):
        signs = rng.choice([-1.0, 1.0], (MOST_BLOCKS, FLIPS))
        flipped = agreements[going] @ (signs[EARLY] * signs[LATE])
        beaten[going] += (flipped >= observed[going]).sum(axis=1)
        tried[going] += FLIPS
        going = going[beaten[going] < ENOUGH]
        if still_needed(tried, going) <= 0:
            break
    return (1 + beaten) / (1 + tried)
