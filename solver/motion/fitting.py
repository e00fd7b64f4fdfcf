"""The root and joint angles that come nearest to a sketch, whose joints slide, stretch and turn any way."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..body.creature import MIDDLE_AXIS_LIMIT, Creature
from ..mechanics import rotations
from ..mechanics.clip_poses import body_centres
from ..mechanics.posing import Array, unit
from .descent import Errors, descend, softened, weighed
from .sketch import Sketch
from .track import ROOT_FREEDOMS, Movement, Track

# Errors that count as one: angles in radians, distances in leg lengths.
BODY_TURN, FOOT_TURN = 0.12, 0.08
BODY_PLACE, FOOT_PLACE = 0.04, 0.01
NEEDLESS_TURN = 2.0  # near gimbal lock, two axes could otherwise turn any way so long as they cancel
PAST_LIMIT = 0.004
PAST_SPEED = 0.02  # of a joint's usable speed
TREMBLING = 20.0  # rad per time scale: faster wobbles than this are smoothed away


def joint_ranges(creature: Creature, slack: float = 0.0) -> Array:
    """(2, joint angles): the lower limits and the upper, each `slack` further out as far as a joint can go."""
    ranges = np.reshape([axis.range for _, axis in creature.axes], (-1, 2)).T
    joints = [body.joint.axes for body in creature.bodies if body.joint]
    most = np.array([MIDDLE_AXIS_LIMIT if (i, len(j)) == (1, 3) else np.pi for j in joints for i in range(len(j))])
    slacks = np.maximum(slack, -0.25 * (ranges[1] - ranges[0]))
    return np.asarray(np.clip(ranges + np.outer((-1, 1), slacks), -most, most))


def fit(creature: Creature, sketch: Sketch, ranges: Array, speeds: Array | None = None) -> Track:
    """Feet count most, so that they land where the artist put them whatever the legs' lengths."""
    count, length = len(sketch.positions) - sketch.cycle, creature.length_scale
    travel = (sketch.positions[-1, 0] - sketch.positions[0, 0]) * (1, 1, 0) if sketch.cycle else None
    angles = np.clip(_rough_angles(creature, sketch, ranges), *ranges)
    track = Track(sketch.step, sketch.positions[:count, 0], sketch.turns[:count, 0], angles[:count], travel)

    bodies, feet = np.arange(len(creature.bodies)), {name for leg in creature.legs for name in leg.foot}
    is_foot = np.array([body.name in feet for body in creature.bodies])
    place_weights = 1 / (np.where(is_foot, FOOT_PLACE, BODY_PLACE) * length)[:, None]
    turn_weights = 1 / np.where(is_foot, FOOT_TURN, BODY_TURN)[:, None]
    wanted = sketch.poses
    centres = body_centres(creature, wanted)

    def measure(now: Movement) -> Iterator[Errors]:
        frames = now.track.frames
        off = now.centres - now.laps[:, None] - centres[frames]
        yield weighed(off, place_weights, lambda: [now.shifts(bodies, now.centres)])
        turned = rotations.turns_between(wanted.rotations[frames], now.poses.rotations)
        yield softened(weighed(turned, turn_weights, lambda: [now.spins(bodies)]), 3)
        yield past_limits(now, ranges)
        yield weighed(now.angles, 1 / NEEDLESS_TURN, lambda: [picking(now, ROOT_FREEDOMS, len(creature.axes))])
        if speeds is not None:
            yield too_fast(now, speeds)
        yield jolts(now.angles, ROOT_FREEDOMS, stiffness(creature, now.track, TREMBLING) / BODY_TURN, now)

    track = descend(creature, track, measure, 15)
    return replace(track, angles=np.clip(track.angles, *ranges))


def past_limits(now: Movement, ranges: Array, strictness: float = 1.0) -> Errors:
    excess = now.angles - np.clip(now.angles, *ranges)
    return weighed(
        excess, (excess != 0) * strictness / PAST_LIMIT, lambda: [picking(now, ROOT_FREEDOMS, excess.shape[1])]
    )


def too_fast(now: Movement, speeds: Array) -> Errors:
    """`speeds` is the most for each joint angle, in rad / s."""
    shares = np.diff(now.angles, axis=0) / (now.track.step * speeds)
    excess, picked = shares - np.clip(shares, -1, 1), picking(now, ROOT_FREEDOMS, len(speeds))[1:]
    slopes = picked / (now.track.step * speeds[:, None])
    return weighed(excess, (excess != 0) / PAST_SPEED, lambda: [-slopes, slopes])


def jolts(values: Array, first: int, weights: Array | float, now: Movement) -> Errors:
    """The second differences of `values`, which are the freedoms from `first` on."""
    picked = picking(now, first, values.shape[1])[2:]
    return weighed(np.diff(values, 2, axis=0), weights, lambda: [picked, -2 * picked, picked])


def stiffness(creature: Creature, track: Track, frequency: float) -> float:
    """The weight at which the second difference of a wobble of this frequency counts as much as its size."""
    return (creature.time_scale / (frequency * track.step)) ** 2


def picking(now: Movement, first: int, count: int) -> Array:
    """The slopes of some of the freedoms themselves."""
    freedoms = len(now.owners)
    return np.broadcast_to(np.eye(freedoms)[first : first + count], (len(now.root), count, freedoms))


def _rough_angles(creature: Creature, sketch: Sketch, ranges: Array) -> Array:
    """Each joint's turn, split along its axes as if their order made no difference."""
    bodies = np.array([body for body, _ in creature.axes], int)
    parents = np.array(creature.parents)[bodies]
    bends = rotations.to_vector(rotations.product(rotations.inverse(sketch.turns[:, parents]), sketch.turns[:, bodies]))
    directions = unit(np.reshape([axis.direction for _, axis in creature.axes], (-1, 3)))
    angles, middle = np.einsum("fai,ai->fa", bends, directions), ranges.mean(0)
    # Past half a turn the short way round is the other way, which a shoulder cannot go.
    return np.asarray((angles - middle + np.pi) % (2 * np.pi) - np.pi + middle)
