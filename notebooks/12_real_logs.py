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
# # 12. Real logs: hubs, habits and bursts
#
# Airlines keep to timetables. People do not. Why does DUASE miss so many of the people in a log of
# e-mails, and what can we do about it?
#
# In this lesson (45 minutes) you will
#
# - clean a real log, and catch DUASE spending its dimensions on a few people;
# - mend it in three steps by hand, and test each step on pairs that it has not seen;
# - use `mt.robust_duase`, and learn where it does not help.
#
# Like lesson 11's, **this estimator is the course's own**, and the paper's theorems do not cover it.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import mipp_teach as mt

mt.plots.use_style()
BLUE, ORANGE, GREEN = mt.plots.COLOURS[:3]

# %% [markdown]
# ## Most of the rows are not events
#
# Enron, an American energy company, collapsed in December 2001, and the US government made its
# mail public. Priebe, Conroy, Marchette and Park (2005) made this table of 184 people, which we have
# from the R package igraphdata, under CC BY-SA 4.0. These are real people, so we know them only by
# number and role. A row is one recipient of one message, and its layer is the field that named them.
# `mt.datasets.enron_emails()` gives these rows as events, but first let us look at them as a table.

# %%
raw_table = mt.datasets.enron_emails_table()
raw_table.head(6)

# %% [markdown]
# Six rows show four faults. The date is two decades too early. Rows repeat. Person 29 writes
# to person 29. And each `cc` has a twin in `bcc`, as it does all through the file. We remove these one
# at a time, and count what is left. We also keep only the busy years, in whole weeks.

# %%
table, rows_left = raw_table, {"as published": len(raw_table)}
table = table.drop_duplicates()
rows_left["without repeats"] = len(table)
table = table[table.field != "bcc"]
rows_left["without bcc"] = len(table)
table = table[table.sender != table.recipient]
rows_left["without mail to oneself"] = len(table)

emails = mt.read_events(
    table, source="sender", target="recipient", layer="field", time="sent"
).between("2000-01-03", "2002-04-01")
rows_left["January 2000 to March 2002"] = len(emails)
pd.DataFrame({"rows left": rows_left})

# %% [markdown]
# About a quarter remain. Each cut is a judgement, and belongs in your report. Nothing in the file
# proves that two equal rows are one e-mail, but to send two at the very same time is unlikely. Nor is
# cleaning ever finished. About 3% of what is left repeats a pair after an exact number of hours, often
# 3, 4 or 10. Those may be copies stamped in another time zone. We leave them in.
#
# ## DUASE spends its dimensions on a few people
#
# We fit weekly bins with $d = 10$. A dimension is a column of $\hat X$, so we can ask how its sum of
# squares is shared among the senders.

# %% alt="Left: one sender holds over two thirds of each of the first three dimensions. Right: person 17 sends up to 24 e-mails a week, but the fit stays below 5."
weekly_hist = mt.histogram(emails, width="1W")
plain_fit = mt.duase(weekly_hist, d=10)
parts = pd.DataFrame(np.sum(plain_fit.X**2, axis=0), emails.nodes, columns=range(1, 11))


def draw_weeks(ax, X, Y, label, colour):
    """Person 17's e-mails in each week: as counted, and as X and Y (L N, d) predict."""
    i, weeks = emails.nodes.get_loc(17), weekly_hist.edges[:-1]
    ax.plot(weeks, weekly_hist.sent[:, i], "k.", ms=4, label="counted")
    ax.plot(weeks, X[:, i] @ Y.sum(axis=0) / len(weeks), color=colour, lw=2, label=label)
    ax.set_xticks(pd.date_range("2000", periods=3, freq="YS"), ["2000", "2001", "2002"])
    ax.set(xlabel="week", ylabel="e-mails sent", ylim=(-1, 30))
    ax.legend(loc="upper left", ncols=2)


_, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6))
bars = left.bar(parts.columns, parts.max() / parts.sum(), color=ORANGE)
left.bar_label(bars, [f"#{person}" for person in parts.idxmax()], size=9)
left.set(xlabel="dimension (above each bar, the sender's number)", xticks=parts.columns)
left.set(ylabel="largest sender's share", ylim=(0, 1.1), title="One sender can hold a dimension")
draw_weeks(right, plain_fit.X, np.vstack(plain_fit.Y), "DUASE", ORANGE)
right.set_title("Person 17 is hardly seen")
plt.show()

# %% [markdown]
# The first three dimensions are mostly persons 63, 169 and 9. Meanwhile person 17 sent 520 e-mails,
# and the fit holds under a fifth of them. Nothing is wrong with the SVD: this *is* the closest matrix of
# rank 10.

# %%
mt.exercises.largest_share


# %%
def largest_share(X):
    return ...


mt.exercises.largest_share.check(largest_share)

# %%
mt.exercises.pair_or_team

# %%
mt.exercises.pair_or_team.check(...)

# %% [markdown]
# Least squares attends to large entries, and people make large entries in three ways.
#
# - **Hubs.** A few nodes send most of the events.
# - **Habits.** A pair stays far busier, or quieter, than the two positions would suggest.
# - **Bursts.** One conversation is many events, close together.


# %%
def edge_totals(hist):
    """Each edge's events over all the bins, (N, L N)."""
    return hist.merged(hist.M).counts.toarray()


def share_within_an_hour(log):
    gaps = log.sort_values("time").groupby(["source", "target"]).time.diff()
    return np.mean(gaps < pd.Timedelta("1h"))


all_totals = edge_totals(weekly_hist)
busiest_tenth = np.sort(all_totals.sum(axis=1))[-(emails.N // 10) :]
print(f"Hubs: a tenth of the people send {busiest_tenth.sum() / len(emails):.0%} of the mail")

row = np.sort(all_totals[emails.nodes.get_loc(63)])
print(f"Habits: person 63 sends {row[-2:].sum() / row.sum():.0%} on 2 edges of {np.sum(row > 0)}")

# To break up the bursts, move each e-mail by a few whole weeks. It keeps its weekday and its hour.
log, shifts = emails.to_frame(), np.random.default_rng(0).integers(-4, 5, len(emails))
moved = log.assign(time=log.time + pd.to_timedelta(7 * shifts, unit="D"))
quick_shares = share_within_an_hour(log), share_within_an_hour(moved)
print("Bursts: {:.0%} repeat a pair within an hour, against {:.0%} if moved".format(*quick_shares))

# %% [markdown]
# ## A fair test hides whole pairs
#
# Before we mend anything, we need a score. Good positions should tell who writes to whom. So we hide
# a fifth of the pairs, in both directions, and fit the rest. Five such fits predict every pair without
# having seen it. Hiding single e-mails would not do, since the rest of a habit or a burst gives them away.
#
# For each sender of 20 e-mails or more, we take the ten people with the highest predictions. The
# **hit rate** is the share of those to whom the sender really wrote. The simplest rival to an
# embedding is to guess that everyone writes to the popular.

# %%
upper = np.triu(np.random.default_rng(0).integers(5, size=(emails.N, emails.N)))
pair_fold = np.maximum(upper, upper.T)
training_hists = [
    mt.histogram(emails.take(pair_fold[emails.source, emails.target] != fold), width="1W")
    for fold in range(5)
]


def over_layers(matrix):
    return matrix.reshape(emails.N, emails.L, emails.N).sum(axis=1)


def hit_rate(predict):
    """Score a function that takes a histogram and predicts every edge, (N, L N)."""
    guesses = [over_layers(predict(hist)) for hist in training_hists]
    unseen = np.choose(pair_fold, guesses).astype(float)  # from the fit that did not see the pair
    np.fill_diagonal(unseen, -np.inf)
    top_ten = np.argsort(-unseen, axis=1, kind="stable")[:, :10]
    hits = np.take_along_axis(over_layers(all_totals) > 0, top_ten, axis=1)
    return hits[all_totals.sum(axis=1) >= 20].mean()


def fitted_totals(fit):
    return fit.X.mean(axis=0) @ np.vstack(fit.Y).T


popular_score = hit_rate(lambda hist: np.outer(hist.sent.sum(axis=0), hist.received))
plain_score = hit_rate(lambda hist: fitted_totals(mt.duase(hist, d=10)))
print(f"popularity {popular_score:.0%}, DUASE {plain_score:.0%}")

# %% [markdown]
# ## Step 1: add up the weeks, and take logarithms
#
# $Y$ does not move, so we can seek it in the edges' totals, where a burst no longer stands out
# in its own week. Then we replace each total $n$ by $\log(1 + n)$. The first e-mail of a pair
# tells us that they know each other, and the 800th tells us little more.


# %%
def low_rank(A, d=10):
    U, values, Vt = np.linalg.svd(A, full_matrices=False)
    return U[:, :d] * values[:d] @ Vt[:d]


totals_score = hit_rate(lambda hist: low_rank(edge_totals(hist)))
log_score = hit_rate(lambda hist: low_rank(np.log1p(edge_totals(hist))))
print(f"totals {totals_score:.0%}, their logarithms {log_score:.0%}")

# %% [markdown]
# Adding up gains nothing by itself. The logarithm does the work.
#
# ## Step 2: even out the hubs
#
# A hub still has a long row. As in lesson 11, we divide each entry by $\sqrt{r_i c_j}$, where $r_i$ and
# $c_j$ are the sums of its row and its column, called the **degrees**. After that, no singular value
# can exceed 1.
#
# But this opens a new way to fail. Let us add two strangers, one of whom sends the other a single e-mail.
# To guard against them we can **regularise**: add the mean degree $\tau$ to every degree.

# %%
mt.exercises.lone_pair


# %%
def lone_pair(a, tau_r, tau_c):
    return ...


mt.exercises.lone_pair.check(lone_pair)


# %%
def degree_scales(A, regularise=True):
    """√(degree + τ) for the rows, as a column, and for the columns, as a row."""
    degrees = A.sum(axis=1, keepdims=True), A.sum(axis=0, keepdims=True)
    return [np.sqrt(k + (k.mean() if regularise else 1e-12)) for k in degrees]


with_strangers = np.pad(np.log1p(all_totals), (0, 1))
with_strangers[-1, -1] = np.log1p(1)
for regularise in False, True:
    rows, columns = degree_scales(with_strangers, regularise)
    U = np.linalg.svd(with_strangers / rows / columns, full_matrices=False).U[:, :10]
    print(f"{regularise = }: the strangers take {np.sum(U[-1] ** 2):.1f} of the ten dimensions")

# %% [markdown]
# Without $\tau$, one e-mail among 33,000 takes a whole dimension. With it, the strangers take none.
# This is **regularised spectral embedding** (Qin and Rohe, 2013). We undo the scaling after the SVD.


# %%
def evened_fit(hist):
    A = np.log1p(edge_totals(hist))
    rows, columns = degree_scales(A)
    return rows * low_rank(A / rows / columns) * columns


evened_score = hit_rate(evened_fit)
print(f"logarithms, evened out: {evened_score:.0%}")

# %% [markdown]
# ## Step 3: bring back the weeks
#
# We have good axes, but no time. So we give each e-mail the weight $\log(1 + n)/n$, where $n$ is its edge's
# total. An edge's weeks then add up to the logarithm that we embedded. We project each week on the axes,
# as in lesson 11. Last, we stretch each sender's path, to make up for the weight that we took away.
# We shall draw the result beside the library's.

# %%
M, N, d = weekly_hist.M, weekly_hist.N, 10
A = np.log1p(all_totals)
rows, columns = degree_scales(A)
V = np.linalg.svd(A / rows / columns, full_matrices=False).Vh[:d].T
Y_by_hand = V * columns.T

weights = A / np.maximum(all_totals, 1)
weighted = weekly_hist.counts.toarray().reshape(M, N, -1) * weights
stretch = all_totals.sum(axis=1) / np.maximum(A.sum(axis=1), 1e-12)
X_by_hand = M * stretch[:, None] * (weighted @ (V / columns.T))

# %% [markdown]
# ## The library gives each pair an affinity
#
# Our steps suggest a model. Multiply the paper's intensity by an **affinity** $\theta$, of mean one,
# which stands for all that is particular to a pair:
#
# $$\lambda_{\ell ij}(t) = \theta_{\ell ij}\, X_i(t)^\top Y_{\ell j} .$$
#
# With every $\theta = 1$, this is the paper's model. `mt.robust_duase` finds its axes as we did. But
# logarithms bend the intensities, so it then goes back to the counts, and only caps the edges that
# are far busier than the fit. It denoises the paths as lesson 11 did, and stretches them.

# %% alt="Person 17's weekly e-mails. The fit by hand follows the counts week by week, and the robust fit follows them more smoothly."
robust_fit = mt.robust_duase(weekly_hist, d=10)

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.4), sharey=True)
draw_weeks(left, X_by_hand, Y_by_hand, "by hand", GREEN)
draw_weeks(right, robust_fit.X, np.vstack(robust_fit.Y), "robust DUASE", BLUE)
figure.suptitle("With the same ten dimensions, person 17 is back")
plt.show()

# %% [markdown]
# You need not hunt for such people yourself. `mt.check` lists the senders that a fit misses, and the
# dimensions that rest on a few nodes. It is fairer than our `largest_share`, which stays high even for the
# robust fit: a hub has a long position in any fit, so `check` first divides by each node's events.

# %%
for fit in plain_fit, robust_fit:
    report = mt.check(fit)
    print(f"{fit.method} describes {report.described:.0%} of the mail.", end=" ")
    print(f"Senders missed: {len(report.unreached)}.", end=" ")
    print(f"Dimensions on a few nodes: {len(report.localised)}.")

hit_rates = {
    "popularity": popular_score,
    "DUASE": plain_score,
    "pooled DUASE": hit_rate(lambda hist: fitted_totals(mt.pooled_duase(hist, d=10))),
    "by hand: logarithms": log_score,
    "by hand: evened out": evened_score,
    "robust DUASE": hit_rate(lambda hist: fitted_totals(mt.robust_duase(hist, d=10))),
}
pd.DataFrame({"hit rate": hit_rates}).map("{:.0%}".format)

# %% [markdown]
# The library is far ahead of DUASE, and a little behind our own few lines. This test asks only *whether*
# two people write, which suits logarithms. The library also estimates how often, and gives error bars.
#
# How often a known pair writes is partly habit, and the positions no longer try to hold that. Instead we
# estimate $\theta$ from the pair's own history.

# %%
mt.exercises.posterior_affinity


# %%
def posterior_affinity(n, mu, v):
    return ...


mt.exercises.posterior_affinity.check(posterior_affinity)

# %% [markdown]
# `fit.expected(m)` gives the counts to expect in bin $m$, with the affinities included. Here are the
# totals of the four busiest edges, to the nearest ten.

# %%
expected = sum(robust_fit.expected(m) for m in range(robust_fit.M))
by_edge = {
    "counted": all_totals,
    "DUASE": fitted_totals(plain_fit),
    "robust positions": fitted_totals(robust_fit),
    "with affinities": np.hstack(expected),
}
names = pd.MultiIndex.from_product(
    [emails.nodes, emails.layers, emails.nodes], names=["from", "field", "to"]
)
edge_table = pd.DataFrame({name: counts.ravel() for name, counts in by_edge.items()}, names)
busiest_edges = edge_table.nlargest(4, "counted")
busiest_edges.round(-1).astype(int)

# %% [markdown]
# DUASE spent its dimensions on memorising these edges. The robust positions fall far short on three, and
# the affinities make up the rest. So $X_i^\top Y_{\ell j}$ holds only what ten shared patterns can describe.
# **Compare people by their positions, and ask `expected` about a pair.**
#
# ## Which trait does the harm?
#
# In a simulation we know the truth, and can turn up one trait at a time. Each node gets a size, and *hubs*
# is the standard deviation of its logarithm. *Habits* is the variance of $\theta$. *Bursts* is the share of
# events that echo an earlier one, as in lesson 11. The pictures divide each position by the node's
# true size, so a group's nodes should land together. They show the first two dimensions.
#
# **Predict:** on a log with no hubs, habits or bursts, what does the robust fit lose by its caution? And
# which of the three does it handle better than pooled DUASE?

# %%
mt.explore.people()

# %% [markdown]
# With all three at zero, the robust fit is a point or two behind the pooled one, so caution costs little.
# Now move one slider at a time, and put it back afterwards.
#
# - **Hubs at 1.** Small nodes have few events, so every cloud widens. Pooled DUASE already evens out the
#   degrees, and the robust fit adds nothing.
# - **Habits at 4.** Pooled and robust both beat DUASE, and again robust is no better than pooled.
# - **Bursts at 0.8.** DUASE collapses towards a line, as its dimensions go to a few large bursts. Pooling
#   suffers too. Only the robust fit keeps the groups apart.
#
# Then set all three together. The robust fit does best, and it is still off by about half. Such a
# log says far less than its number of events suggests. Try $N = 120$: more people help the pooled and
# robust fits, but hardly DUASE.
#
# ## A better fit need not answer your question
#
# We know the role of most of these people: trader, manager, vice president and so on. Do clusters of the
# robust positions find the roles? The **adjusted Rand index** is 1 when two groupings agree, and near 0
# when they agree only by chance.

# %%
circles = mt.cluster(robust_fit, K=6)  # as many as there are known roles
roles = mt.datasets.enron_roles()[emails.nodes]
known = roles != "unknown"
role_agreement = adjusted_rand_score(roles[known], circles[known])
kept_inside = np.mean(circles.to_numpy()[emails.source] == circles.to_numpy()[emails.target])
print(f"agreement with the roles: {role_agreement:.2f}")
print(f"mail that stays within a cluster: {kept_inside:.0%}")

# %% [markdown]
# They do not. Most of the mail stays within a cluster, but each cluster mixes the ranks. A position says
# *with whom* a person corresponds, and people do not write only to their own rank.
#
# ## What to remember
#
# - Read the rows before you count them, and report every cut.
# - Hubs, habits and bursts make large entries, and least squares spends its dimensions on those.
# - Take logarithms of the totals, divide by regularised degrees, and project the bins on those axes.
# - On a log of people, start with `mt.robust_duase` and run `mt.check`. For one pair, use `fit.expected`.
#   [The manual](../docs/robust.md) says which estimator to use when.
# - Test on hidden pairs, beside a simple rival.
#
# Now that the positions describe nearly everyone, we can ask who changed, and when.
# Next: [13. Who changed?](13_changes.ipynb)
