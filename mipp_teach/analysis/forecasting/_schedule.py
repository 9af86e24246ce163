"""The bins behind and ahead: where they lie, how old they are, and which are alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import fft, sparse

from ..._numerics.bins import widths
from ..._numerics.bins.binning import Edges
from ..._numerics.bins.continuing import MONTH, usual_width
from ..._numerics.bins.widths import DAY, WEEK
from ...histograms import Histogram

NEARLY_WHOLE = 0.8  # of a bin. February is 0.9 of a long month
SHORTEST_HALF_LIFE = 0.5  # bins: the last bin then has three quarters of the weight
HALF_LIFE_RATIO = 8  # at most, between neighbours. A mix of two passes for any in between
NODES_FOR_PERIOD = 100  # the busiest so many show a rhythm as well as all would
LONGEST_LEAD = 0.25  # of the past. Forecasts from further back would have too little to go on
SATURDAY = 5


@dataclass(frozen=True, eq=False)
class Schedule:
    """The M bins of a histogram, followed by the bins ahead.

    Attributes
    ----------
    ahead : edges (steps + 1,)
    elapsed : array (M + steps + 1,)
        The time at each edge, counted in bins of the usual width.
    covered : array (M,)
        How much of each bin behind the log covers, in the same unit.
    longest_lead : int
        The most bins that a trial forecast may skip.
    rhythms : dict of sparse arrays (M + steps, phases)
        For each cycle, the share of each bin that lies in each of its phases.
    """

    ahead: Edges
    elapsed: np.ndarray
    covered: np.ndarray
    longest_lead: int
    rhythms: dict[str, sparse.csr_array]

    @classmethod
    def of(cls, hist: Histogram, steps: int) -> "Schedule":
        if isinstance(hist.edges, pd.DatetimeIndex):
            ahead, width = _calendar_ahead(hist.edges, steps)
            edges = hist.edges.append(ahead[1:])
            rhythms = _calendar_rhythms(edges[:-1].tz_localize(None), width, hist.M)
        else:
            width = usual_width(hist.edges)
            ahead = hist.edges[-1] + width * np.arange(steps + 1)
            edges = np.append(hist.edges, ahead[1:])
            starts = (edges[:-1] - edges[0]) / width
            rhythms = {f"{P} bins": _phases(starts, P) for P in _periods(hist.sent)}
        elapsed = np.asarray((edges - edges[0]) / width, float)
        covered = elapsed[: hist.M + 1]
        if hist.observed is not None:
            covered = covered.clip(*np.asarray((hist.observed - edges[0]) / width, float))
        since_first_event = hist.M - np.argmax(hist.sent.any(axis=1))
        return cls(ahead, elapsed, np.diff(covered), int(LONGEST_LEAD * since_first_event), rhythms)

    @property
    def M(self) -> int:
        return len(self.covered)

    @property
    def steps(self) -> int:
        return len(self.ahead) - 1

    @cached_property
    def whole(self) -> np.ndarray:
        """False for a first or last bin that is short, or that the log covers only in part."""
        whole = np.ones(self.M, bool)
        whole[[0, -1]] = self.covered[[0, -1]] >= NEARLY_WHOLE
        return whole

    @cached_property
    def half_lives(self) -> np.ndarray:
        """At least three, in geometric steps up to the whole past."""
        steps = np.ceil(np.log(self.M / SHORTEST_HALF_LIFE) / np.log(HALF_LIFE_RATIO))
        return np.geomspace(SHORTEST_HALF_LIFE, self.M, max(int(steps), 2) + 1)

    @cached_property
    def fine_half_lives(self) -> np.ndarray:
        """For choosing a single one: each is at most twice the one before, to well past M."""
        return 2.0 ** np.arange(-2, np.log2(self.M) + 3)

    def lead(self, step: int) -> int:
        """How many bins a past forecast must skip, to be a fair trial for this step ahead.

        Steps share their trials, and so their tuning: 0, 1, 2 and 3, 4 to 7, and so on.
        """
        return 2 ** min(step, self.longest_lead).bit_length() // 2

    def decay(self, origin: int, half_lives: np.ndarray) -> np.ndarray:
        """Each bin's weight in a forecast made as bin `origin` begins, (M, half-lives).

        That bin and all later ones weigh nothing, which is what keeps the future out.
        """
        weights = np.zeros((self.M, len(half_lives)))
        ages = self.elapsed[origin] - self.elapsed[1 : origin + 1]
        weights[:origin] = np.exp2(-ages[:, None] / half_lives)
        return weights

    def in_phase(self, origin: int, target: int) -> np.ndarray:
        """Weights, (M, rhythms), on the bins before `origin` that are in phase with `target`."""
        alike = np.empty((self.M, len(self.rhythms)))
        for k, phases in enumerate(self.rhythms.values()):
            own, cells = np.zeros(phases.shape[1]), slice(*phases.indptr[target : target + 2])
            own[phases.indices[cells]] = phases.data[cells]
            alike[:, k] = (phases @ own)[: self.M]
        return alike * self.decay(origin, np.array([self.M]))


def trial_bins(usable: np.ndarray, most: int) -> np.ndarray:
    """Bins to tune on, in order: the last few usable ones, and ever fewer back to the middle."""
    usable = usable[len(usable) // 2 :]
    if len(usable) <= most:
        return usable
    extra = np.geomspace(1, len(usable) - most + 1, most).round().astype(int)
    return usable[-(extra + np.arange(most))][::-1]


def _calendar_ahead(edges: pd.DatetimeIndex, steps: int) -> tuple[Edges, pd.Timedelta]:
    """The edges ahead, and the mean length of such bins."""
    width = usual_width(edges)
    length = int(width.removesuffix("M")) * MONTH if isinstance(width, str) else width
    span = pd.DatetimeIndex([edges[-1], edges[-1] + (steps + 1) * length])  # one to spare
    return widths.edges_by_width(span, width, grow=False)[: steps + 1], length


def _calendar_rhythms(clock: pd.DatetimeIndex, width: pd.Timedelta, M: int) -> dict[str, Any]:
    """The cycles that bins starting at these local times can show, and have been through."""
    days = np.asarray((clock - clock[0]) / DAY, float)
    per_day, per_week = round(DAY / width), round(WEEK / width)
    rhythms = {}
    if 1 < per_day < M:
        rhythms["day"] = _phases(days * per_day, per_day)
    if 1 < per_week < M:
        per_week = 7 * per_day or per_week
        week = rhythms["week"] = _phases(days / 7 * per_week, per_week)
        if per_day:  # the five working days as one, and the weekend as another
            slots = np.arange(per_week)
            middles = clock[0] + pd.to_timedelta((slots + 0.5) / per_day, unit="D")
            merged = slots % per_day + per_day * (middles.day_of_week >= SATURDAY)
            rhythms["working week"] = week @ sparse.csr_array((np.ones(per_week), (slots, merged)))
    return rhythms


def _phases(starts: np.ndarray, phases: int) -> sparse.csr_array:
    """Share each bin between the two phases that it straddles. `starts` is counted in phases."""
    first, overlap = np.divmod(starts.round(6), 1)
    bins = np.tile(np.arange(len(starts)), 2)
    columns = np.append(first, first + 1).astype(int) % phases
    shares = np.append(1 - overlap, overlap)
    return sparse.csr_array((shares, (bins, columns)), (len(starts), phases))


def _periods(sent: np.ndarray) -> list[int]:
    """For times with no calendar: the lag at which the nodes' changes in volume best repeat.

    It may be a day or a week, so seven times that lag, or a seventh, is offered too. Tuning gives
    next to no weight to a period that is only chance.
    """
    M = len(sent)
    if M < 6:  # too few for a cycle of two bins to come three times
        return []
    busiest = np.argsort(-sent.sum(axis=0), kind="stable")[:NODES_FOR_PERIOD]
    changes = np.diff(np.sqrt(sent[:, busiest]), axis=0)
    power = np.sum(np.abs(fft.rfft(changes, 2 * M, axis=0)) ** 2, axis=1)
    best = 2 + int(fft.irfft(power)[2 : M // 2 + 1].argmax())
    periods = [best // 7, best] if best % 7 == 0 else [best, 7 * best]
    return [period for period in periods if 1 < period <= M / 2]
