"""Exercises that check themselves: functions to write, and predictions to make."""

import ast
import inspect
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from .feedback import Feedback, Note

__all__ = ["Exercise", "Prediction", "Task"]

TRIALS = 4  # a function is tried on this many random inputs


@dataclass(frozen=True, kw_only=True, repr=False)
class Exercise:
    """Shows its question as the last line of a cell. All its text is Markdown."""

    title: str
    question: str
    hints: Sequence[str]
    working: str
    kind: str

    def hint(self, number: int = 1) -> Note:
        """A nudge. Later hints give more away."""
        number = min(max(number, 1), len(self.hints))
        more = f" For another, call `hint({number + 1})`." if number < len(self.hints) else ""
        return Note(f"**Hint {number} of {len(self.hints)}.** {self.hints[number - 1]}{more}")

    def solution(self) -> Note:
        """The worked solution."""
        return Note(f"**Solution.** {inspect.cleandoc(self.working)}\n\n{self._answer()}")

    def statement(self) -> str:
        title = self.title if self.title.endswith("?") else f"{self.title}."
        return f"**Exercise ({self.kind}): {title}** {inspect.cleandoc(self.question)}"

    def _answer(self) -> str:
        raise NotImplementedError

    def _repr_markdown_(self) -> str:
        return self.statement()

    def __repr__(self) -> str:
        return f"Exercise: {self.title}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Prediction(Exercise):
    """A choice among `options`, {text: reply}. `right` is the letter of the correct one."""

    options: dict[str, str]
    right: str
    kind: str = "prediction"

    @property
    def letters(self) -> list[str]:
        return list("abcdefgh"[: len(self.options)])

    def check(self, letter: Any) -> Feedback:
        """Say whether a letter, such as "a", is right, and why."""
        if letter is ... or letter is None or (isinstance(letter, str) and not letter):
            return Feedback.not_attempted()
        replies = dict(zip(self.letters, self.options.values(), strict=True))
        choice = str(letter).strip(" ().").lower()
        if choice not in replies:
            return Feedback(False, f'Answer with a letter in quotes, from "a" to "{max(replies)}".')
        return Feedback(choice == self.right, replies[choice])

    def statement(self) -> str:
        options = [f"- ({a}) {text}" for a, text in zip(self.letters, self.options, strict=True)]
        return "\n".join([super().statement(), "", *options])

    def _answer(self) -> str:
        return f"The answer is ({self.right})."


def close(got: Any, expected: Any) -> bool:
    """Equal up to rounding: numbers, arrays of one shape, or tuples of those."""
    if isinstance(expected, tuple):
        return len(got) == len(expected) and all(map(close, got, expected))
    got, slack = np.asarray(got, dtype=float), 1e-7 * np.abs(expected).max()
    return got.shape == np.shape(expected) and np.allclose(got, expected, rtol=1e-5, atol=slack)


@dataclass(frozen=True, kw_only=True, repr=False)
class Task(Exercise):
    """A function to write. A derivation is one too: its result, as a function of its symbols.

    `inputs(rng)` makes the arguments, as a dict. `mistakes` maps a message to a function that
    makes that mistake. `same(got, expected)` decides what counts as the same result.
    """

    answer: Callable[..., Any]
    inputs: Callable[[np.random.Generator], dict[str, Any]]
    mistakes: dict[str, Callable[..., Any]]
    same: Callable[[Any, Any], bool] = close
    kind: str = "code"

    def check(self, function: Any) -> Feedback:
        """Try a function on random inputs, and say whether it is right or what went wrong."""
        if function is ... or function is None:
            return Feedback.not_attempted()
        if not callable(function):
            return Feedback(False, f"Pass the function itself: check({self.answer.__name__}).")
        try:
            got = self._results(function)
        except Exception as error:  # whatever the attempt does, the lesson must run on
            return Feedback(False, f"Your function raised {type(error).__name__}: {error}")
        if got[0] is ... or (isinstance(got[0], tuple) and any(part is ... for part in got[0])):
            return Feedback.not_attempted()
        if got[0] is None:
            return Feedback(False, "Your function returned nothing. Is its return line missing?")
        expected = self._results(self.answer)
        if self._agree(got, expected):
            return Feedback(True, f"It works on {TRIALS} random inputs.")
        for message, mistake in self.mistakes.items():
            if self._agree(got, self._results(mistake)):
                return Feedback(False, message)
        pairs = zip(got, expected, strict=True)
        return Feedback.difference(*next(p for p in pairs if not self._agree([p[0]], [p[1]])))

    def source(self) -> str:
        """The code of the worked solution, without its decorator or annotations."""
        definition: Any = ast.parse(text := inspect.getsource(self.answer)).body[0]
        return "\n".join([self.signature(), *text.splitlines()[definition.body[0].lineno - 1 :]])

    def signature(self) -> str:
        return (
            f"def {self.answer.__name__}({', '.join(inspect.signature(self.answer).parameters)}):"
        )

    def _answer(self) -> str:
        return f"```python\n{self.source()}\n```"

    def _results(self, function: Callable[..., Any]) -> list[Any]:
        cases = (self.inputs(np.random.default_rng(trial)) for trial in range(TRIALS))
        return [function(*deepcopy(case).values()) for case in cases]

    def _agree(self, got: list[Any], expected: list[Any]) -> bool:
        try:
            return all(map(self.same, got, expected))
        except Exception:  # not even the right kind of thing
            return False


def task(**fields: Any) -> Callable[[Callable[..., Any]], Task]:
    """Turn a worked solution into the exercise of writing it."""
    return lambda answer: Task(answer=answer, **fields)
