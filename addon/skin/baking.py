"""The muscles' part in a bake."""

import bpy

from ..bake.curves import Curve
from ..bake.installing import Changes
from ..bake.motion import Motion
from ..bake.muscles import equip, property_name
from ..bake.options import BakeOptions
from .channels import as_curves, flesh_values
from .ecorche import add_ecorche
from .fleshing import add_shapes, has_shapes, musculature_of


def bake_skin(
    changes: Changes, armature: bpy.types.Object, motion: Motion, options: BakeOptions
) -> tuple[list[Curve], list[str], list[str]]:
    """Equips the rig. Returns the curves that the action needs beside the activations, then notes and warnings."""
    notes = []
    if options.muscles == "none":
        still = "The skin's muscle shapes stay still in this action; bake with Muscles set to Skin to move them"
        return [], [still] * has_shapes(armature), []
    reference = armature.override_library and armature.override_library.reference
    if reference and any(property_name(muscle.name) not in reference for muscle in motion.creature.muscles):
        notes = ["Blender does not save new properties on a library override; bake muscles once in the rig's own file"]
    equip(changes, armature, motion.creature.muscles)
    if options.muscles == "meshes":
        add_ecorche(changes, armature, musculature_of(armature, motion.creature))
    if options.muscles != "skin":
        return [], notes, []
    muscles = musculature_of(armature, motion.creature)
    count, faults = add_shapes(changes, armature, muscles)
    values = flesh_values(muscles, motion.moves, motion.activations, motion.rate, options.loop)
    notes.append(f"The skin has {count} muscle shapes")
    return as_curves(values, options.loop, bool(options.tolerance)), notes, faults
