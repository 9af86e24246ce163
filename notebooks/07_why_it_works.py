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
# # 7. Why it works: a proof you can measure
#
# Most entries of a fine histogram are more noise than signal. Why should an SVD of it get *every* node right?
#
# In this lesson (40 minutes) you will
#
# - follow the proof of Theorem 1 as a chain of seven links, and measure each;
# - see which link breaks when the method fails, and where the proof's bounds are loose;
# - test one proposition, and find that it needs a stronger assumption.
#
# Throughout, $E = \hat\Lambda - \bar\Lambda$ is the noise, and $\|\cdot\|$ is the spectral norm: the largest
# singular value. Bars mark the SVD of the signal, $\bar\Lambda = \bar U \bar\Sigma \bar V^\top$, and hats that of
# the data. `FULL = True` runs larger studies.

# %%
import matplotlib.pyplot as plt
import numpy as np

import mipp_teach as mt

FULL = False

mt.plots.use_style()
SCALE = 2 if FULL else 1  # multiplies N in the studies
study_options = {"replicates": 20 if FULL else 4, "rng": 0, "progress": FULL}

# %% [markdown]
# In a simulation we know $\bar\Lambda$, so we can compute every quantity in the proof. We do that once, for
# growing $N$ and for growing $M$, and then read the results link by link.


# %%
def block_model(N, L):
    return mt.models.random_blocks(N, L, d=2, rate=5, rng=0)


options = study_options | {"measure": mt.theory.proof_steps}
sizes = SCALE * np.array([24, 48, 96, 192, 384])
by_N = mt.studies.run(block_model, N=sizes, M=4, L=2, **options)
by_M = mt.studies.run(block_model, N=SCALE * 60, M=[4, 8, 16, 32, 64], L=2, **options)

# %% [markdown]
# ## 1. The signal grows as $N$
#
# The signal is $\bar\Lambda = \tilde X Y^\top$. Assumption 1.ii says that $\tilde X^\top \tilde X \approx MN\,Q_X$
# and $Y^\top Y \approx LN\,Q_Y$. So all $d$ singular values of $\tilde X$ are of order $\sqrt{MN}$, and those of
# $Y$ of order $\sqrt{LN}$. Multiply, and you have **Proposition 1**:
#
# $$\sigma_1(\bar\Lambda), \dots, \sigma_d(\bar\Lambda) \;\asymp\; N\sqrt{ML}, \qquad \sigma_{d+1}(\bar\Lambda) = 0 .$$
#
# Here $\asymp$ means "of the same order as".
#
# ## 2. No single count is wild
#
# A Poisson count has no upper limit, which is awkward, since the usual tools want bounded variables. But its
# tail is thin. For a count with mean $\mu$, the paper's **Lemma 1** gives
#
# $$P\big(|\text{count} - \mu| \ge t\big) \;\le\; 2\exp\Big(-\frac{t^2}{2(\mu + t/3)}\Big).$$

# %% alt="The exact Poisson tail for means 0.5, 4 and 20 on a log scale. Each lies under its bound, and falls at least exponentially."
fig, ax = plt.subplots(figsize=(7.5, 3.8))
t = np.arange(1, 31)
for k, mean in enumerate([0.5, 4, 20]):
    exact, bound = mt.theory.poisson_tail(mean, t)
    ax.semilogy(t, exact, ls="", marker=mt.plots.MARKERS[k], ms=4, label=f"exact, mean {mean}")
    ax.semilogy(t, bound, color=f"C{k}", lw=1, label="its bound")
ax.set(xlabel="distance t from the mean", ylabel="probability", ylim=(1e-12, 3))
ax.set_title("How rare is a large count?")
ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

# %% [markdown]
# Far out, the bound falls exponentially in $t$. So a count beyond a multiple of $\log N$ has a probability
# like $N^{-10}$, and very likely none of our $MLN^2$ counts goes that far (**Proposition 2**). From here on the
# proof treats each entry of $\hat\Lambda$ as at most about $M \log N$. Most of the logarithms come from this.
#
# ## 3. How fast does the noise grow?

# %%
mt.exercises.signal_or_noise

# %%
mt.exercises.signal_or_noise.check(...)

# %% alt="On log axes, the signal grows with slope 1 in N and the noise with slope one half. In M the signal has slope one half, and the noise nearly 1."
fig, axes = plt.subplots(1, 2, figsize=(10, 4), sharey=True)
names = {"signal": "weakest signal", "noise": "noise ‖E‖"}
for ax, table, x in zip(axes, [by_N, by_M], "NM", strict=True):
    mt.plots.error_curves(table, x, names, ax=ax)
    ax.set(ylabel="singular value", ylim=(40, 5000 * SCALE), title=f"Which wins as {x} grows?")
plt.show()

# %% [markdown]
# The entries of the signal reinforce one another, while independent noise mostly cancels. So more nodes lift
# the signal further above the noise, and more bins let the noise catch up. The paper's **Proposition 3**, from Bernstein's inequality for
# matrices, is
#
# $$\|E\| \;\lesssim\; M \sqrt{N \max(M, L)}\,\log^{3/2} N .$$
#
# For $M > L$ that has slope $\tfrac32$ in $M$, and we measure a little under 1. The extra factor $\sqrt M$ in lesson 6 has the same cause. The
# proof bounds the variance of an entry by the square of its largest value, $M^2 \log^2 N$, when the variance is
# really $M \bar\lambda$. The size of the noise in lesson 5 used the true variances. How close does it come?

# %%
foreseen = [mt.theory.noise_size(block_model(row.N, row.L), row.M) for row in by_M.itertuples()]
print(
    "noise ÷ foreseen, for each M:",
    (by_M.noise / foreseen).groupby(by_M.M).mean().round(1).tolist(),
)

# %% [markdown]
# ## 4. So there is a gap
#
# **Weyl's inequality** says that adding $E$ moves no singular value by more than $\|E\|$. So the $d$-th stays
# near the signal's, and the next, which was zero, stays below $\|E\|$. That is **Proposition 4**, and it is the
# cliff in the scree plot. Weyl's inequality is not about chance: it must hold in every draw.

# %%
print("value d moved by at most the noise:", ((by_N.kept - by_N.signal).abs() <= by_N.noise).all())
print("value d + 1 is at most the noise:  ", (by_N.dropped <= by_N.noise).all())

# %% [markdown]
# ## 5. A gap holds the span in place
#
# Singular vectors can swap and flip, so we compare the spaces that they span, by the largest angle $\Theta$
# between them.

# %%
mt.exercises.sin_theta


# %%
def sin_theta(U, V):
    return ...


mt.exercises.sin_theta.check(sin_theta)

# %% [markdown]
# **Wedin's theorem** turns a gap into a small angle. Provided that $\|E\| < \sigma_d(\bar\Lambda)$, on both the left
# and the right,
#
# $$\sin\Theta \;\le\; \frac{\sqrt2\,\max\big(\|E^\top \bar U\|, \|E \bar V\|\big)}{\sigma_d(\bar\Lambda) - \|E\|} .$$
#
# The top grows as $\sqrt N$ and the bottom as $N$, so the angle shrinks as $1/\sqrt N$ (**Proposition 6**).
#
# Now break it. In the explorer two camps of nodes favour their own side, and the *contrast* sets by how much.
# It changes the second singular value, and leaves the noise alone.
#
# **Predict:** as you lower the contrast, will the camps blur steadily, or hold out and then collapse?

# %%
mt.explore.sinking()

# %% [markdown]
# On the left, the data's second value follows the signal's down, until it nears the noise. There it stops,
# while the cross sinks on out of sight. On the right, the angle first creeps and then runs to a right angle.
# Wedin's bound gives up early, when the signal is about twice the noise, yet the camps can still be told
# apart when the two are equal. When the signal is under half the noise, they are all but gone. A bound tells you
# when a method is sure to work, and not when it fails.
#
# ## 6. From the span to every row: leave one out
#
# A small angle is an average over nodes, and could hide one ruined row. To reach every row, use
# $\hat U \hat\Sigma = \hat\Lambda \hat V$. The error in row $i$ is then mainly $e_i \hat V$, where $e_i$ is that
# row of $E$. With $\bar V$ in place of $\hat V$ this would be a sum of independent terms, and easily bounded. What
# is left over is
#
# $$e_i\,(I - \bar V \bar V^\top)\,\hat V .$$
#
# The snag is that $\hat V$ was computed from $e_i$, and may lean towards it. So the proof makes a copy of the data
# with row $i$ replaced by its mean, and takes that copy's vectors $\hat V^{(i)}$. They are independent of $e_i$.
# And they are very near to $\hat V$, since only one row in $MN$ has changed. Let us see what that buys.


# %% alt="Against N on log axes: the crude bound on the remainder stays level, while the leave-one-out bound falls with the remainder itself."
def left_out(fit, model):
    rows = [
        vars(mt.theory.leave_one_out(fit, model, row)) for row in range(0, model.N, model.N // 4)
    ]
    return {name: np.mean([row[name] for row in rows]) for name in rows[0]}


sizes = SCALE * np.array([24, 48, 96, 192])
table = mt.studies.run(block_model, N=sizes, M=4, L=2, measure=left_out, **study_options)

fig, axes = plt.subplots(1, 2, figsize=(10, 4.2))
angles = {"to_truth": "to the truth", "to_left_out": "to the copy"}
mt.plots.error_curves(table, "N", angles, ax=axes[0])
axes[0].set(ylabel="sin Θ", ylim=(1e-3, 1), title="How far is $\\hat V$?")
bounds = {"crude_bound": "crude bound", "bound": "leaving one out", "remainder": "actual"}
mt.plots.error_curves(table, "N", bounds, ax=axes[1])
axes[1].set(ylabel="length", ylim=(0.02, 20), title="How large is the remainder?")
plt.show()

# %% [markdown]
# The crude bound multiplies $\|e_i\|$, of order $\sqrt N$, by the angle to the truth, of order $1/\sqrt N$. It never
# falls, so it cannot show that the remainder is negligible beside the main term, which does not grow either.
# Leaving one out can. The argument also needs no row of these singular vectors to be long, which is
# **Proposition 10**. If the weight were spread evenly, each row of $\hat U$ would have length $\sqrt{d/(MN)}$.

# %%
even = np.sqrt(by_N.d / (by_N.M * by_N.N))
print(
    "longest row ÷ even, for each N:",
    (by_N.longest_row / even).groupby(by_N.N).mean().round(1).tolist(),
)

# %% [markdown]
# So no row stands out, and the main term sets the error. That completes the variance.
#
# ## 7. Slow paths stay near their averages
#
# The last link has no randomness in it.

# %%
mt.exercises.worst_bias


# %%
def worst_bias(K, M):
    return ...


mt.exercises.worst_bias.check(worst_bias)

# %% [markdown]
# That is **Proposition 13**, with its best constant. The paper's circles all but attain it.

# %%
model = mt.models.smooth_blocks(N=10)
K = mt.theory.assumptions(model, M=10).K
for M in 5, 10, 40:
    print(f"M = {M:2}: bias {mt.studies.bias(model, M)['bias_max']:.2f}, bound {K / (2 * M):.2f}")

# %% [markdown]
# ## A link that does not hold
#
# **Proposition 14** offers the same under Assumption 2.ii. (Its statement says 2.i, but its title and proof use 2.ii.) Let $P(t)$ project on the span of the columns of
# $X(t)$. Suppose that $P(t)$ changes at speed at most $K_1$, and that the projected nodes move at speed at most
# $K_2$. The claim is a bias of order $(K_1 + K_2)/M$.
#
# To test a claim, look for what its assumptions cannot see. These are about the whole network, and the
# conclusion is about the worst node. So take $d = 1$, put every node at 1, and let just one oscillate:
# $X_0(t) = 2 + \sin(\sqrt N\,t)$. Use $M = N^{0.4}$ bins, which Assumption 1 allows.

# %%
print("     N   M    K1    K2   (K1 + K2) / M   bias")
for N in 100, 1000, 10000:
    model, M = mt.theory.counterexample(N), round(N**0.4)
    report, bias = mt.theory.assumptions(model, M), mt.studies.bias(model, M)["bias_max"]
    claim = (report.K1 + report.K2) / M
    print(f"{N:6} {M:3}  {report.K1:.2f}  {report.K2:.2f}  {claim:14.3f}   {bias:.2f}")

# %% [markdown]
# The claimed bound goes to zero, and the bias does not. One node in $N$ hardly turns the span, so $K_1$ stays
# near 1. Yet that node runs through $N^{0.1}$ radians in each bin. In the end every bin holds whole swings from
# 1 to 3, and no single number is nearer than 1 to both.
#
# The proof relies on $\|AB\|_{2,\infty} \le \|A\|_{2,\infty} \|B\|_{2,\infty}$. That looks like a rule
# for norms, but it is false for this one.

# %%
A, B = np.ones((1, 100)) / 10, np.ones((100, 1))
[round(mt.studies.two_to_infinity(matrix), 1) for matrix in (A, B, A @ B)]

# %% [markdown]
# The right rule has the spectral norm of $B$, which here is 10. The damage is limited: the first case of Theorem 1
# does not use this rule, and it covers the paper's smooth simulations. Quote the bias under Assumption 2.i.
#
# ## What to remember
#
# - The signal grows as $N$ and the noise as $\sqrt N$. That makes a gap (Weyl), and a gap fixes the span (Wedin).
# - Leaving one row out frees that row's noise from the vectors, and so gives a bound for every node.
# - A dimension fails when the gap closes. The bias is a separate matter, and needs each node to move slowly.
# - To check a proof, measure its steps, and try a case that its assumptions cannot see.
#
# Next: [8. The central limit theorem](08_clt.ipynb) finds the shape of the error.
