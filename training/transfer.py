"""Starting a run from another run's policy."""

import numpy as np

from ..solver.errors import ThewError
from ..solver.posing import Array
from .policy import Policy


def matched(
    source: Policy, senses: tuple[str, ...], actions: tuple[str, ...], hidden: tuple[int, ...]
) -> tuple[tuple[tuple[Array, Array], ...], Array, Array, Array]:
    """Its layers, mean and scale, rearranged by name, and which senses it knew. New names get zero weight."""
    if tuple(len(bias) for _, bias in source.layers[:-1]) != tuple(hidden):
        raise ThewError("the policy to start from has a network of another size")
    inputs, outputs = _places(source.sense_names, senses), _places(source.action_names, actions)
    if (outputs < 0).all():
        raise ThewError("the policy to start from moves none of this creature's joints")
    layers = list(source.layers)
    layers[0] = layers[0][0][:, inputs] * (inputs >= 0), layers[0][1]
    layers[-1] = layers[-1][0][outputs] * (outputs >= 0)[:, None], layers[-1][1][outputs] * (outputs >= 0)
    return tuple(layers), source.mean[inputs], source.scale[inputs], inputs >= 0


def _places(old: tuple[str, ...], new: tuple[str, ...]) -> Array:
    index = {name: place for place, name in enumerate(old)}
    return np.array([index.get(name, -1) for name in new])
