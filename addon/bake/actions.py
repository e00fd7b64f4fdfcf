"""Reading and writing actions, with and without the slots that Blender 4.4 brought."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
import numpy as np

from ...solver.mechanics.posing import Array
from .curves import Channel, Curve, slopes_of

_CONSTANT, _BEZIER = 0, 2  # the numbers behind Blender's names, for setting keys in bulk
_FREE, _ALIGNED = 0, 3
_EXTREME, _BREAKDOWN = 1, 2
_KEY_VECTORS = ("co", "handle_left", "handle_right")
_KEY_CHOICES = ("interpolation", "easing", "type", "handle_left_type", "handle_right_type")
_KEY_NUMBERS = ("amplitude", "back", "period")


class ActionWriter:
    """A new, empty action for one object."""

    def __init__(self, name: str, owner: str) -> None:
        self.action = bpy.data.actions.new(name)
        self._channels = self.action
        if hasattr(self.action, "slots"):
            slot = self.action.slots.new("OBJECT", owner)
            strip = self.action.layers.new("Layer").strips.new(type="KEYFRAME")
            self._channels = strip.channelbags.new(slot)
        else:
            self.action.id_root = "OBJECT"

    @classmethod
    def adding_to(cls, action: bpy.types.Action, slot: Any) -> "ActionWriter":
        """For new curves in an action that has some."""
        writer = cls.__new__(cls)
        writer.action = action
        writer._channels = next(bag for bag in _channelbags(action) if bag.slot == slot) if slot else action
        return writer

    @property
    def fcurves(self) -> Any:
        return self._channels.fcurves

    def write(self, curve: Curve, first_frame: int, loop: bool = False) -> None:
        fcurve = self._new(curve.channel, curve.bone)
        frames = curve.key_frames
        points = np.c_[frames + first_frame, curve.values[frames]]
        keys = fcurve.keyframe_points
        keys.add(len(frames))
        _set(keys, "co", points)
        values = np.unwrap(curve.values) if curve.wraps else curve.values
        slopes = slopes_of(values, loop)[frames] if curve.slopes is None else curve.slopes
        # Handles a third of the way to the next key make each span the cubic that key reduction reckoned with.
        spans = np.diff(frames) if curve.moves else np.ones(1)
        thirds = np.r_[spans[-1], spans, spans[0]][:, None] / 3
        arrivals, ones = slopes if curve.arrivals is None else curve.arrivals, np.ones(len(frames))
        _set(keys, "handle_left", points - np.c_[ones, arrivals] * thirds[: len(frames)])
        _set(keys, "handle_right", points + np.c_[ones, slopes] * thirds[1 : len(frames) + 1])
        if not curve.moves:
            return
        for side in ("handle_left_type", "handle_right_type"):
            keys.foreach_set(side, np.where(arrivals == slopes, _ALIGNED, _FREE).astype(np.int32))
        if curve.extremes is not None:
            keys.foreach_set("type", np.where(curve.extremes, _EXTREME, _BREAKDOWN).astype(np.int32))
        if curve.wraps:
            jumps = np.r_[abs(np.diff(points[:, 1])) > np.pi, False]
            keys.foreach_set("interpolation", np.where(jumps, _CONSTANT, _BEZIER).astype(np.int32))
        if loop:
            travels = "quaternion" not in curve.path and abs(values[-1] - values[0]) * curve.lever > 1e-3
            cycles = fcurve.modifiers.new("CYCLES")
            cycles.mode_before = cycles.mode_after = "REPEAT_OFFSET" if travels else "REPEAT"
        if curve.on_twos:
            stepped = fcurve.modifiers.new("STEPPED")
            stepped.frame_step, stepped.frame_offset = 2, first_frame

    def sketch(self, curve: Curve) -> None:
        """A quick curve from frame zero that is right on whole frames only."""
        keys = self._new(curve.channel, "").keyframe_points
        keys.add(len(curve.values))
        _set(keys, "co", np.c_[np.arange(len(curve.values)), curve.values])

    def copy(self, source: bpy.types.FCurve) -> None:
        fcurve = self._new((source.data_path, source.array_index), source.group.name if source.group else "")
        for name in ("extrapolation", "auto_smoothing", "mute", "lock", "hide", "color_mode", "color"):
            setattr(fcurve, name, getattr(source, name))
        if len(source.sampled_points):
            fcurve.keyframe_points.add(len(source.sampled_points))
            _set(fcurve.keyframe_points, "co", _get(source.sampled_points, "co", 2, np.float32))
            fcurve.update()
        else:
            fcurve.keyframe_points.add(len(source.keyframe_points))
            for names, width, kind in (
                (_KEY_CHOICES, 1, np.int32),
                (_KEY_NUMBERS, 1, np.float32),
                (_KEY_VECTORS, 2, np.float32),
            ):
                for name in names:
                    fcurve.keyframe_points.foreach_set(name, _get(source.keyframe_points, name, width, kind))
        for modifier in source.modifiers:
            twin = fcurve.modifiers.new(modifier.type)
            copy_settings(modifier, twin)
            for point in getattr(modifier, "control_points", ()):
                copy_settings(point, twin.control_points.add(point.frame))

    def _new(self, channel: Channel, group: str) -> bpy.types.FCurve:
        fcurve = self._channels.fcurves.new(channel[0], index=channel[1])
        if group:
            groups = self._channels.groups
            fcurve.group = groups.get(group) or groups.new(group)
        return fcurve


def assign(user: bpy.types.AnimData | bpy.types.NlaStrip, action: bpy.types.Action | None, slot: Any = None) -> None:
    """Make the action play there, through its first slot unless another is given."""
    user.action = action
    if action is not None and len(getattr(action, "slots", ())):
        user.action_slot = slot or action.slots[0]


def slot_of(user: bpy.types.AnimData | bpy.types.NlaStrip) -> Any:
    return getattr(user, "action_slot", None)


def fcurves_of(action: bpy.types.Action) -> Iterator[bpy.types.FCurve]:
    """Those of every slot."""
    if not hasattr(action, "slots"):
        return iter(action.fcurves)
    return (fcurve for bag in _channelbags(action) for fcurve in bag.fcurves)


def playing_fcurves(user: bpy.types.AnimData | bpy.types.NlaStrip) -> Iterator[bpy.types.FCurve]:
    if user.action is None:
        return iter(())
    if not hasattr(user.action, "slots"):
        return iter(user.action.fcurves)
    return (fcurve for bag in _channelbags(user.action) if bag.slot == user.action_slot for fcurve in bag.fcurves)


def remove_fcurve(action: bpy.types.Action, fcurve: bpy.types.FCurve) -> None:
    holders = _channelbags(action) if hasattr(action, "slots") else [action]
    next(each for each in holders if fcurve in each.fcurves[:]).fcurves.remove(fcurve)


def value_range(fcurve: bpy.types.FCurve) -> tuple[float, float]:
    values = _get(fcurve.keyframe_points, "co", 2, np.float32)[1::2]
    if len(fcurve.modifiers) or not len(values):
        return -np.inf, np.inf
    return float(values.min()), float(values.max())


def transform_keys(fcurve: bpy.types.FCurve, factor: tuple[float, float], shift: tuple[float, float]) -> None:
    """Each pair is for the frame and the value."""
    for name in _KEY_VECTORS:
        _set(
            fcurve.keyframe_points,
            name,
            _get(fcurve.keyframe_points, name, 2, np.float32).reshape(-1, 2) * factor + shift,
        )


def present_value(obj: bpy.types.Object, channel: Channel) -> float:
    value = obj.path_resolve(channel[0])
    return float(value[channel[1]] if hasattr(value, "__len__") else value)


def set_value(obj: bpy.types.Object, channel: Channel, value: float) -> None:
    path, index = channel
    present = obj.path_resolve(path)
    if hasattr(present, "__len__"):
        present[index] = value
    elif path.endswith('"]'):
        owner, _, name = path[:-2].rpartition('["')
        (obj.path_resolve(owner) if owner else obj)[bpy.utils.unescape_identifier(name)] = type(present)(value)
    else:
        owner, _, name = path.rpartition(".")
        setattr(obj.path_resolve(owner) if owner else obj, name, type(present)(value))


def _channelbags(action: bpy.types.Action) -> Iterable[Any]:
    return (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)


def _set(keys: Any, name: str, values: Array) -> None:
    keys.foreach_set(name, np.ascontiguousarray(values, np.float32).ravel())


def _get(keys: Any, name: str, width: int, kind: type) -> Array:
    values: Array = np.empty(len(keys) * width, kind)
    keys.foreach_get(name, values)
    return values


def copy_settings(source: Any, target: Any) -> None:
    for setting in source.bl_rna.properties:
        if not setting.is_readonly and setting.identifier != "active":
            setattr(target, setting.identifier, getattr(source, setting.identifier))
