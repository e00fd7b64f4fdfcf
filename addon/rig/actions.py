"""Finds a rig's actions and samples their poses, on a temporary copy so that the rig itself is never touched."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ...solver.errors import ThewError, unknown
from ...solver.mechanics.posing import Array
from ..anatomy.rig_data import RigData
from ..settings.marks import LAYER
from .scratch import Scratch

MOST_SAMPLED_ACTIONS = 10
SAMPLES_AN_ACTION = 10
MOST_BONE_SAMPLES = 30_000  # keeps a control rig of a thousand bones quick
AT_EASE = ("idle", "walk")  # words in the names of actions that show how it likes to stand
BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')
_POSE_PROPERTIES = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")


@dataclass(frozen=True)
class Playable:
    action: bpy.types.Action
    slot: Any  # None in a Blender without slots


def bone_in_path(path: str) -> str | None:
    match = BONE_PATH.match(path)
    return bpy.utils.unescape_identifier(match[1]) if match else None


def usable_actions(armature: bpy.types.Object) -> list[str]:
    """The names of the actions that key this rig's bones, in order. It reads the path of every curve."""
    return sorted(action.name for action in bpy.data.actions if is_usable(action, armature))


def is_usable(action: bpy.types.Action, armature: bpy.types.Object) -> bool:
    return _playable(action, armature) is not None


def find_action(armature: bpy.types.Object, name: str) -> Playable:
    """By its name in any letter case, with or without the "Armature|" that importers put before it."""
    actions = {action.name: action for action in bpy.data.actions}
    meant = [name] if name in actions else [each for each in actions if each.casefold() == name.casefold()]
    meant = meant or [each for each in actions if _short_name(each).casefold() == _short_name(name).casefold()]
    usable = [each for each in meant if _playable(actions[each], armature)]
    if len(usable) > 1:
        raise ThewError(f'"{name}" could be any of the actions {", ".join(usable)}; give its whole name')
    if found := usable and _playable(actions[usable[0]], armature):
        return found
    known = [_short_name(each) for each in usable_actions(armature)]
    if not meant and known and name:
        raise unknown("action", _short_name(name), known)
    choices = f"choose from {', '.join(known[:20])}" if known else f'the rig "{armature.name}" has no actions'
    if not meant:
        raise ThewError(
            f'there is no action "{name}": {choices}' if name else f"say which action to imitate: {choices}"
        )
    keyed = [curve for curves, _ in _slots(actions[meant[0]]) for curve in _keyed(curves)]
    foreign = sorted(
        {bone for curve in keyed if (bone := bone_in_path(curve.data_path))} - set(armature.data.bones.keys())
    )
    if foreign:
        fault = f'is for another rig: it keys bones that "{armature.name}" lacks, such as "{foreign[0]}"'
    else:
        fault = "keys no bones" if keyed else "is empty: it has no keys"
    raise ThewError(f'the action "{meant[0]}" {fault}; {choices}')


def clip_name(armature: bpy.types.Object, action: str) -> str:
    """The action's name without an importer's prefix, unless that is all that tells it from another."""
    namesakes = [each for each in bpy.data.actions if _short_name(each.name) == _short_name(action)]
    return action if sum(bool(_playable(each, armature)) for each in namesakes) > 1 else _short_name(action)


def _short_name(action: str) -> str:
    return action.rpartition("|")[2] or action


def read_poses(
    armature: bpy.types.Object,
    playable: Playable | None,
    frames: Array,
    bones: Iterable[str],
    place: Array | None = None,
) -> Array:
    """(frames, bones, 4, 4), with any motion of the object itself; with no action, of all that the rig plays.

    They are in the armature's space as it stands now, or at this `place` in the world.
    """
    with _proxy(armature, as_playing=playable is None) as proxy:
        poses, in_world = proxy.play(playable, frames, bones)
    places: Array = np.linalg.inv(np.array(armature.matrix_world) if place is None else place) @ in_world
    # An imported action may key the object at another size than it has now.
    size = abs(np.linalg.det(places[0, :3, :3])) ** (1 / 3)
    places[:, :3] /= size or 1.0
    return np.asarray(places[:, None] @ poses)


def sample_actions(armature: bpy.types.Object, rig: RigData) -> RigData:
    """The rig with a few poses from each of several actions, and from the one in which it is most at ease."""
    actions = sorted(bpy.data.actions, key=lambda action: action.name)
    found = [each for action in actions if (each := _playable(action, armature))]
    if not found:
        return rig
    most = max(1, min(MOST_SAMPLED_ACTIONS, MOST_BONE_SAMPLES // (SAMPLES_AN_ACTION * len(rig.bone_names))))
    with _proxy(armature, from_rest=True) as proxy:
        # The first frame of a capture is often a pose added for reference.
        shares = np.linspace(0, 1, SAMPLES_AN_ACTION + 1)[1:]

        def sampled(playables: list[Playable]) -> tuple[Array, ...]:
            frames = [np.interp(shares, (0, 1), each.action.frame_range) for each in playables]
            played = (proxy.play(*each, rig.bone_names)[0] for each in zip(playables, frames, strict=True))
            return tuple(poses for poses in played if np.isfinite(poses).all())

        action_poses, easy = sampled(found[:: -(-len(found) // most)]), sampled(_at_ease(found)[:1])
    return replace(rig, action_poses=action_poses, idle_poses=easy[0] if easy else None)


def _at_ease(playables: list[Playable]) -> list[Playable]:
    """Idles and then walks, the plainest name first: "Idle" is more at ease than "Sword Idle"."""
    by_length = sorted(playables, key=lambda each: len(_short_name(each.action.name)))
    return [each for word in AT_EASE for each in by_length if word in _short_name(each.action.name).casefold()]


def _slots(action: bpy.types.Action) -> list[tuple[Any, Any]]:
    """The curves of each slot, with that slot."""
    strips = [strip for layer in getattr(action, "layers", ()) for strip in layer.strips]
    bags = [(bag.fcurves, bag.slot) for strip in strips for bag in getattr(strip, "channelbags", ())]
    return bags or [(getattr(action, "fcurves", ()), None)]


def _keyed(curves: Any) -> list[bpy.types.FCurve]:
    return [each for each in curves if len(each.keyframe_points) or len(each.sampled_points) or len(each.modifiers)]


def _playable(action: bpy.types.Action, armature: bpy.types.Object) -> Playable | None:
    """The action with a slot that keys mostly this rig's bones, if it has one. The rig's own slot is preferred."""
    own, fitting = set(armature.data.bones.keys()), []
    playing = getattr(armature.animation_data, "action_slot", None)
    for curves, slot in _slots(action):
        names = {bone_in_path(path) for path in {curve.data_path for curve in _keyed(curves)}} - {None}
        if 2 * len(names & own) > len(names):
            rank = slot == playing, getattr(slot, "name_display", "") == armature.name, len(names & own)
            fitting.append((rank, slot))
    return Playable(action, max(fitting, key=lambda each: each[0])[1]) if fitting else None


class _Proxy:
    def __init__(self, copy: bpy.types.Object, scene: bpy.types.Scene) -> None:
        self._copy, self._scene = copy, scene
        self._start = {name: [tuple(getattr(b, name)) for b in copy.pose.bones] for name in _POSE_PROPERTIES}

    def play(self, playable: Playable | None, frames: Array, bones: Iterable[str]) -> tuple[Array, Array]:
        """The bones' matrices (frames, bones, 4, 4) and the object's (frames, 4, 4), with constraints applied."""
        copy, graph = self._copy, self._scene.view_layers[0].depsgraph
        for name, values in self._start.items():
            copy.pose.bones.foreach_set(name, np.ravel(values))
        if playable:
            copy.animation_data.action = playable.action
        if playable and playable.slot is not None:
            copy.animation_data.action_slot = playable.slot
        rows = [copy.pose.bones.find(name) for name in bones]
        everything = np.empty((len(copy.pose.bones), 4, 4), np.float32)
        poses, places = np.empty((len(frames), len(rows), 4, 4)), np.empty((len(frames), 4, 4))
        for index, frame in enumerate(np.round(frames, 4)):
            self._scene.frame_set(int(frame // 1), subframe=frame % 1)
            evaluated = copy.evaluated_get(graph)
            evaluated.pose.bones.foreach_get("matrix", everything.reshape(-1))
            poses[index], places[index] = everything[rows].swapaxes(1, 2), evaluated.matrix_world
        return poses, places


@contextmanager
def _proxy(armature: bpy.types.Object, from_rest: bool = False, as_playing: bool = False) -> Iterator[_Proxy]:
    """A copy of the armature, alone in a scene of its own, so that no mesh is deformed either.

    What an action does not key stays as the artist has it, unless it is left over from what is playing now.
    """
    with Scratch() as scratch:
        scene, data = scratch.scene, scratch.own(bpy.data.armatures, armature.data.copy())
        copy = scratch.copy(armature)
        copy.data, data.pose_position = data, "POSE"
        if as_playing:
            for strip in (strip for track in getattr(copy.animation_data, "nla_tracks", ()) for strip in track.strips):
                strip.mute |= bool(strip.action and LAYER in strip.action)  # physics that was baked over the keys
            scene.view_layers[0].depsgraph.update()
            yield _Proxy(copy, scene)
            return
        animation = copy.animation_data or copy.animation_data_create()
        animation.use_tweak_mode = False
        playing = [animation.action, *(strip.action for track in animation.nla_tracks for strip in track.strips)]
        curves = [curve for action in set(playing) - {None} for slot, _ in _slots(action) for curve in slot]
        stale = {(curve.data_path, curve.array_index) for curve in curves}
        animation.use_nla, animation.action = False, None
        animation.action_influence, animation.action_blend_type, animation.action_extrapolation = 1.0, "REPLACE", "HOLD"
        scene.view_layers[0].depsgraph.update()
        for bone in copy.pose.bones:
            for name in _POSE_PROPERTIES:
                path, values = bone.path_from_id(name), getattr(bone, name)
                for index, default in enumerate(bone.bl_rna.properties[name].default_array):
                    if (from_rest or (path, index) in stale) and values[index] != default:
                        values[index] = default
        yield _Proxy(copy, scene)
