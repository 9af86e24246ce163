"""To whom a source's next event goes: a tuned sum of `Terms`, scaled to add up to one."""

import numpy as np

from ..._numerics import nmf
from ..._numerics.progress import progress
from ._blend import Trial, best_weights
from ._history import History
from ._rates import Rates
from ._schedule import Schedule, trial_bins
from ._terms import LOW_RANK, Terms

FEWEST_TRIALS, MOST_TRIALS = 8, 12  # bins to tune on: more of them when each holds little
CELLS_WANTED = 3000  # in all the trials together
STARTS = 3  # factorisations averaged, since each finds a different local optimum
MANY_EDGES = 50_000  # past this, one factorisation has to do
FIRST_ITERATIONS, FURTHER_ITERATIONS = 15, 2  # at the first trial, and to catch up at each other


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
