"""Each lesson in real JupyterLab, started by the project's own command."""

import json
import time
from pathlib import Path

import pytest
from browser import (
    PICTURE,
    chromium_page,
    moving_a_slider_changes_the_picture,
    needs_chromium,
    serving,
)

pytestmark = needs_chromium
LESSONS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
PANEL = "window.jupyterapp.shell.currentWidget"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    settings = folder / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/notebook-extension"
    settings.mkdir(parents=True)
    # Lab draws only the cells in view, unless told otherwise.
    (settings / "tracker.jupyterlab-settings").write_text(json.dumps({"windowingMode": "none"}))
    options = ["--LabApp.expose_app_in_browser=True", "--LabApp.news_url=None"]
    with (
        serving(folder, "lab", str(folder / "lessons"), *options) as server,
        chromium_page() as page,
    ):
        yield page, *server


def open_lesson(lab, name):
    page, address, token = lab
    page.goto(f"{address}/lab/tree/{name}?reset&token={token}")
    idle = f"window.jupyterapp && {PANEL}?.sessionContext?.session?.kernel?.status == 'idle'"
    page.wait_for_function(idle)
    return page


def run_all(page):
    page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")
    assert not page.locator("[data-mime-type='application/vnd.jupyter.stderr']").all_inner_texts()


def close_lesson(page):
    page.evaluate(f"{PANEL}.context.save().then(() => {PANEL}.sessionContext.shutdown())")


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_runs_and_its_sliders_move_its_pictures(lab, lesson):
    page = open_lesson(lab, lesson.name)
    page.locator(".jp-RenderedImage img").first.wait_for(state="attached")
    assert page.get_by_text("Error displaying widget").count() == 0
    run_all(page)
    assert page.locator("mjx-merror, [data-mml-node=merror]").count() == 0
    explorers = page.locator(".jp-OutputArea-output").filter(has=page.locator(PICTURE))
    for number in range(lesson.read_text(encoding="utf-8").count('"Explorer: ')):
        moving_a_slider_changes_the_picture(page, explorers.nth(number))
    close_lesson(page)


def test_a_fast_drag_builds_no_queue(lab):
    page = open_lesson(lab, LESSONS[0].name)
    run_all(page)
    execute = f"""code => {PANEL}.sessionContext.session.kernel
        .requestExecute({{code, user_expressions: {{answer: 'seen'}}}}).done
        .then(reply => reply.content.user_expressions.answer.data['text/plain'])"""
    page.evaluate(execute, "explorer, seen = _, []")
    page.evaluate(execute, "explorer.controls['M'].observe(lambda c: seen.append(c.new), 'value')")
    # Twenty moves in one instant, far faster than any redraw.
    page.locator(".noUi-handle").nth(1).evaluate(
        """handle => { for (let k = 0; k < 20; k++)
            handle.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight'})) }"""
    )
    for _ in range(100):
        if 28 in (seen := json.loads(page.evaluate(execute, "pass"))):
            break
        time.sleep(0.2)
    assert seen[-1] == 28 and len(seen) <= 3
    close_lesson(page)


def test_the_server_wants_its_token_and_starts_on_the_first_lesson(lab):
    page, address, token = lab
    stranger = page.context.browser.new_context().request
    assert stranger.get(f"{address}/api/contents").status == 403
    assert "00_start_here.ipynb" in stranger.get(f"{address}/?token={token}").url
