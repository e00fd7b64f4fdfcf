"""The Skin panel: the settings of all muscles, of the active one, and of the meshes."""

import bpy

from ....solver.errors import ThewError
from ...bake.muscles import PREFIX
from ...rig.meshes import bound_meshes, is_skinned
from ...settings.skin import stored_looks
from ...skin.fleshing import has_shapes
from ..drafts import Draft
from ..panels.parts import DraftPanel, draw_note, labelled
from ..reporting import sentence
from ..selection import active_muscle
from ..sidebar import SidebarPanel, active_armature, needed_armature
from .operators import FLESH
from .refreshing import state


def _has_muscle_properties(armature: bpy.types.Object) -> bool:
    return any(name.startswith(PREFIX) for name in armature.keys())  # noqa: SIM118


def _draw_look(layout: bpy.types.UILayout, fields: bpy.types.PropertyGroup) -> None:
    for names in (("amount", "spread", "jiggle"), ("peak", "length")):
        column = layout.column(align=True)
        for name in names:
            column.prop(fields, name)
    layout.prop(fields, "mask", icon="GROUP_VERTEX")


class THEW_PT_skin(SidebarPanel, bpy.types.Panel):
    bl_label = "Skin"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        """A rig that was baked from the command line has shapes to remove, and no plan."""
        armature = active_armature(context)
        return bool(armature and (armature.is_property_set("thew_settings") or _has_muscle_properties(armature)))

    def draw(self, context: bpy.types.Context) -> None:
        layout, armature = self.layout, needed_armature(context)
        row = layout.row(align=True)
        row.scale_y, label = 1.4, "Update Shapes" if has_shapes(armature) else "Add Muscle Shapes"
        row.operator("thew.add_muscle_shapes", icon="SHAPEKEY_DATA", text=label)
        if _has_muscle_properties(armature):
            row.operator("thew.remove_muscle_shapes", text="", icon="TRASH")
        layout.operator("thew.key_muscles", icon="ACTION")
        try:
            stored_looks(armature)
        except ThewError as error:
            draw_note(layout, context, sentence(str(error)), alert=True)
        for fault in state.faults if state.uid == armature.session_uid else ():
            draw_note(layout, context, fault, alert=True)


class SkinPanel(DraftPanel):
    bl_parent_id = "THEW_PT_skin"

    @classmethod
    def applies(cls, context: bpy.types.Context, draft: Draft) -> bool:
        return bool(draft.plan.muscles)


class THEW_PT_skin_all(SkinPanel, bpy.types.Panel):
    bl_label = "All Muscles"

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        _draw_look(self.layout, context.scene.thew.skin)


class THEW_PT_skin_muscle(SkinPanel, bpy.types.Panel):
    bl_label = "Active Muscle"

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        layout, settings = self.layout, context.scene.thew
        if muscle := active_muscle(context, draft.plan):
            labelled(layout, "Muscle").label(text=muscle.name, translate=False)
            layout.prop(settings, "flex", slider=True)
            _draw_look(layout, settings.skin.muscle)
            layout.prop(settings.skin.muscle, "sculpt", icon="SHAPEKEY_DATA")


class THEW_PT_skin_meshes(SkinPanel, bpy.types.Panel):
    bl_label = "Meshes"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        layout, armature = self.layout, needed_armature(context)
        layout.prop(context.scene.thew.skin, "most_shapes")
        layout.prop(context.scene.thew.skin, "colours")
        try:
            chosen = stored_looks(armature).meshes
        except ThewError:  # the main panel says so
            return
        for obj in (obj for obj in bound_meshes(armature) if is_skinned(obj, armature)):
            label = FLESH[(None, True, False).index(chosen.get(obj.name))][1]
            labelled(layout, obj.name).operator_menu_enum("thew.set_flesh", "kind", text=label).mesh = obj.name


CLASSES = (THEW_PT_skin, THEW_PT_skin_all, THEW_PT_skin_muscle, THEW_PT_skin_meshes)
