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
# # 9. Real flights: from events to findings
#
# In a simulation we know $d$, we know the groups, and the counts are Poisson because we made them
# so. What can we still find out, and how far can we trust it, when none of that is given?
#
# Section 5 of the paper embeds a month of the world's flights, with aircraft types as layers, and
# clusters the airports. Its data may not be passed on, so we take the same steps on the American
# flights of lesson 0. In this lesson (40 minutes) you will
#
# - choose $M$ and $d$ with no truth to go by;
# - cluster the airports, and rank their unusual days;
# - say where the model fails, and which findings survive.

# %%
import matplotlib.pyplot as plt
import numpy as np  # noqa: F401 (for the exercises)
import pandas as pd

import mipp_teach as mt

mt.plots.use_style()

flights = mt.datasets.us_flights()
airports = mt.datasets.us_airports()
daily_hist = mt.histogram(flights, width="1D")

# %% [markdown]
# ## Held-out pairs take the place of the truth
#
# Hide some pairs of airports, with every flight between them. Fit the rest, and measure the squared
# error on what was hidden. A real pattern carries over to the hidden pairs, and lowers that error.
# Noise does not, and raises it.
#
# The paper picks $d$ by eye, from the scree plot. Here are both ways.

# %% alt="Left: the held-out error falls, unevenly, until d is past 24. Right: the singular values drop twice and then slide down with no gap."
mt.choose_d(daily_hist, max_d=30, rng=0, progress=False).plot()
plt.show()

# %% [markdown]
# They disagree, and neither is wrong. Two dimensions stand clear of the rest, yet more than
# twenty help to predict. There is no floor of noise in sight: each hub has its own list of routes,
# and that takes many dimensions to describe. These data have no small true $d$, so $d$ is a choice
# of how much detail to keep. We take the paper's $d = 10$, and ask the same question of $M$.

# %% alt="The held-out error falls slowly from 1 to 56 bins, is lowest at 224, and climbs again for hourly bins."
bins = mt.choose_M(flights, d=10, target="intensities", rng=0, progress=False)
bins.plot()
plt.show()

# %% [markdown]
# Going from one bin to 28 gains little, since one day is much like the next. Most of the gain comes
# with $M = 112$, four bins a day, which tell night from morning. Bins of three hours do best, and
# hourly ones are worse again. If we wanted to predict, we would take three hours. But our questions
# are about days, so we keep 28 bins, like the paper. A held-out score informs a choice; it does not
# know what you want to ask. (Without `target=`, `choose_M` aims at accurate positions, and so gives
# the weak dimensions more say.)
#
# Why hide whole pairs? It would be simpler to toss a biased coin for each event, and hide those that
# come up heads. That is **thinning**, as in lesson 1, and it splits a Poisson process into two
# *independent* Poisson processes. But what if the counts are not Poisson?

# %%
mt.exercises.thinned_covariance


# %%
def thinned_covariance(mean, variance, p):
    return ...


mt.exercises.thinned_covariance.check(thinned_covariance)

# %% [markdown]
# So the independence is a gift of the Poisson distribution, and these counts will turn out not to be
# Poisson. Hiding whole pairs keeps each route's bursts, or its timetable, on one side of the split.
#
# ## Ten dimensions draw a blurred route map
#
# The fitted number of flights from $i$ to $j$ in layer $\ell$ on day $m$ is
# $\hat X_{mi}^\top \hat Y_{\ell j} / M$. The explorer sets it beside the real count.
#
# **Predict:** with $d = 1$, can the fit send Boston's flights to other places than Seattle's?

# %%
mt.explore.flight_map()

# %% [markdown]
# It cannot. With one dimension, every airport's map is a multiple of the same map. Raise $d$ and
# Boston's own routes appear. Move to 5 and 6 March, and the fit follows the snowstorm. The button swaps the real flights for Poisson ones, to compare. Notice too
# the squares, where the fitted number of flights is *negative*. We will come back to them.
#
# ## On these flights, the paper's recipe finds size
#
# Section 5 standardises each dimension of $\hat X$, and smooths it over five bins. Each node then
# has an $M \times d$ matrix $\check X_i$, and two nodes are $\lVert \check X_i - \check X_j \rVert_F$
# apart (the root of the summed squared differences). **Average linkage** joins the two closest groups, again and again, until $K = 6$ are left.

# %%
daily_fit = mt.duase(daily_hist, d=10)
by_paper = mt.cluster(daily_fit, K=6, method="paper")
print("sizes:", by_paper.value_counts().tolist())
print("outside the giant cluster:", ", ".join(by_paper.index[by_paper > 0]))

# %% [markdown]
# We get one giant cluster, and six large airports outside it. (On its own data the paper finds continents.) The reason is in the model. If an
# airport doubles every flight, its position doubles too. So a hub lies far from the origin, and far
# from everything else, while the many small airports huddle near zero wherever they are in the
# country. *Whom* a node flies to is in the **direction** of its position.

# %%
mt.exercises.unit_trajectories


# %%
def unit_trajectories(X):
    return ...


mt.exercises.unit_trajectories.check(unit_trajectories)

# %% [markdown]
# ## Directions find regions
#
# By default, `mt.cluster` takes out size twice. It first embeds the counts afresh with
# `mt.robust_duase`, which damps them so that the hubs do not use up all ten dimensions. It then
# describes each airport by its fitted traffic with the others, scaled to length one.
# Compare the trees that we get from positions and from directions.
# The second uses Ward's linkage, which favours groups of similar size.

# %% alt="Two dendrograms. The paper's sheds one airport at a time. That of directions splits into six branches of comparable size."
figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.4))
mt.plots.dendrogram(daily_fit, K=6, method="paper", ax=left)
left.set_title("Positions: hubs peel off")
mt.plots.dendrogram(daily_fit, K=6, method="ward", ax=right)
right.set_title("Directions: real branches")
plt.show()

# %% [markdown]
# The default then groups the directions by $k$-means, which needs no tree and so suits large
# networks too.

# %% alt="A map of airports in six clusters: the West, Texas and its neighbours, the small airports of the interior, those of the East, the large hubs scattered among those, and one off the map."
airport_clusters = mt.cluster(daily_fit, K=6)
departures = flights.to_frame().source.value_counts()
hubs = ["ORD", "ATL", "DFW", "LAX", "MSP"]
ax = mt.plots.node_map(airport_clusters, sizes=departures**0.5, names=hubs)
ax.set_title("Clusters of directions are regions and roles")
plt.show()

# %% [markdown]
# The West has a cluster, and so have the larger cities of Texas and its neighbours. Another is
# Hawaii, off the map. The rest of the country is split by role as well as by place. The large hubs
# are together, since each flies nearly everywhere. The smaller airports that feed them fall into an
# eastern cluster and an inland one. The paper likewise finds that some clusters are places and
# others are roles. The borders are not sharp, and we took six groups only because the paper does.
# `mt.choose_K` would take eight.
#
# ## t-SNE shows who is near whom
#
# A trajectory is a point in $28 \times 10$ dimensions. **t-SNE** lays such points out on a page so
# that near neighbours stay near. Trust nothing else in it: the gaps between clumps, and their
# sizes, mean little. The paper's Figure 3a colours its view by continent and by cluster. For
# continents we use bands of longitude, which the embedding never saw.

# %% alt="The same t-SNE view twice, coloured by longitude and by cluster. In both, points of one colour tend to lie together."
bands = ["far west", "west", "centre", "east"]
longitude_band = pd.cut(airports.longitude, [-180, -126, -104, -87, 0], labels=bands)
view = mt.tsne(daily_fit)

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4))
mt.plots.tsne(view, longitude_band, names=["ORD", "LAX", "DFW"], ax=left)
left.set_title("Trajectories, by place")
mt.plots.tsne(view, airport_clusters, ax=right)
right.set_title("The same, by cluster")
plt.show()

# %% [markdown]
# Figure 3b does the same for $\hat Y$, one layer at a time.

# %% alt="t-SNE views of the airports as targets of early flights and of very late ones. In both, airports of the same band of longitude tend to lie together."
figure, axes = plt.subplots(1, 2, figsize=(10, 3.8))
for ax, layer in zip(axes, ["early", "very late"], strict=True):
    mt.plots.tsne(mt.tsne(daily_fit, layer=layer), longitude_band, legend=ax is axes[1], ax=ax)
    ax.set_title(f"Targets of {layer} flights")
plt.show()

# %% [markdown]
# In every view, most airports have a nearest neighbour from their own band. But each view has its
# own arbitrary layout, so we cannot compare two layers this way. For that, take the cosine between
# their rates on the routes.

# %% alt="A four by four table of cosines. They are highest beside the diagonal, and lowest, at 0.81, between very late flights and those that are not late."
mt.plots.layer_similarity(daily_fit)
plt.show()

# %% [markdown]
# The method was not told that the layers have an order. Still, each is most like a neighbour in
# lateness, and very late flights are least like those that are early or on time.
#
# ## Unusual for whom?
#
# A hundred flights fewer is a slow day in Chicago and a shutdown in Hartford. So `mt.unusual`
# expects each node to rise and fall with the typical one, and measures the gap in units of that
# node's own noise. We ask it about departures.

# %% alt="A grid of airports by days. Eight north-eastern airports are dark red on 5 and 6 March, and Seattle on 28 February."
mt.plots.unusual(daily_fit, side="source")
plt.show()

# %% [markdown]
# The storm and the earthquake come first, with no hint from us. The storm's list has small airports
# such as Portland, Maine (PWM), and none of the ten largest. One layer alone tells of other days.

# %%
late = mt.unusual(daily_fit, top=4, layer="very late", side="source")
late[["node", "start", "observed", "expected", "fitted"]].round({"expected": 0, "fitted": 0})

# %% [markdown]
# Houston had 18 times its expected number of very late departures on 14 March. The fit has less
# than half of them: ten dimensions keep what many airports share, and smooth away much of what
# happens to one. That is why the ranking uses the counts.
#
# ## Where the model fails
#
# A Poisson count has a variance equal to its mean. Flights, though, follow a timetable.

# %%
mt.exercises.timetable_layers

# %%
mt.exercises.timetable_layers.check(...)

# %%
model_check = mt.check(daily_fit, flights)
model_check

# %% alt="Left: dispersion is far below 1 for all layers together and above 1 for very late flights. Middle: a few mid-sized airports, among them Honolulu, fit worst. Right: the misfit is about the same every day."
model_check.plot()
plt.show()

# %% [markdown]
# The Poisson assumption fails in both directions at once. A route's daily total is far too
# regular, because of the timetable. Its very late flights vary too much, because one cause delays
# many of them.
#
# The low rank fails too. The five airports that fit worst are all in Hawaii, whose flights between
# islands are a small network of their own, too light to earn one of the ten dimensions. And nearly
# two fitted intensities in five are negative. Most pairs of airports have no flights at all, and a
# smooth fit to so many zeros lands on both sides of them.
#
# So the regions, the order of the layers and the shocks stand, since each is a broad pattern that
# we can check against a map, a clock or the counts. The fitted rate of one route does not, and nor
# does an error bar that assumes Poisson counts.
#
# The report advises `mt.robust_duase`. Does that help? Let us see how many airports each fit leaves
# near the origin, and the least that it expects of any route on the first day.

# %%
for fit in daily_fit, mt.robust_duase(daily_hist, d=10):
    missed, least = len(mt.check(fit).unreached), fit.expected(0).min()
    print(f"{fit.method}: {missed} airports missed; the least expected count is {least:z.1f}")

# %% [markdown]
# It misses far fewer, and expects no negative number of flights. Lesson 12 builds that estimator
# step by step. Lesson 13 tests whether a node has changed for good, and not just for a day, and
# lesson 14 forecasts.
#
# ## What to remember
#
# - Hold out whole pairs, since thinning gives independent parts only if the events are Poisson. Real
#   data may have no true $d$, and the best $M$ for predicting need not suit your question.
# - The length of a position is a node's size, and its direction is its pattern. With hubs, cluster
#   the directions.
# - Judge what is unusual against a node's own size and noise.
# - Check the model before you believe it, and say which findings survive.
#
# Next: [10. Your data](10_your_data.ipynb).
