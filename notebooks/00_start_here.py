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
# # 0. Start here: a snowstorm in a matrix
#
# Can one matrix factorisation, told nothing of geography, calendars or weather, find all three in
# a list of flights?
#
# In ten minutes you will embed 459,183 real flights and read the result. The rest of the course
# explains why it works, and when it does not.
#
# In Jupyter, press **Shift + Enter** to run each cell in turn, or choose **Run ▸ Run All Cells**. Until you do,
# the pictures are stills and the explorer at the end has no sliders. When you come back to a saved
# lesson, Python has forgotten it, so choose **Run ▸ Run All Cells** again to wake its explorers.

# %%
import matplotlib.pyplot as plt
import pandas as pd

import mipp_teach as mt

mt.plots.use_style()

# %% [markdown]
# ## An event is who, to whom, of what kind, and when
#
# Here are four weeks of domestic flights in the United States, from the Bureau of Transportation
# Statistics.

# %%
flights = mt.datasets.us_flights()
flights.to_frame().head()

# %% [markdown]
# The airports are the **nodes** of a network. Each flight is an **event** on the **edge** from its
# *source* to its *target*, at the local time when it left. Its **layer** is the kind of event: here,
# how punctually it arrived. A network with several layers on the same nodes is called **multiplex**.
# Emails, payments and bike trips all make tables of this shape.
#
# ## Count, stack, factorise
#
# Count the flights on each edge, in each layer, on each day. That gives 28 × 4 square tables, which
# we lay out as one large matrix, days down and layers across. Then keep the ten strongest patterns
# in that matrix, by a singular value decomposition.

# %%
hist = mt.histogram(flights, width="1D")
fit = mt.duase(hist, d=10)
fit

# %% [markdown]
# That is the whole method. It is called **DUASE**, for doubly unfolded adjacency spectral embedding.
# It describes each airport by points in $d = 10$ dimensions:
#
# - `fit.X[m, i]` is airport `i` as a **source** on day `m`. It moves from day to day.
# - `fit.Y[l, j]` is airport `j` as a **target** in layer `l`. It stays put.
#
# Their dot product is the fitted rate of such flights, per 28 days. Now let us see what the points know.
#
# ## The first dimension finds the hubs
#
# Average each airport's position over the 28 days, and look at its first coordinate.

# %%
average = pd.DataFrame(fit.X.mean(axis=0), index=fit.nodes, columns=range(1, 11))
hubs = average[1].nlargest(5).index
mt.datasets.us_airports().loc[hubs, ["name", "city"]]

# %% [markdown]
# ## The second finds the regions
#
# Colour each airport by its second coordinate. We divide by the length of its position first, so
# that small airports show as clearly as large ones.

# %% alt="A map of the United States. Western airports are red, central ones white and eastern ones blue."
length = (average**2).sum(axis=1) ** 0.5
second = (average[2] / length).rename("second coordinate ÷ length")
ax = mt.plots.node_map(second, sizes=average[1], names=hubs)
ax.set_title("The second dimension runs from east to west")
plt.show()

# %% [markdown]
# The method never saw a latitude or a longitude. Airports that are near one another send flights to
# the same places, and that is enough to give them similar positions.
#
# ## Movement shows the week, a storm and an earthquake
#
# Add up a source's dot products with every target, divide by 28, and you have its fitted departures
# on one day. Before you run the cell, guess which day of the week is quietest.

# %% alt="Fitted daily departures from Boston, LaGuardia and Seattle. All dip at weekends. Seattle halves on 28 February, and the other two collapse on 5 and 6 March."
ax = mt.plots.activity(fit, ["BOS", "LGA", "SEA"])
for saturday in pd.date_range("2001-02-24", periods=4, freq="7D"):
    ax.axvspan(saturday, saturday + pd.Timedelta("1D"), color="0.92", zorder=0)
ax.text(pd.Timestamp("2001-02-28 12:00"), 100, "earthquake", ha="center")
ax.text(pd.Timestamp("2001-03-06"), 12, "snowstorm", ha="center")
ax.set_title("Two shocks break the weekly rhythm (Saturdays are shaded)")
plt.show()

# %% [markdown]
# Traffic dips on Saturdays. On 28 February the Nisqually earthquake wrecked Seattle's control
# tower, and the airport's departures halved. On 5 and 6 March a snowstorm all but closed New York's
# LaGuardia and then Boston. How far did the storm reach? Compare every airport on 5 March with its
# own median day.

# %% alt="A map of the change in fitted departures on 5 March. New York and Boston are dark red, and the rest are pale."
departures = pd.DataFrame(fit.X @ fit.Y.sum(axis=(0, 1)) / 28, fit.edges[:-1], fit.nodes)
change = (departures.loc["2001-03-05"] - departures.median()).rename("change in fitted departures")
ax = mt.plots.node_map(change, sizes=average[1], cmap="RdBu")
ax.set_title("On 5 March the north-east stands still")
plt.show()

# %% [markdown]
# We could have found the storm by counting departures, had we known to look. The embedding holds
# the hubs, the regions and the shocks in one object, on axes that all the days share. It is only an
# approximation: on routes that are never flown, its rates scatter round zero and are often negative.
# Lesson 9 looks at such faults.
#
# ## Can we trust it?
#
# With real data we never see the true positions. So we invent some, simulate events from them, and
# see whether the method gets them back. Four letters will be with us throughout:
#
# | $N$ | $M$ | $L$ | $d$ |
# | --- | --- | --- | --- |
# | nodes | bins of time | layers | dimensions |
#
# **Predict:** more bins follow the movement more finely. Will they make the dots tighter or looser?

# %%
mt.explore.recovery()

# %% [markdown]
# Drag a slider (in Jupyter, you can also type a value beside it). Each dot is an estimate, and the black crosses are the truth. Raise $N$ and both panels tighten.
# Raise $M$ and the left panel gets *looser*, since each bin has fewer events to go on, while the
# right one hardly cares. Raising $L$ helps only the left. By lesson 6 you will be able to derive all
# three effects.
#
# ## What to remember
#
# - An event is a source, a target, a layer and a time.
# - DUASE counts events in bins, stacks the counts into one matrix, and takes its SVD.
# - Each node gets a moving position $X$ as a source, and a fixed position $Y$ in each layer as a target.
#
# The course follows a paper by Joshua Corneck, Edward Cohen and Francesco Sanna Passino, *Spectral
# embedding of inhomogeneous Poisson processes on multiplex networks*, which we call "the paper". You
# do not need to have read it.
#
# Next: [1. The model](01_model.ipynb). If you came with a file of your own, go to
# [10. Your data](10_your_data.ipynb).
