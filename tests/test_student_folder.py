"""The student's folder: work is carried into it and never replaced, whatever the course does."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import jupytext
import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from saved_work import answer, cells

from mipp_teach.classroom import course
from mipp_teach.classroom.folder import RECORD, StudentFolder
from mipp_teach.classroom.seal import is_sealed, seal

LESSON = "01_model.ipynb"


def publish(root, edition, name=LESSON):
    """Write a one-cell lesson as its pair of files."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(edition, id="cell-0")])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "3", "language": "python"}
    notebook.metadata.jupytext = {"formats": "ipynb,py:percent"}
    path = root / "notebooks" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    jupytext.write(notebook, path.with_suffix(".py"), fmt="py:percent")
    nbformat.write(notebook, path)
    seal(path)


def git(root, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return subprocess.run(["git", *identity, *arguments], cwd=root, capture_output=True).returncode


def update(folder):
    return "\n".join(StudentFolder(folder).update())


def notebooks_in(folder):
    return sorted(path.name for path in folder.glob("*.ipynb"))


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(course, "ROOT", tmp_path / "course")
    publish(course.ROOT, "first")
    return course.ROOT


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "mine"


def test_every_committed_lesson_is_sealed():
    for name in course.lesson_names():
        content = (course.notebooks() / name).read_bytes()
        assert is_sealed(content), f"Rebuild {name} with scripts/build_lessons.py"
        assert is_sealed(content.replace(b"\n", b"\r\n"))  # as git checks it out on Windows


def test_each_lesson_is_one_unpaired_file_and_every_link_works(folder, monkeypatch):
    monkeypatch.setattr(course, "stashed_notebooks", list)
    update(folder)
    assert notebooks_in(folder) == notebooks_in(course.notebooks())
    assert not list(folder.rglob("*.py"))
    texts = {page: page.read_text(encoding="utf-8") for page in folder.glob("manual/*.md")}
    for lesson in folder.glob("*.ipynb"):
        assert "jupytext" not in nbformat.read(lesson, 4).metadata
        texts[lesson] = "\n".join(c.source for c in cells(lesson) if c.cell_type == "markdown")
    links = [
        path.parent / link
        for path, text in texts.items()
        for link in re.findall(r"\]\(([\w./]+\.\w+)(?:#[\w-]*)?\)", text)
    ]
    assert len(links) > 30 and not [link for link in links if not link.exists()]


def test_an_update_renews_an_untouched_lesson_and_adds_a_new_one(root, folder):
    update(folder)
    publish(root, "second")
    publish(root, "first", "12_more.ipynb")
    assert update(folder) == ""
    assert notebooks_in(folder) == [LESSON, "12_more.ipynb"]
    assert cells(folder / LESSON)[0].source == "second"


def test_an_update_keeps_an_answer_and_fresh_puts_the_new_copy_beside_it(root, folder):
    update(folder)
    work = answer(folder / LESSON)
    assert update(folder) == ""
    publish(root, "second")
    assert "`mipp-teach fresh 1`" in update(folder)
    assert notebooks_in(folder) == [LESSON]
    new = StudentFolder(folder).fresh(1)
    assert new.name == "01_model_new.ipynb" and cells(new)[0].source == "second"
    assert update(folder) == "" and cells(folder / LESSON) == work
    with pytest.raises(ValueError, match="lesson must be one of 1; got 2"):
        StudentFolder(folder).fresh(2)


@pytest.mark.parametrize("started_before", [False, True])
def test_work_in_notebooks_takes_the_place_of_the_lesson_once(root, folder, started_before):
    if started_before:
        update(folder)
    work = answer(root / "notebooks" / LESSON)
    assert "Copied your 01_model.ipynb" in update(folder)
    assert cells(folder / LESSON) == cells(root / "notebooks" / LESSON) == work
    assert "jupytext" not in nbformat.read(folder / LESSON, 4).metadata
    later = answer(folder / LESSON, text="return 'better'")
    assert update(folder) == ""
    assert notebooks_in(folder) == [LESSON] and cells(folder / LESSON) == later
    assert [cell.source for cell in cells(StudentFolder(folder).fresh(1))] == ["first"]


def test_own_notebooks_and_data_come_along(root, folder):
    (root / "notebooks/results").mkdir()
    own = {"log.csv": "a,b,1", "results/groups.csv": "a,0", "tools.py": "x = 1"}
    for name, text in own.items():
        (root / "notebooks" / name).write_text(text)
    work = answer(root / "notebooks" / LESSON, root / "notebooks/Untitled.ipynb")
    update(folder)
    assert {name: (folder / name).read_text() for name in own} == own
    assert cells(folder / "Untitled.ipynb") == work
    assert update(folder) == ""


@pytest.mark.parametrize("steps", ["stash, pull", "stash, pull, stash pop", "pull --autostash"])
def test_answers_survive_git_pull(root, folder, tmp_path, steps):
    upstream = root.rename(tmp_path / "upstream")
    for step in ["init"], ["add", "."], ["commit", "-m", "first"], ["clone", ".", root]:
        assert git(upstream, *step) == 0
    lesson = root / "notebooks" / LESSON
    lesson.write_text(lesson.read_text().replace('"first"', '"my answer"'))
    publish(upstream, "second")
    git(upstream, "commit", "-am", "second")
    assert git(root, "pull") != 0
    for step in steps.split(", "):
        git(root, *step.split())
    update(folder)
    assert notebooks_in(folder) == [LESSON] and cells(folder / LESSON)[0].source == "my answer"
    assert cells(StudentFolder(folder).fresh(1))[0].source == "second"


def test_the_course_folder_itself_is_left_alone(root):
    answer(root / "notebooks" / LESSON)
    before = {path: path.read_bytes() for path in (root / "notebooks").iterdir()}
    update(root / "notebooks")
    assert {path: path.read_bytes() for path in (root / "notebooks").iterdir()} == before


STEPS = ["answer", "answer in notebooks/", "publish", "fresh", "lose the record"]


@given(st.lists(st.sampled_from(STEPS), max_size=8))
def test_no_order_of_events_loses_an_answer(steps):
    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        root, folder = Path(scratch, "course"), Path(scratch, "mine")
        patch.setattr(course, "ROOT", root)
        publish(root, "first")
        update(folder)
        answers = []
        for number, step in enumerate(steps):
            if step.startswith("answer"):
                answers.append(f"return 'answer {number}'")
                place = folder if step == "answer" else root / "notebooks"
                answer(place / LESSON, text=answers[-1])
            elif step == "publish":
                publish(root, f"edition {number}")
            elif step == "fresh":
                StudentFolder(folder).fresh(1)
            else:
                (folder / RECORD).unlink()
            update(folder)
        shutil.rmtree(root)
        kept = "".join(path.read_text() for path in folder.glob("*.ipynb"))
        assert all(text in kept for text in answers)
