"""Show that slow reading is under way."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from tqdm import tqdm

DELAY = 3.0  # seconds before anything is shown
LINE = "{desc}, step {n} of {total} [{elapsed}]"


@contextmanager
def steps(*names: str, shown: bool = True) -> Iterator[Callable[[], None]]:
    """Show the step in hand and the time so far. Yields a function that moves to the next step.

    A step may be one long call to a library, so a thread keeps the clock going.
    """
    if not shown:
        yield lambda: None
        return
    bar = tqdm(
        desc=names[0],
        total=len(names),
        initial=1,
        bar_format=LINE,
        delay=DELAY,
        miniters=0,
        leave=False,
    )
    done = Event()

    def tick() -> None:
        while not done.wait(0.2):
            bar.update(0)

    def next_step() -> None:
        bar.set_description_str(names[bar.n], refresh=False)
        bar.update()

    (clock := Thread(target=tick)).start()
    try:
        yield next_step
    finally:
        done.set()
        clock.join()
        bar.close()
