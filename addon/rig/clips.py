"""Samples an action as the poses of a creature's bodies. `anatomy.clips.with_clips` then corrects them into a clip."""

import re
from pathlib import Path

import bpy
import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.files.atomic import PathLike, read_bytes
from ...solver.files.limits import RIG_MEGABYTES
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array
from ...solver.motion.sketch import MOST_SECONDS, Sketch, even_times
from ..anatomy.placement import as_matrix
from .actions import clip_name, find_action, read_poses

SAME_SIZE = 0.02  # a share; within it, a difference is squash and stretch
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
    assert creature.binding is not None
    playable, render = find_action(armature, name), bpy.context.scene.render
    action, key_seconds = playable.action, render.fps_base / render.fps
    first, last = action.frame_range
    if frames is None:
        seconds = clip_seconds(action) if last - first > 1 else 1.0  # a single pose is held
        frames = np.minimum(first + even_times(seconds) / key_seconds, last)
    else:
        seconds = float(np.ptp(frames)) * key_seconds
    bound = {bone.body: bone for bone in reversed(creature.binding.bones)}
    bones = [bound[body.name] for body in creature.bodies]
    trunk = armature.data.bones[bones[0].name]
    above = [*reversed(trunk.parent_recursive), trunk]
    poses = read_poses(armature, playable, frames, [bone.name for bone in (*above, *bones)])
    poses = _at_own_size(*np.split(poses, [len(above)], axis=1))
    back = as_matrix(creature.binding.armature_from_creature)
    moves = np.linalg.inv(back) @ poses @ np.linalg.inv([as_matrix(bone.stance) for bone in bones]) @ back
    if not np.isfinite(moves).all() or abs(moves).max() > 1e5 * max(creature.height, 1):
        raise ThewError(f'the action "{action.name}" throws the bones to no real place; look for a broken key')
    pivots = np.array([(*body.pivot, 1) for body in creature.bodies])
    # The nearest rotation to each move leaves out its stretch.
    left, _, right = np.linalg.svd(moves[..., :3, :3])
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    turns = rotations.continuous(rotations.from_matrix(left @ right))
    positions = np.einsum("fbij,bj->fbi", moves[..., :3, :], pivots)
    cyclic = action.use_frame_range and action.use_cyclic
    return Sketch(clip_name(armature, action.name), seconds, positions, turns, key_seconds, cyclic)


def _at_own_size(above: Array, poses: Array) -> Array:
    """Animators resize a character by scaling its root. Undo that, about the outermost bone of that size."""
    size, sizes = np.median(np.cbrt(abs(np.linalg.det(poses)))), np.cbrt(abs(np.linalg.det(above[0])))
    if not size > 0 or abs(size - 1) < SAME_SIZE:
        return poses
    centre = above[0, np.argmax(abs(sizes / size - 1) < SAME_SIZE), :3, 3]
    undo = np.diag([1 / size] * 3 + [1.0])
    undo[:3, 3] = centre - centre / size
    return undo @ poses
