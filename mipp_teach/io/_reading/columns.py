"""The wanted columns of a table, and how they are found among its own."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import pandas as pd

from ..._numerics.arguments import preview

# A role is "source", "target", "layer", "time", "clock" or "weight".
NAME_ROLES = ("source", "target", "layer")
Wanted = dict[str, Any]  # from a role to a column's name or position; `...` if it is optional
Cells = dict[str, pd.Series]  # from a role to its column, indexed by the numbers of the rows

NAME_OF_A_COUNT = re.compile(
    r"(.*[ _.])?(counts?|weights?|freq|frequency)|n|total|(n|num|number of)[ _.].+|events|trips"
)
AMBIGUOUS_TOTALS = {"total", "sum"}  # these may be ordinary values too
TOTALS = AMBIGUOUS_TOTALS | {"totals", "grand total", "subtotal", "subtotals", "sub-total"}
CLOCK = r"\d+:[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?: ?[AaPp]\.?[Mm]\.?)?"


@dataclass
class Columns:
    """What was taken from one file or sheet."""

    cells: Cells
    notes: list[str] = field(default_factory=list)  # for the summary
    left_out: pd.DataFrame | None = None  # rows that are not in `cells`, each with its reason
    sheet: str | None = None
    from_1904: bool = False  # whether its serial dates count from 1904, as on old Macs


def fold(name: Any) -> str:
    """A name without its case and its spacing."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def is_total(cell: str, words: set[str] = TOTALS) -> bool:
    return fold(cell).rstrip(": ") in words


def row_of_totals(label: str, row: Any, column: Any) -> ValueError:
    return ValueError(
        f"Each row must be an event; got {label!r} in row {row} of column {column!r}, which looks "
        "like a row of totals. Delete such rows. If that is a real name, change it."
    )


def is_position(column: Any) -> bool:
    return isinstance(column, Integral) and not isinstance(column, bool)


def names_in(wanted: Wanted) -> set[str]:
    return {fold(column) for column in wanted.values() if isinstance(column, str)}


def locate(header: Sequence[Any], wanted: Wanted) -> dict[str, int]:
    """The position of each wanted column. One given as `...` is used if the header has it."""
    found: dict[str, int] = {}
    for role, column in wanted.items():
        if (k := _position(header, role, column)) is None:
            continue
        for other in found:
            if found[other] == k:
                raise ValueError(
                    f"{other} and {role} must be different columns; got {header[k]!r} for both."
                )
        found[role] = k
    return found


def _position(header: Sequence[Any], role: str, column: Any) -> int | None:
    if is_position(column):
        if not 0 <= column < len(header):
            raise ValueError(
                f"{role} must be a column's name, or its position from 0 to "
                f"{len(header) - 1}; got {column}. The columns are {preview(header, 40)}."
            )
        return int(column)
    name = role if column is ... else column
    matches = [k for k, label in enumerate(header) if label == name]
    matches = matches or [k for k, label in enumerate(header) if fold(label) == fold(name)]
    if len(matches) > 1:
        raise ValueError(
            f"{role} must name one column; got {name!r}, which names those at positions "
            f"{matches}. Give the position instead."
        )
    if not matches and column is not ...:
        raise ValueError(
            f"{role} must be one of the columns {preview(header, 40)}; got {name!r}. "
            f"If there is no header, give a position, such as {role}=0."
        )
    return matches[0] if matches else None


def unused_hints(
    header: Sequence[Any], found: dict[str, int], first_values: Callable[[int], Sequence[Any]]
) -> list[str]:
    """Point out a column that was not asked for, but looks like a count or a time of day."""

    def all_match(pattern: str, k: int) -> bool:
        values = [str(value) for value in first_values(k) if pd.notna(value) is True and str(value)]
        return bool(values) and all(re.fullmatch(pattern, value) for value in values)

    hints, time = [], found["time"]
    for k, name in enumerate(header):
        if k in found.values():
            continue
        named_as_count = "weight" not in found and NAME_OF_A_COUNT.fullmatch(fold(name))
        if named_as_count and all_match(r"\d+(\.0*)?", k):
            hints.append(f"Column {name!r} looks like a count. If it is one, give weight={name!r}.")
        beside_dates = abs(k - time) == 1 and "clock" not in found
        if beside_dates and all_match(CLOCK, k) and all_match(r"[^:]+( 00:00:00)?", time):
            hints.append(
                f"Column {name!r} looks like a time of day. "
                f"If it is one, give time=({header[time]!r}, {name!r})."
            )
    return hints
