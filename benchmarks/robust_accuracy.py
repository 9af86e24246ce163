"""Reproduce the tables of docs/robust.md.

    python benchmarks/robust_accuracy.py FOLDER totals groups intruders held_out paper coverage

FOLDER holds the real logs, as `real_logs.py` names them.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import real_logs
from scipy.stats import chi2
from sklearn.metrics import adjusted_rand_score

import mipp_teach as mt
from mipp_teach.theory import people, race

D = 10
BUSY = 20  # events, from which a sender's expected total is judged
PSEUDO_SHARES = (0.001, 0.003, 0.01, 0.03, 0.1)  # of the pair baseline, spread by the nodes' sizes
REPLICATES = 5


def totals(folder):
    """The share of busy senders whose total is within 20%, and whether there are error bars."""
    rows = {}
    for name, events, width in real_logs.each_log(folder):
        hist = mt.histogram(events, width=width)
        robust, plain = mt.robust_duase(hist, D), mt.duase(hist, D)
        sent, expected, least = hist.sent.sum(axis=0), 0, np.inf
        for m in range(hist.M):
            counts = robust.expected(m)
            expected, least = expected + counts.sum(axis=(0, 2)), min(least, counts.min())
        found = {"expected": expected}
        for label, fit in ("robust X·Y", robust), ("DUASE X·Y", plain):
            found[label] = np.tensordot(fit.durations, fit.X, 1) @ fit.Y.sum(axis=(0, 1))
        rows[name] = {
            k: np.mean((abs(v - sent) < 0.2 * sent)[sent >= BUSY]) for k, v in found.items()
        }
        rows[name]["none negative"] = least >= 0
        rows[name]["error bars"] = all(
            np.isfinite(c).all() for c in (robust.cov_X(), robust.cov_Y())
        )
    return pd.DataFrame.from_dict(rows, orient="index")


def labelled_logs(folder):
    """The name, events and true groups of each log that has them. Teachers are not scored."""
    for name, file in ("school", "primary_school"), ("hospital", "hospital"):
        columns = ["time", "source", "target", "of_source", "of_target"]
        table = pd.read_csv(folder / f"{file}.tsv.gz", sep="\t", names=columns)
        truth = pd.concat([table.set_index(end)[f"of_{end}"] for end in ("source", "target")])
        truth = truth[truth != "Teachers"].groupby(level=0).first()
        events = mt.read_events(table[columns[:3]], unit="s")
        yield f"{name}, undirected", events.undirected(), truth
        yield f"{name}, as stored", events, truth
    cities = pd.read_csv(folder / "bay_bikes_stations.csv").groupby("station_id")["city"].first()
    yield "bikes", real_logs.bikes(folder), cities


def groups(folder):
    """The adjusted Rand index at d = 10, at worst over M; then at other d; and `choose_K`."""
    rows = {}
    for name, events, truth in labelled_logs(folder):

        def index(M, d, events=events, truth=truth):
            labels = mt.cluster(mt.robust_duase(mt.histogram(events, M), d), truth.nunique())
            return adjusted_rand_score(truth, labels.rename(int)[truth.index])

        rows[name] = {"M from 1 to 400": min(index(M, D) for M in (1, 2, 3, 5, 12, 40, 130, 400))}
        rows[name] |= {f"d = {d}": index(40, d) for d in (6, 15, 20)}
        rows[name]["true K"] = truth.nunique()
        rows[name]["choose_K"] = mt.choose_K(mt.robust_duase(mt.histogram(events, 40), D)).best
    return pd.DataFrame.from_dict(rows, orient="index")


def intruders(folder):
    """The adjusted Rand index between the groups before and after events are added."""
    rows, sizes = {}, {"flights": 6, "bikes": 5, "school": 10, "hospital": 4, "Enron": 7}
    for name, events, width in real_logs.each_log(folder):
        if name not in sizes:
            continue
        table = events.to_frame().astype({"source": str, "target": str})
        by_size = table["source"].value_counts().index
        isolated = [(f"new {k}a", f"new {k}b") for k in range(3)]
        additions = {
            "nothing": ([], 0),
            "2 isolated pairs of 112": (isolated[:2], 112),
            "3 of 5,000": (isolated, 5000),
            "1 pair with half as many again": ([(by_size[3], by_size[40])], len(table) // 2),
        }
        labels = {}
        for label, (pairs, size) in additions.items():
            added = [
                table.sample(size, random_state=0).assign(source=i, target=j) for i, j in pairs
            ]
            hist = mt.histogram(mt.read_events(pd.concat([table, *added])), width=width)
            labels[label] = mt.cluster(mt.robust_duase(hist, D), sizes[name])
        before = labels.pop("nothing")
        rows[name] = {k: adjusted_rand_score(before, v[before.index]) for k, v in labels.items()}
    return pd.DataFrame.from_dict(rows, orient="index")


def pair_baseline(train, test):
    """The deviance of each pair's share × each bin's total, with its best pull towards size."""
    pairs = train.merged(train.M).counts @ np.eye(train.L * train.N)
    by_size = np.outer(pairs.sum(axis=1) + 0.5, pairs.sum(axis=0) + 0.5)
    in_bins = train.sent.sum(axis=1) + 0.5
    rows, columns = test.counts.nonzero()
    n, (m, i) = test.counts[rows, columns], np.divmod(rows, test.N)
    scores = []
    for pull in PSEUDO_SHARES:
        shares = (1 - pull) * pairs / pairs.sum() + pull * by_size / by_size.sum()
        scores.append(
            2 * n @ np.log(n / (test.total * shares[i, columns] * in_bins[m] / in_bins.sum()))
        )
    return min(scores)


def held_out(folder):
    """The Poisson deviance for each event of a random fifth."""
    rows, more = {}, {"flights": ["1h", "6h", "7D"], "bikes": ["1h", "6h", "1D"]}
    for name, events, usual in real_logs.each_log(folder):
        for width in [usual, *more.get(name, [])]:
            train, test = mt.thinning.split(mt.histogram(events, width=width), rng=0)
            scores = {"pair baseline": pair_baseline(train, test)}
            for estimator in mt.duase, mt.pooled_duase, mt.robust_duase:
                scores[estimator.__name__] = mt.thinning.deviance(estimator(train, D), test)
            rows[name, width] = pd.Series(scores) / test.total
    return pd.DataFrame(rows).T


def paper(folder):
    """`race.error` in 120 bins, beside DUASE's at the best M for each draw."""
    rows = {}
    for family in mt.models.smooth_blocks, mt.models.stepped_blocks:
        for N in 50, 200:
            model, errors = family(N), []
            for seed in range(REPLICATES):
                hist = model.sample_histogram(120, rng=100 + seed)
                ours = [
                    race.error(fit(hist, 2), model) for fit in (mt.pooled_duase, mt.robust_duase)
                ]
                errors.append(
                    [race.duase_errors(hist, model, M=[3, 4, 6, 8, 10, 12, 20]).min(), *ours]
                )
            rows[model.name, N] = np.mean(errors, axis=0)
    return pd.DataFrame(rows, ["duase", "pooled_duase", "robust_duase"]).T


def covered(fit, model):
    """The share of the true X and Y in the 95% regions, each in the frame matched on the other."""
    on_Y, on_X = mt.align(fit, model, on="Y"), mt.align(fit, model, on="X")
    sides = (on_Y.X - model.bin_averages(fit.M), on_Y.cov_X()), (on_X.Y - model.Y, on_X.cov_Y())
    distances = [(gap[..., None, :] @ np.linalg.solve(cov, gap[..., None])) for gap, cov in sides]
    return [np.mean(distance < chi2.ppf(0.95, fit.d)) for distance in distances]


def coverage(folder):
    """The first six settings were seen during development. Do not tune anything on the rest."""
    blocks, curves, rows = mt.models.random_blocks, mt.models.random_curves, {}
    for family, N, L, d, M, rate, hubs, habits, bursts, delay in [
        (blocks, 150, 3, 2, 40, 4, 1, 1, 0.5, 0.002),
        (blocks, 300, 1, 4, 20, 2, 1.2, 0.5, 0.6, 0.001),
        (blocks, 800, 2, 3, 10, 0.2, 0.8, 2, 0.4, 0.001),
        (blocks, 80, 2, 2, 100, 30, 0.7, 2, 0.8, 0.005),
        (curves, 120, 3, 3, 30, 8, 1, 0.5, 0.5, 0.0005),
        (curves, 300, 2, 2, 4, 1, 1.5, 4, 0.7, 0.002),
        (blocks, 100, 2, 3, 12, 15, 1, 1, 0.6, 0.0002),
        (blocks, 400, 3, 2, 60, 0.5, 1.3, 1.5, 0.5, 0.004),
        (blocks, 250, 2, 5, 8, 6, 0.6, 0.7, 0.3, 0.001),
        (curves, 200, 1, 2, 50, 10, 1, 2, 0.75, 0.003),
        (curves, 500, 2, 3, 24, 1, 0.5, 0.25, 0.5, 0.001),
        (curves, 70, 4, 3, 1, 5, 0.8, 1, 0.5, 0.001),
    ]:
        found = []
        for seed in range(100, 100 + REPLICATES):
            model = people.with_hubs(family(N, L, d, rate=rate, rng=seed), hubs, rng=seed)
            events = people.sample_events(
                model, habits=habits, bursts=bursts, delay=delay, rng=seed
            )
            hist = mt.histogram(events, M)
            fit = mt.robust_duase(hist, d)
            best = race.duase_errors(hist, model).min()
            found.append([*covered(fit, model), best / race.error(fit, model)])
        rows[family.__name__, N, L, d, M, rate, hubs, habits, bursts] = np.mean(found, axis=0)
    return pd.DataFrame(rows, ["X", "Y", "error lower than DUASE's best by"]).T


if __name__ == "__main__":
    tables = {f.__name__: f for f in (totals, groups, intruders, held_out, paper, coverage)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", choices=[[], *tables], help="by default, all")
    options = parser.parse_args()
    for name in options.tables or tables:
        print(name, tables[name](options.folder).round(3).to_string(), sep="\n", flush=True)
