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
# # 13. Who changed, and could it be chance?
#
# Every estimated position wobbles from bin to bin. Which nodes have really moved?
#
# In this lesson (40 minutes) you will
#
# - see why the distance moved is a poor score, and build a test by shuffling time;
# - break that test with bursts, and learn what a thousand tests do to a p-value;
# - find when the Enron e-mails changed, and for which roles.
#
# These tests are the course's own, and are not in the paper.

# %%
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import LogLocator

import mipp_teach as mt

mt.plots.use_style()
BLUE, ORANGE = mt.plots.COLOURS[:2]

# %% [markdown]
# ## The busiest nodes move furthest
#
# Take three teams that mostly write among themselves, with some people far busier than others. We
# watch them for 24 bins. From bin 14 on, five people send half of their events as the next team
# does. They send no more and no fewer than before.


# %%
def team_rates(sizes, movers):
    """Expected counts (24, 1, N, N). The nodes in `movers` change at bin 14."""
    team = np.arange(len(sizes)) % 3
    usual, new = (np.where((team[:, None] + k) % 3 == team, 30, 3) / len(sizes) for k in (0, 1))
    rates = np.tile(usual, (24, 1, 1, 1))
    rates[14:, 0, movers] = (usual + new)[movers] / 2
    return rates * sizes[:, None]


node_sizes, five_movers = np.geomspace(0.5, 50, 90), [10, 20, 30, 40, 50]
team_counts = np.random.default_rng(0).poisson(team_rates(node_sizes, five_movers))
team_fit = mt.duase(mt.Histogram.from_counts(team_counts), d=3)

# %% [markdown]
# The obvious score is each node's longest step, from one bin to the next.


# %% alt="The longest step against a node's size. It rises with size, and the five movers lie among the steady nodes."
def plot_scores(scores, label, title):
    ax = plt.subplots(figsize=(6.5, 3.3))[1]
    ax.loglog(node_sizes, scores, "o", color=BLUE, ms=4, label="steady")
    ax.loglog(node_sizes[five_movers], scores[five_movers], "s", color=ORANGE, ms=8, label="mover")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    ax.minorticks_off()
    ax.set(xlabel="the node's size", ylabel=label, title=title)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))


longest_step = np.linalg.norm(np.diff(team_fit.X, axis=0), axis=2).max(axis=0)
plot_scores(longest_step, "longest step", "Who takes the longest step?")
plt.show()

# %% [markdown]
# None of the movers is in the top ten. The score has two faults. A busy node has larger counts,
# and so more noise: it travels far while standing still. And one step uses two bins, where a
# lasting change leaves its mark on all of them.
#
# ## Compare each node with itself
#
# To use all the bins, split the path after $k$ of them, and compare the mean position before with
# the mean after:
#
# $$\text{gain}(k) = \frac{k(M-k)}{M}\, \lVert \bar X_{\text{before}} - \bar X_{\text{after}} \rVert^2 .$$
#
# The best split dates the change, and its gain is our score.

# %%
mt.exercises.split_gain


# %%
def split_gain(path, k):
    return ...


mt.exercises.split_gain.check(split_gain)

# %% [markdown]
# How large a gain is too large for chance? Suppose that nothing changed, and that the bins are
# independent. Then their order means nothing, and the true order is one shuffle among many. So we
# shuffle, and count how often that scores as high:
#
# $$p = \frac{1 + \text{shuffles that score as high}}{1 + \text{shuffles}} .$$
#
# This is a **permutation test**. It needs no formula for the noise, since each node's own bins
# supply it. Adding 1 above and below counts the true order as a shuffle, so $p$ is never zero.


# %% alt="Each node's p-value against its size. The five movers share the smallest, and the steady nodes of all sizes are spread below them."
def best_gain(X):
    """For each node, the largest gain of any split. Running sums give all splits at once."""
    M, k = len(X), np.arange(1, len(X))[:, None]
    running = (X - X.mean(axis=0)).cumsum(axis=0)[:-1]
    return (M / (k * (M - k)) * (running**2).sum(axis=2)).max(axis=0)


def shuffle_test(X, shuffles=999):
    rng, observed = np.random.default_rng(0), best_gain(X)
    as_high = sum(best_gain(rng.permutation(X)) >= observed for _ in range(shuffles))
    return (1 + as_high) / (1 + shuffles)


team_p = shuffle_test(team_fit.X)
plot_scores(team_p, "p-value", "Whose order of bins is hard to get by chance?")
plt.gca().invert_yaxis()
plt.show()

# %% [markdown]
# Now the five movers lead, and size earns a node nothing. But shuffles can only show so much.

# %%
mt.exercises.smallest_p_value


# %%
def smallest_p_value(M, k):
    return ...


mt.exercises.smallest_p_value.check(smallest_p_value)

# %% [markdown]
# ## Bursts break the shuffle
#
# We assumed that every order of the bins is equally likely: that they are **exchangeable**. Logs
# of people are not. Weekends come in pairs, and a conversation runs on into the next bin. Here is a
# log in which nobody changes, but each event is repeated in the bin after it.

# %%
first_events = np.random.default_rng(1).poisson(team_rates(node_sizes, movers=[]))
bursty_fit = mt.duase(mt.Histogram.from_counts(first_events[1:] + first_events[:-1]), d=3)
false_alarms = {
    "our shuffle": np.mean(shuffle_test(bursty_fit.X) < 0.05),
    "mt.changes": np.mean(mt.changes(bursty_fit, rng=0).p_value < 0.05),
}
for name, share in false_alarms.items():
    print(f"{name}: {share:.0%} of tests have p < 0.05")

# %% [markdown]
# A valid test gives at most about 5%. Neighbouring bins are alike, so the true order is
# smoother than a shuffle, and our test takes that for a change.
#
# `mt.changes` first learns from all the nodes how long a burst lasts, and whether there is a
# rhythm. It takes both out, and only then shuffles. It errs on the safe side, and the price is that
# it cannot find a change that lasts no longer than a burst.
#
# It tests each node as a source and as a target, and asks two questions: did its **volume** change,
# or its **partners**? Back to our five movers.

# %%
team_changes = mt.changes(team_fit, rng=0)
team_changes.head(5)[["node", "side", "kind", "bin", "effect"]].round(1)

# %% alt="One mover in three panels. Its volume is steady, its position jumps at the dashed line, and it trades partners in one team for partners in another."
mt.plots.changes(team_fit, team_changes, node=50)
plt.show()

# %% [markdown]
# `bin` is the first bin after the change. For partners, `effect` is a cautious estimate of the share
# of events that moved. The truth here is 3/8: a mover's own team used to get 30 of every 36 events,
# and now gets 16.5.
#
# The test compares partners by name, and also by position. Positions help most when a node writes to
# each partner only rarely, since two strangers from one team then count as the same choice.
#
# ## A thousand tests

# %%
mt.exercises.many_tests

# %%
mt.exercises.many_tests.check(...)

# %% [markdown]
# Let us try it on 300 nodes, of which ten move. That makes 1,200 tests.

# %%
ten_movers = np.arange(10)
crowd_counts = np.random.default_rng(2).poisson(team_rates(np.full(300, 2.0), ten_movers))
crowd_changes = mt.changes(mt.duase(mt.Histogram.from_counts(crowd_counts), d=3), rng=0)
really_moved = crowd_changes.eval("node < 10 and side == 'source' and kind == 'partners'")
true, false = crowd_changes[really_moved], crowd_changes[~really_moved]
print(
    f"p < 0.05: {sum(true.p_value < 0.05)} true, about {round(sum(false.p_value < 0.05), -1)} false"
)
print(f"q < 0.05: {sum(true.q_value < 0.05)} true, {sum(false.q_value < 0.05)} false")

# %% [markdown]
# Most of the small p-values are false alarms. What we want to limit is the expected share of our
# list that is false, the **false discovery rate**. A row's `q_value` estimates that rate for the list
# that ends with it. A lone discovery among 1,200 tests needs $p \le 0.05 / 1200$, which 999 shuffles
# could never give. So `mt.changes` goes on shuffling the few nodes that are still unbeaten.

# %%
mt.exercises.count_discoveries


# %%
def count_discoveries(p, level):
    return ...


mt.exercises.count_discoveries.check(count_discoveries)

# %% [markdown]
# ## What can be found?
#
# **Power** is the share of real changes that a test finds. In the explorer, one node in five
# moves a share of its events to another of four teams.
#
# **Predict:** if we double the number of nodes, and so each node's events, what happens to power,
# and what to the share of false alarms?

# %%
mt.explore.planted_change()

# %% [markdown]
# Try $N = 120$, or $L = 2$. More events raise the power, and leave false alarms at 5%, give or take
# a few points by chance. With $M = 8$ there are few orders to shuffle, so no p-value gets very
# small, and $M = 4$ gets no answer. Power falls with $d = 1$, where positions cannot tell the teams
# apart, and with $d = 32$, where they are mostly noise. It also falls when the time is 0.9, which
# leaves two bins after the change. Set the share moved to 0, and the "movers" are flagged by chance
# alone.
#
# ## Enron, by role
#
# Our last log is the e-mail of Enron's managers and staff, without its repeated rows and mail to
# oneself. These are real people, and a change of partners is no evidence of wrongdoing. So we report
# by role, and never by person. First, did the whole network change?

# %% alt="Three mirror coordinates from 2000 to 2002. The first climbs to a peak in October 2001, inside a shaded stretch from September to early December."
mail = mt.datasets.enron_emails().to_frame().drop_duplicates().query("source != target")
mail_window = ("2000-01-03", "2002-04-01")
mail_events = mt.read_events(mail.query("layer != 'bcc'")).between(*mail_window)
mail_fit = mt.robust_duase(mt.histogram(mail_events, width="1W"), d=10)
mail_regimes = mt.regimes(mail_fit)
mt.plots.regimes(mail_fit, mail_regimes)
plt.show()
mail_regimes[["start", "end", "events_per_bin"]].round({"events_per_bin": 0})

# %% [markdown]
# The curves are a **mirror**: one point for each week, placed so that similar weeks lie close.
# `mt.regimes` cuts where many nodes change at once. With no hint from us, it marks off the autumn of
# 2001. The firm's accounts came to light that October, and it filed for bankruptcy on 2 December.
# Who was writing to whom?

# %% alt="E-mails per pair of people in four weeks, among three roles. Mail between executives is far the densest, and peaks in the autumn of 2001."
mail_roles = mt.datasets.enron_roles()
four_weekly_fit = mt.robust_duase(mail_fit.histogram.merged(4), d=10)
three_roles = mail_roles[mail_roles.isin(["executive", "vice president", "trader"])]
mt.plots.group_rates(mt.group_rates(four_weekly_fit, three_roles))
plt.show()

# %% [markdown]
# Pair for pair, the executives wrote most to one another, and never more than in that autumn. Now
# for single people. `mt.changes` measures volume against the typical person's, so the rise that
# all shared does not count.

# %% alt="For each of seven roles, a long bar for the people tested and a shorter one for those with a lasting change."
mail_changes = mt.changes(mail_fit, rng=0)
changed = mail_changes.groupby("node").q_value.min() < 0.05
role_changes = changed.groupby(mail_roles).agg(tested="size", changed="sum")
ax = role_changes.plot.barh(figsize=(7, 3.3), width=0.8)
ax.set(xlabel="people", ylabel="", title="In which roles did someone change, at q < 0.05?")
ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

# %% [markdown]
# About one in four changed, most of them in volume, and the roles differ by no more than chance.
# Others may have changed too. Office mail comes in projects that last for months, and against
# bursts that long the test asks for a great deal.
#
# Last, a check on our tools. In this file the layer `bcc` is a copy of `cc`, so a test of layers
# must not tell them apart.

# %%
three_layers = mt.histogram(mt.read_events(mail).between(*mail_window), width="1W")
layer_tests = mt.compare_layers(mt.robust_duase(three_layers, d=10), rng=0)
layer_tests["differ"] = layer_tests.q_value < 0.05
layer_tests[["layer_a", "layer_b", "distance", "differ"]].round(2)

# %% [markdown]
# It does not, though it finds that both differ from `to`. The manual gives
# [the error rates of all these tests](../docs/changes.md) on eight real logs.
#
# ## What to remember
#
# - Distance moved measures a node's size. Judge each node against its own noise.
# - Shuffling time gives a p-value with no formula, if the bins are exchangeable. Rhythms and bursts
#   must be taken out first.
# - Among many tests, most small p-values can be false alarms. Choose by the q-value.
# - With few bins or few events, finding nothing does not show that nothing changed.
#
# Next: [14. Forecasts](14_forecasts.ipynb).
