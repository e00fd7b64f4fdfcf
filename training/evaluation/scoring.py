"""Scores a policy, without exploration noise, on episodes that training never saw."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..learners.learner import Checker, never
from ..performing.playback import environment_for
from ..runs.policy import Policy
from ..tasks.kernels.layout import TaskBatch
from ..tasks.task import Order
from .gait_figures import GaitMeter
from .move_figures import MoveMeter

EPISODES = 100
SECONDS = 20.0
RESTING_STEPS = 24  # that count in the score after a one-off move; more would hide the move behind the standing


@dataclass(frozen=True)
class Evaluation:
    score: float  # the mean reward for each step, 0 to 1; steps after a fall count as zero
    fall_rate: float  # the share of episodes that ended before their time
    endings: dict[str, int]
    costs: dict[str, float]  # the mean of each, at its weight
    figures: dict[str, float | list[float]]  # see `GaitMeter` and `MoveMeter`


def evaluate(
    policy: Policy,
    episodes: int = EPISODES,
    seconds: float = SECONDS,
    seed: int = 0,
    threads: int = 1,
    measured: bool = True,
    order: Order | None = None,
    check: Checker = never,
) -> Evaluation:
    """Unless it is `measured`, only the score and the endings are worked out, which is quicker."""
    environment = environment_for(policy, episodes, "test", seed, threads)
    steps = scored = max(round(seconds / environment.seconds_per_step), 1)
    if environment.move_steps is not None:
        scored = environment.move_steps + RESTING_STEPS
        steps = max(steps, scored)
    environment.reset()
    if order:
        environment.direct(order)
    senses, gait, move = environment.senses(), GaitMeter(environment), MoveMeter(environment)
    endings, rewards, costs = np.zeros(episodes, int), 0.0, []
    actor = policy.actor(episodes)  # only first episodes count, so it need forget nothing
    for step in range(steps):
        check()
        outcome = environment.step(actor.act(senses))
        senses, endings = outcome.senses, np.where(endings == 0, outcome.endings, endings)
        if measured:
            gait.note(endings == 0)
            move.note(endings == 0)
        if endings.all():
            break
        rewards += float(outcome.rewards[endings == 0].sum()) * (step < scored)
        if measured and step < scored:
            costs.append(environment.storage.read(TaskBatch.costs.value)[endings == 0].mean(0))
    return Evaluation(
        score=rewards / (scored * episodes),
        fall_rate=float((endings > 0).mean()),
        endings=dict(Counter(environment.endings[ending - 1] for ending in endings).most_common()),  # 0 picks "time"
        costs=dict(zip(policy.task.costs, np.mean(costs, 0).tolist(), strict=True)) if costs else {},
        figures=gait.figures() | move.figures(),
    )
