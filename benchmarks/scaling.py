"""The public functions and plots whose work grows with the data, at a size and at ten times it."""

import argparse
import io
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyarrow.csv
from timing import megabytes, peak_bytes, print_machine, print_table, seconds, timed

import mipp_teach as mt
from mipp_teach import plots, studies, theory

L, D = 4, 3
SIZES = {  # N, M and the number of events
    "base": (200, 20, 200_000),
    "10 × nodes": (2000, 20, 2_000_000),
    "10 × bins": (200, 200, 2_000_000),
}


class Network:
    """The inputs, all made before any clock starts."""

    def __init__(self, N: int, M: int, events: int, folder: Path) -> None:
        self.N, self.M, self.rate = N, M, events / (N * N * L)
        self.model = mt.models.random_curves(N, L, D, rate=self.rate, rng=1)
        self.own_model = mt.Model(lambda t: self.model.X(t), self.model.Y)
        self.events = self.model.sample_events(rng=1)
        self.table = self.events.to_frame()
        self.hist = mt.histogram(self.events, M)
        self.fit, self.pooled = mt.duase(self.hist, D), mt.pooled_duase(self.hist, D)
        self.csv, self.out = folder / f"{N}-{M}.csv", folder / "out.csv"
        pyarrow.csv.write_csv(pyarrow.table(self.table), self.csv)
        self.residuals = np.random.default_rng(1).normal(size=(M * N, D))
        self.values = pd.Series(np.arange(N, dtype=float))
        self.places = pd.DataFrame(self.residuals[:N, :2], columns=["longitude", "latitude"])
        self.view: Any = None
        self.report = mt.check(self.fit, self.events)


CALLS: dict[str, Callable[[Network], Any]] = {
    "models.random_curves": lambda n: mt.models.random_curves(n.N, L, D, rng=1),
    "Model, from a function": lambda n: mt.Model(lambda t: n.model.X(t), n.model.Y),
    "bin_averages, from a function": lambda n: n.own_model.bin_averages(n.M),
    "sample_events": lambda n: n.model.sample_events(rng=2),
    "sample_histogram": lambda n: n.model.sample_histogram(n.M, rng=2),
    "read_events, DataFrame": lambda n: mt.read_events(n.table),
    "read_events, CSV": lambda n: mt.read_events(n.csv),
    "histogram": lambda n: mt.histogram(n.events, n.M),
    "duase": lambda n: mt.duase(n.hist, D),
    "duase, d = 20": lambda n: mt.duase(n.hist, 20),
    "pooled_duase": lambda n: mt.pooled_duase(n.hist, D),
    "cov_X and cov_Y": lambda n: covariances(mt.duase(n.hist, D)),
    "cov_X and cov_Y, pooled": lambda n: covariances(n.pooled),
    "align": lambda n: mt.align(n.fit, n.model),
    "write_table": lambda n: mt.write_table(n.fit.to_frame(), n.out),
    "choose_d": lambda n: mt.choose_d(n.hist, rng=0, progress=False),
    "choose_M": lambda n: mt.choose_M(n.events, D, rng=0, progress=False),
    "check": lambda n: mt.check(n.fit, n.events),
    "cluster": lambda n: mt.cluster(n.fit, 5, rng=0),
    "tsne": lambda n: setattr(n, "view", mt.tsne(n.fit, rng=0)),
    "unusual": lambda n: mt.unusual(n.fit),
    "layer_similarity": lambda n: mt.layer_similarity(n.fit),
    "studies.errors": lambda n: studies.errors(n.fit, n.model),
    "studies.coverage": lambda n: studies.coverage(n.fit, n.model),
    "studies.run, 4 fits": lambda n: studies.run(
        lambda: n.model, N=n.N, M=n.M, L=L, d=D, replicates=4, rng=0, progress=False
    ),
    "theory.clt_covariances": lambda n: theory.clt_covariances(n.model, n.M),
    "theory.predicted_errors": lambda n: theory.predicted_errors(n.model, n.M),
    "theory.studentised_residuals": lambda n: theory.studentised_residuals(n.fit, n.model),
    "theory.noise_size": lambda n: theory.noise_size(n.model, n.M),
    "theory.signal_ratio": lambda n: theory.signal_ratio(n.model, n.M),
    "theory.assumptions": lambda n: theory.assumptions(n.model, n.M),
    "theory.proof_steps": lambda n: theory.proof_steps(n.fit, n.model),
    "theory.leave_one_out": lambda n: theory.leave_one_out(n.fit, n.model, 0),
    "plots.raster": lambda n: plots.raster(n.events),
    "plots.unfolded": lambda n: plots.unfolded(n.hist),
    "plots.scree": lambda n: plots.scree(n.hist),
    "plots.trajectories": lambda n: plots.trajectories(n.fit),
    "plots.positions": lambda n: plots.positions(n.fit),
    "plots.activity": lambda n: plots.activity(n.fit),
    "plots.bands": lambda n: plots.bands(n.fit),
    "plots.ellipses": lambda n: plots.ellipses(n.fit),
    "plots.qq": lambda n: plots.qq(n.residuals),
    "plots.report": lambda n: plots.report(n.report),
    "plots.dendrogram": lambda n: plots.dendrogram(n.fit),
    "plots.tsne": lambda n: plots.tsne(n.fit if n.view is None else n.view),
    "plots.unusual": lambda n: plots.unusual(n.fit),
    "plots.layer_similarity": lambda n: plots.layer_similarity(n.fit),
    "plots.node_map": lambda n: plots.node_map(n.values, n.places),
}


def covariances(fit: mt.Embedding) -> Any:
    return fit.cov_X(), fit.cov_Y()


def measure(name: str, network: Network, memory: bool) -> str:
    def work() -> None:
        CALLS[name](network)
        if plt.get_fignums():  # a plot is not done until it is a picture
            plt.savefig(io.BytesIO(), format="png")

    try:
        return megabytes(peak_bytes(work)) if memory else seconds(timed(work)[0])
    except ValueError as refusal:
        print(f"{name}, N = {network.N}, M = {network.M}: {refusal}", file=sys.stderr)
        return "refused"
    finally:
        plt.close("all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the calls whose names hold one of these")
    parser.add_argument("--memory", action="store_true", help="give peak memory in place of time")
    given = parser.parse_args()
    names = [name for name in CALLS if any(word in name for word in given.words or [""])]
    plt.switch_backend("agg")
    for name in dir(mt):  # load the lazy parts now, off the clock
        getattr(mt, name)
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        networks = [Network(*size, Path(folder)) for size in SIZES.values()]
        rows = ([name, *(measure(name, n, given.memory) for n in networks)] for name in names)
        print_table(["call", *SIZES], rows)


if __name__ == "__main__":
    main()
