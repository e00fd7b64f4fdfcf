"""Drivers that read the armature's properties. Their expressions are simple enough to run with scripts turned off."""

from collections.abc import Sequence
from string import ascii_letters

import bpy

from ..bake.muscles import path_of
from ..settings.marks import DRIVER_MARK


def drive(
    fcurve: bpy.types.FCurve, armature: bpy.types.Object, expression: str, properties: Sequence[str], at_rest: float = 0
) -> None:
    """`expression` has a `{}` for each property. Rest Position gives `at_rest`, and so shows the bare model."""
    for modifier in list(fcurve.modifiers):
        fcurve.modifiers.remove(modifier)
    fcurve.keyframe_points.clear()
    driver, letters = fcurve.driver, ascii_letters[: len(properties)]
    for name, path in zip((DRIVER_MARK, *letters), ("data.pose_position", *map(path_of, properties)), strict=True):
        variable = driver.variables.new()
        variable.name = name
        target = variable.targets[0]
        target.id, target.data_path, target.use_fallback_value = armature, path, True
    driver.type, driver.expression = "SCRIPTED", f"{at_rest} if {DRIVER_MARK} else {expression.format(*letters)}"


def own_drivers(data: bpy.types.ID | None) -> list[bpy.types.FCurve]:
    drivers = data.animation_data.drivers if data and data.animation_data else ()
    return [fcurve for fcurve in drivers if DRIVER_MARK in fcurve.driver.variables]
