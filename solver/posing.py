"""Where a creature's parts are for given joint angles. Geometry for authoring and drawing; no dynamics."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .creature import Body, Creature

Array = NDArray[Any]


@dataclass(frozen=True)
class Pose:
    """A point `p` of body `b`, given in the stance, is now at `positions[b] + rotations[b] @ (p - pivot)`."""

    positions: Array  # (bodies, 3): the pivots
    rotations: Array  # (bodies, 3, 3)
    axes: Array  # (joint angles, 3): the direction that each one turns about

    def place(self, creature: Creature, body: int, points: ArrayLike) -> Array:
        return self.positions[body] + (np.asarray(points) - creature.bodies[body].pivot) @ self.rotations[body].T


def pose_creature(creature: Creature, angles: ArrayLike | None = None) -> Pose:
    """The pose for these joint angles, or the stance, with the root left where it stands."""
    turns = iter(np.zeros(len(creature.axes)) if angles is None else np.asarray(angles, float))
    positions = np.array([body.pivot for body in creature.bodies], float)
    rotations = np.tile(np.eye(3), (len(creature.bodies), 1, 1))
    axes = []
    for index, (body, parent) in enumerate(zip(creature.bodies, creature.parents, strict=True)):
        if body.joint is None:
            continue
        rotation = rotations[parent]
        positions[index] = positions[parent] + rotation @ np.subtract(body.pivot, creature.bodies[parent].pivot)
        for axis in body.joint.axes:
            axes.append(rotation @ unit(axis.direction))
            rotation = rotation @ rotation_about(axis.direction, next(turns))
        rotations[index] = rotation
    return Pose(positions, rotations, np.reshape(axes, (-1, 3)))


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
