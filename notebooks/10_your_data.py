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
# This lesson needs none of the theory. Upload a file, or change one cell, and it puts nine questions to your
# log. Each gets a sentence and a picture, and "nothing found" is an answer. At the end you will have
# tables to take away. Until you give it a file, it runs on four weeks of US flights.

# %%
import textwrap

import numpy as np
import pandas as pd

import mipp_teach as mt

mt.plots.use_style()

# %% [markdown]
# ## Say where the events are
#
# The file needs a row for each event: a source, a target, a time and, if there are several kinds of
# event, a layer. It may be CSV or TSV, compressed or not, Excel, Parquet or JSON Lines. On Binder it goes to a public
# server, so keep private data on your own computer.
#
# **Either** run the next cell, upload the file, pick its columns, and choose **Run ▸ Run All Cells**.

# %%
picker = globals().get("picker") or mt.explore.FilePicker()  # running again keeps the upload
picker

# %% [markdown]
# **Or** put the file beside this notebook, and name it and its columns below. A file named there takes
# the place of any upload. The rest of the cell acts on whichever is in use.

# %%
# THE ONE CELL TO CHANGE
your_events = picker.read(
    None,  # your file, such as "my_events.csv", or one for each layer: {"calls": "calls.csv", ...}
    source="from",  # each column by its name, or by its position from 0
    target="to",
    time="when",
    layer=None,  # the column that holds the kind of event
    weight=None,  # the column of counts, if a row stands for several events
    bipartite=False,  # True if sources and targets are two kinds of thing, such as users and films
)

# To narrow the events, take the # from any of these.
# your_events = your_events.between("2001-03-01", "2001-03-15")
# your_events = your_events.top_layers(2)
# your_events = your_events.active(min_events=5)

your_survey = mt.survey(
    your_events,
    width=None,  # the length of a bin, such as "1D" or "1W"; None lets the survey choose
    K=None,  # the number of groups; None lets the survey choose
)
SAVE_AS = None  # where to save the tables, such as "results.xlsx"

# %% [markdown]
# ## What was read?
#
# **Read this answer before any other.** Is it the file that you meant? Is the number of nodes what you
# expected, and are the first and last times right?

# %% alt="The number of events in each bin, stacked by layer."
your_survey.read

# %% [markdown]
# Under the sentence is all that was done to the log, such as leaving out a mistyped year. A low first or last bin
# often means that the log covers only part of it. Names stay as typed, so `007` and `7` are two nodes. The manual's
# page on [reading](../docs/reading.md) has more options, and `picker.read` takes them all.
#
# ## What kind of network is it?
#
# A message has a direction and a meeting has none. A purchase joins two kinds of node. The picture has a row for each
# source and a column for each target. Meetings that were written down once fill just one triangle of it, and
# two kinds of node fill one corner.

# %% alt="A grid of sources by targets, shaded by the number of events of each pair."
your_survey.kind

# %% [markdown]
# ## How much of it does the fit describe?
#
# The fit gives each node a few coordinates, its *position*, so that the dot product of a source's position with
# a target's is their rate of events. It is made by `robust_duase`, which stops a few busy nodes from taking over.
# To see whether positions mean anything, the survey also hides some pairs of nodes, and tries to predict them.

# %% alt="For each source, the events that its position accounts for, against the events that it sent."
your_survey.described

# %% [markdown]
# A source far under the line keeps to a few partners of its own, and its position says little about it. Real logs
# are seldom Poisson, so expect errors above 1. `your_survey.report` has the whole check.
#
# ## Are there groups?
#
# Nodes are grouped by whom they deal with, whatever their size. Any cloud of points can be cut into pieces, so
# groups are reported only if they are clearly tighter than the pieces of a cloud that has none, and than those
# of the same log with its partners dealt out at random. A node that is cut off from the rest is in no group.

# %% alt="The grid of sources by targets, sorted by group, and beside it each group's activity through time."
your_survey.groups

# %% [markdown]
# Groups that keep to themselves, like school classes, make blocks on the diagonal. Small airports hardly fly to one
# another, so their blocks lie off it, at the hubs that they share. Can you put a name to each of your groups?
#
# ## Who changed, and when?
#
# Each node is tested for a lasting change, in how much it sends or receives and in whom it deals with. Among hundreds of
# tests some will pass by luck, and the count allows for that.

# %% alt="Three panels for the clearest change: the node's events in each bin, its position, and its partners before and after."
your_survey.changes

# %% [markdown]
# The clearest change need not be a large one. A timetable is so regular that one daily flight fewer stands out.
#
# ## Did the whole network change?
#
# Here each bin is a point, and bins that look alike lie close together. The curves are its three coordinates. The
# shading changes wherever many nodes change at once.

# %% alt="Three curves through time, with every second stretch shaded."
your_survey.regimes

# %% [markdown]
# ## Which moments stand out?
#
# A change lasts, and a spike does not. These are the bins in which a node was furthest from its usual share of events.

# %% alt="A row for each of the nodes with the most unusual bins, red where it had fewer events than usual and blue where it had more."
your_survey.unusual

# %% [markdown]
# Nobody told the survey about the weather. On the flights it finds the snowstorm of 5 and 6 March 2001 in Boston and
# New York, and the earthquake of 28 February at Seattle.
#
# ## Which layers differ?
#
# Two layers differ if they link different nodes. One that is merely a smaller copy of another does not count.

# %% alt="The distance between each two layers, and each pair of nodes' events in the two layers that are furthest apart."
your_survey.layers

# %% [markdown]
# With many events even a small difference is real, so read the distance as well as the star.
#
# ## Can it be forecast?
#
# The survey hides the last bins, forecasts each from those before it, and scores the forecast beside two simple rules:
# guess whoever is popular, or guess whoever the source chose before.

# %% alt="Bars compare five ways to forecast, by how unsure each is of the next partner. The flights have too few new partners to score."
your_survey.forecast

# %% [markdown]
# The second rule is hard to beat, and on the flights the forecast barely does. For the bins ahead, call
# `mt.forecast(your_survey.fit, steps=7)`.
#
# ## Take it away
#
# Here are the nine answers together. Set `SAVE_AS` in the cell that you changed to save them as a workbook, with a sheet
# for each result and for the positions, under your own names and times. For a large log, end it in `.parquet` or `.csv`.

# %%
if SAVE_AS:
    mt.write_table(your_survey.tables(), SAVE_AS)
    print(f"Saved the survey of {your_events.name} as {SAVE_AS}.")
your_survey

# %% [markdown]
# The answers depend on the bins. Try another `width`, and trust most what stays. To go further, pass `your_survey.fit` to
# any function of the library: the manual's page on [a first look](../docs/survey.md) says which one gave each answer.
#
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
# - Read what was read first. A wrong window or a misspelt name spoils all that follows.
# - "Nothing found" means that nothing stood out from chance, in these bins. A short log can hide a real change.
# - Judge a forecast beside a simple rule, and groups beside a cloud that has none.
# - For a log larger than memory, see the manual's page on [large data](../docs/large_data.md).
#
# Next: [11. Beyond the paper](11_beyond_the_paper.ipynb).
