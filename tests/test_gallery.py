"""The projector gallery: what it finds in the lessons, and how it fills a screen in Chromium."""

import nbformat
import pytest
from browser import (
    PICTURE,
    chromium_page,
    moving_a_slider_changes_the_picture,
    needs_chromium,
    serving,
)
from build_widgets import explorer_names, page

import mipp_teach as mt
from mipp_teach.classroom import gallery
from mipp_teach.classroom.appearances import appearances

FOUND = appearances()
every_explorer = pytest.mark.parametrize("found", FOUND, ids=lambda found: found.name)
DRAWN_TO_FIT = """picture => Math.abs(picture.naturalWidth - innerWidth) < 2
    && Math.abs(picture.naturalHeight - picture.clientHeight) < 2"""
CUT_OFF = """[...document.querySelectorAll('.mipp-live :is(p, label, input, select, button, img)')]
    .filter(part => {
        const box = part.getBoundingClientRect();
        const clipped = part.clientWidth > 0 && part.scrollWidth > part.clientWidth + 1;
        return clipped || box.right > innerWidth + 1 || box.bottom > innerHeight + 1;
    }).map(part => part.outerHTML)"""


def test_each_explorer_is_in_one_lesson_and_has_one_app():
    assert sorted(found.name for found in FOUND) == explorer_names()
    apps = {path.name for path in gallery.APPS.glob("*.ipynb")}
    assert apps == set(map(gallery.app_file, FOUND)), "run build_widgets.py"


@every_explorer
def test_an_explorer_has_a_question_and_fits_a_projector(found):
    assert found.question.endswith("?"), "put a **Predict:** paragraph just before the explorer"
    assert nbformat.read(gallery.APPS / gallery.app_file(found), 4) == page(found.name)
    explorer = getattr(mt.explore, found.name)()
    gallery.fill(explorer, 1280, 560)
    assert not explorer.is_cut_off()
    assert 11 / 72 * 1280 / explorer.size[0] > 20, "its text had to shrink: shorten a title or key"


def test_text_shrinks_only_until_a_long_title_fits():
    def setup(figure):
        figure.suptitle("m" * 55)
        return figure.subplots()

    explorer = mt.explore.Explorer("toy", alt="", controls={}, setup=setup, draw=lambda *_: "")
    gallery.fill(explorer, 1280, 560)
    assert not explorer.is_cut_off()
    explorer.resize((0.93 * explorer.size[0], explorer.size[1]))
    assert explorer.is_cut_off()


def test_a_question_keeps_its_formulas_and_all_else_stays_text():
    html = gallery.as_html(r"Is <b>$\hat X < 2$ *large*?")
    assert html.startswith("Is &lt;b&gt;<img ") and html.endswith(" <em>large</em>?")
    assert r'alt="\hat X &lt; 2"' in html


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("gallery"), "gallery") as server, chromium_page() as page:
        yield page, *server


@needs_chromium
def test_the_front_page_has_a_picture_and_a_question_for_each_and_needs_the_token(served):
    page, address, token = served
    page.context.clear_cookies()
    page.goto(address)
    assert page.locator("section a").count() == 0
    page.goto(f"{address}/?token={token}")
    assert page.locator("h2").all_inner_texts() == list({found.heading: 0 for found in FOUND})
    widths = page.locator("a > img").evaluate_all("all => all.map(still => still.naturalWidth)")
    assert len(widths) == len(FOUND) and min(widths) > 0
    assert [text[-1] for text in page.locator("a p").all_inner_texts()] == ["?"] * len(FOUND)


def count_controls(found):
    return len(getattr(mt.explore, found.name)().controls)


@needs_chromium
@pytest.mark.parametrize(
    "crowding", [count_controls, lambda found: len(found.question)], ids=["controls", "question"]
)
def test_the_most_crowded_apps_fill_the_screen_at_both_sizes(served, crowding):
    found = max(FOUND, key=crowding)  # every app runs the same code, and each needs a kernel
    page, address, token = served
    page.goto(f"{address}/?token={token}")
    page.locator(f"a[href$='{gallery.app_file(found)}']").click()
    picture = page.locator(PICTURE).element_handle()
    for width, height, text in (1920, 1080, "36px"), (1280, 720, "24px"):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(DRAWN_TO_FIT, arg=picture)
        assert picture.bounding_box()["height"] > 0.7 * height
        assert page.evaluate(CUT_OFF) == []
        label = page.locator(".widget-label:visible").first
        assert label.evaluate("label => getComputedStyle(label).fontSize") == text
    handle = page.locator(".noUi-handle").first
    assert handle.evaluate("h => getComputedStyle(h).backgroundColor") == "rgb(0, 114, 178)"
    moving_a_slider_changes_the_picture(page, page)
    assert "import" not in page.inner_text("body").split()
