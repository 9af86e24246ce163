"""The course's own files, and any work that a student has saved among them. All are only read."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import seal

# The course lies beside the package: in a folder of its own once installed from a wheel.
_BESIDE = Path(__file__).resolve().parents[2]
ROOT = _BESIDE / "mipp_teach_course" if (_BESIDE / "mipp_teach_course").is_dir() else _BESIDE
LESSON_SOURCE = re.compile(r"\d\d_\w+\.py")


def notebooks() -> Path:
    """The folder of the authors' pairs: each lesson's .py source, and its .ipynb."""
    return ROOT / "notebooks"


def lesson_names() -> list[str]:
    """The lessons' file names, in order."""
    sources = (path for path in notebooks().iterdir() if LESSON_SOURCE.fullmatch(path.name))
    return sorted(f"{source.stem}.ipynb" for source in sources)


def published(name: str) -> bytes | None:
    """The lesson as we published it, or None if it was saved over and git does not have it."""
    path = notebooks() / name
    if path.is_file() and seal.is_sealed(content := path.read_bytes()):
        return content
    committed = _git("show", f"HEAD:notebooks/{name}")
    return committed if seal.is_sealed(committed) else None


def from_source(name: str) -> bytes:
    """The lesson made from its .py, and so with no outputs."""
    import jupytext

    notebook = jupytext.read((notebooks() / name).with_suffix(".py"))
    return jupytext.writes(notebook, "ipynb").encode()


def manual_pages() -> list[Path]:
    """The manual's pages and pictures."""
    return sorted(path for path in ROOT.glob("docs/*") if path.suffix in (".md", ".png"))


def students_files() -> Iterator[Path]:
    """All in notebooks/ that we did not publish: answered lessons, own notebooks, data, results."""
    for path in sorted(notebooks().rglob("*")):
        hidden = any(part.startswith((".", "__")) for part in path.relative_to(notebooks()).parts)
        if hidden or not path.is_file():
            continue
        is_source = LESSON_SOURCE.fullmatch(path.name) or (
            path.suffix == ".py" and path.with_suffix(".ipynb").exists()
        )
        is_published = path.suffix == ".ipynb" and seal.is_sealed(path.read_bytes())
        if not is_source and not is_published:
            yield path


def stashed_notebooks() -> Iterator[tuple[str, bytes]]:
    """The name and content of each answered lesson in git's stash, newest first.

    `git pull` refuses to replace an answered lesson, and advises stashing it. That takes the
    answers out of notebooks/.
    """
    for stash in _git("stash", "list", "--format=%H").decode().split():
        changed = _git("diff", "--name-only", "--diff-filter=M", f"{stash}^", stash).decode()
        for name in re.findall(r"^notebooks/(\w+\.ipynb)$", changed, re.MULTILINE):
            if not seal.is_sealed(content := _git("show", f"{stash}:notebooks/{name}")):
                yield name, content


def unpaired(content: bytes) -> bytes:
    """A notebook without the metadata that ties it to a .py file and marks it as published."""
    notebook = json.loads(content)
    for key in "jupytext", seal.KEY:
        notebook["metadata"].pop(key, None)
    return seal.notebook_bytes(notebook)


def _git(*arguments: str) -> bytes:
    """What git prints about this copy of the course: nothing, if it is not a clone."""
    if not (ROOT / ".git").exists():
        return b""
    try:
        return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True).stdout
    except FileNotFoundError:  # a clone that was copied to a computer without git
        return b""
