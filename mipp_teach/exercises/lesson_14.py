"""Exercises on scoring a forecast, on pseudo-counts, and on leaks from the future."""

import numpy as np

from .exercise import Prediction, different_sizes, task

__all__ = ["peeking", "perplexity", "posterior_shares"]


def _shares_and_counts(rng: np.random.Generator) -> dict[str, np.ndarray]:
    sources, targets = different_sizes(rng, 2)
    twentieths = 1 + rng.multinomial(20 - targets, rng.dirichlet(np.ones(targets)), sources)
    counts = rng.integers(0, 6, (sources, targets))
    counts[0] += 3
    return {"shares": twentieths / 20, "counts": counts}


@task(
    title="perplexity",
    question=r"""A forecast gave `shares[i, j]` as the chance that source $i$'s next event goes to
    target $j$. Every share is above zero. Then `counts[i, j]` such events happened. The forecast's
    perplexity is $\exp(-\text{mean log share})$, where the mean is over the *events*. Write
    `perplexity(shares, counts)`.""",
    inputs=_shares_and_counts,
    mistakes={
        "That is the mean log loss. The perplexity is its exponential.": (
            lambda shares, counts: -np.average(np.log(shares), weights=counts)
        ),
        "That is the geometric mean of the shares. The perplexity is one over it.": (
            lambda shares, counts: np.exp(np.average(np.log(shares), weights=counts))
        ),
        "That counts each pair once. A pair with five events must count five times.": (
            lambda shares, counts: np.exp(-np.log(shares[counts > 0]).mean())
        ),
        "That divides by the number of cells. Divide by the number of events.": (
            lambda shares, counts: np.exp(-np.mean(counts * np.log(shares)))
        ),
        "That averages the shares themselves, which would reward a forecast for false certainty. Average their logarithms.": (
            lambda shares, counts: 1 / np.average(shares, weights=counts)
        ),
    },
    hints=[
        "The events in cell (i, j) add `counts[i, j] * np.log(shares[i, j])` to the sum.",
        "As a check, equal shares among N targets must give N, whatever happens.",
    ],
    working=r"""With shares $p_{ij}$ and counts $n_{ij}$, it is
    $\exp\bigl(-\sum_{ij} n_{ij} \log p_{ij} \big/ \sum_{ij} n_{ij}\bigr)$.""",
)
def perplexity(shares: np.ndarray, counts: np.ndarray) -> float:
    return np.exp(-np.sum(counts * np.log(shares)) / counts.sum())


def _one_source(rng: np.random.Generator) -> dict[str, np.ndarray | float]:
    [targets] = different_sizes(rng, 1)
    counts = rng.integers(0, 8, targets)
    counts[0] += 2
    prior = (1 + rng.multinomial(20 - targets, rng.dirichlet(np.ones(targets)))) / 20
    return {"counts": counts, "prior": prior, "pull": round(rng.uniform(1.5, 12), 1)}


@task(
    title="history with a prior",
    kind="derivation",
    question=r"""A source chooses each target independently, with unknown shares $p_1, \dots, p_N$.
    Our prior for them is Dirichlet, with density proportional to $\prod_j p_j^{\alpha q_j - 1}$.
    Its mean is $q$, which adds up to one. We then see $n_j$ events to each target $j$. Derive the
    chance that the next event goes to $j$. Write it as `posterior_shares(counts, prior, pull)`,
    where the first two are the vectors $n$ and $q$, and `pull` is $\alpha$.""",
    inputs=_one_source,
    mistakes={
        "That is history alone, which gives no chance to a target not yet seen.": (
            lambda counts, prior, pull: counts / counts.sum()
        ),
        "That adds α events to every target. The prior holds α in all, shared out by q.": (
            lambda counts, prior, pull: (counts + pull) / (counts + pull).sum()
        ),
        "Those do not add up to one. The pseudo-counts belong in the denominator too.": (
            lambda counts, prior, pull: (counts + pull * prior) / counts.sum()
        ),
        "That gives the prior a fixed weight. Its weight should fall as the events pile up.": (
            lambda counts, prior, pull: (counts / counts.sum() + pull * prior) / (1 + pull)
        ),
    },
    hints=[
        r"Multiply the prior by the likelihood $\prod_j p_j^{n_j}$. Which Dirichlet law is that?",
        r"A Dirichlet law with exponents $a_j - 1$ has mean $a_j / \sum_k a_k$.",
    ],
    working=r"""The posterior is proportional to $\prod_j p_j^{n_j + \alpha q_j - 1}$, so it is
    Dirichlet again. The chance of $j$ is its mean, $(n_j + \alpha q_j) / (\sum_k n_k + \alpha)$.""",
)
def posterior_shares(counts: np.ndarray, prior: np.ndarray, pull: float) -> np.ndarray:
    return (counts + pull * prior) / (counts.sum() + pull)


peeking = Prediction(
    title="a peek at the future",
    question="""A colleague fits a low-rank model to every month of a log, the last included. They
    then ask how many of the last month's new pairs it ranks highly. They argue that a model of rank
    10 is far too small to remember single pairs. How will their score compare with that of a fit
    to the earlier months alone?""",
    options={
        "About the same, since the model cannot remember single pairs.": (
            "It need not remember them. Each new pair draws its source and its target a little "
            "closer, and for a node with few partners that is a long way."
        ),
        "Clearly higher, and the gain is real, since the fit has more data.": (
            "It is higher. But a real forecast never has the month that it is forecasting."
        ),
        "Clearly higher, and the gain would vanish in real use.": (
            "The fit was drawn towards the very pairs on which it is then scored."
        ),
        "Lower, since the last month adds noise.": (
            "The score rewards agreement with that very month, noise and all."
        ),
    },
    right="c",
    hints=["With rank 10, each node has 20 numbers of its own. How many partners has it?"],
    working="""The model has 20 numbers for each node, and many nodes have fewer partners than that.
    So it bends towards each pair that it is shown, and the score measures its memory as well as its
    foresight. This is called leakage. Split by time first, and fit afterwards.""",
)
