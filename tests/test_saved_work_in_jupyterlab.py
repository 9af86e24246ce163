"""A student brings an answered lesson back, in real JupyterLab."""

import os
import shutil
from pathlib import Path

import nbformat
import pytest
from browser import chromium_page, needs_chromium, serving
from saved_work import ANSWER, answer, cells

from mipp_teach.classroom.folder import StudentFolder
from mipp_teach.classroom.seal import seal

pytestmark = needs_chromium
ROOT = Path(__file__).parents[1]
LESSON = "01_model.ipynb"
PANEL = "window.jupyterapp.shell.currentWidget"
LAST_YEAR = (1_767_000_000, 1_767_000_000)
OPTIONS = ["--LabApp.expose_app_in_browser=True", "--LabApp.news_url=None"]


@pytest.fixture(scope="module")
def page():
    with chromium_page() as page:
        yield page


def wait_for(page, path):
    shown = f"{PANEL}?.context?.path == '{path}' && {PANEL}.context.isReady"
    page.wait_for_function(f"window.jupyterapp && {shown}")


def open_and_save(page, path):
    """Open a notebook, save it as autosave would, and return what was on the screen."""
    page.evaluate("path => { window.jupyterapp.commands.execute('docmanager:open', {path}) }", path)
    wait_for(page, path)
    page.evaluate(f"{PANEL}.context.save()")
    return page.evaluate(f"{PANEL}.content.model.toString()")


def upload(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_title("Upload Files").first.click()
    chooser.value.set_files(path)
    with page.expect_response(lambda r: r.request.method == "PUT" and path.name in r.url):
        page.get_by_role("button", name="Overwrite").click()


def test_answers_come_back_by_copy_and_by_upload_and_links_work(page, tmp_path):
    project, mine = tmp_path / "project", tmp_path / "project/mipp_lessons"
    for part in "mipp_teach", "notebooks", "docs":
        shutil.copytree(ROOT / part, project / part, ignore=shutil.ignore_patterns("_build"))
    work = answer(project / "notebooks" / LESSON)
    os.utime(project / "notebooks" / LESSON, LAST_YEAR)  # as `cp -p` leaves it
    first = project / "notebooks/00_start_here.ipynb"
    notebook = nbformat.read(first, 4)
    notebook.cells[0].source = "[Onward](01_model.ipynb), [Look up](../docs/paper.md)"
    nbformat.write(notebook, first)
    seal(first)
    downloaded = tmp_path / "02_histogram.ipynb"
    answer(ROOT / "notebooks" / downloaded.name, downloaded)

    with serving(tmp_path, "lab", *OPTIONS, cwd=project) as (address, token):
        page.goto(f"{address}/?token={token}")
        page.get_by_role("link", name="Look up").click()
        wait_for(page, "manual/paper.md")
        page.locator(".jp-MarkdownViewer").get_by_role("link", name="1", exact=True).first.click()
        wait_for(page, LESSON)
        assert ANSWER in open_and_save(page, LESSON)
        assert [cell.source for cell in cells(mine / LESSON)] == [cell.source for cell in work]

        upload(page, downloaded)
        assert ANSWER in open_and_save(page, downloaded.name)
        assert ANSWER in (mine / downloaded.name).read_text(encoding="utf-8")
        assert not list(mine.glob("*.py"))
        commands = page.evaluate("window.jupyterapp.commands.listCommands()")
        assert not [command for command in commands if "jupytext" in command]


@pytest.mark.parametrize("age_of_the_pair", ["older", "newer"])
def test_no_pair_overrides_answers_on_a_server_with_jupytext(page, hub, age_of_the_pair):
    mine, address, token = hub
    answer(ROOT / "notebooks" / LESSON, mine / LESSON)
    pair = Path(shutil.copy(ROOT / "notebooks/01_model.py", mine))
    os.utime(pair if age_of_the_pair == "older" else mine / LESSON, LAST_YEAR)
    reply = page.request.get(f"{address}/api/contents/mine/{LESSON}?token={token}")
    assert reply.ok and ANSWER in reply.text()


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    """A server that we did not set up, above a folder made by `mipp-teach lab --copy-only`."""
    home = tmp_path_factory.mktemp("home")
    StudentFolder(home / "mine").update()
    options = ["--ip=127.0.0.1", "--allow-root"]
    with serving(home, *options, module="jupyter_server", cwd=home) as (address, token):
        assert "Jupytext Server Extension" in (home / "server.log").read_text()
        yield home / "mine", address, token
