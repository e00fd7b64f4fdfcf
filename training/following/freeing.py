"""Gives a creature's joints the freedom that the keys use, for one follow: more axes, wider ranges, and muscles."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from ...solver.body.adaptation import adapted
from ...solver.body.creature import MIDDLE_AXIS_LIMIT, Adaptation, Axis, Body, Creature, Joint, Muscle, PathPoint
from ...solver.body.fibres import sized_fibres, stance_force_share
from ...solver.mechanics import rotations
from ...solver.mechanics.joint_strength import JointStrength
from ...solver.mechanics.posing import Array, ancestry, perpendicular, unit
from ...solver.units import Units

USED = np.radians(3)  # an axis that the keys turn less is not added
NEAR_GIMBAL_LOCK = np.radians(65)
SPARE_RANGE, RANGE_STEP = np.radians(6), np.radians(10)  # in steps, so that most edits leave the body as it was
SHUT = 1e-7  # rad: the range of a new axis, until it is widened
# New muscles are like those of Auto Setup. Times are in the creature's time scale.
HELD_LEVEL = 4.0  # times the torque that holds out level all that the joint carries
TOP_SPEED, ACTIVATION_TIME, DEACTIVATION_TIME, DAMPING = 10.0, 0.033, 0.1, 1 / 50
ARM = 0.03  # leg lengths


def freed(creature: Creature, turns: Array, set_by_hand: tuple[str, ...]) -> tuple[Creature, Array]:
    """The creature with the axes and muscles that these keyed turns need, and their joint angles on it.

    Its own muscles stay the first ones. A joint that was set by hand stays as it is.
    """
    bodies, angles = [creature.bodies[0]], [np.zeros((len(turns), 0))]
    for index, body in enumerate(creature.bodies[1:], 1):
        assert body.joint
        bends = rotations.product(rotations.inverse(turns[:, creature.parents[index]]), turns[:, index])
        axes, own = _axes_for(body, bends, body.name not in set_by_hand)
        kind = body.joint.kind if body.name in set_by_hand or not axes else "driven"
        bodies.append(replace(body, joint=Joint(kind, axes)))
        angles.append(own)
    return _with_muscles(creature, replace(creature, bodies=tuple(bodies))), np.hstack(angles)


def widest(creature: Creature, angles: Array, set_by_hand: tuple[str, ...]) -> Array:
    """(2, joint angles): ranges that hold these angles too."""
    reach = np.array([angles.min(0, initial=0), angles.max(0, initial=0)])
    outwards = np.array([[-1], [1]])
    extra = np.ceil(np.maximum((reach - creature.ranges) * outwards + SPARE_RANGE, 0) / RANGE_STEP) * RANGE_STEP
    joints = [body.joint.axes for body in creature.bodies if body.joint]
    most = np.array([MIDDLE_AXIS_LIMIT if (i, len(j)) == (1, 3) else np.pi for j in joints for i in range(len(j))])
    free = np.array([creature.bodies[body].name not in set_by_hand for body in creature.axis_bodies], bool)
    return np.asarray(np.clip(creature.ranges + extra * outwards * free, -most, most))


def with_ranges(creature: Creature, ranges: Array) -> Creature:
    wider = iter(ranges.T.tolist())
    joints = {
        body.name: replace(body.joint, axes=tuple(replace(axis, range=tuple(next(wider))) for axis in body.joint.axes))
        for body in creature.bodies
        if body.joint
    }
    return adapted(creature, [Adaptation(name, joint) for name, joint in joints.items()])[0]


def _axes_for(body: Body, bends: Array, free: bool) -> tuple[tuple[Axis, ...], Array]:
    assert body.joint
    own = body.joint.axes
    if not own:
        return own, np.zeros((len(bends), 0))
    directions = [unit(axis.direction) for axis in own]
    if len(own) == 1:  # a sideways bend, and then the twist along the bone
        aside = np.cross(np.subtract(body.centre, body.pivot), directions[0])
        directions.append(unit(aside) if aside.any() else perpendicular(directions[0]))
    directions = [*directions, np.cross(directions[0], directions[1])][:3]
    axes = [*own, *(Axis(tuple(each.tolist()), (-SHUT, SHUT)) for each in directions[len(own) :])]
    order, angles = tuple(range(3)), _angles(bends, axes)
    if free and abs(angles[:, 1]).max() > NEAR_GIMBAL_LOCK:
        trials = {each: _angles(bends, [axes[i] for i in each]) for each in permutations(range(3))}
        order = min(trials, key=lambda each: _awkwardness(trials[each]))
        angles = trials[order]
    kept = [place for place, i in enumerate(order) if i < len(own) or (free and abs(angles[:, place]).max() > USED)]
    chosen = [axes[order[place]] for place in kept]
    if len(chosen) == 3:
        low, high = chosen[1].range
        chosen[1] = replace(chosen[1], range=(max(low, -MIDDLE_AXIS_LIMIT), min(high, MIDDLE_AXIS_LIMIT)))
    return tuple(chosen), angles[:, kept]


def _awkwardness(angles: Array) -> float:
    """Near gimbal lock the outer angles race round, and past it the joint cannot go."""
    beyond = np.maximum(abs(angles[:, 1]) - NEAR_GIMBAL_LOCK, 0)
    return float((np.diff(angles, axis=0) ** 2).sum() + (beyond**2).sum())


def _angles(bends: Array, axes: list[Axis]) -> Array:
    """(frames, 3), each within half a turn of the middle of its range."""
    directions = unit([axis.direction for axis in axes])
    hand, middles = np.sign(np.linalg.det(directions)), np.mean([axis.range for axis in axes], 1)
    angles = hand * rotations.to_euler(np.c_[bends[:, 0], hand * bends[:, 1:] @ directions.T], "ZYX")
    return np.asarray((angles - middles + np.pi) % (2 * np.pi) - np.pi + middles)


def _with_muscles(before: Creature, creature: Creature) -> Creature:
    """A pair for each axis that is new or was passive, whose springs they replace."""
    units, strengths = Units.of(creature), JointStrength.of(before).greatest
    apart = np.linalg.norm(creature.centres[:, None] - creature.pivots, axis=2)
    sizes = np.sqrt([sum(body.inertia[:3]) / body.mass / 8 for body in creature.bodies])
    level = units.acceleration * creature.masses @ (ancestry(creature) * np.maximum(apart, sizes[:, None]))
    bodies, wanted, column = [creature.bodies[0]], [], 0
    for index, (old, body) in list(enumerate(zip(before.bodies, creature.bodies, strict=True)))[1:]:
        assert old.joint and body.joint
        axes, was_driven = list(body.joint.axes), old.joint.kind == "driven"
        strength = max(HELD_LEVEL * level[index], strengths[before.axis_bodies == index].max(initial=0))
        for place, axis in enumerate(axes):
            if body.joint.kind == "driven" and (not was_driven or axis.range[1] == SHUT):
                axes[place] = replace(axis, stiffness=0.0, damping=DAMPING * strength * units.time)
                wanted += [(body, column + place, sign, strength) for sign in (-1, 1)]
        bodies.append(replace(body, joint=replace(body.joint, axes=tuple(axes))))
        column += len(axes)
    creature = replace(creature, bodies=tuple(bodies))
    return replace(creature, muscles=(*creature.muscles, *(_muscle(creature, *each) for each in wanted)))


def _muscle(creature: Creature, body: Body, column: int, sign: int, strength: float) -> Muscle:
    arm, time, direction = ARM * creature.length_scale, creature.time_scale, unit(creature.axes[column][1].direction)
    lever = perpendicular(direction) * arm
    ends = body.pivot + lever + np.outer((sign, -sign), np.cross(direction, lever))
    optimal, stretch = sized_fibres(creature, np.eye(len(creature.axes))[column] * sign * arm)
    return Muscle(
        name=f"{body.name} for the keys {column} {sign}",
        path=(PathPoint(body.parent or "", tuple(ends[0].tolist())), PathPoint(body.name, tuple(ends[1].tolist()))),
        max_force=strength / arm / stance_force_share(stretch),
        optimal_length=optimal,
        stance_stretch=stretch,
        max_speed=TOP_SPEED / time * arm / optimal,
        activation_time=ACTIVATION_TIME * time,
        deactivation_time=DEACTIVATION_TIME * time,
    )
