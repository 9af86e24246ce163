"""What a survey gives for each of its questions."""

import textwrap
from dataclasses import dataclass
from html import escape
from typing import Any

import pandas as pd

LINE_WIDTH = 96  # characters, in print


@dataclass(frozen=True, eq=False, repr=False)
class Answer:
    """One question of a `Survey`, answered. As the last line of a cell it shows its picture too.

    Attributes
    ----------
    sentence : str
    found : bool or None
        Whether there was anything to find. None if the log is too small to tell.
    notes : tuple of str
        What to bear in mind, and what to try next.
    table : DataFrame or None
        The whole result, as the function that does the work gives it.
    highlights : DataFrame or None
        The few rows that are shown under the sentence.
    topic, question : str
        The attribute of the survey that holds this answer, and what it asks.
    """

    sentence: str
    found: bool | None
    notes: tuple[str, ...] = ()
    table: pd.DataFrame | None = None
    highlights: pd.DataFrame | None = None
    topic: str = ""
    question: str = ""
    survey: Any = None

    def plot(self, *, ax: Any = None) -> Any:
        """The picture. See `plots.answer`."""
        from ...plots.surveys import answer

        return answer(self, ax=ax)

    def __repr__(self) -> str:
        parts = [wrapped(self.sentence), *(wrapped(note, "- ") for note in self.notes)]
        if self.highlights is not None:
            parts.append(self.highlights.to_string(index=False))
        return "\n".join(parts)

    def _repr_html_(self) -> str:
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        table = "" if self.highlights is None else html_table(self.highlights)
        return plain_html(f"<p><b>{escape(self.sentence)}</b></p><ul>{notes}</ul>{table}")

    def _ipython_display_(self) -> None:
        from ...plots.surveys import show

        show(self)


def too_little(reason: str) -> Answer:
    """The answer where there is no more to say, and nothing to draw."""
    return Answer(f"Too little to tell: {reason}.", None)


def wrapped(text: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(
        text, LINE_WIDTH, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False
    )


def html_table(table: pd.DataFrame) -> str:
    """Every cell in full, where pandas would cut long ones short."""

    def row(cells: Any, tag: str) -> str:
        start = f'<{tag} style="text-align: left">'
        return f"<tr>{''.join(f'{start}{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

    body = "".join(row(cells, "td") for cells in table.itertuples(index=False))
    head = row(table.columns, "th")
    return f'<table style="margin-left: 0"><thead>{head}</thead><tbody>{body}</tbody></table>'


def plain_html(html: str) -> str:
    """Keep dollar signs in names from being set as maths."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
