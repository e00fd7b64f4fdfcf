"""An action on a rig as a sketch for its creature, which `anatomy.clips.with_clips` then makes a clip of."""

import bpy
import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.mechanics import rotations
from ...solver.motion.sketch import MOST_SECONDS, Sketch, even_times
from ..anatomy.placement import as_matrix
from .actions import clip_name, find_action, read_poses


def read_sketch(armature: bpy.types.Object, creature: Creature, name: str) -> Sketch:
    """Where the action puts each body of the creature that was made from this rig."""
    assert creature.binding is not None
    playable, render = find_action(armature, name), bpy.context.scene.render
    action, key_seconds = playable.action, render.fps_base / render.fps
    first, last = action.frame_range
    seconds = (last - first) * key_seconds
    if seconds > MOST_SECONDS:
        raise ThewError(
            f'the action "{action.name}" lasts {seconds:.0f} s, and a clip at most {MOST_SECONDS:.0f} s; '
            "choose a part of it with Manual Frame Range in the Action Editor's sidebar"
        )
    seconds = seconds if last - first > 1 else 1.0  # a single pose is held
    bound = {bone.body: bone for bone in reversed(creature.binding.bones)}
    bones = [bound[body.name] for body in creature.bodies]
    frames = np.minimum(first + even_times(seconds) / key_seconds, last)
    poses = read_poses(armature, playable, frames, [bone.name for bone in bones])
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
