"""The shipped policies, and policies whose weights are set by a rule and not learned."""

from functools import cache
from pathlib import Path

import numpy as np

import thew
from thew.training.networks.mlp import Perceptron
from thew.training.runs.policy import Policy, load_policy
from thew.training.tasks.environment import Environment

SHIPPED = Path(thew.__file__).parent / "addon" / "engine" / "policies"
RELEASED = Path(__file__).parents[1] / "stored" / "1-shipped"


@cache
def shipped(name):
    return load_policy(SHIPPED / f"{name}.safetensors")


@cache
def released(name):
    """As the first release shipped it. Tests that need any good walker use these, which are never trained again."""
    return load_policy(RELEASED / f"{name}.safetensors")


def linear_policy(like, task, creature=None, bias=0.0, gains=lambda action, sense: 0.0):
    """With the body of the policy `like`. `gains` takes the names of an action and a sense."""
    creature = creature or like.creature
    environment = Environment(creature, task, 1, "test", controller=like.controller)
    senses, actions = environment.sense_names, environment.action_names
    weight = np.array([[gains(action, sense) for sense in senses] for action in actions], np.float32)
    network = Perceptron(((weight, np.broadcast_to(bias, len(actions)).astype(np.float32)),))
    normaliser = np.zeros(len(senses), np.float32), np.ones(len(senses), np.float32)
    return Policy(creature, task, like.controller, senses, actions, *normaliser, network)
