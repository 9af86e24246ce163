"""Pooled DUASE, this project's own estimator. Start at `estimator.py`."""
