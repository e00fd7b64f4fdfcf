"""Muscle activations as keyed properties of the rig."""

import zlib
from collections.abc import Sequence

import bpy
import numpy as np

from ...solver.body.creature import Muscle
from .curves import Curve
from .installing import Changes
from .motion import Motion
from .options import BakeOptions
from .reduction import thinned

PREFIX = "muscle "
ACTIVATION_TOLERANCE = 0.02
_LONGEST_NAME = 63  # bytes, in Blender


def property_name(muscle: str) -> str:
    name = (PREFIX + muscle).encode()
    if len(name) > _LONGEST_NAME:
        name = name[: _LONGEST_NAME - 9] + b" %08x" % zlib.crc32(name)
    return name.decode(errors="ignore")


def is_activation(path: str) -> bool:
    return path.startswith(f'["{PREFIX}')


def activation_curves(motion: Motion, options: BakeOptions) -> list[Curve]:
    if options.muscles == "none":
        return []
    curves = []
    for muscle, values in zip(motion.creature.muscles, motion.activations.T, strict=True):
        curve = Curve(
            path_of(property_name(muscle.name)), 0, values if np.ptp(values) > 1e-4 else values[:1], "Muscles"
        )
        curves.append(
            thinned(curve, ACTIVATION_TOLERANCE, options.loop) if options.tolerance and curve.moves else curve
        )
    return curves


def equip(changes: Changes, armature: bpy.types.Object, muscles: Sequence[Muscle]) -> None:
    """Add the properties that the rig does not have yet."""
    for muscle in muscles:
        add_property(changes, armature, property_name(muscle.name), 0.0, "How hard this muscle works")


def add_property(changes: Changes, armature: bpy.types.Object, name: str, least: float, description: str) -> None:
    if name not in armature:
        armature[name] = 0.0
        changes.callback(armature.pop, name)
        armature.id_properties_ui(name).update(min=least, max=1.0, description=description)
        armature.property_overridable_library_set(path_of(name), True)
        armature.update_tag()


def path_of(name: str) -> str:
    return f'["{bpy.utils.escape_identifier(name)}"]'
