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
# # 2. The histogram: from events to one matrix
#
# Lesson 1 ended with a matrix of intensities that has low rank. But we observe events, and not
# intensities. How do we get from one to the other, and what does it cost?
#
# In this lesson (30 minutes) you will
#
# - estimate an intensity by counting, and derive the estimate's mean and variance;
# - choose the number of bins by trading bias against variance;
# - lay out the counts of a whole network as one matrix.

# %%
import matplotlib.pyplot as plt
import numpy as np

import mipp_teach as mt

mt.plots.use_style()

# %% [markdown]
# ## A rate is a count divided by a time
#
# Start with a network of one node and one layer, so that there is a single edge. Cut the window into
# $M$ equal **bins**, and count the events in each.


# %%
def sine_intensity(t):
    return 200 * (1 + 0.8 * np.sin(2 * np.pi * t))


one_edge = mt.Model(lambda t: sine_intensity(t).reshape(-1, 1, 1), [[[1]]])
edge_events = one_edge.sample_events(rng=0)
edge_hist = mt.histogram(edge_events, M=8)

# %% alt="Eight blue steps that follow a black sine curve, above the ticks of the events."
t = np.linspace(0, 1, 200)
fig, ax = plt.subplots(figsize=(8, 3.4))
ax.stairs(
    8 * edge_hist.counts.sum(axis=1), edge_hist.edges, fill=True, alpha=0.5, label="8 × count"
)
ax.plot(t, sine_intensity(t), color="black", label="true intensity")
ax.eventplot(edge_events.time, lineoffsets=-25, linelengths=25, linewidths=0.6, color="C2")
ax.set(xlabel="time t", ylabel="events per window", title="Scaled counts follow the intensity")
ax.legend()
plt.show()

# %% [markdown]
# We number the bins from 0, as Python does, so bin $m$ is $B_m = (m/M,\ (m+1)/M]$. If it holds $n_m$
# events, the **histogram estimator** of the intensity there is
#
# $$\hat\lambda_m = \frac{n_m}{1/M} = M\,n_m.$$

# %%
mt.exercises.estimate_intensity


# %%
def estimate_intensity(times, M):
    return ...


mt.exercises.estimate_intensity.check(estimate_intensity)

# %%
mt.exercises.twice_the_bins

# %%
mt.exercises.twice_the_bins.check(...)

# %% [markdown]
# ## The mean is the bin average, and the variance is $M$ times that
#
# Write $\bar\lambda_m = M \int_{B_m} \lambda(t)\,dt$ for the average of the intensity over the bin. The
# count $n_m$ is Poisson, and both its mean and its variance are the area $\bar\lambda_m / M$.
# Multiplying by $M$ multiplies the mean by $M$ and the variance by $M^2$:
#
# $$\mathbb E\,\hat\lambda_m = \bar\lambda_m, \qquad \operatorname{Var} \hat\lambda_m = M\,\bar\lambda_m.$$
#
# So the estimate is *not* itself Poisson. That factor $M$ is easy to drop, and in lesson 8 we shall see
# what dropping it does to an error bar. Let us make sure of it. In a network of 200 identical nodes,
# each bin gives us 40,000 independent copies of the estimate.

# %%
ones = np.ones((200, 1))
copies = mt.Model(lambda t: sine_intensity(t)[:, None, None] * ones, [ones])
print(" M  bin average   mean   variance ÷ bin average")
for M in 2, 8, 32:
    first_bin = copies.sample_histogram(M, rng=0).unfolded()[:200]
    average = copies.bin_averages(M)[0, 0, 0]
    print(f"{M:2} {average:10.0f} {first_bin.mean():8.0f} {first_bin.var() / average:10.1f}")

# %% [markdown]
# ## Wide bins blur, and narrow bins shake
#
# The estimate aims at the bin average $\bar\lambda_m$, while we want $\lambda(t)$. The gap between
# the two is the **bias**. The scatter about the bin average is the **variance**. Squared errors add, so
# averaging over the window gives
#
# $$\text{mean squared error} \;=\; \underbrace{M\,r}_{\text{variance}} \;+\;
# \underbrace{\textstyle\sum_m \int_{B_m} \big(\lambda(t) - \bar\lambda_m\big)^2\,dt}_{\text{squared bias}},$$
#
# where the *rate* $r$ is the mean of $\lambda$, which is also the expected number of events.
#
# **Predict:** if the rate goes up eightfold, by what factor will the best $M$ go up? Try it from 400
# to 3,200.

# %%
mt.explore.bias_and_variance()

# %% [markdown]
# Press **Fresh data** a few times with $M = 4$, and then with $M = 60$. With few bins the steps hardly
# move, but they have the wrong shape. With many they are right on average and wrong every time. The
# black curve on the right is the sum of the two errors. (Its dip at $M = 2$ is luck: two bins happen to
# match the two halves of a sine.)
#
# Eight times the data only about doubles the best $M$, from 9 to 19. To see why, treat $\lambda$ as a straight line of
# slope $s$ within one narrow bin. Its values are then spread evenly over a range $s/M$, and an even
# spread has variance $(s/M)^2/12$. So the squared bias is about $S/(12M^2)$, where $S$ is the mean of
# the squared slope.

# %%
mt.exercises.best_bins


# %%
def best_bins(r, S):
    return ...


mt.exercises.best_bins.check(best_bins)

# %% [markdown]
# Multiplying the whole intensity by 8 multiplies $r$ by 8 and $S$ by 64. Put that into your formula,
# and you have the doubling.
#
# ## Unfold twice: bins down, layers across
#
# A network gives a count for every bin $m$, layer $\ell$, source $i$ and target $j$: an array with four
# axes. The SVD wants two. So we merge time with the source, since $X$ depends on those, and layer with
# the target, since $Y$ depends on those:
#
# $$\hat\Lambda = \begin{bmatrix}
# \hat\Lambda^{(0,\,0)} & \cdots & \hat\Lambda^{(0,\,L-1)} \\
# \vdots & & \vdots \\
# \hat\Lambda^{(M-1,\,0)} & \cdots & \hat\Lambda^{(M-1,\,L-1)}
# \end{bmatrix}.$$
#
# Each block is the $N \times N$ table of estimates for one bin and one layer. This is the **double
# unfolding**, and it has $MN$ rows and $LN$ columns.
#
# **Predict:** with $N = 4$ nodes, which row and column hold the events from node 2 to node 0, in layer
# 1, during bin 2? Then go and look.

# %%
mt.explore.unfolding()

# %% [markdown]
# They are in row $mN + i = 10$ and column $\ell N + j = 4$. Moving four rows down keeps the edge and
# advances one bin. Moving four columns across keeps the edge and changes the layer.

# %%
mt.exercises.unfold


# %%
def unfold(counts):
    return ...


mt.exercises.unfold.check(unfold)

# %% [markdown]
# ## Binning keeps the low rank
#
# Averaging is linear and $Y$ does not move, so the bin average of $X_i(t)^\top Y_{\ell j}$ is the bin
# average of $X_i(t)$, dotted with $Y_{\ell j}$. Stack those averaged positions in an $MN \times d$
# matrix $\tilde X$. Then the mean of the whole unfolded histogram is
#
# $$\bar\Lambda = \mathbb E\,\hat\Lambda = \tilde X\,Y^\top,$$
#
# which has rank at most $d$, however coarse the bins. Here are the data and their mean, for the three
# groups of lesson 1.

# %% alt="Two matrices of six by three blocks with the same pattern. The left one is grainy and the right one is smooth."
three_groups = mt.models.smooth_blocks(N=20)
hist = three_groups.sample_histogram(M=6, rng=0)
mean = three_groups.mean_unfolded(6)

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 5), sharey=True)
image = mt.plots.unfolded(hist, ax=left, colourbar=False).images[0]
right.imshow(mean, norm=image.norm, extent=image.get_extent(), aspect="auto")
right.set(title=r"Its mean $\bar\Lambda$, of rank 2", xticks=[10, 30, 50], xticklabels=[0, 1, 2])
right.set_xlabel("layer")
left.set_title(r"The data $\hat\Lambda$")
fig.colorbar(image, ax=right, label="intensity (events per window)")
plt.show()

# %% [markdown]
# The order of the axes matters. Let us break it, by pairing time with the *target* and layer with the
# *source*. The numbers are the same, but they no longer split into a factor for the rows and a factor
# for the columns.

# %%
own_paths = mt.models.random_curves(N=30, L=4, d=2, rng=0)
blocks = np.einsum("mid,ljd->mlij", own_paths.bin_averages(6), own_paths.Y)
right_way = np.block([[block for block in row] for row in blocks])
wrong_way = np.block([[block.T for block in row] for row in blocks])
print("rank as unfolded:", np.linalg.matrix_rank(right_way))
print("rank with every block transposed:", np.linalg.matrix_rank(wrong_way))

# %% [markdown]
# ## What to remember
#
# - The histogram estimate is $M$ times the count. Its mean is $\bar\lambda$, and its variance is $M\bar\lambda$.
# - For a smooth intensity, the squared bias falls as $1/M^2$ while the variance rises as $M$.
# - Unfolded with bins down and layers across, the data are a rank-$d$ matrix $\tilde X Y^\top$ plus
#   independent noise.
#
# Next: [3. DUASE](03_duase.ipynb) separates the two.
