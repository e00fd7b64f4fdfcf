"""Affine transforms, as (..., 4, 4) matrices.

Points that are drawn at every redraw are *columns*: (3, ...), in float32, where NumPy is quickest.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..body.creature import Creature
from .posing import Array, Pose


def affine(linear: Array, offsets: Array) -> Array:
    matrices = np.zeros((*offsets.shape[:-1], 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = linear, offsets, 1
    return matrices


def body_moves(creature: Creature, pose: Pose) -> Array:
    """What takes each body's points from the stance to the pose."""
    return affine(pose.rotations, pose.place(creature, range(len(creature.bodies)), np.zeros(3)))


def as_columns(points: ArrayLike) -> Array:
    """From (..., 3)."""
    return np.ascontiguousarray(np.moveaxis(np.asarray(points), -1, 0), np.float32)


def carried(moves: Array, bodies: Array, columns: Array) -> Array:
    """Each of the columns, moved by the matrix of its own one of `bodies`."""
    own = moves[:, :3].T.astype(np.float32, order="C").take(bodies, axis=2)
    return np.asarray(own[0] * columns[0] + own[1] * columns[1] + own[2] * columns[2] + own[3])


def unit_columns(columns: Array) -> Array:
    return np.asarray(columns / np.sqrt((columns * columns).sum(0) + np.float32(1e-30)))


def cross_columns(a: Array, b: Array) -> Array:
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])
