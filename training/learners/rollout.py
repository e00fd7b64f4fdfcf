"""What a learner needs of an environment, a stretch of experience in time order, and its advantages."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...solver.mechanics.posing import Array
from ..tasks.environment import Hints, Outcome
from ..tasks.symmetry import Mirror


class Learnable(Protocol):
    hints: Hints
    count: int
    sense_names: tuple[str, ...]
    action_names: tuple[str, ...]
    sense_mirror: Mirror | None
    action_mirror: Mirror | None

    def senses(self) -> Array: ...
    def step(self, actions: Array) -> Outcome: ...


@dataclass
class Rollout:
    """Arrays are (steps, ..., creatures). `senses` has one more step, to value where it stopped."""

    senses: Array  # normalised
    fresh: Array  # an episode begins with these senses
    first_state: Array  # (creatures, size): the policy's own, before the first step
    means: Array
    actions: Array
    rewards: Array
    endings: Array
    timed_out: Array


def advantages(rollout: Rollout, values: Array, discount: float, trace_decay: float, fall_cost: float = 0.0) -> Array:
    """Generalised advantage estimates. Rewards are scaled so that values run from 0 to 1."""
    # A time-out is no death: what would have followed is taken to be worth what the last state was.
    rewards = rollout.rewards * (1 - discount) + discount * values[:-1] * rollout.timed_out
    rewards -= fall_cost * ((rollout.endings > 0) & ~rollout.timed_out)
    carries_on = discount * (rollout.endings == 0)
    errors = rewards + carries_on * values[1:] - values[:-1]
    for step in range(len(errors) - 2, -1, -1):
        errors[step] += carries_on[step] * trace_decay * errors[step + 1]
    return np.asarray(errors, np.float32)
