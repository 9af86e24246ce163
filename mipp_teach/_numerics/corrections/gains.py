"""How noise feeds back into a singular vector, which matters as σ_d nears the noise.

The right vectors solve Λ̂ᵀΛ̂ v = σ² v. Noise adds about c_j, the total variance in column j, to the
j-th diagonal entry of Λ̂ᵀΛ̂. Move that to the other side, and entry j of v is multiplied by a gain
of 1 / (1 − c_j / σ²). The rows have gains too, and each side's gains amplify the noise that the
other sees. These are the self-consistent equations of a random matrix whose variance in cell
(i, j) is proportional to r_i c_j.
"""

from dataclasses import dataclass

import numpy as np

MOST_STEPS = 200  # if the equations have not settled by then, the value is at the noise's edge
SETTLED = 1e-4  # the change in a gain at which we stop


@dataclass(frozen=True, eq=False)
class Gains:
    """The gain of each row and of each column, at one singular value.

    `feedback` is the share of a disturbance that comes back after going once round rows and
    columns. It is near 0 for a strong dimension, and reaches 1 at the edge of the noise.
    """

    rows: np.ndarray
    columns: np.ndarray
    feedback: float

    def of(self, side: str) -> np.ndarray:
        return self.rows if side == "X" else self.columns


def solve_gains(rows: np.ndarray, columns: np.ndarray, value: float) -> Gains:
    """Solve the equations at one singular value, given each row's and column's total variance."""
    square, row_gains, column_gains = value**2, np.ones(len(rows)), np.ones(len(columns))
    for _ in range(MOST_STEPS):
        row_noise = rows * (column_gains @ columns / columns.sum())
        column_noise = columns * (row_gains @ rows / rows.sum())
        if max(row_noise.max(), column_noise.max()) >= square:
            break
        before = row_gains, column_gains
        row_gains, column_gains = 1 / (1 - row_noise / square), 1 / (1 - column_noise / square)
        if max((row_gains - before[0]).max(), (column_gains - before[1]).max()) < SETTLED:
            there = np.sum((rows * row_gains) ** 2) / (rows.sum() * square)
            back = np.sum((columns * column_gains) ** 2) / (columns.sum() * square)
            return Gains(row_gains, column_gains, float(there * back))
    return Gains(row_gains, column_gains, feedback=1.0)
