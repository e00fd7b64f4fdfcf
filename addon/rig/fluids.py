"""The water and wind that a rig's World settings ask for."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...solver.fluid import DRY, Fluid
from ...solver.mechanics.posing import Array, unit
from .directions import direction_curves


def read_fluid(
    armature: bpy.types.Object, scene: bpy.types.Scene, from_world: Array, frames: Sequence[float], rate: float
) -> Fluid | None:
    """The first of the `frames` is time zero. None if there is neither, so that such a shot pays nothing for air."""
    settings, curves = armature.thew_direct, direction_curves(armature, scene)

    def values(name: str, axis: int = 0) -> Array:
        curve = curves.get((settings.path_from_id(name), axis))
        if curve and not (curve.mute or curve.is_empty):
            return np.array([curve.evaluate(frame) for frame in frames])
        return np.full(len(frames), np.ravel(getattr(settings, name))[axis], float)

    wet, turn = values("water") > 0.5, unit(from_world[:3, :3])
    current, wind = (np.transpose([values(name, i) for i in range(3)]) @ turn.T for name in ("current", "wind"))
    if not (wet.any() or current.any() or wind.any()):
        return None
    level = np.where(wet, from_world[2, 2] * values("water_level") + from_world[2, 3], DRY)
    return Fluid(level, current, wind, times=np.subtract(frames, frames[0]) / rate)
