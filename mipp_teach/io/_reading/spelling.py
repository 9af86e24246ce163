"""What the user says of how values are written, and what we say when one cannot be read."""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from ..._numerics import arguments

MICROSECONDS = {"s": 1e6, "ms": 1e3, "us": 1, "ns": 1e-3, "excel": 86_400e6}


@dataclass(frozen=True)
class Spelling:
    """What the user has said of how times are written. See `read_events`."""

    dayfirst: bool | None = None
    decimal: str | None = None
    time_format: str | None = None
    unit: str | None = None
    tz: Any = None
    first_year: int | None = None
    from_1904: bool = False  # whether serial dates count from 1904, as the workbook says

    def __post_init__(self) -> None:
        arguments.one_of("dayfirst", self.dayfirst, [True, False, None])
        arguments.one_of("decimal", self.decimal, [".", ",", None])
        arguments.one_of("unit", self.unit, [*MICROSECONDS, "number", None])
        if self.first_year is not None:
            arguments.integer("first_year", self.first_year, low=1700, high=2100)
        try:
            pd.Timestamp(0, tz=self.tz)
        except (KeyError, TypeError, ValueError):
            raise ValueError(
                f"tz must be a time zone, such as 'Europe/London'; got {self.tz!r}."
            ) from None


def refuse(
    column: pd.Series, bad: Any, rule: str, advice: str = "", role: str = "time"
) -> NoReturn:
    """Name the first bad row, its column and its text."""
    k, others = int(np.argmax(bad)), int(np.sum(bad)) - 1
    more = f", and {others:,} more like it" if others else ""
    raise ValueError(
        f"{role} must {rule}; got {str(column.iloc[k])!r} in row {column.index[k]} of column "
        f"{column.name!r}{more}. {advice}".strip()
    )
