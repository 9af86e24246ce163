"""Making notebooks like those that students save."""

import nbformat

ANSWER = "return 'my answer'"


def answer(lesson, target=None, text=ANSWER):
    """Answer a lesson and save it as JupyterLab did in the first release: paired with its .py."""
    notebook = nbformat.read(lesson, 4)
    notebook.metadata = {
        "jupytext": {"formats": "ipynb,py:percent"},
        "kernelspec": notebook.metadata.kernelspec,
    }
    notebook.cells.insert(1, nbformat.v4.new_code_cell(f"def attempt():\n    {text}"))
    nbformat.write(notebook, target or lesson)
    return notebook.cells


def cells(path):
    return nbformat.read(path, 4).cells
