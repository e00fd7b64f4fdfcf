"""The frames between a climb's key poses: holds stay where they are, and a limb that moves keeps off the wall."""

from collections.abc import Iterable

import numpy as np

from ....solver.mechanics import rotations
from ....solver.mechanics.interpolation import monotone_cubic
from ....solver.mechanics.inverse_kinematics import inverse_kinematics
from ....solver.mechanics.jacobian import ROOT_DOFS, Jacobian
from ....solver.mechanics.posing import Array, Pose
from .climber import Climber, Wall
from .holds import TOP, Stances
from .key_poses import joint_limits, posed
from .timing import Timing

LIFT, OVER_EDGE = 0.14, 0.2  # by which a limb that moves leaves the surface, and passes the edge
PRESSED, SPARE_GAP = 0.002, 0.025  # a hold goes in, so that a start anywhere takes it; all else keeps off
GUIDED, STEADY, FLAT = 0.15, 0.35, 0.15  # weights beside a hold's: a limb's path, the root's, and a flat foot
RESTRAINT, STIFFER = 3e-3, 10.0  # of a limb's joint towards the key poses; and times that for any other
DEEPEST_SPHERES, NEARBY = 12, 0.15  # that are kept off the wall in a frame, of those that ever come this near
# Frames are fitted one by one, so the limbs would jerk. Rounds of fitting, and then of averaging with the neighbours.
PASSES = (6, 9), (3, 6), (3, 2)


def inbetweens(climber: Climber, wall: Wall, stances: Stances, timing: Timing, keys: Array, places: Array) -> Array:
    """(frames, dofs), from the key poses and their grippers' places."""
    rows = monotone_cubic(timing.stance_times, keys, timing.times, at_rest=True)
    targets = _paths(wall, stances, timing, places - PRESSED * stances.normals)
    for iterations, blurs in PASSES:
        rows = _fitted(climber, wall, timing, rows, targets, iterations)
        for _ in range(blurs):
            rows[1:-1] = (rows[:-2] + 2 * rows[1:-1] + rows[2:]) / 4
    rows[[0, -1]] = keys[[0, -1]]
    return rows


def _paths(wall: Wall, stances: Stances, timing: Timing, places: Array) -> Array:
    """(frames, grippers, 3): along a cubic that leaves and meets the surfaces squarely, and goes round the edge."""
    start, end, over = places[:-1], places[1:], wall.height + OVER_EDGE
    out, back = start + LIFT * stances.normals[:-1] + (end - start) / 4, end + LIFT * stances.normals[1:]
    rounds = (stances.surfaces[1:] == TOP) & (start[..., 0] < wall.distance)
    out[rounds, 0] = start[rounds, 0] - OVER_EDGE
    out[rounds, 2] = np.maximum(start[rounds, 2], over + (wall.height - start[rounds, 2]) / 4)
    back[rounds, 0] = (back[rounds, 0] + 2 * wall.distance) / 3 - LIFT
    back[rounds, 2] = np.maximum(back[rounds, 2], over)
    start, out, back, end = (each[timing.stance] for each in (start, out, back, end))
    done, left = timing.progress[..., None], 1 - timing.progress[..., None]
    return np.asarray(left**3 * start + 3 * left * done * (left * out + done * back) + done**3 * end)


def _fitted(climber: Climber, wall: Wall, timing: Timing, rows: Array, targets: Array, iterations: int) -> Array:
    creature, scale, build = climber.creature, climber.scale, climber.build
    weights = np.where(timing.pinned, 1, GUIDED * timing.guided)[..., None]
    level = (FLAT * timing.flat**4 * timing.pinned)[..., None]
    parts = build.carried[np.ix_(climber.owners, climber.bodies)]  # the gripper that each sphere is on, or a toe of
    reach = climber.radii + SPARE_GAP * (~parts.any(1) + (~timing.pinned @ parts.T) / 2)
    reach -= 2 * PRESSED * (np.isin(climber.owners, climber.bodies) | ~parts.any(1))
    least = (wall.gaps(climber.spheres(posed(climber, rows)))[0] - reach).min(0)
    near = np.argsort(least)[: max((least < NEARBY).sum(), DEEPEST_SPHERES)]
    owners, reach = climber.owners[near], reach[:, near]

    def goals(pose: Pose, jacobian: Jacobian) -> Iterable[tuple[Array, Array]]:
        places, root, spheres = climber.places(pose), pose.positions[:, :1], climber.spheres(pose)[:, near]
        yield weights * (targets - places), weights[..., None] * jacobian.linear(climber.bodies, places * scale) / scale
        yield STEADY * (rows[:, None, :3] - root / scale), STEADY * jacobian.linear([0], root) / scale
        tilts = rotations.turns_between(pose.rotations[:, climber.bodies], np.eye(3))
        yield level * tilts, level[..., None] * jacobian.angular(climber.bodies)
        gaps, ways = wall.gaps(spheres)
        deepest = (
            np.arange(len(rows))[:, None],
            np.argsort(gaps - reach, 1)[:, : min(DEEPEST_SPHERES, len(near) // 3 * 3)],
        )
        depths, ways = (reach - gaps)[deepest].clip(0), ways[deepest]
        wrenches = np.concatenate([ways, np.cross(spheres[deepest] * scale, ways)], 2)
        slopes = wrenches @ jacobian.twists * jacobian.carried[owners[deepest[1]]] * (depths > 0)[..., None] / scale
        yield (
            depths.reshape(len(rows), -1, 3),
            slopes.reshape(len(rows), -1, 3, slopes.shape[2]),
        )  # goals come in threes

    axes, angles = np.flatnonzero(build.driven), rows[:, ROOT_DOFS:]
    in_limbs = [build.role(body) in ("arm", "leg") for body in creature.axis_bodies[axes]]
    roots, angles = inverse_kinematics(
        creature,
        goals,
        (rows[:, :3] * scale, rotations.from_vector(rows[:, 3:ROOT_DOFS]), angles),
        axes,
        joint_limits(climber),
        moves_root=True,
        restraint=RESTRAINT * np.where(in_limbs, 1, STIFFER),
        preferred=angles,
        iterations=iterations,
    )
    return np.c_[roots / scale, rows[:, 3:ROOT_DOFS], angles]
