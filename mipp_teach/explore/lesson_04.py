"""The explorer for identifiability: change the frame, and the intensities stay put."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..plots.style import GREY, group_style, key, legend_above
from .controls import dial, slider
from .explorer import Caption, Explorer

__all__ = ["frames"]

SOURCES = {"A": [2.0, 2.0], "B": [3.2, 2.0], "C": [2.0, 0.4]}
TARGETS = {"P": [3.0, 0.5], "Q": [0.5, 2.5], "R": [2.0, 2.0]}


def frames() -> Explorer:
    """Stretch, shear and turn the positions. No intensity changes, but the geometry does."""

    def setup(figure: Figure) -> Any:
        left, right, table = figure.subplots(1, 3)
        for ax, title in (left, "Sources, X W"), (right, "Targets, Y W⁻ᵀ"):
            ax.set(xlim=(-2.5, 8), ylim=(-4.3, 6.2), aspect="equal", title=title)
            ax.set(xlabel="dimension 1", ylabel="dimension 2")
            ax.grid(color="0.92")
        table.set(title="Intensities", xlabel="target", ylabel="source")
        table.set(xlim=(-0.5, 2.5), ylim=(2.5, -0.5), aspect="equal")
        table.set_xticks(range(3), list(TARGETS))
        table.set_yticks(range(3), list(SOURCES))
        before = key("in the original frame", color=GREY, marker="o", mfc="none")
        legend_above(figure, [before, key("in this frame", color=GREY, marker="o", ls="-", lw=1)])
        return left, right, table

    def draw(axes: Any, seed: int, stretch: float, shear: float, turn: int) -> Caption:
        nudge = np.random.default_rng(seed).uniform(-0.15, 0.15, (2, 3, 2))
        X, Y = np.array([list(SOURCES.values()), list(TARGETS.values())]) + nudge
        cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
        W = np.array([[stretch, 0], [shear, 1]]) @ [[cos, sin], [-sin, cos]]
        X_new, Y_new = X @ W, Y @ np.linalg.inv(W).T
        for ax, names, old, new in (axes[0], SOURCES, X, X_new), (axes[1], TARGETS, Y, Y_new):
            for k, name in enumerate(names):
                ax.plot(*old[k], mfc="none", alpha=0.5, **group_style(k))
                ax.plot([0, new[k, 0]], [0, new[k, 1]], markevery=[1], lw=1, **group_style(k))
                ax.annotate(name, new[k], (5, 3), textcoords="offset points")
        intensities = X_new @ Y_new.T
        axes[2].imshow(intensities, cmap="Blues", vmin=0, vmax=20)
        for (i, j), value in np.ndenumerate(intensities):
            axes[2].text(j, i, f"{value:.2f}", ha="center", va="center")
        to_B, to_C = np.linalg.norm(X_new[1:] - X_new[0], axis=1)
        A, B = X_new[:2] / np.linalg.norm(X_new[:2], axis=1, keepdims=True)
        angle = np.degrees(np.arccos(A @ B))
        return Caption(
            f"A is {to_B:.1f} from B and {to_C:.1f} from C, so {'B' if to_B < to_C else 'C'} is "
            f"nearer. The angle between A and B is {angle:.0f}°.",
            A_to_B=to_B,
            A_to_C=to_C,
            angle=angle,
        )

    return Explorer(
        "many frames, one network",
        alt="Three sources and three targets in a plane, and the table of their dot products.",
        controls={
            "stretch": dial("stretch", 0.6, 1.8, 1.8),
            "shear": dial("shear", -0.5, 0.5, 0),
            "turn": slider("turn, in degrees", range(-30, 31, 5), 0),
        },
        setup=setup,
        draw=draw,
        size=(10, 4.1),
        asked={"stretch": [1]},
    )
