"""The armature object's own channels: they carry root motion, or else hold it where it stands."""

from dataclasses import replace

import bpy
import numpy as np

from ...solver.errors import ThewError, listed
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array
from ..rig.actions import bone_in_path
from ..rig.meshes import bound_meshes
from ..rig.scratch import NAME, Scratch
from .actions import ActionWriter, assign, present_value
from .body_map import BodyMap
from .curves import TRANSFORM_PROPERTIES, Channel, Curve, constant, transform_curves
from .history import active_fcurves
from .skeleton import Basis
from .steps import Steps
from .wiring import is_transform


def check_movable(armature: bpy.types.Object) -> None:
    loose = [mesh.name for mesh in bound_meshes(armature) if mesh not in armature.children_recursive]
    if loose:
        cause = f"{listed(loose)} would stay behind, not being parented to it"
    elif any(constraint.enabled and constraint.influence > 0 for constraint in armature.constraints):
        cause = "it has constraints of its own"
    else:
        return
    raise ThewError(f'root motion cannot go on the object "{armature.name}": {cause}; put it on the root bone')


def carried_places(armature: bpy.types.Object, home: dict[Channel, float], frames: range) -> Steps[Array]:
    """(frames, 4, 4): where its parents, constraints and drivers take the object, with its own transform held."""
    with Scratch() as scratch:
        bare = scratch.own(bpy.data.armatures, bpy.data.armatures.new(NAME))
        writer = ActionWriter(NAME, armature.name)
        scratch.own(bpy.data.actions, writer.action)
        for fcurve in active_fcurves(armature):
            if not bone_in_path(fcurve.data_path) and not is_transform(fcurve.data_path):
                writer.copy(fcurve)
        for path in TRANSFORM_PROPERTIES:
            for index, value in enumerate(getattr(armature, path)):
                writer.write(constant(path, home.get((path, index), value), index=index), 0)
        copy = scratch.copy(armature)
        data = copy.animation_data or copy.animation_data_create()
        for driver in [each for each in data.drivers if bone_in_path(each.data_path)]:
            data.drivers.remove(driver)
        copy.data, data.use_nla, data.action_blend_type, data.action_influence = bare, False, "REPLACE", 1
        data.action_extrapolation = "HOLD"
        assign(data, writer.action)
        places, graph = np.empty((len(frames), 4, 4)), scratch.graph
        for row, frame in enumerate(frames):
            scratch.go_to(frame)
            places[row] = copy.evaluated_get(graph).matrix_world
            if row % 64 == 0:
                yield row / len(frames)
    if not np.isfinite(places).all() or not np.linalg.det(places).all():
        raise ThewError(f'"{armature.name}" is scaled to nothing during the bake')
    return places


def object_curves(armature: bpy.types.Object, bodies: BodyMap, path: Array | None) -> list[Curve]:
    """`path` is in the armature's space. A channel's rest value is its present one, so it is keyed only if it
    travels or an older action moves it."""
    placed = np.array(armature.matrix_basis, float) @ (np.eye(4)[None] if path is None else path)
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


def home_of(armature: bpy.types.Object, curves: list[Curve]) -> dict[str, list[float]]:
    """For `marks.HOME`, from some of the `object_curves`."""
    home = {curve.path: list(getattr(armature, curve.path)) for curve in curves}
    for curve in curves:
        home[curve.path][curve.index] = curve.rest
    return home
