"""Choosing d and M: fit to most of the events, and see which choice best predicts the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from .._numerics import arguments
from .._numerics.arguments import Seed
from .._numerics.svd import truncated_svd
from ..embedding import check_dimension
from ..events import Events
from ..histograms import Histogram, histogram
from . import thinning
from .candidates import coarse_stamps, default_sizes

FEWEST_EVENTS = 20
QUICK_EVENTS = 20_000_000  # a search may bin this many events in all before it looks to stop


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """The result of `choose_d` or `choose_M`.

    Attributes
    ----------
    best : int
    curve : Series, indexed by d or M
        The held-out squared error, rescaled so that the best value has 0, and predicting no
        events at all would have 1.
    singular_values : array, or None for M
        The leading ones of the whole histogram. Those lost in the noise are right to about 1%.
    elbow : int, or None for M
        Where the scree plot bends.
    notes : tuple of str
        What to bear in mind.
    """

    best: int
    curve: pd.Series
    singular_values: np.ndarray | None = None
    elbow: int | None = None
    notes: tuple[str, ...] = ()

    def plot(self, *, ax: Any = None) -> Any:
        """The curve, and for d the scree plot beside it. See `plots.choice`."""
        from ..plots.choices import choice

        return choice(self, ax=ax)

    def __repr__(self) -> str:
        name, tried = self.curve.index.name, self.curve.index
        lines = [
            f"{name} = {self.best:,} predicts held-out events best, "
            f"of {len(tried)} values from {tried[0]:,} to {tried[-1]:,}."
        ]
        if self.elbow is not None:
            lines.append(f"The scree plot's elbow is at d = {self.elbow}.")
        return "\n".join([*lines, *self.notes])


def choose_d(
    hist: Histogram, *, max_d: int = 40, rng: Seed = None, progress: bool = True
) -> Choice:
    """The dimension at which DUASE best predicts held-out events, in squared error.

    A tenth of the events are held out, three times over. If the rest have the decomposition
    Σ σ_k u_k v_kᵀ, and T is the held-out Λ̂ times nine, then dimension k changes the error by
    σ_k² − 2 σ_k u_kᵀ T v_k. That is negative for a true pattern and positive for noise.

    The search goes up to 8, and doubles, as far as `max_d`, while the best is near its end.

    >>> from mipp_teach import models
    >>> choose_d(models.random_blocks(N=60, d=3, rng=0).sample_histogram(M=5, rng=0), rng=0).best
    3
    """
    check_dimension(hist, 1)
    _refuse_too_few("hist", hist.total)
    limit = min(arguments.integer("max_d", max_d), *hist.counts.shape)
    seeds = np.random.default_rng(rng).integers(2**63, size=3)
    top = min(8, limit)
    with tqdm(desc="choosing d", unit="fit", delay=2, disable=not progress) as bar:
        while True:
            gains = np.zeros(top)
            for seed in seeds:
                train, test = thinning.split(hist, held_out=0.1, rng=seed)
                gains += _gains(train, test, top, held_out=0.1)[0].cumsum()
                bar.update()
            best = _first_best(gains) + 1
            if best <= 0.7 * top or top == limit:
                break
            top = limit if 3 * top > limit else 2 * top
        values = truncated_svd(hist.counts, top, row_scale=hist.row_scale, rough=True)[1]
    notes = []
    if best > 0.9 * top and top < min(hist.counts.shape):
        notes.append(
            f"The search stopped at max_d = {top}, and more dimensions may predict better still. "
            f"For a summary fewer will do: d = {np.argmax(gains >= 0.9 * gains.max()) + 1} has "
            "nine tenths of the gain."
        )
    return _choice("d", np.arange(1, top + 1), gains, notes, values)


def choose_M(
    events: Events,
    d: int,
    *,
    target: str = "positions",
    candidates: Any = None,
    window: tuple[Any, Any] | None = None,
    rng: Seed = None,
    progress: bool = True,
) -> Choice:
    """The number of bins at which DUASE best predicts held-out events.

    A fifth of the events are held out. The score Σ_edges [∫ λ̂² dt − 2 × 4 Σ_held-out λ̂(t)] is
    unbiased for the integrated squared error of λ̂, up to a constant that is the same for all M.
    With few events, up to five different fifths are held out in turn.

    Parameters
    ----------
    events : Events
    d : int
    target : "positions" or "intensities"
        What should be accurate. The strongest dimensions dominate the error of the intensities.
        Positions carry only the root of each singular value σ, so for them each dimension's
        part of the score is divided by its σ, which favours fewer bins if one is weak.
    candidates : integers, optional
        The values of M to try. By default 1 to 6, 8, 10, 12, 16, ..., for as long as the average
        node has an event in each bin. For calendar times, bins under a week are whole days or
        equal parts of a day. Any M that `histogram` refuses, as cutting coarse time stamps
        unevenly, is left out.
    window : (start, end), optional
        As in `histogram`.
    """
    arguments.one_of("target", target, ("positions", "intensities"))
    whole = histogram(events, M=1, window=window)
    _refuse_too_few("events", whole.total)
    d = arguments.integer("d", d, high=whole.counts.shape[1], why="at most L N")
    stamps = coarse_stamps(events, whole, closed_end=window is None and events.window is None)
    if candidates is None:
        sizes, natural = default_sizes(whole, stamps)
    else:
        sizes = sorted({arguments.integer("candidates", M) for M in np.ravel(candidates).tolist()})
        natural = set(sizes)

    events = events.unweighted()  # each event is held out on its own
    folds = int(np.clip(500_000 // len(events), 1, 5))
    if whole.is_undirected and (once := _each_pair_once(events)) is not None:
        marked = _mark_fifths(once, folds, rng).undirected()  # both copies go the same way
    else:
        marked = _mark_fifths(events, folds, rng)
    gains: dict[int, np.ndarray] = {}  # each dimension's gain, and its σ² / M
    refused = []
    for M in tqdm(sizes, desc="choosing M", unit="fit", delay=2, disable=not progress):
        slow = len(gains) * folds * len(events) > QUICK_EVENTS
        if (
            slow
            and M not in natural
            and 4 * max(8, max(gains, key=lambda m: gains[m][0].sum())) < M
        ):
            continue
        try:
            hist = histogram(marked, M=M, window=window)
        except ValueError:
            refused.append(M)
            continue
        if d <= M * whole.N:
            pairs = _held_out_in_turn(hist, whole.layers)
            gains[M] = np.sum([_gains(*pair, d, held_out=0.2) for pair in pairs], axis=0)
    if not gains:
        raise ValueError(
            f"candidates must hold an M that histogram accepts, with M N at least d = {d}; "
            f"got {arguments.preview(sizes) or 'none'}."
        )

    tried, (gained, squares) = np.array(list(gains)), np.stack(list(gains.values()), axis=1)
    scores = gained @ (_position_weights(gained, squares) if target == "positions" else np.ones(d))
    best, notes = tried[_first_best(scores)], []
    if best == stamps:
        notes.append("That is a bin for each time stamp, the finest that these times allow.")
    elif isinstance(whole.edges, pd.DatetimeIndex) and best > 1:
        hours = (whole.edges[-1] - whole.edges[0]) / pd.Timedelta("1h") / best
        length = f"{hours / 24:,.0f} days" if hours > 47 else f"{hours:.2g} hours"
        notes.append(f"Each bin lasts about {length}.")
    if d > 1 and gains[best][0, -1] <= 0:
        notes.append(
            f"At this M, dimension {d} is lost in the noise. Lower d, or use fewer bins to see it."
        )
    if refused and candidates is not None:
        notes.append(f"Left out, as unsuited to the time stamps: M = {arguments.preview(refused)}.")
    if best == sizes[-1] != stamps:
        notes.append("That is the largest value tried, so finer bins may predict better still.")
    if best == 1 and len(tried) > 1:
        notes.append("No change over time stands out from the noise.")
    return _choice("M", tried, scores, notes)


def elbow(singular_values: np.ndarray) -> int:
    """Where a scree plot bends: the number of values before its last clear drop.

    A drop is clear if it is by a factor of 1.15 or more, and at least four times the median drop
    on a log scale. If none is, the largest counts.

    >>> elbow(np.array([900, 200, 50, 11, 10.5, 10, 9.8, 9.5]))
    3
    """
    drops = -np.diff(np.log(np.maximum(singular_values, 1e-6 * singular_values[0])))
    usual = np.median(drops) if len(drops) > 3 else 0
    clear = min(max(np.log(1.15), 4 * usual), drops.max(initial=0))
    return int(np.flatnonzero(drops >= clear).max(initial=0)) + 1


def _each_pair_once(events: Events) -> Events | None:
    """Undo `Events.undirected`, unless the two directions have times of their own."""
    there, back = events.source < events.target, events.source > events.target
    if (
        not pd.Index(events.time[there])
        .sort_values()
        .equals(pd.Index(events.time[back]).sort_values())
    ):
        return None
    fields = ("source", "target", "layer", "time")
    return replace(events, **{name: getattr(events, name)[~back] for name in fields})


def _mark_fifths(events: Events, folds: int, rng: Seed) -> Events:
    """Move each of `folds` random fifths to layers of its own, so that one histogram bins all."""
    # A stream of its own, in case the same seed simulated the events.
    coins = np.random.default_rng(np.random.default_rng(rng).integers(2**63))
    fold = coins.integers(5, size=len(events), dtype=np.int32).clip(max=folds)
    L = len(events.layers)
    return replace(events, layer=events.layer + L * fold, layers=pd.RangeIndex((folds + 1) * L))


def _held_out_in_turn(marked: Histogram, layers: pd.Index) -> Iterator[tuple[Histogram, Histogram]]:
    """(train, test) for each fifth that was marked. The last block of layers holds the rest."""
    width = len(layers) * marked.N
    parts = [marked.counts[:, k : k + width] for k in range(0, marked.L * marked.N, width)]
    hist = replace(marked, counts=sum(parts[1:], parts[0]), layers=layers)
    for part in parts[:-1]:
        yield replace(hist, counts=hist.counts - part), replace(hist, counts=part)


def _gains(train: Histogram, test: Histogram, d: int, held_out: float) -> np.ndarray:
    """How much each dimension of DUASE on `train` lowers the squared error on `test`, and its σ².

    Both rows of the result (2, d) are divided by M, which for equal bins integrates over time.
    """
    if train.total == 0:
        return np.zeros((2, d))
    U, values, V = truncated_svd(train.counts, d, row_scale=train.row_scale, rough=True)
    agreement = values * np.einsum("i,ik,ik->k", test.row_scale, U, test.counts @ V)
    squares = values**2
    return np.array([2 * agreement * (1 - held_out) / held_out - squares, squares]) / train.M


def _position_weights(gains: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """σ_1 / σ_k for each dimension, at its own best M. One that never helps gets no boost."""
    at_best = squares[gains.argmax(axis=0), np.arange(gains.shape[1])]
    real = (gains.max(axis=0) > 0) & (at_best > 1e-12 * at_best[0])
    return np.sqrt(np.divide(at_best[0], at_best, out=np.ones(len(real)), where=real))


def _first_best(gains: np.ndarray) -> int:
    """The place of the largest gain. Among ties up to rounding, the simplest wins."""
    return int(np.argmax(gains >= gains.max() - 1e-10 * np.abs(gains).max()))


def _choice(
    name: str, tried: np.ndarray, gains: np.ndarray, notes: list[str], values: Any = None
) -> Choice:
    if gains.max() <= 0:
        notes = ["No value predicts better than zero does: there are too few events for each node."]
    excess = (gains.max() - gains) / (abs(gains.max()) or 1)
    curve = pd.Series(excess, pd.Index(tried, name=name), name="excess held-out error")
    bend = None if values is None else elbow(values)
    return Choice(int(tried[_first_best(gains)]), curve, values, bend, tuple(notes))


def _refuse_too_few(name: str, total: int) -> None:
    if total < FEWEST_EVENTS:
        raise ValueError(
            f"{name} must hold at least {FEWEST_EVENTS} events, to hold some out; got {total}."
        )
