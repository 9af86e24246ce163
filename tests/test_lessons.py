"""What holds for every committed notebook. nbval runs them and compares their outputs."""

from pathlib import Path

import jupytext
import nbformat
import pytest

FOLDER = Path(__file__).parents[1] / "notebooks"
NAMES = sorted({path.stem for path in FOLDER.glob("[0-9]*.*")})
pytestmark = pytest.mark.parametrize("name", NAMES)


def committed(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", 4)


def test_the_pair_is_in_step(name):
    def content(notebook):
        return [(cell.cell_type, cell.source, cell.metadata.get("alt")) for cell in notebook.cells]

    assert content(committed(name)) == content(jupytext.read(FOLDER / f"{name}.py"))


def test_it_is_small_and_reads_well_with_no_kernel(name):
    assert (FOLDER / f"{name}.ipynb").stat().st_size < 700_000
    notebook = committed(name)
    assert "widgets" not in notebook.metadata
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        assert cell.execution_count
        for output in cell.outputs:
            data = output.get("data", {})
            assert output.output_type != "error" and output.get("name") != "stderr"
            assert not any("widget" in kind for kind in data)
            assert "image/png" in data or not data.get("text/plain", "").startswith("Explorer")
            assert "image/png" not in data or output.metadata["image/png"]["alt"]


def test_numpy_is_imported_for_the_exercises(name):
    source = (FOLDER / f"{name}.py").read_text(encoding="utf-8")
    assert "mt.exercises" not in source or "import numpy as np" in source
