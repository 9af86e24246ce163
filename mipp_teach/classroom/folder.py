"""The folder that a student works in: one notebook for each lesson, and the manual.

One rule keeps work safe: a file is replaced only if it is, byte for byte, a copy that we gave.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from .._numerics import arguments
from . import course

DEFAULT_NAME = "mipp_lessons"
RECORD = ".mipp_teach"
MANUAL = "manual"
LARGEST_GIVEN = 50_000_000  # bytes: far above any file of ours, so an event log is never read
# For servers that we do not start, such as a JupyterHub, where jupytext may be switched on.
NO_PAIRING = b"""# Jupytext must open each notebook here as it was saved, and never from a .py file.
notebook_extensions = []
"""


def default_folder() -> Path:
    """The folder that MIPP_LESSONS names, or this one if it is a student's, or mipp_lessons."""
    here = "." if Path(RECORD).is_file() else DEFAULT_NAME
    return Path(os.environ.get("MIPP_LESSONS", here))


class StudentFolder:
    """A student's folder, with its record of the copies that we gave and the work that we carried.

    The record is a hidden file of checksums. If it is lost, every file counts as the student's.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.path.mkdir(parents=True, exist_ok=True)
        record = self.path / RECORD
        self._record = set(record.read_text().splitlines()) if record.exists() else set()

    def update(self) -> list[str]:
        """Carry work over from notebooks/, add what is missing, and renew untouched copies.

        Returns what the student should be told.
        """
        if self.path.samefile(course.notebooks()):
            return []
        notes = [*self._carry_work(), *self._give_lessons()]
        self._give(self.path / "jupytext.toml", NO_PAIRING)
        for page in course.manual_pages():
            content = page.read_bytes().replace(b"](../notebooks/", b"](../")
            self._give(self.path / MANUAL / page.name, content)
        return notes

    def fresh(self, lesson: int) -> Path:
        """Write a clean copy of a lesson, beside the student's own if they have worked in it."""
        names = {int(name[:2]): name for name in reversed(course.lesson_names())}
        arguments.one_of("lesson", lesson, sorted(names))
        name = names[lesson]
        target = self._place_for(self.path / name, "new")
        self._give(target, _for_student(course.published(name) or course.from_source(name)))
        return target

    def _give_lessons(self) -> Iterator[str]:
        outdated = []
        for name in course.lesson_names():
            target = self.path / name
            if published := course.published(name):
                content = _for_student(published)
                self._give(target, content)
                if _entry("given", content) not in self._record:
                    outdated.append(str(int(name[:2])))
            elif not target.exists():
                self._give(target, _for_student(course.from_source(name)))
        if outdated:
            command = f"fresh {' '.join(outdated)}"
            yield (
                "Some lessons that you have worked in have a newer edition. Yours are kept.\n"
                f"To get the new ones beside them, run `python start.py {command}`, "
                f"or `mipp-teach {command}`."
            )

    def _give(self, target: Path, content: bytes) -> None:
        """Write one of our files, unless the student's own is in its place."""
        if not (target.is_file() and target.read_bytes() == content):
            if not self._is_free(target):
                return
            _write(target, content)
        self._remember(_entry("given", content))

    def _carry_work(self) -> Iterator[str]:
        for path in course.students_files():
            if not path.resolve().is_relative_to(self.path):
                name = path.relative_to(course.notebooks()).as_posix()
                if path.suffix == ".ipynb":
                    yield from self._carry_notebook(name, path.read_bytes(), "notebooks/")
                else:
                    yield from self._carry_file(name, path)
        for name, content in course.stashed_notebooks():
            yield from self._carry_notebook(name, content, "git's stash")

    def _carry_notebook(self, name: str, saved: bytes, origin: str) -> Iterator[str]:
        try:
            content = course.unpaired(saved)
        except (ValueError, KeyError, TypeError):
            yield f"Left {name} in {origin}: it is not a valid notebook. Is it in a git conflict?"
            return
        entry = _entry("carried", name.encode() + content)
        if entry not in self._record:
            target = self._place_for(self.path / name, "saved")
            _write(target, content)
            self._remember(entry)
            yield f"Copied your {name} from {origin} to {target}"

    def _carry_file(self, name: str, path: Path) -> Iterator[str]:
        # An event log may be too large to read at every start, so go by its size and date.
        status = path.stat()
        entry = _entry("carried", os.fsencode(f"{name} {status.st_size} {status.st_mtime_ns}"))
        if entry not in self._record:
            target = self._place_for(self.path / name, "saved")
            _write(target, path)
            self._remember(entry)
            yield f"Copied your {name} from notebooks/ to {target}"

    def _place_for(self, path: Path, tag: str) -> Path:
        """`path` if it is free, and otherwise the first unused of name_tag, name_tag_2, ..."""
        if self._is_free(path):
            return path
        endings = (tag if number == 1 else f"{tag}_{number}" for number in count(1))
        places = (path.with_stem(f"{path.stem}_{ending}") for ending in endings)
        return next(place for place in places if not place.exists())

    def _is_free(self, path: Path) -> bool:
        """Whether writing at `path` would lose nothing of the student's."""
        if not path.is_file():
            return not path.exists()
        small = path.stat().st_size <= LARGEST_GIVEN
        return small and _entry("given", path.read_bytes()) in self._record

    def _remember(self, entry: str) -> None:
        if entry not in self._record:
            self._record.add(entry)
            with (self.path / RECORD).open("a") as record:
                print(entry, file=record)


def _for_student(lesson: bytes) -> bytes:
    return course.unpaired(lesson).replace(b"](../docs/", f"]({MANUAL}/".encode())


def _entry(kind: str, content: bytes) -> str:
    return f"{kind} {hashlib.sha256(content).hexdigest()}"


def _write(target: Path, content: bytes | Path) -> None:
    """Write or copy a whole file or none of it, since half a file would pass for the student's."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    if isinstance(content, Path):
        shutil.copyfile(content, partial)
    else:
        partial.write_bytes(content)
    partial.replace(target)
