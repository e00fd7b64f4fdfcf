"""A perceptron as one row of genes, for es and ga."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...solver.mechanics.posing import Array
from ..networks.mlp import Perceptron, ties_of
from ..networks.network import Network
from .shape import Shape

BIAS_SCALE = 0.5


class Genes:
    """Weights that a mirror ties share a gene. Adding unit noise to every gene moves each unit's value by about one."""

    def __init__(self, shape: Shape, hidden: Sequence[int]) -> None:
        layers = list(pairwise([shape.senses, *hidden, shape.actions]))
        self._shapes = [each for inputs, outputs in layers for each in ((outputs, inputs), (outputs,))]
        sizes = [int(np.prod(each)) for each in self._shapes]
        self._ends = np.cumsum(sizes)
        scales = np.repeat([each for inputs, _ in layers for each in (inputs**-0.5, BIAS_SCALE)], sizes)
        places = partners = np.arange(self._ends[-1])
        if shape.mirrors:
            ties = ties_of(hidden, *shape.mirrors)
            partners = np.concatenate([tie.order + first for tie, first in zip(ties, self._ends - sizes, strict=True)])
            signs = np.concatenate([tie.signs for tie in ties])
            # A weight that is its own mirror image with the other sign can only be zero.
            scales *= np.where(partners < places, signs, (partners > places) | (signs > 0))
        self._scales = scales.astype(np.float32)
        owners, self._gene_of = np.unique(np.minimum(places, partners), return_inverse=True)
        self.count, self._hidden_genes = len(owners), int((owners < self._ends[-1] - sum(sizes[-2:])).sum())

    def first(self, rng: np.random.Generator) -> Array:
        """Random hidden layers, and no action at all."""
        return np.where(np.arange(self.count) < self._hidden_genes, self.noise(1, rng)[0], np.float32(0))

    def noise(self, rows: int, rng: np.random.Generator) -> Array:
        return rng.standard_normal((rows, self.count), np.float32)

    def networks(self, rows: Array) -> list[Perceptron]:
        parts = np.split(rows.take(self._gene_of, 1) * self._scales, self._ends[:-1], 1)
        stacks = [part.reshape(len(rows), *shape) for part, shape in zip(parts, self._shapes, strict=True)]
        return [Perceptron(tuple(zip(each[::2], each[1::2], strict=True))) for each in zip(*stacks, strict=True)]

    def of(self, network: Network) -> Array:
        """The nearest row."""
        assert isinstance(network, Perceptron)
        totals = np.bincount(self._gene_of, network.flattened() * self._scales.astype(float))
        return np.asarray(totals / np.maximum(np.bincount(self._gene_of, self._scales.astype(float) ** 2), 1e-12), "f4")
