"""The Beats panel, and the beats on the timeline."""

import bpy
import gpu
from bpy.props import EnumProperty

from ....training.performing.beats.script import MOST_BEATS
from ...settings.beats import as_beat, fields_of
from ..overlay.painting import pixel_size
from ..panels.parts import draw_note, paragraph
from ..preview.pens import draw_boxes, draw_text
from ..preview.session import current_stage, shown_stage
from ..reporting import sentence
from .panel import DirectPanel, directed_armature

BAND = 18  # pixels, along the bottom of the timeline and over its scroll bar
_COLOURS = (0.25, 0.45, 0.7, 0.75), (0.2, 0.33, 0.5, 0.75)
_handles: list[object] = []


def _frames(context: bpy.types.Context) -> list[list[int]]:
    """Of each beat, as it was last performed."""
    stage = shown_stage(context)
    return list(stage.client.beats.get("frames", [])) if stage and stage.client.shot.script else []


def overrun(context: bpy.types.Context) -> str:
    """The preview stops at the scene's end, and would hide the rest of the shot without a word."""
    last = max((last for _, last in _frames(context)), default=context.scene.frame_end)
    if last <= context.scene.frame_end:
        return ""
    return f"The beats go on to frame {last}. Raise the timeline's End to play them all."


def _title(stored: bpy.types.PropertyGroup) -> str:
    beat = as_beat(stored)
    where = [f"{key} {getattr(beat, key)}" for key in ("along", "to", "over") if getattr(beat, key)]
    return " ".join([beat.do[:1].upper() + beat.do[1:].replace("etup", "et up"), *where])


class THEW_UL_beats(bpy.types.UIList):
    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        data: bpy.types.PropertyGroup,
        item: bpy.types.PropertyGroup,
        icon: int,
        active_data: bpy.types.PropertyGroup,
        active_property: str,
        index: int,
    ) -> None:
        layout.label(text=f"{index + 1}  {_title(item)}", translate=False)
        if index < len(frames := _frames(context)):
            row = layout.row()
            row.alignment = "RIGHT"
            row.label(text="{}-{}".format(*frames[index]))


class THEW_OT_edit_beats(bpy.types.Operator):
    bl_idname = "thew.edit_beats"
    bl_label = "Edit Beats"
    bl_options = {"UNDO"}
    _EDITS = {
        "ADD": "Add a beat after this one",
        "REMOVE": "Remove this beat",
        "UP": "Move this beat earlier",
        "DOWN": "Move this beat later",
    }
    __annotations__ = {
        "edit": EnumProperty(name="Edit", items=[(key, key.title(), text) for key, text in _EDITS.items()])
    }

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool((armature := directed_armature(context)) and not armature.library)

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return cls._EDITS[properties.edit]

    def execute(self, context: bpy.types.Context) -> set[str]:
        shot = directed_armature(context).thew_shot  # type: ignore[union-attr]
        beats, index = shot.beats, min(shot.active, len(shot.beats) - 1)
        wanted = index + (1 if self.edit in ("ADD", "DOWN") else -1)
        if self.edit == "ADD" and len(beats) < MOST_BEATS:
            beats.add()
            beats.move(len(beats) - 1, wanted)
            shot.use |= len(beats) == 1
        elif self.edit == "REMOVE" and beats:
            beats.remove(index)
        elif self.edit in ("UP", "DOWN") and 0 <= wanted < len(beats):
            beats.move(index, wanted)
        else:
            return {"CANCELLED"}
        shot.active = max(wanted, 0)
        return {"FINISHED"}


class THEW_PT_beats(DirectPanel, bpy.types.Panel):
    bl_label = "Beats"
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header(self, context: bpy.types.Context) -> None:
        self.layout.prop(directed_armature(context).thew_shot, "use", text="")  # type: ignore[union-attr]

    def draw(self, context: bpy.types.Context) -> None:
        shot, stage, row = directed_armature(context).thew_shot, shown_stage(context), self.layout.row()  # type: ignore[union-attr]
        row.template_list("THEW_UL_beats", "", shot, "beats", shot, "active", rows=4)
        buttons = row.column(align=True)
        for edit, icon in (("ADD", "ADD"), ("REMOVE", "REMOVE"), ("UP", "TRIA_UP"), ("DOWN", "TRIA_DOWN")):
            buttons.operator(THEW_OT_edit_beats.bl_idname, text="", icon=icon).edit = edit
        if shot.active < len(shot.beats):
            beat, column = shot.beats[shot.active], self.columns()
            column.use_property_decorate = False
            for name in ("do", *fields_of(beat)):
                column.prop(beat, name)
            if as_beat(beat).look_at:
                column.prop(shot, "use_eyes")
                for name in ("left_eye", "right_eye") * shot.use_eyes:
                    column.prop_search(shot, name, shot.id_data.data, "bones")
        if shot.beats:
            self.layout.label(text="Perform my own keys on its:")
            self.layout.row(align=True).prop(shot, "keyed")
        if stage and stage.notes and shot.use:
            draw_note(self.layout, context, stage.notes[0], alert=True)
        elif not (stage and stage.client.shot.script):
            paragraph(self.layout, context, "List what it does, and preview a Repertoire to see it performed.")
        elif stage.pending:
            self.layout.label(text="Trying takes...", icon="TIME")
        elif problem := stage.client.beats.get("problem"):
            draw_note(self.layout, context, f"{sentence(problem)}.", alert=True)
        else:
            for note in filter(None, (*stage.client.beats.get("faults", ()), overrun(context))):
                draw_note(self.layout, context, note)


def _draw_on_timeline() -> None:
    context, stage = bpy.context, current_stage()
    if not (stage and (armature := stage.armature) and (frames := _frames(context))):
        return
    view, band = context.region.view2d, 1.0 * BAND * pixel_size()
    low = max(min(band, context.region.height - 2.5 * band), 0)  # over the scroll bar, if the ruler leaves room
    gpu.state.blend_set("ALPHA")
    for index, (beat, span) in enumerate(zip(armature.thew_shot.beats, frames, strict=False)):
        left, right = (view.view_to_region(frame, 0, clip=False)[0] for frame in span)
        draw_boxes([(left, low)], [(right, low + band)], _COLOURS[index % 2])
        draw_text(_title(beat)[: int((right - left) / (7 * pixel_size()))], left + 4, low + 0.3 * band, (1, 1, 1, 1))
    gpu.state.blend_set("NONE")


CLASSES = (THEW_UL_beats, THEW_OT_edit_beats, THEW_PT_beats)


def attach() -> None:
    _handles.append(bpy.types.SpaceDopeSheetEditor.draw_handler_add(_draw_on_timeline, (), "WINDOW", "POST_PIXEL"))


def detach() -> None:
    bpy.types.SpaceDopeSheetEditor.draw_handler_remove(_handles.pop(), "WINDOW")
