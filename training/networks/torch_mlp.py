"""A multilayer perceptron, for learning. `mlp.Perceptron` plays the same weights in NumPy."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from ..tasks.symmetry import Mirror


class Mlp(nn.Module):
    """Given mirrors for its inputs and outputs, it answers a mirrored input with the mirrored output.

    Hidden units then come in left and right pairs with tied weights, which costs nothing when it
    runs and lets each sample teach both sides.
    """

    state_size = 0  # it remembers nothing between steps

    def __init__(
        self,
        sizes: Sequence[int],
        mirrors: tuple[Mirror, Mirror] | None,
        output_gain: float,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes))
        self._ties: list[tuple[Tensor, Tensor, Tensor]] = []
        linears = self._linears = [layer for layer in self.layers if isinstance(layer, nn.Linear)]
        if mirrors:
            hidden = [Mirror(np.arange(size)[::-1].copy(), np.ones(size)) for size in sizes[1:-1]]
            for layer, (given, made) in zip(linears, pairwise([mirrors[0], *hidden, mirrors[1]]), strict=True):
                order = made.order[:, None] * len(given.order) + given.order
                self._tie(layer.weight, order, np.outer(made.signs, given.signs))
                self._tie(layer.bias, made.order, made.signs)
        with torch.no_grad():
            for layer in linears:
                gain = (output_gain if layer is linears[-1] else 1.0) * (2**0.5 if mirrors else 1.0)
                layer.weight.normal_(0, gain / layer.in_features**0.5, generator=generator)
                layer.bias.zero_()
            self.symmetrise_weights()

    def forward(self, senses: Tensor, state: Tensor, fresh: Tensor) -> tuple[Tensor, Tensor]:
        """From senses (time, creatures, senses), the state before and where episodes begin: outputs and state."""
        values = senses.flatten(0, 1)
        for layer in self._linears[:-1]:
            values = _apply(layer, values).relu_()
        last = self._linears[-1]
        # A lone output is a value, whose small differences half precision would lose.
        values = values.float() @ last.weight[0] + last.bias if last.out_features == 1 else _apply(last, values).float()
        return values.view(*senses.shape[:2], -1), state

    def symmetrise_weights(self) -> None:
        for parameter, order, signs in self._ties:
            parameter.data.addcmul_(parameter.data.take(order), signs).mul_(0.5)

    def symmetrise_gradients(self) -> None:
        for parameter, order, signs in self._ties:
            if parameter.grad is not None:
                parameter.grad.addcmul_(parameter.grad.take(order), signs).mul_(0.5)

    def _tie(self, parameter: Tensor, order: np.ndarray, signs: np.ndarray) -> None:
        self._ties.append(
            (parameter, torch.as_tensor(order, dtype=torch.int64), torch.as_tensor(signs, dtype=torch.float32))
        )

    def move_to(self, device: torch.device) -> "Mlp":
        self.to(device)
        self._ties = [(parameter, order.to(device), signs.to(device)) for parameter, order, signs in self._ties]
        return self


def _apply(layer: nn.Linear, values: Tensor) -> Tensor:
    """In the precision of `values`; the weights themselves stay in float32."""
    return torch.addmm(layer.bias.to(values.dtype), values, layer.weight.to(values.dtype).T)
