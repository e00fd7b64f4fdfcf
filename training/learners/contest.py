"""A fair contest: every network meets the same starts, worlds, orders and shoves."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...solver.mechanics.posing import Array
from ..tasks.environment import Environment
from ..tasks.kernels.layout import TaskBatch
from .learner import Checker


@dataclass(frozen=True)
class Result:
    rewards: Array  # (steps, creatures); zero once a creature has fallen
    endings: Array  # (steps, creatures); of later episodes too, since those who fall start again
    scores: Array  # (contestants,): the mean reward for each step
    lasted: float  # the share of creatures that never fell
    costs: Array  # the mean of each in the last step

    def among(self, contestants: Array) -> "Result":
        """With the rewards and the endings of these alone."""
        chosen = np.isin(np.arange(self.rewards.shape[1]) % len(self.scores), contestants)
        return replace(self, rewards=self.rewards[:, chosen], endings=self.endings[:, chosen])


class Contest:
    """What happens in one depends on nothing that happened in the environment before, except changes of its world."""

    def __init__(self, environment: Environment, steps: int) -> None:
        self.environment, self._steps = environment, min(steps, environment.episode_steps)
        stepper, nobody = environment.stepper, np.arange(0)
        scenery = stepper.storage.save(nobody).keys() - stepper.save(nobody).keys()
        columns = [column for key, column in environment.storage.state_columns.items() if key not in scenery]
        self._blank = [(column, environment.storage.view(column).copy()) for column in columns]

    def hold(
        self, act: Callable[[Array], Array], contestants: int, rng: np.random.Generator, level: float, check: Checker
    ) -> Result:
        """Creature i is contestant i, counting round. `rng` picks the courses, and `level` is the hardest ground."""
        environment, count = self.environment, self.environment.count
        senses = self._line_up(np.arange(count) // contestants, rng, level)
        rewards, endings, alive = list[Array](), list[Array](), np.ones(count, bool)
        while len(rewards) < self._steps and alive.any():
            check()
            outcome = environment.step(act(senses))
            senses = outcome.senses
            alive &= (outcome.endings == 0) | outcome.timed_out
            rewards.append(np.where(alive, outcome.rewards, 0))
            endings.append(outcome.endings)
        # Creatures left over from the last whole round would give some contestants a course more than others.
        totals = np.sum(rewards, 0)[: count - count % contestants].reshape(-1, contestants)
        scores = totals.mean(0) / self._steps
        return Result(np.stack(rewards), np.stack(endings), scores, float(alive.mean()), environment.mean_costs())

    def _line_up(self, courses: Array, rng: np.random.Generator, level: float) -> Array:
        storage = self.environment.storage
        for column, values in self._blank:
            storage.view(column)[...] = values
        chances = rng.random((courses[-1] + 1, 3))[courses]
        storage.write(TaskBatch.episode.seed, np.floor(chances[:, :1] * 2**22))
        storage.write(TaskBatch.episode.draws, np.floor(chances[:, 1:2] * 2**22))
        storage.write(TaskBatch.episode.level, level * (1 + chances[:, 2:]) / 2)
        storage.fill_spare_lanes()
        senses = self.environment.reset()
        storage.write(TaskBatch.episode.age, 0)  # undoes the staggering
        return senses
