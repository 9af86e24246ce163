"""Account for every row of a text file or a sheet.

A row that is not blank is an event, a title, a header or a comment, or is left out with a reason.
Any other is an error that names it. `Layout.kind_of` is the whole of that rule.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from statistics import mode
from typing import Any

import pandas as pd

from ..._numerics.arguments import preview
from .columns import CLOCK, Wanted, fold, locate, names_in

Row = list[str]  # the cells of a row, without their quotes and outer spaces
MOST_STAMP_CELLS = 6  # day, month, year, clock, AM or PM, and offset
HEAD_ROWS = 100  # the header must be among these
BLANK, TITLE, HEADER, COMMENT, EVENT = "blank", "title", "header", "comment", "event"
ESSENTIALS = ("source", "target", "time")

NULLS = ["", "NULL", "null", "\\N", "#N/A"]  # as databases and spreadsheets write a missing value
NO_VALUE = [
    "",
    "na",
    "n/a",
    "nan",
    "nat",
    "null",
    "\\n",
    "#n/a",
]  # for a time or a count, in any case
MARKS = ("#", "%")  # a comment begins with one, but so may a name such as #jazz
BARE_MARK = r"[#%]+(?:\s|$)"
LIKE_A_TIME = re.compile(r"[-+]?[.,]?\d|[A-Za-z]{3,9}[.,]? .*\d")
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = rf"\d+[-/.]\w+[-/.]\d+|\d{{8}}|\d\d? {MONTH} \d{{4}}|{MONTH} \d\d?,? \d{{4}}"
STAMP = re.compile(rf"(?:{DATE})(?:[ T]{CLOCK}(?: ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d))?)?")


@dataclass(frozen=True)
class Layout:
    """Where a table's events are."""

    header: list[Any]  # the columns' names, or else their positions
    found: dict[str, int]  # the position of each role
    start: int  # how many rows lie above the events
    width: int  # the cells in a row
    delimited: bool  # whether it is text, where one cell too many shifts the others
    header_row: Row | None  # the header as it is written
    time_cells: int = 1  # where spaces separate the cells, a date and its clock take several

    def kind_of(self, row: Row, number: int, above: bool) -> str:
        """BLANK, TITLE, HEADER, COMMENT or EVENT, or else the reason to leave the row out."""
        if not any(row):
            return BLANK
        if _trimmed(row) == self.header_row:  # also where files were joined end to end
            return HEADER
        source, target, time = _essentials(row, self.found)
        complete = self.reads_as_event(row)
        if re.match(BARE_MARK, row[0]):
            return "a comment mark" if complete and not above else COMMENT
        if row[0].startswith(MARKS) and len(row) != self.width and not LIKE_A_TIME.match(time):
            return COMMENT
        if above:
            return "a place above the header" if complete else TITLE
        if source != target and {source, target, time} <= set(self.header_row or []) - {""}:
            raise ValueError(
                f"data must hold one table; got another header, {preview(_trimmed(row))}, in row "
                f"{number}. Split the file there."
            )
        if self.delimited and len(_trimmed(row)) > self.width:
            extra = next(k for k in range(self.width, len(row)) if row[k])
            raise ValueError(
                f"Each row must have at most {self.width} fields; got {row[extra]!r} as field "
                f"{extra + 1} of row {number}. If a value holds the separator, put it in quotes. "
                "If the header lacks a name, add it. If another table begins there, split the file."
            )
        return EVENT if source or target else "no source"

    def reads_as_event(self, row: Row) -> bool:
        return _reads_as_event(row, self.found)


def find_layout(head: list[Row], wanted: Wanted, sep: str | None) -> Layout:
    """Work out a table's layout from its first rows. A sheet has no `sep`."""
    names = names_in(wanted)
    if names:  # the first row with most of the names; failing that, the first of the fullest
        shared = [len(names & {*map(fold, row), fold(_unmarked(row))}) for row in head]
        scores = shared if any(shared) else [len(_trimmed(row)) for row in head]
        start, has_header = scores.index(max(scores)) + 1, True
    else:
        start, has_header = _first_event(head, wanted, sep)
    body = _uncommented(head[start:]) or [row for row in head[start:] if any(row)]
    widest = max(map(len, body or head))
    header_row = _trimmed(head[start - 1]) if has_header else None
    header: list[Any] = _names_of_columns(header_row, body, names, sep) if header_row else []
    if not (header and sep):
        header += range(len(header), widest)
    found = locate(header, wanted)
    layout = Layout(header, found, start, len(header), sep is not None, header_row)

    if sep == " " and "clock" not in found:
        after = range(found["time"] + 1, found["time"] + _cells_of_stamp(body, found["time"]))
        if not any(
            k in found.values() or (has_header and header[k : k + 1] != [""]) for k in after
        ):
            layout = replace(layout, time_cells=1 + len(after))
    if has_header:
        return replace(layout, width=widest) if _ends_in_a_vector(body, layout) else layout
    # A stray separator shifts the cells after it. Unless that spoils the time, only the row's
    # length shows it.
    if sep and body and found["time"] < max(found.values()):
        return replace(layout, width=max(mode(map(len, body)), max(found.values()) + 1))
    return layout


def _first_event(head: list[Row], wanted: Wanted, sep: str | None) -> tuple[int, bool]:
    """With columns given by position: the rows above the events, and whether one is a header."""
    found = locate(range(max(map(len, head))), wanted)
    rows = {k: row for k, row in enumerate(head) if any(row) and not re.match(BARE_MARK, row[0])}
    cells = {k: _essentials(row, found) for k, row in rows.items()}
    first = next((k for k in rows if _reads_as_event(rows[k], found)), None)
    if first is None:  # the times are in some form of their own
        first = next((k for k in rows if all(cells[k]) and re.search(r"\d", cells[k][2])), 0)
    elif rows[first] == [str(k) for k in range(len(rows[first]))]:
        return first + 1, True  # pandas writes this header for columns with no names
    ends = Counter(
        name for source, target, _ in cells.values() for name in {source, target} if name
    )
    above = [k for k in rows if k < first]
    for k in reversed(above):
        source, target, time = cells[k]
        names_nodes = max(ends[source], ends[target]) > sum(row == rows[k] for row in head)
        width = len(rows.get(first, rows[k])) if sep == " " else max(found.values()) + 1
        if _is_a_word(time) and not names_nodes and len(_trimmed(rows[k])) >= width:
            return head.index(rows[k]) + 1, True
    # Rows just above the first whole event are events too, if they lack only one thing.
    for k in reversed(above):
        time = cells[k][2]
        prose = len(rows[k]) <= max(found.values()) or _is_a_word(time)  # cut at its spaces
        if sum(map(bool, cells[k])) < 2 or (sep == " " and prose):
            break
        first = k
    return first, False


def _is_a_word(cell: str) -> bool:
    """Whether a cell is neither like a time nor missing."""
    return cell.lower() not in NO_VALUE and not LIKE_A_TIME.match(cell)


def _names_of_columns(row: Row, body: list[Row], names: set[str], sep: str | None) -> Row:
    """The header's cells, lined up with those below."""
    header, widest = _trimmed(row), max(map(len, body), default=0)
    if header[0].startswith(MARKS) and fold(header[0]) not in names:
        only_a_mark = sep in (" ", "\t") and widest < len(header)  # as in "#fields ts uid"
        header = header[1:] if only_a_mark else [_unmarked(row) or header[0], *header[1:]]
    k = 0
    while sep == " " and k < len(header) < widest:  # one name may head a date and its clock
        cells = _cells_of_stamp(body, k)
        header[k + 1 : k + 1] = [""] * (cells - 1)
        k += cells
    return header


def _cells_of_stamp(body: list[Row], k: int) -> int:
    """How many cells a time such as 31 Jan 2024 8:30 PM takes, if one begins at position k."""
    lengths = (
        n
        for row in body
        for n in range(2, min(len(row) - k, MOST_STAMP_CELLS) + 1)
        if STAMP.fullmatch(" ".join(row[k : k + n]))
    )
    return max(lengths, default=1)


def _ends_in_a_vector(body: list[Row], layout: Layout) -> bool:
    """Whether the last name heads a run of decimals that we do not need, such as features."""
    last, lengths = layout.width - 1, set(map(len, body))
    if last in layout.found.values() or len(lengths) != 1 or max(lengths) <= layout.width:
        return False
    if lengths == {layout.width + 1} and len({row[0] for row in body}) == len(body):
        return False  # R writes a name before each row, and gives that column no header
    values = [cell for row in body for cell in row[last:]]
    numbers = all(re.fullmatch(r"[-+\d.eE]+", value) for value in values)
    return numbers and any("." in value for value in values)


def guess_columns(head: list[Row], sep: str | None) -> pd.DataFrame:
    """The first rows under their likeliest header, before anyone has said which are wanted."""
    width = mode([len(_trimmed(row)) for row in _uncommented(head)[::-1]] or [0])
    timed = [any(map(LIKE_A_TIME.match, row)) and len(_trimmed(row)) >= width for row in head]
    first = next(
        (k for k, row in enumerate(head) if timed[k] and not re.match(BARE_MARK, row[0])), 1
    )
    body = [row for row in head[first:] if any(row) and not re.match(BARE_MARK, row[0])]
    widest = max((len(_trimmed(row)) for row in body), default=width)
    above = [_names_of_columns(row, body, set(), sep) for row in head[:first] if any(row)]
    above = [row for row in above if not re.match(BARE_MARK, row[0]) or len(row) == widest]
    headers = [row for row in above if sum(map(_is_a_word, row)) >= max(3, width / 2)]
    header = min(headers, key=lambda row: abs(len(row) - widest), default=[])
    header = [*header, *range(len(header), widest)]
    return pd.DataFrame([(row + [""] * len(header))[: len(header)] for row in body], None, header)


def _essentials(row: Row, found: dict[str, int]) -> list[str]:
    """A row's source, target and time."""
    return [row[k] if k < len(row) else "" for k in map(found.__getitem__, ESSENTIALS)]


def _reads_as_event(row: Row, found: dict[str, int]) -> bool:
    source, target, time = _essentials(row, found)
    timed = LIKE_A_TIME.match(time) or _cells_of_stamp([row], found["time"]) > 1
    return bool(source and target and timed)


def _uncommented(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if any(row) and not row[0].startswith(MARKS)]


def _unmarked(row: Row) -> str:
    return row[0].lstrip("#% ") if row else ""


def _trimmed(row: Row) -> Row:
    """A row without the empty cells at its end."""
    return row[: max((k + 1 for k, cell in enumerate(row) if cell), default=0)]
