"""Why a fit has no error bars, and which other fits do. Each remedy is tried first."""

from itertools import islice
from typing import Any, NamedTuple

from .progress import progress_bar

LARGER = 2  # how many larger values of d are tried, to get past a tie
LOST = "dimension {} does not stand clear of the noise, so regions would be too small"
TIED = "singular value {} is nearly tied with a later one, so the data do not decide which to keep"


class Refusal(NamedTuple):
    """How many dimensions stand `clear` of the noise. If all do, the last is tied with the next."""

    clear: int


def explain(refusal: Refusal, fit: Any) -> str:
    """The message for an `Embedding` whose error bars were refused."""
    d, M = fit.d, fit.M

    def refit(bins: int, d: int) -> Refusal | None:
        hist = fit.histogram.merged(bins) if bins > 1 else fit.histogram
        if d > min(hist.counts.shape):
            return Refusal(clear=0)
        return fit.estimator(hist, d).error_bars.refusal

    def passes(bins: int, d: int) -> bool:
        return refit(bins, d) is None

    with progress_bar("Looking for a fit that has error bars", unit="fit"):
        smaller = min(refusal.clear, d - 1)
        while smaller and (again := refit(1, smaller)):
            smaller = min(again.clear, smaller - 1)
        remedies = [f"d = {smaller}"] if smaller else []
        if refusal.clear == d:
            cause, joint = TIED.format(d), " or "
            others = (
                f"d = {larger}" for larger in range(d + 1, d + 1 + LARGER) if passes(1, larger)
            )
        else:
            cause, joint = LOST.format(refusal.clear + 1), ", or with "
            runs = (min(2**k, M) for k in range(1, (M - 1).bit_length() + 1))
            others = (f"fewer bins: hist.merged({bins})" for bins in runs if passes(bins, d))
        remedies += islice(others, 1)
    advice = f"Fit again with {joint.join(remedies)}. " if remedies else ""
    return (
        f"No error bars for d = {d}: {cause}. {advice}"
        "On a log with hubs, habits or bursts, use robust_duase."
    )
