"""Exercises on tests for change: the best split, what shuffles can show, and many tests at once."""

from math import comb, factorial

import numpy as np

from .exercise import Prediction, different_sizes, task

__all__ = ["count_discoveries", "many_tests", "smallest_p_value", "split_gain"]


def _path_and_split(rng: np.random.Generator) -> dict:
    k, rest, d = different_sizes(rng, 3)
    return {"path": rng.normal(size=(k + rest, d)), "k": k}


def _squared_gap(path: np.ndarray, k: int) -> float:
    return np.sum((path[:k].mean(axis=0) - path[k:].mean(axis=0)) ** 2)


@task(
    title="the gain of a split",
    question="""`path` has shape `(M, d)`, and is cut into its first `k` rows and the rest. The
    gain of that split is the squared distance between the two parts' means, times $k(M-k)/M$.
    Write `split_gain(path, k)`.""",
    inputs=_path_and_split,
    mistakes={
        "That is the squared distance alone, which is noisiest at the ends. Weight it.": (
            lambda path, k: _squared_gap(path, k)
        ),
        "The distance should be squared.": lambda path, k: (
            k * (len(path) - k) / len(path) * np.sqrt(_squared_gap(path, k))
        ),
        "Take the means over the bins only, with axis=0, so that each is a position.": (
            lambda path, k: (
                k * (len(path) - k) / len(path) * (path[:k].mean() - path[k:].mean()) ** 2
            )
        ),
    },
    hints=["`path[:k].mean(axis=0)` is the mean position before the split."],
    working="""If the rows are independent with variance $\\sigma^2$, the gap between the means has
    variance $\\sigma^2 (1/k + 1/(M-k))$. The weight is one over that bracket. So in a steady path
    every split has the same expected gain, and those near the ends have no advantage.""",
)
def split_gain(path: np.ndarray, k: int) -> float:
    M = len(path)
    gap = path[:k].mean(axis=0) - path[k:].mean(axis=0)
    return k * (M - k) / M * gap @ gap


@task(
    title="the smallest p-value",
    kind="derivation",
    question="""A node sits exactly at one position for its first $k$ bins, and exactly at another
    for the other $M - k$. We score it by its best split, and try every order of the bins. Derive
    the share of orders that score as high as the true one. Write it as `smallest_p_value(M, k)`.""",
    inputs=lambda rng: {"M": int(rng.integers(6, 12)), "k": int(rng.integers(2, 5))},
    mistakes={
        "The path in reverse scores just as high.": lambda M, k: 1 / comb(M, k),
        "Orders that only swap bins at the same position tie with the true one.": (
            lambda M, k: 1 / factorial(M)
        ),
        "Reversal is not the only tie: bins at the same position can be swapped too.": (
            lambda M, k: 2 / factorial(M)
        ),
    },
    hints=[
        "A shuffle matters only through which $k$ places get the first position.",
        "Which of those choices leave a split with no noise on either side?",
    ],
    working="""The $k$ bins fall on any of $\\binom{M}{k}$ sets of places, all equally likely. The
    best split is perfect only if they come first or last, so $p = 2 / \\binom{M}{k}$. With six
    bins that is at least 0.1, however many events there are.""",
)
def smallest_p_value(M: int, k: int) -> float:
    share_of_one_set = np.prod([(n + 1) / (M - n) for n in range(k)])
    return 2 * share_of_one_set


many_tests = Prediction(
    title="a thousand tests",
    question="""Of 1,000 nodes, 20 have changed. A valid test finds all 20 with $p < 0.05$. Of all
    the nodes with $p < 0.05$, about what share have not changed?""",
    options={
        "5%.": "That is the share of steady nodes that are flagged, not of flagged nodes that are steady.",
        "About 30%.": "That is the share that did change.",
        "About 70%.": "Some 49 of the 980 steady nodes are flagged, beside the 20.",
        "None, since the test is valid.": "A valid test still flags one steady node in twenty.",
    },
    right="c",
    hints=["How many of the 980 steady nodes get $p < 0.05$?"],
    working="""We expect $0.05 \\times 980 = 49$ false alarms and 20 true ones, and
    $49 / 69 = 0.71$. The rarer the changes, the worse this gets.""",
)


def _p_values_and_level(rng: np.random.Generator) -> dict:
    """Some p-values lie near the line, so that they cross it more than once."""
    n, level = int(rng.integers(12, 30)), round(rng.uniform(0.05, 0.3), 2)
    near = level * np.arange(1, n // 2 + 1) / n * rng.uniform(0.7, 1.5, n // 2)
    p = np.r_[near, rng.uniform(level, 1, n - n // 2)]
    return {"p": rng.permutation(p).round(4), "level": level}


def _under_the_line(p: np.ndarray, level: float) -> np.ndarray:
    return np.sort(p) <= level * np.arange(1, len(p) + 1) / len(p)


@task(
    title="count the discoveries",
    question="""Benjamini and Hochberg sort $n$ p-values, find the largest rank $r$ at which
    $p_{(r)} \\le \\text{level} \\times r / n$, and declare the first $r$ to be discoveries. Ranks
    start at 1. Write `count_discoveries(p, level)`, which returns $r$, or 0 if there is none.""",
    inputs=_p_values_and_level,
    mistakes={
        "That counts every p-value under the level, with no allowance for the number of tests.": (
            lambda p, level: np.sum(p <= level)
        ),
        "That is Bonferroni's rule, which holds every rank to the bound of the first.": (
            lambda p, level: np.sum(p <= level / len(p))
        ),
        "A p-value above the line still counts if a later one is under it.": (
            lambda p, level: np.sum(_under_the_line(p, level))
        ),
    },
    hints=["Compare `np.sort(p)` with `level * np.arange(1, n + 1) / n`."],
    working="""If we flag every p-value up to $p_{(r)}$, we expect at most $n p_{(r)}$ false alarms
    among $r$ discoveries. The rule takes the longest list for which that share is within the
    level.""",
)
def count_discoveries(p: np.ndarray, level: float) -> int:
    ranks = np.arange(1, len(p) + 1)
    under = np.sort(p) <= level * ranks / len(p)
    return int(ranks[under].max(initial=0))
