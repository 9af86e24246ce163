"""Find the wanted columns in a table, and the row of a file that names them."""

import re
import unicodedata
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import pandas as pd

from .._numerics.arguments import preview

Wanted = dict[str, Any]  # from "source", "target", "layer" and "time" to a name or a position
Table = dict[str, pd.Series]  # from the same to a column
HEAD_ROWS = 100  # the header must be among these
LIKE_A_TIME = re.compile(r"\s*([-+]?[.,]?\d|[A-Za-z]{3,9}[.,]? .*\d)")


def fold(name: Any) -> str:
    """A name without its case and its spacing."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def is_position(column: Any) -> bool:
    return isinstance(column, Integral) and not isinstance(column, bool)


def names_in(wanted: Wanted) -> set[str]:
    return {fold(column) for column in wanted.values() if isinstance(column, str)}


def locate(header: Sequence[Any], wanted: Wanted) -> dict[str, int]:
    """The position of each wanted column. One given as `...` is used if the header has it.

    If none is wanted, all of them, as a preview.
    """
    if not wanted:
        return {str(k): k for k in range(len(header))}
    found: dict[str, int] = {}
    for role, column in wanted.items():
        name: Any = role if column is ... else column
        if is_position(name):
            if not 0 <= name < len(header):
                raise ValueError(
                    f"{role} must be a column's name, or its position from 0 to "
                    f"{len(header) - 1}; got {name}. The columns are {preview(header, 40)}."
                )
            found[role] = int(name)
            continue
        matches = [k for k, label in enumerate(header) if label == name]
        matches = matches or [k for k, label in enumerate(header) if fold(label) == fold(name)]
        if len(matches) > 1:
            raise ValueError(
                f"{role} must name one column; got {name!r}, which names those at positions "
                f"{matches}. Give the position instead."
            )
        if matches:
            found[role] = matches[0]
        elif column is not ...:
            raise ValueError(
                f"{role} must be one of the columns {preview(header, 40)}; got {name!r}. "
                f"If there is no header, give a position, such as {role}=0."
            )
    for role, k in found.items():
        if (first := next(other for other in found if found[other] == k)) != role:
            raise ValueError(
                f"{first} and {role} must be different columns; got {header[k]!r} for both."
            )
    return found


def take(body: pd.DataFrame, header: list[Any], found: dict[str, int], skipped: int) -> Table:
    """The columns that were found, with their names and the numbers of their rows in the file."""
    body.index = pd.RangeIndex(skipped + 1, skipped + 1 + len(body), name="row")
    return {role: body[k].rename(header[k]) for role, k in found.items()}


def find_header(rows: list[list[str]], wanted: Wanted) -> tuple[list[Any], int]:
    """The names of the columns, and how many of a file's first `rows` lie above its data."""
    names = names_in(wanted)
    if names or not wanted:
        # The row with most of the names; failing that, the first of the fullest rows.
        scores = [(len(names & set(map(fold, row))), len(_trimmed(row))) for row in rows]
        k = scores.index(max(scores))
        return _trimmed(rows[k]), k + 1

    # With positions alone, the data begins at the first row that holds a time.
    width = max(map(len, rows))
    numbered = list(range(width))
    found = locate(numbered, wanted)
    cells = [[cell.strip() for cell in row] + [""] * width for row in rows]
    times = [row[found["time"]] for row in cells]
    ends = [bool(row[found["source"]] and row[found["target"]]) for row in cells]
    start = next((k for k, t in enumerate(times) if ends[k] and LIKE_A_TIME.match(t)), 1)
    if start < len(rows) and cells[start][:width] == list(map(str, numbered)):
        return numbered, start + 1  # the header that pandas writes for columns with no names
    for k in reversed(range(start)):
        if times[k] and not LIKE_A_TIME.match(times[k]):
            return cells[k][:width], k + 1
    # With no header, earlier rows are events with an empty field, or else titles and comments.
    events = [k for k in range(start) if any(cells[k][1:]) and cells[k][0][:1] not in ("#", "%")]
    return numbered, min(events, default=start)


def uncommented(header: list[Any], body: list[list[str]], wanted: Wanted, sep: str) -> list[Any]:
    """A header without the mark that makes it a comment, as in "# source target time"."""
    if (
        not header
        or not str(header[0]).startswith(("#", "%"))
        or fold(header[0]) in names_in(wanted)
    ):
        return header
    if first := header[0].lstrip("#% "):
        return [first, *header[1:]]
    # A mark on its own may instead head a column of row numbers.
    widths = [len(_trimmed(row)) for row in body if row and not row[0].startswith(("#", "%"))]
    return header[1:] if sep == " " and max(widths, default=0) < len(header) else header


def _trimmed(row: list[str]) -> list[str]:
    """A row without its stray spaces, or the empty cells at its end."""
    cells = [cell.strip() for cell in row]
    return cells[: max((k + 1 for k, cell in enumerate(cells) if cell), default=0)]
