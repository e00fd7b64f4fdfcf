"""Looking at what a bake did to a scene."""

import bpy
import numpy as np

from thew.addon.bake.actions import assign, fcurves_of


def channels(action):
    return {(fcurve.data_path, fcurve.array_index): fcurve for fcurve in fcurves_of(action)}


def keyed_bones(action, moving=False):
    return {
        path.split('"')[1]
        for (path, _), fcurve in channels(action).items()
        if path.startswith("pose.") and len(fcurve.keyframe_points) > moving
    }


def animate(armature, name, keys):
    """A new active action. `keys` maps (bone, property) to {frame: value}; the bone "" is the object."""
    armature.animation_data_create().action = None
    for (bone, prop), values in keys.items():
        owner = armature.pose.bones[bone] if bone else armature
        for frame, value in values.items():
            setattr(owner, prop, value)
            owner.keyframe_insert(prop, frame=frame)
    armature.animation_data.action.name = name
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)
    return armature.animation_data.action


def poses(armature, frames, bones=None, action=None):
    """(frames, bones, 4, 4) in the world, with this action active if one is given."""
    if action:
        assign(armature.animation_data, action)
    result = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
        result.append(
            [armature.matrix_world @ armature.pose.bones[n].matrix for n in bones or armature.pose.bones.keys()]
        )
    return np.array(result)


def points_of(mesh):
    evaluated = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    local = np.empty((len(evaluated.data.vertices), 3), np.float32)
    evaluated.data.vertices.foreach_get("co", local.ravel())
    world = np.array(evaluated.matrix_world)
    return local @ world[:3, :3].T + world[:3, 3]


def push_into_control(armature, bone, shift):
    """Move a control, in the armature's space, as an animator does between two frames."""
    control = armature.pose.bones[bone]
    matrix = control.matrix.copy()
    matrix.translation = np.add(matrix.translation, shift)
    control.matrix = matrix
    bpy.context.view_layer.update()


def keys_of(action):
    return {
        channel: [(*key.co, *key.handle_left, *key.handle_right, key.interpolation) for key in fcurve.keyframe_points]
        for channel, fcurve in channels(action).items()
    }


def artists_work(armature):
    """What no bake may change."""
    scene = bpy.context.scene
    return {
        "rest": [
            (b.name, b.parent and b.parent.name, b.use_connect, b.bbone_segments, np.array(b.matrix_local).tolist())
            for b in armature.data.bones
        ],
        "bones": [
            (b.rotation_mode, b.custom_shape, [_settings(c) for c in b.constraints]) for b in armature.pose.bones
        ],
        "drivers": [each.data_path for each in getattr(armature.animation_data, "drivers", ())],
        "scene": (scene.frame_start, scene.frame_end, scene.frame_current, scene.render.fps, scene.render.fps_base),
        "markers": len(scene.timeline_markers),
        "selection": (bpy.context.view_layer.objects.active, list(bpy.context.selected_objects), armature.mode),
    }


def everything(armature):
    """What a bake that does not finish may not change either."""
    data = armature.animation_data
    kinds = ("actions", "objects", "scenes", "armatures", "meshes", "materials", "collections", "shape_keys")
    return artists_work(armature) | {
        "data": {
            kind: [(each.name, each.users, each.use_fake_user) for each in getattr(bpy.data, kind)] for kind in kinds
        },
        "actions": {action.name: keys_of(action) for action in bpy.data.actions},
        "playing": data and (data.action, data.action_blend_type, [(t.name, t.is_solo) for t in data.nla_tracks]),
        "pose": [np.array(bone.matrix_basis).tolist() for bone in armature.pose.bones],
        "position": armature.data.pose_position,
        "properties": sorted(armature.keys()),
    }


def _settings(constraint):
    return {
        each.identifier: getattr(constraint, each.identifier)
        for each in constraint.bl_rna.properties
        if not each.is_readonly and each.type != "COLLECTION" and not getattr(each, "is_array", False)
    }
