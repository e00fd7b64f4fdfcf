"""Tests a policy's gaits one by one, to say which of them it knows."""

import numpy as np

from ..performing.playback import environment_for
from ..planners.gaits import LEAP
from ..runs.policy import Policy
from ..tasks.kernels.layout import TaskBatch
from ..tasks.skills.travelling import LEAP_STEPS

TRIES, STEPS, RUN_UP = 16, 160, 80
LAGGING = 0.3  # of the ordered speed


def gait_failures(policy: Policy, threads: int) -> dict[str, float]:
    """For each, the share of its tries, from standing on a level floor, that fall or lag behind."""
    gaits = policy.controller.gaits
    environment, own = (
        environment_for(policy, TRIES * len(gaits), "perform", 1, threads),
        np.repeat(range(len(gaits)), TRIES),
    )
    speeds = np.array([gait.speeds[1] for gait in gaits])[own] * environment.context.pace
    leaps = np.array([gait.name == LEAP for gait in gaits])[own]
    environment.reset()
    environment.take_over(0.0)
    environment.storage.write(TaskBatch.order.speed, speeds[:, None])
    # Each try leaves the ground at another point of its stride, since a shot's search is free to choose one.
    bursts = np.tile(np.linspace(*LEAP_STEPS, TRIES), len(gaits))
    environment.storage.write(TaskBatch.order.burst, (bursts * leaps)[:, None])
    environment.storage.write(TaskBatch.episode.steps_to_order, STEPS + 1 + max(LEAP_STEPS))  # so that it leaps once
    actor, failed = policy.actor(len(own)), np.zeros(len(own), bool)
    for step in range(STEPS):
        environment.storage.write(TaskBatch.order.gait, np.where(leaps & (step < RUN_UP), -1, own)[:, None])
        failed |= environment.step(actor.act(np.nan_to_num(environment.senses()))).endings > 0
    lags = abs(environment.storage.read(TaskBatch.measured.velocity_error)[:, 0, 0])
    failed |= ~(lags < LAGGING * speeds)
    return {gait.name: float(failed[own == index].mean()) for index, gait in enumerate(gaits)}
