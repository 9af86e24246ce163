"""Expected counts in the bins ahead, intervals for totals, and the likeliest partners."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from ..._numerics import arguments
from ..._numerics.bins.binning import Edges
from ..._numerics.progress import progress
from ...embedding import Embedding
from ...histograms import Histogram
from ._history import History
from ._partners import Partners
from ._rates import Rates
from ._schedule import Schedule
from ._volumes import Volumes

MOST_STEPS = 10_000  # over a year of hours
MOST_ROWS = 50_000_000  # of a table: about 3 GB


def forecast(fit: Embedding, steps: int = 1) -> "Forecast":
    """Forecast the `steps` bins that follow a fit's last.

    An edge's expected count is its source's volume, times the share of it that goes to that layer
    and target. The share adds up the pair's own history and a low-rank model of dimension `fit.d`.
    Volumes and shares follow daily and weekly rhythms. Every weight is tuned by forecasting bins
    already seen, each from the bins before it.

    The low-rank model X_i · Y_lj is fitted afresh, since `fit.X` and `fit.Y` have seen the bins
    that tuning must not see, and can give negative rates. So all fits of one histogram with one d
    have the same forecast. Use `backtest` to see how good it is on your data.

    Examples
    --------
    >>> from mipp_teach import datasets, duase, histogram
    >>> ahead = forecast(duase(histogram(datasets.us_flights(), width="1D"), d=5), steps=7)
    >>> ahead.expected(0).shape
    (4, 224, 224)
    >>> ahead.top(1).set_index("source").loc["HNL", "target"]
    'OGG'
    """
    arguments.instance("fit", fit, Embedding, "duase, pooled_duase or robust_duase")
    steps = arguments.integer("steps", steps, high=MOST_STEPS)
    return Forecast.of(fit.histogram, fit.d, steps)


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """The bins ahead, which are numbered by `step` from 0.

    Attributes
    ----------
    histogram : Histogram
        The past.
    edges : float array or DatetimeIndex (steps + 1,)
        The bins ahead start where the past ends, and have its usual width.
    """

    histogram: Histogram
    edges: Edges
    _history: History
    _schedule: Schedule
    _partners: Partners

    @classmethod
    def of(cls, hist: Histogram, d: int, steps: int) -> "Forecast":
        if (busy := np.count_nonzero(hist.sent.any(axis=1))) < 2:
            raise ValueError(
                f"A forecast needs events in at least 2 bins, to tune itself; got {busy}. "
                "Use narrower bins."
            )
        history, schedule = History(hist), Schedule.of(hist, steps)
        return cls(hist, schedule.ahead, history, schedule, Partners(history, schedule, d))

    @property
    def steps(self) -> int:
        return len(self.edges) - 1

    @property
    def nodes(self) -> pd.Index:
        return self.histogram.nodes

    @property
    def layers(self) -> pd.Index:
        return self.histogram.layers

    def past(self, side: str = "source") -> pd.DataFrame:
        """What each node sent, or with `side="target"` received: a row for each bin behind."""
        counts = self._volumes(side).past.counts.astype(int).toarray()
        return pd.DataFrame(counts, self.histogram.edges[:-1], self.nodes)

    def expected(self, step: int = 0, *, max_gb: float = 4.0) -> np.ndarray:
        """The expected counts in a bin ahead: entry [l, i, j] is for i to j in layer l."""
        step, cells = self._checked(step), len(self.layers) * len(self.nodes) ** 2
        arguments.within_memory(f"{cells:,} counts", 8 * cells, max_gb, "Use .top() or .totals()")
        return self._rates(step).dense()

    def totals(self, level: float = 0.9, *, side: str = "source") -> pd.DataFrame:
        """What each node will send, or with `side="target"` receive, in each bin ahead.

        The columns are node, step, start, end, expected, low and high. The count should lie from
        low to high, both included, with probability `level`.
        """
        if not arguments.positive("level", level) < 1:
            raise ValueError(f"level must lie between 0 and 1, as 0.9 does; got {level!r}.")
        volumes = self._volumes(side)
        nodes = np.flatnonzero(volumes.past.active)
        _refuse_long_table(self.steps * len(nodes), "Forecast fewer steps")
        parts = []
        for step in progress(range(self.steps), "Forecasting totals", unit="bin"):
            expected = self._rates(step).totals(side)[nodes]
            parts.append((expected, *volumes.spread(step).interval(expected, level)))
        expected, low, high = map(np.concatenate, zip(*parts, strict=True))
        steps = np.arange(self.steps).repeat(len(nodes))
        when = {"step": steps, "start": self.edges[steps], "end": self.edges[steps + 1]}
        names = self.nodes[np.tile(nodes, self.steps)]
        return pd.DataFrame({"node": names, **when, "expected": expected, "low": low, "high": high})

    def top(
        self, k: int = 10, *, new: bool = False, layer: Any = None, step: int | None = None
    ) -> pd.DataFrame:
        """Each source's k likeliest targets: a table of source, rank, target, expected and new.

        Parameters
        ----------
        new : bool
            Rank only the targets to which the source has never had an event.
        layer : a name, optional
            Count only this layer, in the past and ahead. By default the layers are added up.
        step : int, optional
            Count only this bin ahead. By default they are added up.
        """
        k = min(arguments.integer("k", k), len(self.nodes))
        arguments.one_of("new", new, (False, True))
        layer = None if layer is None else arguments.position("layer", layer, self.layers)
        steps = range(self.steps) if step is None else [self._checked(step)]
        sources = np.flatnonzero(self._history.may_send)
        _refuse_long_table(k * len(sources), "Use a smaller k")
        rates = reduce(add, map(self._rates, progress(steps, "Forecasting partners", unit="bin")))
        targets, expected = rates.top(k, sources, new=new, layer=layer)
        row, rank = np.nonzero(expected)
        source, target = sources[row], targets[row, rank]
        met = self._history.met(layer)[source, target] if len(row) else np.empty(0, bool)
        columns = {"source": self.nodes[source], "rank": rank + 1, "target": self.nodes[target]}
        return pd.DataFrame({**columns, "expected": expected[row, rank], "new": ~met})

    def plot(self, nodes: Any = None, **options: Any) -> Any:
        """The past and the forecast, for a few nodes. See `plots.forecast`."""
        from ...plots.forecasts import forecast

        return forecast(self, nodes, **options)

    def __repr__(self) -> str:
        total = sum(self._sent.expected(step).sum() for step in range(self.steps))
        return (
            f"Forecast of {total:,.0f} events in {self.steps:,} bin{'s' * (self.steps > 1)}\n"
            f"  from {self.edges[0]} to {self.edges[-1]}\n"
            "  .totals() for each node, .top() for its partners, .expected(step) for every edge"
        )

    def _checked(self, step: int) -> int:
        why = f"the forecast has steps={self.steps}"
        return arguments.integer("step", step, -self.steps, self.steps - 1, why) % self.steps

    def _rates(self, step: int, *, low_rank: bool = True) -> Rates:
        rates = self._partners.rates(step, low_rank=low_rank).scaled_to(self._sent.expected(step))
        return replace(rates, mirrored=self._history.is_undirected)

    def _volumes(self, side: str) -> Volumes:
        arguments.one_of("side", side, ("source", "target"))
        return self._sent if side == "source" else self._received

    @cached_property
    def _sent(self) -> Volumes:
        sent, received = self._history.sent, self._history.received
        return Volumes(sent, received, self._history.may_send, self._schedule)

    @cached_property
    def _received(self) -> Volumes:
        sent, received = self._history.sent, self._history.received
        return Volumes(received, sent, self._history.may_receive, self._schedule)


def _refuse_long_table(rows: int, remedy: str) -> None:
    if rows > MOST_ROWS:
        raise ValueError(f"The table must have at most {MOST_ROWS:,} rows; got {rows:,}. {remedy}.")
