"""Write tables of results to files that a spreadsheet can open safely."""

import re
import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from .._numerics import arguments
from .._numerics.progress import progress

EXCEL_ROWS, EXCEL_COLUMNS = 1_048_575, 16_384  # the rows are those under the header
CELLS_AT_ONCE = 200_000  # about a tenth of a second of writing CSV
SHEET_NAME = re.compile(r"\w[\w -]{0,30}")  # safe as a sheet's name, and in a file's
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_table(table: Any, path: str | PathLike[str]) -> Any:
    """Write a table as .xlsx, .parquet or .csv, replacing any file of that name. Return the path.

    The index becomes a column, unless it only counts the rows. No name becomes a formula.

    In .xlsx and .parquet every name is exactly as typed: `007`, `@anna` and `=A1` stay so. Excel
    has no time zones, so there a time that has one is written as text, with its offset.

    CSV has no types. Text that starts with =, +, - or @ gets an apostrophe in front, with a
    warning, and a spreadsheet may still show `007` as 7. So prefer .xlsx for spreadsheets.

    Parameters
    ----------
    table : DataFrame or Series, or a dict of them
        The tables of a dict spell their names alike, so they can be joined. They become the sheets
        of one workbook, or else files such as results_groups.csv. A list of paths is returned.
    path : path
    """
    path = Path(path).expanduser()
    ending = path.suffix.lower()
    arguments.one_of("The ending of path", ending, (".csv", ".xlsx", ".parquet"))
    several = isinstance(table, Mapping)
    tables = {name: _flat(t) for name, t in (table if several else {"table": table}).items()}
    _check_names(list(tables))
    if ending == ".xlsx":
        _write_excel(tables, path)
        return [path] if several else path
    paths = [path.with_stem(f"{path.stem}_{name}") for name in tables] if several else [path]
    for flat, file in zip(tables.values(), paths, strict=True):
        (_write_csv if ending == ".csv" else _write_parquet)(flat, file)
    return paths if several else path


def _flat(table: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """A table with one row of headings, and its index among its columns."""
    if isinstance(table, pd.Series):
        table = table.to_frame("value" if table.name is None else table.name)
    arguments.instance("table", table, pd.DataFrame, "fit.to_frame, unusual or cluster")
    row_numbers = table.index.name is None and table.index.equals(pd.RangeIndex(len(table)))
    table = table.reset_index(drop=row_numbers, allow_duplicates=True)
    if table.columns.nlevels > 1:
        table.columns = [" ".join(map(str, parts)).strip() for parts in table.columns]
    return table


def _check_names(names: list[Any]) -> None:
    plain = all(isinstance(name, str) and SHEET_NAME.fullmatch(name) for name in names)
    if not names or not plain or len({name.lower() for name in names}) < len(names):
        raise ValueError(
            "table must have distinct keys of 1 to 31 letters, digits, spaces or dashes; "
            f"got {names}."
        )


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    table = table.rename(columns=str)
    if not table.columns.is_unique:
        raise ValueError(
            f"table must have distinct headings for Parquet; "
            f"got {arguments.preview(table.columns, 40)}."
        )
    mixed = [name for name in table if pd.api.types.infer_dtype(table[name]).startswith("mixed")]
    table.astype(dict.fromkeys(mixed, str)).to_parquet(path, index=False)


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    guarded = set()

    def as_text(value: Any) -> Any:
        if not (isinstance(value, str) and value.startswith(FORMULA_STARTS)):
            return value
        guarded.add(value)
        return f"'{value}"

    for k, kind in enumerate(table.dtypes):
        if kind.kind == "O":
            table.isetitem(k, table.iloc[:, k].astype(object).map(as_text))
        elif kind.kind in "mM":  # or pandas would choose a format anew every few thousand rows
            times = table.iloc[:, k].astype("category").cat
            table.isetitem(k, times.rename_categories(times.categories.astype(str)))
    table, step = table.rename(columns=as_text), 1 + CELLS_AT_ONCE // max(1, table.shape[1])
    # The byte-order mark tells Excel that the file is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        for first in progress(range(0, max(1, len(table)), step), "writing", unit="part"):
            part = table.iloc[first : first + step]
            part.to_csv(file, header=first == 0, index=False, lineterminator="\r\n")
    if guarded:
        warnings.warn(
            f"In {path.name}, an apostrophe keeps {arguments.preview(sorted(guarded), 3)} from "
            "being taken for a formula, so the file joins only with other .csv files written here. "
            "In .xlsx and .parquet, names stay exactly as they are.",
            stacklevel=3,
        )


def _check_fits_excel(table: pd.DataFrame) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(table) > EXCEL_ROWS or table.shape[1] > EXCEL_COLUMNS:
        raise ValueError(
            f"table must fit Excel's {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns; got "
            f"{len(table):,} and {table.shape[1]:,}. Write .parquet or .csv instead."
        )
    texts = [column.unique() for _, column in table.items() if column.dtype.kind == "O"]
    for text in (value for values in (table.columns, *texts) for value in values):
        if isinstance(text, str) and ILLEGAL_CHARACTERS_RE.search(text):
            raise ValueError(
                f"table must hold no control characters, which Excel cannot store; got {text!r}. "
                "Write .parquet or .csv instead."
            )


def _write_excel(tables: dict[str, pd.DataFrame], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    def cell(value: Any) -> Any:
        if pd.isna(value):
            return None
        zoned = getattr(value, "tzinfo", None) is not None
        too_long = isinstance(value, int) and abs(value) >= 10**15  # Excel keeps 15 digits
        if not (isinstance(value, str) or zoned or too_long):
            return value
        text = WriteOnlyCell(sheet, str(value))
        text.data_type, text.number_format = "s", "@"  # or "=A1" is taken for a formula
        return text

    for table in tables.values():
        _check_fits_excel(table)
    book = Workbook(write_only=True)
    path.open("ab").close()  # fail now if it cannot be written, but keep any old file until the end
    for name, table in tables.items():
        sheet = book.create_sheet(name)
        sheet.freeze_panes = "A2"
        for k, kind in enumerate(table.dtypes):  # a date too wide for its column shows as ####
            sheet.column_dimensions[get_column_letter(k + 1)].width = 25 if kind.kind == "M" else 13
        sheet.append([cell(heading) for heading in table.columns])
        rows = table.itertuples(index=False, name=None)
        for row in progress(rows, "writing", total=len(table), unit="row"):
            sheet.append([cell(value) for value in row])
    book.save(path)
