"""Making an opened scene into what a game file can hold. It is changed freely, so it is never the artist's own."""

from itertools import takewhile

import bpy
import numpy as np
from mathutils import Matrix

from ..rig.meshes import bound_meshes, carrying_bone, vertices_of
from ..rig.modifiers import enabled, weighted_copy
from ..rig.reading import at_rest
from ..rig.scratch import Scratch
from ..settings.marks import NEAREST_MUSCLES
from ..skin.colours import remove_colours
from .actions import assign, fcurves_of, slot_of, transform_keys


def members(armature: bpy.types.Object) -> set[bpy.types.Object]:
    """The armature, and what it moves."""
    moved = (*bound_meshes(armature), *armature.children_recursive)
    return {armature, *(obj for obj in moved if not obj.hide_render)}


def start_at_zero(scene: bpy.types.Scene) -> None:
    """Move all that plays, so that the scene's first frame is zero."""
    shift = -scene.frame_start
    playing = [each.animation_data for each in (*bpy.data.objects, *bpy.data.shape_keys) if each.animation_data]
    for action in {data.action for data in playing} - {None}:
        for fcurve in fcurves_of(action):
            transform_keys(fcurve, (1, 1), (shift, 0))
        action.update_tag()  # or Blender 4.2 goes on playing its copy
    for strip in (strip for data in playing for track in data.nla_tracks for strip in track.strips):
        strip.frame_start_ui += shift


def set_free(armature: bpy.types.Object, placing: Matrix | None = None) -> None:
    """Hold it and its meshes where they are, in metres, whatever their parents and constraints go on to do.

    With `placing`, they are moved by that instead.
    """
    units = bpy.context.scene.unit_settings
    to_metres = Matrix.Scale(1 if units.system == "NONE" else units.scale_length, 4)
    holder = bpy.data.objects.new("Holder", None)  # not exported; it gives each a parent inverse that no key changes
    bpy.context.scene.collection.objects.link(holder)
    family = members(armature)
    tops = [(obj, carrying_bone(obj, armature)) for obj in family if obj.parent not in family]
    for obj, name in tops:
        place = obj.matrix_world @ obj.matrix_basis.inverted_safe()
        if name:
            bone = armature.pose.bones[name]
            tail = armature.matrix_world @ bone.matrix @ Matrix.Translation((0, bone.bone.length, 0))
            obj.parent, obj.parent_type, obj.parent_bone = armature, "BONE", name
            obj.matrix_parent_inverse = tail.inverted_safe() @ place
        else:
            obj.parent, obj.parent_type = holder, "OBJECT"
            obj.matrix_parent_inverse = (to_metres if placing is None else placing) @ place
        for constraint in obj.constraints:
            constraint.enabled = False
    units.scale_length = 1
    bpy.context.view_layer.update()


def apply_modifiers(armature: bpy.types.Object) -> list[str]:
    """At rest, keeping weights and shape keys, which the exporters' own option does not. Returns what was lost."""
    lost = []
    for obj in members(armature):
        if obj.type == "MESH" and NEAREST_MUSCLES in obj.data.attributes and not obj.data.library:
            remove_colours(obj)
            lost.append("the muscles' colours")
        if obj.type == "MESH" and any(each.type != "ARMATURE" for each in enabled(obj)):
            with Scratch() as scratch, at_rest(armature):
                copy, left_out = weighted_copy(scratch, obj)
                lost += [f'the modifier "{name}"' for name in left_out] + _apply(scratch, obj, copy)
            for modifier in enabled(obj):
                modifier.show_viewport = modifier.type == "ARMATURE"
    return lost


def apply_mirrors(armature: bpy.types.Object) -> list[str]:
    """Likewise, but only as far as a Mirror before the Armature, so that each half can get its own muscles."""
    lost = []
    for obj in members(armature):
        names = [each.name for each in takewhile(lambda each: each.type != "ARMATURE", enabled(obj))]
        while names and obj.modifiers[names[-1]].type != "MIRROR":
            names.pop()
        if obj.type == "MESH" and names and not obj.library:
            with Scratch() as scratch:
                copy = scratch.copy(obj)
                for modifier in copy.modifiers:
                    modifier.show_viewport = modifier.name in names
                lost += _apply(scratch, obj, copy)
            for name in names:
                obj.modifiers[name].show_viewport = obj.modifiers[name].show_render = False
    return lost


def _apply(scratch: Scratch, obj: bpy.types.Object, copy: bpy.types.Object) -> list[str]:
    """Gives the object the mesh that its copy evaluates to."""
    keys = obj.data.shape_keys
    copy.show_only_shape_key, copy.active_shape_key_index = True, 0
    graph = scratch.graph
    mesh = bpy.data.meshes.new_from_object(copy.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph)
    shapes = []
    for index, block in enumerate(keys.key_blocks if keys else ()):
        copy.active_shape_key_index = index
        shapes.append((block, vertices_of(copy.evaluated_get(scratch.graph).data)))
    obj.data = mesh
    for block, points in shapes:
        if len(points) == len(mesh.vertices):
            new = obj.shape_key_add(name=block.name, from_mix=False)
            new.data.foreach_set("co", np.ravel(points))
            for setting in ("slider_min", "slider_max", "value", "mute"):
                setattr(new, setting, getattr(block, setting))
    if keys and keys.animation_data:
        data = mesh.shape_keys.animation_data_create()
        assign(data, keys.animation_data.action, slot_of(keys.animation_data))
        for driver in keys.animation_data.drivers:
            data.drivers.from_existing(src_driver=driver)
    return [f'the shape key "{block.name}"' for block, points in shapes if len(points) != len(mesh.vertices)]
