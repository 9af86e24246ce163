"""The answers that may find something, or nothing: changes, spikes, layers and forecasts."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..._numerics.summaries import counted
from .. import changes as node_tests
from .. import findings as spikes
from .. import regimes as network
from ..forecasting.backtest import FEWEST_NEW
from ..layers import ONE_LAYER, compare_layers
from . import _words as words
from ._words import quoted
from .answer import Answer, too_little

if TYPE_CHECKING:
    from .survey import Survey

LEVEL = 0.05  # the false discovery rate
SHOWN = 5  # rows under a sentence
BREAKS_LISTED = 3
FEWEST_BINS = node_tests.FEWEST_BLOCKS
UNUSUAL_ROWS = 1000  # that are kept in the table
SCORE_MARGIN = 1.5  # the largest of n normal scores is under √(2 log n), nearly always, plus this
CLEAR_GAIN = 1.05  # in perplexity: a forecast that gains less is of no use
VERBS = {"source": "sent", "target": "received"}


def changes(survey: "Survey") -> Answer:
    if short := _too_short(survey):
        return short
    with _saying_it_ourselves():
        table = node_tests.changes(survey.fit, rng=survey.seed)
    if table.empty:
        return too_little("no node has enough events, spread over enough bins")
    found, tested = table[table.q_value < LEVEL], counted(table.node.nunique(), "node")
    if found.empty:
        sentence = f"Of the {tested} that could be tested, none shows a clear, lasting change."
        return Answer(sentence, False, ("The picture shows the nearest miss.",), table)
    edges = survey.histogram.edges
    rows = [
        (row.node, words.moment(row.time, edges), _what_changed(row, survey))
        for row in found.drop_duplicates("node")[:SHOWN].itertuples()
    ]
    node, when, what = rows[0]
    sentence = (
        f"{found.node.nunique():,} of the {tested} that could be tested changed. "
        f"The clearest is {quoted(node)}: from {when} it {what}."
    )
    notes = [f"The test lets about {LEVEL:.0%} of its findings be false."]
    by_time = found.groupby("time").node.nunique()
    if by_time.max() >= SHOWN:
        when = words.moment(by_time.idxmax(), edges)
        notes.append(f"The commonest moment is {when}, with {by_time.max():,} nodes.")
    highlights = pd.DataFrame(rows, columns=["node", "from", "what changed"])
    return Answer(sentence, True, tuple(notes), table, highlights)


def _what_changed(row: Any, survey: "Survey") -> str:
    verb = _verb(row.side, survey)
    if row.kind == "partners":
        share = f"about {row.effect:.0%}" if row.effect >= 0.01 else "a little"
        return f"had other partners for {share} of what it {verb}"
    return f"{verb} {words.amount(row.effect)} times as much, relative to the typical node"


def regimes(survey: "Survey") -> Answer:
    if short := _too_short(survey):
        return short
    table = network.regimes(survey.fit, rng=survey.seed)
    if len(table) == 1:
        return Answer("No break was found at which many nodes change together.", False, (), table)
    breaks = [words.moment(time, survey.histogram.edges) for time in table.start[1:]]
    where = f"which meet at {words.in_a_row(breaks)}"
    if len(breaks) > BREAKS_LISTED:
        where = f"with the clearest break at {breaks[table.strength[1:].argmax()]}"
    return Answer(f"The log falls into {len(table)} stretches, {where}.", True, (), table)


def unusual(survey: "Survey") -> Answer:
    if short := _too_short(survey):
        return short
    hist, table = survey.histogram, spikes.unusual(survey.fit, UNUSUAL_ROWS)
    clear = np.sqrt(2 * np.log(2 * hist.M * hist.N)) + SCORE_MARGIN
    found = table[table.score.abs() > clear]
    if found.empty:
        return Answer("No node has a bin that stands far out from its others.", False, (), table)
    rows = [
        (
            row.node,
            words.moment(row.start, hist.edges),
            f"{_verb(row.side, survey)} {counted(row.observed, 'event')}, "
            f"where {words.amount(row.expected)} would be usual",
        )
        for row in found.drop_duplicates("node")[:SHOWN].itertuples()
    ]
    node, when, what = rows[0]
    sentence = f"The most unusual is the bin from {when}: {quoted(node)} {what}."
    note = "This is a ranking, and not a test. One long conversation is enough to top it."
    highlights = pd.DataFrame(rows, columns=["node", "bin from", "what happened"])
    return Answer(sentence, True, (note,), table, highlights)


def layers(survey: "Survey") -> Answer:
    if survey.histogram.L == 1:
        return Answer(ONE_LAYER, None)
    with _saying_it_ourselves():
        table = compare_layers(survey.fit, rng=survey.seed)
    tested = table.dropna(subset="q_value")
    if tested.empty:
        return too_little("no two layers have events in enough of the same bins")
    differ, alike = tested[tested.q_value < LEVEL], tested[tested.q_value >= LEVEL]
    notes = ["A distance is 0 if two layers link the same pairs alike, and 1 if they share none."]
    if len(tested) < len(table):
        notes.append(f"{counted(len(table) - len(tested), 'pair')} had too few events to tell.")
    if differ.empty:
        sentence = "No two layers link different nodes by more than chance would."
        return Answer(sentence, False, tuple(notes), table)
    furthest = furthest_apart(table)
    apart = "" if np.isnan(furthest.distance) else f", at a distance of {furthest.distance:.2f}"
    if len(table) == 1:
        sentence = f"{_both(furthest)} link different nodes{apart}."
    else:
        sentence = (
            f"Of {counted(len(tested), 'pair')} of layers, "
            f"{len(differ):,} {'links' if len(differ) == 1 else 'link'} different nodes. "
            f"Furthest apart are {_both(furthest)}{apart}."
        )
    if len(alike):
        pairs = [_both(row) for row in alike.sort_values("distance")[:3].itertuples()]
        notes.insert(0, f"No difference was found between {'; '.join(pairs)}.")
    return Answer(sentence, True, tuple(notes), table)


def furthest_apart(table: pd.DataFrame) -> Any:
    """Of the pairs of layers that differ, or else of all, the row with the largest distance."""
    ranked = table.assign(differ=table.q_value < LEVEL)
    return next(ranked.sort_values(["differ", "distance"], ascending=False).itertuples())


def _both(row: Any) -> str:
    return f"{quoted(row.layer_a)} and {quoted(row.layer_b)}"


def forecast(survey: "Survey") -> Answer:
    if short := _too_short(survey):
        return short
    result = survey.backtest
    perplexity, over_popularity = result.scores.perplexity, result.gains.loc["popularity"]
    ours, popular = (words.amount(perplexity[name]) for name in ("forecast", "popularity"))
    what = "partner and layer" if result.histogram.L > 1 else "partner"
    found = bool(over_popularity.low > 1 and over_popularity.gain > CLEAR_GAIN)
    sentence = (
        ("Partners can be forecast." if found else "No forecast of partners is clearly of use.")
        + f" Guessing a source's next {what} is like choosing among {ours} with the forecast, and "
        f"among {popular} by popularity alone."
    )
    notes = [
        f"Those are perplexities on the last {counted(len(result.bins), 'bin')}, each forecast "
        "from the bins before it.",
        f"{result.verdict.splitlines()[0]} History repeats each pair's own past.",
    ]
    if result.by_source.query("method == 'forecast'").new_partners.sum() >= FEWEST_NEW:
        new = result.scores.new_in_top_ten
        notes.append(
            f"Its top ten for each source holds {new['forecast']:.0%} of the new partners, and "
            f"popularity's holds {new['popularity']:.0%}."
        )
    if not np.isnan(result.coverage):
        notes.append(f"Its 90% intervals held {result.coverage:.0%} of the busy nodes' totals.")
    return Answer(sentence, found, tuple(notes), result.scores)


def _too_short(survey: "Survey") -> Answer | None:
    """The answer to any question about time, if too few bins have events."""
    filled = np.count_nonzero(survey.histogram.sent.sum(axis=1))
    if filled >= FEWEST_BINS:
        return None
    return too_little(f"this needs {FEWEST_BINS} bins with events, and the log has {filled}")


def _verb(side: str, survey: "Survey") -> str:
    return "took part in" if survey.histogram.is_undirected else VERBS[side]


@contextmanager
def _saying_it_ourselves() -> Iterator[None]:
    """Silence the warning that there is too little to test, since the answer will say so."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*too few bins or events to tell", UserWarning)
        yield
