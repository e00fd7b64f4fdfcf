"""Rigs with muscle shapes, and the things that artists put on them."""

import bpy
import numpy as np

from support.bake_takes import make_take
from thew.addon.bake.installing import Changes
from thew.addon.rig.meshes import bound_meshes, vertices_of
from thew.addon.samples.catalogue import sample_creature, sample_plan
from thew.addon.samples.scene import add_sample
from thew.addon.settings.storage import store_plan
from thew.addon.skin.fleshing import add_shapes, musculature_of


def sample(name):
    armature = add_sample(name)
    store_plan(armature, sample_plan(name))
    return armature, sample_creature(name)


def shaped(armature, creature):
    """Returns what could not be done."""
    with Changes() as changes:
        faults = add_shapes(changes, armature, musculature_of(armature, creature))[1]
        changes.pop_all()
    return faults


def skin_of(armature):
    return max(bound_meshes(armature), key=lambda obj: len(obj.data.vertices))


def muscle_on(creature, joint, way):
    """The name of the strongest muscle that turns this body about the creature's left: backwards for a `way` of 1."""
    from thew.solver.mechanics.posing import axis_directions
    from thew.solver.mechanics.statics import muscle_torques

    own = creature.axis_bodies == creature.body_index[joint]
    torques = muscle_torques(creature)[0][:, own] @ axis_directions(creature)[own, 1]
    return creature.muscles[(way * torques).argmax()].name


def sleeve(armature, name, low, high, bone=None):
    """A copy of the left leg's skin between two heights, a little larger. With a `bone`, it moves with that alone."""
    import bmesh

    skin = skin_of(armature)
    obj = skin.copy()
    obj.data, obj.name = skin.data.copy(), name
    bpy.context.scene.collection.objects.link(obj)
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    for vertex in mesh.verts:
        vertex.co += 0.004 * vertex.normal
    outside = [vertex for vertex in mesh.verts if not (low < vertex.co.z < high and 0 < vertex.co.x < 0.22)]
    bmesh.ops.delete(mesh, geom=outside)
    mesh.to_mesh(obj.data)
    if bone:
        obj.vertex_groups.clear()
        obj.vertex_groups.new(name=bone).add(range(len(obj.data.vertices)), 1, "REPLACE")
    return obj


def rows_of(armature, obj):
    """Its part of `skin_points`."""
    meshes = bound_meshes(armature)
    start = sum(len(each.data.vertices) for each in meshes[: meshes.index(obj)])
    return slice(start, start + len(vertices_of(obj.data)))


def landing_take(creature, activation):
    """It falls for 0.3 s, stops dead at 0.5 s, and stands."""

    def root(t):
        return np.eye(3), np.array([0, 0, 9.81 / 2 * (0.3**2 - np.clip(t - 0.2, 0, 0.3) ** 2)])

    take = make_take(creature, 1.5, lambda t: None, root)
    take.activations[:] = activation
    return take
