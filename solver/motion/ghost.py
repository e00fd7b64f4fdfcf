"""The clip that a creature imitates, posed beside it for comparison."""

import numpy as np

from ..body.creature import Clip, Creature
from ..mechanics.clip_poses import pose_frames
from ..mechanics.posing import Array, Pose

GAP = 0.25  # between the two, in leg lengths


def lane_width(creature: Creature) -> float:
    """From one creature's middle to that of another beside it."""
    sides = [abs(end[1]) + c.radius for body in creature.bodies for c in body.colliders for end in (c.start, c.end)]
    return 2 * max(sides, default=0) + GAP * creature.length_scale


def ghost_poses(creature: Creature, clip: Clip, seconds: Array, roots: Array) -> Pose:
    """The clip at these times, to the left of a creature whose root is at `roots`.

    It keeps abreast of the creature, so that only the poses differ. A cycle repeats, and a one-off move holds its end.
    """
    share = seconds / clip.seconds % 1 if clip.cycle else np.clip(seconds / clip.seconds, 0, 1)
    place = share * (len(clip.angles) - 1)
    before = np.minimum(place.astype(int), len(clip.angles) - 2)

    def between(ends: Array) -> Array:
        return np.asarray(ends[0] + (ends[1] - ends[0]) * (place - before)[:, None])

    positions, turns, angles = (
        np.array([[each[frame] for frame in frames] for frames in (before, before + 1)], float)
        for each in (clip.root_positions, clip.root_rotations, clip.angles)
    )
    turns[1] *= np.where((turns[0] * turns[1]).sum(-1, keepdims=True) < 0, -1, 1)
    places = np.c_[roots[:, 0], roots[:, 1] + lane_width(creature), between(positions)[:, 2]]
    return pose_frames(creature, places, between(turns), between(angles))
