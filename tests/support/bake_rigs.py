"""Small rigs of the kinds that people make by hand, and a creature for any rig with no guessing."""

import bpy
import numpy as np

from thew.solver.body.creature import Axis, Binding, Body, BoundBone, Collider, Creature, Joint, Leg, Muscle, PathPoint
from thew.solver.body.validation import validated

FACING_MINUS_Y = np.array([[0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1.0]])
BALL = Joint("driven", tuple(Axis(direction, (-0.6, 0.6)) for direction in ((0, 1, 0), (1, 0, 0), (0, 0, 1))))


def armature_of(bones, name="Rig"):
    """`bones` maps a name to (parent, head, tail). A bone that starts at its parent's tail is connected."""
    obj = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    bpy.context.scene.collection.objects.link(obj)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.object.mode_set(mode="EDIT")
    for index, (bone_name, (parent, head, tail)) in enumerate(bones.items()):
        bone = obj.data.edit_bones.new(bone_name)
        bone.head, bone.tail, bone.roll = head, tail, 0.4 * (index % 3)
        if parent:
            bone.parent = obj.data.edit_bones[parent]
            bone.use_connect = tuple(head) == tuple(bones[parent][2])
    bpy.ops.object.mode_set(mode="OBJECT")
    return obj


def walker(loose_feet=False, extra=None):
    """A biped 1.6 tall, and its body tree. With `loose_feet` the feet are children of the root."""
    bones = {
        "root": (None, (0, 0, 0), (0, 0.3, 0)),
        "hips": ("root", (0, 0, 0.9), (0, 0, 1.1)),
        "chest": ("hips", (0, 0, 1.1), (0, 0.02, 1.4)),
        "head": ("chest", (0, 0.02, 1.4), (0, 0, 1.6)),
        "jaw": ("head", (0, -0.02, 1.45), (0, -0.1, 1.43)),
    }
    tree = {"hips": None, "chest": "hips", "head": "chest"}
    for side, x in (("L", 0.1), ("R", -0.1)):
        bones[f"thigh.{side}"] = ("hips", (x, 0, 0.9), (x, -0.06, 0.5))
        bones[f"shin.{side}"] = (f"thigh.{side}", (x, -0.06, 0.5), (x, 0, 0.08))
        bones[f"foot.{side}"] = ("root" if loose_feet else f"shin.{side}", (x, 0, 0.08), (x, -0.18, 0.03))
        tree |= {f"thigh.{side}": "hips", f"shin.{side}": f"thigh.{side}", f"foot.{side}": f"shin.{side}"}
    armature = armature_of(bones | (extra or {}))
    skin(armature, [*tree, "jaw"])
    return armature, tree


def skin(armature, names):
    """A tetrahedron on each bone."""
    mesh = bpy.data.meshes.new("Skin")
    corners, faces = [], []
    for name in names:
        bone = armature.data.bones[name]
        local = [(0.03, 0, 0), (-0.02, 0, 0.03), (-0.02, 0, -0.03), (0, bone.length, 0)]
        faces += [[len(corners) + i for i in face] for face in ((0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0))]
        corners += [(np.array(bone.matrix_local) @ [*point, 1])[:3].tolist() for point in local]
    mesh.from_pydata(corners, [], faces)
    obj = bpy.data.objects.new("Skin", mesh)
    bpy.context.scene.collection.objects.link(obj)
    obj.parent = armature
    obj.modifiers.new("Armature", "ARMATURE").object = armature
    for index, name in enumerate(names):
        obj.vertex_groups.new(name=name).add(range(4 * index, 4 * index + 4), 1, "REPLACE")
    return obj


def constrain(armature, bone, kind, target, **settings):
    constraint = armature.pose.bones[bone].constraints.new(kind)
    constraint.target, constraint.subtarget = armature, target
    for name, value in settings.items():
        setattr(constraint, name, value)
    return constraint


def creature_of(armature, tree, height=1.6):
    """One body with a ball joint for each bone of `tree`, which maps a bone to its body's parent."""
    bpy.context.view_layer.update()
    to_creature = np.linalg.inv(FACING_MINUS_Y) @ np.array(armature.matrix_world)
    bodies, bound = [], []
    for name, parent in tree.items():
        bone = armature.data.bones[name]
        head, tail = (tuple((to_creature @ [*point, 1])[:3]) for point in (bone.head_local, bone.tail_local))
        centre = tuple(np.add(head, tail) / 2)
        shape = (Collider(head, tail, 0.03),)
        bodies.append(Body(name, parent, head, 5.0, centre, (0.1, 0.1, 0.1, 0, 0, 0), parent and BALL, shape))
        rest = _rows(bone.matrix_local)
        bound.append(BoundBone(name, name, rest, tuple(bone.head_local), rest))
    legs = [
        Leg(f"leg.{side}", (f"thigh.{side}", f"shin.{side}", f"foot.{side}"), (f"foot.{side}",))
        for side in "LR"
        if f"foot.{side}" in tree
    ]
    centres = {body.name: np.add(body.centre, (0.05, 0, 0)) for body in bodies}
    muscles = [
        Muscle(f"bends {name}", tuple(PathPoint(end, tuple(centres[end])) for end in (parent, name)), 3000.0, 0.2)
        for name, parent in tree.items()
        if parent
    ]
    binding = Binding(armature.name, _rows(np.linalg.inv(to_creature)), tuple(bound))
    return validated(Creature("Test", height, tuple(bodies), tuple(muscles), tuple(legs), binding=binding))


def _rows(matrix):
    return tuple(map(tuple, np.array(matrix)[:3].tolist()))
