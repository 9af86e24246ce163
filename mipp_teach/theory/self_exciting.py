"""Events that trigger more events: a Hawkes process on each edge, to test the Poisson methods."""

from dataclasses import replace
from numbers import Real

import numpy as np

from .._numerics import arguments
from .._numerics.arguments import Seed
from ..events import Events
from ..model import Model

MOST_EXCITATION = 0.99  # at 1, a cascade has no finite mean size


def sample_events(
    model: Model, *, excitation: float, delay: float, rng: Seed = None, max_gb: float = 1.0
) -> Events:
    """Draw exact events in which each one sets off echoes on its own edge.

    With α = `excitation` and τ = `delay`, an edge whose earlier events were at s₁, s₂, ... has
    the intensity (1 − α) λ(t) + (α / τ) Σ exp(−(t − s) / τ), where λ is the model's. The mean
    intensity is then a smoothed copy of λ, late by α τ / (1 − α) on average, with the same Y.
    Nothing happens before t = 0, so it starts from (1 − α) λ(0).

    Parameters
    ----------
    model : Model
    excitation : float
        The mean number of direct echoes of an event, from 0 to 0.99. At 0 the process is Poisson.
    delay : float
        The mean wait for an echo, as a share of the window.

    Examples
    --------
    >>> from mipp_teach import models
    >>> model = models.random_blocks(N=30, rng=0)
    >>> events = sample_events(model, excitation=0.5, delay=0.001, rng=0)
    >>> round(len(events) / model.expected_events(), 1)
    1.0
    """
    arguments.instance("model", model, Model, "Model or a function in mipp_teach.models")
    rng = np.random.default_rng(rng)
    poisson = model.sample_events(rng=rng, max_gb=max_gb)
    return with_echoes(poisson, excitation=excitation, delay=delay, rng=rng)


def with_echoes(poisson: Events, *, excitation: float, delay: float, rng: Seed = None) -> Events:
    """Keep a share 1 − α of events on (0, 1], and add their echoes, as in `sample_events`."""
    if not isinstance(excitation, Real) or not 0 <= float(excitation) <= MOST_EXCITATION:
        raise ValueError(
            f"excitation must be a number from 0 to {MOST_EXCITATION}; got {excitation!r}."
        )
    delay, rng = arguments.positive("delay", delay), np.random.default_rng(rng)

    founders = np.flatnonzero(rng.random(len(poisson)) >= excitation)
    generations = [(founders, poisson.time[founders])]
    while len(generations[-1][0]):
        echoes = rng.poisson(float(excitation), len(generations[-1][0]))
        founders, times = (array.repeat(echoes) for array in generations[-1])
        times = times + rng.exponential(delay, len(times))
        generations.append((founders[times <= 1], times[times <= 1]))

    founders, times = map(np.concatenate, zip(*generations, strict=True))
    order = np.argsort(times)
    source, target, layer = (
        array[founders[order]] for array in (poisson.source, poisson.target, poisson.layer)
    )
    return replace(poisson, source=source, target=target, layer=layer, time=times[order])
