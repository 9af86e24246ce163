"""The paper's theory: its assumptions, its proof, its theorems, and studies."""

from . import people as people
from . import race as race
from . import self_exciting as self_exciting
from . import studies as studies
from .conditions import Assumptions, assumptions
from .proof import LeaveOneOut, counterexample, leave_one_out, poisson_tail, proof_steps
from .theorems import (
    Moments,
    clt_covariances,
    covered,
    exponents,
    moments,
    noise_size,
    predicted_errors,
    rates,
    region_radius,
    signal_ratio,
    studentise,
    studentised_residuals,
)

__all__ = [
    "Assumptions",
    "LeaveOneOut",
    "Moments",
    "assumptions",
    "clt_covariances",
    "counterexample",
    "covered",
    "exponents",
    "leave_one_out",
    "moments",
    "noise_size",
    "poisson_tail",
    "predicted_errors",
    "proof_steps",
    "rates",
    "region_radius",
    "signal_ratio",
    "studentise",
    "studentised_residuals",
]
