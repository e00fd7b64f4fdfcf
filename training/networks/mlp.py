"""A multilayer perceptron, for playing. NumPy only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise, takewhile
from typing import ClassVar

import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array
from ..tasks.symmetry import Mirror
from .network import Column, Wiring, dense_wiring

Layers = tuple[tuple[Array, Array], ...]  # weight (outputs, inputs) and bias, in float32


@dataclass(frozen=True)
class Perceptron:
    layers: Layers

    kind: ClassVar[str] = "mlp"
    state_size: ClassVar[int] = 0

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], senses: int, actions: int) -> "Perceptron":
        numbers = takewhile(lambda number: f"layers.{number}.weight" in arrays, count())
        layers = tuple((arrays[f"layers.{number}.weight"], arrays[f"layers.{number}.bias"]) for number in numbers)
        size, fits = senses, bool(layers)
        for weight, bias in layers:
            fits = fits and bias.ndim == 1 and bias.size > 0 and weight.shape == (bias.size, size)
            fits = fits and weight.dtype == bias.dtype == np.float32
            size = bias.size
        if not fits or size != actions:
            raise ThewError("its weights do not fit its senses and actions")
        return cls(layers)

    def run(self, senses: Array, state: Array) -> tuple[list[Array], Array]:
        return through(self.layers, senses), state

    def wiring(self) -> Wiring:
        return dense_wiring(columns_of(self.layers), [(i, i + 1, weight) for i, (weight, _) in enumerate(self.layers)])

    def flattened(self) -> Array:
        return np.concatenate([values.ravel() for layer in self.layers for values in layer])

    def arrays(self) -> dict[str, Array]:
        return {
            f"layers.{number}.{name}": values
            for number, layer in enumerate(self.layers)
            for name, values in zip(("weight", "bias"), layer, strict=True)
        }


def through(layers: Layers, given: Array) -> list[Array]:
    """`given`, and then each layer's values."""
    values = [given]
    for weight, bias in layers[:-1]:
        values.append(np.maximum(values[-1] @ weight.T + bias, 0))
    return [*values, values[-1] @ layers[-1][0].T + layers[-1][1]]


def ties_of(hidden: Sequence[int], given: Mirror, made: Mirror) -> list[Mirror]:
    """For each weight and bias in turn, flattened: the mirror that must leave it as it is, if the network is to answer
    a mirrored input with the mirrored output. Hidden units pair off from both ends of their layer.
    """
    inner, ties = (Mirror(np.arange(size)[::-1].copy(), np.ones(size)) for size in hidden), []
    for before, after in pairwise([given, *inner, made]):
        order = after.order[:, None] * len(before.order) + before.order
        ties += [Mirror(order.ravel(), np.outer(after.signs, before.signs).ravel()), after]
    return ties


def columns_of(layers: Layers) -> list[Column]:
    hidden = [Column("Hidden", len(bias), "relu") for _, bias in layers[:-1]]
    return [Column("Senses", layers[0][0].shape[1], "sense"), *hidden, Column("Actions", len(layers[-1][1]), "action")]
