"""Which muscle, body and bones the artist is working on."""

from fnmatch import fnmatchcase

import bpy

from ...solver.body.creature import Body
from ..anatomy.plan import MusclePlan, Plan
from .drafts import Draft
from .sidebar import active_armature


def active_muscle(context: bpy.types.Context, plan: Plan) -> MusclePlan | None:
    return plan.muscles[min(context.scene.thew.muscle_index, len(plan.muscles) - 1)] if plan.muscles else None


def choose_muscle(context: bpy.types.Context, plan: Plan, name: str) -> None:
    context.scene.thew.muscle_index = [muscle.name for muscle in plan.muscles].index(name)


def active_bone(armature: bpy.types.Object) -> str:
    return armature.data.bones.active.name if armature.data.bones.active else ""


def active_body(armature: bpy.types.Object, draft: Draft) -> str:
    """The active bone if it is a body, or else the body that it is part of. "" if there is none."""
    return draft.body_meant_by(active_bone(armature))


def selected_bones(armature: bpy.types.Object) -> list[str]:
    """In Pose mode those that are selected, with the active one last. Elsewhere no selection shows: the active one."""
    active = active_bone(armature)
    if armature.mode != "POSE":
        return [active] if active else []
    names = [bone.name for bone in armature.pose.bones if _selectable(bone).select]
    return sorted(names, key=lambda name: name == active) or ([active] if active else [])


def select_bones(armature: bpy.types.Object, names: list[str]) -> None:
    """Select just these, and make the last one active."""
    for bone in armature.pose.bones:
        if _selectable(bone).select != (bone.name in names):
            _selectable(bone).select = bone.name in names
    armature.data.bones.active = armature.data.bones[names[-1]]


def _selectable(bone: bpy.types.PoseBone) -> bpy.types.PoseBone | bpy.types.Bone:
    return bone if hasattr(bone, "select") else bone.bone  # selection moved to the pose in Blender 5


def active_axis(context: bpy.types.Context, body: Body | None) -> int:
    """Which axis of the body's joint the panel shows."""
    count = len(body.joint.axes) if body and body.joint else 0
    return max(min(int(context.scene.thew.axis_index), count - 1), 0)


def listed_muscles(context: bpy.types.Context, draft: Draft, search: str = "") -> list[bool]:
    """For each muscle, whether it passes the list's filters: text in its name or group, and the selected bones."""
    pattern = f"*{search.casefold()}*"
    listed = [any(fnmatchcase(text.casefold(), pattern) for text in (m.name, m.group)) for m in draft.plan.muscles]
    if not context.scene.thew.filter_by_bone:
        return listed
    bodies = {draft.body_meant_by(bone) for bone in selected_bones(active_armature(context))}
    return [found and not bodies.isdisjoint(near) for found, near in zip(listed, draft.muscle_bodies, strict=True)]
