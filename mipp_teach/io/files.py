"""Take the wanted columns out of a DataFrame, or a text, Excel or Parquet file.

Text and Excel cells stay text, so that 007 is never taken for 7. Each column comes back with the
numbers of its rows as its index, counted from 1 as a spreadsheet would.
"""

import bz2
import csv
import gzip
import io
import lzma
import re
import warnings
import zlib
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from .._numerics import arguments
from .columns import HEAD_ROWS, Table, Wanted, find_header, fold, locate, names_in, take
from .text_tables import read_text

SPREADSHEETS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
DAMAGED = (
    OSError,
    EOFError,
    UnicodeError,
    BadZipFile,
    lzma.LZMAError,
    zlib.error,
    csv.Error,
    CalamineError,
    pa.ArrowInvalid,
)
BYTES_PER_ROW = 40  # what a row of Parquet counts for, against max_gb
PIECE = 2**22  # bytes read at once
UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# One for each script: a list of names is too little to tell two Latin code pages apart.
CODE_PAGES = ["cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030"]


@dataclass(frozen=True)
class Options:
    sep: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    max_gb: float = 1.0


def read_table(data: Any, wanted: Wanted, options: Options) -> Table:
    """The wanted columns. If none is wanted, all of them, as a preview."""
    if isinstance(data, pd.DataFrame):
        return {role: data.iloc[:, k] for role, k in locate(list(data.columns), wanted).items()}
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
        return read_text(_as_utf8(path, options), wanted, options.sep)
    except DAMAGED as error:
        raise ValueError(
            f"data must be a readable file of the kind that its name says; got {path.name!r}. "
            f"The trouble was: {error}"
        ) from None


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
    found = locate(header, wanted)
    _refuse_larger(rows * BYTES_PER_ROW, options.max_gb, f"{rows:,} rows of {BYTES_PER_ROW} bytes")
    # Parquet keeps each distinct text once, and reading names in that form saves finding them.
    # They do not become pandas categories, whose order would be taken for the user's own.
    fields = [files.schema.field(k) for role, k in found.items() if role != "time"]
    coded = [field.name for field in fields if field.type in (pa.string(), pa.large_string())]
    form = dataset.ParquetFileFormat(read_options={"dictionary_columns": coded})
    files = dataset.dataset(path, format=form, partitioning="hive")
    table = files.to_table([header[k] for k in found.values()])
    body = {
        k: column.to_pandas(types_mapper=pd.ArrowDtype if header[k] in coded else None)
        for k, column in zip(found.values(), table.columns, strict=True)
    }
    return take(pd.DataFrame(body, copy=False), header, found, 0)


def _read_spreadsheet(path: Path, wanted: Wanted, options: Options) -> Table:
    # A workbook is compressed about tenfold.
    _refuse_larger(10 * path.stat().st_size, options.max_gb, "a larger workbook")
    with pd.ExcelFile(path, engine="calamine") as book, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*load_merged_cells")  # meant for pandas' authors
        cells = _choose_sheet(book, options.sheet, names_in(wanted))
    if cells.empty:
        raise ValueError(f"data must hold at least one event; got no events in {path.name!r}.")
    header, skipped = find_header(cells[:HEAD_ROWS].fillna("").to_numpy().tolist(), wanted)
    return take(cells[skipped:], header, locate(header, wanted), skipped)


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
    from chardet import detect

    raw = _unpack(path, options.max_gb)
    encoding = (
        options.encoding
        or detect(
            raw,
            max_bytes=len(raw) + 1,
            include_encodings=UNICODE + CODE_PAGES,
            no_match_encoding=None,
            compat_names=False,
        )["encoding"]
    )
    if encoding is None:
        raise ValueError(
            f"data must be a text, Excel or Parquet file; got {path.name!r}, which is not text "
            "in any encoding that we can tell. If it is text, give encoding=."
        )
    text = raw.decode(encoding).removeprefix("\ufeff")
    if not options.encoding and encoding in CODE_PAGES and (odd := re.search(r"[^\0-\x7f]", text)):
        near = text[max(odd.start() - 20, 0) : odd.end() + 20]
        warnings.warn(
            f"{path.name!r} does not say how its letters are encoded. Read as {encoding}, it has "
            f"{near!r}. If that is misspelt, save the file as UTF-8, or give encoding=, such as "
            "'cp1250' for Central European, 'cp1254' for Turkish or 'cp1257' for Baltic letters.",
            stacklevel=4,
        )
    return text.encode()


def _unpack(path: Path, max_gb: float) -> bytes:
    _refuse_larger(path.stat().st_size, max_gb, f"{path.stat().st_size / 1e9:.3g} GB")
    openers: Any = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _open_zip}
    if path.suffix.lower() not in openers:
        return path.read_bytes()
    with openers[path.suffix.lower()](path) as file:
        pieces = io.BytesIO()
        while pieces.write(file.read(PIECE)):
            _refuse_larger(pieces.tell(), max_gb, "more, once decompressed")
    return pieces.getvalue()


def _open_zip(path: Path) -> IO[bytes]:
    """The one file in an archive, leaving aside the hidden ones that macOS adds."""
    with ZipFile(path) as archive:
        files = [name for name in archive.namelist() if not re.search(r"(^|/)\.|/$", name)]
        if len(files) != 1:
            raise ValueError(
                f"data must be an archive of one file; got {len(files)} in {path.name!r}: "
                f"{arguments.preview(files)}. Unzip it, and give the one that holds the events."
            )
        return archive.open(files[0])
