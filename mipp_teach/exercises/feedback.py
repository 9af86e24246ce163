"""What an exercise says back, and how that looks in a notebook."""

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np


@dataclass(frozen=True, repr=False)
class Note:
    """A hint or a solution, in Markdown."""

    text: str

    def _repr_markdown_(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Feedback:
    """The result of a check, in plain text. `correct` is None until there is an attempt."""

    correct: bool | None
    message: str

    @classmethod
    def not_attempted(cls) -> "Feedback":
        return cls(
            None,
            "Replace the ... and run again. For help, swap .check(…) for .hint() or .solution().",
        )

    @classmethod
    def difference(cls, got: Any, expected: Any) -> "Feedback":
        """Describe a wrong result that matches none of the usual mistakes."""
        if isinstance(expected, np.ndarray) and isinstance(got, list | tuple):
            got = np.array(got, dtype=object)
        if _form(got) != _form(expected):
            return cls(False, f"The result should be {_form(expected)}; yours is {_form(got)}.")
        if _form(expected) == "a number":
            return cls(
                False, f"On one input it gives {float(got):.4g}, not {expected:.4g}. Try .hint()."
            )
        return cls(False, "The shape is right, but the values are not. Try .hint().")

    def __bool__(self) -> bool:
        return bool(self.correct)

    def __repr__(self) -> str:
        verdict = {True: "✓ Right.", False: "✗ Not yet.", None: "Your turn."}[self.correct]
        return f"{verdict} {self.message}"

    def _repr_html_(self) -> str:
        colour = {True: "#009E73", False: "#D55E00", None: "#8c8c8c"}[self.correct]
        style = f"border-left: 4px solid {colour}; padding: 0.3em 0.8em"
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{escape(repr(self))}</div>'
        )


def _form(value: Any) -> str:
    if isinstance(value, tuple):
        return f"a tuple of {len(value)}: " + ", then ".join(map(_form, value))
    if isinstance(value, np.ndarray) and value.ndim:
        return f"an array of shape {value.shape}"
    return "a number" if isinstance(value, int | float | np.number) else f"a {type(value).__name__}"
