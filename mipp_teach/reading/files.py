"""Take the wanted columns out of a DataFrame, or a text, Excel or Parquet file.

Text and Excel cells stay text, so that 007 is never taken for 7. Each column comes back with the
numbers of its rows as its index, counted from 1 as a spreadsheet would.
"""

import csv
import io
import re
import warnings
import zlib
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, tee
from lzma import LZMAError
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa
from pandas.io.common import get_handle
from python_calamine import CalamineError

from .. import arguments
from .columns import Wanted, find_header, fold, locate, names_in, uncommented

Table = dict[str, pd.Series]  # from "source", "target", "layer" and "time" to a column

HEAD_ROWS = 100  # the header must be among these
SEPARATORS = "\t;|, "  # where several would fit, the first is the likeliest
SPREADSHEETS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
DAMAGED = (
    OSError,
    EOFError,
    UnicodeError,
    BadZipFile,
    LZMAError,
    zlib.error,
    csv.Error,
    CalamineError,
    pa.ArrowInvalid,
)
BYTES_PER_ROW = 40  # what a row of Parquet counts for, against max_gb
PIECE = 2**22  # bytes read at once
BARE_TIME = re.compile(r'[\s"]*-?\d[-+\d\s:./,TZAPM"]*')


@dataclass(frozen=True)
class Options:
    sep: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    max_gb: float = 1.0


def read_table(data: Any, wanted: Wanted, options: Options) -> Table:
    """The wanted columns. If none is wanted, all of them, as a preview."""
    if isinstance(data, pd.DataFrame):
        return {role: data.iloc[:, k] for role, k in _locate(list(data.columns), wanted).items()}
    if not isinstance(data, str | PathLike):
        raise TypeError(
            f"data must be a file's path or a pandas DataFrame; got {type(data).__name__}."
        )
    path = Path(data).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"data must be the path of a file; got {str(data)!r}: none there.")
    try:
        if path.is_dir() or path.suffix.lower() in {".parquet", ".pq"}:
            return _read_parquet(path, wanted, options)
        if path.suffix.lower() in SPREADSHEETS:
            return _read_spreadsheet(path, wanted, options)
        return _read_text(_as_utf8(path, options), wanted, options.sep)
    except DAMAGED as error:
        raise ValueError(
            f"data must be a readable file of the kind that its name says; got {path.name!r}. "
            f"The trouble was: {error}"
        ) from None


def _locate(header: list[Any], wanted: Wanted) -> dict[str, int]:
    return locate(header, wanted) if wanted else {str(k): k for k in range(len(header))}


def _take(body: pd.DataFrame, header: list[Any], found: dict[str, int], skipped: int) -> Table:
    body.index = pd.RangeIndex(skipped + 1, skipped + 1 + len(body), name="row")
    return {role: body[k].rename(header[k]) for role, k in found.items()}


def _refuse_larger(size: float, max_gb: float, what: str) -> None:
    if size > arguments.positive("max_gb", max_gb) * 1e9:
        raise ValueError(
            f"data must come to at most max_gb = {max_gb:g} GB; got {what}. Raise max_gb if you "
            "have about five times that much memory, or give histogram a Dask DataFrame."
        )


def _read_parquet(path: Path, wanted: Wanted, options: Options) -> Table:
    from pyarrow import dataset

    files = dataset.dataset(path, partitioning="hive")
    header, rows = files.schema.names, files.count_rows()
    found = _locate(header, wanted)
    _refuse_larger(rows * BYTES_PER_ROW, options.max_gb, f"{rows:,} rows of {BYTES_PER_ROW} bytes")
    body = files.to_table([header[k] for k in found.values()]).to_pandas(ignore_metadata=True)
    return _take(body.set_axis(list(found.values()), axis=1), header, found, 0)


def _read_spreadsheet(path: Path, wanted: Wanted, options: Options) -> Table:
    # A workbook is compressed about tenfold.
    _refuse_larger(10 * path.stat().st_size, options.max_gb, "a larger workbook")
    with pd.ExcelFile(path, engine="calamine") as book, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*load_merged_cells")  # meant for pandas' authors
        cells = _choose_sheet(book, options.sheet, names_in(wanted))
    if cells.empty:
        raise ValueError(f"data must hold at least one event; got no events in {path.name!r}.")
    header, skipped = find_header(cells[:HEAD_ROWS].fillna("").to_numpy().tolist(), wanted)
    return _take(cells[skipped:], header, _locate(header, wanted), skipped)


def _choose_sheet(book: pd.ExcelFile, sheet: str | int | None, names: set[str]) -> pd.DataFrame:
    """The cells of the sheet asked for, or else of the one that holds the named columns."""
    arguments.one_of("sheet", sheet, [*book.sheet_names, *range(len(book.sheet_names)), None])
    chosen = book.sheet_names if sheet is None else [sheet]
    sheets = pd.read_excel(book, chosen, header=None, dtype=str, keep_default_na=False)
    scores = {
        name: (len(names & set(map(fold, cells[:HEAD_ROWS].to_numpy().flat))), cells.shape[1] >= 3)
        for name, cells in sheets.items()
    }
    best = [name for name in scores if scores[name] == max(scores.values())]
    if len(best) > 1:
        warnings.warn(
            f"The sheets {arguments.preview(best)} could each hold the events. "
            "Only the first was read; give sheet= to choose.",
            stacklevel=5,
        )
    return sheets[best[0]]


def _as_utf8(path: Path, options: Options) -> bytes:
    """A file's text, decompressed and in one encoding."""
    from charset_normalizer import from_bytes

    _refuse_larger(path.stat().st_size, options.max_gb, f"{path.stat().st_size / 1e9:.3g} GB")
    with get_handle(path, "rb", compression="infer", is_text=False) as opened:
        pieces = io.BytesIO()
        while pieces.write(opened.handle.read(PIECE)):
            _refuse_larger(pieces.tell(), options.max_gb, "more, once decompressed")
    raw = pieces.getvalue()
    if options.encoding:
        return raw.decode(options.encoding).removeprefix("\ufeff").encode()
    # A few accents fit many encodings. Valid UTF-8 or a byte-order mark is no accident. Next
    # likeliest is cp1252, where accented capitals alone can score a chaos of 0.4.
    fits = from_bytes(raw, threshold=float("inf"), preemptive_behaviour=False)
    ranked = (
        [fit for fit in fits if fit.bom or "utf_8" in fit.could_be_from_charset]
        or [fit for fit in fits if fit.chaos < 0.5 and "cp1252" in fit.could_be_from_charset]
        or [fit for fit in fits if fit.chaos < 0.2]
    )
    if not ranked:
        raise ValueError(
            f"data must be a text, Excel or Parquet file; got {path.name!r}, which is not text "
            "in any encoding that we can tell. If it is text, give encoding=."
        )
    return str(ranked[0]).encode()


def _read_text(text: bytes, wanted: Wanted, sep: str | None) -> Table:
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
    found = _locate(header, wanted)
    start = len("".join(lines[: lines_read[min(skipped, len(rows))]]).encode())
    body = _parse_even(text, start, sep, len(header), sorted(found.values()))
    if body is None:
        width = max([len(header), *map(len, rows[skipped:])])
        body = _parse_uneven(text, start, sep, width, len(header), skipped)
        if "time" in found and text.find(b'"', start) >= 0:
            _refuse_stray_quotes(text[start:], sep, len(header), found["time"], skipped)
    return _take(body, header, found, skipped)


def _refuse_stray_quotes(text: bytes, sep: str, width: int, time: int, skipped: int) -> None:
    """A quoted value may run over several lines, if it ends properly and none is an event."""
    lines, copy = tee(io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""))
    reader, done = csv.reader(lines, delimiter=sep, skipinitialspace=True), 0
    for row, _ in enumerate(reader, skipped + 1):
        record, done = list(islice(copy, reader.line_num - done)), reader.line_num
        if len(record) == 1:
            continue
        later = [line.split(sep) for line in record[1:]]
        with suppress(csv.Error):
            next(csv.reader(record, delimiter=sep, skipinitialspace=True, strict=True))
            if not any(len(cells) == width and BARE_TIME.fullmatch(cells[time]) for cells in later):
                continue
        raise ValueError(
            f"Each row must have its quotes closed; got {record[0].strip()[:80]!r} in row {row}, "
            f"where a stray quote would swallow the next {len(later):,} line(s). Remove the quote."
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

    if sep == " " or (text.find(b'"', start) >= 0 and text.find(b' "', start) >= 0):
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
    if len(table) != text.count(b"\n", start) + (not text.endswith(b"\n")):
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
