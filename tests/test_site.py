"""The built site, in Chromium with no network. First run `python start.py site --coarse`."""

import os
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from browser import chromium_page, needs_chromium, offline
from playwright.sync_api import expect

import mipp_teach as mt
from mipp_teach.classroom.appearances import appearances
from mipp_teach.exercises.feedback import VERDICTS

ROOT = Path(__file__).parents[1]
SITE = ROOT / "docs" / "_build"
not_built = not SITE.exists() and not os.environ.get("REQUIRE_BROWSER")
pytestmark = [needs_chromium, pytest.mark.skipif(not_built, reason="the site has not been built")]
SOURCES = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("docs/*.md")]
FOUND = appearances()
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
TYPESET = "new Promise(done => window.MathJax ? MathJax.Hub.Queue(done) : done())"
CLIPPED_WITHOUT_A_CUE = """[...document.querySelectorAll('article .math .math > span')]
    .filter(formula => formula.checkVisibility() && !formula.closest('.too-wide'))
    .filter(formula => formula.getBoundingClientRect().right > 390).map(f => f.textContent)"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def laptop():
    with chromium_page() as page:
        yield page


@pytest.fixture(scope="module")
def phone(laptop):
    return offline(laptop.context.browser.new_page(**PHONE))


@pytest.fixture(scope="module")
def host():
    """The address of the site on a static server."""
    handler = partial(SimpleHTTPRequestHandler, directory=SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def visit(page, source):
    page.goto((SITE / source).with_suffix(".html").as_uri())
    page.evaluate(TYPESET)


def tap_the_end(slider, *, right):
    box = slider.bounding_box()
    slider.tap(position={"x": box["width"] - 3 if right else 3, "y": box["height"] / 2})


def shows_what_python_draws(panel, explorer):
    """Set the explorer as the page's controls are set, and expect its caption on the page."""
    fields = panel.locator("input, select").evaluate_all(
        "all => all.map(field => field.ariaValueText ?? field.selectedOptions[0].text)"
    )
    pairs = zip(explorer.choices.items(), fields, strict=True)
    explorer.set(**{key: choices[label] for (key, choices), label in pairs})
    expect(panel.locator(".explorer-caption")).to_have_text(explorer.caption)


@pytest.mark.parametrize("source", sorted(SOURCES), ids=lambda path: path.stem)
def test_a_page_works_on_a_phone(phone, source, subtests):
    visit(phone, source.relative_to(ROOT))
    text = source.read_text(encoding="utf-8")

    with subtests.test("formulas"):
        assert phone.locator(".math.notranslate:not(:has(nobr))").count() == 0
        assert phone.locator(".merror, .noError, .MathJax_Error").count() == 0
        if phone.locator(".MathJax").count():
            assert phone.evaluate("MathJax.OutputJax['HTML-CSS'].fontInUse") == "STIX-Web"
        prose = phone.locator("article p, article td").all_inner_texts()
        assert not [words for words in prose if "$$" in words or "$\\" in words]

    with subtests.test("width"):
        phone.evaluate("document.querySelectorAll('.help').forEach(help => help.open = true)")
        phone.wait_for_function(f"{CLIPPED_WITHOUT_A_CUE}.length == 0", timeout=10_000)
        assert phone.evaluate("document.documentElement.scrollWidth") == 390

    with subtests.test("exercises"):
        assert phone.locator(".help > summary", has_text="Solution").count() == len(
            set(re.findall(r"mt\.exercises\.(\w+)\.check", text))
            if source.suffix == ".ipynb"
            else []
        )

    for found in FOUND:
        if found.lesson == source.name:
            with subtests.test(found.name):
                explorer = getattr(mt.explore, found.name)()
                panel = phone.get_by_role("group", name=explorer.title)
                shows_what_python_draws(panel, explorer)
                for menu in panel.locator("select").all():
                    menu.select_option(index=1)
                for slider in panel.locator("input").all():
                    slider.scroll_into_view_if_needed()
                    before = slider.input_value()
                    tap_the_end(slider, right=before == "0")
                    assert slider.input_value() != before
                shows_what_python_draws(panel, explorer)

    with subtests.test("pictures"):
        pictures = phone.evaluate(
            "[...document.querySelectorAll('article img')].map(p => [p.naturalWidth, p.alt])"
        )
        assert len(pictures) >= text.count('"image/png": "')
        assert all(width > 0 and " " in alt for width, alt in pictures)


def test_the_drawers_open_and_lead_somewhere(phone):
    visit(phone, "notebooks/04_alignment")
    phone.locator(".secondary-toggle").tap()
    phone.locator("dialog[open]").get_by_text("What to remember").tap()
    expect(phone.locator("dialog[open]")).to_have_count(0)
    expect(phone.locator("article h2", has_text="What to remember")).to_be_in_viewport()
    phone.locator(".primary-toggle").tap()
    phone.locator("dialog[open]").get_by_text("Overview").tap()
    phone.wait_for_url("**/README.html")


def test_a_tap_enlarges_a_picture_and_another_shrinks_it(phone):
    visit(phone, "docs/index")
    picture = phone.locator("article img")
    picture.tap()
    assert picture.evaluate("p => p.width == p.naturalWidth && p.parentElement.scrollLeft > 0")
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    phone.get_by_role("button", name="Shrink").tap()
    assert picture.bounding_box()["width"] < 390


def test_a_laptop_has_one_search_and_a_menu_that_works(laptop):
    visit(laptop, "docs/index")
    assert laptop.locator(".search-button__button:visible").count() == 1
    laptop.locator(".primary-toggle").click()
    expect(laptop.get_by_role("link", name="Overview", exact=True)).to_be_hidden()


def test_the_keyboard_works_and_frames_load_only_when_needed(laptop, host):
    fetched = set()
    laptop.on("request", lambda request: fetched.update(re.findall("frames/(.*)", request.url)))
    laptop.goto(f"{host}/notebooks/02_histogram.html")
    assert len(fetched) <= 2  # the opening frames of its two explorers
    explorer, panel = mt.explore.bias_and_variance(), laptop.locator(".explorer").first
    panel.locator("input").first.focus()
    for key in "End", "Tab", "ArrowRight", "Tab", "Enter":
        laptop.keyboard.press(key)
    explorer.fresh_data()
    shows_what_python_draws(panel, explorer)
    assert explorer.settings == {"M": 60, "rate": 400} and len(fetched) < 15
    assert "The notebook has finer steps and fresh data." in panel.inner_text()


def test_play_runs_a_slider_and_pause_holds_it(laptop):
    visit(laptop, "notebooks/01_model")
    panel = laptop.locator(".explorer", has_text="Play")
    before = panel.locator("input").input_value()
    panel.get_by_role("button", name="Play").click()
    panel = laptop.get_by_role("group", name="every layer, through time")
    expect(panel.locator("input")).not_to_have_value(before)
    panel.get_by_role("button", name="Pause").click()
    expect(panel.get_by_role("button", name="Play")).to_be_visible()
    shows_what_python_draws(panel, mt.explore.network_in_time())


def test_without_scripts_the_still_remains_and_a_prediction_can_be_answered(laptop):
    page = offline(laptop.context.browser.new_page(java_script_enabled=False, **PHONE))
    page.goto((SITE / "notebooks" / "03_duase.html").as_uri())
    expect(page.get_by_alt_text(mt.explore.duase().alt)).to_be_visible()
    assert page.locator("article input").count() == 0
    exercise = mt.exercises.too_many_dimensions
    question = page.locator(".prediction", has_text=exercise.title)
    replies = question.locator(".option > div:visible")
    expect(replies).to_have_count(0)
    for letter in exercise.letters:
        question.locator("summary", has_text=f"({letter})").tap()
        feedback = exercise.check(letter)
        expect(replies).to_have_text([f"{VERDICTS[feedback.correct]} {feedback.message}"])
    answer = question.get_by_text(f"The answer is ({exercise.right}).")
    expect(answer).to_be_hidden()
    question.locator("summary", has_text="Solution").press("Enter")
    expect(answer).to_be_visible()
    page.close()


def test_search_results_show_formulas_and_no_latex(phone, host):
    phone.goto(f"{host}/search.html?q=variance")
    expect(phone.locator(".search-summary")).to_contain_text("Search finished")
    phone.wait_for_load_state("networkidle")
    phone.evaluate(TYPESET)
    assert phone.locator("ul.search .MathJax").count() > 0
    assert phone.locator("ul.search .merror, ul.search .noError").count() == 0
    assert not re.findall(r"\\[a-z(\[]+|\$", phone.locator("ul.search").inner_text())
