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
# # 5. The paper's simulations: where it works, and where it fails
#
# We have a model, an estimator and a fair way to compare the two. How many nodes does the method need,
# and how many bins can it bear?
#
# In this lesson (30 minutes) you will
#
# - remake the paper's Figures 1a, 1b, 2a and 2b, at its own settings;
# - explain its one poor panel, by comparing two numbers;
# - work out what a sudden jump costs.

# %%
import matplotlib.pyplot as plt
import numpy as np

import mipp_teach as mt

mt.plots.use_style()

# %% [markdown]
# ## Three groups go round three circles
#
# Section 4.1 of the paper has $d = 2$ and $L = 3$. Its groups hold 40%, 40% and 20% of the nodes. As a
# source, group $g = 0, 1, 2$ goes once round a circle of radius $R = 5(g + 1)$:
#
# $$X(t) = \big(2R + 1 + R\sin\theta,\ \ 2R + 1 + R\cos\theta\big), \qquad \theta = 2\pi t + (g + 1)\pi.$$
#
# As a target, each group has one fixed point in each layer. (The paper counts groups and layers from 1,
# so its layers 2 and 3 are our layers 1 and 2.)

# %%
mt.models.smooth_blocks(N=500)

# %% [markdown]
# That is too many events to hold comfortably. But DUASE needs only their counts, which are independent
# Poisson variables, so `sample_histogram` draws those directly.
#
# The paper aligns its pictures by Procrustes. We add one scale factor, without which the estimates would
# be a third of the size of the truth (lesson 4).


# %%
def draw_panel(ax, model, M, legend=False):
    fit = mt.duase(model.sample_histogram(M, rng=0), d=2)
    mt.plots.trajectories(mt.align(fit, model, "scaled_rotation"), model, ax=ax, legend=legend)
    ax.set(title=f"N = {model.N}, M = {M}", xlim=(-5, 62), ylim=(-5, 62), aspect="equal")
    ax.label_outer()


# %% [markdown]
# ## More nodes help, and more bins hurt
#
# **Predict:** of nine panels, with $N$ = 100, 200, 500 and $M$ = 10, 25, 50, which will be the worst?

# %% alt="Nine panels of estimates round three circles. The clouds tighten as N grows and spread as M grows. At N = 100 and M = 50 the group means miss the circles."
fig, axes = plt.subplots(3, 3, figsize=(10, 8.8))
for row, N in zip(axes, (100, 200, 500), strict=True):
    for ax, M in zip(row, (10, 25, 50), strict=True):
        draw_panel(ax, mt.models.smooth_blocks(N), M, legend=ax is axes[0, -1])
fig.suptitle("Figure 1a: how well is X recovered?")
plt.show()

# %% [markdown]
# Read down a column, and the clouds tighten: a source is located by its events to all $LN$ targets, so
# more nodes mean more evidence about each. Read along a row, and they spread, because each bin has fewer
# events.
#
# The clouds are long and thin. All the targets of this model lie near the diagonal, so the data say much
# about the *sum* of a source's two coordinates and little about their *difference*.
#
# ## Each layer has its own picture of the targets
#
# In layer 1 the first two groups have the same position as targets. In layer 2 the last two have.

# %%
mt.exercises.merged_groups

# %%
mt.exercises.merged_groups.check(...)

# %% alt="Estimates of Y for three layers and three sizes. Layer 0 has three clouds. In layer 1 blue and orange coincide, and in layer 2 orange and green do."
fig, axes = plt.subplots(3, 3, figsize=(10, 7.5), sharex=True, sharey=True)
for row, N in zip(axes, (100, 200, 500), strict=True):
    model = mt.models.smooth_blocks(N)
    fit = mt.duase(model.sample_histogram(M=10, rng=0), d=2)
    aligned = mt.align(fit, model, "scaled_rotation", on="Y")
    mt.plots.positions(aligned, model, ax=row, legend=N == 100)
    for ax in row:
        ax.set_title(f"N = {N}, {ax.get_title()}")
        ax.label_outer()
fig.suptitle("Figure 1b: how well is Y recovered, with M = 10?")
plt.show()

# %% [markdown]
# There are three clouds in layer 0, and two in each of the others. Equal positions are equal in every
# frame, so this is a finding that we could make with no truth to align to.
#
# ## The poor panel has lost a dimension
#
# Go back to $N = 100$, $M = 50$ in Figure 1a. The dots are not merely scattered. The *triangles*, each
# the mean of 20 or 40 nodes, have left their circles, so averaging will not save us. Something else has
# gone wrong, and the scree plot shows what.

# %% alt="Two scree plots. At N = 200 and M = 10 the second singular value stands above the rest. At N = 100 and M = 50 the true second value lies far below the flat run of noise."
fig, axes = plt.subplots(1, 2, figsize=(10, 3.6), sharey=True)
for ax, (N, M) in zip(axes, [(200, 10), (100, 50)], strict=True):
    model = mt.models.smooth_blocks(N)
    mt.plots.scree(model.sample_histogram(M, rng=0), d=2, count=8, ax=ax)
    ax.plot([1, 2], model.singular_values(M), "x", color="black", ms=9, label="without noise")
    ax.set_title(f"N = {N}, M = {M}")
axes[1].legend()
fig.suptitle("Does the second dimension stand above the noise?")
plt.show()

# %% [markdown]
# The second dimension of this model is about 40 times weaker than the first. On the left it clears the
# noise. On the right it is below it, so the second pattern that the SVD finds is mostly noise. We can
# foresee this without simulating.

# %%
mt.exercises.noise_size


# %%
def noise_size(mean, M):
    return ...


mt.exercises.noise_size.check(noise_size)

# %% [markdown]
# Divide the weakest true singular value, $\sigma_d(\bar\Lambda)$, by that size of the noise. We call the
# result the **signal ratio**.

# %%
print("        M = 10    25    50")
for N in 100, 200, 500:
    ratios = [mt.theory.signal_ratio(mt.models.smooth_blocks(N), M) for M in (10, 25, 50)]
    print(f"N = {N} ", *(f"{ratio:5.2f}" for ratio in ratios))

# %% [markdown]
# Lay this table over Figure 1a. Above 1 the triangles trace clean loops. (They are a little narrower
# than the circles, since one scale factor cannot undo a stretch.) Below 1 they grow ragged, and near
# one half the loops have all but collapsed. Lesson 7 looks at this collapse in detail.
#
# ## Jumps do no harm outside their own bin
#
# Section 4.2 adds three jumps to the second coordinate, at $t = 1/4$, $1/2$ and $3/4$. The paper's
# theory asks for smooth paths, so this is a test outside its guarantees.

# %% alt="The true stepped paths: in the plane each circle is broken into four arcs, and against time the second coordinate jumps three times."
stepped_model = mt.models.stepped_blocks(N=5)  # nodes 0, 2 and 4 stand for the three groups
fig, (plane, line) = plt.subplots(1, 2, figsize=(10, 3.8), width_ratios=[2, 3], sharey=True)
for start in 0, 0.25, 0.5, 0.75:
    t = start + np.linspace(1e-9, 0.25, 50)
    for g, path in enumerate(stepped_model.X(t)[:, [0, 2, 4]].swapaxes(0, 1)):
        plane.plot(*path.T, color=f"C{g}")
        line.plot(t, path[:, 1], color=f"C{g}", label=f"group {g}" if start == 0 else None)
plane.set(xlabel="X, dimension 1", ylabel="X, dimension 2", aspect="equal")
line.set_xlabel("time t")
line.legend(loc="upper left", bbox_to_anchor=(1, 1))
fig.suptitle("Figure 2a: the true paths, with jumps")
plt.show()

# %% alt="Estimates for the stepped model at three sizes. At N = 100 the arcs are lost. At N = 250 and 500 the group means follow them."
fig, axes = plt.subplots(1, 3, figsize=(11, 4.1))
for ax, N in zip(axes, (100, 250, 500), strict=True):
    draw_panel(ax, mt.models.stepped_blocks(N), M=50, legend=N == 500)
fig.suptitle("Figure 2b: is X recovered across the jumps?")
plt.show()

# %% [markdown]
# The story is the same as before: $N = 100$ is too small for 50 bins, and the larger networks follow the
# broken arcs. This should not surprise us. DUASE never uses the order of the bins, so it cannot tell a
# smooth path from a rough one. It estimates bin averages, and smoothness matters only when we ask how
# near a bin average is to $X(t)$.

# %%
mt.exercises.jump_bias


# %%
def jump_bias(p, J):
    return ...


mt.exercises.jump_bias.check(jump_bias)

# %% [markdown]
# **Predict:** for the stepped model, which will follow the truth more faithfully, 12 bins or 14? Choose
# **stepped**, and the **invertible matrix**, so that the alignment does not narrow the loops.
# Compare 12 and 14 near $t = 3/4$, and press play to watch the groups travel. (The second
# estimator in the menu is the subject of lesson 11.)

# %%
mt.explore.simulations()

# %% [markdown]
# With 12 bins every jump falls on a boundary and costs nothing. With 14, two of the jumps fall in the
# middle of a bin, and the estimate there sits halfway up the step, where the group never was. The caption
# does not notice, since it measures against the bin averages. Here is the largest gap between those and
# the path itself, with no noise at all.

# %%
t = (np.arange(4800) + 0.5) / 4800
for M in 12, 14, 48, 50, 202:
    gaps = stepped_model.bin_averages(M)[(t * M).astype(int)] - stepped_model.X(t)
    print(f"M = {M:3}: worst bias {np.linalg.norm(gaps, axis=-1).max():.1f}")

# %% [markdown]
# When 4 divides $M$, the bias shrinks as the bins do. Otherwise it never falls below 7.5, half the largest
# jump. Narrower bins only shorten the time for which we are wrong.
#
# ## What to remember
#
# - The error falls as $N$ grows, and its noisy part rises with $M$.
# - A dimension is lost when its singular value sinks well below the noise. The signal ratio tells you how
#   near you are.
# - A jump spoils only the bin that it falls in.
#
# Next: [6. Rates](06_rates.ipynb) puts numbers on "falls" and "rises".
