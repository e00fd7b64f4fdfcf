"""Putting a finished bake on the artist's rig: all of it or, if anything fails, none of it."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import bpy

from ..settings.marks import KEEPER, KEEPER_VERSION
from .actions import ActionWriter, assign, playing_fcurves, slot_of
from .curves import Curve

KEEPER_NAME = "Before Thew"


class Changes(ExitStack):
    """Each change leaves word of how to take it back. `pop_all` makes them final."""

    def set(self, owner: Any, name: str, value: Any) -> bool:
        before = getattr(owner, name)
        if before != value:
            setattr(owner, name, value)
            self.callback(setattr, owner, name, before)
        return before != value

    def new_action(self, name: str, armature: bpy.types.Object) -> ActionWriter:
        writer = ActionWriter(name, armature.name)
        self.callback(bpy.data.actions.remove, writer.action)
        return writer

    def animation_data(self, obj: bpy.types.Object) -> bpy.types.AnimData:
        if obj.animation_data is None:
            obj.animation_data_create()
            self.callback(obj.animation_data_clear)
        return obj.animation_data

    def activate(self, data: bpy.types.AnimData, action: bpy.types.Action | None) -> None:
        if data.action and data.action.users == 1 and not data.action.library:
            self.set(data.action, "use_fake_user", True)  # or saving the file would drop it
        self.callback(assign, data, data.action, slot_of(data))
        assign(data, action)

    def new_strip(
        self, data: bpy.types.AnimData, action: bpy.types.Action, slot: Any = None, low: bool = False
    ) -> bpy.types.NlaStrip:
        """At the action's own frames, on a new track: the top one, or as low as Blender lets a script put it."""
        track = data.nla_tracks.new(prev=data.nla_tracks[0] if low and data.nla_tracks else None)
        self.callback(data.nla_tracks.remove, track)
        track.name = action.name
        strip = track.strips.new(action.name, int(action.frame_range[0]), action)
        assign(strip, action, slot)
        strip.frame_start_ui = strip.action_frame_start
        return strip


def let_play(changes: Changes, armature: bpy.types.Object) -> list[str]:
    """Undo whatever would keep a new action from being seen, and say so."""
    data = changes.animation_data(armature)
    notes = []
    if changes.set(armature.data, "pose_position", "POSE"):
        notes.append("The armature was in Rest Position and is now in Pose Position")
    for track in data.nla_tracks:
        if changes.set(track, "is_solo", False):
            notes.append(f'The NLA track "{track.name}" is no longer soloed, since it hid everything else')
    return notes


def keep_values(changes: Changes, armature: bpy.types.Object, values: Sequence[Curve]) -> list[str]:
    """Blender leaves a channel at whatever last played on it, so an older action would play with the bake's switches
    and tweaks. A strip beneath every active action puts them back."""
    if not values:
        return []
    writer = changes.new_action(KEEPER_NAME, armature)
    writer.action[KEEPER] = KEEPER_VERSION
    for curve in values:
        writer.write(curve, 0)
    changes.new_strip(changes.animation_data(armature), writer.action, low=True).extrapolation = "HOLD"
    return [f'The NLA track "{writer.action.name}" lets older actions play as before']


def keep_at_rest(changes: Changes, armature: bpy.types.Object, action: bpy.types.Action) -> list[str]:
    """Blender resets the channels of every strip, even a muted one, unless something keys them. That takes no
    action of its own, which exporters would find."""
    strip = changes.new_strip(changes.animation_data(armature), action, low=True)
    strip.mute = True
    return [f'The muted NLA strip "{strip.name}" lets older actions play as before']


def as_active_action(changes: Changes, armature: bpy.types.Object, action: bpy.types.Action) -> None:
    data = changes.animation_data(armature)
    changes.activate(data, action)
    play_plainly(changes, data)


def play_plainly(changes: Changes, data: bpy.types.AnimData) -> None:
    for name, value in (("action_blend_type", "REPLACE"), ("action_influence", 1.0), ("action_extrapolation", "HOLD")):
        changes.set(data, name, value)


def as_strip(
    changes: Changes, armature: bpy.types.Object, action: bpy.types.Action, blend_frames: int, blend: str = "REPLACE"
) -> list[str]:
    data = changes.animation_data(armature)
    notes = ["The NLA was turned off and is now on"] * changes.set(data, "use_nla", True)
    if data.action:  # it would play over every strip
        notes.append(f'The action "{data.action.name}" was pushed down to the track beneath the strip')
        _push_down(changes, data, action.frame_range)
    strip = changes.new_strip(data, action)
    strip.extrapolation, strip.blend_type = "NOTHING", blend
    strip.blend_in = strip.blend_out = min(blend_frames, (strip.frame_end - strip.frame_start) / 2)
    return notes


def _push_down(changes: Changes, data: bpy.types.AnimData, needed: Sequence[float]) -> None:
    """An active action plays past its range, as a cycle does, but a strip stops there. So the strip is made longer."""
    scene, fcurves = bpy.context.scene, list(playing_fcurves(data))
    strip = changes.new_strip(data, data.action, slot_of(data))
    strip.blend_type, strip.extrapolation = data.action_blend_type, data.action_extrapolation
    if strip.extrapolation == "HOLD":
        frames = [*data.action.frame_range, *(frame for fcurve in fcurves for frame in fcurve.range())]
        if any(len(fcurve.modifiers) or fcurve.extrapolation != "CONSTANT" for fcurve in fcurves):
            frames += [*needed, scene.frame_start, scene.frame_end]
        if (min(frames), max(frames)) != tuple(data.action.frame_range):
            strip.use_sync_length = False
            strip.action_frame_start, strip.action_frame_end = min(frames), max(frames)
            strip.frame_start_ui = strip.action_frame_start
    if data.action_influence < 1:
        strip.use_animated_influence = True
        strip.influence = data.action_influence
        strip.keyframe_insert("influence", frame=strip.frame_start)
    changes.activate(data, None)
