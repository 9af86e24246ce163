"""Doubly unfolded adjacency spectral embedding (DUASE): one SVD of the unfolded histogram."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ._numerics import arguments, exports, projection, refusals, storage
from ._numerics.bins import binning
from ._numerics.bins.binning import Edges
from ._numerics.svd import Scaled, truncated_svd
from .covariance import NoErrorBars, Sandwich
from .events import Events
from .histograms import Histogram, histogram


def duase(hist: Histogram, d: int) -> "Embedding":
    """The paper's estimator: with Λ̂ ≈ U Σ Vᵀ to rank d, take X̂ = U Σ^½ and Ŷ = V Σ^½.

    The same histogram always gives the same result. Each dimension's sign is fixed by making its
    largest entry in Y positive. If the bins are unequal, each counts for as much as it holds.

    References
    ----------
    Corneck, Cohen and Sanna Passino, Spectral embedding of inhomogeneous Poisson processes on
    multiplex networks.

    Examples
    --------
    >>> from mipp_teach import models
    >>> fit = duase(models.smooth_blocks(N=50).sample_histogram(M=10, rng=0), d=2)
    >>> fit.X.shape, fit.Y.shape
    ((10, 50, 2), (3, 50, 2))
    """
    d = check_dimension(hist, d)
    weight = hist.row_weight  # all ones, unless the bins are unequal
    Lambda_hat = Scaled(hist.counts, rows=hist.row_scale * weight)  # M × counts, never formed

    U, sigma, V = truncated_svd(Lambda_hat, d)
    X = U * np.sqrt(sigma)
    Y = V * np.sqrt(sigma)

    X /= weight[:, None]
    error_bars = Sandwich(hist, X, sigma, Y)
    X, Y = X.reshape(hist.M, hist.N, d), Y.reshape(hist.L, hist.N, d)
    return Embedding(X, Y, sigma, hist, "DUASE", error_bars, np.eye(d), duase)


def check_dimension(hist: Histogram, d: int) -> int:
    """Return d as an int, if this histogram can be embedded in d dimensions."""
    arguments.instance("hist", hist, Histogram, "histogram or Histogram.from_counts")
    if storage.is_empty(hist.counts):
        raise ValueError("hist must hold at least one event; got counts that are all zero.")
    return arguments.integer("d", d, high=min(hist.counts.shape), why="the smaller of M N and L N")


class ErrorBars(Protocol):
    """How an estimator finds its covariances, in the frame in which it was fitted."""

    @property
    def refusal(self) -> refusals.Refusal | None: ...

    def cov_X(self, nodes: np.ndarray) -> np.ndarray: ...

    def cov_Y(self) -> np.ndarray: ...


class Affinities(Protocol):
    """A robust fit's factor θ on each edge's intensity."""

    @property
    def sent(self) -> np.ndarray:
        """The expected events from each node in each bin, (M, N)."""

    @property
    def stretch(self) -> np.ndarray:
        """How much longer each node's X is for the events of its busiest edges, (N,)."""

    def expected(self, fit: "Embedding", m: int) -> np.ndarray: ...


@dataclass(frozen=True, eq=False, repr=False)
class Embedding:
    """Estimated positions. `X[m, i] @ Y[l, j]` is the fitted intensity, in events per window.

    Attributes
    ----------
    X : array (M, N, d)
        Each node as a source, in each bin.
    Y : array (L, N, d)
        Each node as a target, in each layer.
    singular_values : array (d,)
        Those of the fitted matrix, largest first.
    histogram : Histogram
        The data.
    method : str
        The estimator's name.
    W : array (d, d)
        The change of frame since the fit: X = (X as fitted) W, and Y = (Y as fitted) W⁻ᵀ.
    estimator : function (hist, d) -> Embedding
        What made this fit.
    affinity : Affinities or None
        Only a robust fit has them.
    place : function (counts, durations) -> X, or None
        How `project` places new rows. None means by least squares on Y.
    windows : float
        The histogram's length, in the windows of the fit. It is 1, except after `project`.
    exposure : array (M,) or None
        After `project`, the share of the window in which each bin's events were observed.
    """

    X: np.ndarray
    Y: np.ndarray
    singular_values: np.ndarray
    histogram: Histogram
    method: str
    error_bars: ErrorBars | None
    W: np.ndarray
    estimator: Callable[[Histogram, int], "Embedding"]
    affinity: Affinities | None = None
    place: Callable[[Any, np.ndarray], np.ndarray] | None = None
    windows: float = 1.0
    exposure: np.ndarray | None = None

    @property
    def M(self) -> int:
        return self.histogram.M

    @property
    def N(self) -> int:
        return self.histogram.N

    @property
    def L(self) -> int:
        return self.histogram.L

    @property
    def d(self) -> int:
        return self.X.shape[-1]

    @property
    def nodes(self) -> pd.Index:
        return self.histogram.nodes

    @property
    def layers(self) -> pd.Index:
        return self.histogram.layers

    @property
    def edges(self) -> Edges:
        return self.histogram.edges

    @property
    def durations(self) -> np.ndarray:
        """Each bin's length in windows, (M,). Times an intensity, it gives a number of events."""
        return self.windows * (self.histogram.shares if self.exposure is None else self.exposure)

    def at(self, t: Any) -> np.ndarray:
        """X in the bin that holds time t: shape (N, d), or (T, N, d) for several times."""
        bins = binning.bin_of([t] if np.ndim(t) == 0 else t, self.edges)
        if (bins < 0).any():
            raise ValueError(f"t must lie from {self.edges[0]} to {self.edges[-1]}; got {t!r}.")
        return self.X[bins[0] if np.ndim(t) == 0 else bins]

    def expected(self, m: int, *, max_gb: float = 4.0) -> np.ndarray:
        """The expected counts in bin m: entry [l, i, j] is for i to j in layer l."""
        m = arguments.integer("m", m, low=-self.M, high=self.M - 1, why="a bin's number")
        cells, remedy = self.L * self.N**2, "Multiply only the rows that you need of X[m] and Y"
        arguments.within_memory(f"{cells:,} counts", 8 * cells, max_gb, remedy)
        if self.affinity:
            return self.affinity.expected(self, m)
        return self.durations[m] * self.X[m] @ self.Y.mT

    def project(self, events: Events) -> "Embedding":
        """Place other events, such as later ones, on this fit's axes and in bins like its own.

        Nodes and layers are matched by name. Known targets keep their Y, and unseen nodes and
        layers are added at the end. The same rate gives the same X, so the two can be compared.
        """
        arguments.instance("events", events, Events, "read_events")
        events = projection.with_names_of(self, events)
        hist = histogram(events, **projection.bins_like(self, events))
        hist = projection.with_period_observed(hist, events)
        if self.histogram.is_undirected and not hist.is_undirected:
            raise ValueError("events must be undirected, as the fit is. Use events.undirected().")
        X, Y, lengths = projection.positions(self, hist)
        method = f"Projected {self.method.removeprefix('Projected ')}"
        return Embedding(
            X, Y, self.singular_values, hist, method, None, self.W, self.estimator, **lengths
        )

    def transformed(self, W: np.ndarray) -> "Embedding":
        """The same intensities in another frame: X W and Y W⁻ᵀ, for an invertible W."""
        W = np.asarray(W, dtype=float)
        if W.shape != (self.d, self.d) or np.linalg.matrix_rank(W) < self.d:
            raise ValueError(f"W must be an invertible {self.d} × {self.d} matrix; got {W!r}.")
        return replace(self, X=self.X @ W, Y=self.Y @ np.linalg.inv(W).T, W=self.W @ W)

    @property
    def has_error_bars(self) -> bool:
        """Whether `cov_X` and `cov_Y` will answer. Otherwise they raise `NoErrorBars`."""
        return self.error_bars is not None and self.error_bars.refusal is None

    def cov_X(self, nodes: Any = None) -> np.ndarray:
        """The covariance of each X[m, i], from the data alone: shape (M, N, d, d).

        Name some `nodes` to get theirs alone, which takes far less memory.
        """
        chosen = np.arange(self.N)
        if nodes is not None:
            chosen = chosen[[arguments.position("nodes", node, self.nodes) for node in nodes]]
        return _in_frame(self._usable_error_bars().cov_X(chosen), self.W)

    def cov_Y(self) -> np.ndarray:
        """The covariance of each Y[l, j], from the data alone: shape (L, N, d, d)."""
        return _in_frame(self._usable_error_bars().cov_Y(), np.linalg.inv(self.W).T)

    def _usable_error_bars(self) -> ErrorBars:
        if self.error_bars is None:
            raise NoErrorBars("No error bars for projected events. Fit them, and align that fit.")
        if refusal := self.error_bars.refusal:
            raise NoErrorBars(refusals.explain(refusal, self))
        return self.error_bars

    def to_frame(self, side: str = "X") -> pd.DataFrame:
        """A tidy table: of X by bin and node, or with `side="Y"` of Y by layer and node."""
        return exports.to_frame(self, side)

    def to_xarray(self) -> Any:
        """X, Y and the singular values as a labelled `xarray.Dataset`, ready for `.to_netcdf`."""
        return exports.to_xarray(self)

    def to_networkx(self, m: int | None = None) -> Any:
        """The pairs that had events, in bin m or in all, as a NetworkX graph with the positions."""
        return exports.to_networkx(self, m)

    def __repr__(self) -> str:
        values = ", ".join(
            f"{value:,.0f}" if value >= 100 else f"{value:.3g}" for value in self.singular_values
        )
        return (
            f"{self.method} embedding of {self.histogram.total:,} events, with d = {self.d}\n"
            f"  X {self.X.shape}: bins, nodes as sources, dimensions\n"
            f"  Y {self.Y.shape}: layers, nodes as targets, dimensions\n"
            f"  singular values: {values}"
        )


def _in_frame(cov: np.ndarray, W: np.ndarray) -> np.ndarray:
    """The covariance of x W, from that of x."""
    return cov if np.array_equal(W, np.eye(len(W))) else W.T @ cov @ W
