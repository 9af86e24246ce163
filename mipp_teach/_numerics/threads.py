"""Threads for our own loops, within the cores that this process may use."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController

from .progress import as_part_of_job

Map = Callable[..., Any]  # the built-in `map`, or one like it
_changing_threads = threading.Lock()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def cores() -> int:
    """The cores that we may use. Unlike `os.cpu_count`, this respects a container's quota."""
    return int(joblib.cpu_count())


@contextmanager
def borrowed_threads() -> Iterator[Map]:
    """Take over the threads that BLAS may use, and give a `map` that runs on them.

    BLAS gains little from threads on our thin products. While they are borrowed it is allowed
    one, so a nested call finds none to borrow and runs as a plain loop.
    """
    with ExitStack() as stack:
        with _changing_threads:
            allowed = min((library.num_threads for library in _blas().lib_controllers), default=1)
            if allowed > 1:
                stack.enter_context(_blas().limit(limits=1))
        if (threads := min(allowed, cores())) == 1:
            yield map
            return
        pool = ThreadPoolExecutor(threads)
        stack.callback(pool.shutdown, cancel_futures=True)  # after Stop, start no more work

        def threaded_map(function: Callable[..., Any], *inputs: Iterable[Any]) -> Iterator[Any]:
            return pool.map(as_part_of_job(function), *inputs)

        yield threaded_map
