"""Threads for our own loops, within the cores that this process may use."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController

from .progress import as_part_of_job

Map = Callable[..., Any]  # the built-in `map`, or one like it
_changing_threads = threading.Lock()


@lru_cache(maxsize=1)
def _pools(modules_imported: int) -> ThreadpoolController:
    """The libraries' own thread pools. Finding them is slow, and only an import can add one."""
    return ThreadpoolController()


@cache
def cores() -> int:
    """The cores that we may use. Unlike `os.cpu_count`, this respects a container's quota."""
    return int(joblib.cpu_count())


@contextmanager
def one_thread() -> Iterator[int]:
    """Hold BLAS and OpenMP to one thread, and give the number that BLAS had.

    NumPy, SciPy and scikit-learn each have a pool, whose idle threads spin. A loop of small steps
    that passes between them, as an optimiser's does, is several times quicker without them.
    """
    with ExitStack() as stack:
        with _changing_threads:
            pools = _pools(len(sys.modules))
            blas = pools.select(user_api="blas").lib_controllers
            allowed = min((library.num_threads for library in blas), default=1)
            if allowed > 1:
                stack.enter_context(pools.limit(limits=1))
        yield allowed


@contextmanager
def borrowed_threads() -> Iterator[Map]:
    """Take over the threads that BLAS may use, and give a `map` that runs on them.

    BLAS gains little from threads on our thin products. While they are borrowed it is allowed
    one, so a nested call finds none to borrow and runs as a plain loop.
    """
    with one_thread() as allowed, ExitStack() as stack:
        if (threads := min(allowed, cores())) == 1:
            yield map
            return
        pool = ThreadPoolExecutor(threads)
        stack.callback(pool.shutdown, cancel_futures=True)  # after Stop, start no more work

        def threaded_map(function: Callable[..., Any], *inputs: Iterable[Any]) -> Iterator[Any]:
            return pool.map(as_part_of_job(function), *inputs)

        yield threaded_map
