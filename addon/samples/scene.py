"""Putting a sample into the Blender scene."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...solver.body.creature import Vector
from ...solver.errors import ThewError
from ...solver.files.atomic import PathLike, replacing
from ...solver.mechanics.posing import Array
from ..settings.storage import store_plan
from ..silence import quiet
from .catalogue import sample_design, sample_plan, sample_rig, sample_skin
from .skin import Skin

COLOUR_ATTRIBUTE = "Colour"


def add_sample(name: str) -> bpy.types.Object:
    """Add the sample's armature and skin to the active collection. The armature is returned, selected and active."""
    rig = sample_rig(name)
    armature = add_armature(rig.name, rig.bone_names, rig.parents.tolist(), rig.rest, rig.lengths)
    attach_skin(armature, sample_skin(name), rig.skins[0].name, sample_design(name).colour)
    if sample_design(name).joint_axes:
        store_plan(armature, sample_plan(name))
    return armature


def add_armature(name: str, names: Sequence[str], parents: list[int], rests: Array, lengths: Array) -> bpy.types.Object:
    """Selected and active. `rests` are the bones' matrices, and a parent of -1 is none."""
    context = bpy.context
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for selected in context.selected_objects:
        selected.select_set(False)
    armature = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    context.collection.objects.link(armature)
    context.view_layer.objects.active = armature
    armature.select_set(True)
    armature.show_in_front = True
    armature.data.display_type = "STICK"

    bpy.ops.object.mode_set(mode="EDIT")
    bones = [armature.data.edit_bones.new(bone_name) for bone_name in names]
    for bone, parent, rest, length in zip(bones, parents, rests, lengths, strict=True):
        bone.head, bone.tail = rest[:3, 3], rest[:3, 3] + length * rest[:3, 1]
        bone.align_roll(rest[:3, 2])
        bone.parent = bones[parent] if parent >= 0 else None
    bpy.ops.object.mode_set(mode="OBJECT")
    return armature


def save_sample(name: str, path: PathLike) -> None:
    """Write a .blend that holds only the sample. This replaces whatever Blender had open."""
    with quiet(), replacing(path) as partial:
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        add_sample(name)
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(partial.absolute()), compress=True, copy=True)
        except RuntimeError as error:
            raise ThewError(f"cannot write {path}: {str(error).strip().rpartition(': ')[2]}") from None


def attach_skin(armature: bpy.types.Object, skin: Skin, name: str, colour: Vector) -> bpy.types.Object:
    """Make a mesh object that the armature deforms. `colour` is for viewports that ignore the painted ones."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(skin.vertices.tolist(), [], skin.quads.tolist())
    mesh.shade_smooth()
    paint = mesh.color_attributes.new(COLOUR_ATTRIBUTE, "FLOAT_COLOR", "POINT")
    paint.data.foreach_set("color", np.column_stack([skin.colours, np.ones(len(skin.colours))]).ravel())
    mesh.color_attributes.active_color = paint
    mesh.color_attributes.render_color_index = 0
    mesh.materials.append(_painted_material(name, colour))

    body = bpy.data.objects.new(name, mesh)
    armature.users_collection[0].objects.link(body)
    body.parent = armature
    body.modifiers.new("Armature", "ARMATURE").object = armature
    for bone, weights in zip(skin.bones, skin.weights.T, strict=True):
        group = body.vertex_groups.new(name=bone)
        for vertex in np.flatnonzero(weights).tolist():
            group.add((vertex,), weights[vertex], "REPLACE")
    return body


def _painted_material(name: str, colour: Vector) -> bpy.types.Material:
    material = bpy.data.materials.new(name)
    material.diffuse_color = (*colour, 1)
    material.roughness = 0.55
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    nodes = material.node_tree.nodes
    surface = next(node for node in nodes if node.type == "BSDF_PRINCIPLED")
    surface.inputs["Roughness"].default_value = material.roughness
    paint = nodes.new("ShaderNodeVertexColor")
    paint.layer_name = COLOUR_ATTRIBUTE
    paint.location = surface.location.x - 250, surface.location.y
    material.node_tree.links.new(paint.outputs["Color"], surface.inputs["Base Color"])
    return material
