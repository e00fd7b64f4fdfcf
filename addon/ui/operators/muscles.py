"""Operators on the active muscle."""

import bpy

from ....solver.errors import ThewError
from ...anatomy.plan import Plan
from .. import muscle_edits
from ..drafts import Draft
from ..selection import choose_muscle
from .editing import PlanEdit, needed_bones, needed_muscle


class THEW_OT_add_muscle(PlanEdit, bpy.types.Operator):
    """Add a muscle between the two bones that are selected in Pose mode"""

    bl_idname = "thew.add_muscle"
    bl_label = "Muscle Between Bones"
    bl_options = {"REGISTER", "UNDO"}

    opposite: bpy.props.BoolProperty(  # type: ignore[valid-type]
        name="Other Side", description="Run it along the other side of the joint, to pull the other way"
    )

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        bones = needed_bones(context)
        if len(bones) != 2:
            raise ThewError("select exactly two bones, in Pose mode")
        first, second = map(draft.body_meant_by, bones)
        if first == second:
            raise ThewError("those bones are parts of one body: include one of them under Bodies first")
        plan = muscle_edits.add_muscle_between(draft, first, second, self.opposite)
        choose_muscle(context, plan, plan.muscles[-1].name)
        return plan


class THEW_OT_remove_muscle(PlanEdit, bpy.types.Operator):
    """Delete the muscle, and with Live Mirror its twin. Auto Setup does not bring it back"""

    bl_idname = "thew.remove_muscle"
    bl_label = "Delete Muscle"

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        name = needed_muscle(context, draft).name
        return muscle_edits.remove_muscles(draft.plan, [name], context.scene.thew.live_mirror)


class THEW_OT_duplicate_muscle(PlanEdit, bpy.types.Operator):
    """Add a copy of the muscle"""

    bl_idname = "thew.duplicate_muscle"
    bl_label = "Duplicate Muscle"

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        plan = muscle_edits.duplicate_muscle(draft.plan, needed_muscle(context, draft))
        choose_muscle(context, plan, plan.muscles[-1].name)
        return plan


class THEW_OT_mirror_muscle(PlanEdit, bpy.types.Operator):
    """Give the muscle a twin on the other side, or make its twin match it again"""

    bl_idname = "thew.mirror_muscle"
    bl_label = "Mirror Muscle"

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        return muscle_edits.mirror_muscle(draft, needed_muscle(context, draft).name)


class THEW_OT_reset_muscle(PlanEdit, bpy.types.Operator):
    """Forget the numbers that were typed in or imported, and size the muscle for its load again"""

    bl_idname = "thew.reset_muscle"
    bl_label = "Size Automatically"
    bl_options = {"UNDO", "INTERNAL"}

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        return muscle_edits.reset_muscle(draft.plan, needed_muscle(context, draft).name, context.scene.thew.live_mirror)


class THEW_OT_edit_group(PlanEdit, bpy.types.Operator):
    bl_idname = "thew.edit_group"
    bl_label = "Edit Muscle Group"
    bl_options = {"UNDO", "INTERNAL"}

    action: bpy.props.EnumProperty(  # type: ignore[valid-type]
        items=[
            ("COPY", "Copy Settings to Group", "Give the whole group this strength, speed, response and tension"),
            ("MUTE", "Mute Group", "Leave the whole group out of the creature"),
            ("UNMUTE", "Unmute Group", "Put the whole group back into the creature"),
            ("DELETE", "Delete Group", "Delete every muscle of the group"),
        ]
    )

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return properties.bl_rna.properties["action"].enum_items[properties.action].description

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        muscle, mirror = needed_muscle(context, draft), context.scene.thew.live_mirror
        if not muscle.group:
            raise ThewError(f'"{muscle.name}" is in no group')
        names = [each.name for each in draft.plan.muscles if each.group == muscle.group]
        if self.action == "DELETE":
            return muscle_edits.remove_muscles(draft.plan, names, mirror)
        if self.action == "COPY":
            settings = {key: getattr(muscle, key) for key in muscle_edits.PLAIN_SETTINGS}
            return muscle_edits.change_muscles(draft.plan, names, mirror, **settings)
        return muscle_edits.change_muscles(draft.plan, names, mirror, muted=self.action == "MUTE")


class THEW_OT_add_point(PlanEdit, bpy.types.Operator):
    """Add a point for the muscle to pass through, in the middle of its longest stretch"""

    bl_idname = "thew.add_point"
    bl_label = "Add Via Point"
    bl_options = {"UNDO", "INTERNAL"}

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        return muscle_edits.add_via_point(draft, needed_muscle(context, draft).name, context.scene.thew.live_mirror)


class THEW_OT_remove_point(PlanEdit, bpy.types.Operator):
    """Take this point out of the muscle"""

    bl_idname = "thew.remove_point"
    bl_label = "Remove Point"
    bl_options = {"UNDO", "INTERNAL"}

    index: bpy.props.IntProperty(min=0)  # type: ignore[valid-type]

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        muscle = needed_muscle(context, draft)
        path = muscle.path[: self.index] + muscle.path[self.index + 1 :]
        return muscle_edits.set_path(draft, muscle.name, path, context.scene.thew.live_mirror)


CLASSES = (
    THEW_OT_add_muscle,
    THEW_OT_remove_muscle,
    THEW_OT_duplicate_muscle,
    THEW_OT_mirror_muscle,
    THEW_OT_reset_muscle,
    THEW_OT_edit_group,
    THEW_OT_add_point,
    THEW_OT_remove_point,
)
