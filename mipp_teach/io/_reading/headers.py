"""Work out a table's layout from its first rows: where its header is, and where events begin."""

import re
from statistics import mode
from typing import Any

import pandas as pd

from .columns import Wanted, fold, locate, names_in
from .layout import (
    COMMENT_MARK,
    LIKE_A_TIME,
    MARKS,
    NO_VALUE,
    Layout,
    Row,
    cells_of_stamp,
    essentials,
    reads_as_event,
    trimmed,
)

MANY_ROWS = 20  # so many with numbers for names show that a line of words above them is no event


def find_layout(head: list[Row], wanted: Wanted, sep: str | None) -> Layout:
    """The layout that a table's first rows show. A sheet has no `sep`."""
    names = names_in(wanted)
    if names:
        start, has_header = _row_of_names(head, names) + 1, True
    else:
        start, has_header = _start_by_position(head, wanted, sep)
    body = _body(head[start:])
    header_row = trimmed(head[start - 1]) if has_header else None
    header: list[Any] = _lined_up(header_row, body, names, sep) if header_row else []
    if not (header and sep):
        header += range(len(header), max(map(len, body or head)))
    found = locate(header, wanted)

    time_cells = cells_of_stamp(body, found["time"]) if sep == " " and "clock" not in found else 1
    for k in range(found["time"] + 1, found["time"] + time_cells):
        if k in found.values() or (names and header[k : k + 1] != [""]):
            time_cells = 1  # the clock is a column in its own right

    width = len(header)
    if has_header and _ends_in_a_vector(body, width, found):
        width = len(body[0])
    elif not has_header and body and found["time"] < max(found.values()):
        # A stray separator would shift a name and not the time, so only the row's length shows it.
        width = max(mode(map(len, body)), max(found.values()) + 1)
    return Layout(header, found, start, width, sep, header_row, time_cells)


def first_table(head: list[Row], sep: str | None) -> pd.DataFrame:
    """The first rows under their header, before anyone has said which columns are wanted."""
    rows, header = _body(head), []
    if widths := [len(trimmed(row)) for row in reversed(rows) if sum(map(bool, row)) >= 3]:
        width = mode(widths)
        # To find the header, any column of numbers or dates can stand for the time.
        last = next(row for row in reversed(rows) if len(trimmed(row)) == width)
        timed = [k for k in [*range(2, width), 0, 1] if LIKE_A_TIME.match(last[k])]
        time = timed[0] if timed else width - 1
        source, target, *_ = sorted(set(range(width)) - {time}, key=lambda k: not last[k])
        layout = find_layout(head, {"source": source, "target": target, "time": time}, sep)
        rows, header = _body(head[layout.start :]), layout.header
    header = [*header, *range(len(header), max(map(len, rows), default=0))]
    return pd.DataFrame([row + [""] * (len(header) - len(row)) for row in rows], columns=header)


def _row_of_names(head: list[Row], names: set[str]) -> int:
    """The first row with most of the names. Failing that, the first of the fullest."""
    shared = [len(names & {*map(fold, row), fold(_unmarked(row))}) for row in head]
    scores = shared if any(shared) else [len(trimmed(row)) for row in head]
    return scores.index(max(scores))


def _start_by_position(head: list[Row], wanted: Wanted, sep: str | None) -> tuple[int, bool]:
    """How many rows lie above the events, and whether the last of them is a header."""
    found = locate(range(max(map(len, head))), wanted)
    rows = {k: row for k, row in enumerate(head) if any(row) and not COMMENT_MARK.match(row[0])}
    first = _first_whole_event(rows, found, sep)
    if head[first] == [str(k) for k in range(len(head[first]))]:
        return first + 1, True  # pandas writes this header for columns with no names

    # The header is the nearest row that fits, or the first comment that does, if no title follows.
    above = [k for k in range(first) if any(head[k])]
    unmarked = [k for k in above if not head[k][0].startswith(MARKS)]
    comments = [k for k in above if k > max(unmarked, default=-1)]
    body = _body(head[first:])
    for k in unmarked[::-1] + comments:
        if _is_header(head[k], rows, body, found, sep):
            return head.index(head[k]) + 1, True

    # Rows just above the first whole event are events too, if they lack only one thing.
    for k in reversed([k for k in rows if k < first]):
        cells = essentials(rows[k], found)
        prose = len(rows[k]) <= max(found.values()) or _is_a_word(cells[2])  # cut at its spaces
        if cells.count("") > 1 or (sep == " " and prose) or reads_as_event(rows[k], found):
            break
        first = k
    return first, False


def _first_whole_event(rows: dict[int, Row], found: dict[str, int], sep: str | None) -> int:
    cells = {k: essentials(row, found) for k, row in rows.items()}
    events = [k for k in rows if reads_as_event(rows[k], found)]
    if not events:  # the times are in some form of their own
        events = [k for k in rows if all(cells[k]) and re.search(r"\d", cells[k][2])]
    # Cut at its spaces, "Contacts of 2013" or "%3 3 3" reads as an event too.
    worded = [k for k in events if _has_no_numbered_node(*cells[k][:2])]
    numbered = events[len(worded) :]
    if sep == " " and len(numbered) >= MANY_ROWS and worded == events[: len(worded)]:
        return numbered[0]
    return events[0] if events else 0


def _has_no_numbered_node(source: str, target: str) -> bool:
    return source.startswith(MARKS) or not (source.isdecimal() or target.isdecimal())


def _is_header(
    row: Row, rows: dict[int, Row], body: list[Row], found: dict[str, int], sep: str | None
) -> bool:
    """Whether a row has a word above the times, a name for each column, and no node's name."""
    header = _lined_up(row, body, set(), sep)
    source, target, time = essentials(header, found)
    if row[0].startswith(MARKS):  # a comment has to fit exactly
        prose = sep == " " and COMMENT_MARK.match(header[0])
        fits = len(header) == max(map(len, body)) and not prose
    else:
        fits = len(header) >= (len(body[0]) if sep == " " else max(found.values()) + 1)
    if not (fits and _is_a_word(time)):
        return False
    others = [other for other in rows.values() if other != row]
    nodes = {name for other in others for name in essentials(other, found)[:2] if name}
    return source not in nodes and target not in nodes


def _lined_up(row: Row, body: list[Row], names: set[str], sep: str | None) -> Row:
    """A header's names, each above its own column."""
    header, widest = trimmed(row), max(map(len, body), default=0)
    if header[0].startswith(MARKS) and fold(header[0]) not in names:
        only_a_mark = sep in (" ", "\t") and widest < len(header)  # as in "#fields ts uid"
        header = header[1:] if only_a_mark else [_unmarked(row) or header[0], *header[1:]]
    k = 0
    while sep == " " and k < len(header) < widest:  # one name may head a date and its clock
        cells = cells_of_stamp(body, k)
        header[k + 1 : k + 1] = [""] * (cells - 1)
        k += cells
    return header


def _ends_in_a_vector(body: list[Row], width: int, found: dict[str, int]) -> bool:
    """Whether the last name heads a run of decimals that we do not need, such as features."""
    lengths = set(map(len, body))
    if width - 1 in found.values() or len(lengths) != 1 or max(lengths) <= width:
        return False
    if lengths == {width + 1} and len({row[0] for row in body}) == len(body):
        return False  # R writes a name before each row, and gives that column no header
    vector = [cell for row in body for cell in row[width - 1 :]]
    numbers = all(re.fullmatch(r"[-+\d.eE]+", cell) for cell in vector)
    return numbers and any("." in cell for cell in vector)


def _body(rows: list[Row]) -> list[Row]:
    """The rows that are not blank. Those with a mark count only if all have one."""
    filled = [row for row in rows if any(row)]
    return [row for row in filled if not row[0].startswith(MARKS)] or filled


def _is_a_word(cell: str) -> bool:
    """Whether a cell is neither like a time nor missing."""
    return cell.lower() not in NO_VALUE and not LIKE_A_TIME.match(cell)


def _unmarked(row: Row) -> str:
    return row[0].lstrip("#% ") if row else ""
