"""Ways up from lying on the belly, through key poses that are worked out from the body. Lengths are in leg lengths.

A body with arms to lean on goes by all fours and one knee. Any other folds its legs under it, and pushes up.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...solver.body.creature import Creature
from ...solver.body.links import Colliders, collision_pairs
from ...solver.mechanics import rotations
from ...solver.mechanics.interpolation import monotone_cubic, smoothstep
from ...solver.mechanics.inverse_kinematics import Goals, inverse_kinematics
from ...solver.mechanics.jacobian import Jacobian
from ...solver.mechanics.posing import Array, Pose, pose_frames
from ...solver.motion.overlaps import nearest_on_axes
from .demands import lowest_points
from .legs import first_bends, short_of_limits
from .planned_motion import PlannedMotion
from .strides.build import Build

FRAME_TIME = 0.25
# Weights of goals: a planted point, staying over the ground, limbs staying apart, and a wish.
PINNED, CLEAR, APART, LOOSE = 1.0, 1.5, 1.0, 0.25
LEVEL_HEAD = 0.04
RESTRAINT, SMOOTH_RESTRAINT = 4e-4, 4e-3  # towards the stance in a key, and towards the keys between them
STIFFER = {"trunk": 25.0, "head": 10.0, "girdle": 5.0}  # times that, or the back sags to meet every wish
SPARE_RANGE = 0.06  # radians that are kept from each limit
UPRIGHT = 0.3  # a trunk is, if its shoulders are this far over its hips and less far ahead
LONG_ARMS = 0.7  # of the trunk's length, from which it can lean on them
STEP_HEIGHT = 0.1

Goal = tuple[float | None, float | None, float | None]  # None leaves it free that way
Point = tuple[int, tuple[float, ...]]  # a body, and a place on it in the stance
CENTRE: Point = (-1, ())  # of mass


@dataclass(frozen=True)
class Key:
    time: float
    pitches: tuple[float, float]  # radians: the least and most by which the root leans forwards
    pinned: dict[Point, Goal]  # a point that two keys in a row pin at one place stays there between them
    wished: dict[Point, Goal]


@lru_cache(4)
def ways_up(creature: Creature) -> list[PlannedMotion]:
    """Each ends in the stance. A body that kneels has one for either foot first."""
    build = Build(creature)
    plans = [_by_one_knee(build, lead) for lead in (0, 1)] if kneels(build) else [_by_folded_legs(build)]
    return [_motion(build, keys) for keys in plans]


def kneels(build: Build) -> bool:
    if len(build.limbs) != 2 or len(build.arms) < 2 or min(len(limb.bodies) for limb in build.limbs) < 2:
        return False
    shoulder, hand = _shoulder(build, build.arms[0]), _hand(build, build.arms[0])[0][1]
    ahead, _, above = shoulder - build.hips.mean(0)
    return bool(above > max(UPRIGHT, ahead) and np.linalg.norm(shoulder - hand) > LONG_ARMS * above)


def _by_one_knee(build: Build, lead: int) -> list[Key]:
    front, rear, arms = build.limbs[lead], build.limbs[1 - lead], build.arms[:2]
    trunk, standing = _shoulder(build, arms[0])[2] - front.hip[2], build.centre[2]
    behind, aside = float(front.hip[2]), float(front.ankle[1])
    tips, heel = _tips(build), _point(front.bodies[-1], front.heel)
    trailing = [_in_place([tip], -behind) for tip in (tips[lead], tips[1 - lead])]
    flat, knees = _in_place([tips[lead], heel]), [_knee(build, limb.bodies[1]) for limb in (front, rear)]
    hands: dict[Point, Goal] = {}
    for arm in arms:
        hand, radius = _hand(build, arm)
        hands[hand] = (front.tip[0] + 0.55 * trunk, 1.5 * _shoulder(build, arm)[1], radius)
    down, over = trailing[0] | trailing[1] | hands, float(front.ankle[0])
    kneeling, lunging = down | knees[0] | knees[1], flat | trailing[1]
    return [
        Key(0.0, (1.2, 1.7), down, {CENTRE: (None, 0, 0)}),
        Key(2.5, (0.9, 1.7), kneeling, {CENTRE: (front.tip[0] - 0.4 * behind, -0.3 * aside, None)}),
        Key(4.75, (0.5, 1.3), lunging | knees[1] | hands, {CENTRE: (over, 0, None)}),
        Key(6.25, (0.2, 0.6), lunging | knees[1], {CENTRE: (over - 0.1, 0.2 * aside, None)}),
        Key(8.5, (0.2, 0.4), lunging, {CENTRE: (over + 0.03, 0.6 * aside, 0.85 * standing)}),
        Key(10.25, (0.0, 0.0), _in_place([*tips, heel]), {}),
    ]


def _by_folded_legs(build: Build) -> list[Key]:
    tips, (ahead, aside, standing) = _in_place(_tips(build)), build.centre
    nose_up = 0.2 * (len(build.rows) > 1)  # four legs rise in front first
    return [
        Key(0.0, (-0.1, 0.1 if nose_up else 0.6), tips, {CENTRE: (ahead, aside, 0)}),
        Key(3.0, (-nose_up, -nose_up + 0.3 * (not nose_up)), tips, {CENTRE: (ahead, aside, 0.7 * standing)}),
        Key(6.0, (0.0, 0.0), tips, {}),
    ]


def _point(body: int, place: Array) -> Point:
    return body, tuple(place.tolist())


def _in_place(points: Iterable[Point], ahead: float = 0.0) -> dict[Point, Goal]:
    return {point: (point[1][0] + ahead, point[1][1], point[1][2]) for point in points}


def _tips(build: Build) -> list[Point]:
    return [_point((limb.bodies + limb.toes)[-1], limb.tip) for limb in build.limbs]


def _shoulder(build: Build, arm: list[int]) -> Array:
    return np.asarray(build.creature.pivots[arm[0]] / build.scale)


def _radius(build: Build, body: int) -> float:
    return max((each.radius for each in build.creature.bodies[body].colliders), default=0.0) / build.scale


def _hand(build: Build, arm: list[int]) -> tuple[Point, float]:
    return _point(arm[-1], build.creature.centres[arm[-1]] / build.scale), _radius(build, arm[-1])


def _knee(build: Build, shin: int) -> dict[Point, Goal]:
    place, radius = build.creature.pivots[shin] / build.scale, _radius(build, build.creature.parents[shin])
    return {_point(shin, place): (None, 1.5 * place[1], max(radius, _radius(build, shin)))}


def _motion(build: Build, keys: list[Key]) -> PlannedMotion:
    creature, key_times = build.creature, np.array([key.time for key in keys])
    posed = [np.r_[creature.pivots[0], 0, np.zeros(len(creature.axes))]]
    for key in reversed(keys[:-1]):
        posed.insert(0, _key_pose(build, key, posed[0]))
    times = np.linspace(0, key_times[-1], round(key_times[-1] / FRAME_TIME) + 1)
    rows, poses = monotone_cubic(key_times, np.array(posed), times, at_rest=True), _poses(creature, np.array(posed))
    span = np.searchsorted(key_times, times, "right").clip(1, len(keys) - 1) - 1
    share = ((times - key_times[span]) / np.diff(key_times)[span])[:, None]

    # Between the keys, what is planted stays where the keys could get it, and a foot that moves is lifted.
    points, tips = list(dict.fromkeys(point for key in keys for point in key.pinned)), _tips(build)
    places, held = _places(build, poses, points), np.array([[each in key.pinned for each in points] for key in keys])
    feet, travel = [points.index(tip) for tip in tips], np.diff(places, axis=0)[span]
    targets = places[span] + travel * smoothstep(share)[..., None]
    planted = np.linalg.norm(travel[:, feet], axis=2) < 2 * STEP_HEIGHT
    targets[:, feet, 2] += ~planted * STEP_HEIGHT * np.sin(np.pi * share)
    weights = (held[span] & held[span + 1])[..., None] * np.full(3, PINNED)
    goals, turns = _goals(build, points, targets, weights), _pitched(rows[:, 3])
    roots, angles = inverse_kinematics(
        creature,
        goals,
        (rows[:, :3], turns, rows[:, 4:]),
        np.arange(len(creature.axes)),
        short_of_limits(creature.ranges, SPARE_RANGE),
        moves_root=True,
        restraint=SMOOTH_RESTRAINT,
        preferred=rows[:, 4:],
    )
    roots[-1], angles[-1] = rows[-1, :3], 0
    planted |= (share < 0.1) | (share > 0.9)
    phases = np.linspace(0, 0.5, len(times))
    return PlannedMotion(times[-1] * creature.time_scale, False, roots, turns, angles, planted, phases)


def _key_pose(build: Build, key: Key, later: Array) -> Array:
    """A row of the root's place, its pitch and the joint angles: the best of several pitches, solved side by side."""
    creature, pitches = build.creature, np.linspace(*key.pitches, 7)
    limits = short_of_limits(creature.ranges, SPARE_RANGE)
    wanted = key.wished | key.pinned
    targets = np.array(list(wanted.values()), float)
    weights = ~np.isnan(targets) * np.array([PINNED if point in key.pinned else LOOSE for point in wanted])[:, None]
    goals, turns = _goals(build, list(wanted), np.nan_to_num(targets), weights, LEVEL_HEAD), _pitched(pitches)
    start = np.tile(later[4:] if later[4:].any() else first_bends(creature, *limits), (len(pitches), 1))
    restraints = RESTRAINT * np.array([STIFFER.get(build.role(body), 1.0) for body in creature.axis_bodies])
    roots, angles = inverse_kinematics(
        creature,
        goals,
        (later[:3], turns, start),
        np.arange(len(creature.axes)),
        limits,
        moves_root=True,
        restraint=restraints,
        iterations=40,
    )
    rows = np.c_[roots, pitches, angles]
    pose = _poses(creature, rows)
    misses = sum((errors**2).sum((1, 2)) for errors, _ in goals(pose, Jacobian(creature, pose)))
    return np.asarray(rows[np.argmin(misses + angles**2 @ restraints)])


def _goals(build: Build, points: list[Point], targets: Array, weights: Array, level_head: float = 0.0) -> Goals:
    creature, colliders = build.creature, Colliders.of(build.creature)
    radii, collide = np.tile(colliders.radii, 2), collision_pairs(creature, soft_flanks=True)[0]
    pairs = np.argwhere(np.triu(collide[np.ix_(colliders.bodies, colliders.bodies)])).T

    def goals(pose: Pose, jacobian: Jacobian) -> Iterable[tuple[Array, Array]]:
        places = _places(build, pose, points)
        rows = jacobian.linear([body for body, _ in points], places * build.scale)
        if CENTRE in points:
            rows[:, points.index(CENTRE)] = jacobian.mean(_centres(creature, pose), creature.masses)
        yield weights * (targets - places), weights[..., None] * rows / build.scale
        owners, lowest = lowest_points(creature, pose)
        under = CLEAR / build.scale * (lowest[..., 2:] < 0) * np.array([0, 0, 1])
        yield -under * lowest, under[..., None] * jacobian.linear(owners, lowest + np.outer(radii, (0, 0, 1)))
        yield _overlaps(creature, pairs, pose, jacobian)
        tilt = rotations.turns_between(pose.rotations[:, [build.head]], np.eye(3))
        yield level_head * tilt, level_head * jacobian.angular([build.head])

    return goals


def _overlaps(creature: Creature, pairs: Array, pose: Pose, jacobian: Jacobian) -> tuple[Array, Array]:
    """As a goal: that these (2, pairs) of colliders stay out of each other."""
    colliders = Colliders.of(creature)
    bodies, (here, there) = colliders.bodies, nearest_on_axes(creature, colliders, pairs, pose)
    distances = np.linalg.norm(here - there, axis=2, keepdims=True)
    depths = np.maximum(colliders.radii[pairs].sum(0)[:, None] - distances, 0)
    met, normals = depths.any((0, 2)), (depths > 0) * (here - there) / np.maximum(distances, 1e-9)
    rows = jacobian.linear(bodies[pairs[0][met]], here[:, met]) - jacobian.linear(bodies[pairs[1][met]], there[:, met])
    along, weight = normals[:, met, :, None], APART / creature.length_scale
    return weight * (depths * normals)[:, met], weight * along * (along * rows).sum(2, keepdims=True)


def _places(build: Build, pose: Pose, points: list[Point]) -> Array:
    creature = build.creature
    own = np.array([place or (0, 0, 0) for _, place in points]) * build.scale
    places = pose.place(creature, [body for body, _ in points], own)
    if CENTRE in points:
        places[:, points.index(CENTRE)] = np.average(_centres(creature, pose), 1, creature.masses)
    return places / build.scale


def _centres(creature: Creature, pose: Pose) -> Array:
    return pose.place(creature, range(len(creature.bodies)), creature.centres)


def _pitched(pitches: Array) -> Array:
    return rotations.from_vector(np.outer(pitches, (0, 1, 0)))


def _poses(creature: Creature, rows: Array) -> Pose:
    return pose_frames(creature, rows[:, :3], _pitched(rows[:, 3]), rows[:, 4:])
