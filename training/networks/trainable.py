"""What PPO needs of a network. Arrays have a row for each sense or output, then the steps, then the creatures."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np

from ...solver.mechanics.posing import Array
from ..tasks.symmetry import Mirror
from .mlp import ties_of
from .network import Network

Mirrors = tuple[Mirror, Mirror]  # of the senses, and of the outputs


class Weights:
    """Named arrays that share one vector. `ties` are the mirrors that must leave each as it is, if any."""

    def __init__(self, arrays: Mapping[str, Array], ties: Sequence[Mirror] | None) -> None:
        self.vector = np.concatenate([each.ravel() for each in arrays.values()], dtype=np.float32)
        self._shapes = {name: each.shape for name, each in arrays.items()}
        self.starts = np.cumsum([0, *(each.size for each in arrays.values())])
        self.arrays, self._tie = self.split(self.vector), None
        if ties:
            order = np.concatenate([tie.order + start for tie, start in zip(ties, self.starts, strict=False)])
            self._tie = Mirror(order, np.concatenate([tie.signs for tie in ties], dtype=np.float32))
        self.adopt({})

    def split(self, vector: Array) -> dict[str, Array]:
        """Views of a vector like its own."""
        parts = zip(self._shapes.items(), pairwise(self.starts), strict=True)
        return {name: vector[start:end].reshape(shape) for (name, shape), (start, end) in parts}

    def symmetrised(self, vector: Array) -> Array:
        return (vector + vector[self._tie.order] * self._tie.signs) / 2 if self._tie else vector

    def adopt(self, arrays: Mapping[str, Array]) -> None:
        """A network with memory may take a perceptron's, and keeps its own memory."""
        for name, values in arrays.items():
            self.arrays[name][...] = values
        self.vector[...] = self.symmetrised(self.vector)


class Trainable(Protocol):
    weights: Weights
    state_size: int

    def refresh(self) -> None:
        """Call it when the weights have changed."""

    def forward(self, senses: Array, state: Array, fresh: Array, learning: bool = False) -> tuple[Array, Array]:
        """From the senses, the state before them and where episodes begin: the outputs, and the state after."""

    def backward(self, slopes: Array) -> Array:
        """From a loss's derivatives by the outputs of the last `forward` that was `learning`, those by the weights."""

    def played(self) -> Network: ...


def first_layers(
    sizes: Sequence[int], mirrors: Mirrors | None, output_gain: float, rng: np.random.Generator
) -> tuple[dict[str, Array], list[Mirror] | None]:
    """A perceptron's weights and their ties. Tying averages two numbers, so they start larger."""
    arrays, gains = {}, [1.0] * (len(sizes) - 2) + [output_gain]
    for number, ((inputs, outputs), gain) in enumerate(zip(pairwise(sizes), gains, strict=True)):
        arrays[f"layers.{number}.weight"] = rng.normal(
            0, gain * ((1 + bool(mirrors)) / inputs) ** 0.5, (outputs, inputs)
        )
        arrays[f"layers.{number}.bias"] = np.zeros(outputs)
    return arrays, mirrors and ties_of(sizes[1:-1], *mirrors)
