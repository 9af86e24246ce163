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
# # 11. Beyond the paper: no more choosing the bins
#
# Few bins blur the movement, and many bins drown it in noise. Must we choose?
#
# In this lesson (40 minutes) you will
#
# - build a better estimator in three steps, and measure what each one buys;
# - ask whether it keeps a one-off, such as an earthquake;
# - try it on events that are not Poisson at all.
#
# **This estimator is the course's own.** It is not in the paper, and the paper's theorems do not
# cover it. What we know of it comes from simulation.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import mipp_teach as mt
from mipp_teach import race, self_exciting, thinning

mt.plots.use_style()
BLUE, ORANGE = mt.plots.COLOURS[:2]

# %% [markdown]
# ## The score to beat
#
# We take the paper's model with jumps, and count its events in 120 fine bins. The error is the
# root-mean-square distance to the true $X_i(t)$, over all nodes and times. We measure it in the
# frame that carries $Y$ onto its estimate, so that $X$ has no say in its own alignment.
#
# Let DUASE merge those bins as it likes. We even let it see the truth before it chooses.

# %% alt="DUASE's error against the number of bins. It falls to a minimum at eight bins and then climbs."
stepped_model = mt.models.stepped_blocks(N=150)
fine_hist = stepped_model.sample_histogram(M=120, rng=0)
duase_errors = race.duase_errors(fine_hist, stepped_model, M=[2, 4, 8, 12, 20, 40])

ax = duase_errors.plot(style="s-", color=ORANGE, ylim=0, figsize=(6, 3))
ax.set(xlabel="bins M", ylabel="error", title="DUASE must trade bias against variance")
plt.show()
print(f"best M = {duase_errors.idxmin()}, with error {duase_errors.min():.1f}")

# %% [markdown]
# DUASE ignores two things that we know. Some entries of $\hat\Lambda$ are much noisier than others.
# And a node's path is not arbitrary: neighbouring bins are alike, and many nodes move together.
#
# To score our own attempts we need the same error for plain arrays, with any number of bins.


# %%
def path_error(X, Y):
    A = np.linalg.lstsq(np.vstack(stepped_model.Y), Y)[0]  # the estimate is about Y A
    bins = (race.TIMES * len(X)).astype(int)
    gaps = X[bins] @ A.T - stepped_model.X(race.TIMES)
    return np.sqrt(np.mean(np.sum(gaps**2, axis=-1)))


# %% [markdown]
# ## Step 1: trust the quiet entries more
#
# A Poisson count's variance is its mean, so the busy entries are the noisy ones. Divide each row
# and each column by the root of its total, and the noise is about even. $Y$ does not move, so
# eight coarse bins are enough to find it.

# %%
coarse_counts = fine_hist.merged(15).counts
row_totals, column_totals = coarse_counts.sum(axis=1), coarse_counts.sum(axis=0)
evened = coarse_counts / np.sqrt(np.outer(row_totals, column_totals))
V = np.linalg.svd(evened, full_matrices=False).Vh[:2].T
Y_coarse = V * np.sqrt(column_totals)[:, None]  # undo the scaling of the columns

# %% [markdown]
# Given $Y$, each row of $\hat\Lambda$ is a regression with $x$ as its coefficient. With the weights
# $\Omega = \operatorname{diag}(1/\text{column totals})$, least squares gives
#
# $$\hat x = (Y^\top \Omega Y)^{-1}\, Y^\top \Omega\, \hat\lambda .$$
#
# Our $Y$ has $Y^\top \Omega Y = V^\top V = I$, so one matrix product finds every position.

# %%
to_positions = Y_coarse / column_totals[:, None]
X_coarse = (8 * coarse_counts @ to_positions).reshape(8, fine_hist.N, 2)
print(f"error {path_error(X_coarse, Y_coarse):.1f}")

# %%
mt.exercises.weighted_position


# %%
def weighted_position(row, Y, variance):
    return ...


mt.exercises.weighted_position.check(weighted_position)

# %% [markdown]
# ## Step 2: project the fine bins
#
# The same product works for any bins, now that $Y$ is known.

# %%
N, M, d = fine_hist.N, fine_hist.M, 2
X_fine = (M * (fine_hist.counts @ to_positions)).reshape(M, N, d)
print(f"error {path_error(X_fine, Y_coarse):.1f}")

# %% [markdown]
# That is far worse, and on purpose. We have given up nearly all the bias for a great deal of
# noise. But this noise is independent from bin to bin, and we know its size, so we can remove it.
#
# ## Step 3: keep the shapes that the nodes share
#
# Each node has $d$ noisy curves. Centre each one, divide it by its Poisson standard error, and
# stand all $Nd$ side by side. If they held only noise, the singular values of this
# $M \times Nd$ matrix would reach about $\sqrt{M} + \sqrt{Nd}$. Whatever stands well above that line
# is a shape in time that many nodes share.

# %% alt="Left: three singular values stand above the noise line. Right: their shapes, two waves and a staircase, with jumps at the quarters."
M, N, d = X_fine.shape
X_centre = X_fine.mean(axis=0)
X_spread = np.sqrt(M * fine_hist.merged(M).counts @ to_positions**2)  # of one bin, (N, d)
scaled_curves = ((X_fine - X_centre) / X_spread).reshape(M, N * d)
shapes, values, _ = np.linalg.svd(scaled_curves, full_matrices=False)
edge = np.sqrt(M) + np.sqrt(N * d)
shared_shapes = shapes[:, values > 1.2 * edge]
shared_shapes = shared_shapes * np.sign(shared_shapes[0])

_, (left, right) = plt.subplots(1, 2, figsize=(10, 3.4), width_ratios=[2, 3])
left.semilogy(range(1, 16), values[:15], "o")
left.axhline(edge, color="black", lw=1)
left.set_yticks([30, 100, 300], ["30", "100", "300"])
left.minorticks_off()
left.text(15, 1.1 * edge, "noise alone", ha="right")
left.set(xlabel="rank", ylabel="singular value", title="Three shapes stand out")
for k, shape in enumerate(shared_shapes.T):
    right.plot(fine_hist.edges[1:], shape, ls=["-", "--", ":"][k], label=f"shape {k + 1}")
right.set(xlabel="time t", ylabel="height", title="The shapes hold the jumps")
right.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

# %% [markdown]
# The SVD found the waves and the jumps from the data alone. Now project every curve on these
# shapes. Each has three numbers left to estimate, besides its mean, where it had 119.

# %%
projected = shared_shapes @ (shared_shapes.T @ scaled_curves)
X_shared = X_centre + projected.reshape(X_fine.shape) * X_spread
print(f"error {path_error(X_shared, Y_coarse):.1f}")

# %% [markdown]
# ## The library adds shrinkage
#
# Keeping or dropping is crude. A coefficient that is half noise is best halved.

# %%
mt.exercises.best_factor


# %%
def best_factor(signal, noise):
    return ...


mt.exercises.best_factor.check(best_factor)

# %% [markdown]
# With hundreds of nodes, the coefficients themselves reveal how much signal they hold. That idea
# is called **empirical Bayes**. `mt.pooled_duase` takes our three steps and shrinks in this way.
# It also smooths each curve alone, in case it shares nothing, and mixes the two answers as that
# curve's data suggest. Last, it estimates $Y$ again from the denoised $X$.

# %%
fit = mt.pooled_duase(fine_hist, d=2)
steps = {
    "DUASE at its best M": duase_errors.min(),
    "1. weights": path_error(X_coarse, Y_coarse),
    "2. fine bins": path_error(X_fine, Y_coarse),
    "3. shared shapes": path_error(X_shared, Y_coarse),
    "mt.pooled_duase": race.error(fit, stepped_model),
}
table = pd.DataFrame({"error": steps})
table.assign(gain=duase_errors.min() / table.error).round(1)

# %% [markdown]
# The result is an ordinary fit, with error bars. They allow for what smoothing may have removed,
# and they hold on average over nodes and bins, which is a weaker promise than at every peak.
#
# **Predict:** pooling should shine when whole groups move together. Will it lose to DUASE when
# every node has bursts of its own? And when nothing moves at all?

# %%
mt.explore.race()

# %% [markdown]
# Slide $M$ along the orange curve and try to get under the blue line. Then change the model. The
# lead is widest for the blocks and narrower for bursts. When nothing moves, one bin is the right
# answer, and pooling does about as well without being told so.
#
# ## Hourly flights: the rhythm is kept, and a one-off is softened
#
# In an hour, most routes see no flight at all. But airports repeat themselves day after day, and
# that is a shape to share. Here are the fitted departures from three hubs on one Tuesday.

# %% alt="Hourly departures from Atlanta, Dallas-Fort Worth and Chicago. The pooled fit follows the counts from a silent night through the day's peaks."
hourly_hist = mt.histogram(mt.datasets.us_flights(), width="1h")
pooled = mt.pooled_duase(hourly_hist, d=10)


def by_hour(values):
    hours, airports = hourly_hist.edges[:-1], hourly_hist.nodes
    return pd.DataFrame(values.reshape(len(hours), -1), hours, airports)


counted_departures = by_hour(hourly_hist.counts.sum(axis=1))
fitted_departures = by_hour(pooled.X @ pooled.Y.sum(axis=(0, 1)) / hourly_hist.M)


def draw_day(ax, airport, day):
    ax.stairs(fitted_departures.loc[day, airport], range(25), color=BLUE, lw=2, label="pooled fit")
    ax.plot(np.arange(24) + 0.5, counted_departures.loc[day, airport], "k.", label="counted")
    ax.set(xlabel="hour, local time", xticks=range(0, 25, 6), title=airport)


figure, axes = plt.subplots(1, 3, figsize=(10, 3.4), sharey=True)
for ax, hub in zip(axes, ["ATL", "DFW", "ORD"], strict=True):
    draw_day(ax, hub, "2001-03-13")
axes[0].set_ylabel("departures an hour")
axes[-1].legend(loc="upper left", bbox_to_anchor=(1, 1))
figure.suptitle("Hubs sleep at night, and send their flights in waves by day")
plt.show()

# %% [markdown]
# A method that borrows from other days could erase the one day that matters. On 28 February an
# earthquake struck Seattle just before 11:00, and departures stopped dead. Does the fit notice?

# %% alt="Seattle's departures on 28 February. The counts drop to zero at 11:00. The pooled fit drops in the same hour, far below a usual day, but stays above the counts."
usual = counted_departures["SEA"].groupby(counted_departures.index.hour).median()
_, ax = plt.subplots(figsize=(8, 3.4))
ax.stairs(usual, range(25), color="0.85", fill=True, label="a median day")
draw_day(ax, "SEA", "2001-02-28")
ax.set(ylabel="departures an hour", title="Seattle on 28 February: the fit falls at 11:00")
ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

stop = slice("2001-02-28 11:00", "2001-02-28 18:00")
counted = counted_departures.loc[stop, "SEA"].sum()
fitted = fitted_departures.loc[stop, "SEA"].sum()
print(f"From 11:00 to 19:00: {usual[11:19].sum():.0f} on a median day,", end=" ")
print(f"{counted} counted, about {fitted.round(-1):.0f} fitted")

# %% [markdown]
# The fit falls in the right hour and keeps most of the loss, but it does not reach zero. That is
# the price of shrinking. To measure a one-off, go back to the counts.
#
# Real data offers no truth, so we hide a fifth of the flights and ask each fit to predict them.
# Lower scores are better. Squared error depends mostly on the busy routes. Poisson deviance, which is
# based on the log-likelihood, gives the quiet ones more weight.

# %%
train, test = thinning.split(hourly_hist, rng=0)
fits = {f"DUASE, {hours} h bins": mt.duase(train.merged(hours), d=10) for hours in (1, 6, 24)}
fits["pooled, 1 h bins"] = mt.pooled_duase(train, d=10)
scores = {
    "deviance": [round(thinning.deviance(f, test) / test.total, 1) for f in fits.values()],
    "squared error": [
        round(thinning.squared_error(f, test) / test.total, 3) for f in fits.values()
    ],
}
pd.DataFrame(scores, index=list(fits))

# %% [markdown]
# Pooling wins clearly on deviance, and narrowly on squared error, most of which is noise that no fit
# could predict. It does not always win: on the same daily bins, DUASE has the lower squared error.
#
# ## An open question: events that cause events
#
# A message prompts a reply, and a reply prompts another. The paper closes by asking what happens
# when events are **self-exciting**. Let each event set off $\alpha$ echoes on average, on its own
# edge, after a mean delay $\tau$. An edge with earlier events at times $s$ then has the intensity
#
# $$(1 - \alpha)\, X_i(t)^\top Y_{\ell j} + \sum_{s < t} \frac{\alpha}{\tau}\, e^{-(t - s)/\tau} .$$
#
# This is a Hawkes process. The factor $1 - \alpha$ keeps the number of events about the same.

# %%
mt.exercises.echoes

# %%
mt.exercises.echoes.check(...)

# %% [markdown]
# We try $\alpha = 1/2$, with echoes much quicker than a bin and with echoes that take a few bins.

# %%
M, d = 120, 2
waves = mt.models.random_curves(N=80, rng=0)
truth = waves.bin_averages(M)
results = {}
for name, alpha, tau in (
    ("Poisson", 0, 1),
    ("quick echoes", 0.5, 0.0002),
    ("slow echoes", 0.5, 0.03),
):
    events = self_exciting.sample_events(waves, excitation=alpha, delay=tau, rng=0)
    counts = mt.histogram(events, M)
    ours = mt.align(mt.pooled_duase(counts, d), waves, on="Y")
    margin = 1.96 * np.sqrt(np.diagonal(ours.cov_X(), axis1=2, axis2=3))
    results[name] = {
        "best DUASE error": race.duase_errors(counts, waves, M=[8, 12, 15, 20, 24, 30]).min(),
        "pooled error": race.error(ours, waves),
        "95% bands hold": np.mean(np.abs(ours.X - truth) < margin),
    }
pd.DataFrame(results).T.round(2)

# %% [markdown]
# **The low rank survives.** Echoes act linearly and alike on every edge, so the mean intensity is
# still some $X^*_i(t)^\top Y_{\ell j}$ with the same $Y$. Here $X^*$ is a smoothed and delayed $X$.
#
# **The Poisson variance does not.** Quick echoes make both estimators noisier. The pooled one
# measures the extra variance from its residuals, so its bands still hold.
#
# **Slow echoes do more harm.** They carry noise from one bin to the next, where it looks like
# movement, and they make $X^*$ lag behind $X$. Pooling loses much of its lead, and the bands miss
# too often. To tell a node that has changed from one that is echoing, we would have to model the
# echoes. That would make a good project.
#
# ## What to remember
#
# - Weight by the Poisson variance, estimate $Y$ from coarse bins, and project the fine bins on it.
# - Then remove the noise by pooling: nodes share shapes in time, and an SVD finds them.
# - Give `mt.pooled_duase` a hundred bins or more, and there is no $M$ left to tune.
# - Shrinking softens one-offs, and slow echoes can pass for movement.
# - These findings rest on simulation. The theorems are about DUASE.
#
# Echoes are only one way in which people differ from the paper's models.
# Next: [12. Real logs](12_real_logs.ipynb).
