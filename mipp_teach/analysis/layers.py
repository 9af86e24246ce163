"""How alike two layers are, and whether they differ by more than chance."""

import warnings
from itertools import combinations
from typing import Any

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
from ._series.permutation import ENOUGH, still_needed

MOST_SIMILARITIES = 5000  # layers in one table, which then takes 200 MB
MOST_COMPARED = 200  # layers, which make 19,900 tests
MOST_BLOCKS = 20  # enough for p-values of 2 in a million, and long enough to hold most bursts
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
    l, m, i, j, events = _cells(hist, chosen)
    damped = (
        events / (hist.sent.sum(axis=0)[i] * hist.received.sum(axis=0)[j].astype(float)) ** 0.25
    )

    def products(values: np.ndarray, column: np.ndarray) -> np.ndarray:
        column, keys = pd.factorize(column)
        matrix = sparse.csr_array((values, (l, column)), (len(chosen), len(keys)))
        return (matrix @ matrix.T).toarray()

    def across_bins(values: np.ndarray, column: np.ndarray) -> np.ndarray:
        everything = products(values, column)
        if hist.M == 1:  # there is no other bin, so leave out each event's product with itself
            same = np.diag(np.bincount(l, values**2 / events, len(chosen)))
        else:
            same = products(values, column * hist.M + m)
        return np.where(everything - same > 1e-9 * everything, everything - same, 0)

    inner = ratio(across_bins(damped, i * hist.N + j), across_bins(events, 0 * i))
    lengths = np.sqrt(np.where(np.diag(inner) > 0, np.diag(inner), np.nan))
    names = hist.layers[chosen]
    cosines = np.minimum(inner / np.outer(lengths, lengths), 1)
    return pd.DataFrame(cosines, names.rename("layer"), names)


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
    tables = _by_block(hist, chosen)
    a, b = np.triu_indices(len(chosen), 1)
    couples = progress(combinations(tables, 2), "Comparing layers", total=len(a))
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
    distance = 1 - layer_similarity(fit, layers=names).to_numpy()[a, b]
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


def _cells(hist: Histogram, chosen: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each filled cell of these layers: its place in `chosen`, bin, source, target, count."""
    cells = sparse.coo_array(hist.counts)
    place = np.full(hist.L, -1)
    place[chosen] = np.arange(len(chosen))
    l = place[cells.col // hist.N]
    kept = l >= 0
    m, i = np.divmod(cells.row[kept].astype(np.int64), hist.N)
    return l[kept], m, i, cells.col[kept] % hist.N, cells.data[kept].astype(float)


def _by_block(hist: Histogram, chosen: np.ndarray) -> list[list[pd.DataFrame]]:
    """For each layer, its events by pair, by source and by target, with a column for each block."""
    l, m, i, j, events = _cells(hist, chosen)
    volume = np.bincount(m, events, hist.M)
    middle = ratio(volume.cumsum() - volume / 2, volume.sum())
    few = np.count_nonzero(volume) <= MOST_BLOCKS
    block = pd.factorize(m if few else (middle * MOST_BLOCKS).astype(int)[m], sort=True)[0]

    def table(key: np.ndarray, cells: np.ndarray) -> pd.DataFrame:
        row, keys = pd.factorize(key[cells], sort=True)
        counts = sparse.coo_array((events[cells], (row, block[cells])), (len(keys), MOST_BLOCKS))
        return pd.DataFrame(counts.toarray(), keys)

    keys = i * hist.N + j, i, j
    return [[table(key, cells.indices) for key in keys] for cells in adder(l, len(chosen)).tocsr()]


def _agreement(first: list[pd.DataFrame], second: list[pd.DataFrame]) -> np.ndarray | None:
    """The inner products between the blocks' differences, leaving out those of near ones."""
    volume_a, volume_b = (tables[1].to_numpy().sum(axis=0) for tables in (first, second))
    shared = int(np.count_nonzero(volume_a * volume_b))
    if shared < FEWEST_BLOCKS:
        return None
    apart = 2 + shared // FEWEST_BLOCKS // 2  # a burst can reach across several short blocks
    share = ratio(volume_a, volume_a + volume_b)
    total = 0
    for one, other in zip(first, second, strict=True):
        A, B = (table.to_numpy() for table in one.align(other, axis=0, fill_value=0))
        differences = (A * (1 - share) - B * share).round(9)
        # Each row is divided by the noise that it would have if each block's events were one
        # burst. That is blind to the layer of each event, and so cannot bias the differences.
        differences /= np.sqrt((A + B) ** 2 @ (share * (1 - share)) + 1)[:, None]
        products = np.triu(differences.T @ differences, apart)[np.triu_indices(MOST_BLOCKS, 2)]
        total = total + ratio(products, np.linalg.norm(products))
    return np.asarray(total)


def _flip_signs(agreements: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The share of random signs under which each row's sum is nearly as large as with none."""
    first, second = np.triu_indices(MOST_BLOCKS, 2)
    observed = (agreements.sum(axis=1) - MARGIN * np.linalg.norm(agreements, axis=1))[:, None]
    beaten, tried = np.zeros((2, len(agreements)))
    going = np.arange(len(agreements))
    for _ in progress(range(MOST_ROUNDS), "Flipping signs"):
        signs = rng.choice([-1.0, 1.0], (MOST_BLOCKS, FLIPS))
        flipped = agreements[going] @ (signs[first] * signs[second])
        beaten[going] += (flipped >= observed[going]).sum(axis=1)
        tried[going] += FLIPS
        going = going[beaten[going] < ENOUGH]
        if still_needed(tried, going) <= 0:
            break
    return (1 + beaten) / (1 + tried)
