"""Where each explorer appears in the lessons, and the question that its lesson asks of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jupytext

from .. import exercises
from . import course

PREDICT = "**Predict:**"


@dataclass(frozen=True)
class Appearance:
    """One explorer in one lesson. All its text is Markdown."""

    name: str  # in `mipp_teach.explore`
    lesson: str  # the lesson's file name
    heading: str  # the lesson's title, such as "6. Rates"
    question: str  # empty if the lesson asks none
    prose: str  # the paragraph before the explorer, and the rest of its section's next cell


def appearances() -> list[Appearance]:
    """Every explorer of the course, in the order of the lessons."""
    return [found for lesson in course.lesson_names() for found in _in_lesson(lesson)]


def explorer_in(source: str) -> str | None:
    """The name of the explorer that a code cell shows, if it shows one."""
    call = re.fullmatch(r"mt\.explore\.([a-z]\w*)\(\)", _last_line(source))
    return call[1] if call else None


def exercise_in(source: str) -> tuple[exercises.Exercise | None, bool]:
    """The exercise that a code cell shows or checks, if any, and whether it checks it."""
    call = re.fullmatch(r"mt\.exercises\.(\w+)(\.check\(.*\))?", _last_line(source))
    return (getattr(exercises, call[1]), bool(call[2])) if call else (None, False)


def _last_line(source: str) -> str:
    return source.strip().rpartition("\n")[2].partition("#")[0].strip()


def _in_lesson(lesson: str) -> Iterator[Appearance]:
    cells = jupytext.read((course.notebooks() / lesson).with_suffix(".py")).cells
    heading = cells[0].source.partition("\n")[0].lstrip("# ")
    for before, cell, after in zip(cells, cells[1:], cells[2:], strict=False):
        if cell.cell_type == "code" and (name := explorer_in(cell.source)):
            lead_in = _lead_in(before)
            question = " ".join(lead_in[: lead_in.rfind("?") + 1].split())
            question = question[:1].upper() + question[1:]
            follow_up = after.source.partition("\n#")[0]
            yield Appearance(name, lesson, heading, question, f"{lead_in}\n\n{follow_up}")


def _lead_in(cell: Any) -> str:
    """What the cell before an explorer asks the reader to predict."""
    if cell.cell_type == "markdown":
        return cell.source.rpartition(PREDICT)[2] if PREDICT in cell.source else ""
    exercise, _ = exercise_in(cell.source)
    return exercise.question if isinstance(exercise, exercises.Prediction) else ""
