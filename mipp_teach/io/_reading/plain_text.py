"""Arrow's fast parser, for the usual file, where each line below the header is one event.

This is tuning only. At any sign that a file is otherwise, it is left to be read row by row.
"""

from itertools import islice, product

import pandas as pd
import pyarrow as pa

from .delimited import lines_of, split, values
from .layout import COMMENT_MARK, MARKS, Layout, Row

SAMPLED_BYTES = 10_000  # enough to show whether the columns are lined up with spaces


def parse_plain(
    text: bytes, first: int, first_row: Row, sep: str, layout: Layout, nulls: set[str]
) -> pd.DataFrame | None:
    """The columns at `layout.positions`, from the line numbered `first` on. Or else None."""
    from pyarrow import csv

    start = len("".join(islice(lines_of(text), first - 1)).encode())
    if sep == " " and not _occurs('"', text, start):
        text, start = _single_spaced(text[start:]), 0
    if text.endswith((b"\n\n", b"\n\r\n")):
        text = text.rstrip(b"\r\n")
    full = layout.positions[-1] < len(first_row) and not any(first_row[layout.width :])
    if not full or len(sep.encode()) > 1 or _has_padding(text, start, sep, nulls):
        return None

    # Beyond the header's last name, read on to see that the cells are empty.
    extra = range(layout.width, len(first_row))
    names = list(map(str, range(len(first_row))))
    try:
        table = csv.read_csv(
            pa.py_buffer(text)[start:],
            csv.ReadOptions(column_names=names),
            csv.ParseOptions(delimiter=sep, ignore_empty_lines=False),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                include_columns=[names[k] for k in [*layout.positions, *extra]],
                null_values=list(map("".join, product(["", " "], nulls, ["", " "]))),
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        ).to_pandas()
    except pa.ArrowInvalid:  # some line has another number of cells
        return None
    table.columns, table.index = table.columns.astype(int), table.index + first
    if any(table[k].count() for k in extra) or _has_other_rows(table, text, start, layout):
        return None
    no_time = table[_is_empty(table[layout.found["time"]])]
    maybe_blank = no_time.index[_is_empty(no_time[layout.found["source"]])]
    if maybe_blank.empty:
        return table
    lines = text[start:].splitlines()
    rows = {k: values(split(lines[k - first].decode(), sep), nulls) for k in maybe_blank}
    return table.drop([k for k, row in rows.items() if not any(row)])


def _is_empty(column: pd.Series) -> pd.Series:
    return column.isna() | (column == "")


def _occurs(sign: str, text: bytes, start: int) -> bool:
    # The search for one byte is far quicker than that for several, and often settles it.
    whole = sign.encode()
    return all(text.find(byte, start) >= 0 for byte in whole) and text.find(whole, start) >= 0


def _single_spaced(text: bytes) -> bytes:
    text = text.replace(b"\t", b" ")
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    return text.replace(b" \r", b"\r").replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")


def _has_padding(text: bytes, start: int, sep: str, nulls: set[str]) -> bool:
    """Whether spaces may hide a quote or a NULL from Arrow, which does not skip them."""
    if sep != " " and _occurs(' "', text, start):
        return True
    lined_up = b"  " in text[start : start + SAMPLED_BYTES]
    return lined_up and any(_occurs(null, text, start) for null in nulls if null)


def _has_other_rows(table: pd.DataFrame, text: bytes, start: int, layout: Layout) -> bool:
    """Whether there is a row of several lines, a comment, or a header again."""
    if _occurs('"', text, start):
        lines = text.count(b"\n", start) + (not text.endswith(b"\n"))
        if len(table) != lines:
            return True
    marked = any(_occurs(mark, text, start) for mark in MARKS)
    if marked and table[0].str.lstrip().str.match(COMMENT_MARK.pattern).any():
        return True
    source, time = layout.found["source"], layout.found["time"]
    named = layout.header_words and _occurs(str(layout.header[source]), text, start)
    return bool(named and table[time].str.strip().isin(layout.header_words).any())
