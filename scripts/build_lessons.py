"""Run lessons from their .py sources, and write the .ipynb files that are committed.

python scripts/build_lessons.py          every lesson
python scripts/build_lessons.py 03 04    some of them
"""

import base64
import io
import os
import sys
from itertools import pairwise
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from PIL import Image

from mipp_teach.classroom.seal import seal
from mipp_teach.explore.stills import LIVE_WIDGET

LESSONS = Path(__file__).parents[1] / "notebooks"


def build(source: Path) -> None:
    notebook = jupytext.read(source)
    resources = {"metadata": {"path": source.parent}}
    NotebookClient(
        notebook, record_timing=False, coalesce_streams=True, resources=resources
    ).execute()
    notebook.metadata.pop("widgets", None)
    notebook.metadata.language_info.pop("version", None)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        if "outputs" in cell:
            cell.outputs = without_widgets(cell.outputs)
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):
                output.data["image/png"] = with_palette(output.data["image/png"])
                if "alt" in cell.metadata:
                    output.metadata.setdefault("image/png", {})["alt"] = cell.metadata.alt
    nbformat.write(notebook, source.with_suffix(".ipynb"))
    seal(source.with_suffix(".ipynb"))


def without_widgets(outputs: list) -> list:
    """Drop each widget. Its still, which follows it, stays as a bare picture or a line of text."""
    for widget, still in pairwise(outputs):
        if LIVE_WIDGET in widget.get("data", {}):
            still.get("data", {}).pop("text/html", None)
    return [output for output in outputs if LIVE_WIDGET not in output.get("data", {})]


def with_palette(png: str) -> str:
    """The same picture in 256 colours, at about a third of the size."""
    picture = Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB")
    file = io.BytesIO()
    picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(file, "png", optimize=True)
    return base64.b64encode(file.getvalue()).decode()


if __name__ == "__main__":
    os.environ["TQDM_DISABLE"] = "1"  # on a busy machine, a progress bar would be saved as output
    for prefix in sys.argv[1:] or [""]:
        for lesson in sorted(LESSONS.glob(f"{prefix}*.py")):
            build(lesson)
            print(f"{lesson.stem}: {lesson.with_suffix('.ipynb').stat().st_size // 1000} kB")
