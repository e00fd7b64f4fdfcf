"""A bake as an additive layer: a strip that combines with what the rig plays, and holds only the difference.

Blender combines channel by channel. It multiplies quaternions and scales, and adds all else, counted from the
property's default. Where nothing beneath animates a channel, it starts from that default too.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import bpy
import numpy as np

from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array, unit
from ..rig.actions import bone_in_path
from ..rig.scratch import Scratch
from ..settings.marks import LAYER
from . import installing
from .actions import playing_fcurves, present_value, slot_of
from .curves import STILL, TRANSFORM_PROPERTIES, Channel, Curve, played
from .history import action_users, playing_users
from .installing import Changes
from .steps import Steps
from .wiring import bone_path, is_transform

_ROUNDING = 1e-5  # in a channel that is no transform


@dataclass(frozen=True)
class Beneath:
    """What the rig plays without the layer, on each of the bake's frames."""

    armature: bpy.types.Object
    places: Array  # (frames, 4, 4): the object's, in the world
    poses: dict[str, Array]  # (frames, 4, 4) for some bones, in the armature's space
    animated: dict[Channel, Array]

    def values(self, channel: Channel) -> Array:
        if channel in self.animated:
            return self.animated[channel].astype(float)
        try:
            return np.full(len(self.places), present_value(self.armature, channel))
        except ValueError:  # a muscle's property, which the bake is about to add
            return np.zeros(len(self.places))

    def differences(self, curves: list[Curve]) -> list[Curve]:
        """The layer's curves, for these of the whole motion. A property's channels must be all there, and in order."""
        return list(self._by_property(curves, self._difference))

    def totals(self, curves: list[Curve]) -> list[Curve]:
        """The reverse: what the rig plays with these curves in the layer."""
        return list(self._by_property(curves, _combined))

    def over(self, curves: list[Curve]) -> list[Curve]:
        """The layer's curves for the muscles' properties. Those that nothing beneath works keep their few keys."""
        return [self.differences([curve])[0] if self.values(curve.channel).any() else curve for curve in curves]

    def changing(self, curves: list[Curve]) -> list[Curve]:
        """Those of the layer's curves that do anything."""
        paths = {curve.path for curve in curves if curve.moves or curve.values[0] != self.default(curve)}
        return [curve for curve in curves if curve.path in paths]

    def default(self, curve: Curve) -> float:
        if curve.rest is not None:
            return 0.0 if curve.path.endswith("axis_angle") else curve.rest  # the NLA counts those from all zeros
        custom = curve.path.endswith('"]')
        path, _, name = curve.path.removesuffix('"]').rpartition('["' if custom else ".")
        owner = self.armature.path_resolve(path) if path else self.armature
        if not custom:
            return float(owner.bl_rna.properties[name].default)
        name = bpy.utils.unescape_identifier(name)
        return float(owner.id_properties_ui(name).as_dict().get("default", 0)) if name in owner else 0.0

    def _by_property(self, curves: list[Curve], change: Callable[[str, Array, Array, Array], Array]) -> Iterator[Curve]:
        for path, group in groupby(curves, lambda curve: curve.path):
            own = list(group)
            given = np.array([np.broadcast_to(played(curve), len(self.places)) for curve in own]).T
            lower = np.array([self.values(curve.channel) for curve in own]).T
            defaults = np.array([self.default(curve) for curve in own])
            for curve, values, default in zip(own, change(path, given, lower, defaults).T, defaults, strict=True):
                least = STILL / curve.lever if curve.lever else _ROUNDING
                if np.ptp(values) < least:
                    values = np.array([default if abs(values[0] - default) < least else values[0]])
                yield curve.with_values(values)

    def _difference(self, path: str, total: Array, lower: Array, defaults: Array) -> Array:
        """Of the ways to write a rotation, it takes the nearest to the one beneath, so that it fades the short way."""
        if not is_transform(path):
            return total - lower + defaults
        if path.endswith("quaternion"):
            return rotations.continuous(rotations.product(rotations.inverse(unit(lower)), unit(total)))
        if path.endswith("scale"):
            return np.divide(total, lower, out=np.ones_like(total), where=lower != 0)
        if path.endswith("euler"):
            middle = "XYZ".index(self.armature.pose.bones[bone_in_path(path)].rotation_mode[1])
            ways = [np.unwrap(each - lower, axis=0) for each in (total, np.pi + total * (1 - 2 * np.eye(3)[middle]))]
            ways = [each - 2 * np.pi * np.round(np.median(each, axis=0) / (2 * np.pi)) for each in ways]
        else:
            ways = [total - lower, *([-total - lower] if path.endswith("axis_angle") else [])]
        return min(ways, key=lambda each: float(abs(each).sum())) + defaults


def _combined(path: str, layer: Array, lower: Array, defaults: Array) -> Array:
    if is_transform(path) and path.endswith("quaternion"):
        return rotations.product(unit(lower), unit(layer))
    return lower * layer if is_transform(path) and path.endswith("scale") else lower + layer - defaults


def sample_beneath(armature: bpy.types.Object, frames: range, bones: Iterable[str], replacing: bool) -> Steps[Beneath]:
    """With `replacing`, it leaves out the earlier layers that one on these frames takes the place of."""
    keyed = {(each.data_path, each.array_index) for user in action_users(armature) for each in playing_fcurves(user)}
    names, rows = armature.pose.bones.keys(), {name: armature.pose.bones.find(name) for name in bones}
    columns: dict[str, dict[Channel, int]] = {}  # bones' transforms are read in bulk
    widths = {name: len(getattr(armature, name)) for name in TRANSFORM_PROPERTIES}
    for name, width in widths.items():
        every = ((f"{bone_path(bone)}.{name}", index) for bone in names for index in range(width))
        columns[name] = {channel: column for column, channel in enumerate(every) if channel in keyed}
    others = [each for each in keyed if not is_transform(each[0]) and _is_number(armature, each)]
    bulk = [channel for own in columns.values() for channel in own]
    values = np.empty((len(frames), len(bulk) + len(others)), np.float32)
    places, poses = np.empty((len(frames), 4, 4)), np.empty((len(frames), len(rows), 4, 4))
    with Scratch() as scratch:
        copy = scratch.copy(armature)
        for strip in _replaced(copy, frames) if replacing else ():
            strip.mute = True
        for row, frame in enumerate(frames):
            scratch.go_to(frame)
            evaluated = copy.evaluated_get(scratch.graph)
            read = [_of_all(evaluated, name, widths[name])[list(own.values())] for name, own in columns.items()]
            values[row] = np.concatenate([*read, [present_value(evaluated, channel) for channel in others]])
            places[row] = evaluated.matrix_world
            poses[row] = _of_all(evaluated, "matrix", 16).reshape(-1, 4, 4)[list(rows.values())].swapaxes(1, 2)
            if row % 8 == 0:
                yield row / len(frames)
    animated = dict(zip(bulk + others, values.T, strict=True))
    return Beneath(armature, places, dict(zip(rows, poses.swapaxes(0, 1), strict=True)), animated)


def _of_all(armature: bpy.types.Object, name: str, width: int) -> Array:
    values = np.empty(len(armature.pose.bones) * width, np.float32)
    armature.pose.bones.foreach_get(name, values)
    return values


def _is_number(armature: bpy.types.Object, channel: Channel) -> bool:
    try:
        present_value(armature, channel)
    except (ValueError, TypeError, IndexError):  # an old action keys something that is gone
        return False
    return True


def _replaced(armature: bpy.types.Object, frames: range) -> Iterator[bpy.types.NlaStrip]:
    """A new layer is a difference from all beneath it, so on top of an earlier one it would fade to that one."""
    playing = list(playing_users(armature))
    for track in armature.animation_data.nla_tracks if armature.animation_data else ():
        layers = [strip for strip in track.strips if strip in playing and strip.action and LAYER in strip.action]
        yield from (strip for strip in layers if frames[0] <= strip.frame_start and strip.frame_end <= frames[-1])


def make_room(changes: Changes, armature: bpy.types.Object, frames: range, replacing: bool) -> list[str]:
    """Get ready for a strip on top of all, with what plays now left to play as it does."""
    data, notes = changes.animation_data(armature), []
    for strip in _replaced(armature, frames) if replacing else ():
        changes.set(strip, "mute", True)
        notes.append(f'The earlier layer "{strip.name}" is muted')
    soloed = any(track.is_solo for track in data.nla_tracks)
    for track in data.nla_tracks:
        if (not data.use_nla or (soloed and not track.is_solo)) and changes.set(track, "mute", True):
            notes.append(f'The NLA track "{track.name}" did not play, and is muted')
    if data.action and soloed and data.use_nla:
        notes.append(f'The action "{data.action.name}" did not play, and is no longer the active one')
        changes.activate(data, None)
    elif not (data.use_nla and data.nla_tracks):  # Blender reads these only beside other tracks
        installing.play_plainly(changes, data)
    if _is_pushed_down(armature):
        changes.activate(data, None)
    return notes


def _is_pushed_down(armature: bpy.types.Object) -> bool:
    """Whether the active action plays just the same on the top strip, as it does after an earlier layer."""
    data, *strips = list(playing_users(armature)) or [None]
    if not (strips and data == armature.animation_data and data.action and data.action == strips[-1].action):
        return False
    strip, (first, last) = strips[-1], data.action.curve_frame_range
    ways = {(data.action_blend_type, data.action_extrapolation), (strip.blend_type, strip.extrapolation)}
    faded = data.action_influence < 1 or strip.use_animated_influence or strip.blend_in or strip.blend_out
    retimed = (strip.frame_start, strip.frame_end) != (strip.action_frame_start, strip.action_frame_end)
    retimed = retimed or strip.use_reverse or strip.use_animated_time
    whole = strip.frame_start <= first and last <= strip.frame_end and slot_of(strip) == slot_of(data)
    return ways == {("REPLACE", "HOLD")} and whole and not (faded or retimed)


def install(
    changes: Changes, beneath: Beneath, action: bpy.types.Action, curves: list[Curve], blend_frames: int
) -> list[str]:
    armature = beneath.armature
    action[LAYER] = True
    fcurves = (each for user in playing_users(armature) for each in playing_fcurves(user) if not each.mute)
    live = {(each.data_path, each.array_index) for each in fcurves}
    # Without these, an unkeyed pose would be lost under the layer, and muting it would leave its last values behind.
    unkeyed = [curve.with_values(beneath.values(curve.channel)[:1]) for curve in curves if curve.channel not in live]
    if any(abs(curve.values[0] - beneath.default(curve)) > _ROUNDING for curve in unkeyed):
        notes = installing.keep_values(changes, armature, unkeyed)
    else:
        strips = (strip for track in armature.animation_data.nla_tracks if not track.mute for strip in track.strips)
        reset = {(each.data_path, each.array_index) for strip in strips for each in playing_fcurves(strip)}
        needed = any(curve.channel not in reset for curve in unkeyed)
        notes = installing.keep_at_rest(changes, armature, action) if needed else []
    notes += installing.as_strip(changes, armature, action, blend_frames, "COMBINE")
    return [f'It is a layer: mute the NLA track "{action.name}" to see your own keys', *notes]
