"""Forecasts of the last fifth of each real log, beside baselines that are tuned with hindsight.

    python benchmarks/forecast_accuracy.py FOLDER

The scores are worked out here from `expected`, and share no code with `mt.backtest`.
"""

import sys
from collections import Counter
from collections.abc import Iterator

import numpy as np
from real_logs import each_log
from scipy import sparse
from timing import print_table

import mipp_teach as mt
from mipp_teach.theory import people

D = 10
HALF_LIVES = np.append(2.0 ** np.arange(-2, 7), np.inf)
PULLS = np.logspace(-3, 4, 15)
OTHER_WIDTHS = {"flights": "6h", "school": "10min", "college": "1D", "Enron": "4W"}
MOST_BINS = 24


def forecasts(hist: mt.Histogram, at_once: bool) -> Iterator[tuple[int, int, mt.Forecast]]:
    """For each bin tested: its number, that of the first unseen bin, and the forecast."""
    first, ahead = hist.M - min(hist.M // 5, MOST_BINS), None
    for m in range(first, hist.M):
        origin = first if at_once else m
        if m == origin:
            counts, edges = hist.counts[: m * hist.N], hist.edges[: m + 1]
            fit = mt.duase(mt.Histogram(counts, edges, hist.nodes, hist.layers), D)
            ahead = mt.forecast(fit, hist.M - m if at_once else 1)
        yield m, origin, ahead


def in_top_ten(scores: np.ndarray, barred: np.ndarray, wanted: np.ndarray) -> int:
    """How many wanted cells are among the ten best of their row. Ties fall at random."""
    scores = np.where(
        barred, -1, scores * np.random.default_rng(0).uniform(1, 1 + 1e-9, barred.shape)
    )
    return int(np.take_along_axis(wanted, np.argpartition(-scores, 10)[:, :10], axis=1).sum())


def measure(hist: mt.Histogram, at_once: bool) -> Counter:
    """Sums over the bins tested. Those of the baselines have an entry for each setting."""
    N, L, sums = hist.N, hist.L, Counter()
    counts = sparse.csr_array(hist.counts)
    for m, origin, ahead in forecasts(hist, at_once):
        ages = np.arange(origin)[::-1]
        pasts = [
            sparse.kron(0.5 ** (ages[None] / h), sparse.eye_array(N), "csr") @ counts[: origin * N]
            for h in HALF_LIVES
        ]
        popular = (
            np.array([past.sum(axis=0) / past.sum() + 0.01 / (L * N) for past in pasts]) / 1.01
        )
        sources = np.flatnonzero(hist.sent[m])
        if len(sources):
            happened = counts[m * N + sources].toarray()
            expected = ahead.expected(m - origin)[:, sources].swapaxes(0, 1).reshape(-1, L * N)
            pasts = [past[sources].toarray() for past in pasts]
            sums.update(log_losses(happened, expected, pasts, popular))
            sums.update(new_partners(happened, expected, pasts[-1] > 0, popular, sources, N))
        if m < hist.M - 1:  # the log may stop early in its last bin
            totals = ahead.totals().query(f"step == {m - origin}")
            sent = hist.sent[m, hist.nodes.get_indexer(totals.node)]
            inside, busy = (totals.low <= sent) & (sent <= totals.high), totals.expected >= 1
            sums.update(nodes=len(sent), inside=inside.sum(), busy=busy.sum())
            sums.update(busy_inside=inside[busy].sum())
    return sums


def log_losses(
    happened: np.ndarray, expected: np.ndarray, pasts: list, popular: np.ndarray
) -> dict:
    i, c = happened.nonzero()
    n, pull = happened[i, c], PULLS[:, None, None]
    history = [
        -np.log((past[i, c] + pull * popular[:, c]) / (past.sum(axis=1)[i] + pull)) @ n
        for past in pasts
    ]
    shares = expected[i, c] / expected.sum(axis=1)[i]
    ours = -np.log(np.maximum(shares, 1e-12)) @ n  # a first self-loop has no chance
    return {"events": n.sum(), "ours": ours, "history": np.array(history)}


def new_partners(
    happened: np.ndarray,
    expected: np.ndarray,
    seen: np.ndarray,
    popular: np.ndarray,
    sources: np.ndarray,
    N: int,
) -> dict:
    """Hits among new pairs (a target, in any layer), and among new edges (a layer and a target)."""
    sums = {}
    for kind, columns in ("pairs", N), ("edges", happened.shape[1]):
        now, ours, before, theirs = (
            x.reshape(len(x), -1, columns).sum(axis=1) for x in (happened, expected, seen, popular)
        )
        barred = (before > 0) | (np.arange(columns) % N == sources[:, None])
        wanted = (now > 0) & ~barred
        sums[kind] = wanted.sum()
        sums[kind, "ours"] = in_top_ten(ours, barred, wanted)
        sums[kind, "popularity"] = np.array([in_top_ten(p, barred, wanted) for p in theirs])
    return sums


def row(name: str, hist: mt.Histogram, at_once: bool) -> list:
    sums = measure(hist, at_once)
    ours, history = (np.exp(np.min(sums[k]) / sums["events"]) for k in ("ours", "history"))
    found = [
        f"{sums[kind, 'ours']} / {sums[kind, 'popularity'][-1]} / "
        f"{sums[kind, 'popularity'].max()} of {sums[kind]:,}"
        for kind in ("pairs", "edges")
    ]
    covered = f"{sums['busy_inside'] / sums['busy']:.0%} ({sums['inside'] / sums['nodes']:.0%})"
    return [name, f"{history:.1f}", f"{ours:.1f}", f"{history / ours:.2f}", *found, covered]


def steady_coverage(rate: float, bursts: float, seed: int) -> float:
    """The share of totals inside their intervals, four bins ahead on a steady simulated log."""
    blocks = mt.models.random_blocks(N=200, L=2, d=3, rate=rate, rng=seed)
    X = blocks.bin_averages(1)
    model = people.with_hubs(mt.Model(lambda t: X.repeat(len(t), axis=0), blocks.Y), 1, rng=seed)
    events = people.sample_events(model, habits=1, bursts=bursts, rng=seed)
    totals = mt.forecast(mt.duase(mt.histogram(events, 16, window=(0, 0.8)), 3), 4).totals()
    sent = mt.histogram(events, 4, window=(0.8, 1)).sent.ravel()
    return float(np.mean((totals.low <= sent) & (sent <= totals.high)))


def main(folder: str) -> None:
    hists = {}
    for name, events, width in each_log(folder):
        for each in filter(None, [width, OTHER_WIDTHS.get(name)]):
            hists[f"{name}, {each}"] = mt.histogram(events, width=each)
    header = ["log, bins", "history", "forecast", "gain", "new pairs", "new edges", "covered"]
    print("New partners in the top ten: forecast / popularity / popularity at its best half-life.")
    print("Covered: totals forecast to be 1 or more (and all totals).\n")
    for at_once, title in (False, "Each bin from all before it"), (True, "All from one origin"):
        print(f"{title}:\n")
        print_table(header, (row(name, hist, at_once) for name, hist in hists.items()))

    rows = []
    for rate, bursts in (0.1, 0.5), (1, 0.5), (1, 0.8), (10, 0.8):
        covered = [steady_coverage(rate, bursts, seed) for seed in range(5)]
        rows.append([rate, bursts, f"{min(covered):.0%} to {max(covered):.0%}"])
    print_table(["rate", "bursts", "covered, over five logs"], rows)


if __name__ == "__main__":
    main(sys.argv[1])
