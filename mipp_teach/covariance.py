"""Error bars for DUASE, from the data alone."""

from dataclasses import dataclass

import numpy as np

from .histograms import Histogram


class NoErrorBars(ValueError):
    """The data cannot support regions that hold their level. The message says why."""


@dataclass(frozen=True, eq=False)
class Sandwich:
    hist: Histogram
    X: np.ndarray
    Y: np.ndarray

    def cov_X(self) -> np.ndarray:
        raise NotImplementedError

    def cov_Y(self) -> np.ndarray:
        raise NotImplementedError
