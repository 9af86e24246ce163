"""How the whole network moves: a curve through time, and the stretches into which it falls."""

import warnings

import numpy as np
import pandas as pd

from .._numerics import arguments
from .._numerics.arguments import Seed
from .._numerics.grouping import ratio
from .._numerics.progress import progress_bar
from .._numerics.svd import signs_of_largest
from ..embedding import Embedding
from ._series import runs
from ._series.network import centred, describe, less_rhythm
from ._series.runs import FEWEST_BLOCKS


def mirror(fit: Embedding, dims: int = 3) -> pd.DataFrame:
    """A curve with a point for each bin, where bins that look alike lie close together.

    This is a Euclidean mirror: classical multidimensional scaling of the distances between bins.
    A bin is described by each pair's rate, each node's volume, and the positions of each source's
    partners in the fit. Each of these is divided by its own spread, so no hub decides the picture.
    A daily or weekly rhythm is taken out, and `attrs["period"]` is its length in bins.

    Returns
    -------
    DataFrame
        A row for each bin: bin, start, end, events, and the coordinates z1, z2, ..., widest first.
        Even a steady log has some curve. `regimes` says which of its moves exceed chance.

    References
    ----------
    Athreya, Lubberts, Park and Priebe. Euclidean mirrors and dynamics in network time series.
    arXiv:2205.06877.
    """
    arguments.instance("fit", fit, Embedding, "duase")
    dims, hist, network = arguments.integer("dims", dims), fit.histogram, describe(fit)
    series = centred(network.rates, network.shares)
    values, vectors = np.linalg.eigh(runs.agreement(series))
    axes = series @ vectors[:, ::-1][:, :dims] * (values[::-1][:dims] > 0)
    axes = ratio(axes, np.linalg.norm(axes, axis=0) * np.sqrt(len(axes)))
    rates = (axes * network.unit[:, None]).T @ network.counts / hist.exposure
    length = np.bincount(network.blocks.of_bin)[0]
    period = (network.blocks.slot.max() + 1) * length if network.blocks.slot.any() else 1
    curve = np.zeros((hist.M, dims))
    curve[:, : len(rates)] = less_rhythm(rates, hist.exposure, np.arange(hist.M) % period).T
    curve *= signs_of_largest(curve)
    keys = {"bin": np.arange(hist.M), "start": fit.edges[:-1], "end": fit.edges[1:]}
    coordinates = {f"z{k + 1}": curve[:, k] for k in range(dims)}
    table = pd.DataFrame(keys | {"events": hist.sent.sum(axis=1)} | coordinates)
    table.attrs["period"] = int(period)
    return table


def regimes(fit: Embedding, *, rng: Seed = 0) -> pd.DataFrame:
    """Cut the window into stretches, between which many nodes change together.

    It finds the run of bins that differs most from the rest, cuts there if that exceeds chance,
    and looks again within each part (circular binary segmentation). To exceed chance, the run must
    beat copies of the log in which each node is shifted in time by its own amount, which keeps its
    bursts. It must also beat 95% of shuffles of the bins. The bins are described as in `mirror`.
    A steady log gives one stretch, and so does a rhythm that repeats three times or more.

    Returns
    -------
    DataFrame
        A row for each stretch: regime, first_bin, last_bin, start, end, events_per_bin, and
        strength: how many times the size of chance the cut at its start was. A stretch has at
        least two bins. Past 400 bins, it starts and ends with a block of several.

    References
    ----------
    Olshen, Venkatraman, Lucito and Wigler (2004). Circular binary segmentation for the analysis
    of array-based DNA copy number data. Biostatistics 5.
    """
    arguments.instance("fit", fit, Embedding, "duase")
    network, rng = describe(fit), np.random.default_rng(rng)
    if fit.M < FEWEST_BLOCKS:
        warnings.warn(f"Too few bins to tell: need {FEWEST_BLOCKS}; got {fit.M}.", stacklevel=2)
    strengths, waiting = {0: np.nan}, [(0, len(network.blocks))]
    with progress_bar("Looking for regimes") as advance:
        while waiting:
            first, end = waiting.pop()
            if end - first >= FEWEST_BLOCKS:
                series = centred(network.rates[:, first:end], network.shares[first:end])
                found = runs.cuts(series, network.owner, rng)
                cuts = {first + cut: strength for cut, strength in found.items()}
                strengths |= cuts
                waiting += zip([first, *cuts], [*cuts, end], strict=True) if cuts else []
            advance()
    starts = network.blocks.first_bin[sorted(strengths)]
    ends = np.append(starts[1:], fit.M)
    events = np.add.reduceat(fit.histogram.sent.sum(axis=1), starts)
    return pd.DataFrame(
        {
            "regime": np.arange(len(starts)),
            "first_bin": starts,
            "last_bin": ends - 1,
            "start": fit.edges[starts],
            "end": fit.edges[ends],
            "events_per_bin": events / (ends - starts),
            "strength": [strengths[cut] for cut in sorted(strengths)],
        }
    )
