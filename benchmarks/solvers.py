"""`duase` against other truncated SVDs: at their quickest accurate settings, and untuned."""

import json
import time
from bisect import bisect_left
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import old_peers
from scipy.sparse.linalg import svds
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits
from timing import peak_bytes, race

import mipp_teach as mt

SETTINGS = Path(__file__).with_name("peer_settings.json")
TOLERANCES = [1, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3]  # SciPy squares these
PASSES = [2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 22, 27, 33, 40]
TWO_YEARS = "2000-01-03", "2001-12-31"  # whole weeks, since `duase` would weight a short bin
UNTUNED = {"ARPACK": {}, "PROPACK": {"solver": "propack"}, "randomized_svd": {}}
Options = dict[str, Any]
Factors = tuple[np.ndarray, np.ndarray]


def random_counts(N: int, M: int, L: int, events: float, rank: int = 10) -> mt.Histogram:
    model = mt.models.random_curves(N, L, d=rank, rate=events / (N * N * L), rng=0)
    return model.sample_histogram(M, rng=0)


PROBLEMS = {  # a histogram, and d
    "dense": (lambda: mt.models.smooth_blocks(500).sample_histogram(50, rng=0), 2),
    "small": (
        lambda: mt.histogram(mt.datasets.enron_emails(), width="1W", window=TWO_YEARS),
        10,
    ),
    "sparse": (lambda: random_counts(567, 28, 10, 1e6), 10),
    "large": (lambda: random_counts(20_000, 50, 5, 1e7), 10),
    "narrow": (lambda: random_counts(12_000, 40, 4, 5e6), 8),
    "noise": (lambda: random_counts(2000, 20, 4, 2e6, rank=3), 5),
}


def ladders(d: int) -> dict[str, list[list[Options]]]:
    """The settings to try for each peer. Each inner list runs from quick to accurate."""
    return {
        "ARPACK": [
            [{"tol": tol, "ncv": ncv} for tol in TOLERANCES]
            for ncv in (2 * d + 1, 3 * d + 2, 4 * d + 4)
        ],
        "PROPACK": [
            [{"solver": "propack", "tol": tol, "maxiter": most} for tol in TOLERANCES]
            for most in (100, 300)
        ],
        "randomized_svd": [
            [
                {"n_iter": n, "n_oversamples": spare, "power_iteration_normalizer": "LU"}
                for n in PASSES
            ]
            for spare in (2, 10)
        ],
    }


def by_svd(svd: Any, A: Any, d: int, **options: Any) -> Factors:
    U, values, Vt = svd(A, d, random_state=0, **options)
    return U * np.sqrt(values), Vt.T * np.sqrt(values)


def by_peer(peer: str, A: Any, d: int, options: Options) -> Factors:
    try:
        return by_svd(randomized_svd if peer == "randomized_svd" else svds, A, d, **options)
    except np.linalg.LinAlgError:  # PROPACK ran out of steps, which counts as a wrong answer
        return np.zeros((A.shape[0], d)), np.zeros((A.shape[1], d))


def factors(fit: mt.Embedding) -> Factors:
    return fit.X.reshape(-1, fit.d), fit.Y.reshape(-1, fit.d)


def agree(answer: Factors, truth: Factors) -> bool:
    """Whether X Yᵀ is the true fit to 1e-4, and has its singular values to 1e-5."""
    answer = answer[0].astype(float), answer[1].astype(float)

    def product(a: Factors, b: Factors) -> np.ndarray:  # its trace is the fits' inner product
        return (a[0].T @ b[0]) @ (b[1].T @ a[1])

    ours, true, mixed = product(answer, answer), product(truth, truth), product(answer, truth)
    values, true_values = (np.sort(abs(np.linalg.eigvals(p))) ** 0.5 for p in (ours, true))
    close = np.trace(ours + true - 2 * mixed) <= 1e-4**2 * np.trace(true)
    return bool(close and np.allclose(values, true_values, rtol=1e-5, atol=0))


@lru_cache(maxsize=1)
def prepare(name: str) -> tuple[mt.Histogram, int, dict[str, Any], Factors]:
    """The histogram and d; Λ̂ ready for the peers in both precisions; and the true factors."""
    make, d = PROBLEMS[name]
    hist = make()
    A = hist.unfolded()
    return hist, d, {"float32": A.astype(np.float32), "float64": A}, by_svd(svds, A, d, tol=1e-4)


def compare(name: str, old: bool) -> dict[str, tuple[float, bool]]:
    """Our time and each peer's, and whether the answer was right."""
    hist, d, matrices, truth = prepare(name)
    runners, results = {"mipp_teach": lambda: factors(mt.duase(hist, d))}, {}
    for peer, (precision, options) in json.loads(SETTINGS.read_text())[name].items():
        if peer not in old_peers.VERSIONS:
            runners[peer] = partial(by_peer, peer, matrices[precision], d, options)
        elif old:
            results[peer] = old_peers.run(peer, matrices[precision], d, options)
    for peer, options in UNTUNED.items():
        runners[f"{peer}, untuned"] = partial(by_peer, peer, matrices["float64"], d, options)
    results = race(runners) | results
    return {peer: (took, agree(answer, truth)) for peer, (took, answer) in results.items()}


def memory(name: str) -> int:
    """The bytes of a sparse histogram, plus the most that `duase` adds to them."""
    hist, d, *_ = prepare(name)
    stored = hist.counts.data, hist.counts.indices, hist.counts.indptr
    return sum(array.nbytes for array in stored) + peak_bytes(lambda: mt.duase(hist, d))


def tune(name: str) -> None:
    """Save each peer's quickest setting that gives the right answer."""
    _, d, matrices, truth = prepare(name)

    def loosest(peer: str, A: Any, ladder: list[Options]) -> tuple[float, Options] | None:
        costs = {}

        def accurate(step: int) -> bool:
            start = time.process_time()  # on one thread, so that other programs matter little
            with threadpool_limits(1):
                answer = by_peer(peer, A, d, ladder[step])
            costs[step] = time.process_time() - start
            return agree(answer, truth)

        step = bisect_left(range(len(ladder)), True, key=accurate)
        return (costs[step], ladder[step]) if step < len(ladder) else None

    best = {}
    for peer, its_ladders in ladders(d).items():
        for precision, A in matrices.items():  # float64 only if float32 will not do
            if found := [fit for ladder in its_ladders if (fit := loosest(peer, A, ladder))]:
                best[peer] = precision, min(found, key=lambda fit: fit[0])[1]
                break
    # These two call ARPACK and offer no tolerance. pyemb turns its input into float64.
    best["graspologic"] = best["ARPACK"][0], {"algorithm": "truncated"}
    best["pyemb"] = "float64", {}
    saved = json.loads(SETTINGS.read_text()) | {name: best}
    SETTINGS.write_text(json.dumps(saved, indent=1) + "\n")
