"""What every panel of the Thew tab has in common."""

import bpy

from ...solver.errors import ThewError


class SidebarPanel:
    """Mix-in that puts a panel in the 3D viewport's Thew tab."""

    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Thew"


def active_armature(context: bpy.types.Context) -> bpy.types.Object | None:
    """The active object if it is an armature, or else the armature that deforms or carries it."""
    active = context.view_layer.objects.active
    if active is None or active.type == "ARMATURE":
        return active
    if deformer := active.find_armature():
        return deformer
    while active and active.type != "ARMATURE":
        active = active.parent
    return active


def needed_armature(context: bpy.types.Context) -> bpy.types.Object:
    if (armature := active_armature(context)) is None:
        raise ThewError("select an armature, or a mesh that one moves")
    return armature


def armature_with(session_uid: int) -> bpy.types.Object | None:
    """No reference to an object survives an undo."""
    return next((each for each in bpy.data.objects if each.session_uid == session_uid), None)


def redraw_viewports() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def tab_is_open(context: bpy.types.Context, *jobs: str) -> bool:
    """Whether this viewport's sidebar shows the Thew tab, at one of these jobs."""
    if context.window_manager.thew_job not in jobs:
        return False
    tabs = (region.active_panel_category for region in context.area.regions if region.type == "UI")
    return context.space_data.show_region_ui and SidebarPanel.bl_category in tabs
