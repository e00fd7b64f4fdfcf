"""Writing a baked scene as a .glb or .fbx, and reading its skin back."""

from collections.abc import Collection
from pathlib import Path

import bpy
import numpy as np

from ...solver.mechanics.posing import Array
from ..anatomy.geometry import transformed
from ..rig.actions import bone_in_path, usable_actions
from ..rig.meshes import bound_meshes, vertices_of
from ..rig.opening import open_rig
from .actions import assign, playing_fcurves
from .curves import rotation_property
from .wiring import is_transform


def select_only(objects: Collection[bpy.types.Object]) -> None:
    layer = bpy.context.view_layer
    collection = bpy.data.collections.new("Export")  # an object in a hidden collection cannot be selected
    bpy.context.scene.collection.children.link(collection)
    for obj in objects:
        collection.objects.link(obj)
        obj.hide_viewport = obj.hide_select = False
    layer.update()
    for obj in layer.objects:
        obj.hide_set(False)
        obj.select_set(obj in objects)


def name_as_no_bone(armature: bpy.types.Object) -> None:
    """The object becomes a node above the bones. Unreal makes a root bone of that, unless it has this name."""
    if other := bpy.data.objects.get("Armature"):
        other.name = "Armature.other"
    armature.name = "Armature"


def write_glb(path: Path, each_action: bool = False) -> None:
    """What is selected, with the scene's frames as one clip, or else with a clip for each action."""
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        export_format="GLB",
        use_selection=True,
        use_active_scene=True,
        export_animation_mode="ACTIONS" if each_action else "SCENE",
        export_anim_scene_split_object=False,
        export_force_sampling=True,
        export_def_bones=False,
        export_extras=False,
    )


def write_fbx(path: Path, armature: bpy.types.Object, older_clips: bool) -> None:
    """Likewise. The armature's scale, to the nearest power of ten, becomes the file's unit and so leaves the root."""
    scene = bpy.context.scene
    unit = float(10 ** np.clip(np.round(np.log10(armature.matrix_world.median_scale)), -3, 3))
    scene.unit_settings.system, scene.unit_settings.scale_length = "METRIC", unit
    if older_clips:
        _stack_clips(armature)
    _rest_before(armature, scene.frame_start)
    bpy.ops.export_scene.fbx(
        filepath=str(path),
        use_selection=True,
        global_scale=1 / unit,
        apply_scale_options="FBX_SCALE_UNITS",
        add_leaf_bones=False,
        use_armature_deform_only=False,
        use_mesh_modifiers=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=older_clips,
        bake_anim_simplify_factor=0.0,
        path_mode="COPY",
        embed_textures=True,
    )


def _stack_clips(armature: bpy.types.Object) -> None:
    """The exporter makes a clip of each strip. The baked one is first, where an importer makes it the active one."""
    data = armature.animation_data
    baked = data.action
    actions = [baked, *(bpy.data.actions[name] for name in usable_actions(armature) if name != baked.name)]
    for action in actions:
        assign(data, action)
        keyed = {fcurve.data_path for fcurve in playing_fcurves(data)}
        for path in {"location", rotation_property(armature.rotation_mode), "scale"} - keyed:
            armature.keyframe_insert(path, frame=action.frame_range[0])  # or another strip's key would reset it
        name = action.name.removeprefix(f"{armature.name}|")  # the importer put that before the clip's own
        strip = data.nla_tracks.new().strips.new(name, int(action.frame_range[0]), action)
        assign(strip, action)
        strip.name = name
    assign(data, baked)


def _rest_before(armature: bpy.types.Object, first_frame: int) -> None:
    """FBX takes the current frame's pose for the skeleton's own, so go to a frame that shows the rest pose."""
    for fcurve in playing_fcurves(armature.animation_data):
        if bone_in_path(fcurve.data_path) and is_transform(fcurve.data_path):
            setting = bpy.types.PoseBone.bl_rna.properties[fcurve.data_path.rpartition(".")[2]]
            fcurve.keyframe_points.insert(first_frame - 1, setting.default_array[fcurve.array_index], options={"FAST"})
            for modifier in fcurve.modifiers:
                modifier.mute |= modifier.type == "CYCLES" and fcurve.range()[0] == first_frame - 1
    bpy.context.scene.frame_set(first_frame - 1)


def read_back(path: Path, seconds: Array) -> Array:
    """(times, points, 3): the file's skin and its bones' heads, so long into its first clip. It replaces the scene."""
    open_rig(path)
    actions = [obj.animation_data.action for obj in bpy.context.scene.objects if obj.animation_data]
    return points_at(min((action.frame_range[0] for action in actions if action), default=0), seconds)


def points_at(start: float, seconds: Array) -> Array:
    """Likewise, of the scene as it plays, so long after this frame."""
    scene = bpy.context.scene
    armatures = [obj for obj in scene.objects if obj.type == "ARMATURE"]
    meshes = {mesh for armature in armatures for mesh in bound_meshes(armature)}
    rows = []
    for frame in np.round(start + seconds * scene.render.fps / scene.render.fps_base, 4):
        scene.frame_set(int(frame // 1), subframe=frame % 1)
        graph = bpy.context.evaluated_depsgraph_get()
        points = [(obj, np.array([bone.head for bone in obj.pose.bones])) for obj in armatures]
        points += [(obj, vertices_of(obj.evaluated_get(graph).data)) for obj in meshes]
        rows.append(np.concatenate([transformed(np.array(obj.matrix_world), local) for obj, local in points]))
    return np.array(rows)
