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
# # 6. Rates: what does more data buy?
#
# To halve the error, do you need twice the nodes, or four times, or eight? And would more layers do
# instead?
#
# In this lesson (35 minutes) you will
#
# - read the paper's Theorem 1, and check a model against its assumptions;
# - measure a rate by simulation, and set it beside the theorem's;
# - choose the number of bins, for smooth paths and for paths that jump.
#
# Every curve is simulated as you run it. `FULL = True` gives larger networks and more replicates, and
# takes about a minute.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import mipp_teach as mt

FULL = False

mt.plots.use_style()
SCALE = 2 if FULL else 1  # multiplies N in the studies
study_options = {"replicates": 30 if FULL else 5, "rng": 0, "progress": FULL}

# %% [markdown]
# ## The theorem promises something to every node
#
# A small average error would let a few nodes be badly wrong. The paper bounds the *worst* one. Stack the
# errors as the rows of a matrix, and take the length of the longest row. This is the
# **two-to-infinity norm**, $\|\cdot\|_{2,\infty}$.

# %%
mt.exercises.worst_row


# %%
def worst_row(E):
    return ...


mt.exercises.worst_row.check(worst_row)

# %% [markdown]
# Align the fit, as in lesson 4. The error of $\hat X$ then has two parts: from the estimate to the bin
# average $\tilde X$, and from there to the moving truth. The paper calls them variance and bias (its
# equation 3.2). **Theorem 1** says that for large networks, up to constants (which is what $\lesssim$ means),
#
# $$\sup_t \|\hat X(t) - X(t)\|_{2,\infty} \;\lesssim\; \underbrace{\frac{M \log^{3/2} N}{\sqrt{NL}}}_{\text{variance}}
# + \underbrace{\frac{K}{M}}_{\text{bias}}, \qquad\qquad
# \|\hat Y - Y\|_{2,\infty} \;\lesssim\; \sqrt{\frac{M}{N}}\,\log^{3/2} N .$$
#
# Here is what it asks in return.
#
# | assumption | in plain words |
# | --- | --- |
# | 1.i | Positions stay bounded as the network grows. No node becomes a giant hub. |
# | 1.ii | The clouds of $\tilde X$ and of $Y$ each fill all $d$ dimensions: $Q_X$ and $Q_Y$, the means of $xx^\top$ and $yy^\top$ over their rows, have invertible limits. |
# | 1.iii | Bins and layers are added slowly: $M \log^4 N$ and $L$ grow more slowly than $\sqrt N$. |
# | 2.i | No node moves faster than $K$, and $K/M \to 0$. |
# | 2.ii | In place of 2.i: the space spanned by the columns of $X(t)$ turns slowly, and nodes move slowly within it. (Lesson 7 shows that this is not enough.) |
# | 3 | Every node has positive intensity with partners that span all $d$ dimensions. (Only Theorem 2 needs this, for its matrices $C$ and $D$ in lesson 8.) |
#
# How does the paper's own smooth model stand?

# %%
mt.theory.assumptions(mt.models.smooth_blocks(N=200), M=10)

# %% [markdown]
# It meets 2.i, which is enough. It fails 2.ii, because at two moments all three groups lie on one line
# through the origin. Assumption 1.iii is about a limit, so no single network can pass or fail it. Still,
# 557 is a long way from zero, and the theorem does not give its constants. To learn what happens at our
# sizes, we must measure.
#
# ## A rate is a slope on log axes
#
# If the error is $cN^p$, its logarithm is $\log c + p \log N$: a straight line of slope $p$. So we simulate
# at several sizes and fit a line. A *study* draws, embeds and measures, and returns a row for each
# replicate. Columns that end in `_max` are for the worst node, and those in `_rms` are the root mean square
# over nodes.

# %%
base = {"N": 100 * SCALE, "M": 6, "L": 3}
grids = {"N": SCALE * np.array([40, 80, 160, 320]), "M": [3, 6, 12, 24], "L": [1, 2, 4, 8]}


def repeated_layers(N, L):
    """Three groups, with every layer alike, so that L changes nothing but the amount of data."""
    one = mt.models.random_blocks(N, L=1, rng=0)
    return mt.Model(one.X, one.Y.repeat(L, axis=0))


rate_tables = {
    x: mt.studies.run(repeated_layers, **base | {x: grid}, **study_options)
    for x, grid in grids.items()
}
shown = ["signal_ratio", "variance_max", "variance_rms", "Y_rms"]
rate_tables["N"].groupby("N")[shown].mean().round(2)

# %% [markdown]
# Four times the nodes halves the typical error. Before we vary $M$ and $L$, make a prediction.

# %%
mt.exercises.more_layers

# %%
mt.exercises.more_layers.check(...)

# %% alt="Errors of X and Y against N, M and L on log axes. They follow the bound's slope in N and L. In M they rise more slowly than the bound, and for Y not at all."
fig, axes = plt.subplots(2, 3, figsize=(11, 7), sharey="row")
for row, error, name in zip(axes, ["variance", "Y"], ["X", "Y"], strict=True):
    for ax, (x, table) in zip(row, rate_tables.items(), strict=True):
        columns = {f"{error}_max": "worst", f"{error}_rms": "typical"}
        power = mt.theory.exponents().loc[(error, "bound"), x]
        mt.plots.error_curves(table, x, columns, power=power, ax=ax)
        ax.set(title=f"{name} against {x}", ylim=(0.05 / SCALE, 8))
    for ax in row[1:]:
        ax.set_ylabel("")
fig.suptitle("Are the theorem's rates the real ones?")
plt.show()

# %% [markdown]
# The top row is the variance part for $X$. A dashed line has the theorem's power, without the logarithm.
# Its height is unknown, so only its slope matters. A measured slope has its own Monte Carlo error, so give it an interval.

# %%
for error in "variance", "Y":
    for x, table in rate_tables.items():
        bound = mt.theory.exponents().loc[(error, "bound"), x]
        print(
            f"{error:8} in {x}: bound {bound:+.1f}, measured",
            mt.studies.slope(table, x, f"{error}_rms"),
        )

# %% [markdown]
# In $N$ and $L$ the bound has the right power. In $M$ it is too large, by a factor $\sqrt M$ for both $X$ and $Y$. That is
# no contradiction, for an upper bound may be loose. And we can see where the true powers come from.
#
# - A position in $X$ is fitted to one row: $NL$ entries, each with variance $M\bar\lambda$. Its error is
#   of order $\sqrt{M/(NL)}$.
# - A position in $Y$ is fitted to one column: $NM$ entries with that same variance. The $M$ cancels, leaving
#   $1/\sqrt N$. Cutting the same events into more bins neither helps nor hurts, while the signal stays well above the noise.
#
# The worst node does a little worse than these powers say whenever there are more rows to be the worst of.
# That is one job of the theorem's logarithm.
#
# **Predict:** starting from the opening setting, which gives the smaller error for $X$: twice the layers, or
# half the bins? Sweep each slider, and your points will stay on the curves.

# %%
mt.explore.rates()

# %% [markdown]
# It is close to a tie, as $\sqrt{M/(NL)}$ says. The black lines involve no simulation and no fitted
# constant: lesson 8 derives them. Raise $d$ and the errors go up, since there are more coordinates to get
# wrong, but the slopes stay. Now put $d$ back to 2, and break it with $N = 20$, $M = 24$ and $L = 1$. As the signal ratio falls
# below 1, the points lift off the lines.
#
# ## Bins trade variance for bias
#
# Few bins keep the noise down, but we wanted $X(t)$ and not its averages. Add the bias, and the error
# becomes a U. In root mean square the two parts add exactly as the sides of a right-angled triangle do.

# %% alt="Error against the number of bins for three network sizes. Each curve is a U between a falling bias and a rising variance, and its lowest point moves right as N grows."
sizes = SCALE * np.array([100, 200, 400])
few = study_options | {"replicates": 5 if FULL else 2}
table = mt.studies.run(mt.models.smooth_blocks, N=sizes, M=[3, 4, 6, 8, 11, 16, 23], **few)

fig, ax = plt.subplots(figsize=(8, 4.2))
for k, (N, part) in enumerate(table.groupby("N")):
    mean = part.groupby("M").mean()
    ax.plot(mean.X_rms, marker=mt.plots.MARKERS[k], label=f"N = {N}")
    ax.plot(mean.variance_rms, ":", color=f"C{k}", label="its variance part")
ax.plot(mean.bias_rms, color="black", label="bias, for any N")
mt.plots.log_axes(ax, mean.index)
ax.set(xlabel="bins M", ylabel="root-mean-square error of X", title="Which M is best?")
ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

# %% [markdown]
# More nodes lower the dotted lines and leave the bias alone, so the best $M$ moves to the right. How fast?

# %%
mt.exercises.balance_bins


# %%
def balance_bins(a, b, N, L):
    return ...


mt.exercises.balance_bins.check(balance_bins)

# %% [markdown]
# Check your answer on networks of up to 6,400 nodes, using the formula behind the explorer's black
# lines. The largest is far too large to simulate here.

# %%
for N in 100, 800, 6400:
    model = mt.models.smooth_blocks(N)
    errors = {M: mt.theory.predicted_errors(model, M)["X_rms"] for M in range(4, 36)}
    best = min(errors, key=errors.get)
    print(f"N = {N:4}: best M = {best}, error {errors[best]:.1f}")

# %% [markdown]
# Eight times the nodes doubles the best $M$, and only halves the error. So the error of a moving position
# falls as $N^{-1/3}$, more slowly than the $1/\sqrt N$ of a fixed one. With real data we cannot compute the bias, so `mt.choose_M` uses
# held-out pairs of nodes instead (lesson 9).
#
# ## A jump inside a bin defeats the worst case
#
# The stepped model breaks Assumption 2. The variance part never used that assumption, so we need only look
# at the bias, and that takes no simulation.

# %% alt="Bias against the number of bins. For the smooth model, and the stepped one when 4 divides M, it falls as 1 over M. For other M the stepped model's worst bias stays level, and its typical bias falls slowly."
smooth, stepped = mt.models.smooth_blocks(N=10), mt.models.stepped_blocks(N=10)
bins = np.array([12, 24, 48, 96, 192, 384])
cases = {
    "smooth": (smooth, bins),
    "jumps on the edges": (stepped, bins),
    "jumps inside bins": (stepped, bins + 2),
}
bias_table = pd.DataFrame(
    {"case": case, "M": M, **mt.studies.bias(model, M)}
    for case, (model, values) in cases.items()
    for M in values
)

fig, axes = plt.subplots(1, 2, figsize=(10, 3.8), sharey=True)
for ax, column, title in zip(axes, ["bias_max", "bias_rms"], ["worst", "typical"], strict=True):
    look = {"hue": "case", "style": "case", "markers": True, "legend": ax is axes[1]}
    sns.lineplot(bias_table, x="M", y=column, ax=ax, **look)
    mt.plots.log_axes(ax, bins)
    ax.set(xlabel="bins M", ylabel="bias", title=f"The {title} bias")
sns.move_legend(axes[1], "upper left", bbox_to_anchor=(1, 1), title=None)
fig.suptitle("Do narrower bins cure a jump?")
plt.show()

# %%
for case, part in bias_table.groupby("case", sort=False):
    worst, typical = (mt.studies.slope(part, "M", y).value for y in ("bias_max", "bias_rms"))
    print(f"{case:18} slopes: worst {worst:+z.1f}, typical {typical:+.1f}")

# %% [markdown]
# When 4 divides $M$, the jumps at the quarters fall on the edges of bins and cost nothing: the first two
# curves coincide. Otherwise the worst bias never drops below 7.5, which is half the largest jump. The typical
# bias does still fall, since the spoilt bins get shorter, but its slope tends to $-\tfrac12$ in place of
# $-1$. The theorem's assumption is there for a reason, and so is its choice of norm.
#
# ## The rates hold only above the noise
#
# All these rates suppose that the SVD has found the right $d$ dimensions. The map shades the signal ratio of
# lesson 5 for the smooth model.
#
# **Predict:** at $N = 100$, how many bins can you afford before the second dimension is lost?

# %%
mt.explore.recovery_map()

# %% [markdown]
# Set $N = 100$ and step through $M$. At about 20 bins the marks change from found to lost, between the two lines, at a ratio near 0.7. The border climbs to the
# right: more nodes pay for more bins. Well beyond it, the error is no longer a small disturbance of the truth,
# and no rate applies.
#
# ## What to remember
#
# - Theorem 1 bounds the error of the worst node at the worst time, as variance plus bias.
# - The typical noise is of order $\sqrt{M/(NL)}$ for $X$, and $1/\sqrt N$ for $Y$. The theorem has the right
#   powers of $N$ and $L$, and is too large by a factor $\sqrt M$.
# - For smooth paths the best $M$ grows as $(NL)^{1/3}$. A jump inside a bin leaves a bias that never goes.
#
# Next: [7. Why it works](07_why_it_works.ipynb) takes the proof apart.
