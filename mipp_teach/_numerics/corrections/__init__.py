"""Measuring the noise in a fit, for the corrections in `covariance.py`."""

from .residuals import Residuals, Weights
from .spectrum import Spectrum

__all__ = ["Residuals", "Spectrum", "Weights"]
