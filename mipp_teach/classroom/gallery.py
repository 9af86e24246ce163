"""The gallery for a projector: a front page of pictures, and one explorer to a screen."""

import base64
import io
import json
import re
from functools import cache
from html import escape
from itertools import groupby

import ipywidgets as widgets
import matplotlib as mpl
from IPython.display import HTML, display
from matplotlib.mathtext import math_to_image

from .. import explore
from . import course
from .appearances import Appearance, appearances, explorer_in

APPS = course.ROOT / "widgets"
# The least room for a picture. On a screen 1280 pixels wide, its 11-point text takes 23 pixels.
LEAST_INCHES = 8.4, 3.4
TEXT_SCALES = 1, 0.95, 0.9, 0.85, 0.8  # tried in turn, down to about the size in a notebook
MOST_PIXELS = 2560  # across a picture: more would slow the sliders, for no gain to a room


def app_file(found: Appearance) -> str:
    """The file name starts with the lesson's number, so that the apps sort in order."""
    return f"{found.lesson[:2]}_{found.name}.ipynb"


def show(name: str) -> None:
    """Fill a page with one explorer, under its lesson's question."""
    [found] = [found for found in appearances() if found.name == name]
    explorer = getattr(explore, name)()
    # The page's script writes here how many pixels it has for the picture, as "width height".
    room = widgets.Text(layout={"display": "none"}).add_class("mipp-room")
    room.observe(lambda change: fill(explorer, *map(int, change.new.split())), "value")
    home = '<a href="../../" aria-label="Back to the gallery">&#x25C0;</a>'
    header = widgets.HTML(f"<header>{home}<p>{as_html(found.question)}</p></header>")
    explorer.widget.children = [header, *explorer.widget.children, room]
    page = f"<style>{_static('app.css')}</style><script>{_static('app.js')}</script>"
    display(HTML(page), explorer.widget)


def fill(explorer: explore.Explorer, width: int, height: int) -> None:
    """Redraw an explorer to fill so many pixels, with its text as large as leaves it room."""
    largest = min(width / LEAST_INCHES[0], height / LEAST_INCHES[1])
    for scale in TEXT_SCALES:
        dpi = scale * largest
        explorer.resize((width / dpi, height / dpi), dpi=dpi * min(1, MOST_PIXELS / width))
        if not explorer.is_cut_off():
            break


def front_page() -> str:
    """Each lesson's explorers, as pictures that link to their apps, with their questions."""
    sections = []
    for (lesson, heading), group in groupby(appearances(), lambda a: (a.lesson, a.heading)):
        stills = _stills(lesson)
        cards = [
            f'<a href="voila/render/{app_file(found)}">{stills.get(found.name, "")}'
            f"<p>{as_html(found.question)}</p></a>"
            for found in group
        ]
        sections.append(f"<section><h2>{as_html(heading)}</h2>{''.join(cards)}</section>")
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>The gallery</title>'
        f'<link rel="icon" href="data:,"><style>{_static("front.css")}</style>'
        f"<h1>Pick a picture, and put its question to the room</h1>{''.join(sections)}</html>"
    )


def as_html(markdown: str) -> str:
    """A line of a lesson, with its emphasis and its formulas. All else in it stays text."""
    pieces = re.split(r"(\$.+?\$)", markdown)  # prose and formulas, in turn
    pieces[0::2] = [re.sub(r"\*+(.+?)\*+", r"<em>\1</em>", escape(text)) for text in pieces[0::2]]
    pieces[1::2] = map(_formula, pieces[1::2])
    return "".join(pieces)


@cache
def _formula(latex: str) -> str:
    """A formula as a picture that grows with the text round it. The front page has no MathJax."""
    file = io.BytesIO()
    with mpl.rc_context({"savefig.transparent": True}):
        depth = math_to_image(latex, file, format="svg")  # in points below the baseline
    height = float(re.findall(rb'height="([\d.]+)pt"', file.getvalue())[0])
    em = mpl.rcParams["font.size"]
    return (
        f'<img src="data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}" '
        f'alt="{escape(latex.strip("$"))}" '
        f'style="height: {height / em:.2f}em; vertical-align: {-depth / em:.2f}em">'
    )


def _stills(lesson: str) -> dict[str, str]:
    """The pictures of its explorers that a lesson was published with, as HTML, by name."""
    content = course.published(lesson) or course.from_source(lesson)
    return {
        name: f'<img src="data:image/png;base64,{escape(output["data"]["image/png"])}" alt="">'
        for cell in json.loads(content)["cells"]
        if (name := explorer_in("".join(cell["source"])))
        for output in cell.get("outputs", [])
        if "image/png" in output.get("data", {})
    }


def _static(name: str) -> str:
    return (APPS / "static" / name).read_text(encoding="utf-8")
