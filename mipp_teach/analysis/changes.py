"""Who changed, when, and could it be chance? A test for each node."""

import warnings
from collections.abc import Iterator
from math import comb
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from .._numerics import arguments
from .._numerics.arguments import Seed
from .._numerics.blocks import slices
from .._numerics.grouping import ratio
from .._numerics.progress import progress_bar
from ..embedding import Embedding
from ._series import dating, kernels, memory, permutation
from ._series.blocks import Blocks
from ._series.pairs import Pairs
from ._series.usual import usual

Columns = dict[str, Any]
COLUMNS = ["node", "side", "kind", "bin", "time", "effect", "p_value", "q_value"]
MOST_BLOCKS = 40  # more would cost time, as their square, and add next to no power
FEWEST_BLOCKS = 8  # the two halves of 8 are split by chance once in 35 shuffles; of 7, once in 18
FEWEST_EVENTS, FEWEST_ACTIVE = 10, 4  # events and blocks, below which a node may be a few bursts
MEMORY_SAMPLE = 500  # nodes from which the memory is learnt: enough for a steady mean


def changes(fit: Embedding, *, layer: object = None, rng: Seed = None) -> pd.DataFrame:
    """Test each node, as a source and as a target, for a lasting change of volume or of partners.

    Volume is measured against the typical node's, so a rise that all share is left to `regimes`.
    Partners are compared by name, and by their positions in the fit, so that two strangers from
    one group count as the same choice. An event has two ends, so when a source's volume changes,
    its targets may be listed too, for a change of partners.

    The p-value comes from shuffling time. Bins are first joined into at most 40 blocks, none far
    thinner than the rest. Any daily or weekly rhythm is taken out, as is the memory of bursts.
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

        A node needs 10 events, in 4 blocks, and the log needs 8 blocks. `attrs["note"]`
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
    sides = Pairs.of(hist, layer).sides(hist.is_undirected)
    sent, exposure = sides["source"].by_node, hist.exposure
    blocks = Blocks.of(sent, exposure, MOST_BLOCKS).well_filled(sent.sum(axis=0))
    partner_positions = fit.Y.sum(axis=0), np.tensordot(exposure, fit.X, 1)
    seeds, tables = rng.integers(2**63, size=(2, 2)), {}  # no test's shuffles depend on another's
    with progress_bar("Testing for changes"):
        for k, (side, pairs) in enumerate(sides.items()):
            for kind, tests in _test_side(pairs, partner_positions[k], blocks, exposure, seeds[k]):
                tables[side, kind] = tests

    if not tables:
        note = (
            f"Too few bins or events to tell. A test needs {FEWEST_BLOCKS} bins once thin ones are "
            f"joined, and a node with {FEWEST_EVENTS} events in {FEWEST_ACTIVE} of them; "
            f"got {len(blocks)} bins."
        )
        warnings.warn(note, stacklevel=2)
        table = pd.DataFrame(columns=COLUMNS).astype(dict.fromkeys(COLUMNS[-3:], float))
    else:
        table = _ranked(tables, fit)
        tested = table.node.nunique()
        note = f"{tested:,} nodes were tested, and {fit.N - tested:,} had too few events to tell."
    table.attrs = {"note": note, "layer": layer}
    return table


def _ranked(tables: dict[tuple[str, str], Columns], fit: Embedding) -> pd.DataFrame:
    """The tests of each side and kind in one table, with the clearest first."""
    parts = list(tables.values())
    found = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    labels = np.array(list(tables), object).repeat([len(part["node"]) for part in parts], axis=0)
    found |= {"side": labels[:, 0], "kind": labels[:, 1], "time": fit.edges[found["bin"]]}
    found |= {
        "node": fit.nodes[found["node"]],
        "q_value": false_discovery_control(found["p_value"]),
    }
    order = np.lexsort((-found["statistic"].round(2), found["p_value"]))
    return pd.DataFrame({name: found[name][order] for name in COLUMNS})


def _test_side(
    pairs: Pairs, positions: np.ndarray, blocks: Blocks, exposure: np.ndarray, seeds: np.ndarray
) -> Iterator[tuple[str, Columns]]:
    """The tests of volume and then of partners, for the nodes that have enough events."""
    by_bin, by_block = pairs.by_node, blocks.add(pairs.by_node)
    active = np.count_nonzero(by_block, axis=1)
    nodes = np.flatnonzero((active >= FEWEST_ACTIVE) & (by_block.sum(axis=1) >= FEWEST_EVENTS))
    if len(blocks) < FEWEST_BLOCKS or len(nodes) == 0:
        return

    events = by_block[nodes]
    rhythm = usual(events, blocks.add(exposure), blocks.slot)[1]
    gains, tests = _test(kernels.volume_grams(events, rhythm), events == 0, blocks, seeds[0])
    rhythm = (rhythm / events.sum(axis=0).clip(1))[blocks.of_bin] * by_bin.sum(axis=0)  # by bin
    bins, effect = dating.of_volume(by_bin[nodes], rhythm, blocks, gains)
    yield "volume", tests | {"node": nodes, "bin": bins, "effect": effect}

    nodes = nodes[np.bincount(pairs.node)[nodes] > 1]  # with one partner there is no choice
    if len(nodes):
        grams = kernels.partner_grams(pairs, blocks, nodes, positions)
        gains, tests = _test(grams, by_block[nodes] == 0, blocks, seeds[1], skip_idle=True)
        del grams  # the largest array
        bins, effect = dating.of_partners(pairs, blocks, nodes, gains)
        yield "partners", tests | {"node": nodes, "bin": bins, "effect": effect}


def _test(
    grams: np.ndarray, idle: np.ndarray, blocks: Blocks, seed: int, *, skip_idle: bool = False
) -> tuple[np.ndarray, Columns]:
    """Each series' gain at each split, in standard deviations, and its statistic and p-value.

    A block in which a node is `idle` says much about its volume, and nothing about its partners.
    """
    rng, active = np.random.default_rng(seed), np.sum(~idle, axis=1)
    # Memory shows best, and does most harm, in the nodes that are active in most blocks.
    busier = np.flatnonzero(active >= np.median(active))
    Q = memory.whitener(grams[busier[:: 1 + len(busier) // MEMORY_SAMPLE]], blocks.slot)
    (B, r), single = Q.shape, Q.astype(np.float32)
    gains = np.empty((len(grams), B - 1))
    entries = np.empty((len(grams), comb(r, 2)), np.float32)
    for part in slices(len(grams), B * B):
        white = single.T @ (grams[part].reshape(-1, B) @ single).reshape(-1, B, r)
        variance = white.reshape(-1, r * r) @ (np.eye(r, dtype=np.float32) - 1 / r).ravel()
        left = memory.is_more_than_rounding(variance, np.einsum("nss->n", grams[part]))
        white *= ratio(left, variance)[:, None, None]
        gains[part] = permutation.gains(white, Q)
        if skip_idle:
            permutation.scatter_idle(white, idle[part, np.abs(Q).argmax(axis=0)], rng)
        entries[part] = permutation.packed(white)
    statistic, p_value = permutation.test(entries, Q, rng)
    # Over shuffles, a gain's standard deviation is about √2 times that of the entries.
    centred = np.vecdot(entries, entries) - entries.sum(axis=1) ** 2 / comb(r, 2)
    spread = 2 / r * np.sqrt(np.maximum(centred, kernels.FAINT))
    return gains / spread[:, None], {"statistic": statistic, "p_value": p_value}
