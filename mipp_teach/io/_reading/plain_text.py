"""Arrow's fast parser, for the usual file, where each line below the header is one event.

This is tuning only. At any sign that a file is otherwise, it is left to be read row by row.
"""

from itertools import islice, product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .delimited import lines_of, split, values
from .layout import COMMENT_MARK, MARKS, Layout, Row

ONE_BYTE = "\N{UNIT SEPARATOR}"  # stands in for a longer separator, which Arrow would refuse
SAMPLED_BYTES = 10_000  # enough to show whether the columns are lined up with spaces


def parse_plain(
    text: bytes, first: int, first_row: Row, sep: str, layout: Layout, nulls: set[str]
) -> pd.DataFrame | None:
    """The columns at `layout.positions`, from the line numbered `first` on. Or else None."""
    start = len("".join(islice(lines_of(text), first - 1)).encode())
    quoted = _occurs('"', text, start)
    if sep == " " and not quoted:
        text, start = _single_spaced(text[start:]), 0
    elif len(sep.encode()) > 1 and not quoted:
        text, start, sep = text[start:].replace(sep.encode(), ONE_BYTE.encode()), 0, ONE_BYTE
    if text.endswith((b"\n\n", b"\n\r\n")):
        text = text.rstrip(b"\r\n")
    full = layout.positions[-1] < len(first_row) and not any(first_row[layout.width :])
    if not full or len(sep.encode()) > 1 or _has_padding(text, start, sep, nulls):
        return None
    if len(first_row) > len(layout.found) and _has_total(text, start, sep):
        return None

    extra = range(layout.width, len(first_row))  # these have no name, and so must be empty
    try:
        body = pa.py_buffer(text)[start:]
        table = _parse(body, sep, len(first_row), [*layout.positions, *extra], nulls)
    except pa.ArrowInvalid:  # some line has another number of cells
        return None
    table.index += first
    if any(table[k].count() for k in extra) or _has_other_rows(table, text, start, layout):
        return None

    source, time = (pa.array(table[layout.found[role]]) for role in ("source", "time"))
    both_empty = pc.and_kleene(pc.equal(source, ""), pc.equal(time, "")).fill_null(True)
    maybe_blank = table.index[np.array(both_empty)]
    if maybe_blank.empty:
        return table
    lines = text[start:].splitlines()
    rows = {k: values(split(lines[k - first].decode(), sep), nulls) for k in maybe_blank}
    return table.drop([k for k, row in rows.items() if not any(row)])


def _parse(body: pa.Buffer, sep: str, width: int, used: list[int], nulls: set[str]) -> pd.DataFrame:
    from pyarrow import csv

    names = list(map(str, range(width)))
    as_text = csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.large_string()),
        include_columns=[names[k] for k in used],
        null_values=list(map("".join, product(["", " "], nulls, ["", " "]))),
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    every_line = csv.ParseOptions(delimiter=sep, ignore_empty_lines=False)
    table = csv.read_csv(body, csv.ReadOptions(column_names=names), every_line, as_text)
    return table.to_pandas().set_axis(used, axis=1)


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


def _has_total(text: bytes, start: int, sep: str) -> bool:
    """Whether a field ends in a word such as Total. Arrow searches far faster than `re` does."""
    ends = pa.py_buffer(np.array([max(start - 1, 0), len(text)], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(text)])
    label = rf'(?i)(?:totals?|[^a-z]sum)[: "]*(?:\x{ord(sep):02x}|[\r\n]|$)'
    return pc.match_substring_regex(whole, label)[0].as_py()
