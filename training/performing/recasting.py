"""Playing a policy on another creature or at another task than its own, with no training."""

from dataclasses import replace

import numpy as np

from ...solver.body.creature import Creature
from ..control.controller import Controller
from ..networks.mlp import Perceptron
from ..runs.edited import as_edited
from ..runs.policy import Policy
from ..runs.transfer import matched
from ..tasks.environment import Environment
from ..tasks.fitting import controller_for
from ..tasks.task import Task


def on_edited(policy: Policy, creature: Creature) -> Policy:
    """The network commands the same joints, and the reflex beneath it is worked out for the new muscles and masses."""
    creature, old = as_edited(policy.creature, creature), policy.controller
    controller = replace(controller_for(creature, policy.task), tuning=old.tuning, reach=old.reach, idle=old.idle)
    controller = controller if controller.strides else replace(controller, gaits=old.gaits)
    return replace(
        first_policy(creature, policy.task, policy, controller), samples=policy.samples, failures=policy.failures
    )


def first_policy(creature: Creature, task: Task, source: Policy | None, controller: Controller | None = None) -> Policy:
    """As a training begins: the source's network, or else one that leaves all to the planner and the reflex."""
    environment = Environment(creature, task, 1, "perform", controller=controller)
    senses, actions = environment.sense_names, environment.action_names
    if source:
        network, mean, scale, _ = matched(source, senses, actions)
    else:
        network = Perceptron(((np.zeros((len(actions), len(senses)), np.float32), np.zeros(len(actions), np.float32)),))
        mean, scale = np.zeros(len(senses), np.float32), np.ones(len(senses), np.float32)
    return Policy(creature, task, environment.controller, senses, actions, mean, scale, network)
