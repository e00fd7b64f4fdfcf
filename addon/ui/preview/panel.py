"""The Preview panel, and the list of runs under it."""

import bpy

from ....training.evaluation.findings import ALL_CLEAR
from ...engine.library import Entry
from ..panels.parts import draw_note, paragraph
from ..preferences import engine_python
from ..reporting import sentence
from ..sidebar import SidebarPanel, active_armature
from ..workbench import shown_draft
from . import shelf
from .playing import THEW_OT_play_with_it
from .session import current_stage, shown_stage
from .stage import Stage
from .timeline import is_playing

MOST_LISTED = 12
_ICONS = {"best": "SOLO_ON", "checkpoint": "TIME", "file": "FILE", "shipped": "ASSET_MANAGER"}


def has_creature(armature: bpy.types.Object) -> bool:
    return armature.is_property_set("thew_settings") or bool(armature.thew_train.places)


class EnginePanel(SidebarPanel):
    """Mix-in for a panel that shows for a creature that is set up or was given a policy, once there is an engine."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        armature = active_armature(context)
        return bool(armature and has_creature(armature) and engine_python())


class THEW_PT_preview(EnginePanel, bpy.types.Panel):
    bl_label = "Preview"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return current_stage() is not None or super().poll(context)

    def draw(self, context: bpy.types.Context) -> None:
        layout, stage, armature = self.layout, shown_stage(context), active_armature(context)
        entry = shelf.chosen_entry(armature) if armature else None
        if not stage and (other := current_stage()) and other.armature:
            row = layout.row()
            row.label(text=f'"{other.armature.name}" is in a preview', translate=False)
            row.operator("thew.leave_preview", text="", icon="X")
        if stage:
            self._draw_stage(context, stage)
        elif super().poll(context):
            row = layout.row()
            row.scale_y, row.enabled = 1.4, entry is not None
            row.operator("thew.preview", text=f"Play {entry.label}" if entry else "Nothing Trained Yet", icon="PLAY")
            row = layout.row(align=True)
            row.enabled = shown_draft(armature) is not None
            for kind, text in (("RAGDOLL", "Ragdoll"), ("DROP", "Drop Test"), ("HOLD", "Hold Test")):
                row.operator("thew.preview", text=text).kind = kind
        draft = shown_draft(armature)
        applies = entry and (not stage or stage.client.policy == entry.path)
        if not (armature and entry and applies and draft and draft.creature):
            return
        if (edits := shelf.edits_for(entry, draft.creature)).phrases:
            carried = stage.client.edited if stage else edits.keep_the_joints and armature.thew_train.on_edited
            plays = "on the edited creature" if carried else "as it was then"
            text = f"Edited since this was trained: {'; '.join(edits.phrases)}. It plays {plays}"
            draw_note(layout, context, f"{text}; train again to update it.")
            if edits.keep_the_joints and not stage:
                layout.prop(armature.thew_train, "on_edited")

    def _draw_stage(self, context: bpy.types.Context, stage: Stage) -> None:
        layout, client = self.layout, stage.client
        row = layout.row(align=True)
        row.scale_y = 1.4
        row.operator("thew.reset_preview", text="", icon="REW")
        playing = is_playing()
        row.operator("screen.animation_play", text="Pause" if playing else "Play", icon="PAUSE" if playing else "PLAY")
        row.operator("thew.leave_preview", text="Leave", icon="X")
        if client.problem:
            draw_note(layout, context, f"{sentence(client.problem)}.", alert=True)
            if not client.link.open:
                layout.operator("thew.restart_preview", icon="FILE_REFRESH")
        elif not client.frames:
            paragraph(layout, context, "Starting the engine. After an update, it compiles for up to a minute.")
        elif client.about:
            layout.label(text=f"{'Learning' if stage.follows else 'Playing'}: {client.about['task']}")
        layout.prop(context.scene, "frame_current", text="Frame")
        if client.verdict:
            draw_note(layout, context, client.verdict[1], alert=not client.verdict[0])
        if client.fall:
            frame = stage.first + round(client.fall[0] * client.shot.rate)
            layout.label(text=f"It falls at frame {frame} ({client.fall[1]})", icon="ERROR")
        column = layout.column(align=True)
        if not client.trial:
            column.operator("thew.play_with_it", icon="VIEW_PAN", depress=THEW_OT_play_with_it.active)
            kept = f"Keeping Up to Frame {stage.first + stage.kept}" if stage.kept else "Keep Up to Here"
            column.operator("thew.keep_frames", text=kept, icon="LOCKED" if stage.kept else "UNLOCKED")
        if client.policy and (armature := stage.armature):
            row = column.row(align=True)
            row.operator("thew.another_take")
            row.prop(armature.thew_direct, "seed")
            if client.about and "height" in client.about["directions"]:
                _draw_jump(layout, context, armature, client.about["jumps"])
        layout.prop(context.window_manager, "thew_follow")
        row = layout.row(align=True)
        row.scale_y, row.enabled = 1.4, not client.recording
        row.operator("thew.record_take", text="Bake", icon="ACTION").bake = True
        row.operator("thew.record_take", text="Recording..." if client.recording else "Record", icon="REC")
        if client.takes:
            paragraph(layout, context, f"Recorded {client.takes[-1].name}. It is ready under Bake.")


def _draw_jump(
    layout: bpy.types.UILayout, context: bpy.types.Context, armature: bpy.types.Object, learned: dict[str, list[float]]
) -> None:
    column = layout.column(align=True)
    for name in learned:
        column.prop(armature.thew_direct, f"jump_{name}")
    (low, high), (near, far) = learned["height"], learned["distance"]
    paragraph(layout, context, f"It has learned to jump {low:.2f} to {high:.2f} m high, {near:.2f} to {far:.2f} m far.")


class THEW_PT_diagnosis(EnginePanel, bpy.types.Panel):
    bl_label = "How It Did"
    bl_parent_id = "THEW_PT_preview"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        entry = shelf.chosen_entry(active_armature(context)) if super().poll(context) else None
        return entry is not None and entry.findings is not None

    def draw(self, context: bpy.types.Context) -> None:
        entry = shelf.chosen_entry(active_armature(context))
        assert entry
        if not entry.findings:
            paragraph(self.layout, context, f"{entry.label}: {ALL_CLEAR[0].lower()}{ALL_CLEAR[1:]}")
        for finding in entry.findings or ():
            box = self.layout.box()
            paragraph(box, context, finding.title, inset=30, icon="ERROR")
            paragraph(box, context, f"{finding.seen} {finding.advice}", inset=10)


class THEW_PT_preview_advanced(EnginePanel, bpy.types.Panel):
    bl_label = "Advanced"
    bl_parent_id = "THEW_PT_preview"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool((stage := shown_stage(context)) and stage.client.about)

    def draw(self, context: bpy.types.Context) -> None:
        if (stage := shown_stage(context)) and (about := stage.client.about):
            self.layout.label(text=f"Trained on {about['samples'] / 1e6:.1f}M samples")
            self.layout.prop(context.window_manager, "thew_show_network")
            if about["evolved"]:
                self.layout.operator("thew.show_generation", icon="GHOST_ENABLED", depress=stage.client.generation)


class THEW_PT_runs(EnginePanel, bpy.types.Panel):
    bl_label = "Runs"
    bl_parent_id = "THEW_PT_preview"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        armature, column = active_armature(context), self.layout.column(align=True)
        entries, chosen = shelf.entries(armature), shelf.chosen_entry(armature)
        for entry in entries[:MOST_LISTED]:
            draw_entry(column, entry, entry == chosen)
        if len(entries) > MOST_LISTED:
            column.menu("THEW_MT_runs", text=f"{len(entries) - MOST_LISTED} More")
        self.layout.operator("thew.add_run", text="Add Run...", icon="FILEBROWSER")


class THEW_MT_runs(bpy.types.Menu):
    bl_label = "Runs"

    def draw(self, context: bpy.types.Context) -> None:
        for entry in shelf.entries(active_armature(context))[MOST_LISTED:]:
            draw_entry(self.layout, entry, False)


def draw_entry(layout: bpy.types.UILayout, entry: Entry, chosen: bool) -> None:
    row, text = layout.row(align=True), f"{entry.label}, {entry.samples / 1e6:.1f}M"
    play = row.operator("thew.preview", text=text, icon=_ICONS[entry.kind], depress=chosen, translate=False)
    play.filepath = str(entry.path)
    if entry.kind == "checkpoint":
        row.operator("thew.train", text="", icon="FF").resume = str(entry.run)


CLASSES = (THEW_PT_preview, THEW_PT_diagnosis, THEW_PT_runs, THEW_PT_preview_advanced, THEW_MT_runs)
