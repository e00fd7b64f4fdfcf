"""A perceptron with a selective state-space block (Mamba: Gu and Dao, 2023) after its first layer. NumPy only.

Shapes: W is the first layer's width, C the block's channels, N the states of each channel, K the steps that the
convolution spans, and R the rank of the projection that gives each channel's time step.

It departs from the paper in having one block, in being narrower inside the block than outside, in normalising what the
block recalls, and in clearing its memory where an episode begins.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array
from .mlp import Layers, Perceptron, columns_of, through
from .network import Column, Wiring, dense_wiring

NORM_FLOOR = 1e-5
MEMORY_FLOOR = 0.05  # a faint memory is not magnified without end


def block_shapes(width: int, channels: int, states: int, taps: int, rank: int) -> dict[str, tuple[int, ...]]:
    return {
        "norm": (width,),
        "input": (channels, width),
        "gate": (channels, width),
        "taps": (taps, channels),  # the convolution, oldest step first
        "taps_bias": (channels,),
        "pace_in": (rank, channels),  # these three give the time step, the paper's delta
        "pace_out": (channels, rank),
        "pace_bias": (channels,),
        "write": (states, channels),  # gives B
        "read": (states, channels),  # gives C
        "log_decay": (states, channels),  # log(-A)
        "skip": (channels,),  # D
        "output": (width, channels),
    }


@dataclass(frozen=True)
class Mamba:
    """Its state is the convolution's last K - 1 inputs and then the N states, each a row of C."""

    layers: Layers
    block: Mapping[str, Array]  # see `block_shapes`

    kind: ClassVar[str] = "mamba"

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], senses: int, actions: int) -> "Mamba":
        layers = Perceptron.from_arrays(arrays, senses, actions).layers
        sized = [arrays[f"block.{name}"] for name in ("input", "write", "taps", "pace_in")]
        sizes = [len(each) if each.ndim else 0 for each in sized]
        shapes = block_shapes(len(layers[0][1]), *sizes)
        block = {name: arrays[f"block.{name}"] for name in shapes}
        fits = all(each.shape == shapes[name] and each.dtype == np.float32 for name, each in block.items())
        if not fits or len(layers) < 2 or 0 in sizes:
            raise ThewError("its memory's weights do not fit its layers")
        return cls(layers, block)

    @property
    def state_size(self) -> int:
        taps, channels = self.block["taps"].shape
        return int((taps - 1 + len(self.block["write"])) * channels)

    def run(self, senses: Array, state: Array) -> tuple[list[Array], Array]:
        block, (weight, bias) = self.block, self.layers[0]
        taps, channels = block["taps"].shape
        recent, states = np.split(state.reshape(len(senses), -1, channels), [taps - 1], 1)
        features = np.maximum(senses @ weight.T + bias, 0)
        normed = features / np.sqrt(np.square(features).mean(1, keepdims=True) + NORM_FLOOR) * block["norm"]

        window = np.concatenate([recent, (normed @ block["input"].T)[:, None]], 1)
        signal = _silu((window * block["taps"]).sum(1) + block["taps_bias"])
        pace = np.logaddexp(0, signal @ block["pace_in"].T @ block["pace_out"].T + block["pace_bias"])
        kept = np.exp(-pace[:, None] * np.exp(block["log_decay"]))
        states = kept * states + (signal @ block["write"].T)[:, :, None] * (pace * signal)[:, None]
        recalled = ((signal @ block["read"].T)[:, :, None] * states).sum(1) + signal * block["skip"]
        memory = recalled * _silu(normed @ block["gate"].T)
        memory /= np.sqrt(np.square(memory).mean(1, keepdims=True) + MEMORY_FLOOR)

        later = through(self.layers[1:], features + memory @ block["output"].T)[1:]
        return [senses, features, memory, *later], np.concatenate([window[:, 1:], states], 1).reshape(state.shape)

    def wiring(self) -> Wiring:
        columns, weights = columns_of(self.layers), [weight for weight, _ in self.layers]
        columns.insert(2, Column("Memory", len(self.block["skip"]), "memory"))
        blocks = [(0, 1, weights[0]), (1, 2, self.block["input"] * self.block["norm"])]
        blocks += [(1, 3, weights[1]), (2, 3, weights[1] @ self.block["output"])]
        return dense_wiring(columns, blocks + [(i, i + 1, weight) for i, weight in enumerate(weights[2:], 3)])

    def arrays(self) -> dict[str, Array]:
        return Perceptron(self.layers).arrays() | {f"block.{name}": values for name, values in self.block.items()}


def _silu(values: Array) -> Array:
    return np.asarray(
        values * (0.5 + 0.5 * np.tanh(0.5 * values))
    )  # the logistic function, in a form that cannot overflow
