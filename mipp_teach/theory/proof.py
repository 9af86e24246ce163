"""The steps in the proof of Theorem 1, as things to measure on a small simulated network."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import pdtr, pdtrc

from .._numerics import arguments
from .._numerics.curves import Waves
from .._numerics.svd import product_svd, truncated_svd
from ..alignment import edges_in_model_time
from ..embedding import Embedding
from ..model import Model
from .accuracy import two_to_infinity

MOST_CELLS = 20_000_000  # the noise Λ̂ − Λ̄ is dense, whatever the counts are


def poisson_tail(mean: float, t: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """`P(|count − mean| ≥ t)` exactly, and Lemma 1's 2 exp(−t² / (2 (mean + t / 3))), t > 0."""
    mean, distance = arguments.positive("mean", mean), np.asarray(t, dtype=float)
    arguments.positive("t", float(distance.min()))
    above = pdtrc(np.ceil(mean + distance) - 1, mean)
    below = np.where(distance <= mean, pdtr(np.floor(np.abs(mean - distance)), mean), 0)
    return above + below, 2 * np.exp(-(distance**2) / (2 * (mean + distance / 3)))


def proof_steps(fit: Embedding, model: Model) -> dict[str, float]:
    """Measure each link of the proof on a DUASE fit. It can be a study's `measure`.

    Returns
    -------
    dict
        `signal` is σ_d(Λ̄) (Proposition 1), and `noise` is ‖E‖ for E = Λ̂ − Λ̄ (Proposition 3).
        `kept` and `dropped` are σ_d(Λ̂) and σ_(d+1)(Λ̂) (Proposition 4).
        `sin_theta` is the larger of ‖ÛÛᵀ − ŪŪᵀ‖ and ‖V̂V̂ᵀ − V̄V̄ᵀ‖, and `wedin` is its bound
        √2 max(‖EᵀŪ‖, ‖EV̄‖) / (signal − noise), infinite unless signal > noise (Proposition 6).
        `longest_row` is ‖Û‖₂,∞ (Proposition 10).
    """
    data, mean, (U_bar, values, V_bar) = _matrices(fit, model)
    noise, d = data - mean, model.d
    U, seen, V = truncated_svd(data, min(d + 1, *data.shape))
    size = float(truncated_svd(noise, 1)[1][0])
    push = max(np.linalg.norm(noise.T @ U_bar, 2), np.linalg.norm(noise @ V_bar, 2))
    return {
        "signal": float(values[-1]),
        "noise": size,
        "kept": float(seen[d - 1]),
        "dropped": float(seen[d:].sum()),
        "sin_theta": max(_sine(U[:, :d], U_bar), _sine(V[:, :d], V_bar)),
        "wedin": float(2**0.5 * push / (values[-1] - size)) if values[-1] > size else np.inf,
        "longest_row": two_to_infinity(U[:, :d]),
    }


@dataclass(frozen=True)
class LeaveOneOut:
    """What becomes of V̂ when one row of Λ̂ is replaced by its mean, to give V̂⁽ⁱ⁾.

    Attributes
    ----------
    to_truth, to_left_out : float
        ‖V̂V̂ᵀ − V̄V̄ᵀ‖ and ‖V̂V̂ᵀ − V̂⁽ⁱ⁾V̂⁽ⁱ⁾ᵀ‖.
    remainder : float
        The length of e (I − V̄V̄ᵀ) V̂V̂ᵀ, where e is that row's noise: what the proof must bound.
    crude_bound : float
        ‖e‖ × `to_truth`, which allows for the worst dependence between e and V̂.
    bound : float
        The remainder with V̂⁽ⁱ⁾, which is independent of e, plus ‖e‖ × `to_left_out`.
    """

    to_truth: float
    to_left_out: float
    remainder: float
    crude_bound: float
    bound: float


def leave_one_out(fit: Embedding, model: Model, row: int) -> LeaveOneOut:
    """The argument of Appendix A.5 for one row of Λ̂, numbered m N + i."""
    data, mean, (_, _, V_bar) = _matrices(fit, model)
    row = arguments.integer("row", row, low=0, high=len(data) - 1)
    noise = data[row] - mean[row]
    V = truncated_svd(data, model.d)[2]
    data[row] = mean[row]
    V_left_out = truncated_svd(data, model.d)[2]
    outside, length = noise - V_bar @ (V_bar.T @ noise), float(np.linalg.norm(noise))
    to_truth, to_left_out = _sine(V, V_bar), _sine(V, V_left_out)
    remainder, independent = (float(np.linalg.norm(outside @ W)) for W in (V, V_left_out))
    return LeaveOneOut(
        to_truth, to_left_out, remainder, length * to_truth, independent + length * to_left_out
    )


def counterexample(N: int) -> Model:
    """A model that meets Assumption 2.ii, and whose bias at M = N^0.4 does not vanish.

    It has d = 1 and one layer. Every position is 1, except X_0(t) = 2 + sin(√N t). One node in N
    hardly turns the span of X(t), so K₁ stays near 1 and K₂ falls to 0, however fast it shakes.
    """
    N = arguments.integer("N", N, low=2, high=30_000)
    first = (np.arange(N) == 0)[:, None] * 1.0
    X = Waves(1 + first, first, np.sqrt(N) / (2 * np.pi), 0)
    return Model(X, np.ones((1, N, 1)), name="One restless node")


def _matrices(fit: Embedding, model: Model) -> tuple[np.ndarray, np.ndarray, tuple]:
    """Λ̂ and Λ̄ as dense arrays, and the SVD of Λ̄."""
    edges, hist = edges_in_model_time(fit, model, any_d=True), fit.histogram
    if (cells := hist.M * hist.L * hist.N**2) > MOST_CELLS:
        raise ValueError(
            f"fit must have at most {MOST_CELLS:,} cells, as the noise is formed in full; "
            f"got {cells:,}. Lower N, M or L."
        )
    X = model.X.averages(edges).reshape(-1, model.d)
    Y = model.Y.reshape(-1, model.d)
    return np.zeros(hist.counts.shape) + hist.unfolded(), X @ Y.T, product_svd(X, Y)


def _sine(A: np.ndarray, B: np.ndarray) -> float:
    """‖AAᵀ − BBᵀ‖ for orthonormal columns: the sine of the largest angle between their spans."""
    return float(np.linalg.norm(A - B @ (B.T @ A), 2))
