"""Take the wanted columns out of a DataFrame, or a text, JSON, Excel or Parquet file.

Cells of text, JSON and Excel stay text, so that 007 is never taken for 7.
"""

import bz2
import gzip
import io
import lzma
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from ..._numerics import arguments
from . import delimited, json_lines, text, workbooks
from .columns import NAME_ROLES, Columns, Wanted, locate, unused_hints
from .headers import first_table
from .layout import HEAD_ROWS

DAMAGED = (
    OSError,
    EOFError,
    UnicodeError,
    BadZipFile,
    lzma.LZMAError,
    zlib.error,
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
    sheet: Any = None
    max_gb: float = 1.0


def read_columns(data: Any, wanted: Wanted, options: Options) -> list[Columns]:
    """The wanted columns of each table in the data. Only a workbook may have more than one."""
    if isinstance(data, pd.DataFrame):
        return [of_frame(data, wanted)]
    if not isinstance(data, str | PathLike):
        raise TypeError(
            f"data must be a file's path or a pandas DataFrame; got {type(data).__name__}."
        )
    with _opened(data, options) as path:
        if _is_parquet(path):
            return [_read_parquet(path, wanted, options)]
        if path.suffix.lower() in workbooks.ENDINGS:
            return workbooks.read_workbook(path, wanted, options.sheet)
        content = _as_utf8(path, options)
        if json_lines.is_json(path, content):
            return [of_frame(json_lines.read_json(content), wanted)]
        return [text.read_text(content, wanted, options.sep)]


def first_rows(data: str | PathLike[str], options: Options) -> dict[str, pd.DataFrame]:
    """A glimpse of a file, for choosing its columns: of each sheet by name, or else under ""."""
    with _opened(data, options) as path:
        if _is_parquet(path):
            return {"": _parquet_files(path).head(HEAD_ROWS).to_pandas(ignore_metadata=True)}
        if path.suffix.lower() in workbooks.ENDINGS:
            sheets = workbooks.read_sheets(path).items()
            return {name: first_table(workbooks.head_of(sheet), None) for name, sheet in sheets}
        content = _as_utf8(path, options)
        if json_lines.is_json(path, content):
            return {"": json_lines.read_json(content)[:HEAD_ROWS]}
        _, sep, records = text.first_records(content, set(), options.sep)
        head = [delimited.values(delimited.split(row, sep)) for _, row in records]
        return {"": first_table(head, sep)}


def of_frame(frame: pd.DataFrame, wanted: Wanted) -> Columns:
    header = list(frame.columns)
    found = locate(header, wanted)
    hints = unused_hints(header, found, lambda k: frame.iloc[:HEAD_ROWS, k].tolist())
    return Columns({role: frame.iloc[:, k] for role, k in found.items()}, hints)


@contextmanager
def _opened(data: str | PathLike[str], options: Options) -> Iterator[Path]:
    """Check that the file is there, and explain any library's complaint about it."""
    path = Path(data).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"data must be the path of a file; got {str(data)!r}: none there.")
    if path.suffix.lower() in workbooks.ENDINGS:  # a workbook is compressed about tenfold
        _refuse_larger(10 * path.stat().st_size, options.max_gb, "a larger workbook")
    try:
        yield path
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


def _is_parquet(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in {".parquet", ".pq"}


def _parquet_files(path: Path, coded: list[str] | None = None) -> Any:
    """A file, or a folder of them. The `coded` columns come as Parquet stores them."""
    from pyarrow import dataset

    form = dataset.ParquetFileFormat(read_options={"dictionary_columns": coded or []})
    files = dataset.dataset(path, format=form, partitioning="hive")
    # Folders such as layer=07 and layer=7 would both be read as the number 7.
    inside = [Path(file).relative_to(path).parent.as_posix() for file in files.files]
    if padded := set(re.findall(r"([^/=\n]+)=-?0\d", "\n".join(inside))):
        keys = [
            (f.name, pa.string() if f.name in padded else f.type) for f in files.partitioning.schema
        ]
        folders = dataset.partitioning(pa.schema(keys), flavor="hive")
        return dataset.dataset(path, format=form, partitioning=folders)
    return files


def _read_parquet(path: Path, wanted: Wanted, options: Options) -> Columns:
    files = _parquet_files(path)
    header, rows = files.schema.names, files.count_rows()
    found = locate(header, wanted)
    _refuse_larger(rows * BYTES_PER_ROW, options.max_gb, f"{rows:,} rows of {BYTES_PER_ROW} bytes")
    # Parquet keeps each distinct text once, and reading names in that form saves finding them.
    # They do not become pandas categories, whose order would be taken for the user's own.
    fields = [files.schema.field(k) for role, k in found.items() if role in NAME_ROLES]
    coded = [field.name for field in fields if field.type in (pa.string(), pa.large_string())]
    table = _parquet_files(path, coded).to_table([header[k] for k in found.values()])
    cells = {}
    for role, name, column in zip(found, table.column_names, table.columns, strict=True):
        cells[role] = column.to_pandas(types_mapper=pd.ArrowDtype if name in coded else None)
        cells[role].index, cells[role].name = pd.RangeIndex(1, rows + 1, name="row"), name
    hints = unused_hints(
        header, found, lambda k: files.head(HEAD_ROWS, columns=[header[k]])[0].to_pylist()
    )
    return Columns(cells, hints)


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
    if encoding == "ascii" and raw.isascii():
        return raw
    text = raw.decode(encoding).replace("\ufeff", "")  # joined files have a mark each
    if not options.encoding and encoding in CODE_PAGES and (odd := re.search(r"[^\0-\x7f]", text)):
        near = text[max(odd.start() - 20, 0) : odd.end() + 20]
        warnings.warn(
            f"{path.name!r} does not say how its letters are encoded. Read as {encoding}, it has "
            f"{near!r}. If that is misspelt, save the file as UTF-8, or give encoding=, such as "
            "'cp1252' for Western European, 'cp1250' for Central European, 'cp1254' for Turkish "
            "or 'cp1257' for Baltic letters.",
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
