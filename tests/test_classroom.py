"""The `mipp-teach` command: copying lessons, coursework and the install check."""

import sys

import nbformat
import numpy as np
import pytest

import mipp_teach as mt
from mipp_teach.classroom import checkup, command, coursework, launch
from mipp_teach.exercises import Prediction, Task

EXERCISES = [exercise for lesson in coursework.by_lesson().values() for exercise in lesson]


def questions(path):
    """The cells of each question, in order."""
    found = []
    for cell in nbformat.read(path, 4).cells[2:]:
        if cell.source.startswith("## Question"):
            found.append([])
        found[-1].append(cell)
    return found


def test_copying_never_overwrites_and_restores_what_is_missing(tmp_path):
    first, second, *_ = launch.copy_lessons(tmp_path)
    first.write_text("my work")
    second.unlink()
    assert launch.copy_lessons(tmp_path) == [second]
    assert first.read_text() == "my work"


def test_a_sheet_runs_holds_no_solution_and_matches_its_answers(tmp_path):
    sheet = coursework.write("sheet", "ab123", None, tmp_path)
    answers = coursework.write("answers", " AB123 ", None, tmp_path)
    for exercise, asked, told in zip(EXERCISES, questions(sheet), questions(answers), strict=True):
        assert asked[0].source == told[0].source
        text = "\n".join(cell.source for cell in asked)
        assert not any(secret in text for secret in ["Solution", *exercise.hints])
        if isinstance(exercise, Prediction):
            letter = told[-1].source[-3]
            right = list(exercise.options)[exercise.letters.index(exercise.right)]
            assert f"- ({letter}) {right}" in asked[0].source
            continue
        assert asked[-1].source.splitlines()[1] == "    return ..."
        names = {"np": np, "mt": mt}
        for code in asked[1].source, asked[-1].source, exercise.source():
            exec(code, names)
        result = eval(asked[-1].source.splitlines()[-1], names)
        with np.printoptions(precision=4, suppress=True, legacy="1.25"):
            assert repr(result) in told[-1].source


def test_data_depends_on_the_student_and_not_on_the_lessons_set(tmp_path):
    def data(student, lessons):
        path = coursework.write("sheet", student, lessons, tmp_path / str(lessons))
        return [cells[1].source for cells in questions(path) if cells[1].cell_type == "code"]

    one, other, part = data("s1", None), data("s2", None), data("s1", [1])
    assert len(one) == sum(isinstance(exercise, Task) for exercise in EXERCISES)
    assert np.mean([a != b for a, b in zip(one, other, strict=True)]) > 0.9
    assert one[: len(part)] == part


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["../x"], "ID must be"),
        (["a", "--lessons", "99"], "lessons must be"),
        (["a", "a"], "exists"),
    ],
)
def test_bad_requests_get_a_sentence(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.setattr(sys, "argv", ["mipp-teach", "sheet", *arguments, "--folder", str(tmp_path)])
    with pytest.raises(SystemExit, match="1"):
        command.main()
    assert message in capsys.readouterr().err


def test_the_check_passes_here_and_says_what_to_do_when_widgets_are_missing(monkeypatch, capsys):
    assert checkup.report()
    monkeypatch.setattr("jupyter_core.paths.jupyter_path", lambda *_: [])
    monkeypatch.delitem(checkup.STEPS, "A notebook kernel draws an explorer")
    assert not checkup.report()
    assert "reinstall jupyterlab_widgets" in capsys.readouterr().out
