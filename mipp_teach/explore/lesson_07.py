"""Lesson 7: a dimension sinks into the noise."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .. import embedding, theory
from .._numerics.curves import Waves
from ..model import Model
from ..plots.style import COLOURS, GREY, TRUTH, group_style, key, legend_above
from .controls import dial, slider
from .explorer import Caption, Explorer

__all__ = ["sinking"]

RATE = 4.0
SHOWN = np.arange(2, 10)  # the first singular value is far off the top


def two_camps(N: int, L: int, contrast: float) -> Model:
    """Intensity 4 (1 + contrast) within each of two equal camps, and 4 (1 − contrast) between."""
    camps = (np.arange(N) >= N // 2).astype(int)
    places = np.sqrt(RATE) * np.c_[np.ones(N), np.sqrt(contrast) * (2 * camps - 1)]
    return Model(Waves(places, 0, 0, 0), [places] * L, groups=camps, name="Two camps")


def sinking() -> Explorer:
    """Weaken the contrast between two camps, and watch the second singular value sink."""
    trail: dict[tuple[float, ...], tuple[float, float]] = {}

    def setup(figure: Figure) -> Any:
        scree, nodes, angle = figure.subplots(1, 3)
        scree.set(xlim=(1.5, 9.5), ylim=(0, 4.3), xticks=SHOWN, title="Is there a gap?")
        scree.set(xlabel="rank k", ylabel="singular value ÷ ‖E‖")
        scree.axhspan(0, 1, color="0.9")
        scree.text(5.5, 0.3, "within the noise", ha="center", color="0.3")
        nodes.set(xlim=(0, 1), ylim=(-3.5, 3.5), xticks=[0.25, 0.75], title="Can we see the camps?")
        nodes.set(xticklabels=["camp 0", "camp 1"], ylabel="second coordinate, scaled")
        angle.set(xlim=(0, 4.3), ylim=(0, 1.05), xlabel="σ₂ of the signal ÷ ‖E‖", ylabel="sin Θ")
        angle.set_title("How far has the span turned?")
        keys = [key("data", marker="o", color=COLOURS[0]), key("signal", marker="x", color=TRUTH)]
        keys += [key("Wedin's bound", marker="_", ms=12, mew=2, color=TRUTH)]
        legend_above(figure, [*keys, key("earlier settings", marker=".", color=GREY)])
        return scree, nodes, angle

    def draw(axes: Any, seed: int, contrast: float, N: int, M: int, L: int) -> Caption:
        model = two_camps(N, L, contrast)
        fit = embedding.duase(model.sample_histogram(M, rng=seed), 2)
        steps = theory.proof_steps(fit, model)
        data = np.zeros((M * N, L * N)) + fit.histogram.unfolded()  # small, so dense will do
        values = np.sqrt(np.linalg.eigvalsh(data.T @ data)[-SHOWN]) / steps["noise"]
        strength = steps["signal"] / steps["noise"]
        axes[0].plot(SHOWN, values, "o", color=COLOURS[0], ms=8)
        axes[0].plot(2, strength, "x", color=TRUTH, ms=8, mew=1.5)

        second, side = fit.X[..., 1] / fit.X[..., 1].std(), 2 * np.asarray(model.groups) - 1
        second *= np.sign(np.sum(second * side)) or 1
        across = np.linspace(0.02, 0.98, second.size).reshape(N, M).T
        for camp, members in enumerate([side < 0, side > 0]):
            points = across[:, members].ravel(), second[:, members].ravel()
            axes[1].plot(*points, ls="", ms=3, alpha=0.6, mew=0, **group_style(camp))

        trail[seed, contrast, N, M, L] = strength, steps["sin_theta"]
        axes[2].plot(*np.transpose(list(trail.values())), ".", color=GREY)
        axes[2].plot(strength, steps["sin_theta"], "o", color=COLOURS[0], ms=8)
        axes[2].plot(strength, min(steps["wedin"], 1), "_", color=TRUTH, ms=12, mew=2)
        bound = f"is {steps['wedin']:.2f}" if steps["wedin"] < 1 else "says nothing"
        right_camp = np.mean(second * side > 0)
        return Caption(
            f"The signal's σ₂ is {strength:.2f} times the noise. sin Θ = {steps['sin_theta']:.2f}, "
            f"and Wedin's bound {bound}. "
            f"The sign picks the right camp {right_camp:.0%} of the time.",
            strength=strength,
            sin_theta=steps["sin_theta"],
            wedin=steps["wedin"],
            right_camp=right_camp,
        )

    return Explorer(
        "a dimension sinks into the noise",
        alt="A scree plot, the second coordinate of two camps, and the angle to the truth.",
        controls={
            "contrast": dial("contrast", 0.02, 0.36, 0.3, step=0.02),
            "N": slider("nodes N", range(20, 101, 10), 80),
            "M": slider("bins M", range(2, 17), 4),
            "L": slider("layers L", range(1, 4), 2),
        },
        setup=setup,
        draw=draw,
        history=trail,
        asked={"contrast": [0.06, 0.14, 0.28]},
    )
