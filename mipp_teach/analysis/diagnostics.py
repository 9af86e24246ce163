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
from ._poisson_checks import burstiness, dispersion

TOLERANCE = 1.25  # a ratio is remarked on once it is this far from 1, and by 3 standard errors
NEGATIVE_WEIGHT = 0.01  # and negative intensities once they amount to this share of the events
MOST_CELLS = 50_000_000  # negative intensities are sought in a sample of this many cells

DISPERSION = {
    "poisson": "From bin to bin, Poisson counts have a variance over mean of 1.",
    "whole": "the counts over all layers",
    "higher": "There, error bars that assume Poisson counts are too narrow, and choose_d and "
    "choose_M can take noise for pattern.",
    "lower": "There, as with a timetable, Poisson error bars are too wide, and a change can be "
    "real though it looks like noise.",
    "needs": "it takes two bins or more, and d below the number of targets",
}
BURSTINESS = {
    "poisson": "The gaps between Poisson events have a local variation of 1.",
    "whole": "all edges together",
    "higher": "Events come in bursts, or their rate swings between one and the next, as from day "
    "to night. A spike in a trajectory may be a single burst.",
    "lower": "Events are evenly spaced, so a simulation from the fit will look more ragged than "
    "the data.",
    "needs": "it takes the times, as in check(fit, events), and an edge with three events",
}


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The result of `check`. Its three ratios are near 1 if the model holds.

    Attributes
    ----------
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
        if not self.problems:
            return "These checks find no departure from the model."
        return f"The data depart from the model in: {', '.join(self.problems)}."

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
    """Check a fit against the model: Poisson counts, no bursts, low rank, positive intensities.

    Parameters
    ----------
    fit : Embedding
    events : Events, optional
        Those that the fit was made from. Burstiness needs their times.

    Past 50 million cells, the negative intensities are estimated from a sample of rows.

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
    X, Y = fit.X.reshape(-1, fit.d) / hist.row_scale[:, None], fit.Y.reshape(-1, fit.d)
    with progress_bar("Checking", 3) as advance:
        if events is not None:
            bursts = burstiness(events, hist)
        advance()
        spread = dispersion(fit)
        advance()
        squares = blocks.squared_residuals(hist.counts, X, Y)
    rows = np.reshape([hist.sent.ravel(), X @ Y.sum(axis=0), squares[0]], (3, hist.M, hist.N))
    columns = np.reshape([hist.received.ravel(), Y @ X.sum(axis=0), squares[1]], (3, -1, hist.N))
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
    share, weight = _negatives(X, Y, hist.total)

    verdicts = {
        "dispersion": _on_ratio(spread, fit.layers, DISPERSION),
        "burstiness": _on_ratio(bursts, fit.layers, BURSTINESS),
        "residuals": _on_residuals(misfit, misfit_error, by_source, by_layer, by_time),
        "negative intensities": _on_negatives(share, weight),
    }
    return Report(
        *(misfit, float(spread[-1, 0]), float(bursts[-1, 0]), share, weight),
        *(by_source, by_target, by_layer, by_time),
        findings={name: text for name, (_, text) in verdicts.items()},
        problems=tuple(name for name, (failed, _) in verdicts.items() if failed),
    )


def _table(margins: np.ndarray, index: pd.Index) -> pd.DataFrame:
    observed, fitted, squares = margins
    misfit = squares / np.where(observed > 0, observed, np.nan)  # a count estimates its variance
    columns = {"observed": observed.astype(np.int64), "fitted": fitted, "misfit": misfit}
    return pd.DataFrame(columns, index)


def _negatives(X: np.ndarray, Y: np.ndarray, total: int) -> tuple[float, float]:
    rounding = 1e-9 * total / (len(X) * len(Y))
    count, weight, visited = 0, 0.0, 0
    sample = np.random.default_rng(0).permutation(len(X))[: max(1, MOST_CELLS // len(Y))]
    for some in progress(blocks.slices(len(sample), len(Y)), "Checking"):
        means = X[sample[some]] @ Y.T
        count += int(np.count_nonzero(means < -rounding))
        weight -= np.minimum(means, 0, out=means).sum()
        visited += len(means)
    return count / (visited * len(Y)), float(weight * len(X) / visited / total)


def _departures(ratios: np.ndarray, layers: pd.Index, whole: str) -> tuple[str, str]:
    """Where a ratio is clearly above 1, and where it is clearly below, as phrases."""
    value, error = ratios.T
    names = [f"layer {name!r}" for name in layers.tolist()] + [whole]
    clear = np.abs(value - 1) > 3 * error
    clear[:-1] &= len(layers) > 1
    phrases = []
    for side in value > TOLERANCE, value < 1 / TOLERANCE:
        found = sorted(np.flatnonzero(clear & side), key=lambda k: (k < len(layers), error[k]))
        shown = [f"{names[k]} ({value[k]:.2f})" for k in found[:4]]
        phrases.append(", ".join(shown) + (f" and {len(found) - 4} more" if found[4:] else ""))
    return phrases[0], phrases[1]


def _on_ratio(ratios: np.ndarray, layers: pd.Index, words: dict[str, str]) -> tuple[bool, str]:
    if np.isnan(ratios[-1, 0]):
        return False, f"Not measured: {words['needs']}."
    over, under = _departures(ratios, layers, words["whole"])
    text = words["poisson"]
    if over:
        text += f" It is higher in {over}. {words['higher']}"
    if under:
        text += f" It is lower in {under}. {words['lower']}"
    if not (over or under):
        text += f" Here it is {ratios[-1, 0]:.2f}, with no clear departure in any layer."
    return bool(over or under), text


def _on_residuals(misfit: float, error: float, *tables: pd.DataFrame) -> tuple[bool, str]:
    text = f"Their squares are {misfit:.2f} times what Poisson noise would leave."
    if misfit < 1 / TOLERANCE:
        return False, (
            f"{text} The counts are more regular than Poisson, or the fit has absorbed much of "
            "their noise. Either can hide a pattern that is left over."
        )
    if misfit <= max(TOLERANCE, 1 + 3 * error):
        return False, f"{text} That shows no large pattern left over."
    # Rank by the excess over Poisson, or a node with one stray event would come first.
    node, layer, start = (((t.misfit - 1) * t.observed).idxmax() for t in tables)
    return True, (
        f"{text} The excess is largest at node {node}, in layer {layer}, and in the bin from "
        f"{start}. Read the positions as a summary, and do not trust the fitted rate of a single "
        "edge. A larger d helps if the excess is pattern, but not if it is dispersion."
    )


def _on_negatives(share: float, weight: float) -> tuple[bool, str]:
    if share == 0:
        return False, "None of the fitted intensities is below zero."
    text = (
        f"{share:.1%} of the fitted intensities are below zero, "
        f"and they add up to {weight:.1%} of the events."
    )
    if weight < NEGATIVE_WEIGHT:
        return False, f"{text} That is too little to matter."
    return True, (
        f"{text} A low-rank fit does this where edges are empty or nearly so. Positions and "
        "clusters can still be used, but set these rates to zero before you simulate or forecast."
    )
