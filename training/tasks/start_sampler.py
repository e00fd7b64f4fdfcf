"""Gathers a task's starts into one table, and draws more often from those that fail more often."""

from collections.abc import Sequence

import numpy as np

from ...solver.mechanics.posing import Array
from ...solver.runtime import constants
from ...solver.runtime.storage import Tables
from .kernels.layout import StartChoice, StartJoint, TaskBatch
from .terms import Starts

FLOOR = 0.25  # added to every failure rate, so that a start that has been mastered is not forgotten
MEMORY = 10  # episodes that a bin's last failure rate counts as


class StartSampler:
    def __init__(self, terms: Sequence[tuple[Starts, float]], axes: int) -> None:
        """Each term's starts come with their share of the episodes."""
        choices, joints, chances, bins = [], [], [], [np.array([-1])]
        for starts, share in terms:
            rows, posed = len(starts.bins), starts.angles is not None
            columns = {name: each for name, each in vars(starts).items() if name in StartChoice.fields()}
            choices.append(constants(StartChoice, rows, posed=posed, **columns))
            joints.append(constants(StartJoint, rows * axes))
            if starts.angles is not None:
                joints[-1]["angle"] = starts.angles.ravel()
                joints[-1]["speed"] = np.broadcast_to(starts.speeds, (rows, axes)).ravel()
            chance = np.broadcast_to(starts.chance, rows)
            chances.append(share * chance / chance.sum())
            bins.append(starts.bins + bins[-1].max() + 1)
        self._choices, self._chances, self._bins = map(np.concatenate, (choices, chances, bins[1:]))
        self.tables: Tables = {TaskBatch.start_choices: self._choices, TaskBatch.start_joints: np.concatenate(joints)}
        self.weigh(())

    def weigh(self, failure_rates: Sequence[float]) -> None:
        """Draw by these rates, one for each bin, and count afresh. Without one for each, all are taken to fail."""
        count = self._bins.max() + 1
        self._rates = np.clip(failure_rates, 0, 1) if len(failure_rates) == count else np.ones(count)
        self._episodes, self._failures = np.zeros((2, count))
        cumulative = np.cumsum(self._chances * (FLOOR + self._rates[self._bins]))
        self._choices["cumulative_chance"] = cumulative / cumulative[-1]

    def note(self, starts: Array, failed: Array) -> None:
        """Of episodes that have ended: the rows that they began with, and whether they failed."""
        bins = self._bins.take(starts, mode="clip")
        np.add.at(self._episodes, bins, 1)
        np.add.at(self._failures, bins, failed)

    def failure_rates(self) -> tuple[float, ...]:
        """Those last given, with the episodes since."""
        return tuple(((MEMORY * self._rates + self._failures) / (MEMORY + self._episodes)).round(4).tolist())
