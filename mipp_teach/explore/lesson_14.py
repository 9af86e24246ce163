"""The explorer that weighs a source's own history against a prior."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import sparse

from .._numerics import nmf
from ..plots.style import COLOURS, GREY, TRUTH, key, legend_above
from .controls import slider
from .explorer import Caption, Explorer

__all__ = ["history_and_prior"]

N, K = 90, 3  # nodes, and groups of equal size
ACROSS_GROUPS = 0.03  # the rate between groups, against 1 within one
PULLS = [0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000]
EM_ITERATIONS, STARTS = 40, 3
LOW_RANK = COLOURS[0]
HIGHEST_SHARE, HIGHEST_RATIO = 0.6, 12  # the tops of the two panels


@lru_cache(maxsize=8)
def _simulated(habits: float, events: int, seed: int) -> tuple[np.ndarray, ...]:
    """The true shares, the events seen, and the two priors made from those. Each is (N, N)."""
    rng = np.random.default_rng(seed)
    groups = np.arange(N) * K // N
    rates = np.where(groups[:, None] == groups, 1, ACROSS_GROUPS)
    if habits:
        rates = rates * rng.gamma(1 / habits, habits, (N, N))
    truth = rates / rates.sum(axis=1, keepdims=True)
    counts = rng.multinomial(events, truth)
    received = counts.sum(axis=0) + 1
    starts = [nmf.random_factors((N, N), K, rng) for _ in range(STARTS)]
    factors = nmf.improved(sparse.csr_array(np.log1p(counts)), starts, EM_ITERATIONS)
    low_rank = np.mean([X @ Y.T for X, Y in factors], axis=0)
    return truth, counts, np.tile(received / received.sum(), (N, 1)), low_rank


def history_and_prior() -> Explorer:
    """A source's own history, pulled towards popularity or towards a low-rank fit."""

    def setup(figure: Figure) -> Any:
        source, curves = figure.subplots(1, 2, width_ratios=[3, 2])
        source.set(xlim=(-1, N), xlabel="target", ylabel="share (square-root scale)")
        source.set_yscale("function", functions=(lambda y: np.sqrt(np.abs(y)), np.square))
        source.set_yticks([0, 0.01, 0.1, 0.3], ["0", "1%", "10%", "30%"])
        source.set(ylim=(0, HIGHEST_SHARE), title="One source's next target")
        for border in np.arange(1, K) * N / K - 0.5:
            source.axvline(border, color=GREY, lw=0.5)
        source.set_xticks((np.arange(K) + 0.5) * N / K, ["own group", "group 2", "group 3"])
        curves.set(xscale="log", yscale="log", xlim=(0.07, 1400), ylim=(0.93, HIGHEST_RATIO))
        curves.set(xlabel="pull α", ylabel="perplexity ÷ the truth's", title="All the sources")
        curves.set_xticks([0.1, 1, 10, 100, 1000], ["0.1", "1", "10", "100", "1000"])
        curves.set_yticks([1, 2, 3, 5, 10], ["1", "2", "3", "5", "10"])
        curves.minorticks_off()
        curves.axhline(1, color=TRUTH, lw=1)
        keys = [
            key("truth", color=TRUTH, marker="_", mew=2),
            key("history + low rank", color=LOW_RANK, ls="-", marker="o"),
            key("history + popularity", color=GREY, ls="-", marker="s"),
        ]
        legend_above(figure, keys)
        return source, curves

    def draw(axes: Any, seed: int, habits: float, events: int, pull: float) -> Caption:
        source, curves = axes
        truth, counts, popularity, low_rank = _simulated(habits, events, seed)
        true_loss = -np.sum(truth * np.log(truth, where=truth > 0, out=np.zeros((N, N))))
        ratios = []
        for prior, colour, marker in (popularity, GREY, "s"), (low_rank, LOW_RANK, "o"):
            shares = np.array([(counts + a * prior) / (events + a) for a in PULLS])
            ratio = np.exp((-np.sum(truth * np.log(shares), axis=(1, 2)) - true_loss) / N)
            chosen, look = PULLS.index(pull), {"color": colour, "marker": marker}
            source.plot(shares[chosen, 0], ls="", ms=3.5, **look)
            curves.plot(PULLS, ratio, ms=4, **look)
            curves.plot(pull, ratio[chosen], ms=10, mec="black", **look)
            ratios.append(ratio)
        source.plot(truth[0], "_", color=TRUTH, ms=5, mew=1.5)
        popular, ours = ratios
        best_pull, gain = PULLS[ours.argmin()], popular.min() / ours.min()
        return Caption(
            f"With low rank the best pull is α = {best_pull:g}. Each at its best, popularity's "
            f"perplexity is {gain:.2f} times low rank's.",
            best_pull=best_pull,
            gain=gain,
            ratio=ours[PULLS.index(pull)],
        )

    return Explorer(
        "history and a prior",
        alt="One source's true and forecast shares, and the perplexity against the pull.",
        controls={
            "pull": slider("pull α", PULLS, 10),
            "habits": slider("habits", [0, 0.3, 1, 3, 10], 1),
            "events": slider("events per source", [5, 10, 20, 50, 100, 300, 1000], 20),
        },
        setup=setup,
        draw=draw,
        size=(10, 4.2),
        asked={"pull": [0.1, 1000], "habits": [0, 10], "events": [1000]},
    )
