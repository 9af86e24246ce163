"""How many events each node will have: the network's total, times the node's share of it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax, xlogy

from ._blend import Trial, best_weights, sampled_row
from ._intervals import Spread
from ._schedule import Schedule, trial_bins

TRIALS_FOR_TOTAL = 40  # enough to meet most phases of a week. Each costs little
TRIALS_FOR_SHARES = 12
PSEUDO_COUNT = 0.5  # events, so that a phase or a stretch with none does not forecast none


class Volumes:
    """Forecasts of `counts`, (N, M): what each node sent, or what each received.

    `others` are the counts of the other kind, since those who are written to often write back.
    Only nodes that are `active` get any events.
    """

    def __init__(
        self,
        counts: sparse.csr_array,
        others: sparse.csr_array,
        active: np.ndarray,
        schedule: Schedule,
    ) -> None:
        self.past = _Past(counts.T.tocsr(), counts, others, active, schedule)
        self._tuned: dict[int, _Tuned] = {}

    def expected(self, step: int) -> np.ndarray:
        """Each node's count in a bin ahead, (N,)."""
        return self._for_step(step).expected(np.array([self.past.schedule.M]), step)[0]

    def spread(self, step: int) -> Spread:
        """How far past forecasts that looked as far ahead were out."""
        return self._for_step(step).spread

    def _for_step(self, step: int) -> "_Tuned":
        lead = self.past.schedule.lead(step)
        if lead not in self._tuned:
            self._tuned[lead] = _Tuned(self.past, lead)
        return self._tuned[lead]


class _Past(NamedTuple):
    counts: sparse.csr_array  # (M, N)
    own: sparse.csr_array  # the same, (N, M)
    others: sparse.csr_array
    active: np.ndarray
    schedule: Schedule

    def terms(self, origin: int, target: int) -> np.ndarray:
        """The terms whose sum gives the nodes' shares in bin `target`, (N, terms)."""
        decay = self.schedule.decay(origin, self.schedule.half_lives)
        own = self.own @ np.hstack([decay, self.schedule.in_phase(origin, target)])
        others = self.others @ decay[:, :2] * self.active[:, None]
        return np.column_stack([own, others, self.active])


class _Tuned:
    """The forecast that would have done best when it had to skip `lead` bins."""

    def __init__(self, past: _Past, lead: int) -> None:
        self.past, self.lead, self.schedule = past, lead, past.schedule
        self.total = past.counts.sum(axis=1)
        with_past = np.arange(self.schedule.M) > lead + np.argmax(self.total > 0)
        self.targets = trial_bins(np.flatnonzero(with_past & self.schedule.whole), TRIALS_FOR_TOTAL)
        self.total_weights = self._weigh_totals()
        busy = trial_bins(np.flatnonzero(with_past & (self.total > 0)), TRIALS_FOR_SHARES)
        used = np.ones(past.terms(0, 0).shape[1], bool)
        self.share_weights = best_weights([self._trial(target) for target in busy], used)

    def expected(self, origins: np.ndarray, step: int) -> np.ndarray:
        """The forecasts from some origins, (origins, N)."""
        totals = _totals(self.total, self.schedule, origins, step) @ self.total_weights
        sums = np.array([self.past.terms(o, o + step) @ self.share_weights for o in origins])
        return sums * (totals / sums.sum(axis=1))[:, None]

    @cached_property
    def spread(self) -> Spread:
        if not len(self.targets):
            return Spread.poisson()
        active = self.past.active
        expected = self.expected(self.targets - self.lead, self.lead)
        return Spread.of(self.past.counts[self.targets].toarray()[:, active], expected[:, active])

    def _trial(self, target: int) -> Trial:
        nodes, counts = sampled_row(self.past.counts, target)
        terms = self.past.terms(target - self.lead, target)
        return Trial(counts, terms[nodes], np.tile(terms.sum(axis=0), (len(nodes), 1)))

    def _weigh_totals(self) -> np.ndarray:
        """Weigh each candidate by its quasi-likelihood: Poisson's, divided by the dispersion."""
        expected = _totals(self.total, self.schedule, self.targets - self.lead, self.lead)
        seen = self.total[self.targets, None]
        deviance = 2 * np.sum(xlogy(seen, seen / expected) - seen + expected, axis=0)
        dispersion = max(deviance.min() / max(len(seen), 1), 1)
        return softmax(-deviance / (2 * dispersion))


def _totals(total: np.ndarray, schedule: Schedule, origins: np.ndarray, step: int) -> np.ndarray:
    """Candidate forecasts of the network's total, (origins, candidates).

    Each is a rhythm's profile, or a flat one, times a level smoothed with one half-life. A bin that
    is not whole is left out, since we cannot know how much of its traffic it would have held.
    """
    M, lengths, targets = schedule.M, np.diff(schedule.elapsed), origins + step
    known = np.arange(M)[:, None] < origins
    usable = known & schedule.whole[:, None]
    usable = np.where(total @ usable > 0, usable, known)  # unless there is nothing else
    watched = np.where(schedule.whole, lengths[:M], schedule.covered)
    counts, exposure = total[:, None] * usable, watched[:, None] * usable
    mean = counts.sum(axis=0) / exposure.sum(axis=0)

    profiles = [np.broadcast_to(mean, (len(lengths), len(origins)))]
    for phases in schedule.rhythms.values():
        past = phases[:M].T
        rates = (past @ counts + PSEUDO_COUNT) / (past @ exposure + PSEUDO_COUNT / mean)
        profiles.append(phases @ rates)
    usual = np.stack([profile[:M] * exposure for profile in profiles], axis=-1)
    ahead = np.stack([profile[targets, range(len(origins))] for profile in profiles], axis=-1)

    candidates = np.empty((len(origins), len(schedule.fine_half_lives), len(profiles)))
    for k, origin in enumerate(origins):
        decay = schedule.decay(origin, schedule.fine_half_lives).T
        level = (decay @ counts[:, [k]] + PSEUDO_COUNT) / (decay @ usual[:, k] + PSEUDO_COUNT)
        candidates[k] = level * ahead[k] * lengths[targets[k]]
    return candidates.reshape(len(origins), np.prod(candidates.shape[1:]))
