"""Problem sheets and their answers, made from the lessons' exercises and a student's id."""

import hashlib
import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from textwrap import indent
from typing import Any

import nbformat
import numpy as np
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from .. import exercises
from .._numerics import arguments
from ..exercises.exercise import Exercise, Prediction, Task

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def by_lesson() -> dict[int, list[Exercise]]:
    """Each lesson's exercises, in the order of their module."""
    names = sorted(m.name for m in iter_modules(exercises.__path__) if m.name.startswith("lesson_"))
    modules = [import_module(f"{exercises.__name__}.{name}") for name in names]
    return {
        int(m.__name__[-2:]): [e for name, e in vars(m).items() if name in m.__all__]
        for m in modules
    }


def write(kind: str, student: str, lessons: list[int] | None, folder: Path) -> Path:
    """Write `sheet_ID.ipynb` or `answers_ID.ipynb`. An existing file is never replaced."""
    student = student.strip().lower()
    if not re.fullmatch(r"\w[\w.@+-]{0,63}", student):
        raise ValueError(f"ID must be 1 to 64 letters, digits or . _ @ + -; got {student!r}.")
    notebook = new_notebook(metadata={"kernelspec": KERNEL})
    notebook.cells = list(_cells(student, lessons, answers=kind == "answers"))
    path = folder / f"{kind}_{student}.ipynb"
    if path.exists():
        raise FileExistsError(f"Kept {path}, which exists already. Move it away to get a new one.")
    folder.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
    return path


def _cells(student: str, lessons: list[int] | None, answers: bool) -> Iterator[Any]:
    available = by_lesson()
    for lesson in lessons or ():
        arguments.one_of("lessons", lesson, available)
    title = "Answers" if answers else "Problem sheet"
    task = "" if answers else "Replace each `...`, run every cell, and hand in this notebook."
    yield new_markdown_cell(f"# {title} for `{student}`\n\n{task}")
    yield new_code_cell("import numpy as np\n\nimport mipp_teach as mt")
    for lesson in sorted(set(lessons or available)):
        for number, exercise in enumerate(available[lesson], 1):
            # The data depends on the student and the exercise, and not on what else is set.
            digest = hashlib.sha256(f"{student}/{exercise.title}".encode()).digest()
            rng = np.random.default_rng(list(digest))
            if isinstance(exercise, Prediction):
                exercise = _shuffled(exercise, rng)
            yield new_markdown_cell(f"## Question {lesson}.{number}\n\n{exercise.statement()}")
            if isinstance(exercise, Task):
                yield from _task_cells(exercise, exercise.inputs(rng), answers)
            elif answers:
                yield new_markdown_cell(exercise.solution().text)
            else:
                yield new_markdown_cell("*Your choice, and your reason:* ...")


def _task_cells(task: Task, data: dict[str, Any], answers: bool) -> Iterator[Any]:
    # The data has a name of its own, so that no other question, and no attempt, can change it.
    variable = f"{task.answer.__name__}_data"
    given = "".join(f"{name}={_literal(value)},\n" for name, value in data.items())
    call = f"{task.answer.__name__}(**{variable})"
    yield new_code_cell(f"# Your data\n{variable} = dict(\n{indent(given, '    ')})")
    if answers:
        with np.printoptions(precision=4, suppress=True, legacy="1.25"):
            result = f"For this data, `{call}` gives:\n\n```\n{task.answer(*data.values())!r}\n```"
        yield new_markdown_cell(f"{task.solution().text}\n\n{result}")
        return
    if task.kind == "derivation":
        yield new_markdown_cell("*Your derivation:* ...")
    yield new_code_cell(f"{task.signature()}\n    return ...\n\n\n{call}")


def _shuffled(prediction: Prediction, rng: np.random.Generator) -> Prediction:
    options = list(prediction.options.items())
    order = rng.permutation(len(options)).tolist()
    right = prediction.letters[order.index(prediction.letters.index(prediction.right))]
    return replace(prediction, options=dict(options[k] for k in order), right=right)


def _literal(value: Any) -> str:
    """Python source for a number or an array."""
    if isinstance(value, np.ndarray):
        digits = np.array2string(
            value, 100, separator=", ", floatmode="unique", threshold=sys.maxsize
        )
        return f"np.array(\n{digits}\n)" if "\n" in digits else f"np.array({digits})"
    return repr(value.item() if isinstance(value, np.generic) else value)
