"""DUASE's covariances, from the data alone."""
