"""A multilayer perceptron in PyTorch: for a GPU, and for the network with memory to build on."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ...solver.mechanics.posing import Array
from .mlp import Layers, Perceptron
from .network import Network
from .trainable import Mirrors, Weights, first_layers


class TorchMlp:
    state_size = 0

    def __init__(
        self, sizes: Sequence[int], mirrors: Mirrors | None, output_gain: float, rng: np.random.Generator, device: str
    ) -> None:
        self.weights, self._device, self._depth = self._first(sizes, mirrors, output_gain, rng), device, len(sizes) - 1
        fast = device == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
        self._precision = torch.bfloat16 if fast else torch.float32
        self.refresh()

    def _first(self, sizes: Sequence[int], mirrors: Mirrors | None, gain: float, rng: np.random.Generator) -> Weights:
        return Weights(*first_layers(sizes, mirrors, gain, rng))

    def refresh(self) -> None:
        self._tensors = {name: self._tensor(each).requires_grad_() for name, each in self.weights.arrays.items()}

    def forward(self, senses: Array, state: Array, fresh: Array, learning: bool = False) -> tuple[Array, Array]:
        with torch.set_grad_enabled(learning):
            values, memory = self._tensor(senses).flatten(1).T.to(self._precision), self._tensor(state)
            for number in range(self._depth - 1):
                values = self._apply(number, values).relu_()
                if number == 0:
                    values, memory = self._recall(values, memory, self._tensor(fresh))
            # A lone output is a value, whose small differences half precision would lose.
            is_value = len(self.weights.arrays[f"layers.{self._depth - 1}.bias"]) == 1
            self._outputs = self._apply(self._depth - 1, values.float() if is_value else values).float().T
        return self._outputs.detach().cpu().numpy().reshape(-1, *fresh.shape), memory.detach().cpu().numpy().copy()

    def backward(self, slopes: Array) -> Array:
        found = torch.autograd.grad(self._outputs, list(self._tensors.values()), self._tensor(slopes).flatten(1))
        return torch.cat([each.flatten() for each in found]).cpu().numpy()

    def _recall(self, features: Tensor, state: Tensor, fresh: Tensor) -> tuple[Tensor, Tensor]:
        """Where a network with memory adds it to the first layer's values."""
        return features, state

    def played(self) -> Network:
        return Perceptron(self._played_layers())

    def _played_layers(self) -> Layers:
        arrays = [each.copy() for each in self.weights.arrays.values()][: 2 * self._depth]
        return tuple(zip(arrays[::2], arrays[1::2], strict=True))

    def _apply(self, layer: int, values: Tensor) -> Tensor:
        """In the precision of `values`; the weights themselves stay in float32."""
        weight, bias = (self._tensors[f"layers.{layer}.{name}"].to(values.dtype) for name in ("weight", "bias"))
        return torch.addmm(bias, values, weight.T)

    def _tensor(self, values: Array) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(self._device)
