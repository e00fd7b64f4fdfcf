"""The Takes panel, and its operators."""

import bpy

from ....solver.errors import ThewError
from ....solver.take import load_take
from ....training.performing.shot import shot_from
from ...engine import takes
from ..bake_settings import withdraw_take
from ..panels.parts import draw_note, paragraph
from ..preview import shelf
from ..preview.operators import OnRig
from ..preview.panel import has_creature
from ..preview.session import begin_preview
from ..reporting import reports_errors
from ..sidebar import SidebarPanel, active_armature, needed_armature
from . import listing
from .listing import Listed, TakeRow


def _needed_take(context: bpy.types.Context) -> Listed:
    shown = listing.chosen()
    listing.listed(needed_armature(context), now=True)
    if (each := listing.chosen()) is None:
        raise ThewError("this rig has no takes; record one in the Preview panel")
    if shown and shown.path != each.path:
        raise ThewError(f'the take "{shown.card.name}" is no longer in {listing.folder()}')
    return each


class THEW_OT_perform_again(OnRig, bpy.types.Operator):
    """Preview the chosen take's directions again. Changing a direction goes back to those of the Direct panel"""

    bl_idname = "thew.perform_again"
    bl_label = "Perform Again"

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature, each = needed_armature(context), _needed_take(context)
        take = load_take(each.path)
        try:
            shot = shot_from(take.replay)
        except ThewError as error:
            raise ThewError(f'"{each.card.name}" cannot be performed again: {error}') from None
        policy = takes.policy_of(each.path)
        if not policy and take.task != "ragdoll":
            if not (entry := shelf.chosen_entry(armature, now=True)):
                raise ThewError("the run that performed it is gone, and this rig has no other; train one first")
            policy = entry.path
            self.report({"WARNING"}, f"The run that performed it is gone, so {entry.label} performs it")
        stage = begin_preview(armature, context.scene, policy)
        stage.perform(shot, each.card.first_frame)
        return {"FINISHED"}


class THEW_OT_delete_take(OnRig, bpy.types.Operator):
    """Move the chosen take to the folder "deleted", beside the others. Actions that were baked from it stay"""

    bl_idname = "thew.delete_take"
    bl_label = "Delete Take"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        starred = (each := listing.chosen()) and each.card.starred
        return context.window_manager.invoke_confirm(self, event) if starred else self.execute(context)

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        each = _needed_take(context)
        moved = takes.move_take(each.path, each.path.parent / takes.DELETED)
        listing.ghosts.pop(each.path, None)
        withdraw_take(str(each.path))
        listing.listed(needed_armature(context), now=True)
        self.report({"INFO"}, f'"{each.card.name}" is now {moved}')
        return {"FINISHED"}


class THEW_UL_takes(bpy.types.UIList):
    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        data: object,
        row: TakeRow,
        icon: int,
        active_data: object,
        active_property: str,
    ) -> None:
        if each := listing.listed_at(row.path):
            layout = layout.row(align=True)
            layout.prop(row, "name", text="", emboss=False, icon_value=listing.icon_of(each))
            layout.prop(row, "starred", text="", emboss=False, icon="SOLO_ON" if row.starred else "SOLO_OFF")
            layout.prop(row, "ghost", text="", emboss=False, icon="GHOST_ENABLED" if row.ghost else "GHOST_DISABLED")


class THEW_PT_takes(SidebarPanel, bpy.types.Panel):
    bl_label = "Takes"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        armature = active_armature(context)
        return armature is not None and has_creature(armature)

    def draw(self, context: bpy.types.Context) -> None:
        layout, shown = self.layout, context.window_manager.thew_takes
        listing.listed(needed_armature(context))
        if not ((each := listing.chosen()) and shown.index < len(shown.rows)):
            paragraph(layout, context, "None yet. Record keeps a preview as a take.")
            return
        layout.template_list("THEW_UL_takes", "", shown, "rows", shown, "index", rows=3, maxrows=6)
        layout.template_icon(listing.icon_of(each), scale=5)
        paragraph(
            layout, context, " ".join(f"{part}." for part in (each.glance.summary, each.glance.directions) if part)
        )
        layout.prop(shown.rows[shown.index], "note", text="", placeholder="Note")
        row = layout.row(align=True)
        again = row.row(align=True)
        again.enabled = bool(each.glance.directions)
        again.operator("thew.perform_again", icon="PLAY")
        row.operator("thew.delete_take", text="", icon="TRASH")
        if each.problem:
            draw_note(layout, context, f"{each.problem}.", alert=True)


CLASSES = (THEW_OT_perform_again, THEW_OT_delete_take, THEW_UL_takes, THEW_PT_takes)
