"""Poses to get up from."""

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics import rotations
from ...solver.mechanics.clip_poses import centres_of_mass
from ...solver.mechanics.posing import Array, pose_frames, unit
from ...solver.mechanics.statics import centre_of_mass
from ...solver.runtime import Batch
from ...solver.runtime.stepper import Stepper
from ..tasks.symmetry import find_symmetry
from .demands import lowest_points

SETTLING_SUBSTEPS = 512
TRIES = 12  # random poses for each one that is kept
NEARLY_DOWN = 0.08  # leg lengths


def fallen_poses(creature: Creature, count: int, chance: np.random.Generator) -> tuple[Array, Array]:
    """Root rotations and joint angles: dropped limp, any way round, and left to come to rest."""
    turns, angles = unit(chance.normal(size=(count, 4))), _any_angles(creature, count, chance, 0.4)
    positions = np.zeros((count, 3))
    points = lowest_points(creature, pose_frames(creature, positions, turns, angles))[1]
    positions[:, 2] = -points[..., 2].min(1, initial=0) / creature.length_scale
    stepper = Stepper(creature, count, 1, self_collision=True)
    stepper.place(stepper.everyone, positions, turns, np.zeros(6), angles, 0)
    stepper.step(SETTLING_SUBSTEPS)
    return stepper.storage.read(Batch.whole.orientation)[:, 0], stepper.storage.read(Batch.axes.angle)


def half_risen_poses(creature: Creature, crouch: Array, count: int, chance: np.random.Generator) -> tuple[Array, Array]:
    """Squatting, kneeling, sitting, on all fours: whichever random poses could rest on the ground, at every height.

    A learner that starts from these finds the last parts of getting up first, and works back to lying.
    """
    tries, length = TRIES * count, creature.length_scale
    lower, upper = creature.ranges
    pitching = np.array([abs(unit(axis.direction)[1]) > 0.7 for _, axis in creature.axes])
    bends = _any_angles(creature, tries, chance, 1) * np.where(pitching, 1, 0.25)
    if symmetry := find_symmetry(creature):  # most are alike on both sides, as those are the ones that can rest
        mirrored = (symmetry.axes.order < np.arange(len(lower))) & (chance.random((tries, 1)) < 0.8)
        bends = np.where(mirrored, bends[:, symmetry.axes.order] * symmetry.axes.signs, bends)
    wildness = chance.uniform(0, 1.5, (tries, 1)).clip(0, 1)
    angles = np.clip(crouch * chance.uniform(0, 3, (tries, 1)) * (1 - wildness) + wildness * bends, lower, upper)
    turns = rotations.from_vector(wildness * chance.uniform((-0.2, -0.8, 0), (0.2, 1.9, 0), (tries, 3)))
    pose = pose_frames(creature, np.zeros(3), turns, angles)
    points = (lowest_points(creature, pose)[1] - centres_of_mass(creature, pose)[:, None]) / length
    heights = -points[..., 2].min(1, initial=0)
    props = np.where((points[..., 2] + heights[:, None] < NEARLY_DOWN)[..., None], points[..., :2], np.nan)
    rests = (np.fmin.reduce(props, 1, initial=np.inf) < 0.02) & (np.fmax.reduce(props, 1, initial=-np.inf) > -0.02)
    bands = np.minimum(heights * length / centre_of_mass(creature)[2] * 8, 7).astype(int)
    weights = (rests.all(1) + 1e-6) / np.maximum(np.bincount(bands, rests.all(1)), 20)[bands]
    chosen = chance.choice(tries, count, p=weights / weights.sum())
    return turns[chosen], angles[chosen]


def _any_angles(creature: Creature, count: int, chance: np.random.Generator, share: float) -> Array:
    lower, upper = creature.ranges
    return np.asarray(share * chance.uniform(lower, upper, (count, len(lower))))
