"""Apply a layout to all the rows of a table at once, and take out its columns."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..._numerics.arguments import preview
from ..._numerics.progress import progress
from ..._numerics.summaries import counted
from .columns import Cells, Columns, Wanted, is_total, names_in, row_of_totals, unused_hints
from .layout import BARE_MARK, BLANK, COMMENT, EVENT, HEADER, MARKS, TITLE, Layout, Row

TEXT = pa.large_string()
ROWS = pa.list_(TEXT)
Clean = Callable[[pa.Array], pa.Array]  # from cells as written to their values, or null


def take_columns(rows: pa.ListArray, numbers: np.ndarray, layout: Layout, clean: Clean) -> Columns:
    """The wanted cells of the events, and an account of all the other rows."""
    starts, lengths = rows.offsets.to_numpy()[:-1], rows.value_lengths().to_numpy()

    def column(k: int) -> pa.Array:
        return clean(rows.values.take(pa.array(starts + k, mask=lengths <= k)))

    columns = {k: column(k) for k in {0, *positions(layout)}}
    # Most rows are plainly events. `kind_of` judges the others, one by one.
    doubtful = np.flatnonzero(_in_doubt(rows, columns, layout))
    written = rows.take(doubtful)
    values = pa.ListArray.from_arrays(written.offsets, clean(written.values).fill_null(""))
    kinds = pd.Series(
        [
            layout.kind_of(row, numbers[k], bool(k < layout.start))
            for k, row in zip(progress(doubtful, "reading"), values.to_pylist(), strict=True)
        ],
        numbers[doubtful],
        dtype=object,
    )
    table = pd.DataFrame(by_role(columns, layout, pd.Index(numbers, name="row")), copy=False)
    reasons = kinds[~kinds.isin([BLANK, TITLE, HEADER, COMMENT, EVENT])]
    left_out = table.loc[reasons.index].assign(reason=reasons) if len(reasons) else None
    events = np.ones(len(table), bool)
    events[doubtful] = kinds == EVENT
    for k in np.flatnonzero(events)[-1:]:  # a label in a wanted column is judged with the names
        if 0 not in layout.found.values() and is_total(label := columns[0][k].as_py() or ""):
            raise row_of_totals(label, numbers[k], layout.header[0])
    cells = {
        role: cells.rename(layout.header[layout.found[role]])
        for role, cells in table[events].items()
    }
    return Columns(cells, skipped(Counter(kinds)), left_out)


def _in_doubt(rows: pa.ListArray, columns: dict[int, pa.Array], layout: Layout) -> np.ndarray:
    """The rows that may not be events: those at the top, and any marked, nameless or too long."""
    source, target, time = (columns[layout.found[role]] for role in ("source", "target", "time"))
    odd = pc.and_(source.is_null(), target.is_null())
    if layout.header_row:
        odd = pc.or_kleene(odd, pc.is_in(time, pa.array(layout.header_row, TEXT)))
    doubt = np.array(odd) | (np.arange(len(rows)) < layout.start)
    lengths = rows.value_lengths().to_numpy()
    for mark in MARKS:
        marked = np.flatnonzero(pc.starts_with(columns[0], mark).fill_null(False))
        bare = np.array(pc.match_substring_regex(columns[0].take(marked), f"^{BARE_MARK}"))
        doubt[marked[bare | (lengths[marked] != layout.width)]] = True
    long = np.flatnonzero(lengths > layout.width)
    extra = pc.list_slice(rows.take(long), layout.width)
    filled = pc.not_equal(extra.flatten(), "")
    doubt[long[pc.list_parent_indices(extra).filter(filled).to_numpy()]] = True
    return doubt


def positions(layout: Layout) -> list[int]:
    """The columns that have to be read."""
    time = layout.found["time"]
    return sorted({*layout.found.values(), *range(time, time + layout.time_cells)})


def by_role(columns: dict[int, pa.Array], layout: Layout, index: pd.Index) -> Cells:
    """The columns under their roles, with the cells of a time joined again."""
    cells = {role: columns[k] for role, k in layout.found.items()}
    for k in range(1, layout.time_cells):
        time, more = cells["time"], columns[layout.found["time"] + k]
        cells["time"] = pc.coalesce(
            pc.binary_join_element_wise(time, more, pa.scalar(" ", TEXT)), time
        )
    return {
        role: pd.Series(
            pd.array(column, dtype=str), index, name=layout.header[layout.found[role]], copy=False
        )
        for role, column in cells.items()
    }


def skipped(kinds: Counter[str]) -> list[str]:
    """A note of the titles, comments and repeated headers, if there are any."""
    counts = {
        "title": kinds[TITLE],
        "comment": kinds[COMMENT],
        "repeated header": kinds[HEADER] - 1,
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
