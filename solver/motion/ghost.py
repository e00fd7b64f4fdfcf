"""The clip that a creature imitates, posed beside it for comparison."""

from dataclasses import replace

import numpy as np

from ..body.creature import Clip, Creature
from ..mechanics.posing import Array, Pose
from .motion import Motion

GAP = 0.25  # between the two, in leg lengths


def lane_width(creature: Creature) -> float:
    """From one creature's middle to that of another beside it."""
    sides = [abs(end[1]) + c.radius for body in creature.bodies for c in body.colliders for end in (c.start, c.end)]
    return 2 * max(sides, default=0) + GAP * creature.length_scale


def ghost_poses(creature: Creature, clip: Clip, seconds: Array, roots: Array) -> Pose:
    """The clip at these times, to the left of a creature whose root is at `roots`.

    It keeps abreast of the creature, so that only the poses differ. A cycle repeats, and a one-off move holds its end.
    """
    motion = Motion.of(clip).at(seconds)
    beside = np.c_[roots[:, 0], roots[:, 1] + lane_width(creature), motion.root_positions[:, 2]]
    return replace(motion, root_positions=beside).poses(creature)
