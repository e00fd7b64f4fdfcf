"""Blender's playback and viewports, as the preview needs them."""

import bpy

from ....solver.mechanics.posing import Array


def is_playing() -> bool:
    return any(window.screen.is_animation_playing for window in bpy.context.window_manager.windows)


def set_playing(playing: bool) -> None:
    if playing != is_playing() and not bpy.app.background:
        window = bpy.context.window_manager.windows[0]
        with bpy.context.temp_override(window=window, screen=window.screen):
            bpy.ops.screen.animation_play()


def centre_views(place: Array, level: bool) -> None:
    """`level` keeps them at the height that they have, so that they do not bob."""
    for area in (area for window in bpy.context.window_manager.windows for area in window.screen.areas):
        if area.type == "VIEW_3D" and (view := area.spaces.active.region_3d).view_perspective != "CAMERA":
            view.view_location = *place[:2], view.view_location.z if level else place[2]
