"""A multilayer perceptron, for learning. `mlp.Perceptron` plays the same weights in NumPy."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from ..tasks.symmetry import Mirror
from .mlp import Layers, Perceptron, ties_of
from .network import Network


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
            for parameter, tie in zip(self.layers.parameters(), ties_of(sizes[1:-1], *mirrors), strict=True):
                self._tie(parameter, tie)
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
            if layer is self._linears[0]:
                values, state = self._recall(values, state, fresh)
        last = self._linears[-1]
        # A lone output is a value, whose small differences half precision would lose.
        values = values.float() @ last.weight[0] + last.bias if last.out_features == 1 else _apply(last, values).float()
        return values.view(*senses.shape[:2], -1), state

    def _recall(self, features: Tensor, state: Tensor, fresh: Tensor) -> tuple[Tensor, Tensor]:
        """Where a network with memory adds it to the first layer's values."""
        return features, state

    def played(self) -> Network:
        """A copy that needs no PyTorch."""
        return Perceptron(self._played_layers())

    def _played_layers(self) -> Layers:
        weights = [each.detach().cpu().numpy().copy() for each in self.layers.parameters()]
        return tuple(zip(weights[::2], weights[1::2], strict=True))

    @torch.no_grad()
    def adopt(self, network: Network) -> None:
        """Take its weights. A network with memory may take a perceptron's, and keeps its own memory."""
        own = dict(self.named_parameters())
        for name, values in network.arrays().items():
            own[name].copy_(torch.tensor(values))
        self.symmetrise_weights()

    def symmetrise_weights(self) -> None:
        for parameter, order, signs in self._ties:
            parameter.data.addcmul_(parameter.data.take(order), signs).mul_(0.5)

    def symmetrise_gradients(self) -> None:
        for parameter, order, signs in self._ties:
            if parameter.grad is not None:
                parameter.grad.addcmul_(parameter.grad.take(order), signs).mul_(0.5)

    def _tie(self, parameter: Tensor, tie: Mirror) -> None:
        order, signs = torch.as_tensor(tie.order, dtype=torch.int64), torch.as_tensor(tie.signs, dtype=torch.float32)
        self._ties.append((parameter, order.view(parameter.shape), signs.view(parameter.shape)))

    def move_to(self, device: torch.device) -> "Mlp":
        self.to(device)
        self._ties = [(parameter, order.to(device), signs.to(device)) for parameter, order, signs in self._ties]
        return self


def _apply(layer: nn.Linear, values: Tensor) -> Tensor:
    """In the precision of `values`; the weights themselves stay in float32."""
    return torch.addmm(layer.bias.to(values.dtype), values, layer.weight.to(values.dtype).T)
