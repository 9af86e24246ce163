"""The explorer for the paper's two simulation studies."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure

import mipp_teach as mt

from ..embedding import Embedding
from ..model import Model
from ..plots.embeddings import draw_cloud
from ..plots.style import COLOURS, GREY, TRUTH, legend_above
from .clouds import cloud_keys
from .controls import estimator_menu, menu, slider
from .explorer import Caption, Explorer

__all__ = ["simulations"]

LIMITS = (-5, 62)


@lru_cache(maxsize=1)
def _fitted(family: str, N: int, M: int, estimator: str, seed: int) -> tuple[Model, Embedding]:
    model = getattr(mt.models, f"{family}_blocks")(N)
    return model, getattr(mt, estimator)(model.sample_histogram(M, rng=seed), 2)


def simulations() -> Explorer:
    """The paper's smooth and stepped models, with the estimates playing through time."""
    t = np.linspace(0, 1, 401)

    def setup(figure: Figure) -> Any:
        plane, line = figure.subplots(1, 2, width_ratios=[2, 3])
        plane.set(xlim=LIMITS, ylim=LIMITS, aspect="equal", title="X in the present bin")
        plane.set(xlabel="dimension 1", ylabel="dimension 2")
        line.set(xlim=(0, 1), ylim=LIMITS, xlabel="time t", ylabel="dimension 2")
        line.set_title("Each group's mean, and the middle 80% of its nodes")
        legend_above(figure, cloud_keys())
        return plane, line

    def draw(
        axes: Any,
        seed: int,
        model: str,
        N: int,
        M: int,
        alignment: str,
        estimator: str,
        percent: int,
    ) -> Caption:
        plane, line = axes
        truth, fit = _fitted(model, N, M, estimator, seed)
        fit = mt.align(fit, truth, alignment)
        now = percent / 100
        for g, colour in enumerate(COLOURS[:3]):
            members = np.flatnonzero(truth.groups == g)
            path = truth.X.of(np.full(len(t), members[0]), t)
            plane.plot(*path.T, color=TRUTH, lw=0.7)
            line.plot(t, path[:, 1], color=TRUTH, lw=1)
            heights = fit.X[:, members, 1]
            low, high = np.quantile(heights, [0.1, 0.9], axis=1)
            line.stairs(high, fit.edges, baseline=low, fill=True, color=colour, alpha=0.25, lw=0)
            line.stairs(heights.mean(axis=1), fit.edges, baseline=None, color=colour, lw=2)
        draw_cloud(plane, fit.at([now]), truth.X([now]), truth.groups)
        line.axvline(now, color=GREY)
        errors = np.linalg.norm(fit.X - truth.bin_averages(M), axis=-1)
        rms, worst = np.sqrt(np.mean(errors**2)), errors.max()
        return Caption(
            f"t = {now:.2f}. Distance from the true bin averages: "
            f"{rms:.1f} in root mean square, {worst:.1f} at worst.",
            rms_error=rms,
            worst_error=worst,
        )

    alignments = {
        "invertible matrix": "invertible",
        "rotation and scale": "scaled_rotation",
        "rotation only": "rotation",
        "the proofs' matrix": "paper",
    }
    return Explorer(
        "the paper's simulations",
        alt="Estimates of three groups near their true circular paths, and the same against time.",
        controls={
            "model": menu("model", ["smooth", "stepped"]),
            "alignment": menu("alignment", alignments, "scaled_rotation"),
            "estimator": estimator_menu(),
            "N": slider("nodes N", [50, 100, 150, 200, 300, 400], 200),
            "M": slider("bins M", range(4, 51), 12),
            "percent": slider("time, in %", range(0, 101, 2), 30),
        },
        setup=setup,
        draw=draw,
        size=(10, 4.4),
        play="percent",
        asked={"model": ["stepped"], "alignment": ["invertible"], "M": [14], "percent": [74]},
    )
