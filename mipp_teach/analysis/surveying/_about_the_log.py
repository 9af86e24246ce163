"""The first three answers: what was read, what kind of network it is, and how well it is fitted."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..._numerics.summaries import FEWEST_PAIRS, by_reason, counted
from ..selection import FEWEST_EVENTS
from . import _words as words
from .answer import Answer, too_little

if TYPE_CHECKING:
    from .survey import Survey

NOTABLE = 0.05  # a smaller share of repeated rows, or of loops, is not worth a note
SELDOM_MUTUAL = 0.05  # of the pairs: messages and journeys are answered far more often


def read(survey: "Survey") -> Answer:
    log, hist = survey.as_read, survey.histogram
    first, last = (words.moment(time, hist.edges) for time in (log.time.min(), log.time.max()))
    sentence = (
        f"{counted(len(log), 'event')}{f' from {log.name}' if log.name else ''}, among "
        f"{counted(log.N, 'node')} in {counted(log.L, 'layer')}, "
        + (f"all at {first}." if first == last else f"from {first} to {last}.")
    )
    size = "equal length" if survey.width is None else words.length(survey.width)
    notes = [f"They are counted in {counted(hist.M, 'bin')} of {size}.", *survey.notes]
    if log.left_out is not None:
        reasons = by_reason(log.left_out["reason"].value_counts().to_dict())
        notes.append(f"The file had {counted(len(log.left_out), 'row')} left out: {reasons}.")
    if log.weight is not None:
        notes.append(f"They come from {counted(len(log.time), 'row')}, each with a count.")
    columns = {name: getattr(log, name) for name in ("source", "target", "layer", "time")}
    if (repeated := pd.DataFrame(columns).duplicated().mean()) > NOTABLE:
        notes.append(
            f"{repeated:.0%} of the rows repeat another exactly. Each is counted, so if they are "
            "mere copies, drop them from the file."
        )
    if (loops := survey.links.totals.trace() / len(log)) > NOTABLE:
        notes.append(f"{loops:.0%} of the events go from a node to itself. Those are counted too.")
    notes += [note[:1].upper() + note[1:].rstrip(".") + "." for note in log.notes]
    bins = {"start": hist.edges[:-1], "end": hist.edges[1:], "events": hist.sent.sum(axis=1)}
    return Answer(sentence, True, tuple(notes), pd.DataFrame(bins))


def kind(survey: "Survey") -> Answer:
    links, hist = survey.links, survey.histogram
    pairs = counted(links.pairs, "pair")
    twice = "From here on an event counts twice, once from each end."
    if survey.mirrored:
        sentence = f"Undirected, it seems: its {pairs} are written in the order of their names."
        return Answer(sentence, True, (twice, "If the direction is real, pass guess=False."))
    if links.pairs == 0:
        return too_little("every event goes from a node to itself")
    if hist.is_undirected:
        sentence = f"Undirected: among its {pairs}, every event is there in both directions."
        return Answer(sentence, True, ("So an event counts twice, in the total above too.",))
    if hist.is_bipartite:
        return Answer(
            f"Two kinds of node: {counted(links.sends.sum(), 'source')} and "
            f"{counted(links.receives.sum(), 'target')}, and none is both.",
            True,
        )
    sentence = (
        f"Directed: of the {pairs} that are in touch, {links.mutual:.0%} have events both ways."
    )
    if links.pairs >= FEWEST_PAIRS and links.mutual < SELDOM_MUTUAL:
        advice = (
            "That is very few. If the events have no direction, use .undirected(). If sources and "
            "targets are two kinds of thing that share their numbers, read with bipartite=True."
        )
        return Answer(sentence, True, (advice,))
    return Answer(sentence, True)


def described(survey: "Survey") -> Answer:
    if survey.histogram.total < FEWEST_EVENTS:
        return too_little(f"a fit cannot be judged on under {FEWEST_EVENTS} events")
    report, choice, d = survey.report, survey.dimension, survey.fit.d
    sentence = (
        f"With {counted(d, 'dimension')}, the positions account for {report.described:.0%} of "
        "the events."
    )
    notes, signal = [], choice is None or choice.outcome != "no signal"
    if choice is not None and not signal:
        sentence += f" But they do not predict {choice.held_out} that were hidden from the fit."
        notes.append("The answers about change rest mostly on the counts, and can still be read.")
    elif choice is not None:
        enough = "More might do better." if choice.outcome == "at the limit" else ""
        notes.append(
            f"They also predict {choice.held_out} that were hidden from the fit. "
            + (enough or f"For that, d = {choice.best} would do.")
        )
    if len(report.unreached):
        names = words.in_a_row([words.quoted(node) for node in report.unreached])
        notes.append(f"They miss these busy sources, whose positions mean little: {names}.")
    if np.isfinite(report.misfit):
        notes.append(
            "That share compares each source's total. On single pairs and bins the squared errors "
            f"are {words.amount(report.misfit)} times those of Poisson noise."
        )
    return Answer(sentence, signal, tuple(notes), report.by_source)
