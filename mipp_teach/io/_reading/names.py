"""Turn columns of names into sorted labels, and a position among them for each row."""

import unicodedata
import warnings
from collections.abc import Hashable, Sequence
from itertools import accumulate
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .columns import fold

BLOCK = 2**16  # rows looked at before asking whether every name has been seen
TEXT = pa.large_string()
CODED_TEXT = pd.ArrowDtype(pa.dictionary(pa.int32(), pa.string()))  # as read from Parquet
Values = Any  # an Arrow array of text, or an Index of anything


def factorise(column: pd.Series) -> tuple[np.ndarray, Values]:
    """Each row's position among a column's values, and those values. An empty row has -1 or ""."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        (codes,), values = drop_unused([column.array.codes], column.dtype.categories)
        return codes, values
    if column.dtype == CODED_TEXT:
        coded = _in_one_piece(pa.array(column.array))
        values = pd.Index(coded.dictionary.fill_null("").to_pandas())
        (codes,), values = drop_unused([coded.indices.fill_null(-1).to_numpy()], values)
        return codes, values
    if isinstance(column.array, pd.arrays.ArrowExtensionArray) and column.dtype.type is str:
        coded = _in_one_piece(pa.array(column.array).dictionary_encode(null_encoding="encode"))
        return coded.indices.to_numpy(), coded.dictionary.fill_null("")
    try:
        return pd.factorize(column)
    except (TypeError, NotImplementedError):
        row, value = next(item for item in column.items() if not isinstance(item[1], Hashable))
        raise TypeError(
            f"Column {column.name!r} must hold one name in each row; got {value!r:.80} in row "
            f"{row}. For an event with each name, use table.explode({column.name!r})."
        ) from None


def gather(*lists: Values, keep_order: bool = False) -> tuple[list[np.ndarray], pd.Index]:
    """Join lists of values into one list of tidy names. Say where each went, or -1 if blank."""
    values, ends = _join(lists), list(accumulate(map(len, lists[:-1])))
    if isinstance(values, pd.Index):
        places, numbers = pd.factorize(values, sort=not keep_order)
        return np.split(places.astype(np.int32), ends), numbers
    text = _tidy(values)
    names = text.filter(pc.not_equal(text, "")).unique()
    names = names if keep_order else _sorted(names)
    places = pc.index_in(text, names).fill_null(-1).to_numpy()
    return np.split(places, ends), pd.Index(pd.array(names, dtype=str))


def find(some: pd.Index, names: pd.Index) -> np.ndarray:
    """Where some names stand in a list that `gather` made from them and others."""
    return names.get_indexer(some.astype(str) if names.dtype == "str" else some).astype(np.int32)


def positions_of(words: set[str], names: pd.Index) -> np.ndarray:
    """Which names are one of these words, in any case and with or without a final colon."""
    if names.dtype != "str":
        return np.empty(0, int)
    plain = pc.utf8_rtrim(pc.ascii_lower(pa.array(names)), ": ")
    return np.flatnonzero(pc.is_in(plain, pa.array(words, plain.type)))


def recode(codes: np.ndarray, places: np.ndarray) -> np.ndarray:
    """places[codes], where the code -1 stays -1."""
    return np.append(places, np.int32(-1)).astype(np.int32).take(codes)


def drop_unused(codes: Sequence[np.ndarray], names: pd.Index) -> tuple[list[np.ndarray], pd.Index]:
    """Keep only the names that occur."""
    marks = np.zeros(len(names) + 1, bool)  # the last is for the code -1
    used = marks[:-1]
    for k in range(0, len(codes[0]), BLOCK):
        for column in codes:
            marks[column[k : k + BLOCK].astype(np.intp)] = True
        if used.all():
            return list(codes), names
    return [recode(column, np.cumsum(used, dtype=np.int32) - 1) for column in codes], names[used]


def warn_of_look_alikes(kind: str, names: pd.Index) -> None:
    """Tell of names that were kept apart but may be one: Paris and PARIS, or 12 and 12.0."""
    if names.dtype != "str":
        return
    keys = pc.ascii_lower(pa.array(names))
    if pc.any(pc.match_substring_regex(keys, r"[^ -~]|  |\.0*$")).as_py():
        keys = pa.array(list(map(fold, names.tolist())))
        keys = pc.replace_substring_regex(keys, r"\.0*$", "")
    if len(keys.unique()) == len(keys):
        return
    groups: dict[str, list[str]] = {}
    for key, name in zip(keys.to_pylist(), names.tolist(), strict=True):
        groups.setdefault(key, []).append(name)
    alike = [" and ".join(map(repr, group)) for group in groups.values() if len(group) > 1]
    more = f"; and {len(alike) - 5:,} more" if len(alike) > 5 else ""
    warnings.warn(
        f"Some {kind} differ only in case, spacing or a final point, and are kept apart: "
        f"{'; '.join(alike[:5])}{more}. If they are the same, spell them alike.",
        stacklevel=3,
    )


def _in_one_piece(text: pa.Array | pa.ChunkedArray) -> pa.Array:
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def _join(lists: Sequence[Values]) -> Values:
    """An Index if all the values are numbers, and otherwise text. Among text, 7 is "7"."""
    kinds = {"str" if isinstance(values, pa.Array) else str(values.dtype) for values in lists}
    if kinds == {"str"}:
        return pa.concat_arrays([_in_one_piece(pa.array(values).cast(TEXT)) for values in lists])
    if kinds in ({"int64"}, {"int32"}):
        return pd.Index(np.concatenate(lists, dtype=np.int64))
    plain = [_plain(value) for values in lists for value in values.tolist()]
    if all(isinstance(value, Real) for value in plain):
        return pd.Index(plain)
    return pa.array(map(str, plain), TEXT)


def _plain(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)  # a gap in a column of whole numbers makes them floats
    if not isinstance(value, bytes):
        return value
    try:
        return value.decode()
    except UnicodeDecodeError:
        raise ValueError(
            f"Names given as bytes must be in UTF-8; got {value!r:.80}. "
            "Turn them into text first, as with column.str.decode('cp1252')."
        ) from None


def _tidy(text: pa.Array) -> pa.Array:
    """Names lose their outer spaces, and have their accents stored one way."""
    text = pc.utf8_trim_whitespace(pc.replace_substring(text, "\0", ""))
    if pc.all(pc.string_is_ascii(text)).as_py():
        return text
    return pa.array([unicodedata.normalize("NFC", name) for name in text.tolist()], TEXT)


def _sorted(names: pa.Array) -> pa.Array:
    """If all the names are digits, 9 comes before 10."""
    names = names.sort()
    if not pc.all(pc.utf8_is_decimal(names)).as_py():
        return names
    return names.take(pc.array_sort_indices(pc.utf8_length(pc.utf8_ltrim(names, "0"))))  # stable
