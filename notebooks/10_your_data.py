# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # 10. Your data: from a file to findings
#
# You have a file of who, to whom, of what kind, and when. What does it hold, and how far can you
# trust what you see?
#
# This lesson is a template. Change one cell, or upload a file, and the rest runs. In about five
# minutes you will have an embedding, a check of it, pictures, and tables to take away. Until then it
# runs on the US flights.

# %%
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import mipp_teach as mt

mt.plots.use_style()

# %% [markdown]
# ## Say where the events are
#
# The file needs one row for each event. It may be CSV or TSV, compressed or not, Excel or Parquet.
# Put it beside this notebook, for instance by dragging it into the file browser on the left. Give each
# column by its name, or by its position from 0. Leave out `layer` if there is only one kind of event.

# %%
# THE ONE CELL TO CHANGE
file_events = mt.read_events(
    mt.datasets.us_flights_table(),  # or a path, such as "my_events.csv"
    source="origin",
    target="destination",
    layer="arrival",
    time="departed",
)

# To narrow the events, take the # from any of these.
# file_events = file_events.between("2001-03-01", "2001-03-15")
# file_events = file_events.top_layers(10)
# file_events = file_events.active(min_events=5)

WIDTH = None  # the length of a bin, such as "1D" or "1W"; None lets the data choose
MAX_D = 10  # the most dimensions that you want to work with
GROUPS = 5  # how many groups of nodes to look for
FOLDER = None  # where to save the tables, such as "results"

# %% [markdown]
# Or leave that cell alone. Run the next one, upload a file, and pick its columns. Then
# choose **Run ▸ Run All Cells**. The upload takes the place of `file_events` until you restart the kernel.
# On Binder the file goes to a public server, so keep private data on your own computer.

# %%
picker = globals().get("picker") or mt.explore.FilePicker()  # running again keeps the upload
picker

# %%
your_events = picker.events_or(file_events)
your_events

# %% [markdown]
# **Read that summary before you go on.** Is the number of nodes what you expected? Are the first and
# last times right? One mistyped year stretches the window, and leaves most of the bins empty.
#
# A row with an empty field is left out, and kept in `your_events.left_out`. Dates such as 01/02/2024 are
# never guessed: if they can be read both ways, you are asked for `dayfirst=`. Names stay as typed, so
# `007` and `7` are two nodes. The manual's page on [reading](../docs/reading.md) has the rest.
#
# Now look at some raw events. Ticks in stripes or clumps are the first sign of a timetable or of bursts.

# %% alt="A row of ticks for each of the busiest edges, with one tick for each event, coloured by layer."
mt.plots.raster(your_events.top_layers(4))
plt.show()

# %% [markdown]
# ## Choose the bins
#
# Narrow bins follow change, but each holds fewer events. `choose_M` hides some pairs of nodes,
# fits the rest with each number of bins $M$, and sees which fit best predicts the hidden events.
# It needs a dimension before we have chosen one, so we give it a small one.

# %% alt="Held-out error against the number of bins, with the best number marked."
bin_choice = mt.choose_M(your_events, d=min(3, len(your_events.nodes)), rng=0, progress=False)
bin_choice.plot()
plt.show()

# %%
fewest = min(4, bin_choice.curve.index.max())
M = bin_choice.curve.loc[fewest:].idxmin()
your_hist = mt.histogram(your_events, width=WIDTH) if WIDTH else bin_choice.histogram(M)
print(bin_choice, your_hist, sep="\n\n")

# %% [markdown]
# We take the best $M$ from 4 up, so that there is some movement to look at. If the best of all is 1, expect
# that movement to be mostly noise. And the best $M$ for prediction need not be the best for your
# question. To ask which *days* were odd, set `WIDTH = "1D"`, and the bins will run from midnight to midnight.
# Months are of unequal length, so for monthly data set `WIDTH = "1M"`.
#
# ## Choose the dimension
#
# The same test chooses $d$. A true pattern helps to predict hidden events, and noise does not.

# %% alt="Held-out error against the dimension, and the scree plot beside it."
dimension_choice = mt.choose_d(your_hist, max_d=MAX_D, rng=0, progress=False)
dimension_choice.plot()
plt.show()

# %%
your_fit = mt.duase(your_hist, d=dimension_choice.best)
dimension_choice

# %% [markdown]
# Real networks are seldom of low rank exactly, so the error often goes on falling as far as `MAX_D`.
# The embedding is then a summary that keeps the strongest patterns.
#
# ## Check the model before you believe it
#
# The model says that events arrive as Poisson processes, at rates that are dot products. The report
# measures how far your data depart from that, and says what follows.

# %%
model_check = mt.check(your_fit, your_events)
model_check

# %% alt="Three panels compare the layers, the sources and the bins with what Poisson data would give."
mt.plots.report(model_check)
plt.show()

# %% [markdown]
# Some departure is usual. It matters most for error bars and forecasts, and least for the broad
# picture that comes next.
#
# ## When is each node active?

# %% alt="The fitted number of events in each bin, for the busiest sources."
mt.plots.activity(your_fit)
plt.show()

# %% [markdown]
# A dip in just the first or the last bin often means that the log covers only part of that bin. If so,
# trim the window with `file_events.between`. If a daily rhythm drowns all else, set `WIDTH` to a day or a week.
#
# ## Which nodes are alike?
#
# `cluster` puts nodes into groups by whom they deal with and when, whatever their size. It finds `GROUPS` of them
# whether or not there are any, so try other values, and see whether you can put a name to each group.
# The table lists the busiest members. (With one bin, one layer and $d = 1$, only size is left to go by.)

# %%
node_groups = mt.cluster(your_fit, K=min(GROUPS, your_hist.N))
sizes = np.bincount(np.concatenate([your_events.source, your_events.target]), minlength=your_hist.N)
busiest_first = node_groups.iloc[np.argsort(-sizes, kind="stable")]
members = busiest_first.index.to_series().astype(str).groupby(busiest_first)
members.agg(nodes="size", busiest=lambda names: ", ".join(names.iloc[:5]))

# %% [markdown]
# t-SNE lays the nodes flat so that near neighbours stay near. The gaps between its clumps mean little.

# %% alt="A t-SNE view of the nodes, coloured by group, with the busiest of each group named."
view = mt.tsne(your_fit, of="directions", nodes=busiest_first[busiest_first >= 0].index[:1000])
mt.plots.tsne(view, node_groups, names=members.head(1).index.intersection(view.index))
plt.show()

# %% [markdown]
# ## Which layers are alike?
#
# A similarity of 1 means that one layer is a multiple of the other, and 0 that they share nothing.

# %% alt="A grid of the similarity between each pair of layers."
mt.plots.layer_similarity(your_fit)
plt.show()

# %% [markdown]
# ## What was unusual?
#
# Here are the bins in which a node sent far more or far fewer events than its usual share. Chance alone
# gives scores of 3 or 4 somewhere among thousands of bins, so look for larger ones, and for runs.

# %%
surprises = mt.unusual(your_fit, top=100)
surprises.drop(columns=["end", "fitted"]).head(8).round({"expected": 1, "score": 1})

# %% [markdown]
# On the flights, the top of the list has Boston in the snowstorm of 5 and 6 March, and some nights on
# which a hub was unusually busy. With `WIDTH = "1D"` it has the storm, and the earthquake of
# 28 February at Seattle.
#
# ## Take the tables away
#
# The tables carry your own names and times. Set `FOLDER` in the cell at the top to save them as the
# sheets of one workbook. For very long tables, change `.xlsx` to `.parquet` or `.csv`.

# %%
tables = {"positions": your_fit.to_frame(), "groups": node_groups, "unusual": surprises}
if FOLDER:
    Path(FOLDER).mkdir(parents=True, exist_ok=True)
    mt.write_table(tables, Path(FOLDER) / "results.xlsx")
for name, table in tables.items():
    print(f"{name}: {len(table):,} rows, {'saved' if FOLDER else 'not saved'}")

# %% [markdown]
# ## Two traps in real clocks
#
# Binning looks harmless, but a calendar can put a pattern into data that has none.

# %%
mt.exercises.dates_into_bins

# %%
mt.exercises.dates_into_bins.check(...)

# %% [markdown]
# Let us try it on purpose, with one pair of nodes and the same number of events on every date.

# %%
dates = np.arange("2021-04-01", "2021-05-01", dtype="datetime64[D]").repeat(1000)
steady = mt.read_events(pd.DataFrame({"source": "a", "target": "b", "time": dates}))
try:
    mt.histogram(steady, M=28)
except ValueError as refusal:
    print(textwrap.fill(str(refusal), 100))

# %% [markdown]
# The second trap is that days and months are not all of one length.

# %%
mt.exercises.rate_per_hour


# %%
def rate_per_hour(counts, edges):
    return ...


mt.exercises.rate_per_hour.check(rate_per_hour)

# %% [markdown]
# ## What to remember
#
# - Read the summary of the events first. A wrong window or a misspelt name spoils all that follows.
# - Held-out pairs can choose $M$ and $d$, but your question may call for other bins.
# - Check the model, and say in your write-up where it failed.
# - For a log larger than memory, see the manual's page on [large data](../docs/large_data.md).
#
# Next: [11. Beyond the paper](11_beyond_the_paper.ipynb).
