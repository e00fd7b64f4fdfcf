"""Sizes each joint's strength and spring, and each muscle, for the load that it carries."""

from dataclasses import dataclass, replace

import numpy as np

from ...solver.body.creature import EARTH_GRAVITY, Creature, Muscle
from ...solver.body.fibres import main_axis, sized_fibres, stance_force_share
from ...solver.mechanics.inverse_dynamics import axis_inertias
from ...solver.mechanics.muscle_paths import muscle_geometry
from ...solver.mechanics.posing import Array, ancestry, axis_directions, inertia_matrix
from ...solver.mechanics.statics import ground_contacts, stance_torques
from .plan import MusclePlan, Plan

# T is the creature's time scale, h its leg length and W its weight.

# What a joint needs
STANDING_SHARE = 0.2  # of its strength, at most, to stand: the rest is for moving
LEG_TORQUE = 0.5  # W h, shared among the pairs of legs: enough to run and jump
FULL_LEVER, LEAST_LEVER_SHARE = 0.35, 0.25  # h: a joint nearer the leg's end needs less in proportion, down to this
TOE_LOAD = 1.0  # W on the tip of a toe, shared among the pairs of legs: it gives way in a push, and the ball bears that
TWIST_LEVER, TWIST_SHARE = 0.5, 0.4  # an axis with less of its reach as a lever twists the limb, and needs this share
HELD_LEVEL = 4.0  # times the torque that holds out level all that it carries, so that it can swing that briskly
PROPPED = 3  # times a leg's torque, at most, for a spine that has legs under both ends
LEGLESS_TORQUE = 0.5  # W h, at most: a body without legs lies on the ground, and holds nothing out

# What it gets
MUSCLE_STRESS = 300_000.0  # Pa, as in real muscle, over a quarter of the limb's cross-section
MOST_SURPLUS = 2.0  # times what it needs, so that a fat limb is not absurdly strong
TWO_JOINT_SHARE = 0.25  # of either joint's strength, at most: with more, neither could move without the other
IDLE_TORQUE = 0.01  # W h, for a muscle that turns no joint
PASSIVE_SAG = 0.12  # rad, if a passive joint held its load out level: a tail that sways but does not droop

# Muscles. In T, so that creatures of any size move alike.
TOP_SPEED = 10.0  # rad / T: about 30 rad / s in a person
ACTIVATION_TIME, DEACTIVATION_TIME = 0.033, 0.1  # T: about 10 ms and 30 ms in a person
ELASTICITY = 0.3  # maximum forces: a soft passive pull, which leaves the stop to the joint's limit


@dataclass(frozen=True)
class Loads:
    """Each is (joint angles,)."""

    strength: Array  # N m that muscles should give, either way
    spring: Array  # N m / rad that holds the joint near the stance with no muscle
    standing: Array  # N m, with its sign, that the stance takes
    inertia: Array  # kg m^2 of all that the joint turns


def joint_loads(creature: Creature, volumes: Array, toes: Array) -> Loads:
    """`volumes` (bodies,) gives each limb's cross-section, and `toes` marks those that are `BonePlan.toe`."""
    bodies, directions, masses = creature.axis_bodies, axis_directions(creature), creature.masses
    tensors = np.array([inertia_matrix(body) for body in creature.bodies])
    carried = ancestry(creature).T[bodies]  # (joint angles, bodies)
    offsets = creature.centres - creature.pivots[bodies, None]
    inertias, levers = axis_inertias(creature)
    # Bending the joints beyond it can swing any of the load out, even about an axis along the limb.
    reaches = np.maximum(levers, TWIST_SHARE * np.linalg.norm(offsets, axis=2))
    gyration = np.sqrt(np.trace(tensors, axis1=1, axis2=2) / (2 * masses))
    level = EARTH_GRAVITY * (carried * masses * np.maximum(reaches, gyration / 2)).sum(1)

    holding = stance_torques(creature)
    standing = abs(holding)
    bearing = _bearing_torques(creature, directions, carried, toes)
    propped = np.array([creature.bodies[body].role == "trunk" for body in bodies], bool) & (bearing > 0)
    held = HELD_LEVEL * level
    held = np.where(propped, np.minimum(held, PROPPED * bearing), held)
    if not creature.legs:
        held = np.minimum(held, LEGLESS_TORQUE * creature.mass * EARTH_GRAVITY * creature.length_scale)
    needed = np.maximum.reduce([standing / STANDING_SHARE, bearing, held])

    longest = np.sqrt(
        12 * np.linalg.eigvalsh(np.eye(3) * gyration[:, None, None] ** 2 - tensors / masses[:, None, None])
    )
    section = (volumes / longest[:, 2])[bodies]
    natural = MUSCLE_STRESS * section / 4 * np.sqrt(section / np.pi) / 2
    strength = np.clip(natural, needed, MOST_SURPLUS * needed)
    spring = np.maximum(np.maximum(level, standing) / PASSIVE_SAG, bearing)
    strength, spring, inertia = (_alike_on_both_sides(creature, each) for each in (strength, spring, inertias.sum(1)))
    return Loads(strength, spring, holding, inertia)


def sized_muscles(creature: Creature, plans: list[MusclePlan], loads: Loads, plan: Plan) -> tuple[Muscle, ...]:
    """The creature's muscles, which so far have only their paths, with their forces, lengths and speeds."""
    time, moment_arms = creature.time_scale, muscle_geometry(creature)[1]
    torques, sized = _torques(creature, plans, moment_arms, loads), []
    for muscle, wanted, arms, torque in zip(creature.muscles, plans, moment_arms, torques, strict=True):
        arm = main_axis(creature, arms)[1]
        optimal, stretch = sized_fibres(creature, arms, wanted.optimal_length)
        stretch = _either(wanted.stance_stretch, stretch)
        force = _either(wanted.max_force, torque / arm / stance_force_share(stretch))
        slowness = wanted.response / plan.quicker
        sized.append(
            replace(
                muscle,
                max_force=force * wanted.strength * plan.stronger,
                optimal_length=optimal,
                stance_stretch=stretch,
                max_speed=_either(wanted.max_speed, TOP_SPEED / time * arm / optimal) * wanted.speed * plan.quicker,
                activation_time=_either(wanted.activation_time, ACTIVATION_TIME * time) * slowness,
                deactivation_time=_either(wanted.deactivation_time, DEACTIVATION_TIME * time) * slowness,
                elasticity=_either(wanted.elasticity, ELASTICITY),
            )
        )
    return tuple(sized)


def _torques(creature: Creature, plans: list[MusclePlan], moment_arms: Array, loads: Loads) -> Array:
    """What each muscle gives about its main axis. See `MusclePlan.shares_load`."""
    axes = [main_axis(creature, arms)[0] for arms in moment_arms]
    torques = np.full(len(plans), IDLE_TORQUE * creature.mass * EARTH_GRAVITY * creature.length_scale)
    spanning = np.zeros(moment_arms.shape)  # the torques of the two-joint muscles
    for index, (axis, arms) in enumerate(zip(axes, moment_arms, strict=True)):
        if axis is not None and plans[index].shares_load and len({*creature.axis_bodies[arms != 0]}) > 1:
            spanning[index] = TWO_JOINT_SHARE * arms / (abs(arms) / loads.strength).max()
            torques[index] = abs(spanning[index, axis])
    for index, (axis, arms) in enumerate(zip(axes, moment_arms, strict=True)):
        if axis is not None and not spanning[index].any():
            way = np.sign(arms[axis])
            shared = np.maximum(way * spanning[:, axis], 0).sum() * plans[index].shares_load
            shared = min(shared, (1 - TWO_JOINT_SHARE) * loads.strength[axis])
            # It holds the stance alone, since its helper would turn the other joint too.
            torques[index] = max(loads.strength[axis] - shared, way * loads.standing[axis] / STANDING_SHARE)
    return torques


def _either(given: float | None, automatic: float) -> float:
    return float(automatic) if given is None else given


def _bearing_torques(creature: Creature, directions: Array, carried: Array, toes: Array) -> Array:
    """What each joint between two feet needs in order to run and jump; zero for the others."""
    bodies = creature.axis_bodies
    torques = np.zeros(len(bodies))
    if not creature.legs:
        return torques
    length = creature.length_scale
    full = LEG_TORQUE * creature.mass * EARTH_GRAVITY * length / max(len(creature.legs) / 2, 1)
    feet = [creature.body_index[name] for leg in creature.legs for name in leg.foot]
    touching, points = ground_contacts(creature)
    for index, (body, direction) in enumerate(zip(bodies, directions, strict=True)):
        if not carried[index, feet].any():
            continue
        soles = points[carried[index, touching]]
        if creature.bodies[body].role != "leg" or not len(soles):
            torques[index] = full
            continue
        offsets = soles - creature.bodies[body].pivot
        reach = np.linalg.norm(offsets, axis=1).max()
        lever = np.linalg.norm(np.cross(offsets, direction), axis=1).max()
        share = max(lever / (FULL_LEVER * length), LEAST_LEVER_SHARE)
        if toes[body]:
            share = TOE_LOAD * reach / (LEG_TORQUE * length)
        elif reach > FULL_LEVER * length and lever < TWIST_LEVER * reach:
            share = TWIST_SHARE
        torques[index] = full * min(share, 1.0)
    return torques


def _alike_on_both_sides(creature: Creature, values: Array) -> Array:
    bodies = creature.axis_bodies
    values = values.copy()
    for pair in creature.mirror_bodies:
        left, right = (bodies == creature.body_index[name] for name in pair)
        if left.sum() == right.sum():
            values[left] = values[right] = np.maximum(values[left], values[right])
    return values
