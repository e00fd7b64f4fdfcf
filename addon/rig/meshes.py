"""The meshes that an armature moves."""

import bpy
import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array
from ..anatomy.rig_data import RigData, Skin
from ..settings.marks import MESH_MARK

INFLUENCES = 4  # the strongest weights of each vertex that are kept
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


def read_skin(obj: bpy.types.Object, armature: bpy.types.Object, rig: RigData, graph: bpy.types.Depsgraph) -> Skin:
    """The mesh with its modifiers applied. The armature must be at rest."""
    evaluated = obj.evaluated_get(graph)
    mesh = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=graph)
    try:
        vertices = np.empty((len(mesh.vertices), 3), np.float32)
        mesh.vertices.foreach_get("co", vertices.ravel())
        vertices = _without_noise(vertices, obj.data)
        triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
        groups = [rig.bone_index.get(group.name, -1) for group in obj.vertex_groups]
        skinned = is_skinned(obj, armature)
        bones, weights = _weights(mesh, groups if skinned else [], armature)
    finally:
        evaluated.to_mesh_clear()
    carrier = carrying_bone(obj, armature)
    rigid = bool(carrier) and not weights.any()
    if rigid:
        bones[:, 0], weights[:, 0] = rig.bone_index[carrier], 1.0
    placed = np.linalg.inv(rig.world_from_armature) @ np.array(evaluated.matrix_world)
    points = vertices @ placed[:3, :3].T + placed[:3, 3]
    if not np.isfinite(points).all():
        raise ThewError(f'the mesh "{obj.name}" has vertices that are not finite numbers; delete them')
    return Skin(obj.name, points, triangles, bones, weights, rigid, _is_hidden(obj))


def _without_noise(evaluated: Array, original: bpy.types.Mesh) -> Array:
    """An Armature modifier at rest still rounds every vertex a little, and differently in each Blender."""
    if not 0 < len(original.vertices) == len(evaluated):
        return evaluated
    stored = np.empty_like(evaluated)
    original.vertices.foreach_get("co", stored.ravel())
    return stored if abs(stored - evaluated).max() < NOISE * np.ptp(stored, axis=0).max() else evaluated


def _is_hidden(obj: bpy.types.Object) -> bool:
    return obj.hide_render or all(collection.hide_render for collection in obj.users_collection)


def _weights(mesh: bpy.types.Mesh, bone_of_group: list[int], armature: bpy.types.Object) -> tuple[Array, Array]:
    count = len(mesh.vertices)
    bones, weights = np.zeros((count, INFLUENCES), np.int32), np.zeros((count, INFLUENCES), np.float32)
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
    kept = rank < INFLUENCES
    bones[row[kept], rank[kept]], weights[row[kept], rank[kept]] = bone[useful[kept]], weight[useful[kept]]
    return bones, weights
