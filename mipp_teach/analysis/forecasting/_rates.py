"""Expected counts on all L N² edges, held as a sparse part plus a low-rank part."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ..._numerics.nmf import products_at
from ..._numerics.ranking import largest_by_row
from ._history import History


@dataclass(frozen=True, eq=False)
class Rates:
    """The rate from i to j in layer l is the sum of three parts:

        edges[i, l, j] + layer_shares[l] × pairs[i, j] + X[i] · Y[l, j]

    `edges` and `pairs` hold a value for each of those in `history`. Self-loops have no rate unless
    the history has one. If `mirrored`, each rate is averaged with that from j to i.
    """

    history: History
    edges: np.ndarray
    pairs: np.ndarray
    layer_shares: np.ndarray
    X: np.ndarray
    Y: np.ndarray
    mirrored: bool = False

    def __add__(self, other: "Rates") -> "Rates":
        """The rates of two bins of one forecast, which share their Y and their layer_shares."""
        edges, pairs = self.edges + other.edges, self.pairs + other.pairs
        return replace(self, edges=edges, pairs=pairs, X=self.X + other.X)

    def scaled_to(self, volumes: np.ndarray) -> "Rates":
        """Each source's rates, scaled to add up to its volume."""
        history, sent = self.history, self.totals("source")
        factor = np.divide(volumes, sent, out=np.zeros(len(sent)), where=sent > 0)
        edges, pairs = factor[history.source] * self.edges, factor[history.pair_source] * self.pairs
        return replace(self, edges=edges, pairs=pairs, X=factor[:, None] * self.X)

    def totals(self, side: str) -> np.ndarray:
        """The sum for each node as a "source" or as a "target", (N,)."""
        history, Y = self.history, self.Y.sum(axis=0)
        edges, pairs = history.edge_matrix(self.edges), history.pair_matrix(self.pairs)
        total = np.zeros(history.N)
        sides = ("source", "target") if self.mirrored else (side,)
        if "source" in sides:
            total += edges.sum(axis=1) + pairs.sum(axis=1) + self.X @ Y.sum(axis=0)
        if "target" in sides:
            total += edges.sum(axis=0).reshape(history.L, -1).sum(axis=0)
            total += pairs.sum(axis=0) + Y @ self.X.sum(axis=0)
        loops = 0 if history.has_loops else np.einsum("ik,ik->i", self.X, Y)
        return np.maximum(total / len(sides) - loops, 0)

    def dense(self) -> np.ndarray:
        """Every rate, (L, N, N)."""
        history = self.history
        rates = self.X @ self.Y.mT
        rates[history.layer, history.source, history.target] += self.edges
        rates[:, history.pair_source, history.pair_target] += np.outer(
            self.layer_shares, self.pairs
        )
        if not history.has_loops:
            rates[:, range(history.N), range(history.N)] = 0
        if self.mirrored:
            for layer in rates:
                layer[:] = (layer + layer.T) / 2
        return rates

    def at(self, source: np.ndarray, layer: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The rates of some edges."""
        history, Y = self.history, self.Y.reshape(-1, self.X.shape[1])
        edges, pairs = history.edge_matrix(self.edges), history.pair_matrix(self.pairs)

        def one_way(i: np.ndarray, j: np.ndarray) -> np.ndarray:
            column = layer * history.N + j
            known = edges[i, column] + self.layer_shares[layer] * pairs[i, j]
            return known + products_at(self.X, Y, i, column)

        rates = one_way(source, target)
        if self.mirrored:
            rates = (rates + one_way(target, source)) / 2
        return rates * (history.has_loops | (source != target))

    def top(
        self, k: int, sources: np.ndarray, *, new: bool, layer: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The k likeliest targets of some sources, and their rates: in one layer, or in all."""
        history, layers = self.history, slice(None) if layer is None else [layer]
        known = history.by_pair @ (self.edges * history.in_layer(layer))
        known = known + self.layer_shares[layers].sum() * self.pairs
        X, Y = self.X, self.Y[layers].sum(axis=0)
        if self.mirrored:
            known = (known + known[history.reverse]) / 2
            X, Y = np.hstack([X, Y]) / 2, np.hstack([Y, X])
        barred = sparse.eye_array(history.N, dtype=bool, format="csr") * (not history.has_loops)
        if new:
            barred = barred + history.met(layer)
        known = history.pair_matrix(known)
        return largest_by_row(known[sources], X[sources], Y, k, barred[sources])
