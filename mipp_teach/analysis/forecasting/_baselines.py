"""The two forecasts to beat, each tuned on the same past bins as ours."""

import numpy as np

from ..._numerics.grouping import adder
from ._blend import Trial, pooled, sampled_row
from ._history import History
from ._rates import Rates
from ._schedule import Schedule

PULLS = np.logspace(-3, 4, 22)  # events: from next to none, to more than most sources have


def baselines(history: History, schedule: Schedule, origins: np.ndarray) -> tuple[Rates, Rates]:
    """Popularity and history, for the first bin ahead.

    Popularity sends every source's events to the targets that have lately received most. History
    follows the source's own recent events, pulled towards popularity by some pseudo-counts. Each
    has the half-life and the pull that best forecast the bins `origins`.
    """
    half_lives = schedule.fine_half_lives
    received = adder(history.column, len(history.columns)).tocsr() @ history.series
    by_column, by_edge, filled = [], [], []
    for origin in origins:
        edges, counts = sampled_row(history.counts, origin)
        decay = schedule.decay(origin, half_lives)
        columns, sources = received @ decay, history.sent @ decay
        everything = np.tile(columns.sum(axis=0), (len(edges), 1))
        by_column.append(Trial(counts, columns[history.column[edges]], everything))
        by_edge.append(Trial(counts, history.series[edges] @ decay, sources[history.source[edges]]))
        filled.append(edges)

    anyone = history.may_receive / (history.L * history.may_receive.sum())
    slow, smoothing, popular = _best(pooled(by_column), anyone[history.target[np.hstack(filled)]])
    own, pull, _ = _best(pooled(by_edge), popular)

    decayed = history.series @ schedule.decay(schedule.M, half_lives[[slow, own]])
    Y = np.tile(smoothing * anyone, history.L)
    Y[history.columns] += np.bincount(history.column, decayed[:, 0])
    Y = Y.reshape(history.L, history.N, 1) / Y.sum()
    X = np.full((history.N, 1), pull)
    unused = np.zeros(len(history.reverse)), np.zeros(history.L)
    popularity = Rates(history, np.zeros(len(decayed)), *unused, X, Y)
    return popularity, Rates(history, decayed[:, 1], *unused, X, Y)


def _best(trial: Trial, prior: np.ndarray) -> tuple[int, float, np.ndarray]:
    """The term, and the pull towards `prior`, of greatest likelihood. Also the shares they give."""

    def shares(pull: float) -> np.ndarray:
        return (trial.terms + pull * prior[:, None]) / (trial.totals + pull)

    likelihoods = np.array([trial.counts @ np.log(shares(pull)) for pull in PULLS])
    pull, term = np.unravel_index(likelihoods.argmax(), likelihoods.shape)
    return int(term), PULLS[pull], shares(PULLS[pull])[:, term]
