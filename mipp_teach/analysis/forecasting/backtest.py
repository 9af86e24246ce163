"""The forecast beside simple baselines, on bins whose events are known."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from ..._numerics import arguments
from ..._numerics.progress import progress
from ...embedding import check_dimension
from ...histograms import Histogram
from ._baselines import baselines
from ._blend import spread_sample
from ._rates import Rates
from ._schedule import Schedule
from .forecast import Forecast

METHODS = ["popularity", "history", "low rank alone", "forecast without low rank", "forecast"]
FEWEST_BINS, MOST_BINS = 2, 10  # tested by default
WORK = 1_500_000  # filled cells times bins tested: a few seconds, as each bin needs a new forecast
FLOOR = 1e-6  # of every method's shares is spread evenly, so that no event is impossible
TOP = 10
MOST_RANKED = 1000  # sources whose top ten is scored in one bin
LEVEL = 0.9
FEWEST_NEW = 20  # partners, below which the share that a forecast finds is mostly luck
NEGLIGIBLE = 1.01  # a gain in perplexity that is not worth a mention


def backtest(hist: Histogram, d: int, *, bins: int | None = None) -> "Backtest":
    """Forecast each of the last bins from those before it, and score that beside baselines.

    Parameters
    ----------
    hist : Histogram
    d : int
        The dimension of the low-rank part.
    bins : int, optional
        How many bins to test, passing over empty ones and a last one that is short. By default
        10, or a third of all if that is fewer, and as few as 2 for a large log.

    References
    ----------
    Poursafaei, Huang, Pelrine and Rabbany (2022), Towards better evaluation for dynamic link
    prediction, on memory of past edges as the baseline to beat.

    Examples
    --------
    >>> from mipp_teach import datasets, histogram
    >>> result = backtest(histogram(datasets.us_flights(), width="1D"), d=5)
    >>> result.scores.perplexity.idxmin() in ("forecast", "forecast without low rank")
    True
    """
    d = check_dimension(hist, d)
    counts = sparse.csr_array(hist.counts)
    tested = progress(_bins_to_test(hist, counts, bins), "Backtesting", unit="bin")
    scores, totals = zip(*(_tested(hist, counts, m, d) for m in tested), strict=True)
    by_source = pd.concat(scores, ignore_index=True)
    by_source["source"] = hist.nodes[by_source.source]
    return Backtest(hist, d, by_source, pd.concat(totals, ignore_index=True))


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """How well each method forecast the last bins. Print it for the verdict.

    Attributes
    ----------
    by_source : DataFrame
        A row for each method, bin and source: its events and their log loss, its partners and new
        partners, and how many of each were in its top ten. Partners are counted for at most 1,000
        sources in a bin.
    totals : DataFrame
        Each node's forecast total in each bin, with its 90% interval and what was observed.
    """

    histogram: Histogram
    d: int
    by_source: pd.DataFrame
    totals: pd.DataFrame

    @property
    def bins(self) -> np.ndarray:
        """The bins that were tested."""
        return self.by_source["bin"].unique()

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each method.

        `perplexity` is exp(mean log loss) of an event's layer and target, given its source: a
        method is as unsure as if it chose among that many at random. `top_ten` is the share of the
        sources' partners that were among their ten likeliest, and `new_in_top_ten` is the same
        among targets that the source had never had.
        """
        sums = self.by_source.groupby("method", sort=False).sum(numeric_only=True)
        columns = {
            "perplexity": np.exp(sums.log_loss / sums.events),
            "top_ten": sums.hits / sums.partners,
            "new_in_top_ten": sums.new_hits / sums.new_partners,
        }
        return pd.DataFrame(columns)

    @property
    def gains(self) -> pd.DataFrame:
        """Each other method's perplexity over the forecast's, with a 95% interval, low to high.

        Events come in bursts, so the standard error treats each source as one observation.
        """
        sums = self.by_source.groupby(["method", "source"], sort=False).sum()
        losses, events = sums.log_loss.unstack("method"), sums.events["forecast"]
        excess = losses[METHODS[:-1]].sub(losses["forecast"], axis=0)
        mean = excess.sum() / events.sum()
        residuals = excess - np.outer(events[excess.index], mean)
        error = residuals.std() * np.sqrt(len(events)) / events.sum()
        margin = special.stdtrit(len(events) - 1, 0.975) * error
        return np.exp(pd.DataFrame({"gain": mean, "low": mean - margin, "high": mean + margin}))

    @property
    def coverage(self) -> float:
        """The share of totals inside their 90% intervals, among those forecast to be 1 or more."""
        busy = self.totals[self.totals.expected >= 1]
        return float(busy.observed.between(busy.low, busy.high).mean())

    @property
    def verdict(self) -> str:
        """Whether the forecast beats history, and whether low rank helps it, in two sentences."""
        gains, found = self.gains, self.by_source.groupby("method").sum(numeric_only=True)
        text = (
            f"The forecast is {_compared(gains.loc['history'])} history.\n"
            f"With low rank it is {_compared(gains.loc[METHODS[-2]])} without"
        )
        if new := found.new_partners["forecast"]:
            ours, without, popular = found.new_hits[["forecast", METHODS[-2], "popularity"]]
            text += (
                f", and its top tens hold {ours:,} of {new:,} new partners "
                f"({without:,} without, {popular:,} by popularity)"
            )
        return text + "."

    def plot(self, **options: Any) -> Any:
        """Each method's perplexity, and the new partners that it found. See `plots.backtest`."""
        from ...plots.forecasts import backtest

        return backtest(self, **options)

    def __repr__(self) -> str:
        edges, bins = self.histogram.edges, self.bins
        share = "{:.1%}".format
        formats = {"perplexity": "{:,.2f}".format, "top_ten": share, "new_in_top_ten": share}
        lines = [
            f"Backtest with d = {self.d} on {len(bins):,} bin{'s' * (len(bins) > 1)}, "
            f"from {edges[bins[0]]} to {edges[bins[-1] + 1]}",
            self.scores.rename_axis(None).to_string(formatters=formats, na_rep="-"),
            self.verdict,
        ]
        if not np.isnan(self.coverage):
            lines.append(f"Its 90% intervals held {self.coverage:.0%} of the busy nodes' totals.")
        return "\n".join(lines)


def _bins_to_test(hist: Histogram, counts: sparse.csr_array, bins: int | None) -> np.ndarray:
    cells = np.diff(counts.indptr[:: hist.N])
    usable = np.flatnonzero(cells)[2:]  # a forecast needs two before it
    usable = usable[Schedule.of(hist, steps=1).whole[usable]]
    if not len(usable):
        raise ValueError(
            "A backtest needs events in at least 3 bins, of which the last is whole; "
            f"got M = {hist.M}, with events in {np.count_nonzero(cells)}. Use narrower bins."
        )
    if bins is None:
        bins = min(max(WORK // counts.nnz, FEWEST_BINS), MOST_BINS, (len(usable) + 2) // 3)
    why = "the bins that hold events and follow two that do"
    return usable[-arguments.integer("bins", bins, high=len(usable), why=why) :]


def _tested(hist: Histogram, counts: sparse.csr_array, m: int, d: int) -> tuple[pd.DataFrame, ...]:
    """The scores and the totals for bin m. The forecast is given only the bins before it."""
    past = Histogram(counts[: m * hist.N], hist.edges[: m + 1], hist.nodes, hist.layers)
    ahead = Forecast.of(past, d, steps=1)
    happened = counts[m * hist.N : (m + 1) * hist.N].tocoo()
    scores = [
        _score(rates, happened, method=method, bin=m)
        for method, rates in zip(METHODS, _methods(ahead), strict=True)
    ]
    totals = ahead.totals(LEVEL).drop(columns="step")
    sent = hist.sent[m, hist.nodes.get_indexer(totals.node)]
    return pd.concat(scores), totals.assign(bin=m, observed=sent)


def _methods(ahead: Forecast) -> Iterator[Rates]:
    """The rates of each of the METHODS, in the first bin ahead."""
    yield from baselines(ahead._history, ahead._schedule, ahead._partners.origins)
    yield ahead._partners.low_rank_alone()
    yield ahead._rates(0, low_rank=False)
    yield ahead._rates(0)


def _score(rates: Rates, happened: sparse.coo_array, **labels: Any) -> pd.DataFrame:
    """A row for each source that had events in the bin. `happened` is (N, L N)."""
    L, N = rates.history.L, rates.history.N
    source, (layer, target) = happened.row, np.divmod(happened.col, N)
    sent = rates.totals("source")[source]
    shares = np.divide(rates.at(source, layer, target), sent, np.zeros(len(sent)), where=sent > 0)
    losses = -happened.data * np.log((1 - FLOOR) * shares + FLOOR / (L * N))
    sums = {
        "events": np.bincount(source, happened.data, N).astype(int),
        "log_loss": np.bincount(source, losses, N),
    }
    sources = np.unique(source)
    ranked = sources[spread_sample(len(sources), MOST_RANKED)]
    partners = sparse.csr_array((np.ones(len(source), bool), (source, target)), (N, N))[ranked]
    for prefix, wanted in ("", partners), ("new_", partners > rates.history.met()[ranked]):
        targets, values = rates.top(TOP, ranked, new=bool(prefix))
        found = wanted[np.arange(len(ranked))[:, None], targets].toarray() & (values > 0)
        for name, counts in ("partners", wanted.sum(axis=1)), ("hits", found.sum(axis=1)):
            sums[prefix + name] = np.bincount(ranked, counts, N).astype(int)
    columns = {name: values[sources] for name, values in sums.items()}
    return pd.DataFrame({**labels, "source": sources, **columns})


def _compared(gain: pd.Series) -> str:
    """A row of `gains` in words, to be followed by what it is compared with."""
    if gain.low > 1 and gain.gain > NEGLIGIBLE:
        return f"{gain.gain:.2f} times better in perplexity than"
    if gain.high < 1 and gain.gain < 1 / NEGLIGIBLE:
        return f"{1 / gain.gain:.2f} times worse in perplexity than"
    return "not clearly better or worse than"
