"""Pieces that the panels share."""

from collections.abc import Iterator

import blf
import bpy

from ..drafts import Draft
from ..operators.editing import why_not_editable
from ..overlay.painting import pixel_size
from ..sidebar import SidebarPanel, active_armature
from ..workbench import shown_draft

MARGINS = 62  # pixels of the sidebar's width that a label cannot use: its tabs, and the padding


class DraftPanel(SidebarPanel):
    """Mix-in for a panel that shows once there is a draft, and is greyed out if that cannot be edited."""

    layout: bpy.types.UILayout

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        draft = shown_draft(active_armature(context))
        return draft is not None and cls.applies(context, draft)

    @classmethod
    def applies(cls, context: bpy.types.Context, draft: Draft) -> bool:
        return True

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        self.layout.enabled = not why_not_editable(context)
        if draft := shown_draft(active_armature(context)):
            self.draw_draft(context, draft)

    def draw_draft(self, context: bpy.types.Context, draft: Draft) -> None:
        raise NotImplementedError


def handles_button(layout: bpy.types.UILayout, context: bpy.types.Context, kind: str) -> None:
    row = layout.row()
    row.prop_enum(context.scene.thew, "handles", kind, text="", icon="GIZMO")
    row.separator(factor=0.3)


def labelled(layout: bpy.types.UILayout, label: str, share: float = 0.4) -> bpy.types.UILayout:
    """A row for buttons, lined up with the properties around it."""
    split = layout.split(factor=share, align=True)
    left = split.row()
    left.alignment = "RIGHT"
    left.label(text=label)
    row = split.row(align=True)
    row.use_property_split = False
    return row


def paragraph(
    layout: bpy.types.UILayout, context: bpy.types.Context, text: str, inset: int = 0, icon: str = ""
) -> None:
    """Labels do not wrap by themselves."""
    column = layout.column(align=True)
    column.scale_y = 0.75
    blf.size(0, context.preferences.ui_styles[0].widget.points * pixel_size())
    for index, line in enumerate(_wrapped(text, context.region.width - (MARGINS + inset) * pixel_size())):
        column.label(text=line, translate=False, icon=("BLANK1" if index else icon) if icon else "NONE")


def draw_note(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, alert: bool = False) -> None:
    box = layout.box()
    box.alert = alert
    paragraph(box, context, text, inset=10)


def _wrapped(text: str, width: float) -> Iterator[str]:
    line = ""
    for word in text.split():
        if line and blf.dimensions(0, f"{line} {word}")[0] > width:
            yield line
            line = ""
        line = f"{line} {word}".lstrip()
    yield line
