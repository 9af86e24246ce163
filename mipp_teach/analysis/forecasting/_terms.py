"""The reasons to expect an event from i to j in layer l, each as a term in a sum.

In order, the terms are:

- the edge's own events: in phase with each rhythm, with each half-life, and damped by log(1 + n);
- the pair's events in any layer, with the two longest half-lives;
- events from j to i, which may be answered, with each half-life;
- a low-rank fit, and the same again times the source's number of recent partners, since those who
  have many tend to find more;
- the target's recent popularity, and an equal chance for all.

The last four reach strangers too. They act as pseudo-counts, and so matter most to a source with
little history.
"""

from functools import cached_property

import numpy as np

from ..._numerics import nmf
from ._blend import Trial, sampled_row
from ._history import History
from ._rates import Rates
from ._schedule import Schedule

LOW_RANK = slice(-4, -2)  # where its two terms are
TINY = 1e-12  # events: after a long silence, recent counts can round to zero


class Terms:
    """The terms as they stand when bin `origin` begins. They read no later count.

    The low-rank fit takes some `iterations` of EM, from the `factors` of an earlier origin.
    """

    def __init__(
        self,
        history: History,
        schedule: Schedule,
        origin: int,
        factors: list[nmf.Factors],
        iterations: int,
    ) -> None:
        self.history, self.schedule, self.origin = history, schedule, origin
        self.count = len(schedule.rhythms) + 2 * len(schedule.half_lives) + 7
        decay = schedule.decay(origin, schedule.half_lives)
        self.decayed = decayed = history.series @ decay
        self.damped = np.log1p(decayed[:, -1])  # so that no busy pair takes a dimension to itself
        self.sent, self.received = history.sent @ decay, history.received @ decay
        self.breadth = np.bincount(history.source, np.minimum(decayed[:, 1], 1), history.N)

        layer, target = np.divmod(history.columns, history.N)
        recent = np.bincount(history.column, decayed[:, 0] + decayed[:, 1])
        self.layer_shares = _shares(np.bincount(layer, recent, history.L) + 1 / history.L)
        self.popularity, self.anyone = _shares(recent + TINY), _shares(history.may_receive)

        self.factors = nmf.improved(history.compact_matrix(self.damped), factors, iterations)
        presence = _presence(self.sent + self.received)[target, None].astype(np.float32)
        self.X = np.hstack([X for X, _ in self.factors]) / len(factors)
        self.Y = _shares(np.hstack([Y for _, Y in self.factors]) * presence)

    def trial(self, m: int) -> Trial:
        """The terms at the cells that turned out to be filled in bin m."""
        history = self.history
        filled, counts = sampled_row(history.counts, m)
        source, column, pair = history.source[filled], history.column[filled], history.pair[filled]
        layer_share = self.layer_shares[history.layer[filled], None]
        both_ways = history.by_pair[np.append(pair, history.reverse[pair])] @ self.decayed
        forward, back = np.split(both_ways, 2)
        in_phase = self.schedule.in_phase(self.origin, m)
        low_rank = nmf.products_at(self.X, self.Y, source, column)
        terms = [
            *(history.series[filled] @ in_phase, self.decayed[filled], self.damped[filled]),
            *(layer_share * forward[:, -2:], layer_share * back),
            *(low_rank, low_rank * self.breadth[source]),
            *(self.popularity[column], layer_share * self.anyone[history.target[filled], None]),
        ]
        totals = np.hstack([history.sent @ in_phase, self._totals])
        return Trial(counts, np.column_stack(terms), totals[source])

    def rates(self, step: int, weights: np.ndarray) -> Rates:
        """The sum of the terms, with these weights, for a bin ahead."""
        history, schedule = self.history, self.schedule
        decay = schedule.decay(self.origin, schedule.half_lives)
        seasons = schedule.in_phase(self.origin, self.origin + step)
        sizes = [seasons.shape[1], decay.shape[1], 1, 2, decay.shape[1], 1, 1]
        in_phase, own, damped, forward, back, flat, by_breadth, for_all = np.split(
            weights, np.cumsum(sizes)
        )
        edges = history.series @ (seasons @ in_phase + decay @ own) + self.damped * damped
        pairs = history.by_pair @ (history.series @ (decay[:, -2:] @ forward))
        pairs += (history.by_pair @ (history.series @ (decay @ back)))[history.reverse]
        X = (flat + by_breadth * self.breadth[:, None]) * self.X
        X = np.hstack([X, np.tile(for_all, (history.N, 1))])
        return Rates(history, edges, pairs, self.layer_shares, X, self._all_of_Y)

    @cached_property
    def _totals(self) -> np.ndarray:
        """Each source's sum of each term but the seasonal ones, (N, terms)."""
        history = self.history
        low_rank, popularity, anyone = np.ones((3, history.N))
        if not history.has_loops:  # take away what each source would send to itself
            nodes = history.columns % history.N
            own = nmf.products_at(self.X, self.Y, nodes, np.arange(len(nodes)))
            low_rank -= np.bincount(nodes, own, history.N)
            popularity -= np.bincount(nodes, self.popularity, history.N)
            anyone -= self.anyone
        totals = [
            *(self.sent, np.bincount(history.source, self.damped, history.N)),
            *(self.sent[:, -2:], self.received),
            *(low_rank, low_rank * self.breadth),
            *(popularity, anyone),
        ]
        return np.column_stack(totals).clip(0)

    @cached_property
    def _all_of_Y(self) -> np.ndarray:
        """The targets' side of the terms that reach strangers, (L, N, dimensions + 2)."""
        history = self.history
        Y = np.zeros((history.L * history.N, self.Y.shape[1] + 2))
        Y[history.columns, :-1] = np.column_stack([self.Y, self.popularity])
        Y[:, -1] = np.outer(self.layer_shares, self.anyone).ravel()
        return Y.reshape(history.L, history.N, -1)


def _presence(events: np.ndarray) -> np.ndarray:
    """Each node's recent events, against its usual number. Those who have left fade as targets."""
    lately, usually = events[:, 0] + events[:, 1], events[:, -1]
    return (1 + lately * usually.sum() / (lately.sum() + TINY)) / (1 + usually)


def _shares(values: np.ndarray) -> np.ndarray:
    return values / values.sum(axis=0)
