"""Threads for our own loops, within the number that BLAS is allowed."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

Map = Callable[..., Any]  # the built-in `map`, or one like it
_changing_threads = threading.Lock()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def borrowed_threads() -> Iterator[Map]:
    """Take over the threads that BLAS may use, and give a `map` that runs on them.

    BLAS gains little from threads on our thin products. Inside a joblib worker it has been
    allowed only its share of the cores, and so we take no more than that.
    """
    with ExitStack() as stack:
        with _changing_threads:
            threads = min((library.num_threads for library in _blas().lib_controllers), default=1)
            if threads > 1:
                stack.enter_context(_blas().limit(limits=1))
        yield stack.enter_context(ThreadPoolExecutor(threads)).map if threads > 1 else map
