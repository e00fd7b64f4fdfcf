"""The animation that a rig had before the bake, which the new action must neither suffer from nor spoil."""

from collections.abc import Iterable, Iterator

import bpy

from ..rig.actions import bone_in_path
from ..settings.marks import HOME, KEEPER
from .actions import fcurves_of, playing_fcurves, value_range
from .curves import Channel, Curve
from .wiring import is_transform


class History:
    def __init__(self, armature: bpy.types.Object) -> None:
        used = [user.action for user in action_users(armature) if user.action]
        self.kept: dict[Channel, float] = {}  # by earlier bakes' keepers
        self.keyed: dict[Channel, list[bpy.types.FCurve]] = {}  # by actions that were made for this rig
        self._by_all: set[Channel] | None = None
        names = set(armature.pose.bones.keys())
        bone_in: dict[str, str | None] = {}
        for action in bpy.data.actions:
            channels = [((fcurve.data_path, fcurve.array_index), fcurve) for fcurve in fcurves_of(action)]
            if KEEPER in action:
                self.kept |= {channel: fcurve.evaluate(0) for channel, fcurve in channels if action in used}
                continue
            bone_in |= {path: bone_in_path(path) for (path, _), _ in channels if path not in bone_in}
            bones = {bone_in[path] for (path, _), _ in channels} - {None}
            if action in used or len(bones & names) > len(bones) / 2:
                for channel, fcurve in channels:
                    self.keyed.setdefault(channel, []).append(fcurve)
                own = {channel for channel, _ in channels}
                self._by_all = own if self._by_all is None else self._by_all & own
        # A keeper's track cannot be put lower than second, and must not change what a live strip gives.
        tracks = armature.animation_data.nla_tracks if armature.animation_data else ()
        strips = _strips(track for index, track in enumerate(tracks) if index == 0 or not track.mute)
        strips = (strip for strip in strips if not strip.mute)
        self._by_strips = {(each.data_path, each.array_index) for strip in strips for each in playing_fcurves(strip)}
        # Where the object stood before a bake that is playing now made it travel.
        self.home: dict[Channel, float] = {
            (path, index): value
            for action in reversed(used)
            if HOME in action and _plays(armature, action)
            for path, values in action[HOME].items()
            for index, value in enumerate(values)
        }

    def left_by_bake(self, channel: Channel) -> bool:
        """Whether an older action could be left with the bake's value in this channel."""
        return self._by_all is not None and channel not in self.kept and channel not in self._by_all

    def needs_keeping(self, channel: Channel) -> bool:
        """Whether a keeper would put this channel back, for an older action or for none."""
        return channel not in self.kept and channel not in self._by_strips and channel not in (self._by_all or ())

    def own_values(self) -> dict[Channel, float]:
        """The rig's own place, switches and influences, whatever an earlier bake has made of them."""
        return self.home | {channel: value for channel, value in self.kept.items() if not is_transform(channel[0])}

    def disturbs(self, curve: Curve) -> bool:
        """Whether other animation may leave this channel away from its rest value."""
        values = (value for fcurve in self.keyed.get(curve.channel, ()) for value in value_range(fcurve))
        kept = curve.channel in self.kept and not curve.at_rest(self.kept[curve.channel])
        return kept or not all(curve.at_rest(value) for value in values)


def action_users(armature: bpy.types.Object) -> Iterator[bpy.types.AnimData | bpy.types.NlaStrip]:
    if armature.animation_data:
        yield armature.animation_data
        yield from _strips(armature.animation_data.nla_tracks)


def playing_users(armature: bpy.types.Object) -> Iterator[bpy.types.AnimData | bpy.types.NlaStrip]:
    """Those of the `action_users` that are not muted, or hidden by a soloed track."""
    if data := armature.animation_data:
        tracks = list(data.nla_tracks) if data.use_nla else []
        soloed = [track for track in tracks if track.is_solo]
        yield from () if soloed else (data,)
        yield from (strip for strip in _strips(soloed or [t for t in tracks if not t.mute]) if not strip.mute)


def _plays(armature: bpy.types.Object, action: bpy.types.Action) -> bool:
    data = armature.animation_data
    strips = _strips(track for track in data.nla_tracks if data.use_nla and not track.mute)
    return action == data.action or any(strip.action == action and not strip.mute for strip in strips)


def _strips(holders: Iterable[bpy.types.NlaTrack | bpy.types.NlaStrip]) -> Iterator[bpy.types.NlaStrip]:
    for holder in holders:
        yield from holder.strips
        yield from _strips(holder.strips)


def active_fcurves(armature: bpy.types.Object) -> list[bpy.types.FCurve]:
    return list(playing_fcurves(armature.animation_data)) if armature.animation_data else []
