"""Scenes that are ordinary to an artist and easy to bake wrongly. Each function changes a walker and its skin."""

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from support.bake_scenes import animate
from support.bake_takes import expected_matrices


def add_empty(name, keys=()):
    empty = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(empty)
    for frame, place, turn in keys:
        empty.location, empty.rotation_euler.z = place, turn
        empty.keyframe_insert("location", frame=frame)
        empty.keyframe_insert("rotation_euler", frame=frame)
    bpy.context.scene.frame_set(1)
    return empty


def mover():
    return add_empty("Mover", [(1, (0, 0, 0), 0), (13, (0.4, -1.3, 0), 0.7)])


def mirrored(armature, skin):
    """Only the legs are mirrored, since the trunk's tetrahedra are not symmetric."""
    legs = skin.copy()
    legs.data = skin.data.copy()
    bpy.context.scene.collection.objects.link(legs)
    for obj, keeps in ((skin, lambda x: abs(x) < 0.05), (legs, lambda x: x > 0.05)):
        mesh = bmesh.new()
        mesh.from_mesh(obj.data)
        bmesh.ops.delete(mesh, geom=[vertex for vertex in mesh.verts if not keeps(vertex.co.x)])
        mesh.to_mesh(obj.data)
    legs.modifiers.new("Mirror", "MIRROR")
    legs.modifiers.move(1, 0)
    return legs


def on_a_keyed_parent(armature, skin):
    armature.parent = mover()


def beside_its_skin_on_a_keyed_parent(armature, skin):
    armature.parent = skin.parent = mover()


def constrained_to_a_keyed_object(armature, skin):
    armature.constraints.new("COPY_TRANSFORMS").target = mover()


def with_a_keyed_constraint(armature, skin):
    constraint = armature.constraints.new("COPY_LOCATION")
    constraint.target = add_empty("Goal", [(1, (0, -2, 0), 0)])
    for frame, constraint.influence in ((13, 1), (1, 0)):
        constraint.keyframe_insert("influence", frame=frame)


def starting_late(armature, skin):
    bpy.context.scene.frame_end, bpy.context.scene.frame_start = 1100, 1001


def in_centimetres(armature, skin):
    for data in (armature.data, skin.data):
        data.transform(Matrix.Scale(100, 4))
    bpy.context.scene.unit_settings.scale_length = 0.01


def time_stretched(armature, skin):
    bpy.context.scene.render.frame_map_new = 200


def root_at_half_scale(armature, skin):
    armature.pose.bones["root"].scale = (0.5, 0.5, 0.5)
    animate(armature, "Old", {("thigh.L", "rotation_quaternion"): {1: (1, 0, 0, 0), 9: (0.96, 0.28, 0, 0)}})


def rolled(armature, skin):
    bpy.ops.object.mode_set(mode="EDIT")
    for name in ("thigh.L", "thigh.R", "shin.L", "hips"):
        armature.data.edit_bones[name].roll += 1.2
    bpy.ops.object.mode_set(mode="OBJECT")


def tails_moved(armature, skin):
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones["head"].tail.y -= 0.3
    armature.data.edit_bones["foot.R"].tail.x -= 0.2
    bpy.ops.object.mode_set(mode="OBJECT")


def outlined(armature, skin):
    outline = skin.modifiers.new("Outline", "SOLIDIFY")
    outline.thickness, outline.offset, outline.use_flip_normals, outline.use_rim = 0.003, 1, True, False


def remeshed(armature, skin):
    skin.modifiers.new("Blocks", "REMESH").voxel_size = 0.02


def instanced(armature, skin):
    tree = skin.modifiers.new("Nodes", "NODES").node_group = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    source, instancer, sink = map(
        tree.nodes.new, ("NodeGroupInput", "GeometryNodeGeometryToInstance", "NodeGroupOutput")
    )
    tree.interface.new_socket("In", in_out="INPUT", socket_type="NodeSocketGeometry")
    tree.interface.new_socket("Out", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    tree.links.new(source.outputs[0], instancer.inputs[0])
    tree.links.new(instancer.outputs[0], sink.inputs[0])


def rigid_points(armature):
    """For each bone, the rest places of the vertices that it moves, in the armature's space."""
    found = {}
    for obj in (each for each in armature.children if each.type == "MESH"):
        evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
        for vertex in evaluated.data.vertices:
            found.setdefault(obj.vertex_groups[vertex.groups[0].group].name, []).append([*vertex.co, 1])
    return {name: np.linalg.inv(armature.data.bones[name].matrix_local) @ np.transpose(found[name]) for name in found}


def expected_skin(take, points, jaw_on_head, seconds):
    matrices = expected_matrices(take, seconds)
    matrices["jaw"] = matrices["head"] @ jaw_on_head
    return np.concatenate([(matrices[name] @ own)[:3].T for name, own in points.items()])


def shown_skin():
    """Every vertex that the scene's skinned meshes show, with their instances."""
    graph, found = bpy.context.evaluated_depsgraph_get(), []
    for instance in graph.object_instances:
        owner = (instance.parent or instance.object).original
        if instance.object.type == "MESH" and owner.find_armature():
            found += [instance.matrix_world @ vertex.co for vertex in instance.object.data.vertices]
    return np.array(found)


def farthest_apart(first, second):
    gaps = np.linalg.norm(first[:, None] - second, axis=2)
    return max(gaps.min(0).max(), gaps.min(1).max())
