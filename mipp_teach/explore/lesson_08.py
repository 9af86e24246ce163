"""Lesson 8: do the regions hold the truth as often as they promise?"""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .. import alignment, embedding, models, theory
from ..model import Model
from ..plots.style import COLOURS, TRUTH, group_style, key, legend_above
from ..plots.uncertainty import ellipse_outline
from .clouds import blocks
from .controls import slider
from .explorer import Caption, Explorer

__all__ = ["coverage", "pile_up"]

BATCH = 20  # replicates for each press: as many as can be fitted in about a tenth of a second
NODES, SIZES, BINS = range(20), range(40, 101, 10), range(2, 11)  # the sliders of `pile_up`
LEVELS = np.r_[0.02, np.arange(1, 20) / 20, 0.99]


@cache
def _curves(N: int) -> Model:
    """A larger N keeps the earlier nodes as they were."""
    return models.random_curves(N, L=2, d=2, rng=0)


@cache
def _covariances(N: int, M: int, form: str) -> np.ndarray:
    """Theorem 2's covariances of X in bin 0 and of Y in layer 0: (2, nodes, 2, 2)."""
    return np.array([cov[0, NODES] for cov in theory.clt_covariances(_curves(N), M, form=form)])


@lru_cache(maxsize=1024)
def _batch(N: int, M: int, seed: int) -> np.ndarray:
    """The errors of X in bin 0 and of Y in layer 0, over fresh fits: (BATCH, 2, nodes, 2)."""
    model, errors = _curves(N), []
    truth = model.bin_averages(M)[0], model.Y[0]
    for stream in np.random.default_rng(seed).spawn(BATCH):
        fit = alignment.align(embedding.duase(model.sample_histogram(M, rng=stream), 2), model)
        errors.append([fit.X[0] - truth[0], fit.Y[0] - truth[1]])
    return np.array(errors)[:, :, NODES]


@cache
def _reach(node: int) -> np.ndarray:
    """Four standard deviations of a node's X and Y, at the M where they are widest: (2,)."""
    variances = [_covariances(SIZES[0], M, "corrected")[:, node].diagonal(0, 1, 2) for M in BINS]
    return 4 * np.sqrt(np.max(variances, axis=(0, 2)))


def pile_up() -> Explorer:
    """Simulate the whole network again and again, and follow the error of one node."""
    pressed_at: dict[int, tuple[int, int]] = {}  # the N and M at which each seed was first drawn

    def setup(figure: Figure) -> Any:
        axes = figure.subplots(1, 2)
        for ax, title in zip(axes, ["X in bin 0", "Y in layer 0"], strict=True):
            ax.set(xlabel="dimension 1", ylabel="dimension 2", title=f"Error of {title}", aspect=1)
            ax.yaxis.set_major_formatter("{x:5.1f}")
            ax.locator_params(steps=[1, 2, 5])
        keys = [key("inside", ms=4, **group_style(0)), key("outside", ms=4, **group_style(1))]
        keys += [key("95% region, corrected", color=TRUTH, ls="-")]
        legend_above(figure, [*keys, key("as printed", color=COLOURS[5], ls="--")])
        return axes

    def draw(axes: Any, seed: int, node: int, N: int, M: int) -> Caption:
        pressed_at.setdefault(seed, (N, M))
        seeds = {0} | {press for press, sizes in pressed_at.items() if sizes == (N, M)}
        errors = np.concatenate([_batch(N, M, press) for press in seeds])[:, :, node]
        # Each node has its own scale, which holds still unless a point would fall outside it.
        reaches = np.maximum(_reach(node), 1.05 * np.abs(errors).max(axis=(0, 2)))
        for ax, reach in zip(axes, reaches, strict=True):
            ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
        held = {}
        for form, look in (
            ("corrected", {"color": TRUTH}),
            ("printed", {"color": COLOURS[5], "ls": "--"}),
        ):
            cov = _covariances(N, M, form)[:, node]
            lengths = np.linalg.norm(theory.studentise(errors, cov), axis=-1)
            held[form] = lengths <= theory.region_radius(2)
            for ax, outline in zip(axes, ellipse_outline(np.zeros(2), cov), strict=True):
                ax.plot(*outline.T, zorder=3, **look)
        for k, (ax, inside) in enumerate(zip(axes, held["corrected"].T, strict=True)):
            ax.plot(*errors[inside, k].T, ls="", ms=4, alpha=0.7, mew=0, **group_style(0))
            ax.plot(*errors[~inside, k].T, ls="", ms=4, **group_style(1))
        right, printed = (inside.mean(axis=0) for inside in held.values())
        return Caption(
            f"Of {len(errors)} replicates, the corrected region holds {right[0]:.0%} for X and "
            f"{right[1]:.0%} for Y. As printed: {printed[0]:.0%} and {printed[1]:.0%}.",
            replicates=len(errors),
            corrected=tuple(right),
            printed=tuple(printed),
        )

    return Explorer(
        "one node's errors pile up inside an ellipse",
        alt="One node's errors fill the corrected ellipse, and spill out of the printed one.",
        controls={
            "node": slider("node", NODES, 1),
            "N": slider("nodes N", SIZES, 50),
            "M": slider("bins M", BINS, 6),
        },
        setup=setup,
        draw=draw,
        button=f"{BATCH} more replicates",
        history=pressed_at,
        presses=3,
    )


def coverage() -> Explorer:
    """The share of true positions inside their regions, against the share that is promised."""
    names = {"corrected": "Theorem 2, corrected", "printed": "as printed", "data": "from the data"}

    def setup(figure: Figure) -> Any:
        axes = figure.subplots(1, 2, sharey=True)
        for ax, title in zip(axes, ["Regions for X", "Regions for Y"], strict=True):
            ax.plot([0, 100], [0, 100], color=TRUTH, lw=1)
            ax.set(xlim=(0, 102), ylim=(-2, 102), xlabel="promised (%)", title=title)
        axes[0].set_ylabel("covered (%)")
        keys = [key(name, ls="-", **group_style(k)) for k, name in enumerate(names.values())]
        legend_above(figure, keys)
        return axes

    def draw(axes: Any, seed: int, N: int, M: int, L: int, d: int) -> Caption:
        model = blocks(N, L, d)
        fit = embedding.duase(model.sample_histogram(M, rng=seed), d)
        words, covered = [], {}
        for k, form in enumerate(names):
            if form == "data" and not fit.has_error_bars:
                words.append("the data give none, as a dimension is lost in the noise")
                continue
            covs = (None, None) if form == "data" else theory.clt_covariances(model, M, form=form)
            both = [
                theory.studentised_residuals(fit, model, side, cov=cov)
                for side, cov in zip("XY", covs, strict=True)
            ]
            for ax, z in zip(axes, both, strict=True):
                shares = [100 * theory.covered(z, level=level) for level in LEVELS]
                ax.plot(100 * LEVELS, shares, ms=4, lw=1, **group_style(k))
            covered[form] = for_X, for_Y = tuple(theory.covered(z) for z in both)
            words.append(f"{form} {for_X:.0%} and {for_Y:.0%}")
        ratio = theory.signal_ratio(model, M)
        return Caption(
            f"Signal ratio {ratio:.1f}. 95% regions for X and Y: {'; '.join(words)}.",
            signal_ratio=ratio,
            **covered,
        )

    return Explorer(
        "promised against actual coverage",
        alt="Actual against promised coverage. Only the printed form is far from the diagonal.",
        controls={
            "N": slider("nodes N", [10, 15, 20, 30, 45, 70, 100, 150], 70),
            "M": slider("bins M", [1, 2, 3, 4, 6, 8, 12, 16, 24, 32], 6),
            "L": slider("layers L", range(1, 5), 3),
            "d": slider("dimensions d", range(1, 6), 2),
        },
        setup=setup,
        draw=draw,
        asked={"N": [15], "M": [1, 32]},
    )
