"""Explorers in real JupyterLab: typing a value, playing, restarting, and returning tomorrow."""

import base64
import hashlib

import nbformat
import pytest
from browser import PICTURE, needs_chromium
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect
from test_in_jupyterlab import PANEL, close_lesson, lab, open_lesson, run_all  # noqa: F401

from mipp_teach.classroom.coursework import KERNEL

pytestmark = needs_chromium
expect.set_options(timeout=30_000)
CELLS = [
    "import mipp_teach as mt",
    "edge = mt.explore.bias_and_variance()\nedge",
    "network = mt.explore.network_in_time()\nnetwork",
    "mt.explore.FilePicker()",
]
WAKE = "asleep. To wake it, choose Run ▸ Run All Cells."


@pytest.fixture(scope="module")
def page(lab):  # noqa: F811
    page, address, token = lab
    notebook = new_notebook(cells=list(map(new_code_cell, CELLS)), metadata={"kernelspec": KERNEL})
    content = {"type": "notebook", "content": nbformat.from_dict(notebook)}
    assert page.request.put(f"{address}/api/contents/mine.ipynb?token={token}", data=content).ok
    open_lesson(lab, "mine.ipynb")
    run_all(page)
    expect(page.locator(PICTURE)).to_have_count(2)
    return page


def in_kernel(page, expression):
    script = f"""answer => {PANEL}.sessionContext.session.kernel
        .requestExecute({{code: '', silent: true, user_expressions: {{answer}}}}).done
        .then(reply => reply.content.user_expressions.answer.data['text/plain'])"""
    return page.evaluate(script, expression)


def type_in(page, name, text, *, becomes):
    box = page.get_by_role("textbox", name=name)
    box.fill(text)
    box.press("Enter")
    expect(box).to_have_value(becomes)


def test_a_typed_value_moves_the_slider_and_the_picture(page):
    type_in(page, "rate", "3200", becomes="3200")
    expect(page.get_by_text("The best M at this rate is 19")).to_be_attached()
    type_in(page, "rate", "390", becomes="400")
    expect(page.get_by_text("The best M at this rate is 9")).to_be_attached()
    type_in(page, "rate", "many", becomes="400")


def test_each_value_shares_a_frame_with_its_own_name_and_slider(page):
    frames = page.locator(".mipp-control").all()
    for frame, name in zip(frames, ["bins M", "rate", "time, in %"], strict=True):
        label = frame.get_by_text(name).first
        assert label.evaluate("label => label.scrollWidth <= label.clientWidth")  # not cut short
        parts = label, frame.locator("input"), frame.locator(".noUi-target")
        name_box, value_box, slider_box = (part.bounding_box() for part in parts)
        assert 0 <= value_box["x"] - name_box["x"] - name_box["width"] < 12
        assert value_box["x"] < slider_box["x"]


def test_running_a_cell_again_stops_its_player(page):
    in_kernel(page, "(old := network)")
    page.locator(".widget-play button").last.click()  # repeat, so that it would never end
    page.locator(".widget-play button").first.click()
    expect(page.get_by_role("textbox", name="time, in %")).not_to_have_value("10")
    run_all(page)
    page.wait_for_timeout(1000)
    stopped_at = in_kernel(page, "old.settings")
    page.wait_for_timeout(1000)
    assert in_kernel(page, "old.settings") == stopped_at


def test_a_reopened_notebook_shows_its_last_pictures_and_how_to_wake_them(page, lab):  # noqa: F811
    advice = page.get_by_text(WAKE).filter(visible=True)
    expect(advice).to_have_count(0)
    type_in(page, "bins M", "7.2", becomes="7")
    expect(page.get_by_text("bins M: 7;")).to_be_attached()
    last = in_kernel(page, "__import__('hashlib').sha256(edge.png).hexdigest()")
    close_lesson(page)

    open_lesson(lab, "mine.ipynb")
    expect(advice).to_have_count(3)
    still = page.locator(".mipp-still img").first
    expect(still).to_be_visible()
    png = base64.b64decode(still.get_attribute("src").partition(",")[2])
    assert repr(hashlib.sha256(png).hexdigest()) == last
    errors = page.get_by_text("Error displaying widget")
    expect(errors).to_have_count(3)  # Lab has given up on the widgets, out of sight
    expect(errors.filter(visible=True)).to_have_count(0)

    run_all(page)
    expect(advice).to_have_count(0)
    type_in(page, "rate", "99", becomes="100")


def test_a_restart_puts_the_explorers_to_sleep(page):
    page.evaluate(f"{PANEL}.sessionContext.restartKernel()")
    expect(page.get_by_text(WAKE).filter(visible=True)).to_have_count(3)
    expect(page.locator(PICTURE).filter(visible=True)).to_have_count(0)
    close_lesson(page)
