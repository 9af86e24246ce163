"""A Sphinx extension that makes each lesson's explorers and exercises work on a plain page."""

import inspect
import json
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_markdown_cell
from site_frames import FOLDER, LISTING

from mipp_teach.classroom.appearances import exercise_in, explorer_in
from mipp_teach.exercises import Exercise, Prediction


def setup(app: Any) -> None:
    app.connect("source-read", rewrite)


def rewrite(app: Any, page: str, source: list[str]) -> None:
    if page.startswith("notebooks/"):
        notebook = nbformat.reads(source[0], 4)
        notebook.cells = [new for cell in notebook.cells for new in for_the_site(cell, app.outdir)]
        source[0] = nbformat.writes(notebook)


def for_the_site(cell: Any, site: Path) -> Iterator[Any]:
    """The cells that stand for one of the notebook's."""
    if cell.cell_type != "code":
        yield cell
        return
    _pass_on_alt_text(cell)
    exercise, is_attempt = exercise_in(cell.source)
    if name := explorer_in(cell.source):
        yield cell  # its still is what a reader without scripts sees
        yield new_markdown_cell(_listing(name, site))
    elif exercise is None:
        yield cell
    elif isinstance(exercise, Prediction):
        if not is_attempt:
            yield new_markdown_cell(prediction(exercise))
    elif is_attempt:
        cell.outputs = []  # they ask the reader to run the cell
        yield cell
        yield new_markdown_cell(
            f"*Your function is checked in the notebook.*\n\n{help_for(exercise)}"
        )
    else:
        yield new_markdown_cell(exercise.statement())


def prediction(exercise: Prediction) -> str:
    """The question, and options that each unfold the reply of `check`. It needs no script."""
    parts = ['<div class="prediction">', Exercise.statement(exercise)]
    for letter, option in zip(exercise.letters, exercise.options, strict=True):
        reply = exercise.check(letter)._repr_html_()
        # Of the details that share a name, the browser keeps only one open.
        attributes = f'class="option" name="{escape(exercise.title)}"'
        parts.append(_folded(f"({letter}) {option}", reply, attributes))
    return "\n\n".join([*parts, help_for(exercise), "</div>"])


def help_for(exercise: Exercise) -> str:
    hints = [
        _folded(f"Hint {number} of {len(exercise.hints)}", inspect.cleandoc(hint))
        for number, hint in enumerate(exercise.hints, start=1)
    ]
    return "\n\n".join([*hints, _folded("Solution", exercise.solution().text)])


def _folded(summary: str, body: str, attributes: str = 'class="help"') -> str:
    """Blank lines round the two texts let them be read as Markdown."""
    return f"<details {attributes}><summary>\n\n{summary}\n\n</summary>\n\n{body}\n\n</details>"


def _listing(name: str, site: Path) -> str:
    listing = json.loads((site / FOLDER / name / LISTING).read_text())
    text = json.dumps(listing | {"folder": f"../{FOLDER}/{name}"})
    text = text.replace("<", "\\u003c")  # so that no caption can end the element
    return f'<script type="application/json" class="explorer-frames">{text}</script>'


def _pass_on_alt_text(cell: Any) -> None:
    """Put a picture's alt text where myst-nb looks for it."""
    for output in cell.outputs:
        if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
            cell.metadata.mystnb = {"image": {"alt": alt}}
