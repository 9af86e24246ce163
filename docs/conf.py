"""Sphinx settings. The source folder is the repository, so links work there and on the site."""

from typing import Any

project = html_title = "mipp_teach"
author = "the mipp_teach developers"
copyright = "2027, the mipp_teach developers"
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx.ext.viewcode",
    "site_lessons",
]
root_doc = "docs/index"
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "docs/*.md",
    "notebooks/*.ipynb",
    "mipp_teach/io/data/README.md",
]
exclude_patterns = [".venv", "build", "docs/_build"]
html_theme = "sphinx_book_theme"
html_theme_options = {
    "use_download_button": False,
    # Left at its default, this adds the parent theme's header, with a second Search and hidden
    # copies of the two menu buttons. The theme's script then wires only those copies.
    "navbar_persistent": [],
}
html_static_path = ["static"]
html_css_files = ["page.css", "lessons.css"]
# In this order: page.js adds to the pictures that explorers.js makes.
html_js_files = [
    (name, {"defer": "defer"}) for name in ("element.js", "explorers.js", "page.js", "search.js")
]
html_copy_source = False

myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 3
myst_update_mathjax = False
mathjax_path = "mathjax/MathJax.js?config=TeX-AMS-MML_HTMLorMML-full"
mathjax2_config = {"HTML-CSS": {"availableFonts": [], "webFont": "STIX-Web", "imageFont": None}}
nb_execution_mode = "off"  # the notebooks are committed with their outputs
nb_render_markdown_format = "myst"

default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_default_options = {"members": True}
napoleon_custom_sections = [("Attributes", "params_style")]


def give_search_mathjax(app: Any, page: str, template: str, context: Any, tree: Any) -> None:
    """Search results may quote formulas."""
    if page == "search":
        context["has_maths_elements"] = True


def setup(app: Any) -> None:
    app.connect("html-page-context", give_search_mathjax, priority=0)  # before MathJax's own
