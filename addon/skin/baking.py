"""The skin's part in a bake."""

import bpy

from ..bake.curves import Curve
from ..bake.installing import Changes
from ..bake.motion import Motion
from ..bake.options import BakeOptions
from .channels import as_curves, flesh_values
from .fleshing import add_shapes, has_shapes, musculature_of


def bake_skin(
    changes: Changes, armature: bpy.types.Object, motion: Motion, options: BakeOptions
) -> tuple[list[Curve], list[str], list[str]]:
    """Adds the shapes. Returns the curves that the action needs beside the activations, then notes and warnings."""
    if options.muscles != "skin":
        unkeyed = "The skin's muscle shapes stay still in this action; bake with Muscles set to Skin to move them"
        return [], [unkeyed] * (options.muscles == "none" and has_shapes(armature)), []
    muscles = musculature_of(armature, motion.creature)
    count, faults = add_shapes(changes, armature, muscles)
    values = flesh_values(muscles, motion.moves, motion.activations, motion.rate, options.loop)
    return as_curves(values, options.loop, bool(options.tolerance)), [f"The skin has {count} muscle shapes"], faults
