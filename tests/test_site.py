"""The built site, in Chromium with no network. Build it first, with `python start.py site`."""

import os
from pathlib import Path

import pytest
from browser import chromium_page, needs_chromium

ROOT = Path(__file__).parents[1]
SITE = ROOT / "docs" / "_build"
not_built = not SITE.exists() and not os.environ.get("REQUIRE_BROWSER")
pytestmark = [needs_chromium, pytest.mark.skipif(not_built, reason="the site has not been built")]
SOURCES = [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("docs/*.md")]


@pytest.fixture(scope="module")
def page():
    with chromium_page() as page:
        page.set_default_timeout(30_000)
        yield page


@pytest.mark.parametrize("source", sorted(SOURCES), ids=lambda path: path.stem)
def test_formulas_and_pictures_show(page, source):
    page.goto((SITE / source.relative_to(ROOT)).with_suffix(".html").as_uri())
    page.wait_for_function(
        "[...document.querySelectorAll('.math.notranslate')].every(m => m.querySelector('nobr'))"
    )
    if page.locator(".MathJax").count():
        assert page.evaluate("MathJax.OutputJax['HTML-CSS'].fontInUse") == "STIX-Web"
    assert page.locator(".merror, .noError, .MathJax_Error").count() == 0
    pictures = page.evaluate(
        "[...document.querySelectorAll('article img')].map(p => [p.naturalWidth, p.alt])"
    )
    assert len(pictures) >= source.read_text(encoding="utf-8").count('"image/png": "')
    assert all(width > 0 and " " in alt for width, alt in pictures)
    prose = page.locator("article p, article td").all_inner_texts()
    assert not [text for text in prose if "$$" in text or "$\\" in text]
