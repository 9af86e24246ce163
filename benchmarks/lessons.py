"""Each lesson's wall time and peak memory, from the start of its kernel to its last cell.

python benchmarks/lessons.py          every lesson
python benchmarks/lessons.py 03 04    some of them
"""

import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil
from nbclient import NotebookClient
from timing import megabytes, print_machine, print_table, seconds, timed

LESSONS = Path(__file__).parents[1] / "notebooks"


def resident_bytes() -> int:
    """The memory of the kernel and its workers. Pages that they share count once for each."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += child.memory_info().rss
    return total


def measure(lesson: Path) -> list[str]:
    client = NotebookClient(nbformat.read(lesson, 4), resources={"metadata": {"path": LESSONS}})
    with ThreadPoolExecutor(1) as background:
        running, peak = background.submit(timed, client.execute), 0
        while not wait([running], timeout=0.05).done:
            peak = max(peak, resident_bytes())
    return [lesson.stem, seconds(running.result()[0]), megabytes(peak)]


if __name__ == "__main__":
    chosen = [path for start in sys.argv[1:] or [""] for path in LESSONS.glob(f"{start}*.ipynb")]
    print_machine()
    print_table(["lesson", "time", "peak memory"], map(measure, sorted(chosen)))
