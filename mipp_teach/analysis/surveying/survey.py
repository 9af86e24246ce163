"""The usual questions about a log, put to it with no settings."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._numerics import arguments
from ..._numerics.arguments import Seed
from ..._numerics.grouping import adder
from ..._numerics.storage import count_type
from ...embedding import Embedding, check_dimension
from ...estimators.robust import robust_duase
from ...events import Events
from ...histograms import Histogram, histogram
from ..diagnostics import Report, check
from ..forecasting.backtest import Backtest, backtest
from ..selection import Choice
from . import _about_the_log as about
from . import _dimension, _groups
from . import _findings as findings
from . import _preparing as preparing
from ._bins import MOST_ROWS, suitable_bins
from .answer import Answer, html_table, plain_html, wrapped

QUESTIONS = {
    "read": "What was read?",
    "kind": "What kind of network is it?",
    "described": "How much of it does the fit describe?",
    "groups": "Are there groups?",
    "changes": "Who changed, and when?",
    "regimes": "Did the whole network change?",
    "unusual": "Which moments stand out?",
    "layers": "Which layers differ?",
    "forecast": "Can it be forecast?",
}


def survey(
    events: Events,
    *,
    width: Any = None,
    d: int | None = None,
    K: int | None = None,
    guess: bool = True,
    rng: Seed = 0,
) -> "Survey":
    """Take a first look at a log. Each answer is worked out when it is first asked for.

    Parameters
    ----------
    events : Events
    width : str or number, optional
        The length of a bin, as in `histogram`. By default, the widest usual one that leaves 28
        bins with events, or fewer if there are thousands of nodes.
    d : int, optional
        The dimension of the robust fit. By default that of `choose_d`, but from 10 to 20, or
        fewer in a small network.
    K : int, optional
        The number of groups. By default that of `choose_K`, which may find none.
    guess : bool
        Whether to take numbers that look like Unix times for dates, pairs that are always in the
        order of their names for undirected, and a log that is two-sided but for a few events for
        two-sided. The answers say when that was done.
    rng : seed
        For the held-out pairs and the tests. Fixed by default.

    Examples
    --------
    >>> from mipp_teach import datasets
    >>> print(survey(datasets.enron_emails()).kind.sentence)
    Directed: of the 2,097 pairs that are in touch, 43% have events both ways.
    """
    arguments.instance("events", events, Events, "read_events")
    arguments.one_of("guess", guess, [True, False])
    dated, on_dates = preparing.with_dates(events) if guess else (events, [])
    kept, on_strays = preparing.without_strays(dated)
    kept, on_sides = preparing.with_two_sides(kept) if guess else (kept, [])
    ready, on_layers = preparing.with_few_layers(kept)
    links = preparing.Links.of(ready)
    mirrored = guess and links.stored_once
    ready = ready.undirected() if mirrored else ready
    bins = suitable_bins(ready) if width is None else {"width": width}
    hist = histogram(ready, **bins)
    return Survey(
        *(ready, hist, bins.get("width"), kept, links, mirrored),
        notes=(*on_dates, *on_strays, *on_sides, *on_layers),
        d=None if d is None else check_dimension(hist, d),
        K=None if K is None else arguments.integer("K", K, high=hist.N, why="at most N"),
        seed=int(np.random.default_rng(rng).integers(2**63)),
    )


@dataclass(frozen=True, eq=False, repr=False)
class Survey:
    """The result of `survey`. Print it for all its sentences, or loop over it for the answers.

    Attributes
    ----------
    read, kind, described, groups, changes, regimes, unusual, layers, forecast : Answer
    events, histogram, fit : Events, Histogram, Embedding
        What the answers rest on, for any further work.
    width : str, number or None
        The length of a bin. None if the window was just cut into equal ones.
    """

    events: Events
    histogram: Histogram
    width: Any
    as_read: Events  # before layers were joined and pairs mirrored
    links: preparing.Links  # of those events
    mirrored: bool
    notes: tuple[str, ...]
    d: int | None  # as given, like K
    K: int | None
    seed: int

    @cached_property
    def dimension(self) -> Choice | None:
        """The result of `choose_d`. None if d was given, or there are too few events."""
        return None if self.d else _dimension.search(self.histogram, self.seed)

    @cached_property
    def fit(self) -> Embedding:
        """The result of `robust_duase`."""
        hist = self.histogram
        return robust_duase(hist, self.d or _dimension.with_spares(hist, self.dimension))

    @cached_property
    def report(self) -> Report:
        """The result of `check`."""
        return check(self.fit, self.events)

    @cached_property
    def backtest(self) -> Backtest:
        """The result of `backtest`. A very large network is tested on one bin, as one layer."""
        hist = self.histogram
        if hist.L * hist.N <= MOST_ROWS:
            return backtest(hist, self.fit.d)
        ones: np.ndarray = np.ones(hist.L * hist.N, count_type(hist.total))
        counts = hist.counts @ adder(np.tile(np.arange(hist.N), hist.L), hist.N, ones).T
        return backtest(replace(hist, counts=counts, layers=pd.Index(["all"])), self.fit.d, bins=1)

    @cached_property
    def _answers(self) -> dict[str, Answer]:
        return {}

    def _ask(self, topic: str, work: Callable[["Survey"], Answer]) -> Answer:
        if topic not in self._answers:
            labels: Any = {"topic": topic, "question": QUESTIONS[topic], "survey": self}
            self._answers[topic] = replace(work(self), **labels)
        return self._answers[topic]

    read = property(lambda self: self._ask("read", about.read))
    kind = property(lambda self: self._ask("kind", about.kind))
    described = property(lambda self: self._ask("described", about.described))
    groups = property(lambda self: self._ask("groups", _groups.groups))
    changes = property(lambda self: self._ask("changes", findings.changes))
    regimes = property(lambda self: self._ask("regimes", findings.regimes))
    unusual = property(lambda self: self._ask("unusual", findings.unusual))
    layers = property(lambda self: self._ask("layers", findings.layers))
    forecast = property(lambda self: self._ask("forecast", findings.forecast))

    def __iter__(self) -> Iterator[Answer]:
        return (getattr(self, topic) for topic in QUESTIONS)

    def to_frame(self) -> pd.DataFrame:
        """A row for each question: the answer, and its notes."""
        rows = [(answer.question, answer.sentence, " ".join(answer.notes)) for answer in self]
        return pd.DataFrame(rows, columns=["question", "answer", "notes"])

    def tables(self) -> dict[str, pd.DataFrame]:
        """For `write_table`: the answers in words, the table of each, and the positions X and Y."""
        found = {answer.topic: answer.table for answer in self if answer.table is not None}
        positions = {"positions": self.fit.to_frame(), "target positions": self.fit.to_frame("Y")}
        return {"answers": self.to_frame()} | found | positions

    def __repr__(self) -> str:
        return "\n".join(f"{a.question}\n{wrapped(a.sentence, '  ')}" for a in self)

    def _repr_html_(self) -> str:
        return plain_html(html_table(self.to_frame().drop(columns="notes")))
