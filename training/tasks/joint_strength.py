"""How hard and how fast the muscles can turn each joint axis."""

from dataclasses import dataclass

import numpy as np

from ...solver.creature import Creature
from ...solver.muscle_paths import MOST_LENGTHENING_FORCE, active_force_share, muscle_geometry
from ...solver.posing import Array


@dataclass(frozen=True)
class JointStrength:
    arms: Array  # (muscles, joint angles), m
    forces: Array  # (muscles,), N
    stance_stretches: Array
    optimal_lengths: Array
    max_speeds: Array

    @classmethod
    def of(cls, creature: Creature) -> "JointStrength":
        rows = [(m.max_force, m.stance_stretch, m.optimal_length, m.max_speed) for m in creature.muscles]
        return cls(muscle_geometry(creature)[1], *np.reshape(rows, (-1, 4)).T)

    @property
    def greatest(self) -> Array:
        """(joint angles,), N m, whichever way it is stronger."""
        return np.asarray(np.maximum(*self._both_ways(self.forces)))

    def available(self, angles: Array, speeds: Array, signs: Array) -> Array:
        """The size of the torque that full activation gives the way of `signs`. All are (frames, joint angles)."""
        stretch = self.stance_stretches - angles @ self.arms.T / self.optimal_lengths
        shortening = speeds @ self.arms.T / (self.optimal_lengths * self.max_speeds)
        by_speed = np.minimum(np.maximum(1 - shortening, 0) ** 2, MOST_LENGTHENING_FORCE)
        return np.where(signs > 0, *self._both_ways(self.forces * active_force_share(stretch) * by_speed))

    def _both_ways(self, tensions: Array) -> tuple[Array, Array]:
        return tensions @ np.maximum(self.arms, 0), tensions @ np.maximum(-self.arms, 0)
