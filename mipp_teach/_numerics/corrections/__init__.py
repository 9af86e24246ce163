"""Measuring the noise in a fit, for the corrections in `covariance.py`."""
