"""The error rates and power of `changes`, `regimes` and `compare_layers`, for docs/changes.md.

Usage: python benchmarks/changes_accuracy.py FOLDER, where FOLDER holds the logs of real_logs.py.
"""

import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from planted_changes import cells, ours, planted, random_orders, raw_counts_test, rebuilt, shuffled
from real_logs import each_log
from scipy import stats
from sklearn.metrics import roc_auc_score
from timing import print_table

import mipp_teach as mt

D, REPEATS, DEALS, SHUFFLES, DATES = 10, 12, 60, 499, 300
rng = np.random.default_rng(0)


def real_logs(folder: str) -> Iterator[tuple[str, mt.Events, mt.Histogram]]:
    for name, events, width in each_log(folder):
        yield name, events, mt.histogram(events, width=width)


def steady_log(weeks: int, delay: float, slow_share: float = 1) -> mt.Histogram:
    """Days with hubs, habits and a weekend for each pair, in bursts of about four events.

    A burst's events come after `delay` days on average, but at once from all but a share of nodes.
    """
    N, days, run_up = 100, 7 * weeks, 21
    group, size = rng.integers(3, size=N), rng.pareto(2, N) + 0.3
    rates = np.outer(size, size) * np.where(group[:, None] == group, 1, 0.1)
    rates *= rng.gamma(0.3, 1, (N, N))
    bursts = rng.poisson(5 * N * (days + run_up) * rates / rates.sum())
    i, j = np.divmod(np.arange(N * N).repeat(bursts.ravel()), N)
    time = rng.uniform(-run_up, days, len(i))
    kept = (time % 7 < 5) | (rng.random(len(i)) < rng.random(N)[i] * rng.random(N)[j])
    i, j, time = np.repeat([i, j, time], kept * rng.geometric(1 / 4, len(i)), axis=1)
    time += rng.exponential(delay, len(time)) * (i < slow_share * N)
    table = pd.DataFrame({"source": i.astype(int), "target": j.astype(int), "time": time})
    return mt.histogram(mt.read_events(table), days, window=(0, days))


def thin_at_both_ends(hist: mt.Histogram) -> mt.Histogram:
    """Everyone's volume rises and falls together, which is no node's own change."""
    table = cells(hist)
    kept = np.exp(-(((table.m / hist.M - 0.55) / 0.25) ** 2))
    return rebuilt(hist, table.assign(n=rng.binomial(table.n, kept)))


def false_alarms(name: str, hists: list[mt.Histogram]) -> list[str]:
    """The shares of tests under 0.05, ours and the rival's, and the logs that have a regime."""
    fits = [mt.robust_duase(hist, D) for hist in hists]
    tables = [mt.changes(fit, rng=rng) for fit in fits]
    alarms = pd.concat(tables).groupby("kind").p_value.apply(lambda p: (p < 0.05).mean())
    rival = []
    for hist, table in zip(hists, tables, strict=True):
        nodes = pd.Index(table.query("side == 'source' and kind == 'partners'").node).sort_values()
        nodes = nodes[:: 1 + len(nodes) // 50]
        rival += list(raw_counts_test(hist, nodes, random_orders(199, hist.M, rng)).p_value <= 0.05)
    discoveries = sum((table.q_value < 0.05).any() for table in tables)
    regimes = sum(len(mt.regimes(fit)) > 1 for fit in fits)
    shares = alarms["volume"], alarms["partners"], np.mean(rival)
    return [name, *(f"{share:.1%}" for share in shares), str(discoveries), str(regimes)]


def power(name: str, hist: mt.Histogram) -> list[str]:
    """The area under the ROC curve, and the share of dates within a bin, for each method."""
    scores, shuffles = [], SHUFFLES if hist.M < 200 else SHUFFLES // 10  # the rival's cost is M²
    for _ in range(REPEATS):
        changed, dates = planted(shuffled(hist, rng), rng)
        tests = [ours(estimator(changed, D), rng) for estimator in (mt.robust_duase, mt.duase)]
        tests.append(raw_counts_test(changed, dates.index, random_orders(shuffles, hist.M, rng)))
        tests = [test.reindex(dates.index) for test in tests]
        areas = [roc_auc_score(dates.notna(), -test.p_value.fillna(1)) for test in tests]
        near = [((test.bin - dates).abs() <= 1)[dates.notna()].mean() for test in tests[::2]]
        scores.append(areas + near)
    means = np.mean(scores, axis=0)
    return [name, *(f"{area:.3f}" for area in means[:3]), *(f"{near:.0%}" for near in means[3:])]


def dates_found(name: str, hist: mt.Histogram) -> list[str]:
    """The share of dates within a bin, from enough plantings to know it to about two points."""
    near: list[bool] = []
    while len(near) < DATES:
        changed, dates = planted(shuffled(hist, rng), rng)
        errors = ours(mt.robust_duase(changed, D), rng).bin.reindex(dates.index) - dates
        near += list(errors[dates.notna()].abs() <= 1)
    return [name, f"{np.mean(near):.1%}"]


def dealt_layers(name: str, events: mt.Events, hist: mt.Histogram) -> list[str]:
    """How often two layers differ, when each burst goes to one of them at random.

    A burst is a run of events from one source with no gap of a quarter of a bin or more. Where a
    source never pauses, its runs also end after about two bins.
    """
    time = np.asarray((events.time - hist.edges[0]) / (hist.edges[1] - hist.edges[0]))
    source = np.minimum(events.source, events.target) if hist.is_undirected else events.source
    order = np.lexsort((time, source))
    time, source = time[order], source[order]
    piece = (time + 2 * rng.random(events.N)[source]) // 2
    starts = (np.diff(time) >= 0.25) | (np.diff(source) != 0) | (np.diff(piece) != 0)
    burst = np.r_[0, starts.cumsum()][order.argsort()]
    rejected = []
    for share in np.tile([0.5, 0.1], DEALS // 2):
        layer = (rng.random(burst.max() + 1) < share)[burst].astype(int)
        dealt = replace(events, layer=layer, layers=pd.RangeIndex(2))
        two = mt.histogram(dealt, hist.M, window=(hist.edges[0], hist.edges[-1]))
        table = pd.crosstab(events.target, layer) if len(rejected) < 10 else None
        rival = np.nan if table is None else stats.chi2_contingency(table).pvalue < 0.05
        rejected.append([mt.compare_layers(mt.duase(two, 1), rng=rng).p_value[0] < 0.05, rival])
    return [name, *(f"{share:.0%}" for share in np.nanmean(np.array(rejected, float), axis=0))]


def main(folder: str) -> None:
    logs = list(real_logs(folder))
    print_table(["log", "compare_layers", "chi-squared"], (dealt_layers(*case) for case in logs))

    header = ["log", "volume", "partners", "raw counts", "logs with q < 0.05", "logs with a break"]
    real = ((name, [shuffled(hist, rng) for _ in range(REPEATS)]) for name, _, hist in logs)
    print_table(header, (false_alarms(*case) for case in real))
    settings = [(4, 0.3), (4, 1), (4, 2), (12, 1), (12, 3), (4, 2, 0.3), (4, 3, 0.15)]
    steady = [(str(case), [steady_log(*case) for _ in range(REPEATS)]) for case in settings]
    steady.append(("(12, 3), thin at both ends", list(map(thin_at_both_ends, steady[4][1]))))
    print_table(["weeks, delay", *header[1:]], (false_alarms(*case) for case in steady))

    header = ["log", "area, robust", "area, DUASE", "area, raw", "date, robust", "date, raw"]
    directed = [(name, hist) for name, _, hist in logs if not hist.is_undirected]
    directed += [
        (f"{name}, daily", mt.histogram(log, width="1D"))
        for name, log, _ in logs
        if name == "bikes"
    ]
    print_table(header, (power(*case) for case in directed))
    dense = [case for case in directed if case[0] in ("flights", "bikes")]
    print_table(["log", f"{DATES} dates"], (dates_found(*case) for case in dense))
    stretches = ((name, mt.regimes(mt.robust_duase(hist, D)).start[1:]) for name, _, hist in logs)
    print_table(["log", "breaks"], ((name, ", ".join(map(str, at))) for name, at in stretches))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Left out")
    main(sys.argv[1])
