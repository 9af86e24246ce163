"""The axes of a robust fit, and the cap on each edge, both found from the edges' totals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..._numerics.edge_totals import pair_totals, products, rescaled, scale_edges, with_values
from ..._numerics.svd import Scaled, truncated_svd

# No edge counts for more than CAP × (1 + its fitted total). With exponential affinities that
# cuts off a twentieth of the events. A lower cap adds bias, and a higher one lets habits in.
CAP = 3
PASSES = 2  # the first fit, to logarithms, is too low. After two passes the caps hardly move
MOST_LEVERAGE = 0.5  # past this, leaving an edge out would leave too little to go on
WEAKEST = 0.5  # cosine with the counts, below which an axis is noise and must not be blown up


@dataclass(frozen=True, eq=False)
class Axes:
    """Orthonormal directions U and V, along which the scaled counts Z are read.

    The fit is Z V (Uᵀ Z V)⁻¹ Uᵀ Z. It is linear in the counts of each row and column, so if their
    mean has rank d, any U and V that are not blind to a dimension recover it. In the language of
    regression, U and V are instruments.

    Attributes
    ----------
    counts : sparse (B N, L N)
        Capped counts, in B bins.
    rows, columns : arrays (B N,) and (L N,)
        The scales: Z = diag(rows) @ counts @ diag(columns).
    U : array (B N, d)
        Turned, like V, so that Uᵀ Z V is diagonal.
    H : array (L N, d)
        What one event adds to its source's position: diag(columns) @ V.
    values : array (d,)
        That diagonal, largest first.
    """

    counts: sparse.csr_array
    rows: np.ndarray
    columns: np.ndarray
    U: np.ndarray
    H: np.ndarray
    values: np.ndarray

    @property
    def V(self) -> np.ndarray:
        return self.H / self.columns[:, None]

    @cached_property
    def G(self) -> np.ndarray:
        """What one event adds to its target's position, (B N, d)."""
        lengths = np.linalg.norm(self.X * self.rows[:, None], axis=0)
        values = np.maximum(self.values, WEAKEST * lengths)
        return self.U * self.rows[:, None] / np.where(values > 1e-9 * values[0], values, np.inf)

    @cached_property
    def X(self) -> np.ndarray:
        return self.counts @ self.H

    @cached_property
    def Y(self) -> np.ndarray:
        return self.counts.T @ self.G


def along(
    U: np.ndarray, V: np.ndarray, counts: sparse.csr_array, rows: np.ndarray, columns: np.ndarray
) -> Axes:
    """The `Axes` that span U and V."""
    left, values, right = np.linalg.svd(U.T @ (rescaled(counts, rows, columns) @ V))
    return Axes(counts, rows, columns, U @ left, V @ right.T * columns[:, None], values)


def capped_axes(totals: sparse.csr_array, d: int) -> tuple[Axes, np.ndarray]:
    """Axes from the logarithms of the totals, with the totals capped by the fit along them.

    Also what the other edges predict for each capped total that is not zero.
    """
    totals = _without_lone_peaks(totals)
    damped = with_values(totals, np.log1p(totals.data))
    rows, columns = degree_scales(damped)
    U, values, V = truncated_svd(Scaled(damped, rows, columns), d, rough=True)
    logs = products(totals, U * values / rows[:, None], V / columns[:, None])
    # An edge must not raise its own cap, so each is fitted from the others, as near as can be.
    cells = totals.tocoo()
    leverage = np.sum(U**2, axis=1)[cells.row] + np.sum(V**2, axis=1)[cells.col]
    leverage = np.minimum(leverage, MOST_LEVERAGE)
    logs = (logs - leverage * damped.data) / (1 - leverage)
    fitted = np.expm1(np.minimum(logs, damped.data))  # where it is higher, no cap would bite
    for _ in range(PASSES):
        capped = cap(totals, fitted)
        axes = along(U, V, capped, *degree_scales(capped))
        fitted = (products(totals, axes.X, axes.Y) - leverage * capped.data) / (1 - leverage)
    return axes, fitted


def cap(totals: sparse.csr_array, fitted: np.ndarray) -> sparse.csr_array:
    """The totals, each cut down to what its fitted value allows."""
    return with_values(totals, np.minimum(totals.data, CAP * (1 + np.maximum(fitted, 0))))


def stretch(totals: sparse.csr_array, capped: sparse.csr_array) -> np.ndarray:
    """Each row's events over its capped events, or 1 if it has none."""
    events, kept = totals.sum(axis=1), capped.sum(axis=1)
    return np.divide(events, kept, out=np.ones(len(kept)), where=kept > 0)


def _without_lone_peaks(totals: sparse.csr_array) -> sparse.csr_array:
    """Cap each pair by the other pairs of its two nodes, at their root sum of squares.

    A pair that dwarfs them could take an axis even on the log scale, and so raise its own cap.
    """
    pairs = pair_totals(totals)
    squares = with_values(pairs, pairs.data**2)
    of_source = squares.sum(axis=1).repeat(np.diff(pairs.indptr))
    others = of_source + squares.sum(axis=0)[pairs.indices] - 2 * squares.data
    capped = cap(pairs, np.sqrt(np.maximum(others, 0)))
    return scale_edges(totals, with_values(pairs, capped.data / pairs.data))


def degree_scales(matrix: sparse.csr_array | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """1 / √(degree + mean degree), for the rows and for the columns. Silent nodes do not count.

    Dividing by the degree keeps hubs from taking the dimensions, and adding the mean degree keeps
    isolated pairs from taking them.

    References
    ----------
    Qin and Rohe (2013), Regularized spectral clustering under the degree-corrected stochastic
    blockmodel, Advances in Neural Information Processing Systems 26.
    """
    rows, columns = matrix.sum(axis=1), matrix.sum(axis=0)
    return (rows + rows[rows > 0].mean()) ** -0.5, (columns + columns[columns > 0].mean()) ** -0.5
