"""The poses that a rig is keyed in, frame by frame: by one action, or by all that it plays."""

import bpy
import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics.interpolation import interpolated
from ...solver.mechanics.posing import Array
from ...solver.motion.timing import closed_if_cycle
from ...training.following.shot import LONGEST_SECONDS
from ..bake.actions import assign
from ..bake.history import History, playing_users
from ..bake.installing import Changes
from ..bake.object_motion import carried_places
from ..bake.steps import finish
from ..rig.actions import Playable, clip_name, find_action, is_usable, read_poses
from ..settings.physics import physics_of
from .casting import Cast, Keys

LEAD_SECONDS = 1.5  # of a cycle's earlier laps
SHORTEST_CYCLE, LONGEST_CYCLE = 4, 5.0  # frames, and seconds


def read_keys(
    armature: bpy.types.Object, cast: Cast, action: str, frames: range | None = None, leads_in: bool = True
) -> Keys:
    """With no `action`, its NLA and all. Beyond the action's own frames a cycle goes on, and any other holds still.

    Among solids it should not lead in, or it would disturb them before its first frame.
    """
    scene = bpy.context.scene
    playable, seconds = find_action(armature, action) if action else None, scene.render.fps_base / scene.render.fps
    frames = frames or keyed_frames(playable, scene)
    if len(frames) * seconds > LONGEST_SECONDS:
        raise ThewError(
            f"the keys last {len(frames) * seconds:.0f} s, and at most {LONGEST_SECONDS:.0f} s can be followed at "
            "once; choose fewer frames"
        )
    place = finish(carried_places(armature, History(armature).home, frames[:1]))[0]

    def read(at: Array) -> Array:
        return read_poses(armature, playable, at, cast.rig.bone_names, place)

    whole_name = playable.action.name if playable else ""
    name = whole_name and clip_name(armature, whole_name)
    first, last = playable.action.frame_range if playable else (0, 0)
    if SHORTEST_CYCLE <= last - first <= LONGEST_CYCLE / seconds:
        lap = read(np.linspace(first, last, round(last - first) + 1))
        if cycle := _closed(cast, Keys(name, frames, (last - first) * seconds / (len(lap) - 1), 0, lap, place)):
            (lap, stride), lead = cycle, round(LEAD_SECONDS / seconds) * leads_in
            wanted, per_frame = np.arange(frames.start - lead, frames.stop), round(last - first) / (last - first)
            laps, within = np.divmod((wanted - first) * per_frame, len(lap) - 1)
            poses, own = interpolated(lap, within), (wanted >= first) & (wanted <= last)
            poses[..., :3, 3] += laps[:, None, None] * stride
            poses[own] = read(wanted[own].astype(float))
            return Keys(name, frames, seconds, lead, poses, place, whole_name)
    return Keys(name, frames, seconds, 0, read(np.array(frames, float)), place, whole_name)


def keyed_frames(playable: Playable | None, scene: bpy.types.Scene) -> range:
    first, last = map(round, playable.action.frame_range) if playable else (scene.frame_start, scene.frame_end)
    # A single pose is held for a second.
    return range(first, (last if last > first + 1 else first + round(scene.render.fps / scene.render.fps_base)) + 1)


def _closed(cast: Cast, lap: Keys) -> tuple[Array, Array] | None:
    """If it is a cycle: its poses up to the first of the next lap, and how far a lap takes it."""
    sketch = cast.sketch(lap)
    closed = closed_if_cycle(cast.creature, sketch)
    if not closed.cycle:
        return None
    stride = cast.map.from_creature[:3, :3] @ (closed.positions[-1, 0] - closed.positions[0, 0])
    poses = np.concatenate([lap.poses[: None if closed.seconds > sketch.seconds else -1], lap.poses[:1]])
    poses[-1, :, :3, 3] += stride
    return poses, stride


def chosen_action(armature: bpy.types.Object) -> str:
    """The one in the panel's settings, or else the active one if nothing else plays; empty for all that it plays."""
    settings, data = physics_of(armature, bpy.context.scene), armature.animation_data
    if settings and settings.action:
        return str(settings.action.name)
    if data and data.action and [*playing_users(armature)] == [data] and is_usable(data.action, armature):
        return str(data.action.name)
    return ""


def chosen_frames(armature: bpy.types.Object) -> range | None:
    scene = bpy.context.scene
    settings = physics_of(armature, scene)
    return keyed_frames(None, scene) if settings and settings.whole_scene else None


def activate(armature: bpy.types.Object, action: str) -> None:
    """The action that was active is kept in the file."""
    playable = find_action(armature, action)
    with Changes() as changes:
        data = changes.animation_data(armature)
        changes.activate(data, playable.action)
        assign(data, playable.action, playable.slot)
        changes.pop_all()


def start_scene_at(frame: int) -> None:
    bpy.context.scene.frame_start = max(frame, 0)
