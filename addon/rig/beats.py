"""The curves and the objects that a shot's beats name, in creature space. No frame of the scene is evaluated."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np

from ...solver.errors import ThewError, matching
from ...solver.mechanics.posing import Array
from ...training.performing.beats.script import Beat, Script, blaming, check_beats
from ..anatomy.geometry import transformed
from .curves import curve_points
from .places import places_of

_OBJECT_KEYS = ("along", "to", "over", "look_at")


def read_script(beats: Sequence[Beat], scene: bpy.types.Scene, from_world: Array, frames: range) -> Script:
    """With each name spelled as its object is."""
    check_beats(tuple(beats))
    objects, spelled = {obj.name: obj for obj in scene.objects}, []
    places, curves = dict[str, Array](), dict[str, Array]()
    for index, beat in enumerate(beats):
        with blaming(index, beat):
            names = {key: matching("object", getattr(beat, key), objects) for key in _OBJECT_KEYS if getattr(beat, key)}
            for key, name in names.items():
                if key == "along":
                    found = curves[name] = curve_points(objects[name], from_world, 3)
                else:
                    found = transformed(from_world, places_of(objects[name], frames))
                    found = places[name] = found if np.ptp(found, axis=0).any() else found[:1]
                if not (len(found) and np.isfinite(found).all()):
                    raise ThewError(f'"{name}" has no place that can be read')
        spelled.append(replace(beat, **names))  # type: ignore[arg-type]
    return Script(tuple(spelled), frames[0], places, curves)
