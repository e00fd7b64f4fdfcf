"""Measures of the evaluated skin, with and without the muscles' shapes, that share no code with them."""

from contextlib import contextmanager

import bpy
import numpy as np

from thew.addon.bake.muscles import property_name
from thew.addon.rig.meshes import bound_meshes, vertices_of


def skin_points(armature, frame=None):
    """In the armature's space."""
    if frame is not None:
        bpy.context.scene.frame_set(int(frame // 1), subframe=frame % 1)
    graph, parts = bpy.context.evaluated_depsgraph_get(), []
    for obj in bound_meshes(armature):
        place = np.array(armature.matrix_world.inverted() @ obj.matrix_world)
        parts.append(vertices_of(obj.evaluated_get(graph).data) @ place[:3, :3].T + place[:3, 3])
    return np.concatenate(parts)


def skin_triangles(armature):
    parts, start = [], 0
    for obj in bound_meshes(armature):
        parts.append(np.array([each.vertices for each in obj.data.loop_triangles]) + start)
        start += len(obj.data.vertices)
    return np.concatenate(parts)


def main_bones(armature):
    """For each vertex, the name of its heaviest group."""
    return np.array(
        [
            obj.vertex_groups[max(vertex.groups, key=lambda each: each.weight).group].name if vertex.groups else ""
            for obj in bound_meshes(armature)
            for vertex in obj.data.vertices
        ]
    )


def added_keys(armature):
    keys = [obj.data.shape_keys for obj in bound_meshes(armature) if obj.data.shape_keys]
    return [block for each in keys for block in each.key_blocks if block.name.startswith("Thew ")]


@contextmanager
def only_keys(armature, wanted=lambda name: False):
    """By default none, which is plain skinning."""
    blocks = [block for block in added_keys(armature) if not wanted(block.name)]
    for block in blocks:
        block.mute = True
    yield
    for block in blocks:
        block.mute = False


def played(armature, frames, wanted=lambda name: True):
    """The skin on these frames, plain and with the shapes."""
    with only_keys(armature):
        plain = np.array([skin_points(armature, frame) for frame in frames])
    with only_keys(armature, wanted):
        return plain, np.array([skin_points(armature, frame) for frame in frames])


def at_rest(armature):
    """In Pose Position, with nothing playing."""
    data = armature.animation_data_create()
    data.action, data.use_nla = None, False
    for bone in armature.pose.bones:
        bone.matrix_basis.identity()
    armature.update_tag()


def tensed(armature, muscle):
    """Each vertex's move when this muscle alone goes from slack to fully active."""
    points = []
    for value in (1.0, 0.0):
        armature[property_name(muscle)] = value
        armature.update_tag()
        points.append(skin_points(armature))
    return points[0] - points[1]


def face_normals(points, triangles):
    """As long as twice the area."""
    first, second, third = (points[..., triangles[:, corner], :] for corner in range(3))
    return np.cross(second - first, third - first)


def vertex_normals(points, triangles):
    normals = np.zeros_like(points)
    np.add.at(normals, triangles, face_normals(points, triangles)[:, None])
    return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)


def volume_change(plain, shaped, triangles):
    """The largest share on any frame."""
    middles = plain.mean(1, keepdims=True)
    before, after = (
        ((each - middles)[:, triangles[:, 0]] * face_normals(each, triangles)).sum((1, 2)) for each in (plain, shaped)
    )
    return float(abs(after / before - 1).max())


def flipped(plain, shaped, triangles):
    """(frames, triangles), boolean."""
    return (face_normals(plain, triangles) * face_normals(shaped, triangles)).sum(-1) < 0
