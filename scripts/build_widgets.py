"""Write a one-page app in widgets/ for each explorer, from its title and docstring."""

import inspect
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from mipp_teach import explore
from mipp_teach.classroom.coursework import KERNEL

WIDGETS = Path(__file__).parents[1] / "widgets"


def explorer_names() -> list[str]:
    functions = inspect.getmembers(explore, inspect.isfunction)
    return [name for name, f in functions if f.__annotations__.get("return") is explore.Explorer]


def path(name: str) -> Path:
    """The file name starts with the lesson's number, so that the gallery lists them in order."""
    lesson = getattr(explore, name).__module__.rpartition("_")[2]
    return WIDGETS / f"{lesson}_{name}.ipynb"


def page(name: str) -> nbformat.NotebookNode:
    make = getattr(explore, name)
    title = make().title
    title = title[0].upper() + title[1:]
    summary = inspect.cleandoc(make.__doc__).split("\n\n")[0]
    cells = [
        new_markdown_cell(f"## {title}\n\n{summary}", id="title"),
        new_code_cell(f"import mipp_teach as mt\n\nmt.explore.{name}().widget", id="explorer"),
    ]
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL, "title": title})


if __name__ == "__main__":
    for old in WIDGETS.glob("*.ipynb"):
        old.unlink()
    for name in explorer_names():
        nbformat.write(page(name), path(name))
