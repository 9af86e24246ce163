"""Who changed, when, and could it be chance? A test for each node."""

import warnings
from dataclasses import replace
from math import comb

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from .._numerics import arguments
from .._numerics.arguments import Seed
from .._numerics.blocks import slices
from .._numerics.grouping import ratio
from .._numerics.progress import progress, progress_bar
from ..embedding import Embedding
from ._series import dating, kernels, memory, permutation
from ._series.blocks import Blocks
from ._series.pairs import Pairs
from ._series.usual import usual

COLUMNS = ["node", "side", "kind", "bin", "time", "effect", "p_value", "q_value"]
MOST_BLOCKS = 40  # more would cost time, as their square, and add next to no power
FEWEST_BLOCKS = 8  # the two halves of 8 are split by chance once in 35 shuffles; of 7, once in 18
FEWEST_EVENTS, FEWEST_ACTIVE = 10, 4  # events and blocks, below which a node may be a few bursts
MEMORY_SAMPLE = 500  # nodes from which the memory is learnt: enough for a steady median


def changes(fit: Embedding, *, layer: object = None, rng: Seed = None) -> pd.DataFrame:
    """Test each node, as a source and as a target, for a lasting change of volume or of partners.

    Volume is measured against the typical node's, so a rise that all share is left to `regimes`.
    Partners are compared by name, and by their positions in the fit, so that two strangers from
    one group count as the same choice. An event has two ends, so when a source's volume changes,
    its targets may be listed too, for a change of partners.

    The p-value comes from shuffling time. Bins are first joined into at most 40 blocks, and any
    daily or weekly rhythm is taken out, as is the memory of bursts that run from block to block.
    A test dates one change, though it may later be undone. For a spike, see `unusual`.

    Parameters
    ----------
    fit : Embedding
    layer : name, optional
        Count only the events of this layer. By default the layers are added together.
    rng : seed or Generator, optional

    Returns
    -------
    DataFrame
        A row for each test that could be made, smallest p-value first.

        - node, side ("source" or "target") and kind ("volume" or "partners"). An undirected log
          has only sources.
        - bin and time: the first bin after the change, and its start.
        - effect: for volume, after over before. For partners, a cautious estimate of the share of
          events that moved to others.
        - p_value, and q_value: the false discovery rate among this row and all above it.

        A node needs 10 events, in 4 blocks, and the log needs 8 bins with events. `attrs["note"]`
        says how many nodes had too few. If all had, the table is empty, with a warning.

    References
    ----------
    Besag and Clifford (1991). Sequential Monte Carlo p-values. Biometrika 78.
    Benjamini and Hochberg (1995). Controlling the false discovery rate. JRSS B 57.

    Examples
    --------
    >>> import mipp_teach as mt
    >>> counts = np.random.default_rng(0).poisson(2, (20, 1, 30, 30))
    >>> counts[12:, 0, 7] *= 3
    >>> found = changes(mt.duase(mt.Histogram.from_counts(counts), d=2), rng=0)
    >>> found.loc[0, ["node", "side", "kind", "bin"]].tolist()  # doctest: +ELLIPSIS
    [...7..., 'source', 'volume', ...12...]
    """
    arguments.instance("fit", fit, Embedding, "duase")
    hist, rng = fit.histogram, np.random.default_rng(rng)
    everyone = Pairs.of(hist, layer)
    sent = everyone.by_node()
    blocks = Blocks.of(sent, hist.exposure, MOST_BLOCKS).with_events(sent.sum(axis=0))
    partner_positions = {"source": fit.Y.sum(axis=0), "target": np.tensordot(hist.shares, fit.X, 1)}
    tables = []
    with progress_bar("Testing for changes"):
        for side, pairs in everyone.sides(hist.is_undirected).items():
            found = _test_side(pairs, partner_positions[side], blocks, hist.exposure, rng)
            tables += [table.assign(side=side) for table in found]

    if not tables:
        note = (
            f"Too few bins or events to tell. A test needs {FEWEST_BLOCKS} bins with events, and a "
            f"node with {FEWEST_EVENTS} events in {FEWEST_ACTIVE} of them; got {len(blocks)} bins."
        )
        warnings.warn(note, stacklevel=2)
        table = pd.DataFrame(columns=COLUMNS).astype(dict.fromkeys(COLUMNS[-3:], float))
    else:
        table = pd.concat(tables).sort_values(["p_value", "statistic"], ascending=[True, False])
        table = table.assign(
            node=fit.nodes[table.node],
            time=fit.edges[table.bin],
            q_value=false_discovery_control(table.p_value),
        )[COLUMNS].reset_index(drop=True)
        tested = table.node.nunique()
        note = f"{tested:,} nodes were tested, and {fit.N - tested:,} had too few events to tell."
    table.attrs = {"note": note, "layer": layer}
    return table


def _test_side(
    pairs: Pairs,
    positions: np.ndarray,
    blocks: Blocks,
    shares: np.ndarray,
    rng: np.random.Generator,
) -> list[pd.DataFrame]:
    """The tests of volume and of partners, for the nodes that have enough events."""
    by_bin = pairs.by_node()
    by_block = blocks.add(by_bin)
    active = np.count_nonzero(by_block, axis=1)
    nodes = np.flatnonzero((active >= FEWEST_ACTIVE) & (by_block.sum(axis=1) >= FEWEST_EVENTS))
    if len(blocks) < FEWEST_BLOCKS or len(nodes) == 0:
        return []

    rhythm = usual(by_block[nodes], blocks.add(shares), blocks.slot)[1]
    grams = np.empty((len(nodes), len(blocks), len(blocks)), np.float32)
    for part in slices(len(nodes), len(blocks) ** 2):
        grams[part] = kernels.volume_grams(by_block[nodes[part]], rhythm)
    split, tests = _test(grams, active[nodes], blocks, rng)
    within_block = (rhythm / by_block[nodes].sum(axis=0).clip(1))[blocks.of_bin]
    bins, effect = dating.of_volume(by_bin[nodes], within_block * by_bin.sum(axis=0), blocks, split)
    tables = [tests.assign(node=nodes, kind="volume", bin=bins, effect=effect)]

    nodes = nodes[np.bincount(pairs.node)[nodes] > 1]  # with one partner there is no choice
    if len(nodes):
        directions = kernels.directions(positions)
        grams = grams[: len(nodes)]  # the largest array, so it is used again
        batches = kernels.by_degree(replace(pairs, counts=blocks.add(pairs.counts)), nodes)
        for batch, partners, counts in progress(batches, "Comparing blocks"):
            grams[batch] = kernels.partner_grams(counts, directions[partners])
        split, tests = _test(grams, active[nodes], blocks, rng)
        bins, effect = dating.of_partners(pairs, blocks, nodes, split)
        tables.append(tests.assign(node=nodes, kind="partners", bin=bins, effect=effect))
    return tables


def _test(
    grams: np.ndarray, active: np.ndarray, blocks: Blocks, rng: np.random.Generator
) -> tuple[np.ndarray, pd.DataFrame]:
    """Each series' best split, and a table of its statistic and its p-value."""
    # Memory shows best, and does most harm, in the nodes that are active in most blocks.
    busier = np.flatnonzero(active >= np.median(active))
    Q = memory.whitener(grams[busier[:: 1 + len(busier) // MEMORY_SAMPLE]], blocks.slot)
    Q, split = Q.astype(np.float32), np.empty(len(grams), int)
    entries = np.empty((len(grams), comb(Q.shape[1], 2)), np.float32)
    for part in slices(len(grams), len(blocks) ** 2):
        white = Q.T @ grams[part] @ Q
        variance = np.trace(white, axis1=1, axis2=2) - white.sum(axis=(1, 2)) / Q.shape[1]
        left = variance > 1e-5 * np.trace(grams[part], axis1=1, axis2=2)  # else it was all rhythm
        split[part] = permutation.best_split(white, Q)
        entries[part] = permutation.packed(white) * ratio(left, variance)[:, None]
    statistic, p_value = permutation.test(entries, Q, rng)
    return split, pd.DataFrame({"statistic": statistic, "p_value": p_value})
