"""Writing a table of results to a file that a spreadsheet can open safely."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from .._numerics import arguments

EXCEL_ROWS, EXCEL_COLUMNS = 1_048_575, 16_384  # the rows are those under the header
CELLS_AT_ONCE = 200_000
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_table(table: pd.DataFrame | pd.Series, path: str | PathLike[str]) -> Path:
    """Write a table as .csv or .xlsx, replacing any file of that name, and return the path.

    The index becomes a column, unless it only counts the rows. No name becomes a formula.

    In .xlsx every name is a text cell, exactly as typed: `007` and `=A1` stay so. Excel has no
    time zones, so a time that has one is written as text, with its offset.

    CSV has no types. Text that starts with =, +, - or @ gets an apostrophe in front, and a
    spreadsheet may still show `007` as 7. So prefer .xlsx for spreadsheets.
    """
    if isinstance(table, pd.Series):
        table = table.to_frame("value" if table.name is None else table.name)
    arguments.instance("table", table, pd.DataFrame, "fit.to_frame, unusual or cluster")
    path = Path(path).expanduser()
    arguments.one_of("The ending of path", path.suffix.lower(), (".csv", ".xlsx"))
    row_numbers = table.index.name is None and table.index.equals(pd.RangeIndex(len(table)))
    table = table.reset_index(drop=row_numbers, allow_duplicates=True)
    if table.columns.nlevels > 1:
        table.columns = [" ".join(map(str, parts)).strip() for parts in table.columns]
    if path.suffix.lower() == ".csv":
        _write_csv(table, path)
    else:
        _write_excel(table, path)
    return path


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    def as_text(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value

    for k, kind in enumerate(table.dtypes):
        if kind.kind == "O":
            table.isetitem(k, table.iloc[:, k].astype(object).map(as_text))
        elif kind.kind in "mM":  # or pandas would choose a format anew every few thousand rows
            times = table.iloc[:, k].astype("category").cat
            table.isetitem(k, times.rename_categories(times.categories.astype(str)))
    table, step = table.rename(columns=as_text), 1 + CELLS_AT_ONCE // max(1, table.shape[1])
    # The byte-order mark tells Excel that the file is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        for first in tqdm(range(0, max(1, len(table)), step), "writing", unit="part", delay=2):
            part = table.iloc[first : first + step]
            part.to_csv(file, header=first == 0, index=False, lineterminator="\r\n")


def _write_excel(table: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.utils import get_column_letter

    if len(table) > EXCEL_ROWS or table.shape[1] > EXCEL_COLUMNS:
        raise ValueError(
            f"table must fit Excel's {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns; got "
            f"{len(table):,} and {table.shape[1]:,}. Write a .csv file instead."
        )
    texts = [column.unique() for _, column in table.items() if column.dtype.kind == "O"]
    for text in (value for values in (table.columns, *texts) for value in values):
        if isinstance(text, str) and ILLEGAL_CHARACTERS_RE.search(text):
            raise ValueError(
                f"table must hold no control characters, which Excel cannot store; got {text!r}. "
                "Write a .csv file instead."
            )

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

    with path.open("wb") as file:
        book = Workbook(write_only=True)
        sheet = book.create_sheet("table")
        sheet.freeze_panes = "A2"
        for k, kind in enumerate(table.dtypes):  # a date too wide for its column shows as ####
            sheet.column_dimensions[get_column_letter(k + 1)].width = 25 if kind.kind == "M" else 13
        sheet.append([cell(name) for name in table.columns])
        rows = table.itertuples(index=False, name=None)
        for row in tqdm(rows, desc="writing", total=len(table), unit="row", delay=2):
            sheet.append([cell(value) for value in row])
        book.save(file)
