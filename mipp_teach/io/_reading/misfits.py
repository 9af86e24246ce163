"""Find rows that read as events, but do not fit the table around them.

Two signs put a row in doubt: an unusual number of fields, or a label such as Total. Such a row is
an event only if its values are like those that the other rows have in the same columns.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest

from ..._numerics.arguments import preview
from .columns import AMBIGUOUS_TOTALS, is_total, row_of_totals
from .layout import LIKE_A_TIME, Layout, Row

Rows = dict[int, Row]  # by their numbers
TYPICAL_SHARE = 0.05  # a rarer value may be in a column by chance, as a node's name is under "cc"
NINES = str.maketrans("012345678", "9" * 9)
DECIMALS = re.compile(r"(?<=9[.,])9+")
MAY_BE_TOTAL = re.compile("total|sum")  # a quick first test, in lower case


class Column:
    """What the values of a column are like: numbers or words, and in which patterns."""

    def __init__(self, values: Iterable[str]) -> None:
        self.counts: Counter[bool | str] = Counter()
        distinct = Counter(filter(None, values))
        for value, count in distinct.items():
            for trait in _traits(value):
                self.counts[trait] += count
        self.typical = TYPICAL_SHARE * distinct.total()

    def likeness(self, value: str, more_than: float) -> int:
        """How many of a value's two traits the column has more than so many times."""
        return sum(self.counts[trait] > more_than for trait in _traits(value)) if value else 0

    def is_new_word(self, value: str) -> bool:
        is_number, pattern = _traits(value)
        return not is_number and pattern not in self.counts


@lru_cache(2**16)
def _traits(value: str) -> tuple[bool, str]:
    """Whether a value is a number or a date, and its pattern: that of "u17" is "u99"."""
    return bool(LIKE_A_TIME.match(value)), DECIMALS.sub("", value.translate(NINES))


def refuse_shifted(rows: Rows, layout: Layout) -> list[int]:
    """Refuse a line whose values belong in other columns. Return the lines that leave it open.

    A line with too few or too many fields is read from its start, as if its end were at fault.
    Had a field been lost or split further left, the rest would fit better when read from the end.
    """
    last = max(layout.found.values())
    rows = {number: row for number, row in rows.items() if len(row) > last}
    lengths = Counter(map(len, rows.values()))
    if len(lengths) < 2:
        return []
    # A header says how many fields a whole line has. Without one, we go by the usual length.
    named = min(layout.width, max(lengths)) if layout.header_row else 0
    usual = max(sorted(lengths), key=lambda n: (lengths[n], n == named))
    width = max(usual, named)
    examples = [row for row in rows.values() if len(row) in (usual, width)]
    values = list(zip_longest([""] * width, *examples, fillvalue=""))
    columns = [Column(column) for column in values]
    source, target = layout.found["source"], layout.found["target"]
    columns[source] = columns[target] = Column(values[source] + values[target])

    open_to_doubt = []
    for number, row in rows.items():
        if len(row) == width:
            continue
        gain = _gain_from_shifting(row, columns, last, is_example=len(row) == usual)
        # With no header to count the columns, a new name may be the first word of a longer one.
        new_name = any(columns[k].is_new_word(row[k]) for k in (source, target))
        if gain > 0 or (gain == 0 and new_name and layout.sep == " " and not layout.header_row):
            raise ValueError(
                f"Each value must be in its own column; got {preview(row, 8)} in row {number}, "
                f"which has {len(row)} fields where others have {width}. If a field is empty, keep "
                "its separator. If a name holds the separator, such as a space, put it in quotes."
            )
        if gain == 0:
            open_to_doubt.append(number)
    return open_to_doubt


def _gain_from_shifting(row: Row, columns: list[Column], last: int, is_example: bool) -> int:
    """How much better a line fits at best, if from some wanted field on it is read from the end."""
    shift = len(columns) - len(row)
    gains = []
    for k in range(min(len(row), len(columns))):
        moved, place = (row[k], k + shift) if shift > 0 else (row[k - shift], k)
        # A line that is among the examples must not count as evidence for itself.
        as_written = columns[k].likeness(row[k], more_than=int(is_example))
        shifted = columns[place].likeness(moved, more_than=columns[place].typical)
        telling = k <= last or (row[k] and moved)  # the last columns may well be empty
        gains.append(shifted - as_written if telling else 0)
    return max(sum(gains[k:]) for k in range(last + 1))


def refuse_labelled_totals(rows: Rows, layout: Layout, ends_table: bool) -> None:
    """Refuse a row of sums whose label is in a column that was not asked for.

    Total is a firm too. It passes in a column of other words, if its rows share a node with the
    rest, and it is not at the foot of the first column. A label in a wanted column is judged with
    the names, by `conversion.refuse_totals`.
    """
    labels = {
        number: k
        for number, row in rows.items()
        if MAY_BE_TOTAL.search("".join(row).lower())
        for k, cell in enumerate(row)
        if k not in layout.found.values() and is_total(cell)
    }
    if not labels:
        return
    ends = layout.found["source"], layout.found["target"]
    others = [row for number, row in rows.items() if number not in labels]
    nodes = {row[k] for row in others for k in ends if k < len(row)}
    strangers = nodes.isdisjoint(rows[n][k] for n in labels for k in ends if k < len(rows[n]))
    worded = {k for row in others for k, v in enumerate(row) if v and not LIKE_A_TIME.match(v)}
    for number, k in labels.items():
        label = rows[number][k]
        foot = ends_table and k == 0 and number == max(rows)
        odd = others and (strangers or foot or k not in worded)
        if odd or not is_total(label, AMBIGUOUS_TOTALS):
            raise row_of_totals(label, number, layout.header[k] if k < len(layout.header) else k)
