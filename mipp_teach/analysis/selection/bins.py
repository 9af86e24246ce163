"""Choosing M: the bins with which a fit best predicts held-out pairs of nodes."""

from typing import Any

import numpy as np
import pandas as pd

from ..._numerics import arguments
from ..._numerics.arguments import Seed
from ..._numerics.bins.cutting import Timeline, UnevenBins
from ..._numerics.progress import progress_bar
from ...embedding import duase
from ...events import Events
from ...histograms import Histogram, histogram
from ._candidates import Candidate, default_candidates, most_bins
from ._held_out import (
    FOR_M,
    Estimator,
    Gains,
    Pairs,
    Thinning,
    splitter,
)
from .choice import (
    LOST_IN_ROUNDING,
    Choice,
    binned,
    caveats,
    check,
    curve,
    first_best,
    is_clearly_positive,
    no_signal,
)

QUICK_EVENTS = 3_000_000  # a search for M may bin this many events in all before it looks to stop
FAR_PAST_THE_BEST, ALWAYS_TRIED = 4, 32  # it then skips M above both that multiple and that number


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
    check("events", whole, estimator)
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
                    hist = binned(events, window, bins)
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
    place = first_best(scores)
    if tried[0].M == 1 and not is_clearly_positive((by_part[place] - by_part[0]) @ weights):
        place = 0  # any change over time may be chance
    chosen, outcome, notes = tried[place], "chosen", []
    if not is_clearly_positive(results[chosen].by_part).any():
        chosen, outcome, notes = tried[0], "no signal", [no_signal(split, estimator)]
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
        curve(gains.rename_axis("M"), best),
        notes=(*notes, *caveats(split)),
        widths={M: bins.width for M, (bins, _) in sorted(listed.items()) if bins.width},
        outcome=outcome,
        held_out=split.held_out,
        _log=(events, window),
        _best_is_exact=best == chosen.M,
    )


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
