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
# # 3. DUASE: one SVD for everything
#
# Our data are now a matrix of rank $d$, buried in noise: $\hat\Lambda = \tilde X Y^\top + E$. Can we
# dig out the two factors?
#
# In this lesson (30 minutes) you will
#
# - write the estimator in four lines, and check it against the library;
# - read $d$ from a scree plot, and see what a wrong $d$ does;
# - explain why we embed all the bins at once, and not one at a time.

# %%
import matplotlib.pyplot as plt
import numpy as np

import mipp_teach as mt

mt.plots.use_style()

# %% [markdown]
# ## Signal gathers in a few directions, and noise spreads over all
#
# The **singular value decomposition** (SVD) writes any matrix as a sum of terms of rank one,
#
# $$\hat\Lambda = \sigma_1 u_1 v_1^\top + \sigma_2 u_2 v_2^\top + \cdots, \qquad \sigma_1 \ge \sigma_2 \ge \cdots \ge 0,$$
#
# where the $u_k$ are orthonormal, and so are the $v_k$. The first $d$ terms are the closest matrix of
# rank $d$, in the sense of least squares. (That is the Eckart–Young theorem.)
#
# Let us simulate a network with $d = 3$, and plot the singular values of the signal, of the noise, and
# of their sum. Such a picture is a **scree plot**, after the rubble at the foot of a cliff.

# %%
block_model = mt.models.random_blocks(N=60, L=3, d=3, rate=5, rng=0)
block_hist = block_model.sample_histogram(M=8, rng=0)
data_matrix, signal_matrix = block_hist.unfolded(), block_model.mean_unfolded(M=8)

# %% alt="The data have three large singular values, on top of the signal's, and then a flat run that matches the noise's."
fig, ax = plt.subplots(figsize=(7.5, 3.6))
ranks = np.arange(1, 16)
ax.plot(ranks, np.linalg.svdvals(data_matrix)[:15], "o", ms=9, label="data")
ax.plot(ranks, np.linalg.svdvals(signal_matrix)[:15], "x", color="black", label="signal alone")
ax.plot(
    ranks, np.linalg.svdvals(data_matrix - signal_matrix)[:15], color="0.5", label="noise alone"
)
ax.set(xlabel="rank k", ylabel="singular value", xticks=ranks)
ax.set_title("Three values form the cliff, and the rest are rubble")
ax.legend()
plt.show()

# %% [markdown]
# The noise is not small: entry by entry it is nearly as large as the signal. But it is shared among all 180
# singular values, while the signal is packed into three. Keep those three, and most of the noise goes.
#
# ## The estimator in four lines
#
# Collect the first $d$ terms as $U \Sigma V^\top$, with the $u_k$ as the columns of $U$, the $v_k$ as the
# columns of $V$, and the $\sigma_k$ on the diagonal of $\Sigma$. We want two factors, so we give half of
# $\Sigma$ to each:
#
# $$\hat X = U\,\Sigma^{1/2}, \qquad \hat Y = V\,\Sigma^{1/2}.$$
#
# This is **doubly unfolded adjacency spectral embedding**, or DUASE. Baum, Sanna Passino and Gandy
# introduced it for networks seen as snapshots, and the paper applies it to the histogram.

# %%
N, M, L, d = block_hist.N, block_hist.M, block_hist.L, 3

U, values, Vt = np.linalg.svd(data_matrix, full_matrices=False)
root = np.sqrt(values[:d])
X_by_hand = (U[:, :d] * root).reshape(M, N, d)
Y_by_hand = (Vt[:d].T * root).reshape(L, N, d)

# %% [markdown]
# The rows of $\hat\Lambda$ were pairs (bin, source), so $\hat X$ has a position for each. The columns
# were pairs (layer, target), and $\hat Y$ has a position for each of those. How much have we gained
# over the raw histogram?

# %%
fitted = np.vstack(X_by_hand) @ np.vstack(Y_by_hand).T
for name, estimate in ("histogram", data_matrix), ("DUASE", fitted):
    error = np.linalg.norm(estimate - signal_matrix) / np.linalg.norm(signal_matrix)
    print(f"{name:10} is off by {error:.0%}")

# %% [markdown]
# Counting explains the gain. The histogram estimates $MN \times LN$ = 86,400 separate numbers. DUASE
# estimates about $d\,(MN + LN)$ = 1,980, so it keeps roughly one part in 44 of the noise's variance,
# or one part in 7 of its size.
#
# Now the library. It computes only the $d$ terms that we keep, and it leaves sparse data sparse, so it
# can go far beyond `np.linalg.svd`. Flipping both $u_k$ and $v_k$ changes nothing, so two correct
# programs may differ in the sign of a dimension.

# %%
fit = mt.duase(block_hist, d=3)
signs = np.sign(np.sum(fit.Y * Y_by_hand, axis=(0, 1)))
print("same X:", np.allclose(fit.X, X_by_hand * signs, atol=1e-3))
print("same Y:", np.allclose(fit.Y, Y_by_hand * signs, atol=1e-3))

# %% [markdown]
# Now write it yourself, from the raw counts, and try not to look back.

# %%
mt.exercises.embed


# %%
def embed(counts, d):
    return ...


mt.exercises.embed.check(embed)

# %% [markdown]
# ## What does a wrong $d$ cost?
#
# With real data nobody tells us $d$. We look for the foot of the cliff. In the explorer you set the
# true dimension and the fitted one separately. The estimates are drawn on the truth's axes (lesson 4
# shows how), and only the first two dimensions are shown.

# %%
mt.exercises.too_many_dimensions

# %%
mt.exercises.too_many_dimensions.check(...)

# %%
mt.explore.duase()

# %% [markdown]
# Watch the error in the caption as you move the fitted $d$. One dimension too few is a disaster, since
# a whole direction of the signal is gone. One too many costs far less.
# So keep every dimension that clears the rubble.
#
# Then break it: set $N = 20$, $L = 1$, $M = 30$ and the true $d$ to 6. The rubble rises until there is
# no cliff to see. The weaker dimensions are still in the model, but this much data cannot show them.
# Now fitting the true $d$ is worse than fitting 3: a buried dimension brings more noise than signal.
#
# The next result gives a second way to see the estimator, and all our error bars will come from it.

# %%
mt.exercises.place_source


# %%
def place_source(row, Y):
    return ...


mt.exercises.place_source.check(place_source)

# %% [markdown]
# In words: each source's position is the least-squares fit of its row of $\hat\Lambda$ on $\hat Y$. In the
# same way, each target's is the fit of its column on $\hat X$.
#
# ## One SVD per bin invents movement
#
# Why stack the bins at all? We could embed each one alone, and play the results as a film. Let us try,
# on a network where we know what the film should show. Group 0 never moves. Group 1 fades, and group 2
# grows.


# %%
def X(t):
    groups = [[3 + 0 * t, 2 + 0 * t], [9 - 8 * t, 0 * t], [0 * t, 1 + 8 * t]]
    return np.moveaxis(groups, -1, 0).repeat(30, axis=1)


Y = np.array([[[9, 1], [1, 9], [0.5, 0.5]]]).repeat(30, axis=1)
hist = mt.Model(X, Y).sample_histogram(M=12, rng=0)

X_together = mt.duase(hist, d=2).X
bins = hist.counts.reshape(12, 1, 1, 90, 90)  # twelve histograms of one bin each
fits = [mt.duase(mt.Histogram.from_counts(12 * one), d=2) for one in bins]
X_apart = np.concatenate([fit.X for fit in fits])

# %% alt="Mean positions of three groups against the bin. With one SVD per bin, the still group drifts down and up, and the others leap past each other. With DUASE it is flat."
fig, axes = plt.subplots(1, 2, figsize=(10, 3.6), sharey=True)
for ax, positions in zip(axes, [X_apart, X_together], strict=True):
    for g, name in enumerate(["group 0: still", "group 1: fades", "group 2: grows"]):
        second = positions[:, 30 * g : 30 * (g + 1), 1].mean(axis=1)
        ax.plot(second, marker=mt.plots.MARKERS[g], label=name)
    ax.set_xlabel("bin")
axes[0].set(title="One SVD per bin", ylabel="X, dimension 2")
axes[1].set(title="One SVD of all bins")
axes[1].legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

# %% [markdown]
# On the left the still group drifts down and climbs back, and halfway through the other two leap past
# each other. None of that happened. Each SVD chose axes to suit its own bin, and the axes turned, and
# once flipped, as group 2 overtook group 1. Mending the signs by hand would remove the leap but not
# the drift.
#
# On the right the still group is flat, the fading one approaches zero, and the growing one leaves it.
# Every bin is measured against the same $\hat Y$. A position is a fixed linear function
# of the node's row of counts, so **the same behaviour gets the same position**, up to noise, in
# whichever bin it occurs. That is what lets us read movement as change. There is a second gain: $\hat Y$
# is learnt from all the events, and not from one bin's share of them.
#
# ## What to remember
#
# - DUASE is the rank-$d$ SVD of the unfolded histogram: $\hat X = U\Sigma^{1/2}$ and $\hat Y = V\Sigma^{1/2}$.
# - It works when $d$ singular values stand clear of the noise. The scree plot shows whether they do.
# - One SVD gives all bins and layers the same axes, so their positions can be compared.
#
# The same axes, yes, but are they the *true* axes? Next: [4. Alignment](04_alignment.ipynb).
