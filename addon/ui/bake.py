"""The Bake panel."""

from collections.abc import Sequence

import bpy
from bpy.props import PointerProperty, StringProperty

from .bake_operator import THEW_OT_bake_take
from .bake_settings import for_each_rig, option_properties
from .in_steps import draw_button, status
from .panels.parts import paragraph
from .sidebar import SidebarPanel, active_armature, needed_armature

_TAKE = StringProperty(name="Take", description="A performance of this rig, take.npz", subtype="FILE_PATH", default="")


class BakeSettings(bpy.types.PropertyGroup):
    """Kept on the window manager, so that baking leaves no setting in the artist's file."""

    __annotations__ = {
        **option_properties(),
        "filepath": for_each_rig("filepath", _TAKE),
        "start_frame": for_each_rig("start_frame", option_properties()["start_frame"]),
    }


class THEW_PT_bake(SidebarPanel, bpy.types.Panel):
    bl_label = "Bake"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return active_armature(context) is not None

    def draw(self, context: bpy.types.Context) -> None:
        settings = context.window_manager.thew_bake
        layout = columns(self.layout)
        layout.prop(settings, "filepath")
        armature = needed_armature(context)
        if any(bone.constraints for bone in armature.pose.bones):
            layout.prop(settings, "onto")
        layout.prop(settings, "root_motion")
        layout.prop(settings, "key_frames")
        _with_switch(layout, settings, "layer")
        _with_switch(layout, settings, "loop", "strides")
        if (button := draw_button(self.layout, THEW_OT_bake_take.bl_idname, icon="ACTION")) is not None:
            for name in BakeSettings.__annotations__:
                setattr(button, name, getattr(settings, name))
        if status.report and status.rig_uid == armature.session_uid and status.report.action in bpy.data.actions:
            draw_report(self.layout, context, status.report.lines(), status.report.warnings + status.report.fallbacks)


class THEW_PT_bake_more(SidebarPanel, bpy.types.Panel):
    bl_label = "More Options"
    bl_parent_id = "THEW_PT_bake"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        settings = context.window_manager.thew_bake
        layout = columns(self.layout)
        for name in ("action_name", "start_frame", "muscles"):
            layout.prop(settings, name)
        closeness = {"text": "Set How Close"} if settings.key_frames == "POSES" else {}
        _with_switch(layout, settings, "reduce_keys", "tolerance", **closeness)
        _with_switch(layout, settings, "twos")
        _with_switch(layout, settings, "use_range", "begin", "end")
        _with_switch(layout, settings, "nla_strip", "blend_frames")
        _with_switch(layout, settings, "only_selected")
        _with_switch(layout, settings, "markers")
        _with_switch(layout, settings, "ground")


def columns(layout: bpy.types.UILayout) -> bpy.types.UILayout:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    column.enabled = status.steps is None
    return column


def _with_switch(layout: bpy.types.UILayout, settings: BakeSettings, switch: str, *details: str, **label: str) -> None:
    row = layout.row()
    row.use_property_split = False  # the labels need the sidebar's whole width
    row.prop(settings, switch, **label)
    for name in details if getattr(settings, switch) else ():
        layout.prop(settings, name)


def draw_report(
    layout: bpy.types.UILayout, context: bpy.types.Context, lines: Sequence[str], faults: Sequence[str]
) -> None:
    column = layout.column(align=True)
    for line in dict.fromkeys((*faults, *lines)):
        block = column.column()
        block.alert = line in faults
        paragraph(block, context, line)
        column.separator(factor=0.7)


CLASSES = (BakeSettings, THEW_OT_bake_take, THEW_PT_bake, THEW_PT_bake_more)


def attach() -> None:
    bpy.types.WindowManager.thew_bake = PointerProperty(type=BakeSettings)


def detach() -> None:
    status.stop()
    status.report = None
    del bpy.types.WindowManager.thew_bake
