"""Choosing d: by held-out pairs of nodes, and by the elbow of the scree plot."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..._numerics import arguments
from ..._numerics.arguments import Seed
from ..._numerics.progress import progress_bar
from ...embedding import check_dimension, duase
from ...histograms import Histogram
from ._held_out import (
    FOR_D,
    Estimator,
    factors,
    splitter,
)
from .choice import (
    LOST_IN_ROUNDING,
    Choice,
    caveats,
    check,
    curve,
    first_best,
    is_clearly_positive,
    no_signal,
)

FIRST_SEARCH = 8  # dimensions
NEAR_THE_END = 0.7  # the search doubles if the lowest error lies beyond this share of it
AT_THE_END = 0.9  # and if it cannot, beyond this share it counts as cut short
MOST_GIVEN_UP = 0.1  # of the gain, for a smaller d: a few tight groups make standard errors wide
CLEAR_DROP, TIMES_THE_USUAL_DROP = 1.15, 4  # the singular values of noise drop by less


def choose_d(
    hist: Histogram,
    *,
    max_d: int = 40,
    estimator: Estimator = duase,
    rng: Seed = None,
    progress: bool = True,
) -> Choice:
    """The fewest dimensions that predict held-out pairs of nodes as well as any number does.

    All the events between two nodes are held out together, so that a burst or a habit cannot
    predict itself. The score is the squared error of the intensities, with less weight on busy
    nodes and a cap on the busiest pairs. The chosen d is the smallest whose error is within two
    standard errors of the lowest, and that keeps nine tenths of the gain over predicting nothing.

    Parameters
    ----------
    hist : Histogram
    max_d : int
        The search goes up to 8, and doubles, as far as this, while the best is near its end.
    estimator : function (hist, d) -> Embedding
        Such as `pooled_duase` or `robust_duase`. It is fitted at the largest d of the search, and
        its leading dimensions stand for the smaller fits.

    Examples
    --------
    >>> from mipp_teach import models
    >>> choose_d(models.random_blocks(N=60, d=3, rng=0).sample_histogram(M=5, rng=0), rng=0).best
    3
    """
    check_dimension(hist, 1)
    check("hist", hist, estimator)
    split = splitter(hist, FOR_D, rng)
    most = split.most_dimensions(hist)
    limit = min(arguments.integer("max_d", max_d), most)
    with progress_bar("Choosing d", unit="search", shown=progress) as advance:
        for top in _doubling(FIRST_SEARCH, limit):
            gains = split.gains(hist, top, estimator).by_part
            lowest_error = first_best(gains.sum(axis=0))
            advance()
            if lowest_error + 1 <= NEAR_THE_END * top:
                break
        values = factors(hist, top, estimator)[1]

    losses = gains[:, [lowest_error]] - gains
    large = losses.sum(axis=0) > MOST_GIVEN_UP * abs(gains[:, lowest_error].sum())
    best = int(np.argmin(is_clearly_positive(losses) | large)) + 1
    outcome, notes = "chosen", []
    if not is_clearly_positive(gains[:, lowest_error]):
        best, outcome, notes = 1, "no signal", [no_signal(split, estimator)]
    elif lowest_error + 1 > AT_THE_END * top and top < most:
        outcome = "at the limit"
        notes = [f"The search stopped at max_d = {top}, and more may predict better still."]
    elif lowest_error + 1 > best:
        notes = [f"The error is lowest at d = {lowest_error + 1}, but that may be chance."]
    errors = curve(pd.Series(gains.sum(axis=0), pd.RangeIndex(1, top + 1, name="d")), best)
    notes += caveats(split)
    return Choice(
        best, errors, values, elbow(values), tuple(notes), outcome=outcome, held_out=split.held_out
    )


def elbow(singular_values: np.ndarray) -> int:
    """Where a scree plot bends: the number of values before its last clear drop.

    A drop is clear if it is by a factor of 1.15 or more, and at least four times the median drop
    on a log scale. If none is, the largest counts.

    >>> elbow(np.array([900, 200, 50, 11, 10.5, 10, 9.8, 9.5]))
    3
    """
    drops = -np.diff(np.log(np.maximum(singular_values, LOST_IN_ROUNDING * singular_values[0])))
    usual = np.median(drops) if len(drops) > 3 else 0
    clear = min(max(np.log(CLEAR_DROP), TIMES_THE_USUAL_DROP * usual), drops.max(initial=0))
    return int(np.flatnonzero(drops >= clear).max(initial=0)) + 1


def _doubling(size: int, limit: int) -> Iterator[int]:
    """size, 2 size, 4 size, ... and then the limit, with no small step at the end."""
    while 1.5 * size <= limit:
        yield size
        size *= 2
    yield limit
