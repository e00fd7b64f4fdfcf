"""A copy of the armature in a scene of its own, on which curves are tried out and measured.

The artist's rig is not touched until the bake is known to be good, and no skin is deformed on the way.
"""

import math
import operator
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import NamedTuple

import bpy
import numpy as np

from ...solver.mechanics.posing import Array
from ..rig.actions import bone_in_path
from ..rig.scratch import NAME, Scratch
from .actions import ActionWriter, assign, present_value, set_value
from .curves import Channel, Curve
from .steps import Steps

_FRAMES_A_STEP = 8
_ROUNDING = 1e-6
_REST_SETTINGS = "head", "tail", "roll", "parent", "use_inherit_rotation", "inherit_scale"


class _Played(NamedTuple):
    moving: list[Curve]
    bones: list[str]
    matrices: Array

    def answers(self, moving: list[Curve], frames: int, bones: Sequence[str]) -> bool:
        same = len(moving) == len(self.moving) and all(map(operator.is_, moving, self.moving))
        return same and frames == len(self.matrices) and set(bones) <= set(self.bones)


class StandIn:
    def __init__(self, obj: bpy.types.Object, scene: bpy.types.Scene) -> None:
        self.object = obj
        self._scene = scene
        self._rows = {bone.name: row for row, bone in enumerate(obj.pose.bones)}
        self._from_world = np.array((obj.matrix_parent_inverse @ obj.matrix_basis).inverted_safe())
        self._untouched: dict[Channel, float] = {}
        self._present: dict[Channel, float] = {}
        self._last: _Played | None = None

    def play(self, curves: Sequence[Curve], frames: int, bones: Sequence[str], loop: bool = False) -> Steps[Array]:
        """(frames, bones, 4, 4): the bones' matrices as Blender evaluates them, constraints and drivers included.

        They are in the armature's space where it stands now, even if the curves move the object.
        """
        moving, last = [curve for curve in curves if curve.moves], self._last
        if not self._set_constants(curves) and last and last.answers(moving, frames, bones):
            return last.matrices[:, [last.bones.index(name) for name in bones]]
        self._last, travels = None, any(curve.lever and not curve.bone for curve in moving)
        writer = ActionWriter(NAME, self.object.name)
        try:
            for count, curve in enumerate(moving):
                if curve.keys is None:
                    writer.sketch(curve)
                else:
                    writer.write(curve, 0, loop)
                if count % 64 == 0:
                    yield 0.0
            assign(self.object.animation_data, writer.action)
            matrices = yield from self._matrices(frames, [self._rows[name] for name in bones], travels)
            self._last = _Played(moving, list(bones), matrices)
            return matrices
        finally:
            self.object.animation_data.action = None
            bpy.data.actions.remove(writer.action)

    def part(self, bones: Collection[str], added: Mapping[str, str]) -> AbstractContextManager["StandIn"]:
        """A copy with only these bones, which must include all that move them.

        Each bone that is `added` rests like the one named beside it, or else at the origin with no parent.
        """
        self._set_constants([])
        return standing_in(self.object, bones, {}, added)

    def _set_constants(self, curves: Sequence[Curve]) -> bool:
        """These cost less as values than as curves. Whatever only earlier curves changed is put back.

        Returns whether any has changed.
        """
        given = {curve.channel: math.nan if curve.moves else curve.values.item() for curve in curves}
        for channel in given.keys() - self._untouched.keys():
            self._untouched[channel] = self._present[channel] = present_value(self.object, channel)
        values, present = self._untouched | given, self._present
        changes = {each: value for each, value in values.items() if value != present[each] and not math.isnan(value)}
        for channel, value in changes.items():
            set_value(self.object, channel, value)
        self._present = values
        self.object.update_tag()
        return not all(abs(value - present[each]) < _ROUNDING for each, value in changes.items())

    def _matrices(self, frames: int, rows: list[int], travels: bool) -> Steps[Array]:
        result = np.empty((frames, len(rows), 4, 4), np.float32)
        everything = np.empty((len(self._rows), 4, 4), np.float32)
        flat, picked = everything.reshape(-1), np.array(rows)
        layer = self._scene.view_layers[0]
        for frame in range(frames):
            self._scene.frame_set(frame)
            evaluated = self.object.evaluated_get(layer.depsgraph)
            evaluated.pose.bones.foreach_get("matrix", flat)
            result[frame] = everything[picked]
            if travels:
                result[frame] = result[frame] @ (self._from_world @ np.array(evaluated.matrix_world)).T
            if frame % _FRAMES_A_STEP == 0:
                yield frame / frames
        return result.transpose(0, 1, 3, 2)


@contextmanager
def standing_in(
    armature: bpy.types.Object,
    bones: Collection[str],
    values: dict[Channel, float],
    added: Mapping[str, str] | None = None,
) -> Iterator[StandIn]:
    """The copy has only the named bones, since a face rig costs more to evaluate than the whole body."""
    with Scratch() as scratch:
        data = scratch.own(bpy.data.armatures, armature.data.copy())
        anchor = scratch.own(bpy.data.objects, bpy.data.objects.new(NAME, None))
        scratch.scene.collection.objects.link(anchor)
        copy = scratch.copy(armature)
        data.animation_data_clear()
        data.pose_position = "POSE"
        copy.data = data
        copy.constraints.clear()
        copy.parent, copy.parent_type = anchor, "OBJECT"
        copy.matrix_parent_inverse = armature.matrix_world @ armature.matrix_basis.inverted_safe()
        _keep_only_drivers(copy, armature, bones)
        for channel, value in values.items():
            with suppress(ValueError):  # the constraint has since been deleted
                set_value(copy, channel, value)
        for bone in copy.pose.bones:
            bone.custom_shape = None
        _set_bones(copy, scratch.scene, bones, added or {})
        _straighten_bendy_bones(copy)
        yield StandIn(copy, scratch.scene)


def _set_bones(
    copy: bpy.types.Object, scene: bpy.types.Scene, bones: Collection[str], added: Mapping[str, str]
) -> None:
    if len(copy.data.bones) == len(bones) and not added:
        return
    layer = scene.view_layers[0]
    layer.update()
    layer.objects.active = copy
    with (
        bpy.context.temp_override(scene=scene, view_layer=layer, active_object=copy, object=copy),
        suppress(RuntimeError),
    ):
        if "FINISHED" in bpy.ops.object.mode_set(mode="EDIT"):  # if Blender refuses, the bake is only slower
            for bone in [bone for bone in copy.data.edit_bones if bone.name not in bones]:
                copy.data.edit_bones.remove(bone)
            for name, like in added.items():
                new = copy.data.edit_bones.new(name)
                new.tail = 0, 1, 0
                for setting in _REST_SETTINGS if like else ():
                    setattr(new, setting, getattr(copy.data.edit_bones[like], setting))
            bpy.ops.object.mode_set(mode="OBJECT")


def _keep_only_drivers(copy: bpy.types.Object, original: bpy.types.Object, bones: Collection[str]) -> None:
    copy.animation_data_clear()
    drivers = copy.animation_data_create().drivers
    for driver in original.animation_data.drivers if original.animation_data else ():
        bone = bone_in_path(driver.data_path)
        if (bone is None or bone in bones) and ".bbone_" not in driver.data_path:
            for variable in drivers.from_existing(src_driver=driver).driver.variables:
                for target in variable.targets:
                    if target.id == original:
                        target.id = copy
                    elif target.id == original.data:
                        target.id = copy.data


def _straighten_bendy_bones(copy: bpy.types.Object) -> None:
    """Their curves shape only the skin, unless a constraint reads them."""
    read = set()
    for constraint in (constraint for bone in copy.pose.bones for constraint in bone.constraints):
        read |= {target.subtarget for target in getattr(constraint, "targets", ())}
        if getattr(constraint, "use_bbone_shape", False):
            read.add(constraint.subtarget)
    for bone in copy.data.bones:
        if bone.bbone_segments > 1 and bone.name not in read:
            bone.bbone_segments = 1
