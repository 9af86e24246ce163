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
# # 4. Alignment: what the data can and cannot tell us
#
# Suppose that we had endless data. Would DUASE give back the true positions?
#
# No, and neither would any other method. In this lesson (30 minutes) you will
#
# - say exactly what is left undetermined;
# - tell the findings that are about the network from those that are about the axes;
# - compare an estimate with the truth, without being unfair to it or flattering it.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import mipp_teach as mt

mt.plots.use_style()

# %% [markdown]
# ## A good fit can look nothing like the truth
#
# Here is the paper's model with three groups. The black crosses are the true positions, and the dots
# are what DUASE makes of 15 million events.

# %% alt="Black crosses lie on three large circles. The coloured estimates are squeezed into a small patch below them."
circles = mt.models.smooth_blocks(N=200)
circles_fit = mt.duase(circles.sample_histogram(M=10, rng=0), d=2)

ax = mt.plots.trajectories(circles_fit, circles)
ax.set(title="Has the method failed?", aspect="equal")
plt.show()

# %%
fitted = circles_fit.X.reshape(-1, 2) @ circles_fit.Y.reshape(-1, 2).T
mean = circles.mean_unfolded(10)
print(f"The intensities are off by {np.linalg.norm(fitted - mean) / np.linalg.norm(mean):.1%}.")

# %% [markdown]
# The positions are far out, and yet their dot products are right.
#
# ## The events see only the product
#
# The events depend on $X$ and $Y$ only through $XY^\top$. Double every $X$ and halve every $Y$, and no
# experiment could tell. How much more freedom is there?

# %%
mt.exercises.move_targets


# %%
def move_targets(Y, W):
    return ...


mt.exercises.move_targets.check(move_targets)

# %% [markdown]
# For any invertible $d \times d$ matrix $W$, writing $W^{-\top}$ for the transpose of its inverse,
#
# $$(XW)\,(YW^{-\top})^\top = X\,W W^{-1}\,Y^\top = XY^\top.$$
#
# Call each choice of $W$ a **frame**. There is no other freedom, provided that $\tilde X$ and $Y$ both
# have rank $d$. For if $\tilde X Y^\top = X' Y'^\top$ with $d$ columns in each factor, then $\tilde X$
# and $X'$ both span the column space of that product, so $X' = \tilde X W$ for some invertible $W$. We
# say that the positions are **identified up to an invertible matrix**.
#
# DUASE has to pick one frame. It picks the one in which $\hat X^\top \hat X = \hat Y^\top \hat Y = \Sigma$,
# which is tidy, but has no reason to be ours.
#
# **Predict:** can a change of frame alter which source is nearest to A? The hollow markers show the
# original frame. Bring the stretch back to 1, and read the caption.

# %%
mt.explore.frames()

# %% [markdown]
# The table of intensities never changes. Turning alone keeps distances and angles too. But stretching and shearing
# change both, and A's nearest neighbour changes with them.

# %%
mt.exercises.what_survives

# %%
mt.exercises.what_survives.check(...)

# %% [markdown]
# | the same in every frame | depends on the frame |
# | --- | --- |
# | every intensity | a coordinate, or its sign |
# | two nodes have equal positions | how far apart two unequal nodes are |
# | a node stays still, or returns to where it was | which of two nodes moves further |
# | one position is twice another, or a mix of others | lengths, and angles between sources |
#
# So "these airports form a group" can be a fact about the network, if it means that they share a
# position. "Dimension 2 runs from east to west", which we said in lesson 0, is a fact about DUASE's
# frame. It is a fair description of the second strongest pattern in the matrix. It is not evidence that
# a true coordinate means longitude. The same care applies to any method that uses distances, such as
# k-means.
#
# ## To compare with the truth, first change the frame
#
# In a simulation we know the truth, so we can look for the $W$ that carries the estimate onto it. That
# is **alignment**. It is a tool for judging the method, and we cannot do it with real data.
#
# The classic choice allows only rotations and reflections, and is called **orthogonal Procrustes**.

# %%
mt.exercises.best_rotation


# %%
def best_rotation(estimate, truth):
    return ...


mt.exercises.best_rotation.check(best_rotation)

# %% [markdown]
# But we have just seen that the freedom is wider than a rotation. To allow any invertible matrix, fit
# $\hat X \approx \tilde X A$ by least squares, and undo it with $W = A^{-1}$.

# %%
estimated_rows = circles_fit.X.reshape(-1, 2)
true_rows = circles.bin_averages(10).reshape(-1, 2)
A = np.linalg.lstsq(true_rows, estimated_rows)[0]
by_hand = estimated_rows @ np.linalg.inv(A)
print("same as the library:", np.allclose(by_hand, mt.align(circles_fit, circles).X.reshape(-1, 2)))

# %% alt="Three panels. Rotation leaves the estimates far too small. Adding a scale brings them close but distorted. An invertible matrix puts the group means on the crosses."
ALIGNMENTS = {
    "rotation": "Rotation only",
    "scaled_rotation": "Rotation and one scale",
    "invertible": "Invertible matrix",
}
fig, axes = plt.subplots(1, 3, figsize=(11, 3.8), sharex=True, sharey=True)
for ax, (method, title) in zip(axes, ALIGNMENTS.items(), strict=True):
    aligned = mt.align(circles_fit, circles, method)
    mt.plots.trajectories(aligned, circles, ax=ax, legend=ax is axes[-1])
    ax.set(title=title, aspect="equal")
    ax.label_outer()
plt.show()

# %% [markdown]
# A rotation cannot mend the size, which is out by a factor of about 3.3. One scale factor gets close,
# and makes a good picture. Only the invertible matrix puts the groups' means (the triangles) on the crosses.
#
# Does the difference matter? Measure the distance of the *worst* dot from its true bin average, as the
# network grows, and in the limit of no noise, where we decompose $\bar\Lambda$ itself.


# %%
def worst_errors(X_hat, model):
    X_hat, X = X_hat.reshape(-1, 2), model.bin_averages(10).reshape(-1, 2)
    gaps = {method: X_hat @ mt.alignment.matching(X_hat, X, method) - X for method in ALIGNMENTS}
    return {method: np.linalg.norm(gap, axis=1).max() for method, gap in gaps.items()}


table = {}
for N in 100, 200, 500, 1000:
    model = mt.models.smooth_blocks(N)
    table[f"N = {N}"] = worst_errors(mt.duase(model.sample_histogram(10, rng=0), 2).X, model)

model = mt.models.smooth_blocks(100)
U, values, _ = np.linalg.svd(model.mean_unfolded(10), full_matrices=False)
table["no noise"] = worst_errors(U[:, :2] * np.sqrt(values[:2]), model)
pd.DataFrame(table).round(1)

# %% [markdown]
# By the first row, the method never improves. The second row looks as good as the third at these
# sizes, but it has a floor, because one scale factor cannot undo a stretch in one direction. Only the last row
# heads for zero. The paper uses Procrustes for its pictures alone, and its theorems rightly allow an
# invertible matrix. The particular one in its proofs is `mt.align(fit, model, "paper")`.
#
# ## Regress the wrong way, and noise looks like success
#
# Why fit $\hat X \approx \tilde X A$ and invert, when we could fit $\hat X W \approx \tilde X$ directly?
# Let us break the estimate on purpose. We throw away its second dimension, put random numbers there,
# and align it both ways.

# %%
broken = estimated_rows.copy()
broken[:, 1] = np.random.default_rng(0).normal(size=len(broken))

for name, X_hat in ("real estimate", estimated_rows), ("broken estimate", broken):
    direct = X_hat @ np.linalg.lstsq(X_hat, true_rows)[0]
    inverted = X_hat @ np.linalg.inv(np.linalg.lstsq(true_rows, X_hat)[0])
    errors = [np.linalg.norm(X - true_rows) / np.linalg.norm(true_rows) for X in (direct, inverted)]
    print(f"{name:16} direct: {errors[0]:4.0%}   fitted and inverted: {errors[1]:5.0%}")

# %% [markdown]
# The direct fit gives a respectable score to an estimate that is half rubbish. It uses the truth to
# shrink away whatever is noisy, which we could never do in practice. The other way must stretch the
# estimate until it is right on average, noise and all, so a lost dimension shows.
#
# ## What to remember
#
# - $(X, Y)$ and $(XW,\ YW^{-\top})$ are the same model, for any invertible $W$.
# - Intensities, equal positions and linear relations are facts about the network. Coordinates, distances
#   and angles depend on the frame.
# - Measure errors after aligning by an invertible matrix, regressing the estimate on the truth.
#
# Next: [5. The paper's simulations](05_simulations.ipynb).
