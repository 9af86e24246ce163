"""Simulated logs of people, which differ from the paper's models in three ways.

Hubs: a few nodes have most of the events. Habits: an edge's rate stays far from what its two
positions predict. Bursts: one conversation is many events. Each can be turned up from zero.
"""

from dataclasses import replace
from numbers import Real

import numpy as np

from .._numerics import arguments
from .._numerics.arguments import Seed
from .._numerics.blocks import slices
from .._numerics.curves import Curves
from ..events import Events
from ..model import Model
from .self_exciting import with_echoes

STEPS = 240  # habits are drawn with X(t) held level in this many steps. Many M divide it
MOST_HUBS = 4  # past this, one node of a thousand has nearly all the events
MOST_HABITS = 1000  # past this, hardly any edge has an event


def with_hubs(model: Model, hubs: float, *, rng: Seed = None) -> Model:
    """The same model, with each node's X and Y multiplied by a size of its own.

    The sizes are log-normal with mean one, and `hubs` is the standard deviation of their
    logarithm. At 1, the busiest tenth of the nodes send about 40% of the events; at 2, about 75%.
    """
    arguments.instance("model", model, Model, "Model or a function in mipp_teach.models")
    _check_range("hubs", hubs, MOST_HUBS)
    sizes = np.exp(hubs * np.random.default_rng(rng).standard_normal((model.N, 1)))
    sizes /= sizes.mean()
    name = f"{model.name} with hubs"
    return Model(_Resized(model.X, sizes), sizes * model.Y, groups=model.groups, name=name)


def sample_events(
    model: Model,
    *,
    habits: float = 0.0,
    bursts: float = 0.0,
    delay: float = 0.001,
    rng: Seed = None,
    max_gb: float = 1.0,
) -> Events:
    """Draw events with the intensity θ_lij X_i(t) · Y_lj, and in bursts.

    Parameters
    ----------
    model : Model
        The true positions. For hubs, pass it through `with_hubs` first.
    habits : float
        The variance of the affinities θ, which are independent gamma variables of mean one.
    bursts : float
        The share of events that echo an earlier one on their edge, from 0 to 0.99. It is the
        `excitation` of `self_exciting.sample_events`, and a burst has 1 / (1 − bursts) events.
    delay : float
        The mean wait for an echo, as a share of the window.

    Examples
    --------
    >>> from mipp_teach import models
    >>> model = with_hubs(models.random_blocks(N=100, d=3, rate=2, rng=0), hubs=1, rng=0)
    >>> events = sample_events(model, habits=1, bursts=0.5, rng=0)
    >>> round(len(events) / model.expected_events())
    1
    """
    arguments.instance("model", model, Model, "Model or a function in mipp_teach.models")
    _check_range("habits", habits, MOST_HABITS)
    _check_range("bursts", bursts, 0.99)
    rng = np.random.default_rng(rng)
    events = model.sample_events(rng=rng, max_gb=max_gb)
    if habits:
        events = _with_habits(events, model, habits, rng)
    return with_echoes(events, excitation=bursts, delay=delay, rng=rng)


def _with_habits(poisson: Events, model: Model, habits: float, rng: np.random.Generator) -> Events:
    """Turn each edge's Poisson total into a negative binomial one, without visiting empty edges.

    With mean μ and s = habits × μ, a negative binomial count is the sum of a Poisson number of
    clumps, of mean μ log(1 + s) / s, whose sizes follow the logarithmic law with p = s / (1 + s).
    """
    X_so_far = np.cumsum(model.bin_averages(STEPS), axis=0) / STEPS
    mean = np.einsum(
        "ek,ek->e", X_so_far[-1, poisson.source], model.Y[poisson.layer, poisson.target]
    )
    s = habits * mean
    clumps = np.flatnonzero(rng.random(len(s)) * s < np.log1p(s))
    rows = clumps.repeat(rng.logseries(s[clumps] / (1 + s[clumps])))
    source, target, layer = poisson.source[rows], poisson.target[rows], poisson.layer[rows]

    # Each event gets a time of its own, by inverting its edge's cumulative intensity.
    wanted, step = rng.random(len(rows)) * mean[rows], np.empty(len(rows))
    for run in slices(len(rows), model.d):
        step[run] = _bisect(X_so_far, source[run], model.Y[layer[run], target[run]], wanted[run])
    time = (step + 1 - rng.random(len(rows))) / STEPS
    return replace(poisson, source=source, target=target, layer=layer, time=time)


def _bisect(
    X_so_far: np.ndarray, source: np.ndarray, Y: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """For each event, the first step by whose end its edge's cumulative intensity is `wanted`."""
    low, high = np.zeros(len(source), int), np.full(len(source), STEPS - 1)
    for _ in range(STEPS.bit_length()):
        middle = (low + high) // 2
        reached = np.einsum("ek,ek->e", X_so_far[middle, source], Y) >= wanted
        low, high = np.where(reached, low, middle + 1), np.where(reached, middle, high)
    return high


class _Resized(Curves):
    """Other curves, each multiplied by its node's size, (N, 1)."""

    def __init__(self, curves: Curves, sizes: np.ndarray) -> None:
        super().__init__(lambda t: sizes * curves(t), curves.N, curves.d)
        self.curves, self.sizes = curves, sizes
        self.steps, self.jump_times = curves.steps, curves.jump_times

    def of(self, nodes: np.ndarray, t: np.ndarray) -> np.ndarray:
        return self.sizes[nodes] * self.curves.of(nodes, t)

    def averages(self, edges: np.ndarray) -> np.ndarray:
        return self.sizes * self.curves.averages(edges)


def _check_range(name: str, value: float, most: float) -> None:
    if not isinstance(value, Real) or not 0 <= value <= most:
        raise ValueError(f"{name} must be a number from 0 to {most}; got {value!r}.")
