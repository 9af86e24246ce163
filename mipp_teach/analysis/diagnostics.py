"""How far the model fits, and what follows for the results."""

import textwrap
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from .._numerics import arguments, blocks
from .._numerics.progress import progress, progress_bar
from ..embedding import Embedding
from ..events import Events
from . import _reach as reach
from . import _verdicts as say
from ._poisson_checks import burstiness, dispersion

MOST_CELLS = 50_000_000  # negative intensities are sought in a sample of this many cells


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The result of `check`. Its three ratios are near 1 if the model holds.

    Attributes
    ----------
    described : float
        The share of the events that the positions account for, source by source.
    unreached : Index
        The sources with 20 events or more, of which the positions account for under a fifth.
    localised : dict
        For each dimension that rests on three nodes or fewer, their names. The first is number 1.
    misfit : float
        The squared residuals over their Poisson variance. It is raised by patterns that the fit
        lacks as well as by extra noise, and lowered a little by the noise that the fit absorbs.
    dispersion : float
        The variance over the mean of an edge's count in a bin, with all layers added together.
    burstiness : float
        The local variation of the gaps between events. NaN unless the events were given.
    negative_share, negative_weight : float
        The share of fitted intensities below zero, and their sum as a share of all events.
    by_source, by_target, by_layer, by_time : DataFrame
        Events observed and fitted, and the misfit. `by_layer` also has the other two ratios.
    findings : dict
        For each check, what it found and what follows, in plain words.
    problems : tuple of str
        The checks that failed.
    """

    described: float
    unreached: pd.Index
    localised: dict[int, list]
    misfit: float
    dispersion: float
    burstiness: float
    negative_share: float
    negative_weight: float
    by_source: pd.DataFrame
    by_target: pd.DataFrame
    by_layer: pd.DataFrame
    by_time: pd.DataFrame
    findings: dict[str, str]
    problems: tuple[str, ...]

    def plot(self, *, ax: Any = None) -> Any:
        """The ratios by layer, and the misfit by node and time. See `plots.report`."""
        from ..plots.checks import report

        return report(self, ax=ax)

    def _headline(self) -> str:
        lead = f"The fit describes {self.described:.0%} of the events."
        if not self.problems:
            return f"{lead} These checks find nothing that it does not allow for."
        return f"{lead} Take care over: {', '.join(self.problems)}."

    def __repr__(self) -> str:
        items = [f"- {name.capitalize()}. {text}" for name, text in self.findings.items()]
        wrapped = [textwrap.fill(item, 96, subsequent_indent="  ") for item in items]
        return "\n".join([self._headline(), *wrapped])

    def _repr_html_(self) -> str:
        items = "".join(
            f"<li><b>{name.capitalize()}.</b> {escape(text)}</li>"
            for name, text in self.findings.items()
        )
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p>{self._headline()}</p><ul>{items}</ul></div>"
        )


def check(fit: Embedding, events: Events | None = None) -> Report:
    """How much of the log a fit describes, where the model fails, and what to do next.

    The model asks for Poisson counts, no bursts, a low rank and positive intensities.

    Parameters
    ----------
    fit : Embedding
    events : Events, optional
        Those that the fit was made from. Burstiness needs their times.

    Notes
    -----
    Samples are used for negative intensities past 50 million cells, for dispersion past half a
    million filled cells, and for burstiness past a million events.

    Examples
    --------
    >>> from mipp_teach import duase, models
    >>> check(duase(models.smooth_blocks(N=50).sample_histogram(M=10, rng=0), d=2)).problems
    ()
    """
    arguments.instance("fit", fit, Embedding, "duase")
    hist = fit.histogram
    bursts = np.full((hist.L + 1, 2), np.nan)
    if events is not None:
        arguments.instance("events", events, Events, "read_events")
        if not (events.nodes.equals(fit.nodes) and events.layers.equals(fit.layers)):
            raise ValueError(f"events must have the nodes and layers of the fit; got {events}")
    with progress_bar("Checking", 3) as advance:
        if events is not None:
            bursts = burstiness(events, hist)
        advance()
        spread = dispersion(fit)
        advance()
        rows, columns = _margins(fit)
    nodes = fit.nodes.rename("node")
    by_source, by_target = _table(rows.sum(axis=1), nodes), _table(columns.sum(axis=1), nodes)
    by_layer = _table(columns.sum(axis=2), fit.layers.rename("layer"))
    by_layer = by_layer.assign(dispersion=spread[:-1, 0], burstiness=bursts[:-1, 0])
    by_time = _table(rows.sum(axis=2), pd.Index(fit.edges[:-1], name="start"))
    misfit = float(rows[2].sum() / hist.total)
    misfit_error = np.sqrt(2 * sum(np.sum(block.counts**2) for block in hist.blocks())) / hist.total
    if hist.is_undirected:  # each event is there twice, which is half the evidence that it seems
        misfit_error *= np.sqrt(2)
        spread[:, 1] *= np.sqrt(2)
        bursts[:, 1] *= np.sqrt(2)
    share, weight = _negatives(fit)

    described, unreached = reach.described(by_source), reach.unreached(by_source)
    localised, robust = reach.localised(fit), fit.affinity is not None

    tables = by_source, by_layer, by_time
    verdicts = {
        "reach": say.on_reach(described, unreached, by_source, robust),
        "dimensions": say.on_dimensions(localised, robust),
        "dispersion": say.on_ratio(spread, fit.layers, say.DISPERSION, robust),
        "burstiness": say.on_ratio(bursts, fit.layers, say.BURSTINESS, robust),
        "residuals": say.on_residuals(misfit, misfit_error, *tables, robust=robust),
        "negative intensities": say.on_negatives(share, weight, robust),
    }
    return Report(
        *(described, unreached, localised),
        *(misfit, float(spread[-1, 0]), float(bursts[-1, 0]), share, weight),
        *(by_source, by_target, by_layer, by_time),
        findings={name: text for name, (_, text) in verdicts.items()},
        problems=tuple(name for name, (failed, _) in verdicts.items() if failed),
    )


def _margins(fit: Embedding) -> tuple[np.ndarray, np.ndarray]:
    """Events observed, fitted, and the squared residuals: (3, M, N) by row, (3, L, N) by column."""
    hist, Y = fit.histogram, fit.Y.reshape(-1, fit.d)
    rows, columns = np.zeros((3, *hist.sent.shape)), np.zeros((3, hist.L * hist.N))
    rows[0], columns[0] = hist.sent, hist.received.ravel()
    run = max(hist.L, blocks.CACHE // (hist.N * fit.d))  # bins at a time, so X is not copied whole
    for first in range(0, hist.M, run):
        bins = slice(first, first + run)
        X = (fit.X[bins] * fit.durations[bins, None, None]).reshape(-1, fit.d)
        counts = hist.counts[first * hist.N : (first + run) * hist.N]
        along, down = blocks.squared_residuals(counts, X, Y)
        rows[1:, bins] = np.reshape([X @ Y.sum(axis=0), along], (2, -1, hist.N))
        columns[1:] += Y @ X.sum(axis=0), down
    return rows, columns.reshape(3, -1, hist.N)


def _table(margins: np.ndarray, index: pd.Index) -> pd.DataFrame:
    observed, fitted, squares = margins
    misfit = squares / np.where(observed > 0, observed, np.nan)  # a count estimates its variance
    columns = {"observed": observed.astype(np.int64), "fitted": fitted, "misfit": misfit}
    return pd.DataFrame(columns, index)


def _negatives(fit: Embedding) -> tuple[float, float]:
    X, Y, total = fit.X.reshape(-1, fit.d), fit.Y.reshape(-1, fit.d), fit.histogram.total
    rounding = 1e-9 * total / (len(X) * len(Y))
    count, weight, visited = 0, 0.0, 0
    sample = np.random.default_rng(0).permutation(len(X))[: max(1, MOST_CELLS // len(Y))]
    for some in progress(blocks.slices(len(sample), len(Y)), "Checking"):
        means = X[sample[some]] * fit.durations[sample[some] // fit.N, None] @ Y.T
        count += int(np.count_nonzero(means < -rounding))
        weight -= np.minimum(means, 0, out=means).sum()
        visited += len(means)
    return count / (visited * len(Y)), float(weight * len(X) / visited / total)
