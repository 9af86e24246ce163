"""Forecasts of the bins ahead, and backtests of them.

An edge's expected count is its source's volume (`_volumes`) times the share of the source's events
that goes to that layer and target (`_partners`). Both are tuned by forecasting bins already seen.
"""
