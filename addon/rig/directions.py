"""Finds the keys of a rig's directions, in its own action or in the scene's."""

from collections.abc import Iterator

import bpy

from ..bake.history import active_fcurves
from ..settings.directions import DIRECTIONS


def direction_curves(armature: bpy.types.Object, scene: bpy.types.Scene) -> dict[tuple[str, int], bpy.types.FCurve]:
    """By their paths from the armature, and their indices."""
    return dict(moved_curves(armature, scene)) | {(c.data_path, c.array_index): c for c in own_curves(armature)}


def entry_of(armature: bpy.types.Object, scene: bpy.types.Scene) -> bpy.types.PropertyGroup | None:
    return next((each for each in scene.thew_keyed if each.rig == armature), None)


def own_curves(armature: bpy.types.Object) -> list[bpy.types.FCurve]:
    return [curve for curve in active_fcurves(armature) if curve.data_path.startswith(DIRECTIONS)]


def moved_curves(
    armature: bpy.types.Object, scene: bpy.types.Scene
) -> Iterator[tuple[tuple[str, int], bpy.types.FCurve]]:
    if entry := entry_of(armature, scene):
        prefix = entry.path_from_id()
        for curve in active_fcurves(scene):
            if curve.data_path.startswith(prefix):
                yield (DIRECTIONS + curve.data_path.removeprefix(prefix), curve.array_index), curve
