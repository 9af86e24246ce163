"""Reproduce the tables of docs/pooled.md.

    python benchmarks/pooled_accuracy.py FOLDER development fresh clustered held_out speed

FOLDER holds the real logs, as `real_logs.py` names them.
The models under `fresh` were written once the design was settled. Do not tune it on them.
"""

import argparse
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import real_logs
from scipy.stats import chi2
from threadpoolctl import threadpool_limits

import mipp_teach as mt
from mipp_teach import race, self_exciting, thinning
from mipp_teach.covariance import NoErrorBars

M, REPLICATES = 120, 5
curves, blocks = mt.models.random_curves, mt.models.random_blocks


def constant(N=100):
    return race.reshaped(curves(N, rng=0), np.ones_like, "Constant")


DEVELOPMENT = {
    "section 4.1, N = 100": partial(mt.models.smooth_blocks, 100),
    "section 4.1, N = 200": partial(mt.models.smooth_blocks, 200),
    "section 4.1, N = 500": partial(mt.models.smooth_blocks, 500),
    "section 4.2, N = 200": partial(mt.models.stepped_blocks, 200),
    "section 4.2, N = 500": partial(mt.models.stepped_blocks, 500),
    "own waves, N = 200": partial(curves, 200, rng=0),
    "own bursts, N = 200": partial(race.own_bursts, 200, rng=0),
    "own waves, 2 events an edge": partial(curves, 100, rate=2, rng=0),
    "own waves, 0.2 events an edge": partial(curves, 100, rate=0.2, rng=0),
    "own waves, one layer": partial(curves, 100, L=1, rng=0),
    "own waves, d = 10": partial(curves, 100, d=10, rate=50, rng=0),
    "groups, N = 20": partial(blocks, 20, rng=0),
    "constant positions": constant,
}


def other_movements(N=100):
    """Each has the uneven degrees of `random_curves`, and a kind of movement of its own."""
    rng = np.random.default_rng(2718)
    u, v = rng.random((2, N, 2))  # for each coordinate
    when = rng.uniform(0.1, 0.9, (N, 1))  # for each node
    walk = rng.normal(size=(len(race.TIMES), N, 2)).cumsum(axis=0) / len(race.TIMES) ** 0.5
    switches = (rng.random((len(race.TIMES), N, 2)) < 5 / len(race.TIMES)).cumsum(axis=0)
    base = curves(N, rng=rng)
    swapped = base.bin_averages(1)[..., ::-1] / base.bin_averages(1)
    shapes = {
        "chirps": lambda t: 1 + 0.6 * np.sin(2 * np.pi * ((2 + 8 * u) * t**2 + v)),
        "sawteeth": lambda t: 0.3 + 1.4 * (((1 + 3 * u) * t + v) % 1),
        "random walks": lambda t: np.exp(0.6 * walk),
        "on and off at random": lambda t: 0.3 + 1.4 * (switches % 2),
        "nodes that join late": lambda t: 2.0 * (t > when),
        "nodes that change sides": lambda t: np.where(t > when, swapped, 1),
        "ten days, four time zones": lambda t: (
            3 * np.maximum(np.sin(2 * np.pi * (10 * t + np.arange(N)[:, None] % 4 / 8)), 0)
        ),
        "a shock that fades": lambda t: 1 + 4 * u * (t > 0.37) * np.exp((0.37 - t) * (10 + 30 * v)),
        "no order in time": lambda t: rng.uniform(0.4, 1.6, (M, N, 2)).repeat(len(t) // M, axis=0),
    }
    return {name: partial(race.reshaped, base, shape, name) for name, shape in shapes.items()}


def fresh_models():
    """Other movements, and other networks beneath them."""
    rng, T, N = np.random.default_rng(31415), len(race.TIMES), 120

    def network(X, Y, rate):
        """Positions that stand still, scaled so that an edge has `rate` events on average."""
        X = X * rate / (X.mean(axis=0) @ Y.mean(axis=(0, 1)))
        return mt.Model(lambda t: np.broadcast_to(X, (len(t), *X.shape)), Y)

    size = 1 + rng.pareto(1.5, (N, 1))
    hubs = network(*(size * rng.dirichlet([0.5] * 3, s) for s in (N, (2, N))), rate=5)
    home = np.eye(4)[np.arange(N) % 4] + 0.02
    islands = network(home, home * rng.uniform(0.5, 1.5, (3, N, 1)), rate=10)
    mixed = network(rng.gamma(2, size=(N, 2)), rng.gamma(1, size=(8, N, 2)), rate=3)
    u, v, w = rng.random((3, N, 1))
    phases = rng.uniform(0, 2 * np.pi, (N, 2))
    peaks = rng.uniform(0.2, 0.8, 4) + 0.1 * u
    spikes = np.where(rng.random((M, N, 1)) < 0.01, 15, 1).repeat(T // M, axis=0)
    beats = rng.gamma(2, 0.5, (6, 3))[rng.integers(6, size=20)].repeat(T // 20, axis=0)
    shapes = {
        "hubs, growing or dying": (hubs, lambda t: np.exp(5 * (u - 0.5) * (t - 0.5))),
        "hubs, with outages": (hubs, lambda t: np.abs(t - v) > 0.02 + 0.08 * w),
        "hubs, six regimes": (hubs, lambda t: beats[:, None] ** (0.5 + u)),
        "islands, an epidemic each": (islands, lambda t: 0.2 + 3 / np.cosh(20 * (t - peaks))),
        "islands, working shifts": (islands, lambda t: 0.1 + 2 * ((5 * t + v) % 1 < 0.4)),
        "8 layers, damped swings": (mixed, lambda t: 1 + np.sin(30 * t + phases) / np.exp(3 * t)),
        "8 layers, one-bin spikes": (mixed, lambda t: spikes),
    }
    return {name: partial(race.reshaped, *pair, name) for name, pair in shapes.items()}


def coverage(fit, model):
    """The share of the truth in the 95% bands for X's coordinates, and in the regions for Y."""
    fit = mt.align(fit, model, on="Y")
    try:
        variances, cov_Y = np.diagonal(fit.cov_X(), axis1=2, axis2=3), fit.cov_Y()
    except NoErrorBars:
        return {"X bands": np.nan, "Y regions": np.nan}
    bands = np.mean((fit.X - model.bin_averages(len(fit.X))) ** 2 < 1.96**2 * variances)
    gaps = (fit.Y - model.Y)[..., None]
    distances = (gaps.mT @ np.linalg.solve(cov_Y, gaps)).ravel()
    return {"X bands": bands, "Y regions": np.mean(distances < chi2.ppf(0.95, model.d))}


def compare(model, draws):
    """`draws` yields pairs of histograms of the same events: for `duase`, and for ours."""
    baselines, rows = [], []
    for hist, ours in draws:
        fit = mt.pooled_duase(ours, model.d)
        baselines.append(race.duase_errors(hist, model))
        rows.append({"error": race.error(fit, model), **coverage(fit, model)})
    rows, baselines = pd.DataFrame(rows), pd.DataFrame(baselines)
    ratios = baselines.min(axis=1).to_numpy() / rows.pop("error")
    found = {"best M": baselines.mean().idxmin(), "lower by": ratios.mean(), "±": ratios.sem()}
    return found | rows.mean().to_dict()


def simulated(makers):
    rows = {}
    for name, make in makers.items():
        model = make()
        hists = (model.sample_histogram(M, rng=100 + r) for r in range(REPLICATES))
        rows[name] = compare(model, ((hist, hist) for hist in hists))
    return pd.DataFrame(rows).T


def from_events(model, sample, bins):
    draws = (sample(rng=100 + r) for r in range(REPLICATES))
    return compare(model, ((mt.histogram(e, M), mt.histogram(e, bins)) for e in draws))


def development(folder):
    table = simulated(DEVELOPMENT | other_movements())
    for family, bins in (curves, 127), (curves, 6000), (race.own_bursts, 600):
        model = family(100, rng=0)
        name = f"{model.name}, M = {bins}"
        table.loc[name] = from_events(model, model.sample_events, bins)
    return table


def fresh(folder):
    return simulated(fresh_models())


def clustered(folder):
    model, rows = curves(100, rng=0), {}
    for excitation, delay in (0, 1), (0.5, 0.0002), (0.5, 0.002), (0.5, 0.02):
        sample = partial(self_exciting.sample_events, model, excitation=excitation, delay=delay)
        rows[excitation, delay] = from_events(model, sample, M)
    return pd.DataFrame(rows).T


def hourly_logs(folder):
    for name, events, _ in real_logs.each_log(folder):
        if name in ("flights", "bikes"):
            yield name, mt.histogram(events, width="1h")


def scores_on(hist, d=10):
    """Scores per held-out event, on hourly counts. Lower is better."""
    train, test = thinning.split(hist, rng=0)
    hours = 1, 2, 3, 4, 6, 8, 12, 24, 168, train.M
    fits = {f"DUASE, {k} h": mt.duase(train.merged(k), d) for k in hours}
    fits["pooled, 1 h"] = mt.pooled_duase(train, d)
    fits["pooled, 24 h"] = mt.pooled_duase(train.merged(24), d)
    scores = {"deviance": thinning.deviance, "squared error": thinning.squared_error}
    table = {
        name: {k: score(fit, test) for k, fit in fits.items()} for name, score in scores.items()
    }
    return pd.DataFrame(table) / test.total


def held_out(folder):
    return pd.concat({name: scores_on(hist) for name, hist in hourly_logs(folder)})


@threadpool_limits.wrap(1)
def seconds(hist, d):
    """Processor time on one thread, which other work on the machine hardly disturbs."""
    duase, pooled = (
        min(
            timeit.Timer(partial(estimator, hist, d), timer=time.process_time).repeat(REPLICATES, 1)
        )
        for estimator in (mt.duase, mt.pooled_duase)
    )
    return {"duase, s": duase, "pooled, s": pooled, "ratio": pooled / duase}


def speed(folder):
    models = {
        "section 4.1, N = 200": mt.models.smooth_blocks(200),
        "section 4.1, N = 500": mt.models.smooth_blocks(500),
        "own waves, N = 200": curves(200, rng=0),
        "own waves, N = 3,000, d = 3, sparse": curves(3000, d=3, rate=0.1, rng=0),
    }
    rows = {k: seconds(m.sample_histogram(M, rng=0), m.d) for k, m in models.items()}
    rows |= {f"hourly {name}, d = 10": seconds(hist, 10) for name, hist in hourly_logs(folder)}
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    tables = {table.__name__: table for table in (development, fresh, clustered, held_out, speed)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", choices=[[], *tables], help="by default, all")
    options = parser.parse_args()
    for name in options.tables or tables:
        print(name, tables[name](options.folder).round(3).to_string(), sep="\n", flush=True)
