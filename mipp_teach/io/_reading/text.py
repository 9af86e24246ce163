"""Read a table of delimited text: by Arrow if it is plain, and otherwise row by row."""

import re
from collections.abc import Iterator
from itertools import chain, islice, takewhile

from .columns import Columns, Wanted, names_in
from .delimited import (
    QUOTED,
    Record,
    find_separator,
    lines_of,
    records,
    split,
    stray_quote,
    values,
    with_doubled_quotes,
)
from .headers import find_layout
from .layout import COMMENT_MARK, EVENT, HEAD_ROWS, LIKE_A_TIME, MONTH, NULLS, Layout, Row
from .plain_text import parse_plain
from .rows import by_role, hints, take_columns

WEEKDAY = r"(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
WORDS_OF_A_TIME = rf"{MONTH}|{WEEKDAY}|(?i:[ap]\.?m|utc|gmt)|[TZ]|st|nd|rd|th"
ONLY_A_TIME = re.compile(rf"(?:[\W\d]|{WORDS_OF_A_TIME})++", re.ASCII)


def read_text(text: bytes, wanted: Wanted, sep: str | None) -> Columns:
    """The wanted columns of a table in UTF-8."""
    text, sep, first = first_records(text, names_in(wanted), sep)
    written = [split(row, sep) for _, row in first]
    head = [values(cells) for cells in written]
    layout = find_layout(head, wanted, sep)
    nulls = _nulls(written, layout)
    widths = {layout.width, *map(len, head[layout.start :])}

    def cleaned(row: str) -> Row:
        return values(split(row, sep, layout.width), nulls)

    def all_rows() -> Iterator[tuple[int, Row]]:
        for k, (number, row) in enumerate(records(text, sep)):
            if "\n" in row and _hides_events(row, sep, layout, widths):
                raise stray_quote(number, row.split("\n"))
            yield number, head[k] if k < layout.start else cleaned(row)

    # Below the titles, the header and any comments, most files hold only events.
    rows, top, table = all_rows(), [], None
    for number, row in rows:
        top.append((number, row))
        if layout.kind_of(row, number, above=len(top) <= layout.start) == EVENT:
            table = parse_plain(text, number, row, sep, layout, nulls)
            break
    if table is None:
        columns = take_columns(chain(top, rows), layout)
    else:
        columns = take_columns(top[:-1], layout)
        columns.cells = by_role(table, layout)
    columns.notes += hints(head, layout, wanted)
    return columns


def first_records(text: bytes, names: set[str], sep: str | None) -> tuple[bytes, str, list[Record]]:
    """The text in standard quoting, its separator, and its first rows below any comments."""
    if not (sep is None or (isinstance(sep, str) and re.fullmatch(r'[^"\r\n]+', sep))):
        raise ValueError(f"sep must be the text between fields, such as ';' or '::'; got {sep!r}.")
    enough = HEAD_ROWS + len(list(takewhile(COMMENT_MARK.match, lines_of(text))))
    lines = [line.rstrip("\r\n") for line in islice(lines_of(text), enough) if line.strip()]
    if not lines:
        raise ValueError("data must hold at least one event; got no events: the file is empty.")
    sep = sep or find_separator(lines, names)
    text = with_doubled_quotes(text, sep)
    return text, sep, list(islice(records(text, sep), enough))


def _nulls(written: list[list[str]], layout: Layout) -> set[str]:
    """The bare words that mean an empty cell in this file, judged from its first rows."""
    declared = {row[1] for row in written if len(row) == 2 and row[0] == "#unset_field"}  # by Zeek
    # NA may be Namibia. But R puts quotes round all text, and none round a missing value.
    rows = written[max(layout.start - 1, 0) :]
    ends = [layout.found["source"], layout.found["target"]]
    names = [row[k].strip() for row in rows for k in ends if k < len(row)]
    needless_quotes = any(re.fullmatch(r'"[\w.-]+"', name) for name in names)
    bare = [name for name in names if not name.startswith('"')]
    from_r = needless_quotes and all(re.fullmatch(r"NA|[-+\d.e]*", name) for name in bare)
    return NULLS | declared | ({"NA"} if from_r else set())


def _hides_events(row: str, sep: str, layout: Layout, widths: set[int]) -> bool:
    """A value may run over several lines, if it ends properly and no other of them is an event."""
    cells = split(row, sep)
    if any("\n" in cell and not QUOTED.fullmatch(cell.strip()) for cell in cells):
        return True
    time = layout.found["time"]
    lines = row.replace('"', "").split("\n")
    del lines["".join(cells[:time]).count("\n")]  # the line with the row's own time
    others = [values(split(line, sep)) for line in lines]
    times = [other[time] for other in others if len(other) in widths and time < len(other)]
    return any(LIKE_A_TIME.match(cell) and ONLY_A_TIME.fullmatch(cell) for cell in times)
