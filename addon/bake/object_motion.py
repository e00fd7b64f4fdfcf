"""The armature object's own channels: they carry root motion, or else hold it where it stands."""

from dataclasses import replace

import bpy
import numpy as np

from ...solver.errors import ThewError, listed
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array
from ..rig.meshes import bound_meshes
from .actions import present_value
from .body_map import BodyMap
from .curves import Curve, transform_curves
from .skeleton import Basis


def check_movable(armature: bpy.types.Object) -> None:
    loose = [mesh.name for mesh in bound_meshes(armature) if mesh not in armature.children_recursive]
    if loose:
        cause = f"{listed(loose)} would stay behind, not being parented to it"
    elif any(constraint.enabled and constraint.influence > 0 for constraint in armature.constraints):
        cause = "it has constraints of its own"
    else:
        return
    raise ThewError(f'root motion cannot go on the object "{armature.name}": {cause}; put it on the root bone')


def object_curves(armature: bpy.types.Object, bodies: BodyMap, path: Array | None) -> list[Curve]:
    """A channel's rest value is its present one, so it is keyed only if it travels or an older action moves it."""
    basis = np.array(armature.matrix_basis, float)
    placed = basis @ bodies.in_armature(np.eye(4)[None] if path is None else path)
    scale = np.multiply(armature.scale, armature.delta_scale)
    if armature.rotation_mode == "QUATERNION":
        delta = np.array(armature.delta_rotation_quaternion.normalized())
    elif armature.rotation_mode == "AXIS_ANGLE":
        delta = rotations.IDENTITY
    else:
        delta = rotations.from_euler(np.array(armature.delta_rotation_euler), armature.rotation_mode)
    rotation = rotations.product(rotations.inverse(delta), rotations.from_matrix(placed[:, :3, :3] / scale))
    moved = Basis(placed[:, :3, 3] - armature.delta_location, rotation, np.array([armature.scale]))
    height = bodies.height * abs(scale).mean()
    reach = np.linalg.norm(bodies.landmarks[:, :3], axis=1).max() / bodies.height
    curves = []
    for curve in transform_curves("", "", moved, armature.rotation_mode, 1 / height, reach):
        present = present_value(armature, curve.channel)
        curves.append(replace(curve, rest=present, values=np.array([present]) if path is None else curve.values))
    return curves
