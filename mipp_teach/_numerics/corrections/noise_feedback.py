"""How noise feeds back into a singular vector, which matters as σ_d nears the noise.

The right vectors solve Λ̂ᵀΛ̂ v = σ² v. Noise adds about c_j, the total variance in column j, to the
j-th diagonal entry of Λ̂ᵀΛ̂. Move that to the other side, and entry j of v is multiplied by a gain
of 1 / (1 − c_j / σ²). The rows have gains too, and each side's gains amplify the noise that the
other sees. These are the self-consistent equations of a random matrix whose variance in cell
(i, j) is proportional to r_i c_j.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Feedback:
    """The gain of each row, `gains["X"]`, and of each column, `gains["Y"]`.

    `loop` is the share of a disturbance that comes back after going once round rows and columns.
    It is near 0 for a strong dimension, and reaches 1 at the edge of the noise.
    """

    gains: dict[str, np.ndarray]
    loop: float


def feedback(rows: np.ndarray, columns: np.ndarray, value: float) -> Feedback:
    """Solve the equations at one singular value, given each row's and column's total variance."""
    in_the_noise = Feedback({}, 1.0)
    square, row_gains, column_gains = value**2, np.ones(len(rows)), np.ones(len(columns))
    for _ in range(200):
        row_noise = rows * (column_gains @ columns / columns.sum())
        column_noise = columns * (row_gains @ rows / rows.sum())
        if max(row_noise.max(), column_noise.max()) >= square:
            return in_the_noise
        before = row_gains, column_gains
        row_gains, column_gains = 1 / (1 - row_noise / square), 1 / (1 - column_noise / square)
        if max((row_gains - before[0]).max(), (column_gains - before[1]).max()) < 1e-4:
            there = np.sum((rows * row_gains) ** 2) / (rows.sum() * square)
            back = np.sum((columns * column_gains) ** 2) / (columns.sum() * square)
            return Feedback({"X": row_gains, "Y": column_gains}, float(there * back))
    return in_the_noise
