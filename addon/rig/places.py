"""Where an object is from frame to frame. No frame of the scene is evaluated."""

import bpy
import numpy as np

from ...solver.mechanics.posing import Array
from ..anatomy.geometry import transformed
from ..bake.history import active_fcurves


def places_of(target: bpy.types.Object, frames: range) -> Array:
    """(frames, 3), in the scene. Only its own location keys are seen ahead."""
    curves = [
        each for each in active_fcurves(target) if each.data_path == "location" and not (each.mute or each.is_empty)
    ]
    if not curves:
        return np.tile(target.matrix_world.translation, (len(frames), 1))
    places = np.tile(target.location, (len(frames), 1)).astype(float)
    for curve in curves:
        places[:, curve.array_index] = [curve.evaluate(frame) for frame in frames]
    parent = target.parent.matrix_world @ target.matrix_parent_inverse if target.parent else np.eye(4)
    return transformed(np.array(parent), places + target.delta_location)
