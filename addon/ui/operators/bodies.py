"""Operators on the active body, or on those of the selected bones."""

import bpy
from bpy.props import EnumProperty, StringProperty

from ...anatomy.plan import DENSITIES, Plan
from ...settings.mass_profiles import MassProfile, delete_profile, load_profile, save_profile
from .. import body_edits
from ..drafts import Draft
from ..guessing import with_guesses_following, with_muscles_following
from ..reporting import reports_errors
from ..selection import active_axis
from ..sidebar import needed_armature
from ..workbench import current_draft
from .editing import PlanEdit, can_edit, needed_body, needed_bones, selected_bodies


def _with_use(context: bpy.types.Context, draft: Draft, is_body: bool) -> Plan:
    bones = [body if (body := draft.body_meant_by(b)) != draft.body_of(b) else b for b in needed_bones(context)]
    plan = body_edits.set_use(draft, bones, context.scene.thew.live_mirror, is_body)
    return with_guesses_following(needed_armature(context), plan)


class THEW_OT_include_bones(PlanEdit, bpy.types.Operator):
    """Make each selected bone a body with a joint of its own"""

    bl_idname = "thew.include_bones"
    bl_label = "Include Bones"

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        return _with_use(context, draft, is_body=True)


class THEW_OT_merge_bones(PlanEdit, bpy.types.Operator):
    """Merge each selected bone into the body that it hangs from. Fewer bodies learn faster"""

    bl_idname = "thew.merge_bones"
    bl_label = "Merge Bones"

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        return _with_use(context, draft, is_body=False)


class THEW_OT_flip_joint(PlanEdit, bpy.types.Operator):
    """Make the joint bend the other way about this axis"""

    bl_idname = "thew.flip_joint"
    bl_label = "Flip Joint"

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        name = needed_body(context, draft)
        number = active_axis(context, draft.body(name))
        return with_muscles_following(draft, body_edits.flip_axis(draft, name, context.scene.thew.live_mirror, number))


class THEW_OT_align_joint(PlanEdit, bpy.types.Operator):
    """Turn the joint until its first axis lies along this axis of the bone"""

    bl_idname = "thew.align_joint"
    bl_label = "Align Joint"
    bl_options = {"UNDO", "INTERNAL"}

    axis: EnumProperty(items=[(name, name, "") for name in "XYZ"])  # type: ignore[valid-type]

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        name = needed_body(context, draft)
        towards = draft.layout.frames[draft.rig.bone_index[name], :3, "XYZ".index(self.axis)]
        return with_muscles_following(draft, body_edits.aim_axis(draft, name, context.scene.thew.live_mirror, towards))


class THEW_OT_reset_body(PlanEdit, bpy.types.Operator):
    """Forget your edits to the selected bodies' mass, joints and colliders"""

    bl_idname = "thew.reset_body"
    bl_label = "Reset Bodies"

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        plan = draft.plan
        for name in selected_bodies(context, draft):
            fields = [
                field for field in plan.bones[name].edited if field not in ("use", "parent", "mirror", "axis_count")
            ]
            plan = body_edits.reset_body(plan, name, context.scene.thew.live_mirror, *fields)
        return with_guesses_following(needed_armature(context), plan)


class THEW_OT_size_for_mass(PlanEdit, bpy.types.Operator):
    """Size the muscles to carry the masses that you have changed. Until then the change in weight shows"""

    bl_idname = "thew.size_for_mass"
    bl_label = "Size Muscles for Mass"

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        return body_edits.sized_for_mass(draft.plan)


class THEW_OT_apply_mass_profile(PlanEdit, bpy.types.Operator):
    """Give this material or saved profile to the bodies of the selected bones"""

    bl_idname = "thew.apply_mass_profile"
    bl_label = "Apply Mass Profile"
    bl_options = {"UNDO", "INTERNAL"}

    material: StringProperty(options={"SKIP_SAVE"})  # type: ignore[valid-type]
    profile: StringProperty(options={"SKIP_SAVE"})  # type: ignore[valid-type]

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        if self.material in DENSITIES:
            changes = {"density": DENSITIES[self.material], "mass": None}
        else:
            changes = vars(load_profile(self.profile))
        names, mirror = selected_bodies(context, draft), context.scene.thew.live_mirror
        return body_edits.change_bodies(draft, names, mirror, **changes, inertia=None)


class THEW_OT_save_mass_profile(bpy.types.Operator):
    """Save this body's density, set mass and taper under a name, for use in any file"""

    bl_idname = "thew.save_mass_profile"
    bl_label = "Save Mass Profile"
    bl_options = {"INTERNAL"}
    bl_property = "profile"

    profile: StringProperty(name="Name", default="Profile")  # type: ignore[valid-type]
    replace: bpy.props.BoolProperty(name="Replace", description="If the name is taken", options={"SKIP_SAVE"})  # type: ignore[valid-type]

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return can_edit(cls, context)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Save")

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        draft = current_draft(needed_armature(context))
        body = draft.plan.bones[needed_body(context, draft)]
        save_profile(self.profile, MassProfile(body.density, body.mass, body.taper), self.replace)
        return {"FINISHED"}


class THEW_OT_delete_mass_profile(bpy.types.Operator):
    """Delete this saved profile. Bodies that it was applied to stay as they are"""

    bl_idname = "thew.delete_mass_profile"
    bl_label = "Delete Mass Profile"
    bl_options = {"INTERNAL"}

    profile: StringProperty()  # type: ignore[valid-type]

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_confirm(self, event)

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        delete_profile(self.profile)
        return {"FINISHED"}


CLASSES = (
    THEW_OT_include_bones,
    THEW_OT_merge_bones,
    THEW_OT_flip_joint,
    THEW_OT_align_joint,
    THEW_OT_reset_body,
    THEW_OT_size_for_mass,
    THEW_OT_apply_mass_profile,
    THEW_OT_save_mass_profile,
    THEW_OT_delete_mass_profile,
)
