"""Poses that put the centre of mass somewhere while every foot keeps its place, by inverse kinematics."""

from collections.abc import Iterator

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics import rotations
from ...solver.mechanics.clip_poses import body_centres, centres_of_mass
from ...solver.mechanics.inverse_kinematics import inverse_kinematics
from ...solver.mechanics.jacobian import Jacobian
from ...solver.mechanics.posing import Array, Pose, pose_frames, quaternion_matrix
from .legs import first_bends, foot_movers, sole_points

INSIDE_LIMITS = 0.94
TOE_WEIGHT = 4.0  # against the centre of mass
AHEAD = np.array([0.0, 1.0, 0.0])  # a turn about this pitches the nose down


def pitched(pitches: Array) -> Array:
    return rotations.from_vector(pitches[:, None] * AHEAD)


def planted_poses(
    creature: Creature, centres: Array, pitches: Array, heels: Array, angles: Array
) -> tuple[Array, Array]:
    """Root positions and joint angles for each frame, with the toes where they stand.

    `centres` is where the centre of mass should be, `pitches` the root's and `heels` the feet's, in radians.
    `angles` gives the joints outside the legs. What the legs cannot reach is missed by the centre, not the toes.
    """
    scale = creature.length_scale
    soles = [sole_points(creature, leg) for leg in creature.legs]
    tips = [[point for point in sole if point[1][0] > max(p[1][0] for p in sole) - 0.02 * scale] for sole in soles]
    feet, toes = [sole[0][0] for sole in soles], np.array([np.mean([point[1] for point in tip], 0) for tip in tips])
    levelness = np.array([0.3 if len(sole) > 2 else 0.1 for sole in soles])[:, None]
    free = np.unique(np.concatenate([foot_movers(creature, *each) for each in zip(creature.legs, feet, strict=True)]))
    limits, shares = INSIDE_LIMITS * creature.ranges, creature.masses / creature.mass
    turns, angles, soles_wanted = pitched(pitches), angles.copy(), quaternion_matrix(pitched(heels))[:, None]
    angles[:, free] = first_bends(creature, *limits)[free]
    roots = centres - centres_of_mass(creature, pose_frames(creature, np.zeros(3), turns, angles))

    def goals(pose: Pose, jacobian: Jacobian) -> Iterator[tuple[Array, Array]]:
        parts, places = body_centres(creature, pose), pose.place(creature, feet, toes)
        yield (centres - shares @ parts)[:, None] / scale, jacobian.mean(parts, shares)[:, None] / scale
        yield TOE_WEIGHT * (toes - places) / scale, TOE_WEIGHT * jacobian.linear(feet, places) / scale
        tilts = rotations.turns_between(pose.rotations[:, feet], soles_wanted)
        yield levelness * tilts, levelness[..., None] * jacobian.angular(feet)

    return inverse_kinematics(creature, goals, (roots, turns, angles), free, limits, moves_root=True, restraint=4e-4)
