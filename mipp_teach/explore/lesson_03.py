"""The explorer for DUASE itself, in which the fitted dimension can differ from the true one."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .. import embedding
from .._numerics.svd import product_svd
from ..plots.data import draw_scree
from ..plots.embeddings import draw_cloud
from ..plots.style import COLOURS, GREY, key
from .clouds import hold_still, label_clouds, simulated
from .controls import slider
from .explorer import Caption, Explorer

__all__ = ["duase"]

MOST = 8  # dimensions, fitted or shown


@lru_cache(maxsize=1)
def _largest_fit(N: int, M: int, L: int, true_d: int, seed: int) -> embedding.Embedding:
    """A fit in fewer dimensions is the first columns of this one."""
    return embedding.duase(simulated(N, M, L, true_d, seed)[1], MOST)


def duase() -> Explorer:
    """The scree plot, X and Y, when the fitted dimension d is too small, right or too large."""

    def setup(figure: Figure) -> Any:
        scree, left, right = figure.subplots(1, 3)
        scree.set(yscale="log", xlim=(0.5, MOST + 0.5), ylim=(0.01, 1.3), xticks=range(1, MOST + 1))
        scree.set(title="Scree plot", xlabel="rank k", ylabel="singular value ÷ largest")
        scree.set_yticks([0.01, 0.1, 1], ["0.01", "0.1", "1"])
        label_clouds(left, right)
        keys = [
            key("kept", color=COLOURS[0], marker="o"),
            key("left out", color=GREY, marker="o", mfc="white"),
        ]
        scree.legend(handles=keys, loc="lower left", handletextpad=0, borderaxespad=0)
        return scree, left, right

    def draw(axes: Any, seed: int, N: int, M: int, L: int, true_d: int, d: int) -> Caption:
        model, fit = simulated(N, M, L, true_d, seed)[0], _largest_fit(N, M, L, true_d, seed)
        X_hat, Y_hat = fit.X.reshape(-1, MOST)[:, :d], fit.Y.reshape(-1, MOST)[:, :d]
        X, Y = model.bin_averages(M).reshape(-1, true_d), model.Y.reshape(-1, true_d)
        # Express the fitted intensities in the true frame. This works for any d.
        sources = X_hat @ np.linalg.lstsq(Y, Y_hat)[0].T
        targets = Y_hat @ np.linalg.lstsq(X, X_hat)[0].T
        draw_scree(axes[0], fit.singular_values / fit.singular_values[0], d)
        draw_cloud(axes[1], sources[:, :2].reshape(M, N, 2), X[:, :2], model.groups)
        draw_cloud(axes[2], targets[None, :N, :2], Y[:N, :2], model.groups)
        hold_still(axes[1:], true_d)
        misfit = product_svd(np.hstack([X_hat, X]), np.hstack([Y_hat, -Y]))[1]
        error = np.linalg.norm(misfit) / np.linalg.norm(product_svd(X, Y)[1])
        text = f"Fitted d = {d}, true d = {true_d}. The fitted intensities are off by {error:.1%}."
        return Caption(text, error=error)

    return Explorer(
        "choosing the dimension",
        alt="A scree plot with three values above the rest, and estimated X and Y near the truth.",
        controls={
            "N": slider("nodes N", range(20, 201, 20), 80),
            "M": slider("bins M", range(1, 31), 8),
            "L": slider("layers L", range(1, 6), 3),
            "true_d": slider("true d", range(2, 7), 3),
            "d": slider("fitted d", range(1, MOST + 1), 3),
        },
        setup=setup,
        draw=draw,
        size=(10, 4),
        asked={"N": [20], "M": [30], "L": [1], "true_d": [6], "d": [2, 4, 6, 8]},
    )
