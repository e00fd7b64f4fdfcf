"""Fits root poses and joint angles to keyed poses, in which the joints may slide, stretch and turn any way."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..body.creature import MIDDLE_AXIS_LIMIT, Creature
from ..mechanics import rotations
from ..mechanics.clip_poses import body_centres
from ..mechanics.posing import Array, axis_directions
from .least_squares import Residuals, minimise, robust, weighted
from .linearisation import Linearisation
from .motion import Motion
from .sketch import Sketch

# What gives a residual of one: angles in radians, distances in leg lengths.
BODY_TURN, FOOT_TURN = 0.12, 0.08
BODY_PLACE, FOOT_PLACE = 0.04, 0.01
NEEDLESS_TURN = 2.0  # near gimbal lock, two axes could otherwise turn any way so long as they cancel
PAST_LIMIT = 0.004
PAST_SPEED = 0.02  # of a joint's usable speed
TREMBLING = 20.0  # rad per time scale: faster wobbles than this are smoothed away


def joint_ranges(creature: Creature, slack: float = 0.0) -> Array:
    """(2, joint angles): the lower limits and the upper, each `slack` further out as far as a joint can go."""
    ranges, joints = creature.ranges, [body.joint.axes for body in creature.bodies if body.joint]
    most = np.array([MIDDLE_AXIS_LIMIT if (i, len(j)) == (1, 3) else np.pi for j in joints for i in range(len(j))])
    slacks = np.maximum(slack, -0.25 * (ranges[1] - ranges[0]))
    return np.asarray(np.clip(ranges + np.outer((-1, 1), slacks), -most, most))


def fit(creature: Creature, sketch: Sketch, ranges: Array, speeds: Array | None = None) -> Motion:
    """Feet count most, so that they land where the artist put them whatever the legs' lengths. None is planted."""
    count, length = len(sketch.positions), creature.length_scale
    order, root = np.arange(count) % (count - sketch.cycle), sketch.positions[:, 0].copy()
    root[:, 2] = root[order, 2]
    angles = np.clip(_rough_angles(creature, sketch, ranges), *ranges)[order]
    planted = np.zeros((count, len(creature.legs)), bool)
    rough = Motion(sketch.seconds, sketch.cycle, root, sketch.turns[order, 0], angles, planted)

    feet = {name for leg in creature.legs for name in leg.foot}
    is_foot = np.array([body.name in feet for body in creature.bodies])
    place_weights = 1 / (np.where(is_foot, FOOT_PLACE, BODY_PLACE) * length)[:, None]
    turn_weights = 1 / np.where(is_foot, FOOT_TURN, BODY_TURN)[:, None]
    wanted = sketch.poses
    centres = body_centres(creature, wanted)

    def measure(now: Linearisation) -> Iterator[Residuals]:
        off = now.centres - now.laps[:, None] - centres[now.frames]
        yield weighted(off, place_weights, lambda: [now.linear(now.bodies, now.centres)])
        turned = rotations.turns_between(wanted.rotations[now.frames], now.poses.rotations)
        yield robust(weighted(turned, turn_weights, lambda: [now.angular(now.bodies)]), 3)
        yield past_limits(now, ranges)
        yield weighted(now.angles, 1 / NEEDLESS_TURN, lambda: [now.selection()])
        if speeds is not None:
            yield too_fast(now, speeds)
        yield wobbles(now, now.angles, TREMBLING, BODY_TURN)

    motion = minimise(Linearisation(creature, rough), measure, 15).motion
    return replace(motion, angles=np.clip(motion.angles, *ranges))


def past_limits(now: Linearisation, ranges: Array, strictness: float = 1.0) -> Residuals:
    excess = now.angles - np.clip(now.angles, *ranges)
    return weighted(excess, (excess != 0) * strictness / PAST_LIMIT, lambda: [now.selection()])


def too_fast(now: Linearisation, speeds: Array) -> Residuals:
    """`speeds` is the most for each joint angle, in rad / s."""
    shares = np.diff(now.angles, axis=0) / (now.step * speeds)
    excess, jacobian = shares - np.clip(shares, -1, 1), now.selection()[1:] / (now.step * speeds[:, None])
    return weighted(excess, (excess != 0) / PAST_SPEED, lambda: [-jacobian, jacobian])


def wobbles(now: Linearisation, values: Array, frequency: float, sizes: Array | float) -> Residuals:
    """The second differences of `values`, which are the last degrees of freedom.

    A wobble of this `frequency`, in radians per time scale, and of these `sizes`, gives a residual of one.
    """
    rows = now.selection(len(now.owners) - values.shape[1])[2:]
    weights = (now.creature.time_scale / (frequency * now.step)) ** 2 / sizes
    return weighted(np.diff(values, 2, axis=0), weights, lambda: [rows, -2 * rows, rows])


def _rough_angles(creature: Creature, sketch: Sketch, ranges: Array) -> Array:
    """Each joint's turn, split along its axes as if their order made no difference."""
    bodies, parents = creature.axis_bodies, np.array(creature.parents)[creature.axis_bodies]
    turns = rotations.product(rotations.inverse(sketch.turns[:, parents]), sketch.turns[:, bodies])
    bends, directions = rotations.to_vector(turns), axis_directions(creature)
    angles, middle = np.einsum("fai,ai->fa", bends, directions), ranges.mean(0)
    for columns in (np.flatnonzero(bodies == i) for i, body in enumerate(creature.bodies) if body.role == "wing"):
        if len(columns) == 3:  # folding takes it so far round that the order does matter
            hand, turn = np.linalg.det(directions[columns]), turns[:, columns[0]]
            in_axes = np.c_[turn[:, 0], hand * turn[:, 1:] @ directions[columns].T]
            angles[:, columns] = hand * rotations.to_euler(in_axes, "ZYX")
    # Past half a turn the short way round is the other way, which a shoulder cannot go.
    return np.asarray((angles - middle + np.pi) % (2 * np.pi) - np.pi + middle)
