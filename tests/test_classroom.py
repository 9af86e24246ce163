"""The `mipp-teach` command: coursework and the install check."""

import sys

import nbformat
import numpy as np
import pytest

import mipp_teach as mt
from mipp_teach.classroom import checkup, command, coursework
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
    ],
)
def test_bad_requests_get_a_sentence(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.setattr(sys, "argv", ["mipp-teach", "sheet", *arguments, "--folder", str(tmp_path)])
    with pytest.raises(SystemExit, match="1"):
        command.main()
    assert message in capsys.readouterr().err


def test_a_batch_goes_on_past_an_existing_sheet_and_a_bad_id(tmp_path, monkeypatch, capsys):
    (tmp_path / "sheet_b.ipynb").write_text("my work")
    monkeypatch.setenv("MIPP_LESSONS", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["mipp-teach", "sheet", "a", "b", "?", "c", "--lessons", "1"])
    with pytest.raises(SystemExit, match="1"):
        command.main()
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["sheet_a", "sheet_b", "sheet_c"]
    assert (tmp_path / "sheet_b.ipynb").read_text() == "my work"
    errors = capsys.readouterr().err
    assert "sheet_b.ipynb, which exists" in errors and "ID must be" in errors


@pytest.mark.parametrize("run_from", [".", "mipp_lessons"])
def test_a_sheet_is_written_in_the_folder_that_lab_opens(tmp_path, monkeypatch, run_from):
    monkeypatch.delenv("MIPP_LESSONS", raising=False)
    for place, words in (".", ["lab", "--copy-only"]), (run_from, ["sheet", "a", "--lessons", "1"]):
        monkeypatch.chdir(tmp_path / place)
        monkeypatch.setattr(sys, "argv", ["mipp-teach", *words])
        command.main()
    (sheet,), (lesson,) = tmp_path.rglob("sheet_a.ipynb"), tmp_path.rglob("00_*.ipynb")
    assert sheet.parent == lesson.parent


def test_the_check_passes_here_and_says_what_to_do_when_widgets_are_missing(monkeypatch, capsys):
    assert checkup.report()
    monkeypatch.setattr("jupyter_core.paths.jupyter_path", lambda *_: [])
    monkeypatch.delitem(checkup.STEPS, "A notebook kernel draws an explorer")
    assert not checkup.report()
    assert "reinstall jupyterlab_widgets" in capsys.readouterr().out
