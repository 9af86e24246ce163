"""What holds for every exercise."""

import numpy as np
import pytest

import mipp_teach as mt
from mipp_teach.exercises import Prediction, Task


def every(kind):
    found = {name: e for name, e in vars(mt.exercises).items() if isinstance(e, kind)}
    return pytest.mark.parametrize("exercise", found.values(), ids=list(found))


@every(Task)
def test_the_solution_as_shown_passes_with_only_numpy(exercise):
    names = {"np": np, "mt": mt}
    exec(exercise.solution().text.split("```python")[-1].strip("`\n"), names)
    assert exercise.check(names[exercise.answer.__name__]).correct


@every(Task)
def test_each_usual_mistake_gets_its_own_message(exercise):
    assert exercise.mistakes
    for message, mistake in exercise.mistakes.items():
        feedback = exercise.check(mistake)
        assert (feedback.correct, feedback.message) == (False, message)


@every(Task)
def test_no_attempt_stops_the_lesson(exercise):
    assert exercise.check(lambda *_: ...).correct is None
    for attempt in (
        3,
        lambda: 0,
        lambda *_: 1 / 0,
        lambda *_: None,
        lambda *_: "?",
        lambda *_: np.nan,
    ):
        assert exercise.check(attempt).correct is False


@every(Prediction)
def test_one_option_is_right_and_each_has_its_own_reply(exercise):
    replies = [exercise.check(letter) for letter in exercise.letters]
    assert sum(reply.correct for reply in replies) == 1
    assert len({reply.message for reply in replies}) == len(replies)
    assert exercise.check(f" ({exercise.right.upper()})").correct
    assert exercise.check(...).correct is None
    assert exercise.check(7).correct is False


@every((Task, Prediction))
def test_help_is_hidden_until_asked_for(exercise):
    assert exercise.hints[0] in exercise.hint().text
    assert exercise.hints[0] not in exercise.statement()
    assert "Solution" not in exercise.statement()
