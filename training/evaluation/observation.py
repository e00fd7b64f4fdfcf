"""Watches a policy through some test episodes, and keeps what the diagnosis looks at."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from ...solver.mechanics.posing import Array
from ...solver.runtime import Batch
from ..networks.network import Wiring
from ..performing.playback import environment_for
from ..runs.policy import Policy
from ..tasks.environment import Environment
from ..tasks.kernels.layout import TaskBatch
from .scoring import RESTING_STEPS

EPISODES, MOST_STEPS = 32, 400
FLAT_TANH = 0.97  # beyond this, a unit passes on under 6% of a change
NEAR_LIMIT = 0.01  # radians
# Senses that tell it the plan, not its state.
UNFELT = ("clock", "order", "gait", "leap", "phase", "reference", "last_action")


@dataclass(frozen=True)
class Observation:
    """Of each creature's first episode. Arrays are (steps, episodes, ...), and mean nothing where not `alive`."""

    steps: int  # that a whole episode has
    seconds_per_step: float
    failures: dict[str, int]  # how many episodes each rule cut short
    failed: Array  # (episodes,)
    stuck: Array  # (units,): the share of the time that each spent where no change gets through
    alive: Array
    response: Array  # how far the actions move, as an RMS, when each felt sense is off by its usual spread
    actions: Array
    activations: Array
    at_limit: Array  # for each joint axis; not where the task itself puts it there
    height: Array  # of the centre of mass, as a share of what the task asks for
    upright: Array
    rewards: Array
    costs: Array


def observe(policy: Policy, idle: bool = False) -> Observation:
    """If `idle`, the creature takes no action in the same episodes, which shows what the policy is worth."""
    environment = environment_for(policy, EPISODES, "test")
    senses, actor, misled = environment.reset(), policy.actor(EPISODES), policy.actor(EPISODES)
    felt = np.array([name.partition("/")[0] not in UNFELT for name in policy.sense_names])
    error = np.random.default_rng(0).standard_normal(senses.shape) * felt / np.maximum(policy.scale, 1e-6)
    flat_above, flat_below = _flat_ranges(policy.network.wiring(), policy.controller.tuning.largest_action)
    ranges = np.reshape([axis.range for _, axis in policy.creature.axes], (-1, 2))
    steps = min(policy.task.episode_steps, MOST_STEPS)
    if environment.move_steps is not None:
        steps = environment.move_steps + RESTING_STEPS

    alive, failed, failures = np.ones(EPISODES, bool), np.zeros(EPISODES, bool), Counter[str]()
    stuck, acts, rows = np.zeros((2, len(flat_above))), 0, defaultdict[str, list[Array]](list)
    while alive.any() and len(rows["alive"]) < steps:
        actions = actor.act(senses)
        change = misled.act((senses + error).astype(np.float32)) - actions
        units = actor.units()[alive]
        stuck += (units >= flat_above).sum(0), (units <= flat_below).sum(0)
        acts += len(units)

        outcome = environment.step(actions * (not idle))
        # Staying down too long is a failure, though a learner takes it for a time-out.
        failing = alive & (outcome.endings > 0) & (outcome.endings != environment.endings.index("time") + 1)
        failures.update(environment.endings[ending - 1] for ending in outcome.endings[failing])
        senses, alive, failed = outcome.senses, alive & (outcome.endings == 0), failed | failing
        response = np.sqrt(np.square(change).mean(1))
        row = {"alive": alive, "actions": actions, "response": response, "rewards": outcome.rewards}
        for name, values in (row | _readings(environment, ranges)).items():
            rows[name].append(values)
    arrays = {name: np.array(values) for name, values in rows.items()}
    # A unit that flips between its two flat ends is a switch, and still does something.
    return Observation(
        steps, environment.seconds_per_step, dict(failures.most_common()), failed, stuck.max(0) / acts, **arrays
    )


def _flat_ranges(wiring: Wiring, largest_action: float) -> tuple[Array, Array]:
    """For each unit, the values at and beyond which it no longer follows its input."""
    ends = {"tanh": (FLAT_TANH, -FLAT_TANH), "relu": (np.inf, 0.0), "action": (largest_action, -largest_action)}
    columns = [ends.get(column.activation, (np.inf, -np.inf)) for column in wiring.columns]
    above, below = np.repeat(columns, [column.size for column in wiring.columns], 0).T
    return above, below


def _readings(environment: Environment, ranges: Array) -> dict[str, Array]:
    read = environment.storage.read
    angles, asked = read(Batch.axes.angle), read(TaskBatch.joint_references.target)
    at_lower, at_upper = (
        (side * (angles - limit) > -NEAR_LIMIT) & (side * (asked - limit) < -5 * NEAR_LIMIT)
        for side, limit in ((-1, ranges[:, 0]), (1, ranges[:, 1]))
    )
    return {
        "activations": read(Batch.muscles.activation),
        "at_limit": at_lower | at_upper,
        "height": read(TaskBatch.measured.height)[:, 0] / np.maximum(read(TaskBatch.reference.height)[:, 0], 1e-6),
        "upright": read(TaskBatch.measured.upright)[:, 0],
        "costs": read(TaskBatch.costs.value),
    }
