"""The Skin panel's buttons."""

from dataclasses import replace

import bpy
from bpy.props import EnumProperty, StringProperty

from ....solver.errors import ThewError
from ...bake.steps import finish
from ...settings.skin import store_looks, stored_looks
from ...skin.fleshing import remove_all
from ...skin.keyed import add_keys, work_out
from ..jobs import progress_cursor
from ..operators.editing import can_edit
from ..preview.session import leave_preview
from ..reporting import reports_errors
from ..sidebar import needed_armature
from ..workbench import fresh_draft
from .refreshing import make_shapes, muscles_of, settings_changed, show_flex, state

FLESH = [
    ("GUESS", "Guess", "All of it but armour, hair, eyes and props, going by their names and their weights"),
    ("FLESH", "Flesh", "Muscles show in all of it"),
    ("LEAVE", "Leave Alone", "Muscles show in none of it"),
]


class SkinEdit:
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return can_edit(cls, context)


def _report(operator: bpy.types.Operator, done: str) -> set[str]:
    operator.report({"WARNING" if state.faults else "INFO"}, ". ".join([done, *state.faults]))
    return {"FINISHED"}


class THEW_OT_add_muscle_shapes(SkinEdit, bpy.types.Operator):
    """Add shape keys with which the skin bulges and jiggles, or make them again after painting or editing"""

    bl_idname = "thew.add_muscle_shapes"
    bl_label = "Add Muscle Shapes"

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature = needed_armature(context)
        count = make_shapes(armature, fresh_draft(armature))
        show_flex()
        return _report(self, f"The skin has {count} muscle shapes")


class THEW_OT_key_muscles(SkinEdit, bpy.types.Operator):
    """Work out how hard each muscle must work in the rig's action, and key that in it. No bone's key changes"""

    bl_idname = "thew.key_muscles"
    bl_label = "Add Muscles to Action"
    __annotations__ = {
        "action": StringProperty(name="Action", description="If empty, the active one", options={"SKIP_SAVE"})
    }

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature = needed_armature(context)
        active = armature.animation_data and armature.animation_data.action
        if not (name := self.action or getattr(active, "name", "")):
            raise ThewError(f'"{armature.name}" has no active action; choose one in the Action Editor')
        leave_preview()  # it holds the rig's constraints off
        context.scene.thew.flex, draft = 0.0, fresh_draft(armature)
        with progress_cursor() as progress:
            effort = finish(work_out(armature, muscles_of(armature, draft), name), lambda share: progress(share, name))
        make_shapes(armature, draft)
        add_keys(effort)
        return _report(self, effort.summary)


class THEW_OT_remove_muscle_shapes(bpy.types.Operator):
    """Remove Thew's shape keys, colours and muscle meshes from this rig, and the muscles' keys from its actions"""

    bl_idname = "thew.remove_muscle_shapes"
    bl_label = "Remove Muscles from Skin"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return can_edit(cls, context, needs_plan=False)

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        leave_preview()
        remove_all(needed_armature(context))
        state.faults = []
        return {"FINISHED"}


class THEW_OT_set_flesh(SkinEdit, bpy.types.Operator):
    """Choose whether muscles show in this mesh"""

    bl_idname = "thew.set_flesh"
    bl_label = "Set Flesh"
    bl_options = {"UNDO", "INTERNAL"}
    __annotations__ = {"mesh": StringProperty(name="Mesh"), "kind": EnumProperty(name="Kind", items=FLESH)}

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature = needed_armature(context)
        looks = stored_looks(armature)
        meshes = {name: flesh for name, flesh in looks.meshes.items() if name != self.mesh}
        meshes |= {} if self.kind == "GUESS" else {self.mesh: self.kind == "FLESH"}
        store_looks(armature, replace(looks, meshes=meshes))
        settings_changed(armature)
        return {"FINISHED"}


CLASSES = (THEW_OT_add_muscle_shapes, THEW_OT_key_muscles, THEW_OT_remove_muscle_shapes, THEW_OT_set_flesh)
