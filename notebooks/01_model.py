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
# # 1. The model: an intensity is a dot product
#
# A network with 200 nodes and 3 layers has 120,000 edges, and each can be busy at its own times.
# How could we ever learn 120,000 curves from one record of events?
#
# We cannot, unless the curves have something in common. In this lesson (30 minutes) you will
#
# - simulate a Poisson process whose rate changes with time;
# - build a whole network of them from a few moving points;
# - say what $X$ and $Y$ each mean, and why they make a matrix of rank $d$.

# %%
import matplotlib.pyplot as plt
import numpy as np

import mipp_teach as mt

mt.plots.use_style()

# %% [markdown]
# ## One edge: events are rain under a curve
#
# Rescale time so that the period we observe, the **window**, runs from 0 to 1. Draw a curve
# $\lambda(t) \ge 0$. Now let rain fall evenly on the page, at one drop per unit of area on average,
# and keep the drops that land under the curve. Their horizontal positions are our events.


# %%
def sine_intensity(t):
    return 40 + 30 * np.sin(2 * np.pi * t)


def rain(rng, ceiling=70):
    drops = rng.poisson(ceiling)
    return rng.random(drops), ceiling * rng.random(drops)


# %% alt="Dots scattered over a rectangle. Those under a sine curve are green, and each drops a tick on the time axis."
t = np.linspace(0, 1, 200)
times, heights = rain(np.random.default_rng(1))
kept = heights < sine_intensity(times)

fig, ax = plt.subplots(figsize=(8, 3.4))
ax.plot(t, sine_intensity(t), color="black")
ax.scatter(times, heights, s=18, c=np.where(kept, "C2", "0.75"))
ax.eventplot(times[kept], lineoffsets=-5, linelengths=6, color="C2")
ax.set(xlabel="time t", ylabel="intensity λ(t)", title="Events crowd where the curve is high")
plt.show()

# %% [markdown]
# This is an **inhomogeneous Poisson process**, and $\lambda$ is its **intensity**, in events per
# window. Two facts define it. Counts in separate stretches of time are independent, and
#
# $$\text{number of events in } (a, b] \;\sim\; \text{Poisson}\left(\int_a^b \lambda(t)\,dt\right).$$
#
# The integral is the area under the curve. For our curve, the area over the first half of the window
# is $20 + 30/\pi \approx 29.5$. A Poisson count has its variance equal to its mean, so over many
# showers both should be near that number.

# %%
rng = np.random.default_rng(2)
showers = [rain(rng) for _ in range(20_000)]
counts = [np.sum((heights < sine_intensity(times)) & (times <= 0.5)) for times, heights in showers]
print(f"mean {np.mean(counts):.1f}, variance {np.var(counts):.1f}")

# %% [markdown]
# Keeping only some of the drops is called **thinning**, and it is how the library simulates exact
# event times.
#
# ## Two positions make an intensity
#
# Give the edge's source a position $X(t)$, a vector in $d$ dimensions that moves with time. Give its
# target a fixed position $Y$. We never observe either, so they are called **latent**. The model says
#
# $$\lambda(t) = X(t)^\top Y = \|X(t)\|\,\|Y\|\cos(\text{the angle between them}).$$
#
# In the explorer $X(t)$ swings to and fro along the pale arc.
#
# **Predict:** what will doubling the length of $Y$ do to the curve? And turning $Y$ to point along
# the middle of the arc?

# %%
mt.explore.dot_product()

# %% [markdown]
# Length sets how active a node is: doubling either vector doubles the whole curve. Direction sets
# who suits whom: the edge is busiest when the two vectors line up, which happens twice a swing once
# $Y$ points at the middle of the arc.
#
# Now break it. Turn $X$ to 150°. Beyond a right angle the dot product is negative, and no process
# has a negative rate. So not every set of positions is a model: each source must stay within 90° of
# every target.
#
# Here is the first exercise. Replace the `...` with your answer and run the cell. If you are stuck,
# change the word `check` to `hint` or `solution`, or just move on: nothing later needs it.

# %%
mt.exercises.expected_count


# %%
def expected_count(a, b, s):
    return ...


mt.exercises.expected_count.check(expected_count)

# %% [markdown]
# ## A network shares its positions
#
# Now take $N$ nodes and $L$ layers. Every edge of every layer is an independent Poisson process, and
# the one from node $i$ to node $j$ in layer $\ell$ has intensity
#
# $$\lambda_{\ell ij}(t) = X_i(t)^\top Y_{\ell j}.$$
#
# | | describes a node as a | changes with time? | changes with layer? |
# | --- | --- | --- | --- |
# | $X_i(t)$ | source | yes | no |
# | $Y_{\ell j}$ | target | no | yes |
#
# Think of the $d$ dimensions as kinds of traffic, such as business and holiday. Then $X_i(t)$ says how
# much of each kind airport $i$ is sending now, and $Y_{\ell j}$ how much of each kind ends at airport
# $j$ in layer $\ell$. The paper calls this the *multiplex inhomogeneous Poisson process dot product
# graph*, whence the name `mipp_teach`. Edges are directed, and a node may send to itself.
#
# Let us build one with three nodes and two layers. Node 0 sends the first kind of traffic, early on.
# Node 1 sends the second kind, late. Node 2 sends a little of both, steadily.


# %%
def X(t):
    early, late, steady, zero = 8 * (1 - t) ** 2, 8 * t**2, 1 + 0 * t, 0 * t
    nodes = [[early, zero], [zero, late], [steady, steady]]
    return np.moveaxis(nodes, -1, 0)  # times, nodes, dimensions


Y = [
    [[1, 1], [1, 1], [9, 1]],  # in layer 0, node 2 draws the first kind
    [[1, 1], [1, 1], [1, 9]],  # in layer 1, it draws the second
]
three_nodes = mt.Model(X, Y)
three_nodes

# %% alt="Ticks for three edges into node 2. Node 0 fires early in layer 0, node 1 late in layer 1, and node 2 steadily in both."
ax = mt.plots.raster(three_nodes.sample_events(rng=0), [(0, 2), (1, 2), (2, 2)])
ax.set_title("X decides when, and X with Y decides in which layer")
plt.show()

# %%
mt.exercises.layer_intensities


# %%
def layer_intensities(X, Y):
    return ...


mt.exercises.layer_intensities.check(layer_intensities)

# %% [markdown]
# ## When a source moves, every layer feels it
#
# The paper's main example has three **groups** of nodes. Nodes in one group share their positions,
# and as a source each group travels once round a circle. Below it has 15 nodes: 0 to 5, 6 to 11, and
# 12 to 14.
#
# **Predict:** when a group moves away from the origin, will its *rows* or its *columns* darken? In one
# layer, or in all three? Then press play.

# %%
mt.explore.network_in_time()

# %% [markdown]
# Rows darken, in all three layers together, because the layers share $X$. The layers differ in their
# columns. Look at layer 1, where the first two groups are one and the same as targets, and at layer 2,
# where the last two are.
#
# This sharing is an assumption about the world, and it can be wrong. Suppose that one airport suddenly
# becomes a popular *destination*. Its $Y$ is not allowed to move, so the model can describe that only
# by spending a further dimension, along which all the sources move together.
#
# ## All the intensities form one matrix
#
# Stack the sources as the rows of an $N \times d$ matrix $X(t)$, and the targets of all layers as the
# rows of an $LN \times d$ matrix $Y$. Then all the intensities at time $t$, with the layers side by
# side, are one product:
#
# $$\Lambda(t) = X(t)\,Y^\top.$$
#
# The next exercise is a prediction. Answer it with a letter **in quotes**: to choose option (d), make the
# cell under the question read `mt.exercises.rank_of_layers.check("d")`.

# %%
mt.exercises.rank_of_layers

# %%
mt.exercises.rank_of_layers.check(...)

# %% [markdown]
# Let us check on a model in which every node has a path of its own. The **rank** of a
# matrix is the number of independent columns it has, which is also its number of non-zero singular
# values.

# %%
own_paths = mt.models.random_curves(N=60, L=4, d=3, rng=0)
side_by_side = np.hstack(own_paths.intensity(0.3))
print("shape", side_by_side.shape, "rank", np.linalg.matrix_rank(side_by_side))

# %% [markdown]
# Every column is a mix of the $d$ columns of $X(t)$, so the rank is at most $d$. There is more. Since
# $Y$ never moves, every *row*, at every time, is a mix of the same $d$ columns of $Y$. We can pile up
# as many moments as we like, and the rank will not grow.

# %%
piled_up = np.vstack([np.hstack(own_paths.intensity(t)) for t in np.linspace(0, 1, 20)])
print("shape", piled_up.shape, "rank", np.linalg.matrix_rank(piled_up))

# %% [markdown]
# That answers the opening question. With $d = 2$ the 120,000 curves are made from 400 curves and
# 1,200 numbers, and each event tells us something about hundreds of edges besides its own.
#
# ## What to remember
#
# - A Poisson process has independent Poisson counts, whose means are areas under its intensity.
# - The model is $\lambda_{\ell ij}(t) = X_i(t)^\top Y_{\ell j}$. Sources carry time, and targets carry layers.
# - With layers across and times down, the intensities form a matrix of rank at most $d$.
#
# We never see that matrix, only events. Next: [2. The histogram](02_histogram.ipynb) estimates it.
