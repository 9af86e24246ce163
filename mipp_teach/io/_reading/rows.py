"""Send each row of a text file or a sheet through its layout, and take out the wanted columns."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import pandas as pd

from ..._numerics.arguments import preview
from ..._numerics.progress import progress
from ..._numerics.summaries import counted
from . import misfits
from .columns import Cells, Columns, Wanted, names_in, unused_hints
from .layout import BLANK, COMMENT, EVENT, HEADER, TITLE, Layout, Row

ROWS_AT_ONCE = 20_000  # Python's strings take many times the memory of a table made from them


def take_columns(rows: Iterable[tuple[int, Row]], layout: Layout) -> Columns:
    """The wanted cells of the events, and an account of the other rows. Each row has its number."""
    skipped: Counter[str] = Counter()
    reasons: dict[int, str] = {}

    def kept() -> Iterator[tuple[int, Row]]:
        for k, (number, row) in enumerate(rows):
            kind = layout.kind_of(row, number, above=k < layout.start)
            if kind in (BLANK, TITLE, HEADER, COMMENT):
                skipped[kind] += 1
                continue
            if kind != EVENT:
                reasons[number] = kind
            yield number, row

    tables, uneven = [], []
    before: misfits.Rows = {}
    for batch in progress(_batches(kept()), "reading"):
        events = {number: row for number, row in batch.items() if number not in reasons}
        is_last = len(batch) < ROWS_AT_ONCE
        nearby = before | events if is_last else events  # the last batch may be tiny
        misfits.refuse_labelled_totals(nearby, layout, is_last)
        if layout.sep:
            uneven += [n for n in misfits.refuse_shifted(nearby, layout) if n in events]
        tables.append(_table(batch, layout.positions))
        before = events
    if uneven:
        warnings.warn(
            f"{counted(len(uneven), 'row')} had more or fewer fields than others, and the values "
            f"do not show which: {preview(uneven)}. Each was read from its start. That is wrong if "
            "an empty field has lost its separator, or a name holds one.",
            stacklevel=5,
        )
    table = pd.concat(tables)
    if not reasons:
        return Columns(by_role(table, layout), _note_of(skipped))
    left_out = pd.DataFrame(by_role(table.loc[list(reasons)], layout)).assign(reason=reasons)
    return Columns(by_role(table.drop(list(reasons)), layout), _note_of(skipped), left_out)


def _batches(rows: Iterator[tuple[int, Row]]) -> Iterator[misfits.Rows]:
    """Some rows at a time. The last batch is short, and may be empty."""
    while len(batch := dict(islice(rows, ROWS_AT_ONCE))) == ROWS_AT_ONCE:
        yield batch
    yield batch


def _table(rows: misfits.Rows, positions: list[int]) -> pd.DataFrame:
    columns = {
        k: [row[k] or None if k < len(row) else None for row in rows.values()] for k in positions
    }
    return pd.DataFrame(columns, pd.Index(list(rows), dtype=int), dtype=str)


def by_role(table: pd.DataFrame, layout: Layout) -> Cells:
    """Each role's column, from a table that has them by position. A time's cells are joined."""
    table = table.rename_axis("row")
    cells = {role: table[k] for role, k in layout.found.items()}
    for k in range(1, layout.time_cells):
        longer = cells["time"] + " " + table[layout.found["time"] + k]
        cells["time"] = longer.fillna(cells["time"])
    return {role: cells[role].rename(layout.header[k]) for role, k in layout.found.items()}


def _note_of(skipped: Counter[str]) -> list[str]:
    """A note of the titles, comments and repeated headers, if there are any."""
    counts = {
        "title": skipped[TITLE],
        "comment": skipped[COMMENT],
        "repeated header": skipped[HEADER] - 1,
    }
    parts = [counted(count, kind) for kind, count in counts.items() if count > 0]
    return [f"skipped {', '.join(parts)}"] if parts else []


def hints(head: list[Row], layout: Layout, wanted: Wanted) -> list[str]:
    """Notes for the summary: a header that we had to infer, and columns that may be of use."""
    body = [row for row in head[layout.start :] if layout.reads_as_event(row)]

    def first_values(k: int) -> list[str]:
        return [row[k] for row in body if k < len(row)]

    notes = [] if layout.time_cells > 1 else unused_hints(layout.header, layout.found, first_values)
    if layout.header_row and not names_in(wanted):
        notes.insert(0, f"taken for the header: {preview(layout.header_row)}")
    return notes
