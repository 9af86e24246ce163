"""What the paper's two theorems predict for a known model, with Theorem 2 corrected."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtri

from .._numerics import arguments
from ..alignment import align
from ..embedding import Embedding
from ..model import Model
from . import accuracy

FORMS = ("corrected", "printed", "without_M", "swapped")


def rates(N: ArrayLike, M: ArrayLike, L: ArrayLike, *, K: float = 1.0) -> dict[str, np.ndarray]:
    """The orders in Theorem 1, whose constants are unknown. The sizes may be arrays.

    `variance` is M log^(3/2)(N) / √(N L), `bias` is K / M for curves of speed at most K, and `Y`
    is √(M / N) log^(3/2)(N). The error of X is of the order of the first two together.
    """
    nodes, bins, layers = np.broadcast_arrays(*(np.asarray(size, float) for size in (N, M, L)))
    for name, sizes in {"N": nodes, "M": bins, "L": layers}.items():
        arguments.positive(name, float(sizes.min()))
    logs = np.log(nodes) ** 1.5
    return {
        "variance": bins / np.sqrt(nodes * layers) * logs,
        "bias": K / bins,
        "Y": np.sqrt(bins / nodes) * logs,
    }


def exponents() -> pd.DataFrame:
    """The powers of N, M and L in the errors: by Theorem 1, logs apart, and by Theorem 2.

    >>> exponents().loc["variance"]
             N    M    L
    bound -0.5  1.0 -0.5
    CLT   -0.5  0.5 -0.5
    """
    rows = pd.MultiIndex.from_product([["variance", "Y"], ["bound", "CLT"]])
    powers = [[-0.5, 1, -0.5], [-0.5, 0.5, -0.5], [-0.5, 0.5, 0], [-0.5, 0, 0]]
    return pd.DataFrame(powers, rows, ["N", "M", "L"])


@dataclass(frozen=True, eq=False, repr=False)
class Moments:
    """The matrices in Theorem 2, at a model's own N. Below, λ̄ = x̃ · y.

    Attributes
    ----------
    Q_X, Q_Y : array (d, d)
        The mean of x̃ x̃ᵀ over bins and nodes, and of y yᵀ over layers and nodes.
    C : array (M, N, d, d)
        For each x̃, the mean of λ̄ y yᵀ over all y.
    D : array (L, N, d, d)
        For each y, the mean of λ̄ x̃ x̃ᵀ over all x̃.
    """

    Q_X: np.ndarray
    Q_Y: np.ndarray
    C: np.ndarray
    D: np.ndarray

    def __repr__(self) -> str:
        return (
            f"Q_X =\n{self.Q_X.round(3)}\nQ_Y =\n{self.Q_Y.round(3)}\n"
            f"C has shape {self.C.shape}, and D has shape {self.D.shape}"
        )


def moments(model: Model, M: int) -> Moments:
    """Q_X, Q_Y, C and D for M equal bins. Λ̄ is never formed."""
    X, Y = _stacked(model, M)

    def weighted(own: np.ndarray, other: np.ndarray) -> np.ndarray:
        third = np.stack([(other.T * column) @ other for column in other.T]) / len(other)
        return np.tensordot(own.reshape(-1, model.N, model.d), third, axes=1)

    return Moments(X.T @ X / len(X), Y.T @ Y / len(Y), weighted(X, Y), weighted(Y, X))


def clt_covariances(
    model: Model, M: int, *, form: str = "corrected"
) -> tuple[np.ndarray, np.ndarray]:
    """The covariances of the rows of X̂ and Ŷ by Theorem 2, in the model's frame.

        Cov(x̂) = (M / N L) Q_Y⁻¹ C Q_Y⁻¹        Cov(ŷ) = (1 / N) Q_X⁻¹ D Q_X⁻¹

    Parameters
    ----------
    form : str
        The paper's statement is "printed": it lacks a factor M in both, and has Q_X and Q_Y the
        other way round. "without_M" and "swapped" each make one of those two changes.

    Returns
    -------
    cov_X, cov_Y : arrays (M, N, d, d) and (L, N, d, d)
    """
    arguments.one_of("form", form, FORMS)
    m = moments(model, M)
    if (rank := min(np.linalg.matrix_rank(Q) for Q in (m.Q_X, m.Q_Y))) < model.d:
        raise ValueError(
            f"model must span d = {model.d} dimensions (Assumption 1.ii); got {rank} at M = {M}."
        )
    for_X, for_Y = np.linalg.inv(
        [m.Q_X, m.Q_Y] if form in ("printed", "swapped") else [m.Q_Y, m.Q_X]
    )
    factor = 1 if form in ("printed", "without_M") else M  # an entry of Λ̂ has variance M λ̄
    return (
        factor / (model.N * model.L) * for_X @ m.C @ for_X,
        factor / (model.N * M) * for_Y @ m.D @ for_Y,
    )


def predicted_errors(model: Model, M: int) -> dict[str, float]:
    """The root-mean-square errors of `studies.errors`, from Theorem 2 and with no simulation."""
    variance, Y = (
        float(np.sqrt(np.trace(cov, axis1=2, axis2=3).mean())) for cov in clt_covariances(model, M)
    )
    bias = accuracy.bias(model, M)["bias_rms"]
    total = float(np.hypot(variance, bias))
    return {"X_rms": total, "variance_rms": variance, "bias_rms": bias, "Y_rms": Y}


def noise_size(model: Model, M: int) -> float:
    """About ‖Λ̂ − Λ̄‖: the roots of the largest row sum and column sum of M Λ̄, added."""
    X, Y = _stacked(model, M)
    return float(np.sqrt(M * (X @ Y.sum(axis=0)).max()) + np.sqrt(M * (Y @ X.sum(axis=0)).max()))


def signal_ratio(model: Model, M: int) -> float:
    """σ_d(Λ̄) over `noise_size`. Well above 1 the theorems describe the fit; near ½ they do not.

    >>> from mipp_teach import models
    >>> round(signal_ratio(models.smooth_blocks(N=100), M=50), 2)
    0.48
    """
    noise = noise_size(model, M)
    return float(model.singular_values(M)[-1] / noise) if noise else 0.0


def studentise(errors: np.ndarray, cov: np.ndarray) -> np.ndarray:
    """cov^(−½) times each error, by the symmetric root: shapes (..., d) and (..., d, d)."""
    values, vectors = np.linalg.eigh(cov)
    if not (values > 0).all():
        raise ValueError(
            f"cov must be positive definite (Assumption 3); got the eigenvalue {values.min():.3g}."
        )
    along = np.einsum("...dk,...d->...k", vectors, errors) / np.sqrt(values)
    return np.einsum("...dk,...k->...d", vectors, along)


def studentised_residuals(
    fit: Embedding, model: Model, side: str = "X", *, cov: np.ndarray | None = None
) -> np.ndarray:
    """X̂ − X̃, or Ŷ − Y, aligned and studentised. Theorem 2 says each row is standard normal.

    `cov` is in the model's frame, as from `clt_covariances`. By default it is the fit's own.
    The result has the shape of that side of the fit.
    """
    arguments.one_of("side", side, ("X", "Y"))
    fit = align(fit, model, on=side)
    truth = model.X.averages(fit.histogram.unit_edges) if side == "X" else model.Y
    errors = getattr(fit, side) - truth
    if cov is None:
        cov = fit.cov_X() if side == "X" else fit.cov_Y()
    if np.shape(cov) != (*errors.shape, fit.d):
        raise ValueError(f"cov must have shape {(*errors.shape, fit.d)}; got {np.shape(cov)}.")
    return studentise(errors, cov)


def region_radius(d: int, level: float = 0.95) -> float:
    """The radius of the ball that holds a standard normal vector with probability `level`.

    >>> round(region_radius(1), 2), round(region_radius(2), 2)
    (1.96, 2.45)
    """
    if arguments.positive("level", level) >= 1:
        raise ValueError(f"level must lie between 0 and 1; got {level!r}.")
    return float(np.sqrt(chdtri(d, 1 - level)))


def covered(residuals: np.ndarray, *, level: float = 0.95) -> float:
    """The share of studentised residuals (..., d) whose region holds the truth."""
    radius = region_radius(residuals.shape[-1], level)
    return float(np.mean(np.linalg.norm(residuals, axis=-1) <= radius))


def _stacked(model: Model, M: int) -> tuple[np.ndarray, np.ndarray]:
    arguments.instance("model", model, Model, "Model or a function in mipp_teach.models")
    return model.bin_averages(M).reshape(-1, model.d), model.Y.reshape(-1, model.d)
