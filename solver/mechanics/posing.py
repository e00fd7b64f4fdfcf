"""Forward kinematics: where a creature's parts are for given joint angles."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..body.creature import Body, Creature

Array = NDArray[Any]
UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Pose:
    """A point `p` of body `b`, given in the stance, is now at `positions[b] + rotations[b] @ (p - pivot)`."""

    positions: Array  # (bodies, 3): the pivots
    rotations: Array  # (bodies, 3, 3)
    axes: Array  # (joint angles, 3): the direction that each one turns about

    @staticmethod
    def of(positions: Array, turns: Array) -> "Pose":
        """From each body's pivot and quaternion. It has no `axes`."""
        return Pose(positions, quaternion_matrix(turns), turns[..., :0, :3])

    def __getitem__(self, frames: slice | int) -> "Pose":
        return Pose(self.positions[frames], self.rotations[frames], self.axes[frames])

    def place(self, creature: Creature, bodies: ArrayLike, points: ArrayLike) -> Array:
        """Where these points have gone, each given in the stance on its own one of `bodies`."""
        owners = np.asarray(bodies, int)
        levers = (np.asarray(points) - creature.pivots[owners])[..., None]
        return np.asarray(self.positions[..., owners, :] + (self.rotations[..., owners, :, :] @ levers)[..., 0])


def pose_creature(creature: Creature, angles: ArrayLike | None = None) -> Pose:
    """The pose for these joint angles, or the stance, with the root left where it stands."""
    turns = np.zeros(len(creature.axes)) if angles is None else angles
    return pose_frames(creature, creature.bodies[0].pivot, (1, 0, 0, 0), turns)


def pose_frames(
    creature: Creature,
    root_positions: ArrayLike,
    root_rotations: ArrayLike,
    angles: ArrayLike,
    bends: Array | None = None,
) -> Pose:
    """Any leading dimensions of `angles`, such as frames, lead the arrays of the `Pose` too.

    `bends`, (..., bodies, 3, 3), turns each body but the root on its parent before its joint's angles do.
    """
    halves = np.asarray(angles, float)[..., None] / 2
    directions = axis_directions(creature)
    turns = quaternion_matrix(np.concatenate([np.cos(halves), np.sin(halves) * directions], axis=-1))
    rotations, axes = np.empty((*halves.shape[:-2], len(creature.bodies), 3, 3)), np.empty(turns.shape[:-1])
    rotations[..., 0, :, :], column = quaternion_matrix(unit(root_rotations)), 0
    for index, (body, parent) in enumerate(zip(creature.bodies[1:], creature.parents[1:], strict=True), 1):
        rotation = rotations[..., parent, :, :]
        if bends is not None:
            rotation = rotation @ bends[..., index, :, :]
        for _ in body.joint.axes if body.joint else ():
            axes[..., column, :] = rotation @ directions[column]
            rotation = rotation @ turns[..., column, :, :]
            column += 1
        rotations[..., index, :, :] = rotation
    return Pose(_pivots(creature, root_positions, rotations), rotations, axes)


def pose_bodies(creature: Creature, root_positions: ArrayLike, turns: Array) -> Pose:
    """From each body's quaternion, (..., bodies, 4)."""
    pose = Pose.of(np.zeros(0), turns)
    return replace(pose, positions=_pivots(creature, root_positions, pose.rotations))


def _pivots(creature: Creature, root_positions: ArrayLike, rotations: Array) -> Array:
    parents = list(creature.parents)
    positions = (rotations[..., parents, :, :] @ (creature.pivots - creature.pivots[parents])[..., None])[..., 0]
    positions[..., 0, :] = root_positions
    for body, parent in enumerate(parents[1:], 1):
        positions[..., body, :] += positions[..., parent, :]
    return np.asarray(positions)


def axis_directions(creature: Creature) -> Array:
    """(joint angles, 3), in the stance."""
    return unit(np.reshape([axis.direction for _, axis in creature.axes], (-1, 3)))


def ancestry(creature: Creature) -> Array:
    """(bodies, bodies), boolean: `[b, a]` says that `a` is `b` or lies between `b` and the root."""
    carried = np.eye(len(creature.bodies), dtype=bool)
    for body, parent in enumerate(creature.parents[1:], 1):
        carried[body] |= carried[parent]
    return carried


def inertia_matrix(body: Body) -> Array:
    xx, yy, zz, xy, xz, yz = body.inertia
    return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])


def unit(vector: ArrayLike) -> Array:
    """Unit length along the last dimension; a zero vector stays zero."""
    values = np.asarray(vector, float)
    return values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 1e-300)


def perpendicular(directions: Array) -> Array:
    """Some unit vector at right angles to each."""
    return unit(np.cross(directions, np.eye(3)[abs(directions).argmin(-1)]))


def rotation_about(direction: ArrayLike, angle: float) -> Array:
    return quaternion_matrix(np.r_[np.cos(angle / 2), np.sin(angle / 2) * unit(direction)])


def quaternion_matrix(quaternions: ArrayLike) -> Array:
    """(..., 4) unit quaternions, w first, as (..., 3, 3) rotation matrices."""
    w, x, y, z = np.moveaxis(np.asarray(quaternions, float), -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))
