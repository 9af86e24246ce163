"""Empirical Bayes smoothing of many noisy curves at once."""
