"""Blender blends strips number by number, so a rotation must be written the way that the animation beneath it is."""

from collections import defaultdict

import bpy
import numpy as np

from ...solver.mechanics.posing import Array
from ..rig.scratch import Scratch
from .actions import fcurves_of, transform_keys


def match_rotations(armature: bpy.types.Object, action: bpy.types.Action, first: int, last: int) -> None:
    """`action` is on the top strip, which has no influence yet on its first and last frames."""
    rotations: defaultdict[str, list[bpy.types.FCurve]] = defaultdict(list)
    for fcurve in fcurves_of(action):
        if fcurve.data_path.endswith(("rotation_quaternion", "rotation_euler")):
            rotations[fcurve.data_path].append(fcurve)
    with Scratch() as scratch:
        copy, beneath = scratch.copy(armature), {}
        for frame in (first, last):
            scratch.go_to(frame)
            evaluated = copy.evaluated_get(scratch.graph)
            beneath[frame] = {path: np.array(evaluated.path_resolve(path)) for path in rotations}
    for path, fcurves in rotations.items():
        for fcurve, (sign, shift) in zip(fcurves, _nearest(fcurves, first, beneath[first][path]), strict=True):
            transform_keys(fcurve, (1, sign), (0, shift))
        for fcurve, (sign, shift) in zip(fcurves, _nearest(fcurves, last, beneath[last][path]), strict=True):
            if (sign, shift) != (1, 0):
                _rewrite_from(fcurve, (first + last) / 2, last + 1, sign, shift)


def _nearest(fcurves: list[bpy.types.FCurve], frame: int, beneath: Array) -> list[tuple[float, float]]:
    """For each curve, the factor and the addition that give the same rotation in the numbers nearest to those."""
    own, other = np.array([(each.evaluate(frame), beneath[each.array_index]) for each in fcurves]).T
    if len(beneath) == 4:
        return [(-1 if own @ other < 0 else 1, 0)] * len(fcurves)
    return [(1, 2 * np.pi * turns) for turns in np.round((other - own) / (2 * np.pi))]


def _rewrite_from(fcurve: bpy.types.FCurve, start: float, end: float, sign: float, shift: float) -> None:
    """In mid-strip nothing is blended. Unlike a key, an envelope can change there in no time."""
    envelope = fcurve.modifiers.new("ENVELOPE")
    envelope.use_restricted_range, envelope.frame_start, envelope.frame_end = True, start, end
    envelope.control_points.add(start)
    # Assigning to a point runs an update in Blender that sometimes crashes it; this way runs none.
    envelope.control_points.foreach_set("min", [shift - sign])
    envelope.control_points.foreach_set("max", [shift + sign])
