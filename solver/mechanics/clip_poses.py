"""Where a creature's parts are in every frame of a motion, all at once."""

import numpy as np
from numpy.typing import ArrayLike

from ..body.creature import Clip, Creature
from .posing import Array, Pose, inertia_matrix, pose_frames


def pose_clip(creature: Creature, clip: Clip) -> Pose:
    return pose_frames(creature, clip.root_positions, clip.root_rotations, clip.angles)


def placed(creature: Creature, poses: Pose, bodies: ArrayLike, points: ArrayLike) -> Array:
    """(frames, points, 3): where these points, each given in the stance on one of `bodies`, have gone."""
    owners = np.asarray(bodies, int)
    levers = np.reshape(points, (-1, 3)) - np.array([body.pivot for body in creature.bodies])[owners]
    return np.asarray(poses.positions[:, owners] + np.einsum("fpij,pj->fpi", poses.rotations[:, owners], levers))


def body_centres(creature: Creature, poses: Pose) -> Array:
    """(frames, bodies, 3): each one's centre of mass."""
    return placed(creature, poses, range(len(creature.bodies)), [body.centre for body in creature.bodies])


def body_inertias(creature: Creature, poses: Pose) -> Array:
    """(frames, bodies, 3, 3): about each one's centre, in the world's axes."""
    turned = poses.rotations
    return np.asarray(turned @ [inertia_matrix(body) for body in creature.bodies] @ turned.swapaxes(2, 3))


def centres_of_mass(creature: Creature, poses: Pose) -> Array:
    """(frames, 3), of the whole creature."""
    return np.asarray(np.average(body_centres(creature, poses), 1, [body.mass for body in creature.bodies]))
