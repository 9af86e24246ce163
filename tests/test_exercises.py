"""What holds for every exercise."""

import re
from copy import deepcopy
from dataclasses import replace
from decimal import Decimal
from functools import partial

import nbformat
import numpy as np
import pandas as pd
import pytest
from going_back import NATURAL_NAMES
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from mutants import mutants
from scipy import sparse

import mipp_teach as mt
from mipp_teach._numerics.console import printable
from mipp_teach.classroom import coursework
from mipp_teach.exercises import Prediction, Task

# Changes that leave a solution right, each with its reason.
STILL_RIGHT = {
    "balance_bins": {"N and L swapped", "b and L swapped", "b and N swapped"},  # a product
    "noise_size": {"mean and M swapped"},  # a product
    "lone_pair": {"tau_r and tau_c swapped"},  # a product
    "sin_theta": {"U and V swapped"},  # a distance is symmetric
    "inside_region": {  # the question is about two dimensions
        "axis 1 of errors frozen",
        "axis 0 of cov frozen",
        "axis 1 of cov frozen",
    },
}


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


def survivors(exercise):
    with np.errstate(all="ignore"):
        return {change for change, mutant in mutants(exercise).items() if exercise.check(mutant)}


@every(Task)
@pytest.mark.filterwarnings("ignore:Mean of empty slice")  # a mutant may slice past the end
def test_swapping_or_freezing_any_size_or_argument_is_caught(exercise):
    assert survivors(exercise) == STILL_RIGHT.get(exercise.answer.__name__, set())


def test_the_mutants_expose_an_exercise_that_is_tried_on_one_shape():
    def one_shape(rng):
        return {"counts": rng.poisson(6, (3, 2, 3, 3)), "d": 2}

    found = {c.split(" at ")[0] for c in survivors(replace(mt.exercises.embed, inputs=one_shape))}
    assert found >= {"N for M", "L for d", "frozen(d) for d", "axis 1 of counts frozen"}


def unfold_with_L_for_N(counts):
    M, L, N, _ = counts.shape
    matrix = np.zeros((M * N, L * N))
    for m, l, i, j in np.ndindex(counts.shape):
        matrix[m * N + i, l * L + j] = M * counts[m, l, i, j]
    return matrix


@pytest.mark.parametrize(
    ("name", "attempt", "reply"),
    [
        ("unfold", unfold_with_L_for_N, "With counts of shape"),
        ("layer_intensities", lambda X, Y: [X @ Y[0].T, X @ Y[1].T], "yours is a list of 2"),
        ("best_rotation", lambda e, t: np.linalg.svd(e.T @ t), "as a tuple"),
        ("best_rotation", lambda e, t: np.linalg.svd(e), "yours is a tuple of 3"),
        ("worst_bias", lambda K, M: (K, M), "should be a number; yours is a tuple of 2"),
        ("worst_bias", lambda K, M: str(K / (2 * M)), "type str"),
        ("worst_bias", lambda K, M: K / (2 * M) + 1j, "+1j, not"),
        ("thinned_covariance", lambda m, v, p: p * (1 - p) * abs(v - m), "not -"),
        ("rate_per_hour", lambda c, e: c / np.diff([0, *e[1:]]), "the values are not"),
    ],
)
def test_a_wrong_answer_is_told_what_is_wrong(name, attempt, reply):
    feedback = getattr(mt.exercises, name).check(attempt)
    assert feedback.correct is False and reply in feedback.message


@given(st.floats(1.1e-5, 1e-2), st.sampled_from([-1, 1]))
def test_a_near_miss_is_shown_with_enough_digits(gap, sign):
    feedback = mt.exercises.worst_bias.check(lambda K, M: K / (2 * M) * (1 + sign * gap))
    yours, right = re.search(r"gives (\S+), not (\S+)\. ", feedback.message).groups()
    assert np.sign(float(yours) - float(right)) == sign


class Unreadable(Exception):
    """It cannot be printed, measured, compared or turned into numbers."""

    def fail(self, *_, **__):
        raise RuntimeError

    __str__ = __repr__ = __len__ = __eq__ = __bool__ = __float__ = __array__ = fail


def odd_values():
    loop = []
    loop.append(loop)
    return [
        *[None, "?", b"1", 10**400, np.nan, -np.inf, 1j, Decimal("sNaN"), np.timedelta64(1, "D")],
        *[(), [], {}, {1}, loop, iter([1]), [[1], [1, 2]], (None, None), [np.eye(2), np.eye(3)]],
        *[np.array([]), np.array(None), np.array(["a"]), np.zeros(2, "i4,f8"), np.ma.masked],
        *[pd.DataFrame({"a": ["x"]}), pd.NA, sparse.eye_array(3), np.sum, int, Unreadable()],
    ]


def assert_refused(exercise, attempt):
    feedback = exercise.check(attempt)
    assert feedback.correct is False and printable(feedback.message) in repr(feedback)
    assert feedback._repr_html_()


@every(Task)
@pytest.mark.filterwarnings("error")
def test_no_odd_result_crashes_a_check(exercise):
    for value in odd_values():
        assert_refused(exercise, lambda *_, value=value: value)
    for filler in np.nan, np.inf, 1e308, 1j, "a", None, object():
        assert_refused(exercise, partial(right_shape, exercise, np.array(filler, dtype=object)))


def right_shape(exercise, filler, *inputs):
    result = exercise.answer(*inputs)
    if isinstance(result, tuple):
        return tuple(np.broadcast_to(filler, np.shape(part)) for part in result)
    return np.broadcast_to(filler, np.shape(result))


@pytest.mark.parametrize("name", ["worst_bias", "best_rotation", "embed"])  # number, array, tuple
@given(
    st.recursive(
        st.sampled_from(range(len(odd_values()))).map(lambda k: odd_values()[k])
        | hnp.arrays(hnp.scalar_dtypes(), hnp.array_shapes(min_dims=0, min_side=0)),
        lambda parts: st.lists(parts, max_size=3) | st.tuples(parts, parts),
        max_leaves=4,
    ).map(lambda value: lambda *_: value)
)
def test_no_nesting_of_odd_results_crashes_a_check(name, attempt):
    assert_refused(getattr(mt.exercises, name), attempt)


def raising(error):
    def attempt(*_):
        raise error

    return attempt


@every(Task)
def test_only_stop_gets_out_of_a_check(exercise):
    for error in ZeroDivisionError(), SystemExit(1), GeneratorExit(), StopIteration(), Unreadable():
        assert type(error).__name__ in exercise.check(raising(error)).message
    for attempt in 3, "a", np.eye(2), exercise, lambda: 0:
        assert_refused(exercise, attempt)
    with pytest.raises(KeyboardInterrupt):
        exercise.check(raising(KeyboardInterrupt()))


@every(Task)
def test_writing_to_the_inputs_changes_no_verdict(exercise):
    def wipe(*inputs):
        for value in inputs:
            if isinstance(value, np.ndarray):
                value.fill(0)
        return 0

    def right_and_then_wipe(*inputs):
        result = deepcopy(exercise.answer(*inputs))
        wipe(*inputs)
        return result

    assert_refused(exercise, wipe)
    assert exercise.check(right_and_then_wipe) and exercise.check(exercise.answer)


@every(Task)
def test_the_blank_is_not_an_attempt(exercise):
    for blank in ..., lambda *_: ..., lambda *_: (..., ...):
        assert exercise.check(blank).correct is None


@every(Prediction)
def test_one_option_is_right_and_each_has_its_own_reply(exercise):
    replies = [exercise.check(letter) for letter in exercise.letters]
    assert sum(reply.correct for reply in replies) == 1
    assert len({reply.message for reply in replies}) == len(replies)
    assert exercise.check(f" ({exercise.right.upper()})").correct
    assert exercise.check(...).correct is None and "in quotes" in exercise.check(...).message
    assert not any(exercise.check(value) for value in [7, *odd_values()])


@every((Task, Prediction))
def test_help_is_hidden_until_asked_for(exercise):
    assert exercise.hints[0] in exercise.hint().text
    assert exercise.hints[0] not in exercise.statement()
    assert "Solution" not in exercise.statement()


@every((Task, Prediction))
def test_the_word_check_can_be_changed_to_hint_or_solution(exercise):
    for attempt in ..., "b", lambda *_: ...:
        assert exercise.hint(attempt) == exercise.hint()
        assert exercise.solution(attempt) == exercise.solution()
    assert exercise.hints[-1] in exercise.hint(len(exercise.hints)).text


def test_going_back_on_a_sheet_gives_each_question_its_own_data(tmp_path):
    cells = nbformat.read(coursework.write("sheet", "ab123", None, tmp_path), 4).cells
    names, first = {}, {}
    for source in (cell.source for cell in cells if cell.cell_type == "code"):
        exec(source, names)
        if attempt := re.match(r"def (\w+)", source):
            exec(getattr(mt.exercises, attempt[1]).source(), names)
            call = source.splitlines()[-1]
            first[call] = eval(call, names)
    names |= dict.fromkeys(NATURAL_NAMES)
    assert first
    np.testing.assert_equal({call: eval(call, names) for call in first}, first)


@every(Task)
def test_every_students_data_gives_a_finite_answer(exercise):
    for seed in range(100):
        result = exercise.answer(**exercise.inputs(np.random.default_rng(seed)))
        parts = result if isinstance(result, tuple) else [result]
        assert all(np.isfinite(part).all() for part in parts)
