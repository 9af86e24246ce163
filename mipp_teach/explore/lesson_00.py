"""The first explorer: simulate a network, embed it, and compare with the truth."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .. import alignment, embedding
from ..plots.embeddings import draw_cloud
from .clouds import hold_still, label_clouds, simulated
from .controls import slider
from .explorer import Caption, Explorer

__all__ = ["recovery"]


def recovery() -> Explorer:
    """How well the embedding recovers known positions, as N, M, L and d change."""

    def setup(figure: Figure) -> Any:
        left, right = figure.subplots(1, 2)
        label_clouds(left, right)
        return left, right

    def draw(axes: Any, seed: int, N: int, M: int, L: int, d: int) -> Caption:
        model, hist = simulated(N, M, L, d, seed)
        fit = alignment.align(embedding.duase(hist, d), model)
        X = model.bin_averages(M)
        draw_cloud(axes[0], fit.X[..., :2], X[..., :2], model.groups)
        draw_cloud(axes[1], fit.Y[:1, :, :2], model.Y[:1, :, :2], model.groups)
        hold_still(axes, d)
        error_X = np.linalg.norm(fit.X - X) / np.linalg.norm(X)
        error_Y = np.linalg.norm(fit.Y - model.Y) / np.linalg.norm(model.Y)
        text = f"{hist.total:,} events. Relative error: {error_X:.1%} for X, {error_Y:.1%} for Y."
        return Caption(text, events=hist.total, error_X=error_X, error_Y=error_Y)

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
