"""The public functions and plots whose work grows with the data, at small and large sizes."""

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
from mipp_teach import plots, race, self_exciting, studies, theory, thinning
from mipp_teach._numerics.curves import Curves, Waves

SIZES: dict[str, dict[str, Any]] = {
    "base": {"N": 200, "M": 20, "events": 200_000},
    "10 × nodes": {"N": 2000, "M": 20, "events": 2_000_000},
    "10 × bins": {"N": 200, "M": 200, "events": 2_000_000},
    "10 × layers": {"N": 200, "M": 20, "L": 40, "events": 2_000_000},
}
LARGE: dict[str, dict[str, Any]] = {
    "20,000 nodes": {"N": 20_000, "M": 50, "L": 5, "events": 10_000_000},
    "2,000 bins": {"N": 300, "M": 2000, "events": 5_000_000},
    "50 layers": {"N": 1000, "M": 20, "L": 50, "d": 10, "events": 5_000_000},
    "hubs": {"N": 5000, "M": 30, "d": 5, "events": 3_000_000, "hubs": True},
}


def with_hubs(model: mt.Model) -> mt.Model:
    """The same waves and number of events, with the k-th node's degree scaled by 1 / k."""
    sizes = 1 / np.arange(1, model.N + 1)[:, None]
    sizes /= sizes.mean()
    waves: Any = model.X
    X = Waves(sizes * waves.level, sizes * waves.amplitude, waves.frequency, waves.phase)
    scale = model.expected_events() / mt.Model(X, sizes * model.Y).expected_events()
    return mt.Model(X, scale * sizes * model.Y)


def reflected(model: mt.Model) -> mt.Model:
    """The same intensities with one dimension reflected, so that positions have both signs."""
    signs = np.r_[-1, np.ones(model.d - 1)]
    waves: Any = model.X
    X = Waves(signs * waves.level, signs * waves.amplitude, waves.frequency, waves.phase)
    return mt.Model(X, signs * model.Y)


class Network:
    """The inputs, all made before any clock starts."""

    def __init__(
        self, folder: Path, N: int, M: int, events: int, L: int = 4, d: int = 3, hubs: bool = False
    ) -> None:
        self.N, self.M, self.L, self.d = N, M, L, d
        self.model = mt.models.random_curves(N, L, d, rate=events / (N * N * L), rng=1)
        if hubs:
            self.model = with_hubs(self.model)
        self.own_model = mt.Model(lambda t: self.model.X(t), self.model.Y)
        self.events = self.model.sample_events(rng=1)
        self.table = self.events.to_frame()
        self.hist = mt.histogram(self.events, M)
        self.fit, self.pooled = mt.duase(self.hist, d), mt.pooled_duase(self.hist, d)
        self.csv, self.out = folder / f"{N}-{M}.csv", folder / "out.csv"
        pyarrow.csv.write_csv(pyarrow.table(self.table), self.csv)
        self.residuals = np.random.default_rng(1).normal(size=(M * N, d))
        self.values = pd.Series(np.arange(N, dtype=float))
        self.places = pd.DataFrame(self.residuals[:N, :2], columns=["longitude", "latitude"])
        self.view = pd.DataFrame(self.residuals[:N, :2], columns=["x", "y"])
        self.rows = self.fit.to_frame()
        self.report = mt.check(self.fit, self.events)


CALLS: dict[str, Callable[[Network], Any]] = {
    "models.random_curves": lambda n: mt.models.random_curves(n.N, n.L, n.d, rng=1),
    "models.random_blocks": lambda n: mt.models.random_blocks(n.N, n.L, n.d, rng=1),
    "models.smooth_blocks": lambda n: mt.models.smooth_blocks(n.N, n.L),
    "race.own_bursts": lambda n: race.own_bursts(n.N, n.L, n.d, rng=1),
    "Model, from a function": lambda n: mt.Model(lambda t: n.model.X(t), n.model.Y),
    "Model, with both signs": lambda n: reflected(n.model),
    "bin_averages, from a function": lambda n: n.own_model.bin_averages(n.M),
    "bin_averages, with a jump": lambda n: Curves(
        lambda t: n.model.X(t) * (1 + (t > 0.31234))[:, None, None], n.N, n.d
    ).averages(n.hist.unit_edges),
    "sample_events": lambda n: n.model.sample_events(rng=2),
    "self_exciting.sample_events": lambda n: self_exciting.sample_events(
        n.model, excitation=0.5, delay=0.001, rng=2
    ),
    "sample_histogram": lambda n: n.model.sample_histogram(n.M, rng=2),
    "read_events, DataFrame": lambda n: mt.read_events(n.table),
    "read_events, CSV": lambda n: mt.read_events(n.csv),
    "events.to_frame": lambda n: n.events.to_frame(),
    "events.active": lambda n: n.events.active(10),
    "events.undirected": lambda n: n.events.undirected(),
    "histogram": lambda n: mt.histogram(n.events, n.M),
    "hist.merged": lambda n: n.hist.merged(2),
    "duase": lambda n: mt.duase(n.hist, n.d),
    "duase, d = 20": lambda n: mt.duase(n.hist, 20),
    "pooled_duase": lambda n: mt.pooled_duase(n.hist, n.d),
    "robust_duase": lambda n: mt.robust_duase(n.hist, n.d),
    "cov_X and cov_Y, robust": lambda n: covariances(mt.robust_duase(n.hist, n.d)),
    "cov_X and cov_Y": lambda n: covariances(mt.duase(n.hist, n.d)),
    "cov_X and cov_Y, pooled": lambda n: covariances(n.pooled),
    "align": lambda n: mt.align(n.fit, n.model),
    "align, to a fit": lambda n: mt.align(n.fit, n.pooled),
    "fit.project": lambda n: n.fit.project(n.events),
    "fit.to_frame": lambda n: n.fit.to_frame(),
    "fit.to_xarray": lambda n: n.fit.to_xarray(),
    "fit.to_networkx, one bin": lambda n: n.fit.to_networkx(0),
    "write_table": lambda n: mt.write_table(n.rows, n.out),
    "write_table, 10,000 rows of Excel": lambda n: mt.write_table(
        n.rows[:10_000], n.out.with_suffix(".xlsx")
    ),
    "choose_d": lambda n: mt.choose_d(n.hist, rng=0, progress=False),
    "choose_M": lambda n: mt.choose_M(n.events, n.d, rng=0, progress=False),
    "check": lambda n: mt.check(n.fit, n.events),
    "cluster": lambda n: mt.cluster(n.fit, 5, rng=0),
    "cluster, mixture": lambda n: mt.cluster(n.fit, 5, method="mixture"),
    "cluster, ward": lambda n: mt.cluster(n.fit, 5, method="ward"),
    "cluster, paper": lambda n: mt.cluster(n.fit, 5, method="paper"),
    "tsne, of at most 5,000 nodes": lambda n: mt.tsne(
        n.fit, nodes=n.fit.nodes[:5000], rng=0, progress=False
    ),
    "unusual": lambda n: mt.unusual(n.fit),
    "choose_K": lambda n: mt.choose_K(n.fit),
    "forecast, and its top ten": lambda n: mt.forecast(n.fit, 4).top(10),
    "layer_similarity": lambda n: mt.layer_similarity(n.fit),
    "thinning.split": lambda n: thinning.split(n.hist, rng=0),
    "thinning.squared_error": lambda n: thinning.squared_error(n.fit, n.hist),
    "thinning.deviance": lambda n: thinning.deviance(n.fit, n.hist),
    "race.error": lambda n: race.error(n.fit, n.model),
    "race.duase_errors": lambda n: race.duase_errors(n.hist, n.model, M=[1, 2, 5, 10]),
    "studies.errors": lambda n: studies.errors(n.fit, n.model),
    "studies.coverage": lambda n: studies.coverage(n.fit, n.model),
    "studies.run, 4 fits": lambda n: studies.run(
        lambda: n.model, N=n.N, M=n.M, L=n.L, d=n.d, replicates=4, rng=0, progress=False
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
    "plots.trajectories, with the truth": lambda n: plots.trajectories(
        mt.align(n.fit, n.model), n.model
    ),
    "plots.trajectories, in groups": lambda n: plots.trajectories(
        n.fit, groups=np.arange(n.N) % n.d
    ),
    "plots.positions": lambda n: plots.positions(n.fit),
    "plots.activity": lambda n: plots.activity(n.fit),
    "plots.bands": lambda n: plots.bands(n.fit),
    "plots.ellipses": lambda n: plots.ellipses(n.fit),
    "plots.qq": lambda n: plots.qq(n.residuals),
    "plots.report": lambda n: plots.report(n.report),
    "plots.dendrogram": lambda n: plots.dendrogram(n.fit),
    "plots.tsne": lambda n: plots.tsne(n.view),
    "plots.unusual": lambda n: plots.unusual(n.fit),
    "changes, and its plot": lambda n: plots.changes(n.fit, mt.changes(n.fit, rng=0)),
    "mirror, and its plot": lambda n: plots.mirror(mt.mirror(n.fit)),
    "regimes, and its plot": lambda n: plots.regimes(n.fit, mt.regimes(n.fit)),
    "compare_layers, and its plot": lambda n: plots.compare_layers(mt.compare_layers(n.fit, rng=0)),
    "group_rates, and its plot": lambda n: plots.group_rates(
        mt.group_rates(n.fit, np.arange(n.N) % 5)
    ),
    "forecast, and its plot": lambda n: mt.forecast(n.fit, 4).plot(),
    "backtest, and its plot": lambda n: mt.backtest(n.hist, n.d).plot(),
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
    parser.add_argument("--large", action="store_true", help="use four large and awkward networks")
    given = parser.parse_args()
    names = [name for name in CALLS if any(word in name for word in given.words or [""])]
    plt.switch_backend("agg")
    for name in dir(mt):  # load the lazy parts now, off the clock
        getattr(mt, name)
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        sizes = LARGE if given.large else SIZES
        networks = [Network(Path(folder), **size) for size in sizes.values()]
        rows = ([name, *(measure(name, n, given.memory) for n in networks)] for name in names)
        print_table(["call", *sizes], rows)


if __name__ == "__main__":
    main()
