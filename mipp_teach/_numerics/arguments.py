"""Checks on arguments. Each error names the parameter, what is allowed and what was given."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

Seed = int | np.random.SeedSequence | np.random.Generator | None


def integer(name: str, value: Any, low: int = 1, high: int | None = None, why: str = "") -> int:
    """Return `value` as an int, if it is an integer from `low` to `high`."""
    allowed = f"of at least {low}" if high is None else f"from {low} to {high:,}"
    rule = f"{name} must be an integer {allowed}" + (f" ({why})" if why else "")
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{rule}; got {value!r}.")
    if int(value) < low or (high is not None and int(value) > high):
        raise ValueError(f"{rule}; got {value}.")
    return int(value)


def positive(name: str, value: Any) -> float:
    """Return `value` as a float, if it is a finite number above zero."""
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number above 0; got {value!r}.")
    return float(value)


def within_memory(what: str, size: float, max_gb: float, remedy: str) -> None:
    """Refuse work that needs `size` bytes, if that is more than `max_gb` GB."""
    if size > positive("max_gb", max_gb) * 1e9:
        raise ValueError(
            f"{what} would need {size / 1e9:,.2f} GB of memory, and max_gb is {max_gb:g}. "
            f"{remedy}, or raise max_gb if you have the memory."
        )


def one_of(name: str, value: Any, options: Collection[Any]) -> None:
    if value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


def instance(name: str, value: Any, kind: type, hint: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(
            f"{name} must be of type {kind.__name__}, as made by {hint}; "
            f"got {type(value).__name__}."
        )


def table(name: str, value: Any, columns: Collection[str], hint: str) -> None:
    """Refuse anything but a DataFrame with these columns."""
    instance(name, value, pd.DataFrame, hint)
    if missing := [column for column in columns if column not in value]:
        raise ValueError(f"{name} must be a table made by {hint}; it lacks {preview(missing)}.")


def finite(name: str, values: np.ndarray) -> None:
    if not np.isfinite(values).all():
        bad = values[~np.isfinite(values)][0]
        raise ValueError(f"{name} must hold finite numbers; got {'NaN' if bad != bad else bad}.")


def whole_counts(name: str, values: np.ndarray) -> None:
    """Refuse anything that cannot be a number of events."""
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold numbers; got values of type {values.dtype}.")
    rule = f"{name} must hold whole numbers from 0 to 2**53"
    if values.dtype.kind == "f":
        finite(name, values)
        if (fractional := values != np.floor(values)).any():
            raise ValueError(f"{rule}; got the fractional value {values[fractional][0]}.")
    if values.min(initial=0) < 0:
        raise ValueError(f"{rule}; got the negative value {values.min()}.")
    if int(values.max(initial=0)) > 2**53:
        raise ValueError(f"{rule}; got {values.max()}.")


def labels(name: str, given: Any, length: int) -> pd.Index:
    """Return `length` distinct labels: those given, or else 0, 1, 2, ..."""
    index = pd.RangeIndex(length) if given is None else pd.Index(given)
    if len(index) != length or not index.is_unique:
        raise ValueError(
            f"{name} must hold {length} distinct names; "
            f"got {len(index)}, of which {index.nunique()} are distinct."
        )
    return index


def listed(names: Any) -> list[Any]:
    """A list of names, given one or several."""
    return list(names) if pd.api.types.is_list_like(names) else [names]


def position(name: str, label: Any, index: pd.Index) -> int:
    """Return where a node or a layer stands in `index`."""
    if label not in index:
        raise ValueError(f"{name} must be one of {preview(index)}; got {label!r}.")
    return int(index.get_loc(label))


def preview(names: Collection[Any], most: int = 6) -> str:
    """List the first few names, for a message or a summary."""
    shown = [repr(name) for name in pd.Index(names)[:most].tolist()]
    return ", ".join(shown + ["..."] * (len(names) > most))
