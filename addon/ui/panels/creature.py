"""The first panel: setting up, the plain controls, and the creature's size, stance and meshes."""

import bpy
from mathutils import Vector

from ...anatomy.measure import same_skin
from ..drafts import Draft
from ..jobs import running_jobs
from ..operators.creature import FACINGS, UPS
from ..operators.editing import why_not_editable
from ..reporting import sentence
from ..sidebar import SidebarPanel, active_armature, needed_armature
from ..units import counted, mass_text
from ..workbench import bench_of, shown_draft, shown_findings
from .parts import DraftPanel, labelled, paragraph

FINDINGS_AT_FIRST = 3
SEVERITY_ICONS = {"error": "CANCEL", "warning": "ERROR"}


def _draw_verdict(layout: bpy.types.UILayout, armature: bpy.types.Object, padding: str = "") -> None:
    if findings := shown_findings(armature):
        layout.label(text=f"{len(findings)}{padding}", icon=SEVERITY_ICONS[findings[0].severity])
    else:
        layout.label(text=padding, icon="TIME" if findings is None else "CHECKMARK")


class THEW_PT_creature(SidebarPanel, bpy.types.Panel):
    bl_label = "Creature"

    def draw(self, context: bpy.types.Context) -> None:
        layout, armature = self.layout, active_armature(context)
        if armature is None:
            paragraph(layout, context, "Select an armature, or a mesh that one moves.")
            layout.menu("THEW_MT_samples", text="Add a Sample Creature", icon="ADD")
            return
        draft = shown_draft(armature)
        title = layout.row()
        title.label(text=armature.name, icon="OUTLINER_OB_ARMATURE", translate=False)
        if draft:
            verdict = title.row()
            verdict.alignment = "RIGHT"
            _draw_verdict(verdict, armature)
        row = layout.row(align=True)
        row.scale_y = 1.4
        if jobs := running_jobs():
            row.progress(factor=jobs[-1].share, text=jobs[-1].what)
        else:
            row.operator("thew.auto_setup", icon="SHADERFX")
            row.menu("THEW_MT_creature", text="", icon="DOWNARROW_HLT")
        if reason := (armature.thew_settings and bench_of(armature).failure) or why_not_editable(context):
            paragraph(layout.box(), context, sentence(reason) + ".", inset=10)
        if not armature.thew_settings:
            layout.operator("thew.start_by_hand", icon="GREASEPENCIL")
            layout.operator("thew.import_creature", icon="IMPORT")
        elif draft:
            self._draw_controls(context, draft)

    def _draw_controls(self, context: bpy.types.Context, draft: Draft) -> None:
        layout, settings = self.layout, context.scene.thew
        if creature := draft.creature:
            parts = [counted(len(creature.legs), "leg", "legs"), counted(len(creature.muscles), "muscle", "muscles")]
            layout.label(text=", ".join([mass_text(context.scene, creature.mass), *parts]))
        controls = layout.column()
        controls.use_property_split, controls.use_property_decorate = True, False
        controls.enabled = not why_not_editable(context)
        controls.prop(settings.creature, "height")
        column = controls.column(align=True)
        for name in ("heavier", "stronger", "stiffer", "quicker"):
            column.prop(settings.creature, name)
        controls.prop(settings, "live_mirror")
        layout.operator("thew.export_creature", icon="EXPORT")


class THEW_PT_stance(DraftPanel, bpy.types.Panel):
    bl_label = "Stance and Total Mass"
    bl_parent_id = "THEW_PT_creature"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        settings, facing = context.scene.thew.creature, draft.plan.facing
        ahead = needed_armature(context).matrix_world.to_3x3() @ Vector(facing) if facing else Vector(FACINGS["-Y"])
        nearest = max(FACINGS, key=lambda name: ahead.dot(FACINGS[name]))
        row = labelled(self.layout, "Facing")
        for name in FACINGS:
            row.operator("thew.set_facing", text=name, depress=name == nearest).facing = name
        up = (
            needed_armature(context).matrix_world.to_3x3() @ Vector(draft.plan.up)
            if draft.plan.up
            else Vector(UPS["+Z"])
        )
        shown = max(UPS, key=lambda name: up.dot(UPS[name]))
        labelled(self.layout, "Up").operator_menu_enum("thew.set_up_axis", "up", text=shown)
        row = labelled(self.layout, "Stance")
        row.operator("thew.take_stance", text="Use Pose")
        reset = row.row(align=True)
        reset.enabled = "stance" in draft.plan.edited
        reset.operator("thew.reset_stance", text="", icon="LOOP_BACK")
        row = self.layout.row(heading="Total Mass", align=True)
        row.prop(settings, "use_total_mass", text="")
        total = row.row(align=True)
        total.active = settings.use_total_mass
        total.prop(settings, "total_mass", text="")


class THEW_PT_meshes(DraftPanel, bpy.types.Panel):
    bl_label = "Meshes"
    bl_parent_id = "THEW_PT_creature"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        column = self.layout.column(align=True)
        for skin in draft.rig.skins:
            row = column.row()
            row.alignment = "LEFT"
            icon = "CHECKBOX_HLT" if skin.name in draft.meshes else "CHECKBOX_DEHLT"
            row.operator("thew.toggle_mesh", text=skin.name, icon=icon, emboss=False, translate=False).mesh = skin.name
        if not draft.meshes:
            paragraph(self.layout, context, "With no mesh, the thickness of each limb is estimated from its bones.")
        self.layout.operator("thew.measure_again", icon="FILE_REFRESH")


class THEW_PT_check(DraftPanel, bpy.types.Panel):
    bl_label = "Check"

    def draw_header_preset(self, context: bpy.types.Context) -> None:
        _draw_verdict(self.layout, needed_armature(context), padding="  ")

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        layout, settings = self.layout, context.scene.thew
        layout.enabled, layout.use_property_split = True, False
        findings = shown_findings(needed_armature(context))
        if not findings:
            layout.label(text="Checking..." if findings is None else "Nothing to fix")
            if draft.creature and draft.creature.least_sure:
                paragraph(layout, context, draft.creature.least_sure)
            return
        if draft.plan.skin_signature and not same_skin(draft.plan.skin_signature, draft.measure.signature):
            layout.operator("thew.measure_again", icon="FILE_REFRESH")
        if not draft.plan.bones.keys() <= draft.rig.bone_index.keys():
            layout.operator("thew.forget_missing", icon="TRASH")
        for finding in findings if settings.list_all_findings else findings[:FINDINGS_AT_FIRST]:
            column = layout.box().column()
            icon = SEVERITY_ICONS[finding.severity]
            if culprit := finding.muscle or finding.body:
                button = column.operator("thew.select_culprit", text=culprit, icon=icon, translate=False)
                button.body, button.muscle = finding.body, finding.muscle
            else:
                column.label(text=finding.severity.title(), icon=icon)
            paragraph(column, context, sentence(finding.message), inset=10)
        if len(findings) > FINDINGS_AT_FIRST:
            layout.prop(settings, "list_all_findings", text=f"Show All {len(findings)}", toggle=True)


class THEW_PT_notes(DraftPanel, bpy.types.Panel):
    bl_label = "What Was Guessed"
    bl_parent_id = "THEW_PT_check"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def applies(cls, context: bpy.types.Context, draft: Draft) -> bool:
        return bool(draft.creature and draft.creature.notes)

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        for note in draft.needed_creature().notes:
            paragraph(self.layout, context, note)


class THEW_PT_overlay(DraftPanel, bpy.types.Panel):
    bl_label = "Overlay"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(context.scene.thew, "show_overlay", text="")

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        layout, settings = self.layout, context.scene.thew
        layout.enabled, layout.active = True, settings.show_overlay
        column = layout.column(heading="Show", align=True)
        for name in ("muscles", "colliders", "limits", "mass", "balance"):
            column.prop(settings, f"show_{name}")
        layout.prop(settings, "show_in_front")
        layout.prop(settings, "handles")


CLASSES = (THEW_PT_creature, THEW_PT_stance, THEW_PT_meshes, THEW_PT_check, THEW_PT_notes, THEW_PT_overlay)
