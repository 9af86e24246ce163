"""Finding the lessons, and serving them on this computer alone."""

import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

# The notebooks lie beside the package: in a folder of their own once installed from a wheel.
_BESIDE = Path(__file__).resolve().parents[2]
COURSE = _BESIDE / "mipp_teach_course" if (_BESIDE / "mipp_teach_course").is_dir() else _BESIDE
LOCALHOST = "127.0.0.1"


def copy_lessons(folder: Path) -> list[Path]:
    """Copy the lessons that `folder` lacks. A file that is already there is never touched."""
    import nbformat

    folder.mkdir(parents=True, exist_ok=True)
    copied = []
    for lesson in sorted((COURSE / "notebooks").glob("*.ipynb")):
        notebook = nbformat.read(lesson, 4)
        notebook.metadata.pop("jupytext", None)  # a student's copy has no .py to keep in step with
        with suppress(FileExistsError), (folder / lesson.name).open("x", encoding="utf-8") as file:
            nbformat.write(notebook, file)
            copied.append(folder / lesson.name)
    return copied


def lab(folder: Path, options: list[str]) -> None:
    """Open the first lesson. Jupyter makes its usual token."""
    from jupyterlab.labapp import main

    as_root = ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    os.chdir(folder)
    start = "--LabApp.default_url=/lab/tree/00_start_here.ipynb"
    main([f"--ip={LOCALHOST}", start, *as_root, *options])


def gallery(options: list[str]) -> None:
    """Serve the one-page apps, behind a token."""
    if find_spec("voila") is None:
        raise ValueError("The gallery needs Voilà. Install it with: python -m pip install voila")
    from voila.app import main

    settings = [
        f"--Voila.ip={LOCALHOST}",
        "--token",
        "--classic-tree",  # a list of plain links
        "--MappingKernelManager.cull_idle_timeout=600",  # free the memory of closed pages
    ]
    main([str(COURSE / "widgets"), *settings, *options])
