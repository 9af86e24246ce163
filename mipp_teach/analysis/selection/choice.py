"""The result of a search for d or M, and what the two searches share."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..._numerics import arguments
from ...embedding import duase
from ...events import Events
from ...histograms import Histogram, histogram
from ._candidates import Candidate
from ._held_out import (
    FEWEST_NODES,
    Estimator,
    Pairs,
    Thinning,
)

FEWEST_EVENTS = 20
STANDARD_ERRORS = 2  # a difference in error that is smaller than so many may be chance
TIED = 1e-10  # gains that differ by a smaller share differ only by rounding
LOST_IN_ROUNDING = 1e-6  # a singular value this far below the first


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """The result of `choose_d` or `choose_M`.

    Attributes
    ----------
    best : int
        The chosen d, or a number of bins that `histogram` accepts.
    curve : Series, indexed by d or M
        The held-out squared error, rescaled so that the chosen value has 0, and predicting no
        events at all would have 1. A value below 0 predicts better, but perhaps by chance.
    singular_values : array, or None for M
        The leading ones of the whole histogram. Those lost in the noise are right to about 1%.
    elbow : int, or None for M
        Where the scree plot bends.
    notes : tuple of str
        What to bear in mind.
    widths : dict
        For calendar times, the width of the bins that were tried at each M, such as "7D".
    outcome : "chosen", "at the limit" or "no signal"
        Whether the search was cut short, or no value predicted better than zero does.
    held_out : "pairs" or "events"
    """

    best: int
    curve: pd.Series
    singular_values: np.ndarray | None = None
    elbow: int | None = None
    notes: tuple[str, ...] = ()
    widths: dict[int, str] = field(default_factory=dict)
    outcome: str = "chosen"
    held_out: str = "pairs"
    _log: tuple[Events, Any] | None = None  # the events and the window that `choose_M` was given
    _best_is_exact: bool = True  # false if `best` stands in for a number that `histogram` refuses

    @property
    def width(self) -> str | None:
        """The width of the chosen bins on the calendar. None if they are just `best` equal ones."""
        return self.widths.get(self.best)

    def histogram(self, M: int | None = None) -> Histogram:
        """The events in the bins that `choose_M` chose, or in those that it tried at another M."""
        if self._log is None:
            raise TypeError("Only the result of choose_M has a histogram; got that of choose_d.")
        M = self.best if M is None else M
        arguments.position("M", M, self.curve.index)
        return binned(*self._log, Candidate(int(M), self.widths.get(M)))

    @property
    def headline(self) -> str:
        """The result in a few words, as in the title of its plot."""
        value = f"{self.curve.index.name} = {self.best:,}"
        if not self._best_is_exact:
            value = f"bins of {self.width}"
        elif self.width and self.best > 1:
            value += f" (bins of {self.width})"
        return {
            "chosen": f"Held-out {self.held_out} choose {value}",
            "at the limit": f"Search cut short: at least {value}",
            "no signal": f"Nothing predicts well: take {value}",
        }[self.outcome]

    def plot(self, *, ax: Any = None) -> Any:
        """The curve, and for d the scree plot beside it. See `plots.choice`."""
        from ...plots.choices import choice

        return choice(self, ax=ax)

    def __repr__(self) -> str:
        tried = self.curve.index
        lines = [f"{self.headline}, of {len(tried)} values from {tried[0]:,} to {tried[-1]:,}."]
        if self.elbow is not None:
            lines.append(f"The scree plot's elbow is at d = {self.elbow}.")
        return "\n".join([*lines, *self.notes])


def binned(events: Events, window: Any, bins: Candidate) -> Histogram:
    return histogram(events, None if bins.width else bins.M, width=bins.width, window=window)


def is_clearly_positive(by_part: np.ndarray) -> np.ndarray:
    """Whether the sum of the parts (rows) is further above zero than their spread would explain."""
    standard_error = np.sqrt(len(by_part)) * by_part.std(axis=0, ddof=1)
    return by_part.sum(axis=0) > STANDARD_ERRORS * standard_error


def first_best(gains: np.ndarray) -> int:
    """The place of the largest gain. Among ties up to rounding, the simplest wins."""
    return int(np.argmax(np.isclose(gains, gains.max(), rtol=TIED, atol=0)))


def curve(gains: pd.Series, best: int) -> pd.Series:
    return ((gains[best] - gains) / (abs(gains[best]) or 1)).rename("excess held-out error")


def no_signal(split: Pairs | Thinning, estimator: Estimator) -> str:
    note = f"No value predicts held-out {split.held_out} clearly better than zero does. "
    if estimator is duase and isinstance(split, Pairs):
        return note + "If a few busy pairs hold the fit, try estimator=mt.robust_duase."
    return note + "There are too few events for each node, or too few partners."


def caveats(split: Pairs | Thinning) -> list[str]:
    if isinstance(split, Pairs):
        return []
    return [
        f"With under {FEWEST_NODES} sources or targets, single events were held out in place of "
        "pairs. If they come in bursts, this choice is too large."
    ]


def check(name: str, hist: Histogram, estimator: Estimator) -> None:
    if not callable(estimator):
        raise TypeError(f"estimator must be a function, such as mt.duase; got {estimator!r}.")
    if hist.total < FEWEST_EVENTS:
        raise ValueError(
            f"{name} must hold at least {FEWEST_EVENTS} events, to hold some out; got {hist.total}."
        )
