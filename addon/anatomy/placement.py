"""Converts between the armature's space, each bone's own, and creature space."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ...solver.body.creature import Affine, Vector
from ...solver.body.validation import HEIGHTS
from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array, rotation_about, unit
from .geometry import AHEAD, UP, angle_between, length, orthogonal, transformed, turn_about
from .measure import Measure
from .rig_data import RigData

VERTICAL = 1e-6  # sine: a facing this near the vertical has no heading
FLATTEST = 1e-3  # of its longest side: the height of a sheet that lies flat


def heading(rig: RigData, facing: Vector | None) -> float:
    """Radians about the world's Z from +X. It is rounded so that a stored facing gives the same space again."""
    ahead = np.array([0.0, -1.0, 0.0]) if facing is None else rig.world_from_armature[:3, :3] @ facing
    if length(ahead[:2]) <= VERTICAL * length(ahead):
        return -np.pi / 2
    return float(np.radians(np.round(np.degrees(np.arctan2(ahead[1], ahead[0])), 2)))


def uprighting(rig: RigData, up: Vector | None) -> Array:
    """The 4 x 4 turn of the armature's space that takes `up` to the world's Z."""
    turn, world = np.eye(4), rig.world_from_armature[:3, :3]
    if up is not None and any(up):
        lying = unit(world @ up)
        axis = orthogonal(UP, np.cross(lying, UP), AHEAD)
        turn[:3, :3] = np.linalg.inv(world) @ rotation_about(axis, angle_between(lying, UP)) @ world
    return turn


def real_space(
    rig: RigData, measure: Measure, facing: Vector | None, height: float | None, up: Vector | None = None
) -> tuple[Array, float]:
    """The matrix that stands the rig on z = 0 facing +X at its real size, and that size in metres."""
    if height is not None and not HEIGHTS[0] <= height <= HEIGHTS[1]:
        raise ThewError(f"the height must be a size in metres, above zero and below a million, not {height:g}")
    matrix: Array = turn_about(np.zeros(3), UP, -heading(rig, facing)) @ rig.world_from_armature
    points = transformed(matrix @ uprighting(rig, up), measure.corners.points)
    tall = max(np.ptp(points[:, 2]), FLATTEST * np.ptp(points, axis=0).max())
    metres = float(f"{tall * rig.metres_per_unit if height is None else height:.6g}")
    matrix[:3, 3] -= [*points[:, :2].mean(0), points[:, 2].min()]
    matrix[:3] *= metres / tall
    return matrix, metres


def bone_frames(rig: RigData) -> Array:
    """(bones, 4, 4): from each bone's local space, which is measured in its lengths, to the armature's."""
    frames = rig.rest.copy()
    frames[:, :3, :3] *= rig.lengths[:, None, None]
    return frames


def stance_from_pose(rig: RigData, pose: Mapping[str, ArrayLike]) -> dict[str, Affine]:
    """`Plan.stance` for these pose matrices, each 4 x 4 in the armature's space."""
    stance = {}
    for name, matrix in pose.items():
        bone = rig.bone_index[name]
        local = np.linalg.inv(rig.rest[bone]) @ np.asarray(matrix, float)
        local[:3, 3] /= rig.lengths[bone]
        stance[name] = as_affine(local)
    return stance


def as_affine(matrix: Array) -> Affine:
    x, y, z = ((a, b, c, d) for a, b, c, d in matrix[:3].tolist())
    return x, y, z


def as_matrix(affine: Affine) -> Array:
    return np.array([*affine, (0, 0, 0, 1)], float)


def snapped(values: ArrayLike, size: float) -> Array:
    """Rounded to about a hundred-thousandth of `size`, so that noise never shows in a file."""
    return np.round(np.asarray(values, float), 5 - int(np.floor(np.log10(size) + 0.5))) + 0.0
