"""Seamless loops: closing the gap between a cycle's ends without sliding a planted foot."""

from dataclasses import replace

import numpy as np

from ...solver.body.creature import Creature, Leg
from ...solver.errors import ThewError
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array, ancestry, quaternion_matrix, unit
from ...solver.take import Take
from .cycles import best_cycle
from .motion import UP, Motion, place_pivots, sample
from .travel import tilt_of

FEWEST_FRAMES = 4


def closed_loop(take: Take, span: tuple[float, float], rate: float, strides: int | None) -> tuple[Motion, int]:
    """A motion whose last frame is its first, moved straight ahead, and the number of strides in it."""
    start, end, strides = best_cycle(take, span, strides)
    frames = round((end - start) * rate)
    if frames < FEWEST_FRAMES:
        raise ThewError(
            f"the loop would last only {frames} frames; raise the scene's frame rate or ask for more strides"
        )
    # The loop is closed at the take's own detail, so that its speed at the seam is the true one.
    fine = max(1, round((end - start) / frames / float(np.median(np.diff(take.time)))))
    motion, tilt = sample(take, np.linspace(start, end, frames * fine + 1)), tilt_of(take)
    if tilt is None:
        motion = _closed(_straightened(motion))
    else:
        motion = _closed(_straightened(motion.turned(rotations.inverse(tilt)))).turned(tilt)
    footfalls = [(frame / fine, leg) for frame, leg in motion.footfalls]
    coarse = (values[::fine] for values in (motion.root, motion.turns, motion.activations, motion.planted))
    root, turns, activations, planted = coarse
    return Motion(take.creature, rate, root, turns, activations, planted, tuple(footfalls)), strides


def _straightened(motion: Motion) -> Motion:
    """Start where the rig stands, and travel the way it faces, unless the creature means to go sideways."""
    travel = complex(*(motion.root[-1] - motion.root[0])[:2])
    facing = rotations.headings(motion.turns[:, 0]).mean()
    ahead = abs(travel) > 0.05 * motion.creature.height and abs(np.angle(travel * facing.conjugate())) < np.pi / 6
    turn = rotations.from_vector(-np.angle(travel if ahead else facing) * UP)
    root = rotations.rotate(turn, motion.root - motion.root[0] * [1, 1, 0])
    # On average over the loop, the root keeps the place above the path that it has in the stance.
    root[:, :2] += motion.creature.bodies[0].pivot[:2] - (root.mean(0) - root[-1] / 2)[:2]
    return replace(motion, root=root, turns=rotations.product(turn, motion.turns))


def _closed(motion: Motion) -> Motion:
    creature = motion.creature
    stride = (motion.root[-1] - motion.root[0]) * [1, 1, 0]
    if np.linalg.norm(stride) < 0.05 * creature.height:
        stride = np.zeros(3)
    ramp = _eased(np.linspace(0, 1, len(motion)))
    joints = _joint_rotations(creature, motion.turns)
    closed = replace(
        motion,
        root=_closed_values(motion.root, ramp, stride),
        turns=_body_rotations(creature, _closed_rotations(joints, ramp)),
        activations=np.clip(_closed_values(motion.activations, ramp, 0.0), 0, 1),
    )
    turns = closed.turns
    for index, leg in enumerate(creature.legs):
        goals = _closed_soles(_soles(creature, leg, motion.root, motion.turns), motion.planted[:, index], stride)
        turns = _reaching(creature, leg, closed.root, turns, goals)
    return replace(closed, turns=turns)


def _eased(share: Array) -> Array:
    return share * share * (3 - 2 * share)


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
    ramp = _eased(swinging / swinging[-1] if swinging[-1] else np.linspace(0, 1, count))
    before, after = int(planted.argmax()), int(planted[::-1].argmax())  # samples in the air on each side of the seam
    if before + after < 0.05 * count:
        return _closed_values(soles, ramp, stride)
    gap, steps = soles[-1] - soles[0] - stride, np.diff(soles, axis=0)
    share = before / (before + after)
    lifts = share * _eased(_fading(count, before)) - (1 - share) * _eased(_fading(count, after))[::-1]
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


def _body_rotations(creature: Creature, joints: Array) -> Array:
    turns = joints.copy()
    for body, parent in enumerate(creature.parents[1:], 1):
        turns[:, body] = rotations.product(turns[:, parent], joints[:, body])
    return turns


def _sole_points(creature: Creature, leg: Leg) -> tuple[Array, Array]:
    """Bodies and stance points: the undersides of the foot's colliders."""
    points = []
    for index in (creature.body_index[name] for name in leg.foot):
        body = creature.bodies[index]
        ends = [np.array(end) - each.radius * UP for each in body.colliders for end in (each.start, each.end)]
        points += [(index, point) for point in ends or [np.array(body.centre)]]
    lowest = min(point[2] for _, point in points)
    low = [(index, point) for index, point in points if point[2] < lowest + 0.05 * creature.height]
    return np.array([index for index, _ in low]), np.array([point for _, point in low])


def _soles(creature: Creature, leg: Leg, root: Array, turns: Array) -> Array:
    bodies, points = _sole_points(creature, leg)
    arms = points - [creature.bodies[body].pivot for body in bodies]
    return place_pivots(creature, root, turns)[:, bodies] + rotations.rotate(turns[:, bodies], arms)


def _reaching(creature: Creature, leg: Leg, root: Array, turns: Array, goals: Array) -> Array:
    """Bend the leg's joints a little, by damped least squares, until its sole is at the goals."""
    chain = [creature.body_index[name] for name in leg.bodies]
    axes = [(body, unit(axis.direction)) for body, axis in creature.axes if body in chain]
    if not axes:
        return turns
    bodies = [body for body, _ in axes]
    directions = np.array([direction for _, direction in axes])
    moved = ancestry(creature)[_sole_points(creature, leg)[0]][:, bodies]
    damping = (0.02 * creature.length_scale) ** 2 * np.eye(len(axes))
    for _ in range(6):
        soles = _soles(creature, leg, root, turns)
        about = np.einsum("faij,aj->fai", quaternion_matrix(turns[:, bodies]), directions)
        arms = soles[:, :, None] - place_pivots(creature, root, turns)[:, None, bodies]
        jacobian = (
            (np.cross(about[:, None], arms) * moved[..., None]).transpose(0, 2, 1, 3).reshape(len(root), len(axes), -1)
        )
        misses = (goals - soles).reshape(len(root), -1, 1)
        angles = np.linalg.solve(jacobian @ jacobian.transpose(0, 2, 1) + damping, jacobian @ misses)
        joints = _joint_rotations(creature, turns)
        for (body, direction), angle in zip(axes, angles.transpose(1, 0, 2), strict=True):
            joints[:, body] = rotations.product(joints[:, body], rotations.from_vector(angle * direction))
        turns = _body_rotations(creature, joints)
    return turns
