"""The meshes that an armature moves."""

import bpy
import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array
from ..anatomy.geometry import transformed
from ..anatomy.rig_data import Skin
from ..settings.marks import MESH_MARK

NOISE = 1e-5  # of a mesh's extent: modifiers that move no vertex further have only rounded it


def bound_meshes(armature: bpy.types.Object) -> list[bpy.types.Object]:
    """The scene's meshes that are skinned to this armature or hang from one of its bones."""
    widgets = {bone.custom_shape for bone in armature.pose.bones} if armature.pose else set()
    # The muscles that a bake can add are skinned to the armature too, but are no skin.
    meshes = [obj for obj in bpy.context.scene.objects if obj.type == "MESH" and MESH_MARK not in obj]
    return [obj for obj in meshes if obj not in widgets and (is_skinned(obj, armature) or carrying_bone(obj, armature))]


def is_skinned(obj: bpy.types.Object, armature: bpy.types.Object) -> bool:
    by_parent = obj.parent == armature and obj.parent_type == "ARMATURE"
    return by_parent or any(each.type == "ARMATURE" and each.object == armature for each in obj.modifiers)


def carrying_bone(obj: bpy.types.Object, armature: bpy.types.Object) -> str:
    """The bone that carries this object, through any parents between them; "" if none does."""
    while obj is not None:
        names = [obj.parent_bone] if obj.parent == armature and obj.parent_type == "BONE" else []
        names += [c.subtarget for c in obj.constraints if c.type == "CHILD_OF" and c.target == armature and c.enabled]
        for name in names:
            if name in armature.data.bones:
                return name
        obj = obj.parent
    return ""


def likely_vertices(obj: bpy.types.Object) -> int:
    """About how many it has once it is subdivided and arrayed."""
    count = len(obj.data.vertices)
    for modifier in (each for each in obj.modifiers if each.show_viewport):
        if modifier.type in ("SUBSURF", "MULTIRES"):
            scene = bpy.context.scene.render
            count *= 4 ** min(modifier.levels, scene.simplify_subdivision if scene.use_simplify else modifier.levels)
        elif modifier.type == "ARRAY" and modifier.fit_type == "FIXED_COUNT":
            count *= modifier.count
    return count


def read_skin(obj: bpy.types.Object, evaluated: bpy.types.Object, armature: bpy.types.Object, influences: int) -> Skin:
    """`evaluated` is the mesh's `weighted_copy`. The armature is evaluated too, and at rest."""
    mesh, bone_index = evaluated.data, {bone.name: index for index, bone in enumerate(armature.data.bones)}
    triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
    mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
    groups = [bone_index.get(group.name, -1) for group in evaluated.vertex_groups]
    bones, weights = _weights(mesh, groups if is_skinned(obj, armature.original) else [], armature, influences)
    carrier = carrying_bone(obj, armature.original)
    rigid = bool(carrier) and not weights.any()
    if rigid:
        bones[:, 0], weights[:, 0] = bone_index[carrier], 1.0
    placed = np.linalg.inv(armature.matrix_world) @ np.array(evaluated.matrix_world)
    points = transformed(placed, _without_noise(vertices_of(mesh), vertices_of(obj.data)))
    if not np.isfinite(points).all():
        raise ThewError(f'the mesh "{obj.name}" has vertices that are not finite numbers; delete them')
    return Skin(obj.name, points, triangles, bones, weights, rigid, is_hidden(obj))


def vertices_of(mesh: bpy.types.Mesh) -> Array:
    vertices = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", vertices.ravel())
    return vertices


def _without_noise(evaluated: Array, stored: Array) -> Array:
    """An Armature modifier at rest still rounds every vertex a little, and differently in each Blender."""
    if not 0 < len(stored) == len(evaluated):
        return evaluated
    return stored if abs(stored - evaluated).max() < NOISE * np.ptp(stored, axis=0).max() else evaluated


def is_hidden(obj: bpy.types.Object) -> bool:
    return obj.hide_render or all(collection.hide_render for collection in obj.users_collection)


def _weights(
    mesh: bpy.types.Mesh, bone_of_group: list[int], armature: bpy.types.Object, most: int
) -> tuple[Array, Array]:
    count = len(mesh.vertices)
    bones, weights = np.zeros((count, most), np.int32), np.zeros((count, most), np.float32)
    if not bone_of_group:
        return bones, weights
    # Blender has no bulk access to weights.
    rows = [(i, each.group, each.weight) for i, vertex in enumerate(mesh.vertices) for each in vertex.groups]
    vertex, group, weight = np.array(rows, float).reshape(-1, 3).T
    bone = np.array([*bone_of_group, -1])[np.minimum(group.astype(int), len(bone_of_group))]
    deforms = np.array([*(each.use_deform for each in armature.data.bones), False])
    useful = np.flatnonzero(deforms[bone] & (weight > 0))
    useful = useful[np.lexsort((-weight[useful], vertex[useful]))]
    row = vertex[useful].astype(int)
    rank = np.arange(len(row)) - np.searchsorted(row, row)
    kept = rank < most
    bones[row[kept], rank[kept]], weights[row[kept], rank[kept]] = bone[useful[kept]], weight[useful[kept]]
    return bones, weights
