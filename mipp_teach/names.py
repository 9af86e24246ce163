"""Turn columns of names into sorted labels, and a position among them for each row."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .columns import fold

Coded = tuple[np.ndarray, pd.Index]  # each row's position among the labels, -1 if empty


def factorise(column: pd.Series) -> Coded:
    """A column's distinct values, and which of them each row holds."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy(), column.cat.categories
    return pd.factorize(column)


def encode(*columns: Coded, keep_order: bool = False) -> tuple[list[np.ndarray], pd.Index]:
    """Put factorised columns on one list of tidy names. Blank names become -1."""
    tidied = [_tidy(labels) for _, labels in columns]
    if len({labels.dtype.kind in "iuf" for labels in tidied if len(labels)}) > 1:
        tidied = [labels.astype(str) for labels in tidied]  # so that 7 meets "7"
    names = tidied[0].append(tidied[1:]).unique()
    if names.dtype == "str":
        names = names[names != ""]
    if not keep_order:
        names = _in_order(names)
    positions = [np.append(names.get_indexer(labels), -1).astype(np.int32) for labels in tidied]
    return [new[codes] for new, (codes, _) in zip(positions, columns, strict=True)], names


def drop_unused(codes: Sequence[np.ndarray], names: pd.Index) -> tuple[list[np.ndarray], pd.Index]:
    """Keep only the names that occur."""
    used = np.zeros(len(names), bool)
    for column in codes:
        used[column] = True
    if used.all():
        return list(codes), names
    new = np.cumsum(used, dtype=np.int32) - 1
    return [new[column] for column in codes], names[used]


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


def _tidy(labels: pd.Index) -> pd.Index:
    """Numbers stay numbers. Text loses its outer spaces, and has its accents stored one way."""
    labels = pd.Index(labels.tolist(), tupleize_cols=False)
    if labels.dtype.kind == "f" and (labels % 1 == 0).all() and (abs(labels) < 2**63).all():
        return labels.astype(np.int64)  # whole numbers, which a gap in the column made floats
    if labels.dtype.kind != "O":
        return labels
    return pd.Index([_tidy_text(label) for label in labels.tolist()], dtype=str)


def _tidy_text(label: Any) -> str:
    return unicodedata.normalize("NFC", str(label).strip())


def _in_order(names: pd.Index) -> pd.Index:
    """Sort the names; as numbers if all are digits, so that 9 comes before 10."""
    names = names.sort_values()
    if names.dtype == "str" and names.str.fullmatch("[0-9]+").all():
        return names[np.argsort(names.str.lstrip("0").str.len(), kind="stable")]
    return names
