"""Vector and matrix helpers, for many points at once."""

import numpy as np
from numpy.typing import ArrayLike

from ...solver.body.creature import Vector
from ...solver.mechanics.posing import Array, rotation_about, unit

AHEAD, LEFT, UP = np.eye(3)
REFLECT = np.array([1.0, -1.0, 1.0])  # a point in the mirror plane y = 0; an axis of rotation takes the negative
MIRROR = np.diag([*REFLECT, 1.0])

LEAST_SINE = 0.3  # a vector nearer to a direction gives an unsteady perpendicular to it


def transformed(matrix: Array, points: ArrayLike) -> Array:
    return np.asarray(points, float) @ matrix[:3, :3].T + matrix[:3, 3]


def as_vector(values: ArrayLike) -> Vector:
    x, y, z = np.asarray(values, float).tolist()
    return x, y, z


def length(vector: ArrayLike) -> float:
    return float(np.linalg.norm(np.asarray(vector, float)))


def path_length(points: ArrayLike) -> float:
    return float(np.linalg.norm(np.diff(np.asarray(points), axis=0), axis=1).sum())


def translation(offset: ArrayLike) -> Array:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def sole_middle(skin: Array, depth: float) -> Array:
    """The middle of the skin that is within `depth` of its lowest point, at that point's level."""
    sole = skin[skin[:, 2] < skin[:, 2].min() + depth]
    return np.r_[(sole.min(0) + sole.max(0))[:2] / 2, sole[:, 2].min()]


def rejection(vector: Array, direction: Array) -> Array:
    """The part of `vector` at right angles to the unit `direction`."""
    return vector - direction * (vector @ direction)


def orthogonal(direction: Array, *preferred: Array) -> Array:
    """A unit vector at right angles to `direction`: the nearest to the first of `preferred` that is not along it."""
    options = (rejection(unit(each), direction) for each in (*preferred, LEFT, AHEAD, UP))
    return unit(next(option for option in options if length(option) > LEAST_SINE))


def signed_angle(first: Array, second: Array, axis: Array) -> float:
    first, second = rejection(first, axis), rejection(second, axis)
    return float(np.arctan2(np.cross(first, second) @ axis, first @ second))


def angle_between(first: Array, second: Array) -> float:
    return float(np.arctan2(length(np.cross(first, second)), first @ second))


def turn_about(pivot: Array, axis: Array, angle: float) -> Array:
    """The 4 x 4 matrix of a rotation about a line."""
    matrix = np.eye(4)
    if length(axis) > 1e-12:
        matrix[:3, :3] = rotation_about(axis, angle)
        matrix[:3, 3] = pivot - matrix[:3, :3] @ pivot
    return matrix


def nearest(points: Array, targets: Array) -> tuple[Array, Array]:
    """For each point, the index of the nearest target and the distance to it."""
    middle = targets.mean(0)
    scale = max(abs(targets - middle).max(), 1e-30)
    near, far = (((each - middle) / scale).astype(np.float32) for each in (points, targets))
    near = np.c_[near, np.ones(len(near), np.float32)]
    far = np.r_[-2 * far.T, (far**2).sum(1)[None]]
    rows = max(1, 200_000 // len(targets))  # a block that stays in the cache
    blocks = [(near[i : i + rows] @ far).argmin(1) for i in range(0, len(near), rows)]
    found = np.concatenate(blocks) if blocks else np.zeros(0, int)
    return found, np.linalg.norm(points - targets[found], axis=1)


def segment_distance(points: Array, start: Array, end: Array) -> Array:
    span = end - start
    along = np.clip((points - start) @ span / max(span @ span, 1e-300), 0, 1)
    return np.linalg.norm(points - start - along[..., None] * span, axis=-1)


def subsampled(points: Array, most: int) -> Array:
    """Evenly spaced rows, no more than `most`."""
    return points if len(points) <= most else points[np.linspace(0, len(points) - 1, most).astype(int)]
