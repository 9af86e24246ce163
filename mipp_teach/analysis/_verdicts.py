"""What each measurement of `check` means, and what to do next, in words.

Each verdict is a pair: whether the check failed, and the text. A `robust` fit allows for habits and
bursts, so for it these are facts about the log, and not failures.
"""

import numpy as np
import pandas as pd

from .._numerics.arguments import preview
from ._reach import ENOUGH_EVENTS, REACHED

TOLERANCE = 1.25  # a ratio is remarked on once it is this far from 1, and by 3 standard errors
NEGATIVE_WEIGHT = 0.01  # and negative intensities once they amount to this share of the events
LEAST_DESCRIBED = 0.9  # of the events
MOST_UNREACHED = 0.05  # of the busy sources

DISPERSION = {
    "poisson": "From bin to bin, Poisson counts have a variance over mean of 1.",
    "whole": "the counts over all layers",
    "higher": "There, error bars that assume Poisson counts are too narrow. Those from cov_X and "
    "cov_Y allow for the extra variance.",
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


def on_reach(
    share: float, unreached: pd.Index, by_source: pd.DataFrame, robust: bool
) -> tuple[bool, str]:
    busy = int(np.sum(by_source.observed >= ENOUGH_EVENTS))
    text = f"The positions account for {share:.0%} of the events."
    if len(unreached):
        text += (
            f" Of the {busy:,} sources with {ENOUGH_EVENTS} events or more, they miss "
            f"{len(unreached):,}, giving each under {REACHED:.0%} of its events: "
            f"{preview(unreached[:4])}{' and others' * (len(unreached) > 4)}."
        )
    if share >= LEAST_DESCRIBED and len(unreached) <= MOST_UNREACHED * busy:
        return False, text
    if robust:
        return True, (
            f"{text} Many nodes keep to a few partners of their own. A larger d reaches more of "
            "them, and fit.expected(m) covers them all, from each pair's own history."
        )
    return True, f"{text} Fit with robust_duase, which keeps busy nodes from taking the dimensions."


def on_dimensions(localised: dict[int, list], robust: bool) -> tuple[bool, str]:
    if not localised:
        return False, "None rests on only a few nodes."
    shown = [f"{k} on {preview(nodes)}" for k, nodes in list(localised.items())[:4]]
    more = f"; and {len(localised) - 4} more" if len(localised) > 4 else ""
    text = f"Some rest on only a few nodes: dimension {'; '.join(shown)}{more}."
    if robust:
        return False, (
            f"{text} Those coordinates are about these nodes. To compare nodes of different sizes, "
            "use cluster or tsne, which weigh them fairly."
        )
    return True, f"{text} These describe no one else. Fit with robust_duase."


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


def on_ratio(
    ratios: np.ndarray, layers: pd.Index, words: dict[str, str], robust: bool
) -> tuple[bool, str]:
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
    return bool(over or under) and not robust, text


def on_residuals(
    misfit: float, error: float, *tables: pd.DataFrame, robust: bool
) -> tuple[bool, str]:
    text = f"Their squares are {misfit:.2f} times what Poisson noise would leave."
    if misfit < 1 / TOLERANCE:
        return False, (
            f"{text} The counts are more regular than Poisson, or the fit has absorbed much of "
            "their noise. Either can hide a pattern that is left over."
        )
    if misfit <= max(TOLERANCE, 1 + 3 * error):
        return False, f"{text} That shows no large pattern left over."
    if robust:
        return False, (
            f"{text} That is with the positions alone. For a single edge use fit.expected(m), "
            "which adds the pair's own habits."
        )
    # Rank by the excess over Poisson, or a node with one stray event would come first.
    node, layer, start = (((t.misfit - 1) * t.observed).idxmax() for t in tables)
    return True, (
        f"{text} The excess is largest at node {node}, in layer {layer}, and in the bin from "
        f"{start}. Do not trust the fitted rate of a single edge. If pairs have habits of their "
        "own, robust_duase fits them. A larger d helps only with patterns that many nodes share."
    )


def on_negatives(share: float, weight: float, robust: bool) -> tuple[bool, str]:
    if share == 0:
        return False, "None of the fitted intensities is below zero."
    text = (
        f"{share:.1%} of the fitted intensities are below zero, "
        f"and they add up to {weight:.1%} of the events."
    )
    if robust:
        return False, f"{text} That is with the positions alone: fit.expected(m) is never negative."
    if weight < NEGATIVE_WEIGHT:
        return False, f"{text} That is too little to matter."
    return True, (
        f"{text} A low-rank fit does this where edges are empty or nearly so. Positions and "
        "clusters can still be used, but for rates that are never negative, use robust_duase."
    )
