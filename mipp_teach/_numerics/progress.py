"""One progress bar for a long call, however its steps are nested, and a way to stop them all.

The outermost call that reports progress is the job, and owns the bar. Steps inside it, on any
thread, only keep its clock going. When the job ends, as it does when the user presses Stop, each
of its threads gives up at its next step.
"""

from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")
DELAY = 2.0  # seconds before a bar shows, so that quick calls print nothing


@dataclass
class Job:
    """A long call, as its steps see it."""

    bar: Any = None
    ended: bool = False

    def step(self, done: int = 0) -> None:
        """Move the bar on, or raise if the job has ended."""
        if self.ended:
            raise CancelledError
        if self.bar is not None:
            self.bar.update(done)

    def run(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call a function as a part of this job, on whichever thread this is."""
        token = current_job.set(self)
        try:
            self.step()
            return function(*arguments)
        finally:
            current_job.reset(token)

    def __reduce__(self) -> tuple:
        return Job, ()  # in another process there is no bar to move


current_job: ContextVar[Job | None] = ContextVar("current_job", default=None)


def as_part_of_job(function: Callable[..., T]) -> Callable[..., T]:
    """The same function, to hand to other threads. It stops when this thread's job does."""
    return partial((current_job.get() or Job()).run, function)


@contextmanager
def progress_bar(
    label: str, total: int | None = None, *, unit: str = "step", shown: bool = True
) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each step. Inside another job, no second bar is drawn."""
    if (outer := current_job.get()) is not None:
        yield outer.step
        return
    hidden = {} if shown else {"disable": True}  # otherwise TQDM_DISABLE decides
    with tqdm(None, label, total, False, unit=unit, delay=DELAY, miniters=0, **hidden) as bar:
        job = Job(bar)
        current_job.set(job)
        try:
            yield lambda: job.step(1)
        finally:
            job.ended = True
            current_job.set(None)


def progress(
    steps: Iterable[T],
    label: str,
    *,
    total: int | None = None,
    unit: str = "step",
    shown: bool = True,
) -> Iterator[T]:
    """The steps, under a `progress_bar`. Loop over the result at once: stored, it holds the bar."""
    total = len(steps) if isinstance(steps, Sized) else total
    with progress_bar(label, total, unit=unit, shown=shown) as advance:
        for step in steps:
            yield step
            advance()
