"""Poses to get up from."""

import numpy as np

from ...solver import rotations
from ...solver.creature import Creature
from ...solver.posing import Array, pose_frames, unit
from ...solver.stepper import Stepper
from .demands import lowest_points

SETTLING_SUBSTEPS = 512


def fallen_poses(creature: Creature, count: int, chance: np.random.Generator) -> tuple[Array, Array]:
    """Root rotations and joint angles: dropped limp, any way round, and left to come to rest."""
    turns, angles = unit(chance.normal(size=(count, 4))), _any_angles(creature, count, chance, 0.4)
    positions = np.zeros((count, 3))
    points = lowest_points(creature, pose_frames(creature, positions, turns, angles))[1]
    positions[:, 2] = -points[..., 2].min(1, initial=0) / creature.length_scale
    stepper = Stepper(creature, count, 1, self_collision=True)
    stepper.place(stepper.everyone, positions, turns, np.zeros(6), angles, 0)
    stepper.step(SETTLING_SUBSTEPS)
    return stepper.storage.read("whole", "orientation")[:, 0], stepper.storage.read("axes", "angle")


def half_risen_poses(creature: Creature, crouch: Array, count: int, chance: np.random.Generator) -> tuple[Array, Array]:
    """Squatting and toppling. A learner that starts from these finds the last part of getting up first."""
    trouble = chance.uniform(0, 1, (count, 1))
    angles = crouch * chance.uniform(0, 3.5, (count, 1)) + trouble * _any_angles(creature, count, chance, 0.4)
    return rotations.from_vector(trouble * chance.normal(size=(count, 3)) * (0.5, 0.8, 0)), angles


def _any_angles(creature: Creature, count: int, chance: np.random.Generator, share: float) -> Array:
    lower, upper = np.reshape([axis.range for _, axis in creature.axes], (-1, 2)).T
    return np.asarray(share * chance.uniform(lower, upper, (count, len(lower))))
