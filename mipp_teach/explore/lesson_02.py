"""Explorers for the histogram: its error on one edge, and its unfolding."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from .. import models
from .._numerics.curves import Waves
from ..histograms import histogram
from ..plots.style import COLOURS, GREY, TRUTH, key
from .controls import slider
from .explorer import Caption, Explorer

__all__ = ["bias_and_variance", "unfolding"]

DEPTH = 0.8  # the edge's intensity is rate × (1 + DEPTH sin 2πt)


def bias_and_variance() -> Explorer:
    """The histogram of one edge, and its mean squared error split into bias and variance."""
    shape = Waves(np.ones((1, 1)), DEPTH, 1, 0)
    t, all_M = np.linspace(0, 1, 401), np.arange(1, 61)
    curve = shape(t).ravel()
    averages = {M: shape.averages(np.arange(M + 1) / M).ravel() for M in all_M.tolist()}
    # The bias is the part of the curve's variation that its bin averages lose.
    squared_bias = np.array([DEPTH**2 / 2 - means.var() for means in averages.values()])

    def setup(figure: Figure) -> Any:
        left, right = figure.subplots(1, 2, width_ratios=[3, 2.4])
        left.plot(t, curve, color=TRUTH)
        left.set(xlim=(0, 1), ylim=(0, 3.4), xlabel="time t", ylabel="intensity ÷ rate")
        left.set_title("One edge and its histogram")
        keys = [key("truth", color=TRUTH, ls="-"), key("bin average", color=TRUTH, ls=":")]
        keys.append(key("estimate", color=COLOURS[0], ls="-"))
        left.legend(handles=keys, ncols=3, loc="upper center", handlelength=1.2, columnspacing=0.9)
        right.loglog(all_M, squared_bias, color=COLOURS[5], ls="--", label="bias²")
        right.plot([], color=COLOURS[2], ls="-.", label="variance")
        right.plot([], color=TRUTH, label="sum")
        right.plot([], "o", color=COLOURS[0], label="your M")
        right.set(xlim=(0.9, 66), ylim=(2e-4, 8), xlabel="bins M", title="Where is the sum least?")
        right.set_xticks([1, 3, 10, 30, 60], ["1", "3", "10", "30", "60"])
        right.set_ylabel("mean squared error ÷ rate²")
        right.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.6)
        return left, right

    def draw(axes: Any, seed: int, M: int, rate: int) -> Caption:
        left, right = axes
        rng = np.random.default_rng(seed)  # the same events for every M
        times, heights = rng.random((rng.poisson(2 * rate), 2)).T
        times = times[2 * heights < shape(times).ravel()]
        counts, edges = np.histogram(times, M, range=(0, 1))
        left.stairs(M * counts / rate, edges, color=COLOURS[0], fill=True, alpha=0.15)
        left.stairs(M * counts / rate, edges, color=COLOURS[0], baseline=None, lw=1.5)
        left.stairs(averages[M], edges, color=TRUTH, baseline=None, ls=":")
        variance = all_M / rate
        total = variance + squared_bias
        best_M = int(all_M[total.argmin()])
        right.plot(all_M, variance, color=COLOURS[2], ls="-.")
        right.plot(all_M, total, color=TRUTH)
        right.plot(M, total[M - 1], "o", color=COLOURS[0], ms=9)
        return Caption(
            f"{len(times):,} events. Bias² {squared_bias[M - 1]:.4f} + variance {M / rate:.4f} "
            f"= {total[M - 1]:.4f}. The best M at this rate is {best_M}.",
            events=len(times),
            squared_bias=squared_bias[M - 1],
            variance=M / rate,
            best_M=best_M,
        )

    return Explorer(
        "bias against variance",
        alt="A histogram over a sine curve, and its error, which falls and then rises with M.",
        controls={
            "M": slider("bins M", range(1, 61), 25),
            "rate": slider("rate", [25, 50, 100, 200, 400, 800, 1600, 3200, 6400, 12800], 200),
        },
        setup=setup,
        draw=draw,
        asked={"M": [2, 4, 9, 19, 60], "rate": [400, 3200]},
        presses=2,
    )


def unfolding() -> Explorer:
    """Pick a cell of the unfolded matrix, and see which edge, layer and bin it counts."""
    M, L, N = 3, 2, 4
    model = models.random_curves(N, L, 2, rate=9, rng=0)

    def setup(figure: Figure) -> Any:
        matrix, line = figure.subplots(1, 2, width_ratios=[2, 2.4])
        matrix.set(
            xlim=(-0.5, L * N - 0.5), ylim=(M * N - 0.5, -0.5), xlabel="column", ylabel="row"
        )
        matrix.set(xticks=range(L * N), yticks=range(M * N))
        layers, bins = matrix.secondary_xaxis("top"), matrix.secondary_yaxis("right")
        layers.set_ticks(np.arange(L) * N + 1.5, [f"layer {l}" for l in range(L)])
        bins.set_ticks(np.arange(M) * N + 1.5, [f"bin {m}" for m in range(M)])
        line.set(xlim=(0, 1), ylim=(L - 0.5, -0.5), xlabel="time t")
        line.set_title("The events from that source to that target")
        line.set_xticks(np.arange(M + 1) / M, ["0", "1/3", "2/3", "1"])
        line.set_yticks(range(L), [f"layer {l}" for l in range(L)])
        line.grid(axis="x")
        return matrix, line

    def draw(axes: Any, seed: int, row: int, column: int) -> Caption:
        matrix, line = axes
        events = model.sample_events(rng=seed)
        unfolded = histogram(events, M=M).unfolded() @ np.eye(L * N)
        (m, i), (l, j) = divmod(row, N), divmod(column, N)
        matrix.imshow(unfolded, cmap="Blues", aspect="auto", vmin=0, vmax=1.4 * unfolded.max())
        matrix.hlines(np.arange(1, M) * N - 0.5, -0.5, L * N - 0.5, color=GREY)
        matrix.vlines(np.arange(1, L) * N - 0.5, -0.5, M * N - 0.5, color=GREY)
        matrix.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, color=COLOURS[1], zorder=3))
        value = unfolded[row, column]
        matrix.text(column, row, f"{value:.0f}", ha="center", va="center", zorder=4)
        line.add_patch(Rectangle((m / M, l - 0.4), 1 / M, 0.8, color=COLOURS[1], alpha=0.4))
        on_edge = (events.source == i) & (events.target == j)
        line.plot(
            events.time[on_edge], events.layer[on_edge], "|", color=COLOURS[0], ms=45, mew=1.5
        )
        return Caption(
            f"Row {row} is bin {m}, source {i}. Column {column} is layer {l}, target {j}. "
            f"The entry is M × count = {M} × {value / M:.0f} = {value:.0f}.",
            bin=m,
            source=i,
            layer=l,
            target=j,
            entry=value,
        )

    return Explorer(
        "one cell of the unfolded matrix",
        alt="A matrix in six blocks with one cell marked, and the events which that cell counts.",
        controls={
            "row": slider("row", range(M * N), 4),
            "column": slider("column", range(L * N), 6),
        },
        setup=setup,
        draw=draw,
        asked={"row": [10], "column": [4]},
    )
