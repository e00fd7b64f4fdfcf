"""Where a creature's parts are in every frame of a motion, all at once."""

import numpy as np
from numpy.typing import ArrayLike

from .creature import Clip, Creature
from .posing import Array, Pose, quaternion_matrix, unit


def pose_frames(creature: Creature, root_positions: ArrayLike, root_rotations: ArrayLike, angles: ArrayLike) -> Pose:
    """A `Pose` whose arrays have the frames as their first dimension."""
    turns = np.asarray(angles, float)
    positions = np.empty((len(turns), len(creature.bodies), 3))
    rotations, axes = np.empty((*positions.shape, 3)), np.empty((*turns.shape, 3))
    positions[:, 0], rotations[:, 0] = root_positions, quaternion_matrix(unit(root_rotations))
    column = 0
    for index, (body, parent) in enumerate(zip(creature.bodies, creature.parents, strict=True)):
        if body.joint is None:
            continue
        rotation = rotations[:, parent]
        positions[:, index] = positions[:, parent] + rotation @ np.subtract(body.pivot, creature.bodies[parent].pivot)
        for axis in body.joint.axes:
            half, direction = turns[:, column, None] / 2, unit(axis.direction)
            axes[:, column] = rotation @ direction
            rotation = rotation @ quaternion_matrix(np.hstack([np.cos(half), np.sin(half) * direction]))
            column += 1
        rotations[:, index] = rotation
    return Pose(positions, rotations, axes)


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
