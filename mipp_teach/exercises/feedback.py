"""What an exercise says back, and how that looks in a notebook."""

from dataclasses import dataclass
from html import escape
from typing import Any

from .._numerics.console import printable

HOW_TO_GET_HELP = "For help, change the word check to hint or solution."
VERDICTS = {True: "✓ Right.", False: "✗ Not yet.", None: "Your turn."}
COLOURS = {True: "#009E73", False: "#D55E00", None: "#8c8c8c"}


class _Reply:
    """Text that keeps its symbols in a notebook, and spells them out when it is printed."""

    def _shown(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return printable(self._shown())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self._shown())


@dataclass(frozen=True, repr=False)
class Note(_Reply):
    """A hint or a solution, in Markdown."""

    text: str

    def _shown(self) -> str:
        return self.text

    _repr_markdown_ = _shown


@dataclass(frozen=True, repr=False)
class Feedback(_Reply):
    """The result of a check, in plain text. `correct` is None until there is an attempt."""

    correct: bool | None
    message: str

    @classmethod
    def not_attempted(cls, wanted: str) -> "Feedback":
        return cls(None, f"Replace the ... with {wanted}, and run the cell. {HOW_TO_GET_HELP}")

    def __bool__(self) -> bool:
        return bool(self.correct)

    def _shown(self) -> str:
        return f"{VERDICTS[self.correct]} {self.message}"

    def _repr_html_(self) -> str:
        style = f"border-left: 4px solid {COLOURS[self.correct]}; padding: 0.3em 0.8em"
        text = escape(self._shown())
        return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{text}</div>'
