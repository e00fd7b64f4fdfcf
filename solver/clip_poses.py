"""Where a creature's parts are in every frame of a motion, all at once."""

import numpy as np
from numpy.typing import ArrayLike

from .creature import Clip, Creature
from .posing import Array, Pose, pose_frames


def pose_clip(creature: Creature, clip: Clip) -> Pose:
    return pose_frames(creature, clip.root_positions, clip.root_rotations, clip.angles)


def placed(creature: Creature, poses: Pose, bodies: ArrayLike, points: ArrayLike) -> Array:
    """(frames, points, 3): where these points, each given in the stance on one of `bodies`, have gone."""
    owners = np.asarray(bodies, int)
    levers = np.reshape(points, (-1, 3)) - np.array([body.pivot for body in creature.bodies])[owners]
    return np.asarray(poses.positions[:, owners] + np.einsum("fpij,pj->fpi", poses.rotations[:, owners], levers))


def centres_of_mass(creature: Creature, poses: Pose) -> Array:
    """(frames, 3), of the whole creature."""
    centres = placed(creature, poses, range(len(creature.bodies)), [body.centre for body in creature.bodies])
    return np.asarray(np.average(centres, 1, [body.mass for body in creature.bodies]))
