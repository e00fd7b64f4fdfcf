"""The list of bodies, and the active one's mass, joint and collider."""

from fnmatch import fnmatchcase
from typing import Any

import bpy

from ....solver.body.creature import Body
from ..drafts import Draft
from ..selection import active_body, active_bone
from ..sidebar import active_armature, needed_armature
from ..units import mass_text
from ..workbench import shown_draft
from .parts import DraftPanel, handles_button, labelled, paragraph


class THEW_UL_bodies(bpy.types.UIList):
    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        pose: Any,
        bone: Any,
        icon: int,
        settings: Any,
        name: str,
    ) -> None:
        draft = shown_draft(active_armature(context))
        body = draft.body(bone.name) if draft else None
        split = layout.split(factor=0.66)
        split.active = body is not None
        split.label(text=bone.name, translate=False)
        right = split.row()
        right.alignment = "RIGHT"
        right.label(text=mass_text(context.scene, body.mass) if body else "merged")

    def filter_items(self, context: bpy.types.Context, pose: Any, name: str) -> tuple[list[int], list[int]]:
        armature = needed_armature(context)
        draft, pattern = shown_draft(armature), f"*{self.filter_name.casefold()}*"
        every, active = context.scene.thew.list_merged or not draft or not draft.creature, active_bone(armature)
        flags = [
            self.bitflag_filter_item
            * (fnmatchcase(bone.casefold(), pattern) and (every or bone == active or bool(draft and draft.body(bone))))
            for bone in pose.bones.keys()  # noqa: SIM118
        ]
        return flags, bpy.types.UI_UL_list.sort_items_by_name(pose.bones) if self.use_filter_sort_alpha else []


class THEW_PT_bodies(DraftPanel, bpy.types.Panel):
    bl_label = "Bodies"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        layout, settings, armature = self.layout, context.scene.thew, needed_armature(context)
        row = layout.row()
        row.template_list("THEW_UL_bodies", "", armature.pose, "bones", settings, "bone_index", rows=6)
        buttons = row.column(align=True)
        buttons.use_property_split = False
        buttons.operator("thew.include_bones", text="", icon="ADD")
        buttons.operator("thew.merge_bones", text="", icon="REMOVE")
        buttons.separator()
        buttons.operator("thew.pick_body", text="", icon="EYEDROPPER")
        buttons.operator("thew.reset_body", text="", icon="LOOP_BACK")
        buttons.separator()
        buttons.prop(settings, "list_merged", text="", icon="GROUP_BONE")
        body = active_body(armature, draft)
        if not body:
            paragraph(layout, context, "Choose a body in the list, or a bone in Pose mode.")
            return
        if body != active_bone(armature):
            paragraph(layout, context, f'This bone is part of "{body}", which is shown below.')
        layout.prop(settings.body, "role")
        row = layout.row(align=True)
        row.use_property_split = False
        row.prop(settings.body, "foot", toggle=True)
        row.prop(settings.body, "gripper", toggle=True)


def _shown_body(context: bpy.types.Context, draft: Draft) -> Body | None:
    return draft.body(active_body(needed_armature(context), draft))


class BodyPanel(DraftPanel):
    bl_parent_id = "THEW_PT_bodies"

    @classmethod
    def applies(cls, context: bpy.types.Context, draft: Draft) -> bool:
        return _shown_body(context, draft) is not None


class THEW_PT_body_mass(BodyPanel, bpy.types.Panel):
    bl_label = "Mass"

    def draw_header_preset(self, context: bpy.types.Context) -> None:
        row = self.layout.row(align=True)
        row.menu("THEW_MT_mass_profiles", text="", icon="PRESET")
        handles_button(row, context, "MASS")

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        layout, settings = self.layout, context.scene.thew.body
        layout.prop(settings, "mass")
        layout.prop(settings, "from_skin")
        material = layout.row()
        material.active = settings.from_skin
        material.prop(settings, "material")
        column = layout.column(align=True)
        column.prop(settings, "taper_near", text="Profile Near")
        column.prop(settings, "taper_middle")
        column.prop(settings, "taper_far")
        if any(bone.sized_for for bone in draft.plan.bones.values()):
            layout.operator("thew.size_for_mass", icon="FILE_REFRESH")


class THEW_PT_body_joint(BodyPanel, bpy.types.Panel):
    bl_label = "Joint"

    def draw_header_preset(self, context: bpy.types.Context) -> None:
        handles_button(self.layout, context, "JOINT")

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        layout, settings, body = self.layout, context.scene.thew, _shown_body(context, draft)
        if body is None or body.joint is None:
            paragraph(layout, context, "This is the root. It moves freely, and the other bodies hang from it.")
            return
        layout.prop(settings.body, "joint", text="Type")
        if not body.joint.axes:
            return
        layout.prop(settings.body, "passive")
        row = labelled(layout, "Align to Bone")
        for axis in "XYZ":
            row.operator("thew.align_joint", text=axis).axis = axis
        if len(body.joint.axes) > 1:
            row = labelled(layout, "Axis")
            for number in range(len(body.joint.axes)):
                row.prop_enum(settings, "axis_index", str(number))
        column = layout.column(align=True)
        column.prop(settings.body, "lower", text="Limits From")
        column.prop(settings.body, "upper")
        labelled(layout, "").operator("thew.flip_joint", text="Flip", icon="ARROW_LEFTRIGHT")
        column = layout.column(align=True)
        column.prop(settings.body, "stiffness")
        column.prop(settings.body, "damping")


class THEW_PT_body_collider(BodyPanel, bpy.types.Panel):
    bl_label = "Collider"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header_preset(self, context: bpy.types.Context) -> None:
        handles_button(self.layout, context, "COLLIDER")

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        self.layout.prop(context.scene.thew.body, "collider")
        if (body := _shown_body(context, draft)) and len(body.colliders) == 1:
            self.layout.prop(context.scene.thew.body, "radius")


class THEW_PT_body_physical(BodyPanel, bpy.types.Panel):
    bl_label = "Physical"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        layout, settings, body = self.layout, context.scene.thew.body, _shown_body(context, draft)
        layout.prop(settings, "density")
        layout.column().prop(settings, "centre_offset", text="Centre")
        if body and body.joint and body.joint.axes:
            column = layout.column(align=True)
            column.prop(settings, "spring")
            column.prop(settings, "damper")


CLASSES = (
    THEW_UL_bodies,
    THEW_PT_bodies,
    THEW_PT_body_mass,
    THEW_PT_body_joint,
    THEW_PT_body_collider,
    THEW_PT_body_physical,
)
