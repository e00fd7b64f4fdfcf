"""Freeing a rig for the preview's poses, and putting it back exactly.

What each object, armature and scene was is noted on itself, and each muted constraint is marked. So whatever catches
them in mid-preview, be it a copy, an undo step or an automatic save, can be put right later.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ....solver.mechanics.posing import Array
from ...settings.marks import MUTED, NOTE, NOTE_VERSION
from ...settings.renames import BonePlace, match_bones
from ...settings.storage import bone_places
from ...skin.channels import present_values, set_values

_CHANNELS = {"location": 3, "rotation_quaternion": 4, "rotation_euler": 3, "rotation_axis_angle": 4, "scale": 3}


def take_hold(armature: bpy.types.Object) -> None:
    if armature.data.pose_position != "POSE":
        armature.data[NOTE], armature.data.pose_position = armature.data.pose_position, "POSE"
    if NOTE in armature:
        return
    bones, unmarked = armature.pose.bones, []
    for bone in bones:
        for index, constraint in enumerate(bone.constraints):
            if not constraint.mute:
                constraint.mute = True
                if constraint.space_object or constraint.space_subtarget:
                    unmarked.append((bone.name, constraint.name, index))
                else:  # a constraint can have no custom property, but this field is idle without a custom space
                    constraint.space_subtarget = MUTED
    armature[NOTE] = json.dumps(
        {
            "version": NOTE_VERSION,
            "bones": bones.keys(),
            "places": {name: vars(place) for name, place in bone_places(armature).items()},
            "modes": [bone.rotation_mode for bone in bones],
            "channels": {name: read_channel(armature, name, size).tolist() for name, size in _CHANNELS.items()},
            "constraints": unmarked,
            "muscles": present_values(armature),
        }
    )


def hold_frame(scene: bpy.types.Scene, frame: float) -> None:
    scene[NOTE] = frame


def put_back(*held: bpy.types.ID) -> None:
    """All that any preview has changed, except in these."""
    for scene in bpy.data.scenes:  # first, since their keys would overwrite a pose that has none yet
        if NOTE in scene and scene not in held:
            frame, subframe = divmod(scene.pop(NOTE), 1)
            scene.frame_set(int(frame), subframe=subframe)
    for each in bpy.data.objects:
        if each.type == "ARMATURE" and each.pose and each not in held and not each.library:
            _let_go(each)
    for data in bpy.data.armatures:
        if NOTE in data and data not in held:
            data.pose_position = data.pop(NOTE)


@contextmanager
def out_of_preview(armature: bpy.types.Object) -> Iterator[None]:
    """Meanwhile the rig has its own pose and constraints back."""
    if NOTE not in armature:
        yield
        return
    note, shown = armature[NOTE], {name: read_channel(armature, name, size) for name, size in _CHANNELS.items()}
    _let_go(armature)
    try:
        yield
    finally:
        take_hold(armature)
        armature[NOTE] = note
        for name, values in shown.items():
            armature.pose.bones.foreach_set(name, values.ravel())
        armature.update_tag(refresh={"DATA"})


def read_channel(armature: bpy.types.Object, name: str, size: int) -> Array:
    values = np.empty((len(armature.pose.bones), size), np.float32)
    armature.pose.bones.foreach_get(name, values.ravel())
    return values


def _let_go(armature: bpy.types.Object) -> None:
    for bone in armature.pose.bones:  # with no note too, as constraints can be copied from rig to rig
        for constraint in bone.constraints:
            if constraint.space_subtarget == MUTED:
                constraint.space_subtarget, constraint.mute = "", False
    if NOTE in armature:
        _restore(armature, json.loads(armature.pop(NOTE)))


def _restore(armature: bpy.types.Object, before: dict[str, Any]) -> None:
    """A note of Thew 0.1 has no places, modes or indices, and has the armature's position."""
    bones, places = armature.pose.bones, {name: BonePlace(**each) for name, each in before.get("places", {}).items()}
    names = match_bones(places, bone_places(armature)) if places else {name: name for name in before["bones"]}
    rows = {name: row for row, name in enumerate(bones.keys())}
    pairs = [(then, rows[names[name]]) for then, name in enumerate(before["bones"]) if names.get(name) in rows]
    for name, size in _CHANNELS.items():
        values = read_channel(armature, name, size)
        for then, now in pairs:
            values[now] = before["channels"][name][then]
        bones.foreach_set(name, values.ravel())
    for then, now in pairs if places else ():
        if (mode := bones[now].rotation_mode) != before["modes"][then]:  # Blender converts the pose to the new mode
            kept = {name: before["channels"][name][then] for name in _CHANNELS}
            for name, value in {"rotation_mode": before["modes"][then], **kept}.items():
                setattr(bones[now], name, value)
            bones[now].rotation_mode = mode
    for bone_name, name, *place in before["constraints"]:
        if bone := bones.get(names.get(bone_name, "")):
            renamed = (each for index, each in enumerate(bone.constraints) if index in place)
            if constraint := bone.constraints.get(name) or next(renamed, None):
                constraint.mute = False
    set_values(armature, dict.fromkeys(present_values(armature), 0.0) | before.get("muscles", {}))
    if before.get("position") == "REST":
        armature.data.pose_position = "REST"
    armature.update_tag(refresh={"DATA"})
