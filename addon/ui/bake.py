"""The Bake panel."""

import bpy
from bpy.props import PointerProperty, StringProperty

from ..bake.options import BakeReport
from .bake_operator import THEW_OT_bake_take, status
from .bake_settings import for_each_rig, option_properties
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
    bl_order = 50

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return active_armature(context) is not None

    def draw(self, context: bpy.types.Context) -> None:
        settings = context.window_manager.thew_bake
        layout = _columns(self.layout)
        layout.prop(settings, "filepath")
        armature = needed_armature(context)
        if any(bone.constraints for bone in armature.pose.bones):
            layout.prop(settings, "onto")
        layout.prop(settings, "root_motion")
        _with_switch(layout, settings, "layer")
        _with_switch(layout, settings, "loop", "strides")
        _with_switch(layout, settings, "reduce_keys", "tolerance")
        row = self.layout.row()
        row.scale_y = 1.4
        if status.steps is not None:
            row.progress(factor=status.share, text=f"{status.share:.0%}  (Esc cancels)")
        else:
            button = row.operator(THEW_OT_bake_take.bl_idname, icon="ACTION")
            for name in BakeSettings.__annotations__:
                setattr(button, name, getattr(settings, name))
        if status.report and status.rig_uid == armature.session_uid and status.report.action in bpy.data.actions:
            _draw_report(self.layout.column(align=True), status.report, context)


class THEW_PT_bake_more(SidebarPanel, bpy.types.Panel):
    bl_label = "More Options"
    bl_parent_id = "THEW_PT_bake"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        settings = context.window_manager.thew_bake
        layout = _columns(self.layout)
        for name in ("action_name", "start_frame", "muscles"):
            layout.prop(settings, name)
        _with_switch(layout, settings, "use_range", "begin", "end")
        _with_switch(layout, settings, "nla_strip", "blend_frames")
        _with_switch(layout, settings, "only_selected")
        _with_switch(layout, settings, "markers")
        _with_switch(layout, settings, "ground")


def _columns(layout: bpy.types.UILayout) -> bpy.types.UILayout:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    column.enabled = status.steps is None
    return column


def _with_switch(layout: bpy.types.UILayout, settings: BakeSettings, switch: str, *details: str) -> None:
    row = layout.row()
    row.use_property_split = False  # the labels need the sidebar's whole width
    row.prop(settings, switch)
    for name in details if getattr(settings, switch) else ():
        layout.prop(settings, name)


def _draw_report(layout: bpy.types.UILayout, report: BakeReport, context: bpy.types.Context) -> None:
    for line in (*report.warnings, *report.lines()):
        block = layout.column()
        block.alert = line in report.fallbacks + report.warnings
        paragraph(block, context, line)
        layout.separator(factor=0.7)


CLASSES = (BakeSettings, THEW_OT_bake_take, THEW_PT_bake, THEW_PT_bake_more)


def attach() -> None:
    bpy.types.WindowManager.thew_bake = PointerProperty(type=BakeSettings)


def detach() -> None:
    status.stop()
    status.report = None
    del bpy.types.WindowManager.thew_bake
