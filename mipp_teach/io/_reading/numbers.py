"""Read numbers as people write them, and whole counts."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .layout import NO_VALUE
from .spelling import refuse

MOST_EVENTS = 2**53  # floats hold every whole number up to this
THOUSANDS = {".": "[,' ]", ",": "[.' ]"}  # what may stand between them, for each decimal mark


def read_numbers(
    text: pd.Series, typed: pd.Series, decimal: str | None, role: str = "time"
) -> pd.Index:
    """Numbers with a decimal point or a decimal comma, and perhaps marks between thousands."""
    fits = {mark: text.str.fullmatch(_number(mark)) for mark in THOUSANDS}
    if decimal is None:
        if fits["."].all() and fits[","].all() and (commas := text.str.contains(",")).any():
            advice = "Give decimal=',' if that is a decimal comma, or else decimal='.'."
            refuse(typed, commas, "be readable in only one way", advice, role)
        decimal = max(fits, key=lambda mark: fits[mark].sum())
    text = text.str.replace(THOUSANDS[decimal], "", regex=True).str.replace(decimal, ".")
    return pd.Index(np.asarray(pc.cast(pa.array(text.where(fits[decimal])), pa.float64())))


def _number(mark: str) -> str:
    """The pattern of a number with this decimal mark."""
    whole = rf"(?:\d+|[1-9]\d?\d?(?:{THOUSANDS[mark]}\d{{3}})+)"
    return rf"[-+]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"


def read_weights(column: pd.Series, decimal: str | None) -> np.ndarray:
    """How many events each row stands for, as floats, with NaN where the column is empty."""
    if column.dtype.kind in "biuf":
        weights = column.to_numpy(float, na_value=np.nan)
        filled = ~np.isnan(weights)
    else:
        codes, distinct = pd.factorize(column.astype(str).fillna(""))
        text = pd.Series(distinct).str.normalize("NFKC").str.strip()
        text = text.mask(text.str.lower().isin(NO_VALUE), "")
        if decimal is None and (unsure := text.str.fullmatch(r"[1-9]\d?\d?[.,]\d{3}")).any():
            advice = "Give decimal='.' or decimal=',', whichever this file uses for fractions."
            refuse(
                column, unsure.to_numpy()[codes], "be readable in only one way", advice, "weight"
            )
        weights = read_numbers(text, text, decimal, "weight").to_numpy()[codes]
        filled = (text != "").to_numpy()[codes]
    if (bad := filled & ~((weights >= 0) & (weights == np.floor(weights)))).any():
        advice = "A weight counts events: an amount, a score or a duration is not one."
        refuse(column, bad, "be a whole number, and not negative", advice, "weight")
    if (total := np.nansum(weights)) > MOST_EVENTS:
        raise ValueError(f"weight must add up to at most 2**53 events; got {total:.3g}.")
    return weights
