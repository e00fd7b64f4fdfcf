"""Samples an action as the poses of a creature's bodies. `anatomy.clips.with_clips` then corrects them into a clip."""

import os
import re
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.files.atomic import PathLike, read_bytes
from ...solver.files.limits import RIG_MEGABYTES
from ...solver.files.suffixes import RIG_SUFFIXES
from ...solver.mechanics.posing import Array
from ...solver.motion.sketch import MOST_SECONDS, Sketch, even_times
from ..anatomy.borrowing import borrowed_poses, matching_bones
from ..anatomy.build import draft_creature
from ..anatomy.guess import guess_plan
from ..anatomy.retargeting import retargeted
from ..anatomy.rig_data import RigData
from ..anatomy.sketching import sketched
from .actions import Playable, clip_name, find_action, read_poses, usable_actions
from .opening import open_rig
from .reading import read_rig, read_skeleton

_FILE_AND_ACTION = re.compile(rf"(.+?(?:{'|'.join(map(re.escape, RIG_SUFFIXES))}))(?::(.*))?", re.IGNORECASE)
_BVH_LENGTH = re.compile(rb"Frames:\s*(\d{1,15})\s+Frame Time:\s*(\d*\.?\d+(?:e-?\d+)?)", re.IGNORECASE)
_BVH_HEADER_BYTES = 4_000_000


def require_short_capture(path: PathLike) -> None:
    """A .bvh states its length, so one that is too long for a clip is refused without the slow import."""
    if Path(path).suffix.lower() != ".bvh":
        return
    if stated := _BVH_LENGTH.search(read_bytes(path, RIG_MEGABYTES, _BVH_HEADER_BYTES)):
        _require_short(str(path), (int(stated[1]) - 1) * float(stated[2]), "import it into Blender, and ")


def clip_seconds(action: bpy.types.Action) -> float:
    """Raises if that is too long for a clip."""
    render, (first, last) = bpy.context.scene.render, action.frame_range
    seconds: float = (last - first) * render.fps_base / render.fps
    _require_short(f'the action "{action.name}"', seconds)
    return seconds


def _require_short(what: str, seconds: float, first_step: str = "") -> None:
    if seconds > MOST_SECONDS:
        raise ThewError(
            f"{what} lasts {seconds:.0f} s, and a clip at most {MOST_SECONDS:.0f} s; "
            f"{first_step}choose a part of it with Manual Frame Range in the Action Editor's sidebar"
        )


def read_sketch(armature: bpy.types.Object, creature: Creature, name: str, frames: Array | None = None) -> Sketch:
    """Where the action puts each body of the creature that was made from this rig: as a clip, or on even `frames`."""
    playable, rig = find_action(armature, name), read_skeleton(armature)
    blank, chosen = _timed(armature, playable, frames)

    def read(bones: list[int]) -> Array:
        return read_poses(armature, playable, chosen, [rig.bone_names[bone] for bone in bones])

    return sketched(rig, creature, read, blank)


def clip_file(text: str) -> tuple[Path, str] | None:
    """The file and the action of FILE[:ACTION]. None if it is only the name of an action, as "walk.bvh" may be."""
    parts = _FILE_AND_ACTION.fullmatch(text)
    return (Path(parts[1]), parts[2] or "") if parts and (os.path.isfile(parts[1]) or os.sep in parts[1]) else None


def read_borrowed_sketch(rig: RigData, creature: Creature, path: Path, name: str) -> Sketch:
    """An action of another file, retargeted if need be. Opening that replaces whatever Blender had open."""
    require_short_capture(path)
    armature = open_rig(path)
    try:
        sketch = borrowed_sketch(rig, creature, armature, name)
    except ThewError as error:
        raise ThewError(f"{path}: {error}") from None
    return sketch if name else replace(sketch, name=path.stem)


def borrowed_sketch(rig: RigData, creature: Creature, armature: bpy.types.Object, name: str) -> Sketch:
    """An action of this other armature; with no name, its only one."""
    assert creature.binding is not None
    source, actions = read_skeleton(armature), usable_actions(armature)
    mains = {bone.body: bone.name for bone in reversed(creature.binding.bones)}
    bones = [mains[body.name] for body in creature.bodies]
    matches = matching_bones(rig, source)
    playable = find_action(armature, name or (actions[0] if len(actions) == 1 else ""))
    blank, frames = _timed(armature, playable, None)
    if not all(rig.bone_index[bone] in matches for bone in bones):
        skinned = read_rig(armature)
        other = draft_creature(skinned, guess_plan(skinned, creature.height))
        return retargeted(read_sketch(armature, other, playable.action.name), other, creature)
    poses = read_poses(armature, playable, frames, source.bone_names)
    poses = borrowed_poses(rig, source, matches, poses, rig.bone_index[bones[0]])
    return sketched(rig, creature, lambda wanted: poses[:, wanted], blank)


def _timed(armature: bpy.types.Object, playable: Playable, frames: Array | None) -> tuple[Sketch, Array]:
    """A sketch with no poses yet, and the frames to read for it."""
    action, render = playable.action, bpy.context.scene.render
    key_seconds, (first, last) = render.fps_base / render.fps, action.frame_range
    if frames is None:
        seconds = clip_seconds(action) if last - first > 1 else 1.0  # a single pose is held
        frames = np.minimum(first + even_times(seconds) / key_seconds, last)
    else:
        seconds = float(np.ptp(frames)) * key_seconds
    cyclic, nothing = action.use_frame_range and action.use_cyclic, np.zeros(0)
    return Sketch(clip_name(armature, action.name), seconds, nothing, nothing, key_seconds, cyclic), frames
