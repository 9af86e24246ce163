"""What several explorers share: a simulated network of groups, and axes for its positions."""

from functools import lru_cache
from typing import Any

import numpy as np

from .. import models
from ..histograms import Histogram
from ..model import Model
from ..plots.embeddings import MEAN, TRUE
from ..plots.style import GREY, key, legend_above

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


def cloud_keys(dot: str = "one node's estimate, coloured by group") -> list[Any]:
    """The legend for what `draw_cloud` draws."""
    return [
        key(dot, marker="o", color=GREY, ms=4),
        key("group mean", color="white", **MEAN),
        key("truth", **TRUE),
    ]


def label_clouds(left: Any, right: Any) -> None:
    """Titles, axis labels and a legend for a panel of X and a panel of Y."""
    left.set(title="Sources X, in every bin", xlabel="dimension 1", ylabel="dimension 2")
    right.set(title="Targets Y, in layer 0", xlabel="dimension 1", ylabel="dimension 2")
    legend_above(left.figure, cloud_keys())


def hold_still(axes: Any, d: int) -> None:
    """Limits that fit the simulated positions at any N, M and L."""
    reach = 1.6 * np.sqrt(RATE * d)
    for ax in axes:
        ax.set(xlim=(-0.12 * reach, reach), ylim=(-0.12 * reach, reach))
