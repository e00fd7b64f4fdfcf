"""Operators on the creature as a whole: its meshes, facing and stance, and the check's findings."""

from dataclasses import replace

import bpy
from mathutils import Vector

from ....solver.errors import ThewError, unknown
from ...anatomy.measure import counted_skins, skin_signature
from ...anatomy.placement import stance_from_pose
from ...anatomy.plan import Plan
from ...settings.storage import stored_plan
from ..body_edits import without_missing_bones
from ..drafts import Draft, automatic, by_hand
from ..guessing import with_guesses_following
from ..reporting import reports_errors
from ..selection import choose_muscle
from ..sidebar import active_armature, needed_armature, redraw_viewports
from ..workbench import fresh_scan
from .editing import PlanEdit

FACINGS = {"-Y": (0, -1, 0), "+Y": (0, 1, 0), "-X": (-1, 0, 0), "+X": (1, 0, 0)}
UPS = {"+Z": (0, 0, 1), "-Z": (0, 0, -1)} | FACINGS


def _measured_again(armature: bpy.types.Object, plan: Plan) -> Plan:
    plan = with_guesses_following(armature, plan)
    return replace(plan, skin_signature=skin_signature(fresh_scan(armature, plan.meshes).reading.rig, plan.meshes))


class THEW_OT_measure_again(PlanEdit, bpy.types.Operator):
    """Measure the meshes as they are now, and fit what was guessed to them. Your edits are kept"""

    bl_idname = "thew.measure_again"
    bl_label = "Measure Again"

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        return _measured_again(needed_armature(context), draft.plan)


class THEW_OT_toggle_mesh(PlanEdit, bpy.types.Operator):
    """Whether this mesh counts as part of the body. Untick props, hair and loose clothes"""

    bl_idname = "thew.toggle_mesh"
    bl_label = "Count Mesh"
    bl_options = {"UNDO", "INTERNAL"}

    mesh: bpy.props.StringProperty()  # type: ignore[valid-type]

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        names = [skin.name for skin in draft.rig.skins]
        if self.mesh not in names:
            raise unknown("mesh", self.mesh, names)
        counted = {skin.name for skin in counted_skins(draft.rig, draft.plan.meshes)} ^ {self.mesh}
        plan = by_hand(draft.plan, meshes=tuple(name for name in names if name in counted))
        return _measured_again(needed_armature(context), plan)


class THEW_OT_set_facing(PlanEdit, bpy.types.Operator):
    """Which way the creature faces in the scene"""

    bl_idname = "thew.set_facing"
    bl_label = "Set Facing"
    bl_options = {"UNDO", "INTERNAL"}

    facing: bpy.props.EnumProperty(items=[(name, name, "") for name in FACINGS])  # type: ignore[valid-type]

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        armature = needed_armature(context)
        ahead = armature.matrix_world.to_3x3().inverted_safe() @ Vector(FACINGS[self.facing])
        return with_guesses_following(armature, by_hand(draft.plan, facing=ahead.normalized()[:]))


class THEW_OT_set_up_axis(PlanEdit, bpy.types.Operator):
    """Which way in the scene is the top of the rest pose. If it lies down, the stance stands it up"""

    bl_idname = "thew.set_up_axis"
    bl_label = "Set Up Axis"
    bl_options = {"UNDO", "INTERNAL"}

    up: bpy.props.EnumProperty(items=[(name, name, "") for name in UPS])  # type: ignore[valid-type]

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        armature = needed_armature(context)
        up = (armature.matrix_world.to_3x3().inverted_safe() @ Vector(UPS[self.up])).normalized()[:]
        plan = automatic(draft.plan, "facing", "stance")
        return with_guesses_following(armature, by_hand(plan, up=None if self.up == "+Z" else up))


class THEW_OT_take_stance(PlanEdit, bpy.types.Operator):
    """Take the present pose as the way the creature stands. Joint limits count from it"""

    bl_idname = "thew.take_stance"
    bl_label = "Use Current Pose"

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        armature = needed_armature(context)
        posed = armature.evaluated_get(context.evaluated_depsgraph_get()).pose.bones
        names = [
            name
            for name, weighted in zip(draft.rig.bone_names, draft.measure.weighted, strict=True)
            if weighted or draft.body_of(name) == name
        ]
        plan = by_hand(draft.plan, stance=stance_from_pose(draft.rig, {name: posed[name].matrix for name in names}))
        Draft(plan, draft.scan).needed_creature()
        return with_guesses_following(armature, plan)


class THEW_OT_reset_stance(PlanEdit, bpy.types.Operator):
    """Go back to the automatic stance"""

    bl_idname = "thew.reset_stance"
    bl_label = "Reset Stance"

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        return with_guesses_following(needed_armature(context), automatic(draft.plan, "stance"))


class THEW_OT_forget_missing(PlanEdit, bpy.types.Operator):
    """Forget the settings of bones that were deleted, and the muscles that were on them"""

    bl_idname = "thew.forget_missing"
    bl_label = "Forget Deleted Bones"

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        return with_guesses_following(needed_armature(context), without_missing_bones(draft))


class THEW_OT_select_culprit(bpy.types.Operator):
    """Select the muscle or bone that this finding is about"""

    bl_idname = "thew.select_culprit"
    bl_label = "Select Culprit"
    bl_options = {"UNDO", "INTERNAL"}

    body: bpy.props.StringProperty()  # type: ignore[valid-type]
    muscle: bpy.props.StringProperty()  # type: ignore[valid-type]

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return active_armature(context) is not None

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature = needed_armature(context)
        plan = stored_plan(armature) or Plan()
        has_muscle = any(muscle.name == self.muscle for muscle in plan.muscles)
        if self.body in armature.pose.bones:
            context.scene.thew.bone_index = armature.pose.bones.find(self.body)
        elif not has_muscle:
            raise ThewError(f'"{self.muscle or self.body}" is no longer there')
        if has_muscle:
            context.scene.thew.filter_by_bone = False
            choose_muscle(context, plan, self.muscle)
        redraw_viewports()
        return {"FINISHED"}


CLASSES = (
    THEW_OT_measure_again,
    THEW_OT_toggle_mesh,
    THEW_OT_set_facing,
    THEW_OT_set_up_axis,
    THEW_OT_take_stance,
    THEW_OT_reset_stance,
    THEW_OT_forget_missing,
    THEW_OT_select_culprit,
)
