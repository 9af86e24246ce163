"""Whole tasks, against the best short programs that we could write without this library."""

import io
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import svds
from solvers import agree, by_svd, factors
from timing import race

import mipp_teach as mt
from mipp_teach.explore import clouds
from mipp_teach.plots.embeddings import draw_cloud
from mipp_teach.plots.style import RC, legend_above

Results = dict[str, tuple[float, bool]]  # each runner's time, and whether it was right


def by_hand(table: pd.DataFrame, d: int, tol: float, dtype: type) -> tuple[Any, ...]:
    """Daily bins and DUASE, in pandas and SciPy. It checks nothing."""
    ends, nodes = pd.factorize(pd.concat([table.source, table.target]), sort=True)
    layer, layers = pd.factorize(table.layer, sort=True)
    day = table.time.to_numpy().astype("datetime64[D]").view(np.int64)
    day -= day.min()
    n, N, M = len(table), len(nodes), day.max() + 1
    cells = (day * N + ends[:n]).astype(np.int32), (layer * N + ends[n:]).astype(np.int32)
    A = sparse.csr_array((np.full(n, M, dtype), cells), shape=(M * N, len(layers) * N))
    return by_svd(svds, A, d, solver="propack", tol=tol, maxiter=100), nodes, layers


def from_table(table: pd.DataFrame, d: int) -> Results:
    truth, nodes, layers = by_hand(table, d, 1e-6, np.float64)
    settings = product([np.float32, np.float64], [0.3, 0.1, 0.03, 0.01, 1e-3])
    dtype, tol = next((t, tol) for t, tol in settings if agree(by_hand(table, d, tol, t)[0], truth))
    results = race(
        {
            "mipp_teach": lambda: mt.duase(mt.histogram(mt.read_events(table), width="1D"), d),
            "pandas and PROPACK": lambda: by_hand(table, d, tol, dtype)[0],
        }
    )
    took, fit = results["mipp_teach"]
    i, l = fit.nodes.get_indexer(nodes), fit.layers.get_indexer(layers)
    results["mipp_teach"] = took, factors(replace(fit, X=fit.X[:, i], Y=fit.Y[l][:, i]))
    return {name: (took, agree(answer, truth)) for name, (took, answer) in results.items()}


def flights() -> Results:
    table = mt.datasets.us_flights().to_frame()
    return from_table(table.astype(dict.fromkeys(["source", "target", "layer"], str)), d=5)


def log() -> Results:
    """Five million events among 2,000 named nodes in 5 layers, over 30 days, in order of time."""
    events = mt.models.random_curves(2000, 5, d=5, rate=0.25, rng=0).sample_events(rng=0)
    names = pd.array([f"station {i}" for i in range(2000)], dtype=str)
    table = pd.DataFrame({"source": names[events.source], "target": names[events.target]})
    table["layer"] = pd.array(["bus", "ferry", "rail", "taxi", "tram"], dtype=str)[events.layer]
    table["time"] = np.datetime64("2024-04-01") + (events.time * 30 * 86400).astype("m8[s]")
    return from_table(table, d=5)


def slider() -> Results:
    """Lesson 0's explorer. Both sides draw the same counts with our sampler, and the same marks."""
    explorer, captions = mt.explore.recovery(), {"mipp_teach": {}, "interact and svds": {}}
    like = mt.duase(clouds.simulated(100, 8, 3, 2, 0)[1], 2)

    def plain(N: int) -> None:
        model, hist = clouds.simulated(N, 8, 3, 2, 0)
        X, Y = by_svd(svds, hist.unfolded(), 2, tol=0.01)
        fit = replace(like, X=X.reshape(8, N, 2), Y=Y.reshape(3, N, 2), histogram=hist)
        fit, truth = mt.align(fit, model), model.bin_averages(8)
        with plt.rc_context(RC):
            figure, axes = plt.subplots(1, 2, figsize=(9.5, 4), dpi=100, layout="constrained")
            for ax, title in zip(axes, ["Sources X, in every bin", "Targets Y"], strict=True):
                ax.set(title=title, xlabel="dimension 1", ylabel="dimension 2")
            legend_above(figure, clouds.cloud_keys())
            clouds.hold_still(axes, 2)
            draw_cloud(axes[0], fit.X, truth, model.groups)
            draw_cloud(axes[1], fit.Y[:1], model.Y[:1], model.groups)
            error = f"{np.linalg.norm(fit.X - truth) / np.linalg.norm(truth):.1%} for X"
            figure.supxlabel(error)
            figure.savefig(io.BytesIO(), format="png", dpi=100)
            plt.close(figure)
        captions["interact and svds"][N] = error

    def ours(N: int) -> None:
        explorer.controls["N"].value = N
        captions["mipp_teach"][N] = explorer.caption

    def theirs(N: int) -> None:
        interactive.children[0].value = N

    def three_moves(move: Any) -> None:  # more settings than the explorer's cache holds
        for N in 80, 120, 100:
            move(N)

    # Outside a kernel, `interact` prints control codes.
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        interactive = ipywidgets.interactive(plain, N=(20, 300, 20))
        results = race(
            {
                name: partial(three_moves, move)
                for name, move in zip(captions, (ours, theirs), strict=True)
            }
        )
    said, expected = captions.values()
    same = all(expected[N] in caption for N, caption in said.items())
    return {name: (took / 3, same) for name, (took, _) in results.items()}


def study() -> Results:
    """The error of X̂ in the model of section 4.1, from ten draws at each of six sizes."""
    sizes, draws = {"N": [100, 200, 400], "M": [10, 25]}, 10

    def plain() -> np.ndarray:
        rng, errors = np.random.default_rng(0), []
        for N, M in product(*sizes.values()):
            model = mt.models.smooth_blocks(N)
            truth, means = model.bin_averages(M).reshape(-1, 2), model.mean_unfolded(M) / M
            for _ in range(draws):
                X, _ = by_svd(svds, rng.poisson(means) * float(M), 2, tol=0.01)
                X = X @ np.linalg.inv(np.linalg.lstsq(truth, X)[0])
                errors.append(np.sqrt(np.sum((X - truth) ** 2) / len(X)))
        return np.array(errors)

    def ours() -> np.ndarray:
        family = mt.models.smooth_blocks
        table = mt.studies.run(family, **sizes, replicates=draws, rng=0, progress=False)
        return table.variance_rms.to_numpy()

    results = race({"mipp_teach": ours, "a loop over draws and svds": plain})
    # The two make different draws, so their means can agree only within the Monte Carlo error.
    a, b = (errors.reshape(-1, draws) for _, errors in results.values())
    error = np.sqrt((a.var(axis=1, ddof=1) + b.var(axis=1, ddof=1)) / draws)
    same = bool((abs(a.mean(axis=1) - b.mean(axis=1)) < 4 * error).all())
    return {name: (took, same) for name, (took, _) in results.items()}


def start_up() -> Results:
    """A new interpreter, from its start to its exit."""
    command = [sys.executable, "-c", "from mipp_teach import duase, histogram, read_events"]
    took, done = race({"mipp_teach": lambda: subprocess.run(command)})["mipp_teach"]
    return {"mipp_teach": (took, done.returncode == 0)}
