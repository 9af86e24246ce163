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
# # 8. The central limit theorem: error bars for positions
#
# A node's estimate moves between one bin and the next. Did the node move, or is that noise?
#
# In this lesson (40 minutes) you will
#
# - derive the covariance of an estimated position, from least squares;
# - test a limit theorem by simulation, and mend the paper's statement of it;
# - put error bars on an embedding without knowing the truth.
#
# `FULL = True` runs the paper's own sizes, with more replicates, and takes about a minute.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import mipp_teach as mt

FULL = False

mt.plots.use_style()

# %% [markdown]
# ## One node's errors fill an ellipse
#
# Simulate the same network many times. Each time, embed it, align it, and note the error of one node.
#
# **Predict:** will the errors make a round cloud? Will it be the same for every node? Press the button a few
# times, and then change the node.

# %%
mt.explore.pile_up()

# %% [markdown]
# The cloud is an ellipse, and each node has its own. The black curve was drawn before any simulation, and it
# holds about 95% of the points. More bins swell it for $X$, and hardly change it for $Y$. The dashed curve
# is the paper's formula as printed, which we shall correct shortly.
#
# ## The ellipse comes from least squares
#
# Lesson 3 showed that a row of $\hat X$ is the least-squares fit of a row of $\hat\Lambda$ on $\hat Y$. Lesson 7
# showed that using $Y$ in its place changes little. So, to first order,
#
# $$\hat x - \tilde x \;\approx\; (Y^\top Y)^{-1} \sum_j e_j\, y_j ,$$
#
# where the $e_j$ are the $NL$ noise terms in that row. They are independent, and none dominates. By the central
# limit theorem their sum is close to normal, even when the counts are mostly zeros and ones. We need only its
# covariance.

# %%
mt.exercises.row_covariance


# %%
def row_covariance(x, Y, M):
    return ...


mt.exercises.row_covariance.check(row_covariance)

# %% [markdown]
# This shape, a sum between two inverses, is called a **sandwich**. The paper writes it with averages:
# $Q_Y$ is the mean of $y_j y_j^\top$, and $C$ is the mean of $\bar\lambda_j\, y_j y_j^\top$. A column is fitted on
# $\tilde X$ in the same way, with $Q_X$ and $D$ as the averages over its $MN$ entries. That gives **Theorem 2**: the
# errors tend to a normal law, with
#
# | | derived here | as printed in the paper |
# | --- | --- | --- |
# | $\operatorname{Cov}(\hat x)$ | $\dfrac{M}{NL}\, Q_Y^{-1} C\, Q_Y^{-1}$ | $\dfrac{1}{NL}\, Q_X^{-1} C\, Q_X^{-1}$ |
# | $\operatorname{Cov}(\hat y)$ | $\dfrac{1}{N}\, Q_X^{-1} D\, Q_X^{-1}$ | $\dfrac{1}{NM}\, Q_Y^{-1} D\, Q_Y^{-1}$ |
#
# The columns differ in two ways. The two $Q$ have changed places, which is a slip of the pen: the paper's own
# appendix reaches $Q_Y$ for $\hat x$. And a factor $M$ is missing, because the appendix gives an entry the variance
# $\bar\lambda$, where lesson 2 found $M\bar\lambda$. You need not take our word for it.
#
# ## Studentise, and every node can be tested at once
#
# Multiply each error by its own covariance to the power $-\tfrac12$. If the covariance is right, these
# **studentised residuals** are all standard normal, and their squared lengths are chi-squared on $d$ degrees of
# freedom. A **Q-Q plot** sets sorted values against those that a law predicts, so agreement is a straight diagonal.

# %% alt="Normal and chi-squared Q-Q plots for X and Y. With the corrected covariance the points follow the diagonal. With the printed one they are far too steep for X and too flat for Y."
circles = mt.models.smooth_blocks(N=500)
circles_fit = mt.duase(circles.sample_histogram(M=10, rng=0), d=2)


def studentised(side, form):
    cov = mt.theory.clt_covariances(circles, M=10, form=form)["XY".index(side)]
    return mt.theory.studentised_residuals(circles_fit, circles, side, cov=cov)


fig, axes = plt.subplots(2, 2, figsize=(9, 7))
for side, (left, right) in zip("XY", axes, strict=True):
    both = {form: studentised(side, form) for form in ("corrected", "printed")}
    mt.plots.qq(both, ax=left).set(ylim=(-5, 5), title=f"{side}: is each coordinate normal?")
    mt.plots.qq(both, law="chi2", ax=right).set(
        ylim=(-1, 25), title=f"{side}: is the length right?"
    )
    right.get_legend().remove()
plt.show()

# %% [markdown]
# The corrected residuals follow the line out into the tails, those of $Y$ a shade above it. The printed ones are far too large for $X$, so that
# most leave the picture, and far too small for $Y$.
#
# ## A 95% region should hold the truth 95% of the time
#
# That share is its **coverage**, and it is the test that matters to a user.

# %%
mt.exercises.inside_region


# %%
def inside_region(errors, cov):
    return ...


mt.exercises.inside_region.check(inside_region)

# %%
mt.exercises.missing_factor

# %%
mt.exercises.missing_factor.check(...)

# %% [markdown]
# Here are the two slips, apart and together.

# %%
for form in "corrected", "without_M", "swapped", "printed":
    X, Y = (mt.theory.covered(studentised(side, form)) for side in "XY")
    print(f"{form:10} covers {X:4.0%} for X and {Y:4.0%} for Y")

# %% [markdown]
# For this model, either slip alone spoils the coverage. The swap matters so much here because this model's $X$ is much larger than its $Y$.
# Coverage of 100% is a failure too: those regions are so wide that they say nothing.
#
# ## Error bars without the truth
#
# Theorem 2 needs the true positions, which we never have. But we can fill the sandwich from the fit. Put $\hat Y$ for
# $Y$, and put each entry's squared residual for its variance. Then we no longer even assume that the variance is
# Poisson, which is wise, since real events often come in bursts.

# %%
hist, Y_hat = circles_fit.histogram, circles_fit.Y.reshape(-1, 2)
row, x_hat = hist.M * hist.counts[0], circles_fit.X[0, 0]  # node 0 in bin 0
bread = np.linalg.inv(Y_hat.T @ Y_hat)
meat = (Y_hat.T * (row - Y_hat @ x_hat) ** 2) @ Y_hat
by_hand = bread @ meat @ bread

print("standard errors by hand:", np.sqrt(by_hand.diagonal()).round(2))
print("standard errors, cov_X: ", np.sqrt(circles_fit.cov_X()[0, 0].diagonal()).round(2))

# %% [markdown]
# They agree. On harder data the library's would be larger, since it also allows for rows with few events, and for dimensions near the noise, where
# the first-order argument starts to fail. Now we can answer the opening question.

# %% alt="Left: three nodes' paths with an ellipse round each estimate. Right: their first coordinates through time, with bands that nearly always hold the true bin averages."
aligned, nodes = mt.align(circles_fit, circles), [0, 250, 499]
fig, (left, right) = plt.subplots(1, 2, figsize=(11, 4), width_ratios=[2, 3])
mt.plots.ellipses(aligned, nodes, ax=left).get_legend().remove()
left.plot(*circles.bin_averages(M=10)[:, nodes].reshape(-1, 2).T, "x", color="black")
left.set_title("Where could each node be?")
mt.plots.bands(aligned, nodes, model=circles, ax=right)
plt.show()

# %% [markdown]
# Each region is for one node's *average* position over one bin, and about one in twenty should miss. The circling is
# far larger than the bands, so it is real. The ellipses are long and thin because the second dimension is weak.
#
# ## Near the noise, the theorem fails before the estimate does
#
# A measured coverage is itself random. The rows of one fit share $\hat Y$, so they are not independent trials. We
# repeat the whole simulation, and take the standard error from the spread between replicates.

# %%
grid = {"N": [100, 200, 500], "M": [10, 25, 50]} if FULL else {"N": [100, 200], "M": [4, 10, 50]}
options = {"replicates": 20 if FULL else 6, "rng": 0, "progress": FULL}
study = mt.studies.run(mt.models.smooth_blocks, **grid, measure=mt.studies.coverage, **options)

table = study.groupby(["N", "M"])[["signal_ratio"]].mean().round(2)
for column in "X_theory", "Y_theory", "X_data", "Y_data":
    table[column] = [
        f"{100 * row.mean:.0f} ± {100 * row.error:.1f}" if row.count > 1 else "refused"
        for row in mt.studies.summarise(study, column).itertuples()
    ]
table.sort_values("signal_ratio", ascending=False)

# %% [markdown]
# Read downwards, as the signal ratio falls. Even the corrected theorem loses coverage, and $Y$ goes first. The cause is
# a bias that the first-order argument leaves out. Noise adds each column's total variance to the diagonal of
# $\hat\Lambda^\top \hat\Lambda$, and so the SVD exaggerates the noisy columns. Relative to the standard error, that bias is of
# order $M/(L\sqrt N)$, so it vanishes only in the limit that Assumption 1.iii describes.
#
# The regions from the data allow for this, and keep their level for longer. When a dimension is lost, no region
# can be trusted, and the library says so.

# %%
lost = mt.duase(mt.models.smooth_blocks(100).sample_histogram(50, rng=0), d=2)
try:
    lost.cov_Y()
except ValueError as error:
    print(error)

# %% [markdown]
# It also refuses when the last singular value that we keep is nearly equal to the next one, and both stand above the
# noise. In such a **tie**, another draw could keep the other dimension. Choose $d$ at a gap in the scree plot.
#
# **Predict:** in the explorer, is there an $M$ at which the printed form does well?

# %%
mt.explore.coverage()

# %% [markdown]
# At $M = 1$ the missing factor is 1, and the two $Q$ of the explorer's model are much alike, so the printed form looks respectable. A
# formula can pass a test that is too easy. Now take $N$ down to 15 and $M$ up to 32, and watch the corrected theorem
# sag as well. The sag shows in $Y$, which goes first, as it did in the table.
#
# ## Groups are ellipses, so cluster with ellipses
#
# Nodes in one group share a true position, so their estimates are draws from one normal law. The whole cloud is then a
# **Gaussian mixture**, with a different covariance for each group. The k-means method gives each point to the nearest
# centre, which suits round groups of equal spread. Let us try both on three groups, two of which differ
# only in how busy they are.

# %% alt="The same embedding three times, coloured by true group, by k-means and by a Gaussian mixture. K-means cuts across the long thin groups, and the mixture follows them."
groups = np.arange(300) % 3
places = np.array([[3.0, -0.5], [3.4, -0.5], [3.2, 1.0]])[groups]
three = mt.Model(lambda t: np.broadcast_to(places, (len(t), 300, 2)), [places])
points = mt.duase(three.sample_histogram(M=1, rng=0), d=2).X[0]
labels = {
    "true groups": groups,
    "k-means": KMeans(3, n_init=10, random_state=0).fit_predict(points),
    "Gaussian mixture": GaussianMixture(
        3, n_init=10, init_params="random_from_data", random_state=0
    ).fit_predict(points),
}

fig, axes = plt.subplots(1, 3, figsize=(8, 4.5), sharex=True, sharey=True)
for ax, (name, label) in zip(axes, labels.items(), strict=True):
    for k, g in enumerate(linear_sum_assignment(-pd.crosstab(groups, label))[1]):  # match colours
        ax.plot(*points[label == g].T, ls="", marker=mt.plots.MARKERS[k], ms=3)
    ax.set(
        title=f"{name}\nagreement {adjusted_rand_score(groups, label):.2f}", xlabel="dimension 1"
    )
    ax.set(aspect="equal", xlim=(2.6, 3.8))
axes[0].set_ylabel("dimension 2")
plt.show()

# %% [markdown]
# The agreement is the adjusted Rand index: 1 for a perfect match, and about 0 for a guess. K-means cuts across the two
# long groups, and the mixture follows them. There is a second reason to prefer it. An embedding is known only up to an
# invertible matrix. Such a change carries one Gaussian mixture into another, but it changes which centre is nearest.
#
# ## What to remember
#
# - An estimated position is nearly a least-squares fit, so its error is nearly normal, with a sandwich covariance.
# - The printed Theorem 2 needs a factor $M$, and its two $Q$ exchanged. Coverage is how you check such a formula.
# - `fit.cov_X()` and `fit.cov_Y()` need only the data. They refuse when a dimension is lost in the noise,
#   or tied with one that $d$ leaves out.
#
# Next: [9. Flights](09_flights.ipynb) takes all this to real data.
