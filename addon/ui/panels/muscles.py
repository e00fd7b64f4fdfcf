"""The list of muscles, and the active one's settings, path and torque."""

import math
from typing import Any

import bpy

from ...anatomy.plan import MusclePlan
from ..drafts import Draft
from ..fields.muscle import muscle_rows
from ..muscle_edits import PHYSICAL_SETTINGS, point_label
from ..selection import active_muscle, listed_muscles
from ..sidebar import active_armature
from ..units import short_number
from ..workbench import shown_draft
from .parts import DraftPanel, handles_button, labelled, paragraph

CHARTED = 0.5  # an axis with this share of the muscle's best leverage gets a chart; the others get a line


class THEW_UL_muscles(bpy.types.UIList):
    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        data: Any,
        row: Any,
        icon: int,
        settings: Any,
        name: str,
    ) -> None:
        title = layout.row()
        title.active = row.enabled
        title.prop(row, "title", text="", emboss=False)
        layout.prop(row, "enabled", text="", icon="CHECKBOX_HLT" if row.enabled else "CHECKBOX_DEHLT", emboss=False)

    def filter_items(self, context: bpy.types.Context, data: Any, name: str) -> tuple[list[int], list[int]]:
        draft = shown_draft(active_armature(context))
        if draft is None or len(draft.plan.muscles) != len(getattr(data, name)):
            return [], []
        flags = [self.bitflag_filter_item * listed for listed in listed_muscles(context, draft, self.filter_name)]
        if not self.use_filter_sort_alpha:
            return flags, []
        keys = [(index, (m.group.casefold(), m.name.casefold())) for index, m in enumerate(draft.plan.muscles)]
        return flags, bpy.types.UI_UL_list.sort_items_helper(keys, lambda pair: pair[1])


class THEW_PT_muscles(DraftPanel, bpy.types.Panel):
    bl_label = "Muscles"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        layout, settings, manager = self.layout, context.scene.thew, context.window_manager
        muscle_rows(manager, len(draft.plan.muscles))
        row = layout.row()
        row.template_list("THEW_UL_muscles", "", manager, "thew_muscle_rows", settings, "muscle_index", rows=6)
        buttons = row.column(align=True)
        buttons.use_property_split = False
        buttons.operator("thew.draw_muscle", text="", icon="ADD")
        buttons.operator("thew.add_muscle", text="", icon="GROUP_BONE")
        buttons.operator("thew.remove_muscle", text="", icon="REMOVE")
        buttons.separator()
        buttons.operator("thew.mirror_muscle", text="", icon="MOD_MIRROR")
        buttons.menu("THEW_MT_muscle", text="", icon="DOWNARROW_HLT")
        buttons.separator()
        buttons.prop(settings, "filter_by_bone", text="", icon="FILTER")
        if (muscle := active_muscle(context, draft.plan)) is None:
            paragraph(layout, context, "Press + and click on the skin, on each side of a joint.")
            return
        flex = layout.row()
        flex.active = draft.muscle(muscle.name) is not None
        flex.prop(settings, "flex", slider=True)
        column = layout.column(align=True)
        for name, label in (
            ("strength", "Strength"),
            ("speed", "Speed"),
            ("response", "Response"),
            ("tone", "Rest Tension"),
        ):
            column.prop(settings.muscle, name, text=label)
        layout.prop(settings.muscle, "group")


class MusclePanel(DraftPanel):
    bl_parent_id = "THEW_PT_muscles"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def applies(cls, context: bpy.types.Context, draft: Draft) -> bool:
        return bool(draft.plan.muscles)

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        if muscle := active_muscle(context, draft.plan):
            self.draw_muscle(context, draft, muscle)

    def draw_muscle(self, context: bpy.types.Context, draft: Draft, muscle: MusclePlan) -> None:
        raise NotImplementedError


class THEW_PT_muscle_path(MusclePanel, bpy.types.Panel):
    bl_label = "Path"

    def draw_header_preset(self, context: bpy.types.Context) -> None:
        handles_button(self.layout, context, "MUSCLE")

    def draw_muscle(self, context: bpy.types.Context, draft: Draft, muscle: MusclePlan) -> None:
        column = self.layout.column()
        for index, point in enumerate(muscle.path):
            row = labelled(column, point_label(muscle, index), share=0.28)
            row.alert = point.bone not in draft.rig.bone_index
            row.operator("thew.pick_point", text=point.bone, icon="EYEDROPPER", translate=False).index = index
            if len(muscle.path) > 2:
                row.operator("thew.remove_point", text="", icon="X").index = index
        labelled(column, "", share=0.28).operator("thew.add_point", icon="ADD")
        labelled(column, "", share=0.28).prop(context.scene.thew.muscle, "wraps")
        for name in ("origin_tendon", "insertion_tendon", "girth"):
            column.prop(context.scene.thew.muscle, name)


class THEW_PT_muscle_torque(MusclePanel, bpy.types.Panel):
    bl_label = "Joints It Moves"

    def draw_muscle(self, context: bpy.types.Context, draft: Draft, muscle: MusclePlan) -> None:
        leverage = draft.leverage(muscle.name)
        if not leverage:
            paragraph(self.layout, context, "It is muted." if muscle.muted else "It crosses no joint that it can turn.")
            return
        most = max(abs(torque) for _, curve in leverage for _, torque in curve) or 1.0
        for pull, curve in leverage:
            column = self.layout.column(align=True)
            axes = sum(
                other == draft.needed_creature().body_index[pull.body] for other, _ in draft.needed_creature().axes
            )
            title = column.split(factor=0.68)
            title.label(text=pull.body + f", axis {pull.number + 1}" * (axes > 1), icon="BONE_DATA", translate=False)
            peak = title.row()
            peak.alignment = "RIGHT"
            peak.label(text=f"{short_number(max(torque for _, torque in curve))} N·m")
            for angle, torque in curve if abs(pull.arm) >= CHARTED * abs(leverage[0][0].arm) else ():
                bar = labelled(column, f"{round(math.degrees(angle))}°", share=0.22)
                bar.progress(factor=max(torque, 0) / most, text=f"{short_number(torque)} N·m")


class THEW_PT_muscle_physical(MusclePanel, bpy.types.Panel):
    bl_label = "Physical"

    def draw_muscle(self, context: bpy.types.Context, draft: Draft, muscle: MusclePlan) -> None:
        column = self.layout.column(align=True)
        column.enabled = draft.muscle(muscle.name) is not None
        for name in PHYSICAL_SETTINGS:
            column.prop(context.scene.thew.muscle, name)
        row = self.layout.row()
        row.enabled = any(getattr(muscle, name) is not None for name in PHYSICAL_SETTINGS)
        row.operator("thew.reset_muscle", icon="LOOP_BACK")


CLASSES = (THEW_UL_muscles, THEW_PT_muscles, THEW_PT_muscle_path, THEW_PT_muscle_torque, THEW_PT_muscle_physical)
