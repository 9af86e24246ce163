"""What the speed benchmarks share: a stopwatch, and tables to paste into docs/speed.md."""

import os
import platform
import time
import tracemalloc
from collections.abc import Callable, Iterable
from importlib.metadata import version
from itertools import product
from typing import Any

from threadpoolctl import threadpool_limits

Work = Callable[[], Any]
# On a busy machine, set CPU_TIME=1 OPENBLAS_NUM_THREADS=1: other programs then matter far less.
clock = time.process_time if os.environ.get("CPU_TIME") else time.perf_counter


def timed(work: Work) -> tuple[float, Any]:
    start = clock()
    answer = work()
    return clock() - start, answer


def race(runners: dict[str, Work], rounds: int = 3) -> dict[str, tuple[float, Any]]:
    """Each runner's best time, and its answer. They take turns, so all meet the same load.

    BLAS threads slow some programs down, so in the second round the peers get only one.
    """
    best = {name: (float("inf"), None) for name in runners}
    for turn, (name, work) in product(range(rounds), runners.items()):
        if turn > 1 and best[name][0] > max(1, 1.5 * min(took for took, _ in best.values())):
            continue  # slow, and too far behind for another try to matter
        time.sleep(0.12)  # BLAS threads spin for a while after the last runner's work
        with threadpool_limits(1 if turn == 1 and name != "mipp_teach" else None):
            spent = 0.0
            while spent < 0.25:
                took, answer = timed(work)
                spent += took
                if took < best[name][0]:
                    best[name] = took, answer
    return best


def peak_bytes(work: Work) -> int:
    """The most that Python and NumPy allocate at once during the work."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def seconds(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.{int(value < 0.01)}f} ms"


def megabytes(value: float) -> str:
    return f"{value / 1e6:,.0f} MB"


def print_table(header: list[str], rows: Iterable[Iterable[Any]]) -> None:
    """Print Markdown, each row as soon as it is ready."""
    print("| " + " | ".join(header) + " |\n|" + " --- |" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def print_machine() -> None:
    import psutil  # here, since the old peers' environments do not have it

    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "pandas"))
    blas = "".join(
        f", {key}={value}"
        for key, value in os.environ.items()
        if key.startswith(("OPENBLAS", "CPU_TIME"))
    )
    print(
        f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, "
        f"Python {platform.python_version()}, {libraries}{blas}; "
        f"load at the start {psutil.getloadavg()[0]:.1f}\n"
    )
