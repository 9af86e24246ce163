"""Tell numbers that spell dates, as 20240131 and 01.2024 do, from plain numbers."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from .spelling import refuse

CLOCKS = ["", "%H", "%H%M", "%H%M%S"]
YEAR_FIRST = ["%Y%m", *(f"%Y%m%d{clock}" for clock in CLOCKS)]
DAY_FIRST = [f"%d%m%Y{clock}" for clock in CLOCKS]
MONTH_FIRST = [f"%m%d%Y{clock}" for clock in CLOCKS]
DOUBTFUL = ["%m%Y", "%m.%Y", "%Y.%m", "%y%m%d", "%d%m%y", "%m%d%y"]  # as plain numbers might look
FEWEST_MONTHS = 12  # fewer numbers, such as 200001, 200005 and 200010, may spell months by chance
FORMS = YEAR_FIRST + DAY_FIRST + MONTH_FIRST + DOUBTFUL
FIELDS = {  # how many digits each has, and its lowest and highest values
    "%Y": (4, 1900, 2099),
    "%y": (2, 0, 99),
    "%m": (2, 1, 12),
    "%d": (2, 1, 31),
    "%H": (2, 0, 23),
    "%M": (2, 0, 59),
    "%S": (2, 0, 59),
}
FIELD = re.compile("|".join(FIELDS))


def read(numbers: np.ndarray, column: pd.Series, dayfirst: bool | None) -> Any:
    """Dates if the numbers plainly spell them, and an error if they may. Otherwise the numbers."""
    filled = ~np.isnan(numbers)
    forms = best_forms(count_fits(numbers), int(filled.sum()), dayfirst)
    if not forms:
        return numbers
    form = forms[0]
    if in_doubt(forms, numbers):
        formats = " or ".join(f"time_format={form!r}" for form in forms)
        how = "dayfirst=True or dayfirst=False" if form in DAY_FIRST + MONTH_FIRST else formats
        advice = f"If these are dates, give {how}. If they are plain numbers, give unit='number'."
        refuse(column, _fits(numbers, form), "be readable in only one way", advice)
    codes, values = pd.factorize(np.where(_fits(numbers, form), numbers, np.nan))
    dates = in_form(pd.Series(values.astype(np.int64)).astype(str), form)
    dates = dates.take(codes, fill_value=np.nan)
    if (bad := dates.isna() & filled).any():
        advice = "Mend the value. If these are plain numbers, give unit='number'."
        refuse(column, bad, f"be a date in the form {form}, like the others", advice)
    return dates


def count_fits(numbers: np.ndarray) -> Counter[str]:
    """How many of the numbers look like dates, in each form that a sample of them suggests."""
    some = np.r_[numbers[:100], numbers[:: len(numbers) // 1000 + 1]]
    some = some[(some >= 1) & (some < 1e14)]
    sizes = set(np.log10(some[some.round(4) == some]).astype(int) + 1)
    sizes |= {size + 1 for size in sizes}  # with a first zero
    likely = [form for form in FORMS if _digits(form)[0] in sizes and _fits(some, form).any()]
    return Counter({form: int(_fits(numbers, form).sum()) for form in likely})


def best_forms(fits: Counter[str], total: int, dayfirst: bool | None) -> list[str]:
    """The forms that fit most of `total` numbers: half or more, or all if the year is short."""
    forms = [
        form for form in FORMS if fits[form] and fits[form] >= total / (1 if "%y" in form else 2)
    ]
    most = max((fits[form] for form in forms), default=0)
    best = [form for form in forms if fits[form] == most]
    best = [form for form in best if form not in DOUBTFUL] or best
    if best and dayfirst is not None and best[0] in DAY_FIRST + MONTH_FIRST:
        return [("%d%m" if dayfirst else "%m%d") + best[0][4:]]
    return best


def in_doubt(forms: list[str], numbers: Any) -> bool:
    few_months = forms[0] == "%Y%m" and pd.Series(numbers).nunique() < FEWEST_MONTHS
    return len(forms) > 1 or forms[0] in DOUBTFUL or few_months


def as_text(column: pd.Series, form: str) -> pd.Series:
    """Floats with as many decimals as the form has, so that 2024.1 is again 2024.10."""
    _, decimals = _digits(form)
    exact = column.round(decimals) == column
    return column.astype(str).mask(exact, column.map(f"{{:.{decimals}f}}".format))


def in_form(text: pd.Series, form: str) -> pd.DatetimeIndex:
    """Dates in one format, or NaT."""
    text = padded(text, form)
    return pd.to_datetime(text.array, format=form, errors="coerce", utc="%z" in form.lower())


def padded(text: pd.Series, form: str) -> pd.Series:
    """If the form is all digits, give back the first zeros that a number loses."""
    only_digits = not FIELD.sub("", form) and not form.startswith("%Y")
    return text.str.zfill(_digits(form)[0]) if only_digits else text


def _digits(form: str) -> list[int]:
    """How many digits a form has before its point, and after."""
    before, _, after = form.partition(".")
    return [sum(FIELDS[field][0] for field in FIELD.findall(side)) for side in (before, after)]


def _fits(numbers: np.ndarray, form: str) -> np.ndarray:
    """Whether each number has the form's digits, with every field in its range."""
    before, after = _digits(form)
    fits = (numbers >= 10 ** (before - 2)) & (numbers < 10**before)
    fits &= numbers.round(after) == numbers
    if after:
        fits &= numbers.round(1) != numbers  # 1.2 is no sign of January 2000
    rest = np.where(fits, numbers * 10**after, 0).round().astype(np.int64)
    for field in reversed(FIELD.findall(form)):
        digits, low, high = FIELDS[field]
        rest, value = np.divmod(rest, 10**digits)
        fits &= (value >= low) & (value <= high)
    return fits
