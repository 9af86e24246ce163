"""Turn columns of names into sorted labels, and a position among them for each row."""

import re
import unicodedata
import warnings
from collections.abc import Hashable, Sequence
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from . import short_names
from .columns import fold

Coded = tuple[np.ndarray, list[Any]]  # each row's position among the values, -1 if empty


def factorise(column: pd.Series) -> Coded:
    """Which value each row of a column holds, and its distinct values."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        if codes.min(initial=0) < 0:
            column = column.cat.remove_unused_categories()
            return column.cat.codes.to_numpy(), column.cat.categories.tolist()
        (codes,), values = drop_unused([codes], column.cat.categories)
    elif isinstance(column.array, pd.arrays.ArrowStringArray):
        text = pa.chunked_array(column.array.__arrow_array__())
        text = text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()
        if quick := short_names.factorise(text):
            return quick
        coded = text.dictionary_encode()
        return coded.indices.fill_null(-1).to_numpy(), coded.dictionary.to_pylist()
    else:
        try:
            codes, values = pd.factorize(column)
        except (TypeError, NotImplementedError):
            row, value = next(item for item in column.items() if not isinstance(item[1], Hashable))
            raise TypeError(
                f"Column {column.name!r} must hold one name in each row; got {value!r:.80} in row "
                f"{row}. For an event with each name, use table.explode({column.name!r})."
            ) from None
    return codes, values.tolist()


def gather(*lists: list[Any], keep_order: bool = False) -> tuple[list[np.ndarray], pd.Index]:
    """Join lists of values into one list of tidy names. Say where each went, or -1 if blank."""
    numbers = all(isinstance(value, Real) for values in lists for value in values)
    tidied = [[_tidy(value, numbers) for value in values] for values in lists]
    names = [name for name in dict.fromkeys(chain(*tidied)) if name != ""]
    if not keep_order:
        names.sort()
        if not numbers and all(name.isdecimal() for name in names):
            names.sort(key=lambda name: len(name.lstrip("0")))  # so that 9 comes before 10
    place = {name: k for k, name in enumerate(names)}
    places = [np.array([place.get(name, -1) for name in some], np.int32) for some in tidied]
    return places, pd.Index(names)


def recode(codes: np.ndarray, places: np.ndarray) -> np.ndarray:
    """places[codes], where the code -1 stays -1."""
    places, result = np.append(places, np.int32(-1)), np.empty(len(codes), np.int32)
    for k in range(0, len(codes), short_names.BLOCK):
        block = slice(k, k + short_names.BLOCK)
        places.take(codes[block], out=result[block], mode="wrap")
    return result


def drop_unused(codes: Sequence[np.ndarray], names: pd.Index) -> tuple[list[np.ndarray], pd.Index]:
    """Keep only the names that occur."""
    used = np.zeros(len(names), bool)
    for stride in 61, 1:  # a sample often shows them all
        for column in codes:
            used[column[::stride]] = True
        if used.all():
            return list(codes), names
    return [recode(column, np.cumsum(used, dtype=np.int32) - 1) for column in codes], names[used]


def warn_of_look_alikes(kind: str, names: pd.Index) -> None:
    """Tell of names that were kept apart but may be one: Paris and PARIS, or 12 and 12.0."""
    if names.dtype != "str":
        return
    groups: dict[str, list[str]] = {}
    for name in names.tolist():
        key = fold(name)
        groups.setdefault(re.sub(r"\.0*$", "", key) if "." in key else key, []).append(name)
    if alike := [" and ".join(map(repr, group)) for group in groups.values() if len(group) > 1]:
        more = f"; and {len(alike) - 5:,} more" if len(alike) > 5 else ""
        warnings.warn(
            f"Some {kind} differ only in case, spacing or a final point, and are kept apart: "
            f"{'; '.join(alike[:5])}{more}. If they are the same, spell them alike.",
            stacklevel=3,
        )


def _tidy(value: Any, as_number: bool) -> Any:
    """Text loses its outer spaces, and has its accents stored one way. Among text, 7 is "7"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # a gap in a column of whole numbers makes them floats
    if as_number:
        return value
    return unicodedata.normalize("NFC", str(value).replace("\0", "").strip())
