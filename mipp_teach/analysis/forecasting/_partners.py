"""To whom a source's next event goes: a tuned sum of terms, scaled to add up to one.

Three kinds of term count past events: those on the edge itself, those of its pair in any layer,
and those that went the other way and may be answered. Three more reach strangers too: a low-rank
fit, recent popularity, and an equal chance for all. These act as pseudo-counts, so they matter
most to a source with little history. The low-rank term comes a second time, multiplied by the
source's number of recent partners, since those who have many tend to find more.
"""

from functools import cached_property

import numpy as np

from ..._numerics import nmf
from ..._numerics.progress import progress
from ._blend import Trial, best_weights, spread_sample
from ._history import History
from ._rates import Rates
from ._schedule import Schedule, trial_bins

FEWEST_TRIALS, MOST_TRIALS = 8, 24  # bins to tune on: more of them when each holds little
CELLS_WANTED = 3000  # in all the trials together
STARTS = 3  # factorisations averaged, since each finds a different local optimum
MANY_EDGES = 50_000  # past this, one factorisation has to do
FIRST_ITERATIONS, FURTHER_ITERATIONS = 15, 2  # at the first trial, and to catch up at each other
LOW_RANK = slice(-4, -2)  # where its two terms are. Popularity and the equal chance follow
TINY = 1e-12  # events: after a long silence, recent counts can round to zero


class Partners:
    """Walks through the trial bins, forecasting each from its past, and ends at the present."""

    def __init__(self, history: History, schedule: Schedule, d: int) -> None:
        busy = history.busy_bins
        cells_per_bin = np.median(np.diff(history.counts.indptr)[busy[len(busy) // 2 :]])
        self.origins = trial_bins(
            busy, int(np.clip(CELLS_WANTED / cells_per_bin, FEWEST_TRIALS, MOST_TRIALS))
        )
        rng = np.random.default_rng(0)  # fixed, so that one histogram has one forecast
        starts = STARTS if len(history.source) <= MANY_EDGES else 1
        shape = history.N, len(history.columns)
        factors = [nmf.random_factors(shape, d, rng) for _ in range(starts)]
        leads = sorted({schedule.lead(step) for step in range(schedule.steps)})
        iterations = FIRST_ITERATIONS
        self.trials: dict[int, list[Trial]] = {}
        self._weights: dict[tuple[int, bool], np.ndarray] = {}
        for origin in progress([*self.origins, schedule.M], "Tuning the forecast", unit="bin"):
            self.terms = Terms(history, schedule, origin, factors, iterations)
            factors, iterations = self.terms.factors, FURTHER_ITERATIONS
            for lead in leads:
                if origin + lead in busy:
                    self.trials.setdefault(lead, []).append(self.terms.trial(origin + lead))

    def rates(self, step: int, *, low_rank: bool = True) -> Rates:
        """For a bin ahead, and in proportion to each source's shares."""
        lead = max(lead for lead in self.trials if lead <= step)
        if (lead, low_rank) not in self._weights:
            used = np.ones(self.terms.count, bool)
            used[LOW_RANK] = low_rank
            self._weights[lead, low_rank] = best_weights(self.trials[lead], used)
        return self.terms.rates(step, self._weights[lead, low_rank])

    def low_rank_alone(self) -> Rates:
        weights = np.zeros(self.terms.count)
        weights[LOW_RANK] = 1
        return self.terms.rates(0, weights)


class Terms:
    """The terms as they stand when bin `origin` begins. They read no later count."""

    def __init__(
        self,
        history: History,
        schedule: Schedule,
        origin: int,
        factors: list[nmf.Factors],
        iterations: int,
    ) -> None:
        self.history, self.schedule, self.origin = history, schedule, origin
        decayed = history.weighted(schedule.decay(origin, schedule.half_lives))
        recent, lasting = decayed[:, 0] + decayed[:, 1], decayed[:, -1]
        damped = np.log1p(lasting)  # so that no busy pair takes a dimension to itself
        self.edges = np.column_stack([decayed, damped])
        by_pair = history.by_pair @ decayed
        self.pairs = np.column_stack([by_pair[:, -2:], by_pair.take(history.reverse, axis=0)])
        self.layer_shares = _shares(np.bincount(history.layer, recent, history.L) + 1 / history.L)
        self.count = len(schedule.rhythms) + self.edges.shape[1] + self.pairs.shape[1] + 4

        self.factors = nmf.improved(history.edge_matrix(damped), factors, iterations)
        self.X = np.hstack([X for X, _ in self.factors]) / len(factors)
        presence = _presence(history, recent, lasting)[history.columns % history.N, None]
        self.Y = _shares(np.hstack([Y for _, Y in self.factors]) * presence.astype(np.float32))
        self.breadth = history.by_source @ np.minimum(decayed[:, 1], 1)
        self.popularity = _shares(history.by_column @ recent + TINY)
        self.anyone = _shares(history.may_receive)

    def trial(self, target: int) -> Trial:
        """The terms at the cells that turned out to be filled in bin `target`."""
        history = self.history
        filled, counts = history.in_bin(target)
        sample = spread_sample(len(filled))
        filled, counts = filled[sample], counts[sample]
        source, column = history.source[filled], history.column[filled]
        layer_share = self.layer_shares[history.layer[filled]]
        seasonal = self._seasonal(target)
        low_rank = nmf.products_at(self.X, self.Y, source, column)
        terms = [
            seasonal[filled],
            self.edges[filled],
            self.pairs[history.pair[filled]] * layer_share[:, None],
            low_rank,
            low_rank * self.breadth[source],
            self.popularity[column],
            self.anyone[history.target[filled]] * layer_share,
        ]
        totals = [history.by_source @ seasonal, self._totals]
        return Trial(counts, np.column_stack(terms), np.hstack(totals)[source])

    def rates(self, step: int, weights: np.ndarray) -> Rates:
        """The sum of the terms, with these weights, for a bin ahead."""
        edges = np.hstack([self._seasonal(self.origin + step), self.edges])
        cuts = [edges.shape[1], LOW_RANK.start, LOW_RANK.stop]
        on_edges, on_pairs, (flat, by_breadth), for_all = np.split(weights, cuts)
        X = (flat + by_breadth * self.breadth[:, None]) * self.X
        X = np.hstack([X, np.tile(for_all, (self.history.N, 1))])
        parts = edges @ on_edges, self.pairs @ on_pairs, self.layer_shares
        return Rates(self.history, *parts, X, self._all_of_Y)

    def _seasonal(self, target: int) -> np.ndarray:
        """Each edge's events at the same time of day, or of the week."""
        return self.history.weighted(self.schedule.in_phase(self.origin, target))

    @cached_property
    def _totals(self) -> np.ndarray:
        """Each source's sum of each term but the seasonal ones, (N, terms)."""
        history = self.history
        low_rank, popularity, anyone = np.ones((3, history.N))
        if not history.has_loops:
            nodes = history.columns % history.N
            own = nmf.products_at(self.X, self.Y, nodes, np.arange(len(nodes)))
            low_rank -= np.bincount(nodes, own, history.N)
            popularity -= np.bincount(nodes, self.popularity, history.N)
            anyone -= self.anyone
        counted = history.by_source @ self.edges, history.pairs_by_source @ self.pairs
        spread = low_rank, low_rank * self.breadth, popularity, anyone
        return np.column_stack([*counted, *spread]).clip(0)

    @cached_property
    def _all_of_Y(self) -> np.ndarray:
        """The targets' side of the terms that reach strangers, (L, N, dimensions + 2)."""
        history = self.history
        Y = np.zeros((history.L * history.N, self.Y.shape[1] + 2))
        Y[history.columns, :-1] = np.column_stack([self.Y, self.popularity])
        Y[:, -1] = np.outer(self.layer_shares, self.anyone).ravel()
        return Y.reshape(history.L, history.N, -1)


def _presence(history: History, recent: np.ndarray, lasting: np.ndarray) -> np.ndarray:
    """Each node's recent events, against its usual number. Those who have left fade as targets."""
    both = np.column_stack([recent * lasting.sum() / (recent.sum() + TINY), lasting])
    lately, usually = (1 + history.by_source @ both + history.by_target @ both).T
    return lately / usually


def _shares(values: np.ndarray) -> np.ndarray:
    return values / values.sum(axis=0)
