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
# # 14. Forecasts: who is next?
#
# An embedding describes the past. Can it tell us who will write to whom next month?
#
# In this lesson (40 minutes) you will
#
# - score a forecast, and build the baseline that it must beat;
# - see why a pair's own history is so hard to beat, and what low rank adds;
# - fool yourself once with a leak, and then test a forecast properly.

# %%
import textwrap

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import mipp_teach as mt

mt.plots.use_style()

# %% [markdown]
# ## Hide the future first
#
# We take the Enron e-mails as one layer, without repeated rows or mail to oneself, and count them
# by the month. Before anything else we put October 2001 aside. Every forecast must be made from
# the fifteen months before it.

# %%
table = mt.datasets.enron_emails().to_frame()[["source", "target", "time"]]
emails = mt.read_events(table.query("source != target").drop_duplicates())
monthly_hist = mt.histogram(emails, width="1M", window=("2000-07-01", "2001-11-01"))
past_hist = mt.histogram(emails, width="1M", window=("2000-07-01", "2001-10-01"))

people = monthly_hist.N
monthly_counts = monthly_hist.counts.toarray().reshape(-1, people, people)
past_months, october = monthly_counts[:-1], monthly_counts[-1]
met_before = past_months.any(axis=0)

# %% alt="One person's mail, with a row for each recipient and a column for each month. The busy rows are streaks that last for months. A few begin only in October."
sender = np.argmax(np.minimum(monthly_counts.sum(axis=2), 30).sum(axis=0))  # the steadiest writer
mail = monthly_counts[:, sender].T
mail = mail[mail.any(axis=1)]
mail = mail[np.argsort((mail > 0).argmax(axis=1), kind="stable")]

_, ax = plt.subplots(figsize=(7, 3.6))
cells = ax.imshow(np.ma.masked_equal(mail, 0), aspect="auto", norm="log", cmap="viridis_r")
plt.colorbar(cells, label="e-mails", ticks=[1, 10, 100], format="%d")
ax.axvline(14.5, color="black")
ax.set_xticks(range(0, 16, 3), monthly_hist.edges[:16:3].strftime("%b %Y"))
ax.set(
    ylabel="recipients, by first e-mail",
    title="One person's mail: habits last, and new partners appear",
)
plt.show()
print(f"pairs that had met: {met_before.mean():.0%} of all")
print(f"October's mail on those pairs: {october[met_before].sum() / october.sum():.0%}")

# %% [markdown]
# So there are two tasks. Most mail goes to old partners, and we must say which. The rest goes to
# new ones, and there we must search among all the others.
#
# ## A score means nothing without a baseline
#
# Our forecast will be a matrix of *shares*: $p_{ij}$ is the chance that $i$'s next e-mail goes to
# $j$. If $n_{ij}$ e-mails then do, the forecast's **perplexity** is
#
# $$\exp\Bigl(-\sum_{ij} n_{ij} \log p_{ij} \Big/ \sum_{ij} n_{ij}\Bigr).$$
#
# A perplexity of 20 means that we were as unsure as if we had chosen among 20 people at random.
# Lower is better, and one event that we called impossible makes it infinite.

# %%
mt.exercises.perplexity


# %%
def perplexity(shares, counts):
    return ...


mt.exercises.perplexity.check(perplexity)

# %% [markdown]
# We shall also list each person's ten likeliest recipients, and count the share of October's pairs
# that the lists hold. For new partners we do the same among people never written to before.


# %%
def perplexity_of(shares, counts):
    chances = shares[counts > 0]
    if chances.min() <= 0:
        return np.inf
    return np.exp(-np.average(np.log(chances), weights=counts[counts > 0]))


def in_top_ten(shares, allowed):
    ranked = np.argsort(np.where(allowed, -shares, np.inf), axis=1, kind="stable")
    pairs = (october > 0) & allowed
    return np.take_along_axis(pairs, ranked[:, :10], axis=1).sum() / pairs.sum()


def scores_of(forecasts):
    others = ~np.eye(people, dtype=bool)
    rows = {
        name: {
            "perplexity": perplexity_of(shares, october),
            "in top ten": in_top_ten(shares, others),
            "new in top ten": in_top_ten(shares, others & ~met_before),
        }
        for name, shares in forecasts.items()
    }
    return pd.DataFrame(rows).T.round({"perplexity": 1, "in top ten": 2, "new in top ten": 2})


# %% [markdown]
# Here are three forecasts. *Popularity* gives everyone the same list: those who receive most.
# *DUASE* carries its last fitted intensities forward. The third repeats September.
#
# **Predict:** which of them has the best top ten?


# %%
def as_shares(rates):
    return rates / np.maximum(rates.sum(axis=1, keepdims=True), 1e-12)


def popularity_in(months):
    return as_shares(np.tile(months.sum(axis=(0, 1)) + 1, (people, 1)))


first_scores = scores_of(
    {
        "popularity": popularity_in(past_months),
        "DUASE": as_shares(mt.duase(past_hist, d=10).expected(-1)[0].clip(0)),
        "repeat September": as_shares(past_months[-1]),
    }
)
first_scores

# %% [markdown]
# DUASE is far better than popularity, and had we stopped there we might have been pleased. But it
# loses to a rule that needs no model at all. One cause is that it spends dimensions on a few busy
# people, as in lesson 12, and a better fit would draw level. The other is that people have *habits*:
# of two colleagues in the same position, you write daily to one and never to the other. Ten
# dimensions cannot hold all of those, and each pair's own count can.
#
# Both have infinite perplexity, since each rules out some mail that was then sent.
#
# ## History, done properly
#
# A baseline deserves the same care as the method that it is to test. Ours needs two repairs. Old
# months should count too, but for less: let $h_{ij}$ add up the pair's counts, with a weight that
# halves every so many months. And nobody should be ruled out: give each source $\alpha$ imaginary
# e-mails, or *pseudo-counts*, shared out by a prior guess $q_{ij}$. Then
#
# $$p_{ij} = \frac{h_{ij} + \alpha\, q_{ij}}{\sum_k h_{ik} + \alpha}.$$
#
# A busy source is forecast from its own history, and a silent one from the prior. We call $\alpha$
# the *pull*. The formula is Bayes' rule, as you can show.

# %%
mt.exercises.posterior_shares


# %%
def posterior_shares(counts, prior, pull):
    return ...


mt.exercises.posterior_shares.check(posterior_shares)

# %% [markdown]
# For now the prior is popularity. To choose the half-life and the pull we may not look at October.
# So we rehearse: forecast September from the months before it.


# %% alt="September's perplexity against the pull, for four half-lives. Each curve is U-shaped, and the lowest point is at a half-life of one month and a pull of 3."
def history_of(months, prior, half_life, pull):
    ages = np.arange(len(months))[::-1]
    return as_shares(np.tensordot(0.5 ** (ages / half_life), months, 1) + pull * prior)


earlier, september = past_months[:-1], past_months[-1]
rehearsal = pd.DataFrame(index=[0.1, 0.3, 1, 3, 10, 30, 100])
for half_life in 0.25, 1, 4, 16:
    tries = (history_of(earlier, popularity_in(earlier), half_life, a) for a in rehearsal.index)
    rehearsal[half_life] = [perplexity_of(shares, september) for shares in tries]
best_pull, best_half_life = rehearsal.stack().idxmin()

ax = rehearsal.plot(logx=True, style=["o-", "s-", "D-", "v-"], figsize=(7, 3.2))
ax.set(xlabel="pull α", ylabel="perplexity", title="Rehearsing on September")
ax.set_xticks([0.1, 1, 10, 100], ["0.1", "1", "10", "100"])
ax.legend(
    ["1/4", "1", "4", "16"], title="half-life (months)", loc="upper left", bbox_to_anchor=(1, 1)
)
plt.show()
print(f"best half-life {best_half_life:g}, best pull {best_pull:g}")

# %% [markdown]
# ## What low rank adds
#
# History knows nothing of a pair that has never met. There the prior decides, and popularity is a
# poor one: it offers the same people to a lawyer and to a trader. Low rank can do better, since it
# says that you will write to those to whom people like you write.
#
# So let $q_{ij} = X_i^\top Y_j$, the model of this course. Shares cannot be negative, so we fit it
# by Poisson likelihood with positive entries, which is *non-negative matrix factorisation*. Each
# round shares every count among the $d$ dimensions, and then adds up what each row and column was
# given. We damp the counts by $\log(1 + n)$, so that no busy pair takes a dimension to itself.


# %%
def low_rank_of(months, d=10):
    damped = np.log1p(months.sum(axis=0))
    X, Y = np.random.default_rng(0).uniform(0.5, 1, (2, people, d))
    for _ in range(100):
        ratio = damped / (X @ Y.T)
        X, Y = X * (ratio @ Y) + 0.01, Y * (ratio.T @ X) + 0.01  # 0.01 keeps them above zero
        X, Y = as_shares(X), Y / Y.sum(axis=0)
    return X @ Y.T


popular_prior, low_rank_prior = popularity_in(past_months), low_rank_of(past_months)
second_scores = scores_of(
    {
        "low rank alone": low_rank_prior,
        "history + popularity": history_of(past_months, popular_prior, best_half_life, best_pull),
        "history + low rank": history_of(past_months, low_rank_prior, best_half_life, best_pull),
    }
)
second_scores

# %% [markdown]
# Alone, low rank has twice the perplexity of history. But it finds several times as many new
# partners, and the two together beat either.
#
# When does the better prior matter? Below, 90 simulated people in three groups write mostly within
# their own. *Habits* is the variance of a random factor, of mean one, on each pair's rate.
#
# **Predict:** does low rank add more to history when each source has sent few events, or many?

# %%
mt.explore.history_and_prior()

# %% [markdown]
# - Set the pull to 0.1. The forecast is the bare counts, and partners not yet seen get almost
#   nothing. At 1000 it is the bare prior, which knows the group and misses the habits.
# - Set habits to 0. The low-rank model is now true, and a strong pull is best. With habits at 10,
#   the best pull is weak.
# - Raise the events per source to 1000. History has now seen nearly all there is to see, and the
#   choice of prior hardly matters.
#
# ## Break it: a leak

# %%
mt.exercises.peeking

# %%
mt.exercises.peeking.check(...)

# %%
leak_scores = scores_of({"honest": low_rank_prior, "saw October": low_rank_of(monthly_counts)})
leak_scores

# %% [markdown]
# One month in sixteen has made the model look half as good again at finding new partners. Nothing
# failed, and nothing warned us. The future also leaks if you hold out events at random and not by
# time, or tune on the months that you then report.
#
# ## The library's forecast
#
# `mt.forecast` is our formula with more terms: several half-lives, mail that may be answered, and
# the same hour or weekday in the past. It tunes their weights by rehearsing, as we did. One month
# is a small test, so `mt.backtest` forecasts each of the last few bins from those before it.

# %% alt="Bars for five methods on the e-mails. The full forecast has the lowest perplexity, and finds the most new partners."
email_backtest = mt.backtest(monthly_hist, d=10)
email_backtest.plot()
plt.show()
print(textwrap.fill(email_backtest.verdict, 90))

# %% [markdown]
# Compare the last two bars to see what low rank itself is worth. Part of the gain over history
# comes from the other terms. Now the same test on the flights.

# %%
flights = mt.datasets.us_flights()
flight_backtest = mt.backtest(mt.histogram(flights, width="1D"), d=10)
flight_backtest.scores[["perplexity"]].round().astype(int)

# %% [markdown]
# Here low rank does not lower the perplexity. Airlines fly a timetable, and within a few weeks we
# have seen nearly every route. That is an answer too, and only a backtest could have given it.
#
# A forecast also says how many events each node will have, with an interval as wide as its past
# errors call for. We give it two weeks of flights, and ask for the third.

# %% alt="Daily departures from Los Angeles and Boston, then a forecast that dips at the weekend. Boston's real counts fall far below its interval on the first two days."
fortnight_hist = mt.histogram(flights, width="1D", window=("2001-02-19", "2001-03-05"))
week_ahead = mt.forecast(mt.duase(fortnight_hist, d=10), steps=7)
third_week = mt.histogram(flights, width="1D", window=("2001-03-05", "2001-03-12"))

ax = week_ahead.plot(["LAX", "BOS"], observed=third_week)
plt.show()

# %% [markdown]
# It has learnt the quiet weekend. It could not know of the snowstorm that hit Boston on 5 March.
# An interval allows for the kinds of surprise that the past has held, and for no others. Boston
# also just misses on most of the other five days. One node is a small test, though: over all the
# airports that expect a flight a day or more, the week's 90% intervals hold about 90% of the counts.
#
# `week_ahead.totals()` gives those numbers as a table, and `week_ahead.top(10, new=True)` each
# source's likeliest new partners. The manual's page on [forecasts](../docs/forecasting.md) has
# the rest.
#
# ## What to remember
#
# - Split by time first. Fit and tune on the past alone.
# - Build the simplest baseline, and tune it as carefully as your own method.
# - History is hard to beat, because pairs have habits that no few dimensions can hold.
# - Low rank earns its place as the prior: for new pairs, and for sources with little history.
# - Whether it helps on your data is a question for `mt.backtest`.
#
# That is the end of the course. To try all this on a file of your own, go back to
# [10. Your data](10_your_data.ipynb).
