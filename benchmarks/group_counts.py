"""`choose_K` and `cluster` on planted teams, beside regularised spectral clustering that is told K.

python benchmarks/group_counts.py
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import eigsh
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize
from timing import print_table

import mipp_teach as mt

D, DRAWS = 10, 10
# Nodes, pairs, teams, and the share of pairs that are kept within a team.
LOGS = [
    *[
        (N, pairs, 1, 0)
        for N, pairs in [(40, 300), (75, 3000), (150, 180), (150, 600), (1500, 3000)]
    ],
    (75, 3000, 4, 0.3),
    (200, 2000, 3, 0.5),
    (200, 4000, 5, 0.6),
    (3000, 9000, 8, 0.8),
]


def planted(N: int, pairs: int, K: int, inside: float, seed: int) -> mt.Events:
    """Two layers, with hubs and habits. Node i is in team i mod K."""
    rng = np.random.default_rng(seed)
    sizes, habits = rng.lognormal(sigma=1.2, size=N), rng.lognormal(size=pairs)
    source, target = rng.choice(N, (2, pairs), p=sizes / sizes.sum())
    target = np.where(rng.random(pairs) < inside, (target - target % K + source % K) % N, target)
    rows = rng.choice(pairs, 4 * pairs, p=habits / habits.sum())
    columns = source[rows], target[rows], rng.integers(2, size=len(rows)), rng.random(len(rows))
    return mt.Events(*columns, pd.RangeIndex(N), pd.RangeIndex(2))


def spectral(events: mt.Events, K: int) -> np.ndarray:
    A = sparse.csr_array((np.ones(len(events)), (events.source, events.target)), (events.N,) * 2)
    A = (A + A.T).log1p()
    scale = sparse.diags_array((A.sum(axis=0) + A.sum() / events.N) ** -0.5)
    values, vectors = eigsh(scale @ A @ scale, D, which="LA", v0=np.ones(events.N))
    return KMeans(K, n_init=10, random_state=0).fit_predict(normalize(vectors * values))


def row(N: int, pairs: int, K: int, inside: float) -> list:
    chosen, scores = [], []
    for seed in range(100, 100 + DRAWS):
        events = planted(N, pairs, K, inside, seed)
        fit = mt.robust_duase(mt.histogram(events, 8), D)
        chosen.append(mt.choose_K(fit).best)
        ours = mt.cluster(fit, K).to_numpy()
        teams, placed = np.arange(N) % K, ours >= 0
        labels = ours, spectral(events, K)
        scores.append([adjusted_rand_score(teams[placed], each[placed]) for each in labels])
    agreement = "{:.2f} / {:.2f}".format(*np.mean(scores, axis=0)) if K > 1 else ""
    return [N, pairs, K, inside, " ".join(map(str, sorted(chosen))), agreement]


if __name__ == "__main__":
    header = ["nodes", "pairs", "teams", "inside", "choose_K", "index given K: ours / spectral"]
    print_table(header, (row(*log) for log in LOGS))
