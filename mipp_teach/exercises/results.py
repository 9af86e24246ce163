"""Comparing what a student's function returns with the right result, and describing the gap.

The right result is a number, an array, or a tuple of those. The student's may be anything.
"""

from collections.abc import Callable
from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np

RELATIVE_SLACK = 1e-5  # far above the rounding of any sound method, and below a slip in a formula
SLACK_NEAR_ZERO = 1e-7  # as a share of the largest entry, since 0 has no relative error
MOST_PARTS_LISTED = 4  # a longer tuple is described by its length alone


def close(got: Any, expected: Any) -> bool:
    """Whether two results of the same shape are equal, up to rounding."""
    if isinstance(expected, tuple):
        return all(map(close, got, expected))
    slack = SLACK_NEAR_ZERO * np.abs(expected).max()
    return np.allclose(got, expected, rtol=RELATIVE_SLACK, atol=slack)


def agrees(got: Any, expected: Any, same: Callable[[Any, Any], bool]) -> bool:
    """Whether `got` has the shape of `expected`, and values that `same` accepts."""
    numbers = _as_numbers(got, like=expected)
    with np.errstate(all="ignore"):  # infinite or undefined values are simply wrong
        return numbers is not None and bool(same(numbers, expected))


def difference(got: Any, expected: Any) -> str:
    """How a wrong result differs from the right one, as the end of a sentence."""
    numbers = _as_numbers(got, like=expected)
    if numbers is None:
        return f"the result should be {describe(expected)}; yours is {describe(got)}."
    if isinstance(expected, tuple) or np.ndim(expected):
        return "the shape is right, but the values are not."
    for digits in range(4, 18):  # 17 digits tell any two floats apart
        yours, right = f"{numbers.item():.{digits}g}", f"{expected:.{digits}g}"
        if yours != right:
            break
    return f"it gives {yours}, not {right}."


def describe(value: Any, inside: bool = False) -> str:
    """What kind of thing a value is, such as "an array of shape (3, 2)"."""
    if isinstance(value, tuple | list):
        sequence = f"a {'tuple' if isinstance(value, tuple) else 'list'} of {len(value)}"
        if inside or not 0 < len(value) <= MOST_PARTS_LISTED:
            return sequence
        return f"{sequence} ({', then '.join(describe(part, inside=True) for part in value)})"
    if isinstance(value, np.ndarray):
        contents = "" if _as_array(value) is not None else " that does not hold numbers"
        return f"an array of shape {value.shape}{contents}"
    if isinstance(value, Number) and _as_array(value) is not None:
        return "a number"
    return "None" if value is None else f"an object of type {type(value).__name__}"


def describe_error(error: BaseException) -> str:
    """An exception's type and message, as in the last line of a traceback."""
    with suppress(Exception):  # a student's own class may fail to give its message
        return f"{type(error).__name__}: {error}"
    return type(error).__name__


def describe_inputs(inputs: dict[str, Any]) -> str:
    """The arguments of a trial, such as "counts of shape (3, 2, 4, 4) and d = 5"."""
    *others, last = (
        f"{name} of shape {np.shape(value)}" if np.ndim(value) else f"{name} = {value}"
        for name, value in inputs.items()
    )
    return f"{', '.join(others)} and {last}" if others else last


def _as_numbers(got: Any, like: Any) -> Any:
    """`got` as arrays with the shapes of `like`, or None if it has another form."""
    if not isinstance(like, tuple):
        array = _as_array(got)
        return array if array is not None and array.shape == np.shape(like) else None
    if not isinstance(got, tuple | list) or len(got) != len(like):
        return None
    parts = tuple(map(_as_numbers, got, like))
    return None if any(part is None for part in parts) else parts


def _as_array(value: Any) -> np.ndarray | None:
    """Anything that NumPy can read as numbers, as an array. Otherwise None."""
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "biufcO":  # NumPy would read text and dates as numbers too
            return None
        array = array.astype(complex)  # a cast to float would hide an imaginary part
    except Exception:  # the conversion runs the value's own code, which may raise anything
        return None
    return array if array.imag.any() else array.real
