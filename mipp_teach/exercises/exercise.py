"""Exercises that check themselves: functions to write, and predictions to make."""

import ast
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

import numpy as np

from .feedback import HOW_TO_GET_HELP, Feedback, Note
from .results import agrees, close, describe_error, describe_inputs, difference

__all__ = ["Exercise", "Prediction", "Task"]

TRIALS = 8  # random inputs for each check: enough for every size to take several values


@dataclass(frozen=True, kw_only=True, repr=False)
class Exercise:
    """Shows its question as the last line of a cell. All its text is Markdown."""

    title: str
    question: str
    hints: Sequence[str]
    working: str
    kind: str

    def hint(self, number: Any = 1) -> Note:
        """A nudge. Later hints give more away.

        An attempt in place of the number gets the first hint, so that a student need only change
        the word `check` to `hint`.
        """
        number = min(max(number, 1), len(self.hints)) if isinstance(number, int) else 1
        more = f" For another, call `hint({number + 1})`." if number < len(self.hints) else ""
        return Note(f"**Hint {number} of {len(self.hints)}.** {self.hints[number - 1]}{more}")

    def solution(self, attempt: Any = None) -> Note:
        """The worked solution. It takes an attempt, as `check` does, and ignores it."""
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
        return list(ascii_lowercase[: len(self.options)])

    def check(self, letter: Any = ...) -> Feedback:
        """Say whether a letter, such as "a", is right, and why."""
        wanted = f'a letter in quotes, from "a" to "{self.letters[-1]}"'
        choice = letter.strip(" ().").lower() if isinstance(letter, str) else None
        if letter is ... or letter is None or choice == "":
            return Feedback.not_attempted(wanted)
        replies = dict(zip(self.letters, self.options.values(), strict=True))
        if choice is None or choice not in replies:
            return Feedback(False, f"Answer with {wanted}.")
        return Feedback(choice == self.right, replies[choice])

    def statement(self) -> str:
        options = [f"- ({a}) {text}" for a, text in zip(self.letters, self.options, strict=True)]
        return "\n".join([super().statement(), "", *options])

    def _answer(self) -> str:
        return f"The answer is ({self.right})."


@dataclass(frozen=True, kw_only=True, repr=False)
class Task(Exercise):
    """A function to write. A derivation is one too: its result, as a function of its symbols.

    `inputs(rng)` makes the arguments, as a dict. `mistakes` maps a message to a function that
    makes that mistake. `same(got, expected)` decides whether two results of the same shape count
    as equal.
    """

    answer: Callable[..., Any]
    inputs: Callable[[np.random.Generator], dict[str, Any]]
    mistakes: dict[str, Callable[..., Any]]
    same: Callable[[Any, Any], bool] = close
    kind: str = "code"

    def check(self, function: Any = ...) -> Feedback:
        """Try a function on random inputs, and say whether it is right or what went wrong."""
        if function is ... or function is None:
            return Feedback.not_attempted("your answer")
        if not callable(function):
            return Feedback(False, f"Pass the function itself: check({self.answer.__name__}).")
        got = []
        for inputs in self.trials():
            try:
                got.append(function(*inputs.values()))
            except KeyboardInterrupt:  # the Stop button
                raise
            except BaseException as error:  # even sys.exit() must not end the lesson
                return self._wrong_in(len(got), f"your function raised {describe_error(error)}")
        return self._mark(got)

    def trials(self) -> list[dict[str, Any]]:
        """The inputs of a check. They are made afresh, since an attempt may write to them."""
        return [self.inputs(np.random.default_rng(trial)) for trial in range(TRIALS)]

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

    def _mark(self, got: list[Any]) -> Feedback:
        """The reply to an attempt that returned `got`, one result for each trial."""
        if any(part is ... for part in (got[0] if isinstance(got[0], tuple) else [got[0]])):
            return Feedback.not_attempted("your answer")
        if all(result is None for result in got):
            return Feedback(False, "Your function returned nothing. Is its return line missing?")
        right = self._agreement(got, self.answer)
        if all(right):
            return Feedback(True, f"It works on {TRIALS} random inputs.")
        for message, mistake in self.mistakes.items():
            if all(self._agreement(got, mistake)):
                return Feedback(False, message)
        trial = right.index(False)
        expected = self.answer(*self.trials()[trial].values())
        return self._wrong_in(trial, f"{difference(got[trial], expected)} {HOW_TO_GET_HELP}")

    def _agreement(self, got: list[Any], function: Callable[..., Any]) -> list[bool]:
        """For each trial, whether the attempt gave what `function` gives."""
        return [
            agrees(result, function(*inputs.values()), self.same)
            for result, inputs in zip(got, self.trials(), strict=True)
        ]

    def _wrong_in(self, trial: int, fault: str) -> Feedback:
        return Feedback(False, f"With {describe_inputs(self.trials()[trial])}, {fault}")


def task(**fields: Any) -> Callable[[Callable[..., Any]], Task]:
    """Turn a worked solution into the exercise of writing it."""
    return lambda answer: Task(answer=answer, **fields)


def different_sizes(rng: np.random.Generator, count: int) -> list[int]:
    """Random sizes, no two alike, so that an attempt that mixes two up is caught.

    They are small enough to print on a problem sheet. None is 1, which NumPy would broadcast.
    """
    return (2 + rng.permutation(max(count, 3))[:count]).tolist()
