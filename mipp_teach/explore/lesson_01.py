"""Explorers for the model: one edge, and then the whole network."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .. import models
from ..plots.style import COLOURS, GREY, TRUTH, group_style, key, legend_above
from .controls import dial, slider
from .explorer import Caption, Explorer, Unavailable

__all__ = ["dot_product", "network_in_time"]

LONGEST = 8  # so no intensity exceeds 64
INSTANT = 0.002  # the stretch of time whose events are shown

PATH: dict[str, Any] = {"ls": "-", "lw": 5, "color": COLOURS[0], "alpha": 0.35}
KEPT: dict[str, Any] = {"ls": "", "marker": "o", "ms": 4, "color": COLOURS[2]}
DROPPED: dict[str, Any] = {"ls": "", "marker": ".", "color": "0.75"}
EVENT: dict[str, Any] = {"ls": "", "marker": "|", "ms": 12, "color": COLOURS[2]}
FIRING: dict[str, Any] = {"ls": "", "marker": "o", "ms": 3.5, "mfc": "w", "mec": "k", "mew": 0.6}


def dot_product() -> Explorer:
    """Move a source's position X(t) and a target's position Y, and watch their edge."""
    t = np.linspace(0, 1, 201)

    def setup(figure: Figure) -> Any:
        plane, line = figure.subplots(1, 2, width_ratios=[2, 3])
        plane.set(xlim=(-9.5, 9.5), ylim=(-7, 9.5), aspect="equal", title="The two positions")
        plane.set(xlabel="dimension 1", ylabel="dimension 2")
        plane.axhline(0, color="0.85", lw=1)
        plane.axvline(0, color="0.85", lw=1)
        line.set(xlim=(0, 1), ylim=(-7, 68), xlabel="time t", ylabel="intensity λ(t)")
        line.set_title("Their dot product, and the events under it")
        keys = [
            key("path of X(t)", **PATH),
            key("intensity", color=TRUTH, ls="-"),
            key("random point under the curve", **KEPT),
            key("above it", **DROPPED),
            key("event", **EVENT),
        ]
        legend_above(figure, keys)
        return plane, line

    def draw(axes: Any, seed: int, **at: float) -> Caption:
        plane, line = axes
        angle = np.radians(at["X_angle"] + at["swing"] * np.sin(2 * np.pi * t))
        X = at["X_length"] * np.stack([np.cos(angle), np.sin(angle)], axis=1)
        Y = at["Y_length"] * np.array([f(np.radians(at["Y_angle"])) for f in (np.cos, np.sin)])
        intensity = X @ Y
        if intensity.min() < -1e-9:
            raise Unavailable(
                f"At t = {t[intensity.argmin()]:.2f} the two positions are more than 90° apart, "
                "so their dot product is negative. No Poisson process has such an intensity."
            )
        plane.plot(*X.T, **PATH)
        for name, tip, colour in ("X(t)", X[0], COLOURS[0]), ("Y", Y, COLOURS[5]):
            plane.plot([0, tip[0]], [0, tip[1]], "-o", color=colour, lw=2, markevery=[1])
            spot = tip * (1 + 1.3 / np.linalg.norm(tip))
            plane.text(*spot, name, color=colour, ha="center", va="center")
        # Thinning: of the same uniform points at every setting, those under the curve are events.
        rng = np.random.default_rng(seed)
        times, heights = rng.random((2, rng.poisson(LONGEST**2))) * [[1], [LONGEST**2]]
        kept = heights < np.interp(times, t, intensity)
        line.plot(t, intensity, color=TRUTH)
        line.plot(times[~kept], heights[~kept], **DROPPED)
        line.plot(times[kept], heights[kept], **KEPT)
        line.plot(times[kept], np.full(kept.sum(), -3.5), **EVENT)
        expected, events = intensity[1:].mean(), kept.sum()
        text = f"Events expected: {expected:.1f}. Events in this draw: {events}."
        return Caption(text, expected=expected, events=events)

    return Explorer(
        "an intensity is a dot product",
        alt="Two arrows in a plane, and the curve of their dot product with events beneath it.",
        controls={
            "X_length": dial("length of X", 1, LONGEST, 7.5, 0.5),
            "X_angle": slider("angle of X", range(0, 181, 5), 70),
            "swing": slider("swing of X", range(0, 51, 5), 30),
            "Y_length": dial("length of Y", 1, LONGEST, 4, 0.5),
            "Y_angle": slider("angle of Y", range(0, 181, 5), 20),
        },
        setup=setup,
        draw=draw,
        asked={"X_angle": [150], "Y_length": [8], "Y_angle": [70]},
    )


def network_in_time() -> Explorer:
    """Scrub through time, and see one set of moving sources drive all three layers."""
    model = models.smooth_blocks(N=15)
    first_of_group = np.unique(np.asarray(model.groups), return_index=True)[1]
    paths = model.X(np.linspace(0, 1, 101))[:, first_of_group]
    brightest = 480  # the top of the colour scale

    def setup(figure: Figure) -> Any:
        plane, *layers = figure.subplots(1, 4)
        plane.plot(paths[..., 0], paths[..., 1], color=GREY, lw=1)
        plane.set(xlim=(0, 50), ylim=(0, 50), aspect="equal", title="sources X(t)")
        plane.set(xlabel="dimension 1", ylabel="dimension 2")
        images = []
        for l, ax in enumerate(layers):
            images.append(ax.imshow(np.zeros((15, 15)), cmap="Blues", vmin=0, vmax=brightest))
            ax.set(title=f"layer {l}", xlabel="target j", xticks=[0, 6, 12], yticks=[0, 6, 12])
        layers[0].set_ylabel("source i")
        figure.colorbar(images[0], ax=layers, shrink=0.7, label="intensity")
        keys = []
        for g in range(len(first_of_group)):
            first, *_, last = np.flatnonzero(model.groups == g)
            keys.append(key(f"group {g}: nodes {first} to {last}", **group_style(g)))
        keys += [key("its path", color=GREY, ls="-", lw=1), key("an edge fires", **FIRING)]
        legend_above(figure, keys)
        return plane, layers

    def draw(axes: Any, seed: int, percent: int) -> Caption:
        plane, layers = axes
        t = percent / 100
        for g, position in enumerate(paths[percent]):
            plane.plot(*position, ms=9, **group_style(g))
        intensity = model.intensity(t)
        counts = np.random.default_rng([seed, percent]).poisson(intensity * INSTANT)
        for ax, rates, fired in zip(layers, intensity, counts, strict=True):
            ax.imshow(rates, cmap="Blues", vmin=0, vmax=brightest)
            ax.plot(*fired.T.nonzero(), **FIRING)
        text = f"t = {t:.2f}. Dots mark the edges that fire in the next {INSTANT} units of time."
        return Caption(text, t=t, edges_firing=np.count_nonzero(counts))

    return Explorer(
        "every layer, through time",
        alt="Three groups on circular paths, and a heat map of intensities for each of 3 layers.",
        controls={"percent": slider("time, in %", range(0, 101, 2), 10)},
        setup=setup,
        draw=draw,
        size=(10, 3.5),
        play="percent",
    )
