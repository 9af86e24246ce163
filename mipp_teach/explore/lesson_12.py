"""The explorer that gives three estimators the same log of people."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..embedding import Embedding, duase
from ..estimators.pooled import pooled_duase
from ..estimators.robust import robust_duase
from ..events import Events
from ..histograms import histogram
from ..model import Model
from ..plots.embeddings import draw_cloud
from ..plots.style import legend_above
from ..theory.people import sample_events, with_hubs
from .clouds import blocks, cloud_keys, hold_still
from .controls import dial, slider
from .explorer import Caption, Explorer

__all__ = ["people"]

ESTIMATORS = {"DUASE": duase, "Pooled DUASE": pooled_duase, "Robust DUASE": robust_duase}


@lru_cache(maxsize=1)
def _log(
    hubs: float, habits: float, bursts: float, N: int, L: int, d: int, seed: int
) -> tuple[Events, np.ndarray]:
    """The events, and each node's size, (N, 1). Fresh data are about the same people."""
    equals = blocks(N, L, d)
    model = with_hubs(equals, hubs, rng=0)
    events = sample_events(model, habits=habits, bursts=bursts, rng=seed)
    return events, model.Y[0, :, :1] / equals.Y[0, :, :1]


def _comparable_X(fit: Embedding, equals: Model, sizes: np.ndarray) -> np.ndarray:
    """X with each node's true size divided out, in the frame of the model without hubs."""
    Y, Y_hat = equals.Y.reshape(-1, fit.d), (fit.Y / sizes).reshape(-1, fit.d)
    frame = np.linalg.lstsq(Y, Y_hat)[0]
    return fit.X / sizes @ frame.T


def _median_error(X: np.ndarray, truth: np.ndarray) -> float:
    """The median over nodes of a path's distance from the truth, relative to the true length."""
    gaps, lengths = (np.linalg.norm(paths, axis=(0, 2)) for paths in (X - truth, truth))
    return float(np.median(gaps / lengths))


def people() -> Explorer:
    """Three estimators on one simulated log, as you turn up its hubs, habits and bursts."""

    def setup(figure: Figure) -> Any:
        axes = figure.subplots(1, len(ESTIMATORS), sharey=True)
        for ax, name in zip(axes, ESTIMATORS, strict=True):
            ax.set(title=name, xlabel="dimension 1 ÷ size")
        axes[0].set_ylabel("dimension 2 ÷ size")
        legend_above(figure, cloud_keys("X of one node in one bin, coloured by group"))
        return axes

    def draw(
        axes: Any,
        seed: int,
        hubs: float,
        habits: float,
        bursts: float,
        N: int,
        M: int,
        L: int,
        d: int,
    ) -> Caption:
        events, sizes = _log(hubs, habits, bursts, N, L, d, seed)
        hist, equals = histogram(events, M), blocks(N, L, d)
        truth, errors = equals.bin_averages(M), []
        for ax, estimator in zip(axes, ESTIMATORS.values(), strict=True):
            X = _comparable_X(estimator(hist, d), equals, sizes)
            draw_cloud(ax, X[..., :2], truth[..., :2], equals.groups)
            errors.append(_median_error(X, truth))
        hold_still(axes, d)
        plain, pooled, robust = errors
        return Caption(
            f"The median node's X is off by {plain:.0%} (DUASE), {pooled:.0%} (pooled) "
            f"and {robust:.0%} (robust).",
            duase=plain,
            pooled=pooled,
            robust=robust,
        )

    return Explorer(
        "hubs, habits and bursts",
        alt="For each of three estimators, a panel of estimated positions around the true loops.",
        controls={
            "hubs": dial("hubs", 0, 2, 0, step=0.25),
            "habits": slider("habits", [0, 0.5, 1, 2, 4, 8, 16], 0),
            "bursts": dial("bursts", 0, 0.9, 0),
            "N": slider("nodes N", range(30, 151, 15), 60),
            "M": slider("bins M", [1, 2, 4, 8, 12, 20, 30], 8),
            "L": slider("layers L", range(1, 5), 2),
            "d": slider("dimension d", range(2, 6), 2),
        },
        setup=setup,
        draw=draw,
        size=(10, 4),
        asked={"hubs": [1], "habits": [4], "bursts": [0.8], "N": [120]},
    )
