"""Empirical Bayes: many noisy numbers tell us how far each of them should be shrunk."""

import numpy as np

# A score z is a signal plus noise of variance 1. The prior on the signal is a mixture of centred
# normals with these variances, and the data choose the weights.
VARIANCES = np.r_[0, 3.0 ** np.arange(-1, 7), 1e9]
EVIDENCE = 4  # the log-likelihood by which a group must beat pure noise, or be shrunk to zero
EM_STEPS = 30  # the posterior means hardly move after these
STEP, STEPS = 0.2, 64  # scores are tallied by size, in steps
SIZES = (np.arange(STEPS) + 0.5) * STEP
_DENSITY = np.exp(-0.5 * SIZES**2 / (1 + VARIANCES[:, None])) / np.sqrt(1 + VARIANCES[:, None])
_DENSITY[:, -1] = np.isclose(VARIANCES, VARIANCES[-1])  # the last step holds all larger scores
LIKELIHOOD = (_DENSITY + 1e-20).astype(np.float32)


def shrink(
    z: np.ndarray, groups: np.ndarray, *, worth: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The factor that turns each score into its posterior mean, and its posterior variance.

    Parameters
    ----------
    z : array
        Scores: estimates divided by their standard errors.
    groups : integer array that broadcasts to z
        Scores in one group share a prior.
    worth : array, optional
        For each group whose scores overlap, what one is worth in independent scores.

    >>> z = np.r_[np.random.default_rng(0).normal(size=999), 9]
    >>> factor, _ = shrink(z, np.array(0))
    >>> print(np.median(factor) < 0.1, factor[-1] > 0.9)
    True True
    """
    worth = np.ones(groups.max() + 1) if worth is None else worth
    cells = np.minimum(np.abs(z) / STEP, STEPS - 1).astype(np.intp)
    cells += STEPS * groups
    tally = np.bincount(cells.ravel(), minlength=STEPS * len(worth)).reshape(-1, STEPS)
    prior = _fit_priors(tally * worth[:, None])
    density, kept = prior @ LIKELIHOOD, VARIANCES / (1 + VARIANCES)
    factor = (prior * kept) @ LIKELIHOOD / density
    variance = factor + SIZES**2 * ((prior * kept**2) @ LIKELIHOOD / density - factor**2)
    return factor.astype(z.dtype).take(cells), variance.astype(z.dtype).take(cells)


def _fit_priors(tally: np.ndarray) -> np.ndarray:
    """Each group's mixture weights, by the EM algorithm. Pure noise is the default."""
    priors = np.tile(VARIANCES == 0, (len(tally), 1)).astype(float)
    # No mixture can beat noise unless one of its parts has a mean likelihood ratio above 1.
    hopeful = np.flatnonzero((tally @ (LIKELIHOOD[1:] / LIKELIHOOD[0] - 1).T > 0).any(axis=1))
    if not len(hopeful):
        return priors
    tally = tally[hopeful].astype(np.float32)
    prior = np.ones((len(tally), len(VARIANCES)), np.float32)
    prior[:, 0] = len(VARIANCES)  # start with half of the weight on pure noise
    for _ in range(EM_STEPS):
        prior *= (tally / (prior @ LIKELIHOOD)) @ LIKELIHOOD.T
        prior += 1e-9
    prior /= prior.sum(axis=1, keepdims=True)
    convincing = np.sum(tally * np.log(prior @ LIKELIHOOD / LIKELIHOOD[0]), axis=1) > EVIDENCE
    priors[hopeful[convincing]] = prior[convincing]
    return priors


def spikes(values: np.ndarray, rows: float, columns: float) -> tuple[np.ndarray, np.ndarray]:
    """What singular values say of the signal in a matrix whose noise has variance 1.

    Noise alone reaches √rows + √columns. For each value, return the squared singular value of the
    signal behind it, and the squared cosine between the signal's right singular vector and the
    observed one. Both are 0 for a value within the noise.

    References
    ----------
    Benaych-Georges and Nadakuditi (2012), The singular values and vectors of low rank perturbations
    of large rectangular random matrices, Journal of Multivariate Analysis 111.
    """
    excess = values**2 - rows - columns
    margin = min(rows, columns) ** (-1 / 6)  # noise passes its limit by this about once in 100
    clear = values > np.sqrt(rows) + np.sqrt(columns) + margin
    signal = clear * (excess + np.sqrt(np.maximum(excess**2 - 4 * rows * columns, 0))) / 2
    return signal, clear * (signal**2 - rows * columns) / (signal * (signal + columns) + ~clear)
