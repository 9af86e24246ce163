"""Sphinx settings. The source folder is the repository, so links work there and on the site."""

import json
from typing import Any

project = html_title = "mipp_teach"
author = "the mipp_teach developers"
copyright = "2027, the mipp_teach developers"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]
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
html_theme_options = {"use_download_button": False}
html_static_path = ["static"]
html_css_files = ["formulas.css"]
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


def pass_on_alt_text(app: Any, page: str, source: list[str]) -> None:
    """Put each picture's alt text where myst-nb looks for it."""
    if not page.startswith("notebooks/"):
        return
    notebook = json.loads(source[0])
    for cell in notebook["cells"]:
        for output in cell.get("outputs", []):
            if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
                cell["metadata"]["mystnb"] = {"image": {"alt": alt}}
    source[0] = json.dumps(notebook)


def setup(app: Any) -> None:
    app.connect("source-read", pass_on_alt_text)
