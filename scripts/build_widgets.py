"""Write a one-page app in widgets/ for each explorer that a lesson shows."""

import inspect

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from mipp_teach import explore
from mipp_teach.classroom.appearances import appearances
from mipp_teach.classroom.coursework import KERNEL
from mipp_teach.classroom.gallery import APPS, app_file


def explorer_names() -> list[str]:
    functions = inspect.getmembers(explore, inspect.isfunction)
    return [name for name, f in functions if f.__annotations__.get("return") is explore.Explorer]


def page(name: str) -> nbformat.NotebookNode:
    title = getattr(explore, name)().title
    code = f'from mipp_teach.classroom import gallery\n\ngallery.show("{name}")'
    metadata = {"kernelspec": KERNEL, "title": title[0].upper() + title[1:]}
    return new_notebook(cells=[new_code_cell(code, id="explorer")], metadata=metadata)


if __name__ == "__main__":
    for old in APPS.glob("*.ipynb"):
        old.unlink()
    for found in appearances():
        nbformat.write(page(found.name), APPS / app_file(found))
