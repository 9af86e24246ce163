"""The projector gallery, in Chromium at 1280 × 720."""

import pytest
from browser import (
    PICTURE,
    chromium_page,
    moving_a_slider_changes_the_picture,
    needs_chromium,
    serving,
)
from build_widgets import explorer_names

pytestmark = needs_chromium


@pytest.fixture(scope="module")
def gallery(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("gallery"), "gallery") as server, chromium_page() as page:
        yield page, *server


@pytest.mark.parametrize("name", explorer_names())
def test_an_app_opens_from_the_list_and_fits_the_screen(gallery, name):
    page, address, token = gallery
    page.goto(f"{address}/?token={token}")
    page.goto(address + page.locator(f"a[href*='_{name}.ipynb']").get_attribute("href"))
    moving_a_slider_changes_the_picture(page, page)
    box = page.locator(PICTURE).bounding_box()
    assert box["width"] >= 900 and box["x"] + box["width"] <= 1280
    assert box["y"] + box["height"] <= 720
    assert "import mipp_teach" not in page.inner_text("body")
