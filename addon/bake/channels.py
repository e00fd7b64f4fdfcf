"""Which channels the new action holds, beside those that move, and which are kept for the older actions."""

import bpy
import numpy as np

from ..rig.actions import bone_in_path
from . import muscles
from .actions import fcurves_of, present_value
from .curves import TRANSFORM_PROPERTIES, Curve, constant
from .history import History, active_fcurves
from .options import BakeOptions
from .scheme import Rig
from .wiring import is_transform


def needed(armature: bpy.types.Object, curves: list[Curve], history: History) -> list[Curve]:
    """A channel at rest needs a key only if the pose or another action has it elsewhere. Quaternions stay whole."""

    def matters(curve: Curve) -> bool:
        if curve.moves or not curve.at_rest(curve.values[0]):
            return True
        return not curve.at_rest(present_value(armature, curve.channel)) or history.disturbs(curve)

    def group(curve: Curve) -> tuple[str, int]:
        return (curve.path, 0) if curve.path.endswith(("quaternion", "axis_angle")) else curve.channel

    groups = {group(curve) for curve in curves if matters(curve)}
    return [curve for curve in curves if group(curve) in groups]


def pinned_settings(rig: Rig, curves: list[Curve], history: History, onto: str) -> list[Curve]:
    """The switches and influences that the bake counts on, so that no other action can leave them wrong."""
    switches = [switch.path for switch in rig.wiring.switches if onto == "controls" and switch.two_way]
    others = {switch.path for switch in rig.wiring.switches}
    links = tuple(link.path + "." for link in rig.wiring.links)
    wanted = [(path, 0) for path in switches]
    wanted += [(path, i) for path, i in history.keyed if path in others or path.startswith(links)]
    taken = {curve.channel for curve in curves}
    pinned = []
    for path, index in dict.fromkeys(wanted):
        if (path, index) not in taken and (path in switches or (path, index) not in history.kept):
            try:
                value = present_value(rig.stand_in.object, (path, index))
            except (ValueError, TypeError, IndexError):  # an old action keys something that is gone
                continue
            pinned.append(constant(path, value, bone_in_path(path) or "", index))
    return pinned


def carried_over(
    armature: bpy.types.Object, curves: list[Curve], claimed: set[str], options: BakeOptions
) -> list[bpy.types.FCurve]:
    """What the active action does to everything that the take leaves alone, such as fingers and the face."""
    taken = {curve.channel for curve in curves}

    def replaced(path: str) -> bool:
        bone = bone_in_path(path)
        if bone is None:
            return muscles.is_activation(path) or (is_transform(path) and options.bones is None)
        return bone in claimed and not path.endswith('"]')  # its custom properties are the artist's

    fcurves = active_fcurves(armature)
    return [
        each for each in fcurves if (each.data_path, each.array_index) not in taken and not replaced(each.data_path)
    ]


def looped(fcurve: bpy.types.FCurve, frames: range) -> Curve | None:
    """A bone's own keys over these frames, with their drift taken out so that they close. None if they are still."""
    bone = bone_in_path(fcurve.data_path)
    if fcurve.mute or not bone or not fcurve.data_path.endswith(TRANSFORM_PROPERTIES):
        return None
    values = np.array([fcurve.evaluate(frame) for frame in frames])
    if not np.ptp(values):
        return None
    drift = (values[-1] - values[0]) * np.linspace(0, 1, len(values))
    return Curve(fcurve.data_path, fcurve.array_index, values - drift, bone)


def values_to_keep(armature: bpy.types.Object, curves: list[Curve], history: History, plain: bool) -> list[Curve]:
    """What the bake changes and an older action may not put back, at the values that it had: any setting, and if
    there are older actions the pose and the object's place too, since their author never thought of keying it all."""
    playing = {(each.data_path, each.array_index) for each in active_fcurves(armature)}
    values = []
    for curve in curves:
        value = present_value(armature, curve.channel)
        if curve.rest is not None and (not curve.bone or (plain and curve.channel in playing)):
            value = curve.rest  # the present one is only what last played
        changed = curve.moves or abs(curve.values[0] - value) > 1e-6
        if is_transform(curve.path):
            wanted = history.left_by_bake(curve.channel) and (changed or not curve.at_rest(value))
        else:
            wanted = changed and history.needs_keeping(curve.channel)
        if wanted:
            values.append(curve.with_values(np.array([value])))
    return values


def reset_is_enough(action: bpy.types.Action, values: list[Curve]) -> bool:
    """Whether putting every channel of the action at its default would keep these values, and harm nothing."""
    paths = {fcurve.data_path for fcurve in fcurves_of(action)}
    harmless = all((bone_in_path(path) and is_transform(path)) or muscles.is_activation(path) for path in paths)
    return harmless and all(curve.at_rest(curve.values[0]) for curve in values)
