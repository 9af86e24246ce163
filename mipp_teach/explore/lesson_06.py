"""Lesson 6: how the error depends on the sizes, and where recovery works at all."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .. import alignment, embedding, models, theory
from ..plots.embeddings import draw_cloud
from ..plots.studies import SIZE_NAMES, log_axes
from ..plots.style import COLOURS, TRUTH, group_style, key, legend_above
from ..theory import accuracy
from .clouds import blocks, cloud_keys
from .controls import slider
from .explorer import Caption, Explorer

__all__ = ["rates", "recovery_map"]

SIZES = {
    "N": [20, 30, 45, 70, 100, 150, 220],
    "M": [2, 3, 4, 6, 8, 12, 16, 24],
    "L": [1, 2, 3, 4, 6],
}
ERRORS = {"variance_rms": "X against its bin averages", "Y_rms": "Y"}
HERE: dict[str, Any] = {"marker": "o", "ms": 15, "mfc": "none", "mec": "black"}


@lru_cache(maxsize=1024)
def _predicted(N: int, M: int, L: int, d: int) -> dict[str, float]:
    return theory.predicted_errors(blocks(N, L, d), M)


def rates() -> Explorer:
    """Each setting that you visit adds a simulated point to curves of error against size."""
    visited: dict[tuple[int, ...], dict[str, float]] = {}

    def setup(figure: Figure) -> Any:
        axes = figure.subplots(1, 3, sharey=True)
        for ax, (name, values) in zip(axes, SIZES.items(), strict=True):
            log_axes(ax, values)
            ax.set(xlim=(values[0] / 1.15, values[-1] * 1.15), xlabel=SIZE_NAMES[name])
        axes[0].set(ylim=(0.03, 6), ylabel="root-mean-square error")
        keys = [key(label, **group_style(k)) for k, label in enumerate(ERRORS.values())]
        keys += [
            key("this setting", marker="o", ms=10, color="white", mec="black"),
            key("predicted by least squares", color=TRUTH, ls="-", lw=1),
        ]
        legend_above(figure, keys)
        return axes

    def draw(axes: Any, seed: int, N: int, M: int, L: int, d: int) -> Caption:
        model, here = blocks(N, L, d), (N, M, L, d)
        if (*here, seed) not in visited:
            fit = embedding.duase(model.sample_histogram(M, rng=seed), d)
            visited[*here, seed] = accuracy.errors(fit, model)
        now = visited[*here, seed]
        for axis, (ax, values) in enumerate(zip(axes, SIZES.values(), strict=True)):
            line = [(*here[:axis], value, *here[axis + 1 :]) for value in values]
            seen = [setting for setting in visited if setting[:4] in line]
            for k, error in enumerate(ERRORS):
                ax.plot(values, [_predicted(*sizes)[error] for sizes in line], color=TRUTH, lw=1)
                heights = [visited[setting][error] for setting in seen]
                ax.plot([s[axis] for s in seen], heights, ls="", ms=5, **group_style(k))
                ax.plot(here[axis], now[error], ls="", ms=10, mec="black", **group_style(k))
        error_X, error_Y = (now[error] for error in ERRORS)
        predicted_X, predicted_Y = (_predicted(*here)[error] for error in ERRORS)
        ratio = theory.signal_ratio(model, M)
        return Caption(
            f"Error {error_X:.2f} for X and {error_Y:.2f} for Y; predicted "
            f"{predicted_X:.2f} and {predicted_Y:.2f}. Signal ratio {ratio:.1f}.",
            error_X=error_X,
            error_Y=error_Y,
            predicted_X=predicted_X,
            predicted_Y=predicted_Y,
            signal_ratio=ratio,
        )

    return Explorer(
        "how the error depends on N, M and L",
        alt="Errors against N, M and L on log axes. Simulated points lie on predicted lines.",
        controls={
            "N": slider("nodes N", SIZES["N"], 70),
            "M": slider("bins M", SIZES["M"], 6),
            "L": slider("layers L", SIZES["L"], 3),
            "d": slider("dimensions d", range(1, 6), 2),
        },
        setup=setup,
        draw=draw,
        history=visited,
        asked={"N": [20], "M": [3, 24], "L": [1, 6]},
    )


def recovery_map() -> Explorer:
    """Where the paper's smooth model can be recovered. Each setting you try leaves a mark."""
    nodes, bins = [20, 30, 45, 65, 100, 140, 200], [3, 4, 6, 9, 13, 20, 30, 50]
    tried: dict[tuple[int, int], bool] = {}
    marks: dict[bool, dict[str, Any]] = {
        True: {"marker": "o", "color": COLOURS[2], "mec": "black", "ms": 8},
        False: {"marker": "X", "color": COLOURS[5], "mec": "black", "ms": 9},
    }

    def setup(figure: Figure) -> Any:
        left, right = figure.subplots(1, 2)
        across, up = [15, *nodes, 250], [2, *bins, 65]
        family = [models.smooth_blocks(N) for N in across]
        ratios = [[theory.signal_ratio(model, M) for model in family] for M in up]
        log_axes(left, nodes)
        left.set(yticks=bins, xlim=(17, 235), ylim=(2.5, 60), xlabel="nodes N", ylabel="bins M")
        left.tick_params(which="minor", left=False)
        shades = ["#f3d9c8", "#f7f3e3", "#d5ebe3"]
        left.contourf(across, up, ratios, [0, 0.5, 1, np.inf], colors=shades)
        lines = left.contour(across, up, ratios, [0.5, 1], colors=TRUTH, linewidths=1)
        left.clabel(lines, fmt="ratio %g", manual=[(55, 24), (190, 14)])
        left.set_title("Is the second dimension found?")
        right.set(xlim=(-25, 75), ylim=(-25, 75), xlabel="dimension 1", ylabel="dimension 2")
        right.set_title("X at this setting, aligned")
        keys = [key("found: over half is signal", **marks[True]), key("lost", **marks[False])]
        legend_above(figure, [*keys, key("this setting", **HERE), *cloud_keys("estimate")])
        return left, right

    def draw(axes: Any, seed: int, N: int, M: int) -> Caption:
        model = models.smooth_blocks(N)
        fit, truth = embedding.duase(model.sample_histogram(M, rng=seed), 2), model.bin_averages(M)
        span, second = np.linalg.qr(truth.reshape(-1, 2))[0], fit.X[..., 1].ravel()
        share = np.sum((second @ span) ** 2) / (second @ second)
        tried[N, M] = share > 0.5
        for setting, found in tried.items():
            axes[0].plot(*setting, **marks[found])
        axes[0].plot(N, M, **HERE)
        draw_cloud(axes[1], alignment.align(fit, model).X, truth, model.groups)
        ratio = theory.signal_ratio(model, M)
        text = f"Signal ratio {ratio:.2f}. The second fitted dimension is {share:.0%} signal."
        return Caption(text, signal_ratio=ratio, signal_share=share)

    return Explorer(
        "where recovery works",
        alt="A map over N and M, shaded by the signal ratio, beside the embedding at one point.",
        controls={"N": slider("nodes N", nodes, 140), "M": slider("bins M", bins, 6)},
        setup=setup,
        draw=draw,
        history=tried,
        asked={"N": [100], "M": [13, 20, 30]},
    )
