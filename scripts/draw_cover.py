"""Draw the README's picture, docs/cover.png."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import mipp_teach as mt

if __name__ == "__main__":
    mt.plots.use_style()
    fit = mt.duase(mt.histogram(mt.datasets.us_flights(), width="1D"), d=10)
    average = fit.X.mean(axis=0)
    second = pd.Series(average[:, 1] / np.linalg.norm(average, axis=1), fit.nodes)

    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3.3), width_ratios=[1, 1])
    sizes = pd.Series(average[:, 0], fit.nodes)
    mt.plots.node_map(second, sizes=sizes, names=["SEA", "BOS"], legend=False, ax=left)
    left.set_title("One SVD of 459,183 flights finds geography,")
    mt.plots.activity(fit, ["BOS", "LGA", "SEA"], ax=right)
    right.set(title="an earthquake and a snowstorm", xlabel="", ylabel="fitted departures a day")
    right.text(pd.Timestamp("2001-02-28"), 100, "earthquake", ha="center")
    right.text(pd.Timestamp("2001-03-06"), 12, "snowstorm", ha="center")
    figure.savefig(Path(__file__).parents[1] / "docs" / "cover.png", dpi=120)
