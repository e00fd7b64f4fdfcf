"""A batch of creatures, each with a network of its own. Creature i has network i, counting round."""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np

from ...solver.mechanics.posing import Array
from ...solver.runtime import WIDTH, Storage, constants
from ...solver.runtime.stepper import Stepper
from ..networks.graph import Graph
from ..networks.mlp import Perceptron
from ..networks.network import Network
from .kernels.thinking import Layer, Perceptrons, run_graphs, run_perceptrons

Crowd = Callable[[Array], Array]  # from everyone's normalised senses to everyone's actions


def crowd_of(networks: Sequence[Network], stepper: Stepper) -> Crowd:
    """Graphs, or perceptrons of one shape. They run on the stepper's threads."""
    if isinstance(networks[0], Graph):
        return _graphs(cast(Sequence[Graph], networks), stepper)
    return _perceptrons(cast(Sequence[Perceptron], networks), stepper)


def _perceptrons(networks: Sequence[Perceptron], stepper: Stepper) -> Crowd:
    count, groups = stepper.storage.count, stepper.storage.groups
    outputs, inputs = zip(*(weight.shape for weight, _ in networks[0].layers), strict=True)
    weights = np.stack([network.flattened() for network in networks])
    storage = Storage(Perceptrons, groups * WIDTH, stepper.storage.threads)
    storage.share(Perceptrons.layers, constants(Layer, len(inputs), inputs=inputs, outputs=outputs))
    storage.allocate(Perceptrons.weights, weights.shape[1])
    storage.allocate(Perceptrons.units, inputs[0] + sum(outputs))
    storage.write(Perceptrons.weights.value, weights[np.arange(storage.count) % len(networks)])
    padded = np.zeros((groups, WIDTH, inputs[0]), np.float32)

    def act(senses: Array) -> Array:
        units = storage.view(Perceptrons.units.value)[:, :, 0].transpose(0, 2, 1)
        padded.reshape(storage.count, -1)[:count] = senses
        units[..., : inputs[0]] = padded
        stepper.run(run_perceptrons, storage)
        return units[..., -outputs[-1] :].reshape(storage.count, -1)[:count].copy()

    return act


def _graphs(graphs: Sequence[Graph], stepper: Stepper) -> Crowd:
    count, first = stepper.storage.count, graphs[0]
    fans = [np.bincount(each.targets - each.senses, minlength=len(each.biases)) for each in graphs]
    tables = (
        np.cumsum([0, *(len(each.biases) for each in graphs)]),
        np.concatenate([each.biases for each in graphs]),
        np.cumsum(np.concatenate([[0], *fans])),
        np.concatenate([each.sources for each in graphs]).astype(np.uint32),  # spares a test for negative indices
        np.concatenate([each.weights for each in graphs]),
    )
    units = np.zeros((count, first.senses + max(each.hidden for each in graphs)), np.float32)

    def act(senses: Array) -> Array:
        units[:, : first.senses], actions = senses, np.empty((count, first.actions), np.float32)
        stepper.pool.run(lambda thread, start, end: run_graphs(units, start, end, first.senses, actions, *tables))
        return actions

    return act
