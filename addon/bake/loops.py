"""Seamless loops: closing the gap between a cycle's ends without sliding a planted foot."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...solver.body.creature import Creature, Leg
from ...solver.body.links import collider_ends
from ...solver.errors import ThewError
from ...solver.mechanics import rotations
from ...solver.mechanics.interpolation import runs, smoothstep
from ...solver.mechanics.inverse_kinematics import inverse_kinematics
from ...solver.mechanics.jacobian import Jacobian
from ...solver.mechanics.posing import UP, Array, Pose, pose_frames, quaternion_matrix
from ...solver.take import Take
from .cycles import best_cycle
from .motion import Motion, sample
from .options import BakeOptions
from .travel import tilt_of

FEWEST_FRAMES = 4
ON_THE_SPOT = 0.05  # heights: a loop that travels less is taken to stay where it is


def closed_loop(take: Take, span: tuple[float, float], rate: float, options: BakeOptions) -> tuple[Motion, int]:
    """A motion whose last frame is its first, moved straight ahead, and the number of strides in it."""
    start, end, strides = best_cycle(take, span, options.strides)
    frames = options.step * round((end - start) * rate / options.step)
    if frames < FEWEST_FRAMES:
        raise ThewError(
            f"the loop would last only {frames} frames; raise the scene's frame rate or ask for more strides"
        )
    # The loop is closed at the take's own detail, so that its speed at the seam is the true one.
    fine = max(1, round((end - start) / frames / float(np.median(np.diff(take.time)))))
    motion, tilt = sample(take, np.linspace(start, end, frames * fine + 1)), tilt_of(take)
    least = ON_THE_SPOT * take.creature.height * (0.1 if options.squarely else 1)
    motion = motion if tilt is None else motion.turned(rotations.inverse(tilt))
    motion = _closed(_straightened(motion, options.squarely, least), least)
    motion = motion if options.lead_leg is None else _from_mid_stance(motion, options.lead_leg)
    motion = motion if tilt is None else motion.turned(tilt)
    return replace(motion.every(fine), rate=rate), strides


def _straightened(motion: Motion, squarely: bool, least: float) -> Motion:
    """Start where the rig stands, and travel the way it faces, unless the creature means to go sideways."""
    travel = complex(*(motion.root[-1] - motion.root[0])[:2])
    facing = rotations.headings(motion.turns[:, 0]).mean()
    way = travel / 1j ** round(np.angle(travel * facing.conjugate()) / (np.pi / 2) * squarely)
    ahead = abs(way) > least and abs(np.angle(way * facing.conjugate())) < np.pi / 6
    turn = rotations.from_vector(-np.angle(way if ahead else facing) * UP)
    root = rotations.rotate(turn, motion.root - motion.root[0] * [1, 1, 0])
    # On average over the loop, the root keeps the place above the path that it has in the stance.
    root[:, :2] += motion.creature.bodies[0].pivot[:2] - (root.mean(0) - root[-1] / 2)[:2]
    return replace(motion, root=root, turns=rotations.product(turn, motion.turns))


def _from_mid_stance(loop: Motion, leg: int) -> Motion:
    count = len(loop) - 1
    stance = max(runs(loop.planted[:-1, leg], cycle=True), key=len, default=[0])
    first = stance[len(stance) // 2]
    laps, rows = np.divmod(np.arange(count + 1) + first, count)
    return replace(
        loop,
        root=loop.root[rows] + np.outer(laps - first / count, loop.root[-1] - loop.root[0]),
        turns=rotations.continuous(loop.turns[rows]),
        activations=loop.activations[rows],
        planted=loop.planted[rows],
        footfalls=tuple(sorted(((frame - first) % count, leg) for frame, leg in loop.footfalls)),
        times=loop.times + (loop.times[first] - loop.times[0]),
    )


def _closed(motion: Motion, least: float) -> Motion:
    creature = motion.creature
    stride = (motion.root[-1] - motion.root[0]) * [1, 1, 0]
    if np.linalg.norm(stride) < least:
        stride = np.zeros(3)
    ramp = smoothstep(np.linspace(0, 1, len(motion)))
    root = _closed_values(motion.root, ramp, stride)
    joints = _closed_rotations(_joint_rotations(creature, motion.turns), ramp)
    turns = rotations.continuous(rotations.from_matrix(_on_closed_soles(motion, root, joints, stride).rotations))
    activations = np.clip(_closed_values(motion.activations, ramp, 0.0), 0, 1)
    return replace(motion, root=root, turns=turns, activations=activations)


def _closed_values(values: Array, ramp: Array, stride: Array | float) -> Array:
    return values + _correction(values[-1] - values[0] - stride, np.diff(values, axis=0), ramp)


def _closed_rotations(turns: Array, ramp: Array) -> Array:
    gap = rotations.to_vector(rotations.product(turns[-1], rotations.inverse(turns[0])))
    steps = rotations.to_vector(rotations.product(turns[1:], rotations.inverse(turns[:-1])))
    return rotations.product(rotations.from_vector(_correction(gap, steps, ramp)), turns)


def _closed_soles(soles: Array, planted: Array, stride: Array) -> Array:
    """A foot takes up its own gap while it is in the air, and stands no higher or lower for it."""
    count = len(planted)
    swinging = np.cumsum(np.r_[0, ~(planted[1:] | planted[:-1])])
    ramp = smoothstep(swinging / swinging[-1] if swinging[-1] else np.linspace(0, 1, count))
    before, after = int(planted.argmax()), int(planted[::-1].argmax())  # samples in the air on each side of the seam
    if before + after < 0.05 * count:
        return _closed_values(soles, ramp, stride)
    gap, steps = soles[-1] - soles[0] - stride, np.diff(soles, axis=0)
    share = before / (before + after)
    lifts = share * smoothstep(_fading(count, before)) - (1 - share) * smoothstep(_fading(count, after))[::-1]
    level, upright = (np.multiply.outer(*pair) for pair in ((0.5 - ramp, gap * [1, 1, 0]), (lifts, gap * UP)))
    return soles + level + upright + _unkinking(steps, before, after)


def _correction(gap: Array, steps: Array, ramp: Array) -> Array:
    """What to add so that the two ends meet halfway, in value and in slope."""
    return np.multiply.outer(0.5 - ramp, gap) + _unkinking(steps, 0.2 * len(ramp), 0.2 * len(ramp))


def _unkinking(steps: Array, first: float, last: float) -> Array:
    """What to add, over so many first and last samples, to give both ends the same slope and move neither."""
    count = len(steps) + 1
    kink = (3 * steps[-1] - steps[-2]) / 2 - (3 * steps[0] - steps[1]) / 2
    start, end = (width / (first + last) * np.arange(count) * _fading(count, width) ** 2 for width in (first, last))
    return np.multiply.outer(start + end[::-1], kink)


def _fading(count: int, width: float) -> Array:
    return np.maximum(1 - np.arange(count) / max(width, 1), 0)


def _joint_rotations(creature: Creature, turns: Array) -> Array:
    below = rotations.product(rotations.inverse(turns[:, list(creature.parents[1:])]), turns[:, 1:])
    return np.concatenate([turns[:, :1], below], axis=1)


def _sole_points(creature: Creature, leg: Leg) -> tuple[Array, Array]:
    """Bodies and stance points: the undersides of the foot's colliders."""
    foot = [creature.body_index[name] for name in leg.foot]
    bodies, centres, radii = collider_ends(creature, foot)
    points = centres - np.outer(radii, UP)
    if not len(bodies):
        bodies, points = np.array(foot), creature.centres[foot]
    low = points[:, 2] < points[:, 2].min() + 0.05 * creature.height
    return bodies[low], points[low]


def _on_closed_soles(motion: Motion, root: Array, joints: Array, stride: Array) -> Pose:
    """The poses of `joints`, with the legs bent a little so that each sole follows its own closed path."""
    creature, scale = motion.creature, motion.creature.length_scale
    soles = [_sole_points(creature, leg) for leg in creature.legs]
    paths = [
        _closed_soles(motion.poses.place(creature, *sole), planted, stride)
        for sole, planted in zip(soles, motion.planted.T, strict=True)
    ]

    def goals(pose: Pose, jacobian: Jacobian) -> Iterator[tuple[Array, Array]]:
        for (bodies, points), path in zip(soles, paths, strict=True):
            places = pose.place(creature, bodies, points)
            yield (path - places) / scale, jacobian.linear(bodies, places) / scale

    in_legs = [creature.body_index[name] for leg in creature.legs for name in leg.bodies]
    axes, bends = np.flatnonzero(np.isin(creature.axis_bodies, in_legs)), quaternion_matrix(joints)
    angles = np.zeros((len(root), len(creature.axes)))
    if len(axes):
        start, unlimited = (root, joints[:, 0], angles), creature.ranges + np.array([[-np.inf], [np.inf]])
        angles = inverse_kinematics(creature, goals, start, axes, unlimited, bends=bends, damping=4e-4, iterations=6)[1]
    return pose_frames(creature, root, joints[:, 0], angles, bends)
