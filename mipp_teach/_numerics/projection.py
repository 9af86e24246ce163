"""New events on the axes of a fit: the steps of `Embedding.project`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from . import arguments, blocks
from .bins import continuing
from .bins.clocks import on_same_clock
from .bins.cutting import Timeline
from .storage import Counts


def with_names_of(fit: Any, events: Any) -> Any:
    """The same events on the fit's clock, with its nodes and layers first and any others after."""
    calendar = isinstance(fit.edges, pd.DatetimeIndex)
    if isinstance(events.time, pd.DatetimeIndex) != calendar:
        kinds = ("numbers", "dates") if calendar else ("dates", "numbers")
        raise ValueError("events must have {1} for times, as the fit does; got {0}.".format(*kinds))
    nodes, node_places = _joined("nodes", fit.nodes, events.nodes)
    layers, layer_places = _joined("layers", fit.layers, events.layers)
    return replace(
        events,
        source=node_places[events.source],
        target=node_places[events.target],
        layer=layer_places[events.layer],
        time=on_same_clock(events.time, fit.edges) if calendar else events.time,
        nodes=nodes,
        layers=layers,
    )


def _joined(kind: str, known: pd.Index, names: pd.Index) -> tuple[pd.Index, np.ndarray]:
    """All the names, and the place of each of `names` among them.

    They are compared as text, since node 7 is read as "7" from a file in which another is "7a".
    """
    places = known.astype(str).get_indexer(names.astype(str))
    if (unseen := places < 0).all():
        raise ValueError(
            f"events must have some of the fit's {kind}, {arguments.preview(known)}; "
            f"got only {arguments.preview(names)}."
        )
    places[unseen] = len(known) + np.arange(unseen.sum())
    return known.append(names[unseen]) if unseen.any() else known, places.astype(np.int32)


def bins_like(fit: Any, events: Any) -> dict[str, Any]:
    """The arguments with which `histogram` cuts these events as the fit's own were cut."""
    first, last = events.time.min(), events.time.max()
    if (first, last, len(events)) == (fit.edges[0], fit.edges[-1], fit.histogram.total):
        return {"M": fit.M}  # its own events, whose last bin holds its end
    window = events.window or continuing.window_like(fit.edges, events.time)
    return {"width": continuing.usual_width(fit.edges), "window": window}


def with_period_observed(hist: Any, events: Any) -> Any:
    """Note how far the bins reach beyond the events, as `histogram` does when it grows a window."""
    if events.window is not None:
        return hist
    timeline = Timeline.spanning(events.time)
    return replace(hist, idle_days=timeline.idle_days(hist.edges), observed=timeline.observed)


def positions(fit: Any, hist: Any) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
    """X and Y for a histogram that has the fit's names first, and its windows and exposure."""
    windows = fit.windows * (hist.edges[-1] - hist.edges[0]) / (fit.edges[-1] - fit.edges[0])
    # A bin that the events cover only in part is shorter, but the fit's own come back as they were.
    own = np.array_equal(hist.edges, fit.edges) and hist.total == fit.histogram.total
    exposure = fit.durations / windows if own else hist.exposure
    durations, known = windows * exposure, np.zeros((hist.L, hist.N), bool)
    known[: fit.L, : fit.N] = True
    # Each row is placed by its events to the targets that the fit knows.
    counts = hist.counts[:, known.ravel()]
    X = fit.place(counts, durations) @ fit.W if fit.place else _regress(counts, durations, fit.Y)

    # Each new target is then placed by least squares on those rows, with long bins counting more.
    Y, rows = np.empty((hist.L, hist.N, fit.d)), X.reshape(-1, fit.d)
    gram = rows.T * durations.repeat(hist.N) @ rows
    sums = blocks.transpose_times(hist.counts[:, ~known.ravel()], rows)
    Y[known], Y[~known] = fit.Y.reshape(-1, fit.d), sums @ np.linalg.pinv(gram, hermitian=True)
    return X, Y, {"windows": windows, "exposure": exposure}


def _regress(counts: Counts, durations: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Each row's intensities regressed on Y. For DUASE's own rows, this is U Σ^½."""
    d = Y.shape[-1]
    sums = blocks.times(counts, np.linalg.pinv(Y.reshape(-1, d)).T)
    return sums.reshape(len(durations), -1, d) / durations[:, None, None]
