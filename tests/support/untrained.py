"""Policies of any task and network that have learned nothing, made in an instant."""

import numpy as np

from thew.training.networks.graph import Graph
from thew.training.networks.mamba import Mamba, block_shapes
from thew.training.networks.mlp import Perceptron
from thew.training.runs.policy import Policy
from thew.training.tasks.environment import Environment


def untrained_policy(creature, task, kind="mlp", seed=0):
    environment, rng = Environment(creature, task, 1, "perform"), np.random.default_rng(seed)
    senses, actions = len(environment.sense_names), len(environment.action_names)

    def small(*shape):
        return rng.normal(0, 0.05, shape).astype(np.float32)

    layers = (small(8, senses), small(8) + 0.3), (small(actions, 8), small(actions))
    if kind == "graph":  # the first action is fed by a hidden unit, and the second straight from a sense
        sources, targets = np.array([[0, senses, 1], [senses, senses + 1, senses + 2]], np.int32)
        network = Graph(senses, actions, small(1 + actions), sources, targets, small(3))
    elif kind == "mamba":
        network = Mamba(layers, {name: 10 * small(*shape) for name, shape in block_shapes(8, 6, 4, 3, 2).items()})
    else:
        network = Perceptron(layers)
    names, ones = (environment.sense_names, environment.action_names), np.ones(senses, np.float32)
    return Policy(creature, task, environment.controller, *names, 0 * ones, ones, network)
