"""Account for every row of a text file or a sheet.

A row that is not blank is an event, a title, a header or a comment, or is left out with a reason.
Any other is an error that names it. `Layout.kind_of` judges each row by itself, and `misfits` then
holds a doubtful event against the rows around it.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..._numerics.arguments import preview
from .columns import CLOCK

Row = list[str]  # the cells of a row, without their quotes and outer spaces
HEAD_ROWS = 100  # the header must be among these
BLANK, TITLE, HEADER, COMMENT, EVENT = "blank", "title", "header", "comment", "event"

# How databases and spreadsheets write a missing value, or a formula that failed.
NULLS = {"", "NULL", "null", "\\N", "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!"}
NO_VALUE = {"na", "n/a", "nan", "nat", *map(str.lower, NULLS)}  # for a time or a count, in any case
MARKS = ("#", "%")  # a comment begins with one, but so may a name such as #jazz
COMMENT_MARK = re.compile(r"[#%]+(?:\s|$)")  # no name begins like this

LIKE_A_TIME = re.compile(r"[-+]?[.,]?\d|[A-Za-z]{3,9}[.,]? .*\d")  # a number, or Jan 31 2024
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = rf"\d+[-/.]\w+[-/.]\d+|\d{{8}}|\d\d? {MONTH} \d{{4}}|{MONTH} \d\d?,? \d{{4}}"
ZONE = r"Z|UTC|GMT|[-+]\d\d:?\d\d"
STAMP = re.compile(rf"(?:{DATE})(?:[ T]{CLOCK}(?: ?(?:{ZONE}))?)?")
MOST_STAMP_CELLS = 6  # day, month, year, clock, AM or PM, and zone


@dataclass(frozen=True)
class Layout:
    """Where a table's events are."""

    header: list[Any]  # the columns' names, or else their positions
    found: dict[str, int]  # the position of each role
    start: int  # how many rows lie above the events
    width: int  # the cells in a row
    sep: str | None  # None for a sheet, whose cells cannot shift
    header_row: Row | None  # the header as it is written
    time_cells: int  # where spaces separate the cells, a date and its clock take several

    def kind_of(self, row: Row, number: int, above: bool) -> str:
        """BLANK, TITLE, HEADER, COMMENT or EVENT, or else the reason to leave the row out."""
        filled = trimmed(row)
        if not filled:
            return BLANK
        source, target, time = essentials(row, self.found)
        if filled == self.header_row and (above or not time.isdecimal()):
            return HEADER  # it comes again where files were joined end to end
        if row[0].startswith(MARKS):
            if COMMENT_MARK.match(row[0]):
                return "a comment mark" if self.reads_as_event(row) and not above else COMMENT
            if len(row) != self.width and not LIKE_A_TIME.match(time):
                return COMMENT
        if above:
            return "a place above the header" if self.reads_as_event(row) else TITLE
        if source != target and self.header_words.issuperset((source, target, time)):
            raise ValueError(
                f"data must hold one table; got another header, {preview(filled)}, in row "
                f"{number}. Split the file there."
            )
        if self.sep and len(filled) > self.width:
            extra = next(k for k in range(self.width, len(row)) if row[k])
            raise ValueError(
                f"Each row must have at most {self.width} fields; got {row[extra]!r} as field "
                f"{extra + 1} of row {number}. If a value holds the separator, put it in quotes. "
                "If the header lacks a name, add it. If another table begins there, split the file."
            )
        return EVENT if source or target else "no source"

    def reads_as_event(self, row: Row) -> bool:
        return reads_as_event(row, self.found)

    @cached_property
    def header_words(self) -> set[str]:
        """The names by which to know another header. Digits, as in 0,1,2, could be an event."""
        return {name for name in self.header_row or [] if name and not name.isdecimal()}

    @property
    def positions(self) -> list[int]:
        """The columns to read. The first is among them, as it shows comments."""
        time = self.found["time"]
        return sorted({0, *self.found.values(), *range(time, time + self.time_cells)})


def reads_as_event(row: Row, found: dict[str, int]) -> bool:
    source, target, time = essentials(row, found)
    timed = LIKE_A_TIME.match(time) or cells_of_stamp([row], found["time"]) > 1
    return bool(source and target and timed)


def essentials(row: Row, found: dict[str, int]) -> Row:
    """A row's source, target and time."""
    places = found["source"], found["target"], found["time"]
    return [row[k] if k < len(row) else "" for k in places]


def cells_of_stamp(rows: list[Row], k: int) -> int:
    """How many cells a time such as 31 Jan 2024 8:30 PM takes, if one begins at position k."""
    lengths = (
        n
        for row in rows
        for n in range(2, min(len(row) - k, MOST_STAMP_CELLS) + 1)
        if STAMP.fullmatch(" ".join(row[k : k + n]))
    )
    return max(lengths, default=1)


def trimmed(row: Row) -> Row:
    """A row without the empty cells at its end."""
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]
