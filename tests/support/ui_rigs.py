"""A small rig to author by hand, and shorthands for working the add-on as its panels do."""

import itertools

import bpy
from mathutils import Vector

from thew.addon.anatomy.plan import PointPlan
from thew.addon.settings.storage import store_plan, stored_plan
from thew.addon.ui import muscle_edits
from thew.addon.ui.selection import choose_muscle, select_bones
from thew.addon.ui.tools.handles import current_handles
from thew.addon.ui.tools.picking import Spot, world_from_local
from thew.addon.ui.workbench import current_draft
from thew.solver.body.creature_file import load_creature

MIDDLE = Vector((0.7, 0.2, 0.0))  # in the armature's space
LOCATION = Vector((3.0, -2.0, 0.5))
ARM_BONES = ["chest", "upper.L", "fore.L", "upper.R", "fore.R"]
_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def two_arms():
    """A chest with an arm held out to each side, skinned to boxes. It is off the origin, and no two rolls match."""
    armature = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.collection.objects.link(armature)
    bpy.context.view_layer.objects.active = armature
    armature.location = LOCATION
    bones = [("chest", None, (0, 0, 0), (0, 0, 0.6), 0.0)]
    boxes = {"chest": ((-0.2, -0.12, 0), (0.2, 0.12, 0.6))}
    for side, sign, rolls in (("L", 1, (0.0, 0.0, 0.3)), ("R", -1, (1.1, -2.0, 0.9))):
        parent = "chest"
        for part, start, end, roll in zip(
            ("upper", "fore", "hand"), (0.2, 0.5, 0.8), (0.5, 0.8, 0.9), rolls, strict=True
        ):
            bones.append((f"{part}.{side}", parent, (sign * start, 0, 0.5), (sign * end, 0, 0.5), roll))
            near, far = sorted((sign * start, sign * end))
            parent = f"{part}.{side}"
            boxes[parent] = ((near, -0.05, 0.45), (far, 0.05, 0.55))
    bpy.ops.object.mode_set(mode="EDIT")
    for name, parent, head, tail, roll in bones:
        bone = armature.data.edit_bones.new(name)
        bone.head, bone.tail, bone.roll = MIDDLE + Vector(head), MIDDLE + Vector(tail), roll
        bone.parent = armature.data.edit_bones[parent] if parent else None
    bpy.ops.object.mode_set(mode="OBJECT")
    add_boxes(armature, "Skin", boxes)
    return armature


def add_boxes(armature, name, boxes):
    corners = [
        MIDDLE + Vector(corner) for box in boxes.values() for corner in itertools.product(*zip(*box, strict=True))
    ]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(
        corners, [], [[8 * box + corner for corner in face] for box in range(len(boxes)) for face in _FACES]
    )
    skin = bpy.data.objects.new(name, mesh)
    bpy.context.collection.objects.link(skin)
    skin.parent = armature
    skin.modifiers.new("Armature", "ARMATURE").object = armature
    for box, bone in enumerate(boxes):
        skin.vertex_groups.new(name=bone).add(range(8 * box, 8 * box + 8), 1.0, "REPLACE")
    bpy.context.view_layer.update()
    return skin


def authored_arms():
    """`two_arms` with five bodies, and a muscle called biceps along the top of the left elbow."""
    armature = two_arms()
    bpy.ops.object.mode_set(mode="POSE")
    select_bones(armature, ARM_BONES[:1])
    bpy.ops.thew.start_by_hand()
    select_bones(armature, ["upper.L", "fore.L"])
    bpy.ops.thew.include_bones()
    bpy.ops.object.mode_set(mode="OBJECT")
    add_muscle(armature, "biceps.L", [("upper.L", (0.3, 0.01, 0.55)), ("fore.L", (0.62, -0.01, 0.54))])
    return armature


def world(place):
    """A place that is given from the middle of `two_arms`."""
    return LOCATION + MIDDLE + Vector(place)


def add_muscle(armature, name, points):
    path = tuple(PointPlan(bone, (world_from_local(armature, bone).inverted() @ world(at))[:]) for bone, at in points)
    store_plan(armature, muscle_edits.add_muscle(current_draft(armature), path, name))
    choose_muscle(bpy.context, stored_plan(armature), name)


def choose_body(armature, name):
    bpy.context.scene.thew.bone_index = armature.pose.bones.find(name)


def handle(armature, label):
    return next(each for each in current_handles(bpy.context, armature, current_draft(armature)) if each.label == label)


def drag(armature, label, to):
    store_plan(armature, handle(armature, label).put_at(Spot("", Vector(to))))


def creature_of(armature):
    return current_draft(armature).finished_creature


def body_of(armature, name):
    return current_draft(armature).body(name)


def exported(path):
    assert bpy.ops.thew.export_creature(filepath=str(path)) == {"FINISHED"}
    return load_creature(path)
