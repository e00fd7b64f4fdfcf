"""Starting a run from another run's policy."""

from dataclasses import replace

import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array
from ..networks.graph import Graph
from ..networks.mamba import Mamba
from ..networks.mlp import Perceptron
from ..networks.network import Network
from ..tasks.catalogue import settings_of
from ..tasks.task import Task
from .policy import Policy
from .run import RunSettings

# The share of a training that a finished policy is worth: for its own task, and for another with the same planner.
SAME_TASK, LIKE_TASK = 0.8, 0.25


def head_start(source: Policy, task: Task) -> float:
    worth = (
        SAME_TASK
        if _without_moves(source.task) == _without_moves(task)
        else LIKE_TASK * (source.task.orders == task.orders)
    )
    return worth * min(2 * source.samples / source.task.samples, 1)


def _without_moves(task: Task) -> Task:
    """A repertoire's own network learns the same, whichever moves and clips come after it."""
    return replace(task, moves=(), clip="", clips=()) if "moves" in settings_of(task) else task


def sized_for(source: Policy, settings: RunSettings) -> RunSettings:
    """The settings with the source's hidden layers, if their learner can go on from its kind of network."""
    network = source.network
    usable = {"ppo": {"mlp", settings.network}, "neat": {"graph"}}.get(settings.learner, {"mlp"})
    if network.kind not in usable:
        learner = settings.learner + f" with {settings.network}" * (not settings.evolves)
        raise ThewError(f"{learner} cannot start from that policy, whose network is of the kind {network.kind}")
    if not isinstance(network, Perceptron | Mamba):
        return settings
    hidden = tuple(len(bias) for _, bias in network.layers[:-1])
    if settings.evolves:
        return replace(settings, evolution=replace(settings.evolution, hidden=hidden))
    return replace(settings, ppo=replace(settings.ppo, hidden=hidden))


def matched(source: Policy, senses: tuple[str, ...], actions: tuple[str, ...]) -> tuple[Network, Array, Array, Array]:
    """Its network, mean and scale, rearranged by name, and which senses it knew. New names get zero weight."""
    inputs, outputs = _places(source.sense_names, senses), _places(source.action_names, actions)
    if (outputs < 0).all():
        raise ThewError("the policy to start from moves none of this creature's joints")
    return _rewired(source.network, inputs, outputs), source.mean[inputs], source.scale[inputs], inputs >= 0


def _rewired(network: Network, inputs: Array, outputs: Array) -> Network:
    if isinstance(network, Graph):
        first_action = network.senses + network.hidden
        olds = np.r_[inputs, network.senses : first_action, np.where(outputs < 0, -1, outputs + first_action)]
        news = np.full(first_action + network.actions, -1)
        news[olds[olds >= 0]] = np.flatnonzero(olds >= 0)
        sources, targets = news[network.sources], news[network.targets]
        kept = (sources >= 0) & (targets >= 0)
        biases = np.where(olds < 0, 0, np.r_[np.zeros(network.senses), network.biases][olds])[len(inputs) :]
        return Graph.of(len(inputs), len(outputs), biases, sources[kept], targets[kept], network.weights[kept])
    assert isinstance(network, Perceptron | Mamba)
    layers = list(network.layers)
    layers[0] = layers[0][0][:, inputs] * (inputs >= 0), layers[0][1]
    layers[-1] = layers[-1][0][outputs] * (outputs >= 0)[:, None], layers[-1][1][outputs] * (outputs >= 0)
    return replace(network, layers=tuple(layers))


def _places(old: tuple[str, ...], new: tuple[str, ...]) -> Array:
    index = {name: place for place, name in enumerate(old)}
    return np.array([index.get(name, -1) for name in new])
