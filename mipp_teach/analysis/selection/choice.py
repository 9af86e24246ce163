"""Choosing d and M: fit to most pairs of nodes, and see which choice best predicts the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .._numerics import arguments
from .._numerics.arguments import Seed
from .._numerics.bins.cutting import Timeline, UnevenBins
from .._numerics.progress import progress_bar
from ..embedding import check_dimension, duase
from ..events import Events
from ..histograms import Histogram, histogram
from ._candidates import Candidate, default_candidates, most_bins
from ._held_out import (
    FEWEST_NODES,
    FOR_D,
    FOR_M,
    Estimator,
    Gains,
    Pairs,
    Thinning,
    factors,
    splitter,
)

FEWEST_EVENTS = 20
FIRST_SEARCH = 8  # dimensions
NEAR_THE_END = 0.7  # the search doubles if the lowest error lies beyond this share of it
AT_THE_END = 0.9  # and if it cannot, beyond this share it counts as cut short
STANDARD_ERRORS = 2  # a difference in error that is smaller than so many may be chance
MOST_GIVEN_UP = 0.1  # of the gain, for a smaller d: a few tight groups make standard errors wide
QUICK_EVENTS = 3_000_000  # a search for M may bin this many events in all before it looks to stop
FAR_PAST_THE_BEST, ALWAYS_TRIED = 4, 32  # it then skips M above both that multiple and that number
CLEAR_DROP, TIMES_THE_USUAL_DROP = 1.15, 4  # the singular values of noise drop by less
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
        return _binned(*self._log, Candidate(int(M), self.widths.get(M)))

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
        from ..plots.choices import choice

        return choice(self, ax=ax)

    def __repr__(self) -> str:
        tried = self.curve.index
        lines = [f"{self.headline}, of {len(tried)} values from {tried[0]:,} to {tried[-1]:,}."]
        if self.elbow is not None:
            lines.append(f"The scree plot's elbow is at d = {self.elbow}.")
        return "\n".join([*lines, *self.notes])


def choose_d(
    hist: Histogram,
    *,
    max_d: int = 40,
    estimator: Estimator = duase,
    rng: Seed = None,
    progress: bool = True,
) -> Choice:
    """The fewest dimensions that predict held-out pairs of nodes as well as any number does.

    All the events between two nodes are held out together, so that a burst or a habit cannot
    predict itself. The score is the squared error of the intensities, with less weight on busy
    nodes and a cap on the busiest pairs. The chosen d is the smallest whose error is within two
    standard errors of the lowest,
    and that keeps nine tenths of the gain over predicting nothing.

    Parameters
    ----------
    hist : Histogram
    max_d : int
        The search goes up to 8, and doubles, as far as this, while the best is near its end.
    estimator : function (hist, d) -> Embedding
        Such as `pooled_duase` or `robust_duase`. It is fitted at the largest d of the search, and
        its leading dimensions stand for the smaller fits.

    Examples
    --------
    >>> from mipp_teach import models
    >>> choose_d(models.random_blocks(N=60, d=3, rng=0).sample_histogram(M=5, rng=0), rng=0).best
    3
    """
    check_dimension(hist, 1)
    _check("hist", hist, estimator)
    split = splitter(hist, FOR_D, rng)
    most = split.most_dimensions(hist)
    limit = min(arguments.integer("max_d", max_d), most)
    with progress_bar("Choosing d", unit="search", shown=progress) as advance:
        for top in _doubling(FIRST_SEARCH, limit):
            gains = split.gains(hist, top, estimator).by_part
            lowest_error = _first_best(gains.sum(axis=0))
            advance()
            if lowest_error + 1 <= NEAR_THE_END * top:
                break
        values = factors(hist, top, estimator)[1]

    losses = gains[:, [lowest_error]] - gains
    large = losses.sum(axis=0) > MOST_GIVEN_UP * abs(gains[:, lowest_error].sum())
    best = int(np.argmin(_is_clearly_positive(losses) | large)) + 1
    outcome, notes = "chosen", []
    if not _is_clearly_positive(gains[:, lowest_error]):
        best, outcome, notes = 1, "no signal", [_no_signal(split, estimator)]
    elif lowest_error + 1 > AT_THE_END * top and top < most:
        outcome = "at the limit"
        notes = [f"The search stopped at max_d = {top}, and more may predict better still."]
    elif lowest_error + 1 > best:
        notes = [f"The error is lowest at d = {lowest_error + 1}, but that may be chance."]
    curve = _curve(pd.Series(gains.sum(axis=0), pd.RangeIndex(1, top + 1, name="d")), best)
    notes += _caveats(split)
    return Choice(
        best, curve, values, elbow(values), tuple(notes), outcome=outcome, held_out=split.held_out
    )


def choose_M(
    events: Events,
    d: int,
    *,
    target: str = "positions",
    candidates: Any = None,
    window: tuple[Any, Any] | None = None,
    estimator: Estimator = duase,
    rng: Seed = None,
    progress: bool = True,
) -> Choice:
    """The bins with which a fit best predicts held-out pairs of nodes. `.histogram()` gives them.

    Pairs are held out and scored much as in `choose_d`. A pair's score is
    ∫ λ̂² dt − 2 Σ_events λ̂(t). It estimates the integrated squared error of λ̂, up to a constant
    that is the same for all M. One bin is chosen unless more do better by two standard errors.

    Parameters
    ----------
    events : Events
    d : int
    target : "positions" or "intensities"
        What should be accurate. The strongest dimensions dominate the error of the intensities.
        Positions carry only the root of each singular value σ, so for them each dimension's
        part of the score is divided by its σ, which favours fewer bins if one is weak.
    candidates : integers, optional
        Numbers of equal bins to try. By default, calendar times get widths that follow the clock
        and the calendar, such as "6h", "1D", "7D" and "1M", and numeric times get 1 to 6, 8, 10,
        12, 16, ... bins, for as long as the average node has an event in each. Bins that would cut
        coarse time stamps unevenly are left out.
    window : (start, end), optional
        As in `histogram`.
    estimator : function (hist, d) -> Embedding
        Such as `pooled_duase` or `robust_duase`.
    """
    arguments.one_of("target", target, ("positions", "intensities"))
    whole = histogram(events, M=1, window=window)
    _check("events", whole, estimator)
    d = arguments.integer("d", d, high=whole.counts.shape[1], why="at most L N")
    timeline = Timeline.of(events.time, events.weight, events.window if window is None else window)
    if candidates is None:
        offered, stamps = default_candidates(timeline, most_bins(whole))
    else:
        sizes = {arguments.integer("candidates", M) for M in np.ravel(candidates).tolist()}
        offered, stamps = [Candidate(M, rhythmic=True) for M in sorted(sizes)], 0

    split = splitter(whole, FOR_M, rng)
    results: dict[Candidate, Gains] = {}
    uneven = []
    with progress_bar("Choosing M", len(offered), unit="M", shown=progress) as advance:
        for bins in offered:
            try:
                if bins.rhythmic or _worth_trying(bins.M, results, len(events.time)):
                    hist = _binned(events, window, bins)
                    if d <= hist.M * hist.N:
                        results[bins] = _gains_per_window(split, hist, whole, d, estimator)
            except UnevenBins:
                uneven.append(bins.M)
            advance()
    if not results:
        raise ValueError(
            f"candidates must hold an M that histogram accepts, with M N at least d = {d}; "
            f"got {arguments.preview([bins.M for bins in offered]) or 'none'}."
        )

    tried = list(results)
    by_part = np.diff([gains.by_part for gains in results.values()], prepend=0)  # (M, part, d)
    by_dimension, weights = by_part.sum(axis=1), np.ones(d)
    if target == "positions":
        sigma = np.array([g.singular_values / np.sqrt(bins.M) for bins, g in results.items()])
        weights = _position_weights(by_dimension, sigma)
    scores = by_dimension @ weights
    place = _first_best(scores)
    if tried[0].M == 1 and not _is_clearly_positive((by_part[place] - by_part[0]) @ weights):
        place = 0  # any change over time may be chance
    chosen, outcome, notes = tried[place], "chosen", []
    if not _is_clearly_positive(results[chosen].by_part).any():
        chosen, outcome, notes = tried[0], "no signal", [_no_signal(split, estimator)]
    elif stamps == chosen.M:
        notes.append("That is a bin for each time stamp, the finest that these times allow.")
    elif chosen.M == 1 and len(tried) > 1:
        notes.append("No change over time stands out from the noise.")
    elif chosen == tried[-1]:
        outcome = "at the limit"
        notes.append("That is the largest value tried, so finer bins may predict better still.")
    if outcome != "no signal" and d > 1 and by_dimension[place, -1] <= 0:
        notes.append(
            f"At this M, dimension {d} is lost in the noise. Lower d, or use fewer bins to see it."
        )
    if uneven and candidates is not None:
        notes.append(f"Left out, as unsuited to the time stamps: M = {arguments.preview(uneven)}.")

    # `histogram` must accept each M of the result. It may refuse equal bins where it takes weeks,
    # so those go under the nearest M that it accepts. Of two under one M, the better stays.
    ranked = sorted(zip(tried, scores, strict=True), key=lambda item: (item[0] == chosen, item[1]))
    listed = {_accepted_size(timeline, bins): (bins, score) for bins, score in ranked}
    best = _accepted_size(timeline, chosen)
    if best != chosen.M:
        notes.append(
            f"Those are {chosen.M:,} bins, and .histogram() gives them. So many equal bins would "
            "cut the time stamps unevenly, so .best is the nearest number that would not."
        )
    gains = pd.Series({M: score for M, (_, score) in listed.items()}).sort_index()
    return Choice(
        best,
        _curve(gains.rename_axis("M"), best),
        notes=(*notes, *_caveats(split)),
        widths={M: bins.width for M, (bins, _) in sorted(listed.items()) if bins.width},
        outcome=outcome,
        held_out=split.held_out,
        _log=(events, window),
        _best_is_exact=best == chosen.M,
    )


def elbow(singular_values: np.ndarray) -> int:
    """Where a scree plot bends: the number of values before its last clear drop.

    A drop is clear if it is by a factor of 1.15 or more, and at least four times the median drop
    on a log scale. If none is, the largest counts.

    >>> elbow(np.array([900, 200, 50, 11, 10.5, 10, 9.8, 9.5]))
    3
    """
    drops = -np.diff(np.log(np.maximum(singular_values, LOST_IN_ROUNDING * singular_values[0])))
    usual = np.median(drops) if len(drops) > 3 else 0
    clear = min(max(np.log(CLEAR_DROP), TIMES_THE_USUAL_DROP * usual), drops.max(initial=0))
    return int(np.flatnonzero(drops >= clear).max(initial=0)) + 1


def _doubling(size: int, limit: int) -> Iterator[int]:
    """size, 2 size, 4 size, ... and then the limit, with no small step at the end."""
    while 1.5 * size <= limit:
        yield size
        size *= 2
    yield limit


def _binned(events: Events, window: Any, bins: Candidate) -> Histogram:
    return histogram(events, None if bins.width else bins.M, width=bins.width, window=window)


def _accepted_size(timeline: Timeline, bins: Candidate) -> int:
    return timeline.nearest_even_size(bins.M) if bins.width else bins.M


def _worth_trying(M: int, results: dict[Candidate, Gains], rows: int) -> bool:
    if len(results) * rows <= QUICK_EVENTS:
        return True
    best = max(results, key=lambda bins: results[bins].by_part[:, -1].sum())
    return max(ALWAYS_TRIED, FAR_PAST_THE_BEST * best.M) >= M


def _gains_per_window(
    split: Pairs | Thinning, hist: Histogram, whole: Histogram, d: int, estimator: Estimator
) -> Gains:
    """The gains with time measured in lengths of `whole`, since a width can grow the window."""
    stretch = (hist.edges[-1] - hist.edges[0]) / (whole.edges[-1] - whole.edges[0])
    fitted = min(d, split.most_dimensions(hist))  # any further dimensions gain nothing more
    by_part, values = split.gains(hist, fitted, estimator)
    by_part = np.pad(by_part, ((0, 0), (0, d - fitted)), "edge")
    return Gains(by_part / stretch, np.pad(values, (0, d - fitted)))


def _position_weights(gains: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """σ_1 / σ_k for each dimension, at its own best M. One that never helps gets no boost."""
    at_best = sigma[gains.argmax(axis=0), np.arange(gains.shape[1])]
    real = (gains.max(axis=0) > 0) & (at_best > LOST_IN_ROUNDING * at_best[0])
    return np.divide(at_best[0], at_best, out=np.ones(len(real)), where=real)


def _is_clearly_positive(by_part: np.ndarray) -> np.ndarray:
    """Whether the sum of the parts (rows) is further above zero than their spread would explain."""
    standard_error = np.sqrt(len(by_part)) * by_part.std(axis=0, ddof=1)
    return by_part.sum(axis=0) > STANDARD_ERRORS * standard_error


def _first_best(gains: np.ndarray) -> int:
    """The place of the largest gain. Among ties up to rounding, the simplest wins."""
    return int(np.argmax(np.isclose(gains, gains.max(), rtol=TIED, atol=0)))


def _curve(gains: pd.Series, best: int) -> pd.Series:
    return ((gains[best] - gains) / (abs(gains[best]) or 1)).rename("excess held-out error")


def _no_signal(split: Pairs | Thinning, estimator: Estimator) -> str:
    note = f"No value predicts held-out {split.held_out} clearly better than zero does. "
    if estimator is duase and isinstance(split, Pairs):
        return note + "If a few busy pairs hold the fit, try estimator=mt.robust_duase."
    return note + "There are too few events for each node, or too few partners."


def _caveats(split: Pairs | Thinning) -> list[str]:
    if isinstance(split, Pairs):
        return []
    return [
        f"With under {FEWEST_NODES} sources or targets, single events were held out in place of "
        "pairs. If they come in bursts, this choice is too large."
    ]


def _check(name: str, hist: Histogram, estimator: Estimator) -> None:
    if not callable(estimator):
        raise TypeError(f"estimator must be a function, such as mt.duase; got {estimator!r}.")
    if hist.total < FEWEST_EVENTS:
        raise ValueError(
            f"{name} must hold at least {FEWEST_EVENTS} events, to hold some out; got {hist.total}."
        )
