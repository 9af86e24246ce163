"""Pictures of a study: errors against a size, and residuals against their predicted law."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from scipy.special import chdtri, ndtri

from .._numerics import arguments
from ..theory import studies
from .names import as_text
from .style import TRUTH, group_style, key, new_axes

__all__ = ["error_curves", "log_axes", "qq"]

SIZE_NAMES = {"N": "nodes N", "M": "bins M", "L": "layers L", "d": "dimensions d"}
MOST_QUANTILES = 400  # about the pixels across a Q-Q plot


def log_axes(ax: Axes, ticks: Iterable[float], *, span: float = 10) -> None:
    """Make both axes logarithmic, with plain numbers. `span` is the top of y over its bottom."""
    ax.set(xscale="log", yscale="log")
    ax.set_xticks(list(ticks))
    ax.tick_params(axis="x", which="minor", bottom=False)
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 300 else (1,)))
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axis.set_minor_formatter(NullFormatter())


def error_curves(
    table: pd.DataFrame,
    x: str,
    y: str | Mapping[str, str] = "variance_rms",
    *,
    power: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Columns of a study against one size, on log axes, with their slopes in the legend.

    Parameters
    ----------
    table : DataFrame
        From `studies.run`. Each replicate is a dot, and a line joins the means.
    y : a column, or {column: label}
    power : float, optional
        Adds a dashed line of this slope, such as a bound's, through the first mean.
    """
    arguments.instance("table", table, pd.DataFrame, "studies.run")
    labels = {y: y} if isinstance(y, str) else y
    slopes = [studies.slope(table, x, column) for column in labels]
    means = table.groupby(x)[list(labels)].mean()
    ax, keys = new_axes(ax), []
    for k, (column, label) in enumerate(labels.items()):
        style = group_style(k)
        ax.plot(table[x], table[column], ls="", ms=4, alpha=0.6, **style)
        ax.plot(means.index, means[column], color=style["color"])
        keys.append(key(f"{label}: {_signed(slopes[k].value)}", ls="-", **style))
    if power is not None:
        line = means.iloc[0, 0] * (means.index / means.index[0]) ** power
        keys += ax.plot(means.index, line, "--", color=TRUTH, label=f"bound: {_signed(power)}")
    low, high = means.min(axis=None), means.max(axis=None)
    log_axes(ax, means.index[:: 1 + len(means) // 8], span=high / low)
    bottom, top = ax.get_ylim()
    ax.set_ylim(min(bottom, low / 1.6), max(top, high * 1.6))  # a flat curve must look flat
    ax.set(xlabel=as_text(SIZE_NAMES.get(x, x)), ylabel="error")
    ax.set_title(as_text(f"How does the error change with {x}?"))
    ax.legend(handles=keys, title="slope")
    return ax


def _signed(slope: float) -> str:
    return f"{slope:+z.2f}".replace("-", "−")


def qq(
    residuals: np.ndarray | Mapping[str, np.ndarray],
    *,
    law: str = "normal",
    ax: Axes | None = None,
) -> Axes:
    """A Q-Q plot of studentised residuals (..., d), or of several as {label: residuals}.

    With `law="normal"` all the coordinates are pooled. With "chi2", each row's squared length is
    set against the chi-squared law on d degrees of freedom. Points on the line follow the law.
    """
    arguments.one_of("law", law, ("normal", "chi2"))
    named = residuals if isinstance(residuals, Mapping) else {"": residuals}
    for z in named.values():
        if np.asarray(z).dtype.kind not in "iuf":
            raise TypeError(f"residuals must be an array of numbers; got {type(z).__name__}.")
    ax, keys = new_axes(ax, size=(4.5, 4)), []
    for k, (label, z) in enumerate(named.items()):
        arguments.finite("residuals", z)
        values = np.sort(z if law == "normal" else np.sum(z**2, axis=-1), axis=None)
        # Thin the crowded middle, and keep both tails whole.
        spread = (1 - np.cos(np.linspace(0, np.pi, MOST_QUANTILES))) / 2
        tail = np.arange(min(10, len(values)))
        ranks = np.unique(
            np.r_[(spread * (len(values) - 1)).astype(int), tail, len(values) - 1 - tail]
        )
        below = (ranks + 0.5) / len(values)
        expected = ndtri(below) if law == "normal" else chdtri(z.shape[-1], 1 - below)
        keys += ax.plot(
            expected, values[ranks], ls="", ms=3, label=as_text(label), **group_style(k)
        )
    ax.axline((0, 0), (1, 1), color=TRUTH, lw=1)
    name, what = ("normal", "residual") if law == "normal" else ("chi-squared", "squared length")
    ax.set(xlabel=f"{name} quantile", ylabel=what, title=f"Is the law {name}?")
    if isinstance(residuals, Mapping):
        ax.legend(handles=keys, loc="upper left", markerscale=2)
    return ax
