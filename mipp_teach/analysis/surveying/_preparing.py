"""What a careful user would do to a log before fitting it. Each step that acts says so."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ..._numerics.bins.cutting import Timeline
from ..._numerics.bins.strays import StrayTimes
from ..._numerics.summaries import FEWEST_PAIRS, NEARLY_ALL, counted
from ...events import Events

UNIX_SECONDS = 631_152_000, 2_208_988_800  # 1990 and 2040: few other clocks show such numbers
UNIX_UNITS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
MOST_LAYERS = 20  # a fit holds a position for each node in each layer
STRAY = 0.01  # of the pairs, and of the events: so few do not make two kinds of node into one
OTHER_LAYERS = "(all others)"


@dataclass(frozen=True, eq=False)
class Links:
    """Who sent to whom, over all layers and times. `totals` is (N, N)."""

    totals: sparse.csr_array

    @classmethod
    def of(cls, events: Events) -> "Links":
        weight = np.ones(len(events.time), int) if events.weight is None else events.weight
        return cls(sparse.csr_array((weight, (events.source, events.target)), (events.N,) * 2))

    @cached_property
    def sends(self) -> np.ndarray:
        return self.totals.sum(axis=1) > 0

    @cached_property
    def receives(self) -> np.ndarray:
        return self.totals.sum(axis=0) > 0

    @cached_property
    def _halves(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """For each i < j: whether i sent to j, and whether j sent to i."""
        return sparse.triu(self.totals, 1) > 0, sparse.triu(self.totals.T, 1) > 0

    @property
    def pairs(self) -> int:
        """The pairs of different nodes that had an event, either way."""
        up, down = self._halves
        return int((up + down).sum())

    @property
    def mutual(self) -> float:
        """The share of those pairs that had events both ways."""
        up, down = self._halves
        return float((up * down).sum() / max(self.pairs, 1))

    @property
    def stored_once(self) -> bool:
        """Whether the order within a pair is just that of the names, as in a file of contacts.

        Most nodes must be on both sides, or they might be two kinds with their numbers in turn.
        """
        sizes = [half.sum() for half in self._halves]
        both, either = np.sum(self.sends & self.receives), np.sum(self.sends | self.receives)
        sorted_pairs = sum(sizes) >= FEWEST_PAIRS and max(sizes) >= NEARLY_ALL * sum(sizes)
        return bool(sorted_pairs and 2 * both > either)


def with_dates(events: Events) -> tuple[Events, list[str]]:
    """Turn numbers that look like Unix times into dates."""
    if isinstance(events.time, pd.DatetimeIndex):
        return events, []
    middle, (low, high) = np.median(events.time), UNIX_SECONDS
    for unit, per_second in UNIX_UNITS.items():
        if low < middle / per_second < high:

            def dates(numbers: object, per_second: int = per_second) -> pd.DatetimeIndex:
                # Absurd times are held within the calendar's range, and then left out as strays.
                seconds = np.clip(np.divide(numbers, per_second), -high, 4 * high)  # type: ignore
                return pd.to_datetime(np.rint(seconds * 1e6).astype(np.int64), unit="us", utc=True)

            window = events.window and tuple(dates(events.window))
            return replace(events, time=dates(events.time), window=window), [
                "The times look like Unix times, and are shown as dates in UTC. For your own "
                f"clock, or to narrow by date, read with unit={unit!r} and tz=. If they are plain "
                "numbers, pass guess=False."
            ]
    return events, []


def without_strays(events: Events) -> tuple[Events, list[str]]:
    """Leave out a few times that lie far from the rest, unless a window asks for them."""
    try:
        Timeline.of(events.time, events.weight, events.window)
    except StrayTimes as strays:
        kept, _ = without_strays(replace(events.between(*strays.window), window=None))
        first, last = events.time.min(), events.time.max()
        furthest = first if kept.time.min() - first > last - kept.time.max() else last
        return kept, [
            f"Left out, as far from all the rest: {counted(len(events) - len(kept), 'event')}, "
            f"as far as {furthest}. To keep them, narrow to a window that holds them."
        ]
    return events, []


def with_two_sides(events: Events) -> tuple[Events, list[str]]:
    """Leave out the few events that keep sources and targets from being two kinds of node."""
    totals = Links.of(events).totals
    sends = totals.sum(axis=1) > totals.sum(axis=0)
    kept = sends[events.source] & ~sends[events.target]
    across = totals[sends][:, ~sends]
    if kept.all() or min(across.nnz / totals.nnz, across.sum() / len(events)) < 1 - STRAY:
        return events, []
    return events.take(np.flatnonzero(kept)), [
        f"Left out: {counted(len(events) - int(across.sum()), 'event')} from a target or to a "
        "source, as all the rest go from one kind of node to another. To keep them, pass "
        "guess=False."
    ]


def with_few_layers(events: Events) -> tuple[Events, list[str]]:
    """Join the smallest layers into one, if there are many."""
    if events.L <= MOST_LAYERS:
        return events, []
    by_size = np.argsort(-np.bincount(events.layer, events.weight, events.L), kind="stable")
    kept = np.sort(by_size[: MOST_LAYERS - 1])
    place = np.full(events.L, len(kept))
    place[kept] = np.arange(len(kept))
    layers = pd.Index([*events.layers[kept], OTHER_LAYERS])
    return replace(events, layer=place[events.layer], layers=layers), [
        f"The {events.L - len(kept):,} smallest layers are joined into one, {OTHER_LAYERS!r}."
    ]
