"""The first explorer: simulate a network, embed it, and compare with the truth."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .. import alignment, embedding, models
from ..histograms import Histogram
from ..model import Model
from ..plots.embeddings import MEAN, TRUE, draw_cloud
from ..plots.style import GREY, key, legend_above
from .explorer import Explorer, slider

__all__ = ["recovery"]

RATE = 5.0  # events on an edge: few enough that the noise shows


@lru_cache(maxsize=64)
def blocks(N: int, L: int, d: int) -> Model:
    """The random groups that several explorers share."""
    return models.random_blocks(N, L, d, rate=RATE, rng=0)


@lru_cache(maxsize=2)
def simulated(N: int, M: int, L: int, d: int, seed: int) -> tuple[Model, Histogram]:
    """The groups' true positions depend on d alone, so they hold still as the sizes change."""
    model = blocks(N, L, d)
    return model, model.sample_histogram(M, rng=seed)


def cloud_legend(figure: Figure) -> None:
    keys = [
        key("one node's estimate, coloured by group", marker="o", color=GREY, ms=4),
        key("group mean", color="white", **MEAN),
        key("truth", **TRUE),
    ]
    legend_above(figure, keys)


def label_clouds(left: Any, right: Any) -> None:
    left.set(title="Sources X, in every bin", xlabel="dimension 1", ylabel="dimension 2")
    right.set(title="Targets Y, in layer 0", xlabel="dimension 1", ylabel="dimension 2")
    cloud_legend(left.figure)


def hold_still(axes: Any, d: int) -> None:
    """Limits that fit the simulated positions at any N, M and L."""
    reach = 1.6 * np.sqrt(RATE * d)
    for ax in axes:
        ax.set(xlim=(-0.12 * reach, reach), ylim=(-0.12 * reach, reach))


def recovery() -> Explorer:
    """How well the embedding recovers known positions, as N, M, L and d change."""

    def setup(figure: Figure) -> Any:
        left, right = figure.subplots(1, 2)
        label_clouds(left, right)
        return left, right

    def draw(axes: Any, seed: int, N: int, M: int, L: int, d: int) -> str:
        model, hist = simulated(N, M, L, d, seed)
        fit = alignment.align(embedding.duase(hist, d), model)
        X = model.bin_averages(M)
        draw_cloud(axes[0], fit.X[..., :2], X[..., :2], model.groups)
        draw_cloud(axes[1], fit.Y[:1, :, :2], model.Y[:1, :, :2], model.groups)
        hold_still(axes, d)
        error_X = np.linalg.norm(fit.X - X) / np.linalg.norm(X)
        error_Y = np.linalg.norm(fit.Y - model.Y) / np.linalg.norm(model.Y)
        return f"{hist.total:,} events. Relative error: {error_X:.1%} for X, {error_Y:.1%} for Y."

    return Explorer(
        "recovering a simulated network",
        alt="Two scatter plots of estimated positions, which gather round the true ones.",
        controls={
            "N": slider("nodes N", range(20, 301, 20), 100),
            "M": slider("bins M", range(1, 41), 8),
            "L": slider("layers L", range(1, 7), 3),
            "d": slider("dimensions d", range(2, 7), 2),
        },
        setup=setup,
        draw=draw,
    )
