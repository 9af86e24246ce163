"""The model: edge (i, j) of layer l is a Poisson process with intensity X_i(t) · Y_lj."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._numerics import arguments, positivity, sampling
from ._numerics.arguments import Seed
from ._numerics.curves import Curves
from ._numerics.svd import product_svd
from .events import Events
from .histograms import Histogram


class Model:
    """Independent Poisson processes on the edges of a multiplex network, for t in (0, 1].

    Parameters
    ----------
    X : function
        Maps times (T,) to the positions of the nodes as sources, (T, N, d). It is inspected on
        a grid of 2,048 steps, so it should have no feature narrower than that.
    Y : array (L, N, d)
        The positions of the nodes as targets, in each layer.
    groups : array (N,), optional
        A group for each node. Only plots use it.
    name : str, optional
        Shown in the summary.

    Examples
    --------
    >>> model = Model(lambda t: np.ones((len(t), 4, 1)) * t[:, None, None], np.full((2, 4, 1), 3))
    >>> model
    Model: N = 4 nodes, L = 2 layers, d = 1; 48 events expected
    >>> model.bin_averages(2)[:, 0, 0].round(6)
    array([0.25, 0.75])
    """

    def __init__(
        self,
        X: Callable[[np.ndarray], ArrayLike],
        Y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        name: str = "Model",
    ) -> None:
        self.Y = np.array(Y, dtype=float)
        if self.Y.ndim != 3 or self.Y.size == 0:
            raise ValueError(f"Y must have shape (L, N, d); got shape {self.Y.shape}.")
        arguments.finite("Y", self.Y)
        self.L, self.N, self.d = self.Y.shape
        if not callable(X):
            raise TypeError(f"X must be a function of time; got {type(X).__name__}.")
        ready = isinstance(X, Curves) and (X.N, X.d) == (self.N, self.d)
        self.X = X if ready and isinstance(X, Curves) else Curves(X, self.N, self.d)
        self.groups = None if groups is None else np.asarray(groups)
        if self.groups is not None and self.groups.shape != (self.N,):
            raise ValueError(f"groups must have shape ({self.N},); got {self.groups.shape}.")
        self.name = name
        positivity.refuse_negative_intensity(self.X, self.Y)

    def intensity(self, t: ArrayLike, *, max_gb: float = 4.0) -> np.ndarray:
        """λ_lij(t) = X_i(t) · Y_lj: shape (T, L, N, N), or (L, N, N) at a single time."""
        self._refuse_too_many_rates(np.size(t), max_gb, "X(t)")
        return np.einsum("...id,ljd->...lij", self.X(t), self.Y)

    def bin_averages(self, M: int) -> np.ndarray:
        """X̃, the mean of X(t) over each of M equal bins: shape (M, N, d)."""
        M = arguments.integer("M", M)
        return self.X.averages(np.arange(M + 1) / M)

    def mean_unfolded(self, M: int, *, max_gb: float = 4.0) -> np.ndarray:
        """Λ̄ = X̃ Yᵀ, the mean of the unfolded histogram: a dense array (M N, L N)."""
        self._refuse_too_many_rates(arguments.integer("M", M), max_gb, "bin_averages(M)")
        return self.bin_averages(M).reshape(-1, self.d) @ self.Y.reshape(-1, self.d).T

    def singular_values(self, M: int) -> np.ndarray:
        """The d leading singular values of Λ̄, found without forming it. The rest are zero."""
        return product_svd(self.bin_averages(M).reshape(-1, self.d), self.Y.reshape(-1, self.d))[1]

    def expected_events(self) -> float:
        """The mean number of events in the whole network."""
        return float(self.bin_averages(1).sum(axis=(0, 1)) @ self.Y.sum(axis=(0, 1)))

    def sample_events(self, *, rng: Seed = None, max_gb: float = 1.0) -> Events:
        """Draw exact event times, in order. A draw that needs over `max_gb` GB is refused."""
        sampling.refuse_too_many_events(self.expected_events(), max_gb)
        source, column, time = sampling.event_times(self.X, self.Y, np.random.default_rng(rng))
        layer, target = np.divmod(column, self.N)
        nodes, layers = pd.RangeIndex(self.N), pd.RangeIndex(self.L)
        return Events(source, target, layer, time, nodes, layers, window=(0.0, 1.0))

    def sample_histogram(self, M: int, *, rng: Seed = None, max_gb: float = 1.0) -> Histogram:
        """Draw the counts in M equal bins directly: the law of binning `sample_events`."""
        M = arguments.integer("M", M)
        counts = sampling.bin_counts(self.X, self.Y, M, np.random.default_rng(rng), max_gb)
        return Histogram(counts, np.arange(M + 1) / M, pd.RangeIndex(self.N), pd.RangeIndex(self.L))

    def _refuse_too_many_rates(self, times: int, max_gb: float, factor: str) -> None:
        rates = times * self.L * self.N**2
        remedy = f"Multiply only the rows that you need of {factor} and Y"
        arguments.within_memory(f"{rates:,} intensities", 8 * rates, max_gb, remedy)

    def __repr__(self) -> str:
        return (
            f"{self.name}: N = {self.N:,} nodes, L = {self.L} layers, d = {self.d}; "
            f"{self.expected_events():,.0f} events expected"
        )
