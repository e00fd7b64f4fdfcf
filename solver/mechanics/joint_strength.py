"""How hard and how fast the muscles can turn each joint axis."""

from dataclasses import dataclass

import numpy as np

from ..body.creature import Creature
from .muscle_curves import force_length, force_velocity, passive_force
from .muscle_paths import muscle_geometry
from .posing import Array


@dataclass(frozen=True)
class JointStrength:
    arms: Array  # (muscles, joint angles), m
    forces: Array  # (muscles,), N
    stance_stretches: Array
    optimal_lengths: Array
    max_speeds: Array
    elasticities: Array

    @classmethod
    def of(cls, creature: Creature) -> "JointStrength":
        rows = [(m.max_force, m.stance_stretch, m.optimal_length, m.max_speed, m.elasticity) for m in creature.muscles]
        return cls(muscle_geometry(creature)[1], *np.reshape(rows, (-1, 5)).T)

    @property
    def greatest(self) -> Array:
        """(joint angles,), N m, whichever way it is stronger."""
        return np.asarray(np.maximum(*self._both_ways(self.forces)))

    @property
    def top_speeds(self) -> Array:
        """(joint angles,), rad / s: turning faster, the slower way, outruns the muscles. Infinite with none."""
        delays = self.forces[:, None] * self.arms**2 / (self.optimal_lengths * self.max_speeds)[:, None]
        ways = zip((self.arms > 0, self.arms < 0), self._both_ways(self.forces), strict=True)
        slowness = np.maximum(*((delays * pulls).sum(0) / np.maximum(torque, 1e-300) for pulls, torque in ways))
        return np.asarray(np.divide(1, slowness, out=np.full(len(slowness), np.inf), where=slowness > 0))

    def available(self, angles: Array, speeds: Array, signs: Array) -> Array:
        """The size of the torque that full activation gives the way of `signs`. All are (frames, joint angles)."""
        return np.where(signs > 0, *self.each_way(angles, speeds))

    def each_way(self, angles: Array, speeds: Array) -> tuple[Array, Array]:
        """As `available`, forwards and backwards."""
        return self._both_ways(self.forces * self.active_shares(angles, speeds))

    def active_shares(self, angles: Array, speeds: Array) -> Array:
        """(frames, muscles): how much of its maximum force each has at its length and its speed."""
        by_speed = force_velocity(-speeds @ self.arms.T / (self.optimal_lengths * self.max_speeds))
        return np.asarray(force_length(self._stretches(angles)) * by_speed)

    def passive(self, angles: Array) -> Array:
        """The torque of the muscles that are stretched, with no activation."""
        return np.asarray(self.forces * self.elasticities * passive_force(self._stretches(angles)) @ self.arms)

    def _stretches(self, angles: Array) -> Array:
        return np.asarray(self.stance_stretches - angles @ self.arms.T / self.optimal_lengths)

    def _both_ways(self, tensions: Array) -> tuple[Array, Array]:
        return tensions @ np.maximum(self.arms, 0), tensions @ np.maximum(-self.arms, 0)
