"""Carrying an embedding into the frame of a known model, so that the two can be compared."""

import numpy as np

from ._numerics import arguments
from ._numerics.svd import product_svd
from .embedding import Embedding
from .model import Model

METHODS = ("invertible", "rotation", "scaled_rotation", "paper")


def align(fit: Embedding, model: Model, method: str = "invertible", *, on: str = "X") -> Embedding:
    """Return the fit with X W and Y W⁻ᵀ in place of X and Y. No fitted intensity changes.

    Parameters
    ----------
    fit : Embedding
    model : Model
        The truth, with the same N, L and d.
    method : str
        "invertible" fits X̂ ≈ X̃ A by least squares and takes W = A⁻¹. Use it to measure errors.
        "rotation" is orthogonal Procrustes, which may also reflect, and "scaled_rotation" adds
        one scale factor; neither can undo a shear. "paper" is the W_X and W_Y of the proofs.
    on : "X" or "Y"
        The side that is matched to the truth. The other follows. "paper" uses both.
    """
    edges = edges_in_model_time(fit, model)
    arguments.one_of("method", method, METHODS)
    arguments.one_of("on", on, ("X", "Y"))
    X_true = model.X.averages(edges)
    X, Y, X_hat, Y_hat = (a.reshape(-1, model.d) for a in (X_true, model.Y, fit.X, fit.Y))
    weight = fit.histogram.row_weight[:, None]  # a short bin is noisy, and counts for less
    X, X_hat = weight * X, weight * X_hat
    try:
        if method == "paper":
            return fit.transformed(_paper_W(X_hat, Y_hat, X, Y))
        if on == "X":
            return fit.transformed(matching(X_hat, X, method))
        return fit.transformed(np.linalg.inv(matching(Y_hat, Y, method)).T)
    except ValueError:  # NumPy's LinAlgError is one
        ranks = [int(np.linalg.matrix_rank(a)) for a in (X_hat, Y_hat, X, Y)]
        raise ValueError(
            f"fit and model must both span d = {model.d} dimensions to be aligned; got ranks "
            f"{ranks[:2]} for the fit's X and Y, and {ranks[2:]} for the model's."
        ) from None


def edges_in_model_time(fit: Embedding, model: Model, *, any_d: bool = False) -> np.ndarray:
    """The fit's bin edges on (0, 1], after checking that it can be compared with this model."""
    arguments.instance("fit", fit, Embedding, "duase")
    arguments.instance("model", model, Model, "Model or a function in mipp_teach.models")
    names, sizes = ("(L, N)", 2) if any_d else ("(L, N, d)", 3)
    if (got := fit.Y.shape[:sizes]) != (wanted := model.Y.shape[:sizes]):
        raise ValueError(f"fit must have the model's {names} = {wanted}; got {got}.")
    start, end = fit.edges[0], fit.edges[-1]
    if isinstance(start, float) and start >= 0 and end <= 1 and end - start < 0.999:
        raise ValueError(
            f"fit must cover the model's whole window; got bins from {start:g} to {end:g}. "
            "Make its histogram with window=(0, 1)."
        )
    return fit.histogram.unit_edges


def matching(estimate: np.ndarray, truth: np.ndarray, method: str = "invertible") -> np.ndarray:
    """The matrix W of the given kind for which `estimate @ W` matches `truth`, both (rows, d)."""
    arguments.one_of("method", method, METHODS[:3])
    if method == "invertible":
        # Regress the noisy side on the exact one. The reverse would shrink, and flatter, the fit.
        return np.linalg.inv(np.linalg.lstsq(truth, estimate)[0])
    rotation = _nearest_rotation(estimate.T @ truth)
    if method == "rotation":
        return rotation
    return rotation * np.sum((estimate @ rotation) * truth) / np.sum(estimate**2)


def _nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrix)
    return left @ right


def _paper_W(X_hat: np.ndarray, Y_hat: np.ndarray, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """W_X = Wᵀ K⁻¹, from Propositions 7 and 9. The paper's W_Y is its inverse transpose."""
    U_bar, values, V_bar = product_svd(X, Y)
    U_hat, values_hat, V_hat = product_svd(X_hat, Y_hat)
    K_inverse = np.linalg.lstsq(U_bar * np.sqrt(values), X)[0]  # X̃ K = Ū Σ̄^½
    W = _nearest_rotation(U_bar.T @ U_hat + V_bar.T @ V_hat)
    to_svd_frame = np.linalg.lstsq(X_hat, U_hat * np.sqrt(values_hat))[0]  # ±1 for a plain fit
    return to_svd_frame @ W.T @ K_inverse
