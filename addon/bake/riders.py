"""Bones that are not simulated, such as a jaw or feathers, play the keys that a take imitates or follows."""

from dataclasses import replace

import bpy
import numpy as np

from ...solver.mechanics.interpolation import interpolated, interpolated_rotations
from ...solver.mechanics.posing import Array, quaternion_matrix
from ...solver.mechanics.transforms import affine
from ...solver.motion.motion import Motion as ClipMotion
from ...solver.take import Take
from .body_map import BodyMap
from .motion import Motion


def with_riders(take: Take, armature: bpy.types.Object) -> Take:
    """With the clip's keyed bones bound too, but for any that the rig has lost since."""
    binding, clip = take.creature.binding, take.imitated
    if binding is None or clip is None:
        return take
    unbound = set(armature.data.bones.keys()) - {bone.name for bone in binding.bones}
    bones = (*binding.bones, *(keys.bone for keys in clip.keyed_bones if keys.bone.name in unbound))
    return replace(take, creature=replace(take.creature, binding=replace(binding, bones=bones)))


def rider_moves(take: Take, bodies: BodyMap, motion: Motion, loop: bool) -> Array | None:
    """(frames, bound bones, 4, 4): each bone's move on its body, in creature space. None if all are rigid."""
    clip = take.imitated
    if take.followed and len(riding := take.followed.riding):
        rows = interpolated(riding, np.minimum(motion.times / take.followed.account.frame_seconds, len(riding) - 1))
        if loop:
            rows += (rows[0] - rows[-1]) * np.linspace(0, 1, len(rows))[:, None, None, None]
        return affine(rows[..., :3], rows[..., 3])
    if clip is None or not clip.keyed_bones:
        return None
    times = motion.times
    if loop and clip.cycle:  # whole laps, so that these bones close the loop too
        times = times[0] + np.linspace(0, max(round(np.ptp(times) / clip.seconds), 1) * clip.seconds, len(times))
    shares = ClipMotion.of(clip).frames_at(times) / (len(clip.angles) - 1)
    moves = np.tile(np.eye(4), (len(times), len(bodies.names), 1, 1))
    for keys in (each for each in clip.keyed_bones if each.bone.name in bodies.names):
        index, poses = bodies.names.index(keys.bone.name), np.array(keys.poses * (1 + (len(keys.poses) == 1)))
        rows = shares * (len(poses) - 1)
        turns = quaternion_matrix(interpolated_rotations(poses[:, 3:], rows))
        head = (bodies.to_creature @ bodies.stance[index])[:3, 3]
        moves[:, index] = affine(turns, interpolated(poses[:, :3], rows) - turns @ head)
    return moves
