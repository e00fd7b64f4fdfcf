"""Poses that put the centre of mass somewhere while every foot keeps its place, by inverse kinematics."""

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics import rotations
from ...solver.mechanics.clip_poses import centres_of_mass, placed
from ...solver.mechanics.posing import Array, ancestry, pose_frames
from .legs import first_bends, foot_movers, sole_points

ITERATIONS = 16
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
    scale, carried = creature.length_scale, ancestry(creature)
    jointed = np.array([body for body, _ in creature.axes], int)
    soles = [sole_points(creature, leg) for leg in creature.legs]
    tips = [[point for point in sole if point[1][0] > max(p[1][0] for p in sole) - 0.02 * scale] for sole in soles]
    feet, toes = [tip[0][0] for tip in tips], np.array([np.mean([point[1] for point in tip], 0) for tip in tips])
    levelness = np.array([0.3 if len(sole) > 2 else 0.1 for sole in soles])[:, None]
    free = np.unique(np.concatenate([foot_movers(creature, *each) for each in zip(creature.legs, feet, strict=True)]))
    limits = INSIDE_LIMITS * np.reshape([axis.range for _, axis in creature.axes], (-1, 2)).T
    lower, upper = limits[:, free]
    shares = carried[:, jointed[free]].T * np.array([body.mass for body in creature.bodies]) / creature.mass
    moves_foot = carried[feet][:, jointed[free]].T[..., None]  # (free, legs, 1)

    frames, turns, angles = len(centres), pitched(pitches), angles.copy()
    angles[:, free] = first_bends(creature, *limits)[free]
    roots = centres - centres_of_mass(creature, pose_frames(creature, np.zeros(3), turns, angles))
    by_root = np.hstack([np.eye(3), np.tile(TOE_WEIGHT * np.eye(3), len(feet)), np.zeros((3, 3 * len(feet)))])
    for _ in range(ITERATIONS):
        pose = pose_frames(creature, roots, turns, angles)
        axes, pivots = pose.axes[:, free], pose.positions[:, jointed[free]]
        parts = placed(creature, pose, range(len(creature.bodies)), [body.centre for body in creature.bodies])
        places = placed(creature, pose, feet, toes)
        tilts = rotations.product(
            pitched(heels)[:, None], rotations.inverse(rotations.from_matrix(pose.rotations[:, feet]))
        )
        errors = [
            (centres - centres_of_mass(creature, pose)) / scale,
            TOE_WEIGHT * (toes - places) / scale,
            levelness * rotations.to_vector(tilts),
        ]
        by_joint = [
            np.cross(axes, shares @ parts - shares.sum(1)[:, None] * pivots) / scale,
            TOE_WEIGHT * np.cross(axes[:, :, None], places[:, None] - pivots[:, :, None]) * moves_foot / scale,
            levelness * axes[:, :, None] * moves_foot,
        ]
        error = np.hstack([each.reshape(frames, -1) for each in errors])
        joint_rows = np.concatenate([each.reshape(frames, len(free), np.prod(each.shape[2:])) for each in by_joint], 2)
        rows = np.concatenate([np.broadcast_to(by_root, (frames, *by_root.shape)), joint_rows], 1)
        push = np.einsum("fre,fe->fr", rows, error)
        push[:, 3:] -= 4e-4 * angles[:, free]
        stopped = ((angles[:, free] <= lower) & (push[:, 3:] < 0)) | ((angles[:, free] >= upper) & (push[:, 3:] > 0))
        damping = np.hstack([np.zeros((frames, 3)), 6e-3 + 1e3 * stopped])
        normal = rows @ rows.swapaxes(1, 2) + damping[..., None] * np.eye(len(push.T))
        step = np.linalg.solve(normal, push[..., None])[..., 0]
        step *= np.minimum(0.4 / np.maximum(abs(step).max(1, keepdims=True), 1e-9), 1)
        roots = roots + step[:, :3] * scale
        angles[:, free] = np.clip(angles[:, free] + step[:, 3:], lower, upper)
    return roots, angles
