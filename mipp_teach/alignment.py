"""Carrying a fit into the frame of a model or of another fit, so that they can be compared.

X Yᵀ = (X W) (Y W⁻ᵀ)ᵀ for any invertible W, so the data fix the positions only up to such a W.
"""

import numpy as np

from ._numerics import arguments
from ._numerics.svd import product_svd
from .embedding import Embedding
from .model import Model

METHODS = ("invertible", "rotation", "scaled_rotation", "paper")


def align(
    fit: Embedding, model: Model | Embedding, method: str = "invertible", *, on: str | None = None
) -> Embedding:
    """Return the fit with X W and Y W⁻ᵀ in place of X and Y. No fitted intensity changes.

    Parameters
    ----------
    fit : Embedding
    model : Model or Embedding
        The truth, with the same N, L and d. Or another fit with the same d, in which case the
        nodes, layers and bins that both have are matched by name.
    method : str
        "invertible" fits X̂ ≈ X̃ A by least squares and takes W = A⁻¹. Use it to measure errors.
        "rotation" is orthogonal Procrustes, which may also reflect, and "scaled_rotation" adds
        one scale factor; neither can undo a shear. "paper" is the W_X and W_Y of the proofs.
    on : "X" or "Y"
        The side that is matched. The other follows. By default it is X for a model, and Y for
        another fit, whose bins may differ. "paper" uses both.

    References
    ----------
    Schönemann (1966), A generalized solution of the orthogonal Procrustes problem,
    Psychometrika 31.
    """
    arguments.instance("fit", fit, Embedding, "duase")
    on = on or ("Y" if isinstance(model, Embedding) else "X")
    arguments.one_of("on", on, ("X", "Y"))
    if isinstance(model, Embedding):
        arguments.one_of("method", method, METHODS[:3])
        sides = {on: _shared_rows(fit, model, on)}
    else:
        arguments.one_of("method", method, METHODS)
        edges = edges_in_model_time(fit, model)
        X, d = model.X.averages(edges), fit.d
        weight = fit.histogram.row_weight[:, None]  # a short bin is noisy, and counts for less
        sides = {
            "X": (weight * fit.X.reshape(-1, d), weight * X.reshape(-1, d)),
            "Y": (fit.Y.reshape(-1, d), model.Y.reshape(-1, d)),
        }
    try:
        if method == "paper":
            return fit.transformed(_paper_W(*sides["X"], *sides["Y"]))
        W = matching(*sides[on], method)
        return fit.transformed(W if on == "X" else np.linalg.inv(W).T)
    except ValueError:  # NumPy's LinAlgError is one
        ranks = [[int(np.linalg.matrix_rank(pair[k])) for pair in sides.values()] for k in (0, 1)]
        raise ValueError(
            f"fit and model must both span d = {fit.d} dimensions to be aligned; got ranks "
            f"{ranks[0]} for the fit's {' and '.join(sides)}, and {ranks[1]} for the model's."
        ) from None


def _shared_rows(fit: Embedding, other: Embedding, side: str) -> tuple[np.ndarray, np.ndarray]:
    """The positions on one side that both fits have, in the same order."""
    # Names are compared as text, as in `project`: one file's node 7 may be another's "7".
    names = dict.fromkeys(["node", "layer"] if side == "Y" else ["node"], str)
    tables = [each.to_frame(side).astype(names) for each in (fit, other)]
    keys = [*names] if side == "Y" else [*names, "start", "end"]
    ours, theirs = (table.set_index(keys).drop(columns="bin", errors="ignore") for table in tables)
    shared = ours.index.intersection(theirs.index)
    if fit.d != other.d or len(shared) < fit.d:
        raise ValueError(
            f"Two fits must have the same d, and at least d rows of {side} with the same "
            f"{', '.join(keys)}; got d = {fit.d} and {other.d}, and {len(shared):,} such rows."
        )
    return ours.loc[shared].to_numpy(), theirs.loc[shared].to_numpy()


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


def _paper_W(X_hat: np.ndarray, X: np.ndarray, Y_hat: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """W_X = Wᵀ K⁻¹, from Propositions 7 and 9. The paper's W_Y is its inverse transpose."""
    U_bar, values, V_bar = product_svd(X, Y)
    U_hat, values_hat, V_hat = product_svd(X_hat, Y_hat)
    K_inverse = np.linalg.lstsq(U_bar * np.sqrt(values), X)[0]  # X̃ K = Ū Σ̄^½
    W = _nearest_rotation(U_bar.T @ U_hat + V_bar.T @ V_hat)
    to_svd_frame = np.linalg.lstsq(X_hat, U_hat * np.sqrt(values_hat))[0]  # ±1 for a plain fit
    return to_svd_frame @ W.T @ K_inverse
