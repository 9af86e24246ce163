"""Split delimited text, such as CSV, into columns."""

import csv
import io
import re
from contextlib import suppress
from itertools import islice, tee
from typing import Any

import pandas as pd
import pyarrow as pa

from .columns import (
    HEAD_ROWS,
    Table,
    Wanted,
    find_header,
    fold,
    locate,
    names_in,
    take,
    uncommented,
)

SEPARATORS = "\t;|, "  # where several would fit, the first is the likeliest
BARE_TIME = re.compile(r'[\s"]*-?\d[-+\d\s:./,TZAPM"]*')


def read_text(text: bytes, wanted: Wanted, sep: str | None) -> Table:
    """The wanted columns of a table in UTF-8."""
    head = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    lines = list(islice(head, HEAD_ROWS))
    if not any(line.strip() for line in lines):
        raise ValueError("data must hold at least one event; got no events: the file is empty.")
    if sep is not None and not (isinstance(sep, str) and len(sep.encode()) == 1):
        raise ValueError(f"sep must be one plain character, such as ';'; got {sep!r}.")
    sep = sep or _separator(lines, names_in(wanted))
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    rows, lines_read = [], [0]
    for row in reader:
        rows.append(row)
        lines_read.append(reader.line_num)
    header, skipped = find_header(rows, wanted)
    header = uncommented(header, rows[skipped:], wanted, sep)
    found = locate(header, wanted)
    start = len("".join(lines[: lines_read[min(skipped, len(rows))]]).encode())
    body = _parse_even(text, start, sep, len(header), sorted(found.values()))
    if body is None:
        width = max([len(header), *map(len, rows[skipped:])])
        body = _parse_uneven(text, start, sep, width, len(header), skipped)
        if "time" in found and text.find(b'"', start) >= 0:
            _refuse_stray_quotes(text[start:], sep, len(header), found["time"], skipped)
    return take(body, header, found, skipped)


def _refuse_stray_quotes(text: bytes, sep: str, width: int, time: int, skipped: int) -> None:
    """A quoted value may run over several lines, if it ends properly and no other is an event."""
    lines, copy = tee(io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""))
    reader, done = csv.reader(lines, delimiter=sep, skipinitialspace=True), 0
    for row, fields in enumerate(reader, skipped + 1):
        record, done = list(islice(copy, reader.line_num - done)), reader.line_num
        if len(record) == 1:
            continue
        own = len(re.findall(r"\r\n?|\n", sep.join(fields[:time])))  # the line with the row's time
        others = [line.split(sep) for k, line in enumerate(record) if k != own]
        with suppress(csv.Error):
            next(csv.reader(record, delimiter=sep, skipinitialspace=True, strict=True))
            if not any(
                len(cells) == width and BARE_TIME.fullmatch(cells[time]) for cells in others
            ):
                continue
        raise ValueError(
            f"Each row must have its quotes closed; got {record[0].strip()[:80]!r} in row {row}, "
            f"where a stray quote would swallow the next {len(others):,} line(s). Remove the quote."
        )


def _separator(lines: list[str], names: set[str]) -> str:
    """Ask Python's sniffer about the header, or else about lines well below any title."""

    def mentions(line: str) -> int:
        return sum(bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", line)) for name in names)

    lines = [line.rstrip("\r\n")[:2000] for line in lines if line.strip()]
    header = max(reversed(lines), key=lambda line: mentions(fold(line)))
    sample = [header] if mentions(fold(header)) > 1 else lines[len(lines) // 2 :][:10]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    try:
        # Without quoted text, which may hold anything.
        return sniffer.sniff(re.sub(r"\"[^\"]*\"|'", "x", "\n".join(sample)), SEPARATORS).delimiter
    except csv.Error:
        return ","


def _parse_even(text: bytes, start: int, sep: str, width: int, used: list[int]) -> Any:
    """Arrow's fast parser, for lines that each hold one full row. Otherwise None."""
    from pyarrow import csv as arrow

    quotes = text.find(b'"', start) >= 0
    if sep == " " or (quotes and text.find(b' "', start) >= 0):
        return None  # Arrow would not skip the spaces before a field
    names = list(map(str, range(width)))
    try:
        table = arrow.read_csv(
            pa.py_buffer(text)[start:],
            arrow.ReadOptions(column_names=names),
            arrow.ParseOptions(delimiter=sep, ignore_empty_lines=False),
            arrow.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                include_columns=[names[k] for k in used],
            ),
        )
    except pa.ArrowInvalid:
        return None
    if quotes and len(table) != text.count(b"\n", start) + (not text.endswith(b"\n")):
        return None  # an unclosed quote may have swallowed rows
    return table.to_pandas().set_axis(used, axis=1)


def _parse_uneven(
    text: bytes, start: int, sep: str, width: int, named: int, skipped: int
) -> pd.DataFrame:
    """pandas' parser, which fills short rows with empty fields."""
    rule = f"Each row must have at most {named} fields, with its quotes closed"
    # Empty lines stand in for those above the data, so that pandas' messages count rows rightly.
    above = (sep.join(['""'] * (width + 1)) + "\n").encode() * max(skipped, 1)
    try:
        body = pd.read_csv(
            io.BytesIO(above + text[start:]),
            sep=sep,
            header=None,
            dtype=str,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )[max(skipped, 1) :]
    except pd.errors.ParserError as error:
        raise ValueError(f"{rule}. {str(error).split('error: ')[-1].strip()}.") from None
    for k in range(named, width + 1):
        if (extra := body[k].fillna("").str.strip() != "").any():
            row = int(extra.argmax())
            raise ValueError(
                f"{rule}; got {body[k].iloc[row]!r} as field {k + 1} of row {skipped + row + 1}. "
                f"Put quotes round any value that holds {sep!r}, or give sep=."
            )
    return body
