"""Poses from a rig's actions, played on a throwaway copy so that the rig itself is never touched."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..anatomy.rig_data import Clip, RigData

MOST_CLIPS = 10
SAMPLES = 10
MOST_BONE_SAMPLES = 30_000  # keeps a control rig of a thousand bones quick
BONE_PATH = re.compile(r'pose\.bones\["(.+?)"\]')


def read_clips(armature: bpy.types.Object, rig: RigData) -> tuple[Clip, ...]:
    """A few poses from each of the longest-reaching actions that key this rig's bones, with constraints applied."""
    found = [each for action in bpy.data.actions if (each := _fitting(action, rig))]
    most = max(1, min(MOST_CLIPS, MOST_BONE_SAMPLES // (SAMPLES * len(rig.bone_names))))
    found.sort(key=lambda each: each[0].name)
    found = found[:: -(-len(found) // most)] if found else []
    if not found:
        return ()
    clips = []
    with _stand_in(armature) as (scene, copy):
        graph = scene.view_layers[0].depsgraph
        order = [copy.pose.bones.find(name) for name in rig.bone_names]
        for action, slot in found:
            for bone in copy.pose.bones:
                bone.matrix_basis = Matrix.Identity(4)
            copy.animation_data.action = action
            if slot is not None:
                copy.animation_data.action_slot = slot
            poses = np.empty((SAMPLES, len(order) * 16), np.float32)
            first, last = action.frame_range
            # The first frame of a capture is often a pose added for reference.
            for pose, frame in zip(poses, np.linspace(first, last, SAMPLES + 1)[1:], strict=True):
                scene.frame_set(int(frame // 1), subframe=frame % 1)
                copy.evaluated_get(graph).pose.bones.foreach_get("matrix", pose)
            matrices = poses.reshape(SAMPLES, -1, 4, 4).swapaxes(2, 3)[:, order].astype(float)
            if np.isfinite(matrices).all():
                clips.append(Clip(action.name, matrices))
    return tuple(clips)


def _fitting(action: bpy.types.Action, rig: RigData) -> tuple[bpy.types.Action, Any] | None:
    """The action and its slot, if most of the bones that it keys are this rig's."""
    if hasattr(action, "layers"):
        bags = [bag for layer in action.layers for strip in layer.strips for bag in getattr(strip, "channelbags", ())]
        groups = [(bag.fcurves, bag.slot) for bag in bags]
    else:
        groups = []
    for curves, slot in groups or [(getattr(action, "fcurves", ()), None)]:
        names = {match[1] for curve in curves if (match := BONE_PATH.match(curve.data_path))}
        if 2 * len(names & rig.bone_index.keys()) > len(names):
            return action, slot
    return None


@contextmanager
def _stand_in(armature: bpy.types.Object) -> Iterator[tuple[bpy.types.Scene, bpy.types.Object]]:
    """A copy of the armature, alone in a scene of its own, so that no mesh is deformed either."""
    scene, copy, data = bpy.data.scenes.new("Thew clips"), armature.copy(), armature.data.copy()
    try:
        copy.data, data.pose_position, copy.hide_viewport = data, "POSE", False
        scene.collection.objects.link(copy)
        animation = copy.animation_data or copy.animation_data_create()
        animation.use_tweak_mode = animation.use_nla = False
        animation.action_influence, animation.action_blend_type = 1.0, "REPLACE"
        scene.view_layers[0].update()
        yield scene, copy
    finally:
        bpy.data.objects.remove(copy)
        bpy.data.armatures.remove(data)
        bpy.data.scenes.remove(scene)
