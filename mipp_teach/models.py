"""Ready-made models: the paper's two, and two random families for any N, L and d."""

import numpy as np

from ._numerics import arguments
from ._numerics.arguments import Seed
from ._numerics.curves import Waves
from .model import Model


def smooth_blocks(N: int = 200, L: int = 3) -> Model:
    """The model of section 4.1: three groups that each go once round a circle, with d = 2.

    The groups are the first 40%, the next 40% and the last 20% of the nodes. As targets, the
    first two groups coincide in the second layer, and the last two in the third. The paper has
    L = 3; any other L cycles through those three layers.

    >>> smooth_blocks(N=100)
    Smooth blocks: N = 100 nodes, L = 3 layers, d = 2; 3,679,545 events expected
    """
    return _paper_model(N, L, jumps={}, name="Smooth blocks")


def stepped_blocks(N: int = 200, L: int = 3) -> Model:
    """The model of section 4.2: `smooth_blocks`, with jumps just after t = 1/4, 1/2 and 3/4.

    The second coordinate is shifted by 0, 0.4, -0.3 and 0.7 radii in the four quarters.
    """
    return _paper_model(N, L, jumps={0.25: 0.4, 0.5: -0.7, 0.75: 1.0}, name="Stepped blocks")


def _paper_model(N: int, L: int, jumps: dict[float, float], name: str) -> Model:
    N, L = arguments.integer("N", N, low=3, why="one node a group"), arguments.integer("L", L)
    groups = np.searchsorted([round(0.4 * N), round(0.8 * N)], np.arange(N), side="right")
    g = groups[:, None] + 1.0  # the paper counts groups from 1
    radius = 5 * g
    X = Waves(  # equation 4.1, with the cosine written as a sine a quarter turn ahead
        level=2 * radius + 1,
        amplitude=radius,
        frequency=1,
        phase=g * np.pi + [0, np.pi / 2],
        jump_times=list(jumps),
        jump_sizes=[size * radius * [0, 1] for size in jumps.values()],
    )
    shift = np.array([[1, 2, 3], [2, 2, 4], [3, 5, 5]])  # equation 4.2, by layer and group
    angle = np.pi / np.array([[1, 2, 3], [2, 2, 3], [2, 6, 6]])
    Y = np.stack([shift + np.cos(angle), shift + np.sin(angle)], axis=-1)
    return Model(X, Y[np.arange(L) % 3][:, groups], groups=groups, name=name)


def random_blocks(
    N: int = 200, L: int = 3, d: int = 2, *, rate: float = 20.0, rng: Seed = None
) -> Model:
    """Equal groups, max(d, 3) of them, each with its own loop in time and place in each layer.

    Each dimension has a group that leans on it, so all d stand clear of the noise. An edge has
    roughly `rate` events. For one seed the groups' positions depend on neither N nor L.
    """
    N, L, d, scale = _sizes(N, L, d, rate)
    K = max(d, 3)
    in_time, by_layer = np.random.default_rng(rng).spawn(2)
    groups = np.arange(N) * min(K, N) // N
    # The first d groups favour one dimension each. Any others spread evenly, at other sizes.
    leaning = np.vstack([0.75 * np.eye(d) + 0.25 / d, np.outer([0.5, 1.6], np.ones(d) / d)])[:K]
    level = scale * leaning * in_time.uniform(0.85, 1.15, (K, d))
    amplitude = in_time.uniform(0.3, 0.5, (K, d)) * np.sqrt(level * level.mean(axis=1)[:, None])
    amplitude = np.minimum(amplitude, 0.8 * level)
    phase = in_time.uniform(0, 2 * np.pi, (K, 1)) + np.arange(d) * np.pi / 2
    X = Waves(level[groups], amplitude[groups], 1, phase[groups])
    Y = scale * leaning * by_layer.uniform(0.6, 1.4, (L, K, d))
    return Model(X, Y[:, groups], groups=groups, name="Random blocks")


def random_curves(
    N: int = 200, L: int = 3, d: int = 2, *, rate: float = 20.0, rng: Seed = None
) -> Model:
    """No shared paths: each node has its own degree, its own mix of dimensions and its own waves.

    Node i leans on dimension i mod d. Degrees vary ninefold, and each coordinate makes from half
    a wave to three. An edge has roughly `rate` events on average. For one seed, a larger N or L
    keeps the earlier nodes and layers as they were.
    """
    N, L, d, scale = _sizes(N, L, d, rate)
    degrees, mixes, waves, *layers = np.random.default_rng(rng).spawn(3 + L)
    degree = 3 ** degrees.uniform(-1, 1, (N, 1)) / 1.2  # of mean close to 1
    mix = 0.3 * mixes.dirichlet(np.ones(d), N) + 0.7 * np.eye(d)[np.arange(N) % d]
    level = scale * degree * mix
    depth, frequency, phase = waves.uniform([0.2, 0.5, 0], [0.8, 3, 2 * np.pi], (N, d, 3)).T
    X = Waves(level, level * depth.T, frequency.T, phase.T)
    Y = [level * layer.uniform(0.5, 1.5, (N, d)) for layer in layers]
    return Model(X, Y, name="Random curves")


def _sizes(N: int, L: int, d: int, rate: float) -> tuple[int, int, int, float]:
    """Check the sizes, and find the scale of X and Y that gives an edge about `rate` events."""
    N, L = arguments.integer("N", N), arguments.integer("L", L)
    d = arguments.integer("d", d, high=N, why="at most N")
    return N, L, d, np.sqrt(arguments.positive("rate", rate) * d)
