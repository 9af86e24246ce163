"""The explorer that races the paper's estimator against ours."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .. import models
from ..alignment import align
from ..embedding import Embedding, duase
from ..estimators.pooled import pooled_duase
from ..histograms import Histogram
from ..model import Model
from ..plots.style import COLOURS, TRUTH, key, legend_above
from ..theory.race import TIMES, duase_errors, error, own_bursts, reshaped
from .controls import menu, slider
from .explorer import Caption, Explorer

__all__ = ["race"]

BINS = [1, 2, 4, 6, 8, 12, 20, 30, 60, 120]
OURS, PAPER = COLOURS[:2]
FAMILIES = {
    "own waves": lambda N: models.random_curves(N, rng=0),
    "own bursts": lambda N: own_bursts(N, rng=0),
    "standing still": lambda N: reshaped(models.random_curves(N, rng=0), np.ones_like, "Still"),
    "smooth blocks": models.smooth_blocks,
    "stepped blocks": models.stepped_blocks,
}


@lru_cache(maxsize=len(FAMILIES))
def _raced(family: str, N: int, seed: int) -> tuple[Model, Histogram, Embedding, float, pd.Series]:
    model = FAMILIES[family](N)
    hist = model.sample_histogram(BINS[-1], rng=seed)
    fit = align(pooled_duase(hist, 2), model, on="Y")
    return model, hist, fit, error(fit, model), duase_errors(hist, model, M=BINS)


@lru_cache(maxsize=len(BINS))
def _paper_fit(family: str, N: int, M: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The edges of M bins, and DUASE's X in them."""
    model, hist, *_ = _raced(family, N, seed)
    fit = align(duase(hist.merged(hist.M // M), 2), model, on="Y")
    return fit.histogram.unit_edges, fit.X


def race() -> Explorer:
    """DUASE, with the bins that you choose, against pooled DUASE on the same events."""

    def setup(figure: Figure) -> Any:
        path, errors = figure.subplots(1, 2, width_ratios=[3, 2])
        path.set(xlim=(0, 1), xlabel="time t", ylabel="dimension 2 ÷ its true mean")
        path.set_title("One node's path")
        errors.set(xscale="log", yscale="log", xlim=(0.85, 140), ylim=(0.7, 40))
        errors.set(xlabel="DUASE's bins M", ylabel="error ÷ the pooled error")
        errors.set_title("The error over all nodes")
        errors.set_xticks([1, 4, 12, 30, 120], ["1", "4", "12", "30", "120"])
        errors.set_yticks([1, 2, 3, 5, 10, 20], ["1", "2", "3", "5", "10", "20"])
        errors.minorticks_off()
        errors.axhline(1, color=OURS, lw=2)
        keys = [
            key("truth", color=TRUTH, ls="-", lw=1),
            key("DUASE", color=PAPER, ls="-", marker="s"),
            key("pooled DUASE on 120 bins, with its 95% band", color=OURS, ls="-", lw=2),
        ]
        legend_above(figure, keys)
        return path, errors

    def draw(axes: Any, seed: int, model: str, N: int, M: int, node: int) -> Caption:
        path, errors = axes
        truth, hist, ours, our_error, theirs = _raced(model, N, seed)
        edges, paper = _paper_fit(model, N, M, seed)
        true_path = truth.X.of(np.full(len(TIMES), node), TIMES)[:, 1]
        unit = true_path.mean()
        line = ours.X[:, node, 1] / unit
        if ours.has_error_bars:
            margin = 1.96 * np.sqrt(ours.cov_X([node])[:, 0, 1, 1]) / unit
            path.stairs(
                line + margin, hist.edges, baseline=line - margin, fill=True, color=OURS, alpha=0.2
            )
            note = ""
        else:
            note = " There is no band: dimension 2 is lost in the noise."
        centres = (edges[:-1] + edges[1:]) / 2
        path.stairs(paper[:, node, 1] / unit, edges, baseline=None, color=PAPER, lw=1.5)
        path.plot(centres, paper[:, node, 1] / unit, "s", color=PAPER, ms=3)
        path.stairs(line, hist.edges, baseline=None, color=OURS, lw=2, zorder=3)
        path.plot(TIMES, true_path / unit, color=TRUTH, lw=1, zorder=4)
        path.set_ylim(-0.4, 5 if model == "own bursts" else 2.4)

        ratios = theirs / our_error
        errors.plot(ratios.index, ratios, "s-", color=PAPER, ms=4)
        errors.plot(M, ratios[M], "s", color=PAPER, ms=10, mec="black")
        return Caption(
            f"With M = {M}, DUASE's error is {ratios[M]:.1f} times the pooled one. At its best, "
            f"M = {ratios.idxmin()}, it is {ratios.min():.1f} times.{note}",
            ratio=ratios[M],
            best_M=ratios.idxmin(),
            best_ratio=ratios.min(),
        )

    return Explorer(
        "racing the two estimators",
        alt="One node's true path with both estimates, and DUASE's error against its bins.",
        controls={
            "model": menu("model", list(FAMILIES)),
            "N": slider("nodes N", [40, 60, 80, 100, 120], 80),
            "M": slider("DUASE's bins M", BINS, 12),
            "node": slider("node", range(40), 3),
        },
        setup=setup,
        draw=draw,
        size=(10, 4.2),
        asked={"model": ["own bursts", "standing still", "smooth blocks"], "M": [1]},
    )
