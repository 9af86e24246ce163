"""Read the sheets of a workbook as rows of text."""

import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineWorkbook, SheetTypeEnum

from ..._numerics import arguments
from ..._numerics.progress import progress
from .columns import Columns, Wanted, names_in
from .headers import find_layout
from .layout import HEAD_ROWS, NULLS, Layout, Row
from .rows import hints, take_columns

ENDINGS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
MOST_GAPS = 5_000_000  # empty cells that calamine may hold, at 32 bytes each
XLS_1904 = bytes.fromhex("220002000100 0e000200")  # the Date1904 record, set, and the next's start
Sheet = dict[int, Row]  # the rows that are not blank, by their numbers


def read_workbook(path: Path, wanted: Wanted, sheet: Any) -> list[Columns]:
    """The sheets that were asked for, or else the only one that holds events."""
    sheets = read_sheets(path, sheet)
    if not sheets:
        raise ValueError(f"data must hold at least one event; got no events in {path.name!r}.")
    layouts, errors = _layouts(sheets, wanted)
    if errors and (sheet is not None or not layouts):
        raise errors[max(errors, key=lambda name: len(sheets[name]))]
    if sheet is None and len(layouts) > 1:
        raise ValueError(
            f"sheet must say which sheets to read; got none, and {arguments.preview(layouts)} "
            f"could each hold events. Give one name, or sheet={list(layouts)} for them all."
        )
    tables, from_1904 = [], _counts_from_1904(path)
    for name, layout in layouts.items():
        columns = take_columns(sheets[name].items(), layout)
        columns.notes += hints(head_of(sheets[name]), layout, wanted)
        columns.sheet, columns.from_1904 = name if len(layouts) > 1 else None, from_1904
        tables.append(columns)
    if errors:
        tables[0].notes.append(f"sheets with no such events: {arguments.preview(errors)}")
    return tables


def head_of(sheet: Sheet) -> list[Row]:
    return list(sheet.values())[:HEAD_ROWS]


def _layouts(
    sheets: dict[str, Sheet], wanted: Wanted
) -> tuple[dict[str, Layout], dict[str, ValueError]]:
    """The layout of each sheet that holds events, and for each other sheet why it has none."""
    layouts, errors = {}, {}
    heads = {name: head_of(sheet) for name, sheet in sheets.items()}
    for name, head in heads.items():
        try:
            layout = find_layout(head, wanted, None)
            shows_events = names_in(wanted) or any(map(layout.reads_as_event, head))
            if len(heads) > 1 and not shows_events:
                raise ValueError(f"data must hold at least one event; got no events in {name!r}.")
            layouts[name] = layout
        except ValueError as error:
            errors[name] = error
    # A sheet with no header of its own may carry on from one that has.
    for model in list(layouts.values())[:1]:
        for name in list(errors):
            if any(map(model.reads_as_event, heads[name])):
                layout = find_layout(heads[name], model.found, None)
                if layout.header_row is None:
                    layouts[name] = layout
                    del errors[name]
    return {name: layouts[name] for name in sheets if name in layouts}, errors


def read_sheets(path: Path, chosen: Any = None) -> dict[str, Sheet]:
    """The chosen sheets, or all, leaving aside the empty ones."""
    with CalamineWorkbook.from_path(path) as book:
        names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        if chosen is not None:
            chosen = chosen if isinstance(chosen, list | tuple) else [chosen]
            for sheet in chosen:
                arguments.one_of("sheet", sheet, [*names, *range(len(names))])
            names = [sheet if isinstance(sheet, str) else names[sheet] for sheet in chosen]
        read = partial(_streamed, path) if _is_mostly_gaps(path) else partial(_whole, book)
        sheets = {
            name: {
                number: list(map(_as_text, row))
                for number, row in progress(enumerate(read(name), 1), "reading", unit="row")
                if row.count("") + row.count(None) < len(row)
            }
            for name in names
        }
    return {name: sheet for name, sheet in sheets.items() if any(map(any, sheet.values()))}


def _whole(book: CalamineWorkbook, name: str) -> list[Any]:
    return book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)


def _streamed(path: Path, name: str) -> Iterator[Any]:
    """openpyxl is ten times slower than calamine, but does not fill the gaps between cells."""
    from openpyxl import load_workbook

    with path.open("rb") as file:
        sheet = load_workbook(file, read_only=True, data_only=True)[name]
        sheet.reset_dimensions()
        yield from sheet.values


def _is_mostly_gaps(path: Path) -> bool:
    """Whether some sheet has a cell far from the rest, as in row 1,048,576."""
    from openpyxl.utils import column_index_from_string

    for xml in _parts(path, r"xl/worksheets/[^/]+\.xml"):
        last = re.match(rb'<c r="[A-Z]+(\d+)', xml[xml.rfind(b'<c r="') :])
        letters = {b"Z", *re.findall(rb'<c r="([A-Z]{2,3})', xml)}
        width = max(column_index_from_string(name.decode()) for name in letters)
        if last and int(last[1]) * width > MOST_GAPS + 10 * xml.count(b"<c "):
            return True
    return False


def _counts_from_1904(path: Path) -> bool:
    """Whether the workbook says so, as those from old Macs do. calamine does not tell."""
    if not is_zipfile(path):
        return XLS_1904 in path.read_bytes()
    settings = _parts(path, r"xl/workbook\.xml|content\.xml")  # of .xlsx, and of .ods
    return any(re.search(rb'date1904="(1|true)"|null-date [^>]*"1904-', xml) for xml in settings)


def _parts(path: Path, pattern: str) -> Iterator[bytes]:
    """Some of the XML files inside a workbook."""
    if is_zipfile(path):
        with ZipFile(path) as archive:
            yield from (archive.read(n) for n in archive.namelist() if re.fullmatch(pattern, n))


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return "" if value.strip() in NULLS else value.strip()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, timedelta):
        hours, rest = divmod(value, timedelta(hours=1))
        return f"{hours}:{datetime.min + rest:%M:%S.%f}"
    return "" if value is None else str(value)
