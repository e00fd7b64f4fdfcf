"""A rig for a policy that came without one: its creature's bones, skinned with its colliders."""

import bpy
import numpy as np
from mathutils import Matrix

from ....solver.body.creature import Creature
from ....solver.mechanics.posing import unit
from ...anatomy.geometry import transformed
from ...anatomy.placement import as_matrix
from ...bake.body_map import BodyMap
from ...samples.scene import add_armature
from .ghosts import Figure


def add_stand_in_rig(creature: Creature) -> bpy.types.Object:
    """Its bones have the names and the heads of the rig's own, so the policy plays and bakes on it."""
    bodies, figure = BodyMap(creature), Figure(creature)
    assert creature.binding is not None
    given = {bone.name: as_matrix(bone.rest or bone.stance) for bone in creature.binding.bones}
    rest = np.array([given[name] for name in bodies.names])
    rest[:, :3, :3], rest[:, :3, 3] = unit(rest[:, :3, :3].swapaxes(1, 2)).swapaxes(1, 2), bodies.rest_heads
    main = {int(body): bone for bone, body in reversed(list(enumerate(bodies.bodies)))}

    def bone_of(body: int) -> int:
        return main[body] if body in main else bone_of(creature.parents[body]) if body >= 0 else -1

    parents = [
        bone_of(body if main[body] != bone else creature.parents[body]) for bone, body in enumerate(bodies.bodies)
    ]
    lengths = np.linalg.norm(bodies.landmarks[:, :3, 1] - bodies.landmarks[:, :3, 0], axis=1)
    armature = add_armature(creature.name, bodies.names, parents, rest, np.maximum(lengths, 0.02 * bodies.height))
    armature.matrix_world = Matrix(bodies.to_creature.tolist())

    points = figure.posed(np.array(creature.bodies[0].pivot), np.tile([1.0, 0, 0, 0], (len(creature.bodies), 1)))[0]
    owners = np.array([max(bone_of(body), 0) for body in figure.bodies]).repeat(
        len(points) // max(len(figure.bodies), 1)
    )
    mesh = bpy.data.meshes.new(f"{creature.name} Colliders")
    for bone in np.unique(owners):
        to_rest = rest[bone] @ np.linalg.inv(bodies.stance[bone]) @ bodies.from_creature
        points[owners == bone] = transformed(to_rest, points[owners == bone])
    mesh.from_pydata(points.tolist(), [], figure.triangles.tolist())
    mesh.shade_smooth()
    skin = bpy.data.objects.new(mesh.name, mesh)
    armature.users_collection[0].objects.link(skin)
    skin.parent = skin.modifiers.new("Armature", "ARMATURE").object = armature
    for bone in np.unique(owners):
        skin.vertex_groups.new(name=bodies.names[bone]).add(np.flatnonzero(owners == bone).tolist(), 1, "REPLACE")
    bpy.context.view_layer.update()
    return armature
