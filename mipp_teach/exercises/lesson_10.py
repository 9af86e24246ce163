"""Exercises on bringing your own data."""

import numpy as np

from .exercise import Prediction, task

__all__ = ["dates_into_bins", "rate_per_hour"]

dates_into_bins = Prediction(
    title="thirty dates in 28 bins",
    question="""A log has dates but no times of day, and 1,000 events on each of 30 dates. If you
    cut it into 28 equal bins, what would the bins' totals look like?""",
    options={
        "About 1,071 in every bin.": "That needs events spread through the day. These all sit at "
        "midnight, so a bin gets the whole of a date or none of it.",
        "1,000 in most bins, and 2,000 in two.": "Two bins catch a second midnight. Every node "
        "doubles there, which looks like a real rhythm, so `histogram` refuses such bins.",
        "1,000 in every bin, with two dates left out.": "The bins cover the whole window, so no "
        "event is left out.",
    },
    right="b",
    hints=["Can the events of one date be split between two bins?"],
    working="""All the events of a date have the same stamp, so each bin holds a whole number of
    dates. Each bin is a little longer than a day, and so holds one or two. With 30 dates, two of
    the 28 bins must hold two.""",
)


def _counts_and_edges(rng: np.random.Generator) -> dict[str, np.ndarray]:
    lengths = rng.permutation([23, 25] + [24] * rng.integers(2, 7))
    start = 24 * rng.integers(5)
    return {"counts": rng.poisson(500, len(lengths)), "edges": np.cumsum([start, *lengths])}


@task(
    title="bins of unequal length",
    question="""When the clocks change, a calendar day has 23 or 25 hours. Given the `counts` in
    $M$ bins and their $M + 1$ `edges`, in hours, write `rate_per_hour(counts, edges)`: the
    estimated rate in each bin, in events an hour.""",
    inputs=_counts_and_edges,
    mistakes={
        "That takes every bin to have the same length.": lambda counts, edges: counts / 24,
        "That is in events per window, the unit of the paper. Here we want events an hour.": (
            lambda counts, edges: counts / np.diff(edges) * np.ptp(edges)
        ),
    },
    hints=["A rate is a count divided by a length of time.", "`np.diff` gives the bins' lengths."],
    working="""Divide each count by its own bin's length. `hist.unfolded()` does the same, with
    the whole window as its unit of time. For equal bins that is the paper's factor of $M$.""",
)
def rate_per_hour(counts: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return counts / np.diff(edges)
