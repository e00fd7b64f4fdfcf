"""The selective state-space network, for learning. `mamba.Mamba` plays the same weights in NumPy, and has the shapes.

T is the steps of a sequence and B its creatures. A single step is a sequence of one.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import silu, softplus

from ...solver.mechanics.posing import Array
from ..tasks.symmetry import Mirror
from .mamba import MEMORY_FLOOR, NORM_FLOOR, Mamba, block_shapes
from .network import Network
from .torch_mlp import TorchMlp
from .trainable import Mirrors, Weights, first_layers

CHANNELS, STATES, TAPS, RANK = 32, 4, 3, 4
FIRST_PACES = 0.03, 1.0  # the slowest channel remembers about a stride, and the quickest a step


class MambaNet(TorchMlp):
    state_size = (TAPS - 1 + STATES) * CHANNELS

    def _first(self, sizes: Sequence[int], mirrors: Mirrors | None, gain: float, rng: np.random.Generator) -> Weights:
        (layers, ties), shapes = (
            first_layers(sizes, mirrors, gain, rng),
            block_shapes(sizes[1], CHANNELS, STATES, TAPS, RANK),
        )
        gain, paces = 2**0.5 if mirrors else 1.0, _paired(np.geomspace(*FIRST_PACES, CHANNELS // 2))
        first = {name: rng.normal(0, gain / shape[-1] ** 0.5, shape) for name, shape in sorted(shapes.items())}
        first |= {
            "norm": np.ones(sizes[1]),
            "taps": rng.normal(0, gain / TAPS**0.5, shapes["taps"]),
            "taps_bias": np.zeros(CHANNELS),
            "pace_out": first["pace_out"] * 0.3,
            "pace_bias": np.log(np.expm1(paces)),
            "log_decay": _paired(np.log(np.arange(STATES // 2) + 1))[:, None].repeat(CHANNELS, 1),
            "skip": np.ones(CHANNELS),
            "output": first["output"] * 0.3,
        }
        for name, values in first.items():
            if ties:  # like hidden units, channels and states pair off from both ends. Time has no mirror image
                places = np.arange(values.size).reshape(values.shape)
                ties.append(Mirror(np.flip(places, 1 if name == "taps" else None).flatten(), np.ones(values.size)))
        return Weights(layers | {f"block.{name}": values for name, values in first.items()}, ties)

    def _recall(self, features: Tensor, state: Tensor, fresh: Tensor) -> tuple[Tensor, Tensor]:
        block, (steps, creatures) = (
            {name.removeprefix("block."): each for name, each in self._tensors.items()},
            fresh.shape,
        )
        recent, states = state.view(creatures, -1, CHANNELS).split([TAPS - 1, STATES], 1)
        wide = features.float()
        # The norm's weights and its factor move either side of the product, where there are fewer numbers.
        factor = (torch.linalg.vecdot(wide, wide)[:, None] / wide.shape[1] + NORM_FLOOR).rsqrt()
        projected = wide @ (torch.cat([block["input"], block["gate"]]) * block["norm"]).T * factor
        given, gate = projected.view(steps, creatures, -1).chunk(2, 2)
        lives_on = (~fresh).float()[..., None]  # (T, B, 1)

        signal, recent = _convolve(given, recent, lives_on, block["taps"])
        signal = silu(signal + block["taps_bias"])
        pace = softplus(signal @ (block["pace_out"] @ block["pace_in"]).T + block["pace_bias"])
        write, read = (signal @ torch.cat([block["write"], block["read"]]).T)[..., None].chunk(2, 2)
        kept = (pace[:, :, None] * -block["log_decay"].exp()).exp()  # (T, B, N, C)
        added, recalled = (pace * signal)[:, :, None], []
        for keep, alive, b, x, c in zip(kept, lives_on, write, added, read, strict=True):
            states = torch.addcmul(b * x, keep, states if alive.all() else states * alive[..., None])
            recalled.append((c * states).sum(1))
        memory = torch.addcmul(torch.stack(recalled), signal, block["skip"]) * silu(gate)
        memory = memory * (memory.square().mean(2, keepdim=True) + MEMORY_FLOOR).rsqrt()
        features = torch.addmm(wide, memory.flatten(0, 1), block["output"].T).to(features.dtype)
        return features, torch.cat([recent, states], 1).flatten(1)

    def played(self) -> Network:
        block = {name: each.copy() for name, each in self.weights.arrays.items() if name.startswith("block.")}
        return Mamba(self._played_layers(), {name.removeprefix("block."): each for name, each in block.items()})


def _convolve(given: Tensor, recent: Tensor, lives_on: Tensor, taps: Tensor) -> tuple[Tensor, Tensor]:
    """Causal, over `given` (T, B, C) after `recent` (B, K - 1, C). Also returns the next `recent`."""
    total, lagged, last = given * taps[-1], given, []
    for lag in range(1, len(taps)):
        last.append(lagged[-1])
        lagged = torch.cat([recent[None, :, -lag], lagged[:-1]]) * lives_on  # nothing reaches back past a new episode
        total = torch.addcmul(total, lagged, taps[-1 - lag])
    return total, torch.stack(last[::-1], 1)


def _paired(half: Array) -> Array:
    return np.r_[half, half[::-1]]
