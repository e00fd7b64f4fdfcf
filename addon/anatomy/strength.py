"""How strong, fast and springy each joint and muscle must be to carry this body."""

from dataclasses import dataclass, replace

import numpy as np

from ...solver.body.creature import EARTH_GRAVITY, Creature, Muscle
from ...solver.body.fibres import main_axis, sized_fibres, stance_force_share
from ...solver.mechanics.muscle_paths import muscle_geometry
from ...solver.mechanics.posing import Array, ancestry, inertia_matrix, unit
from ...solver.mechanics.statics import ground_contacts, stance_torques
from . import recipe
from .plan import MusclePlan, Plan

IDLE_TORQUE = 0.01  # W h, for a muscle that turns no joint


@dataclass(frozen=True)
class Loads:
    """Each is (joint angles,)."""

    strength: Array  # N m that muscles should give, either way
    spring: Array  # N m / rad that holds the joint near the stance with no muscle
    inertia: Array  # kg m^2 of all that the joint turns


def joint_loads(creature: Creature, volumes: Array) -> Loads:
    """`volumes` (bodies,) gives each limb's cross-section."""
    bodies = np.array([body for body, _ in creature.axes], int)
    directions = unit(np.reshape([axis.direction for _, axis in creature.axes], (-1, 3)))
    masses = np.array([body.mass for body in creature.bodies])
    tensors = np.array([inertia_matrix(body) for body in creature.bodies])
    pivots = np.array([body.pivot for body in creature.bodies])
    carried = ancestry(creature).T[bodies]  # (joint angles, bodies)
    offsets = np.array([body.centre for body in creature.bodies]) - pivots[bodies, None]
    levers = np.linalg.norm(np.cross(offsets, directions[:, None]), axis=2)
    inertia = (carried * (masses * levers**2 + np.einsum("ai,bij,aj->ab", directions, tensors, directions))).sum(1)
    # Bending the joints beyond it can swing any of the load out, even about an axis along the limb.
    reaches = np.maximum(levers, recipe.TWIST_SHARE * np.linalg.norm(offsets, axis=2))
    gyration = np.sqrt(np.trace(tensors, axis1=1, axis2=2) / (2 * masses))
    level = EARTH_GRAVITY * (carried * masses * np.maximum(reaches, gyration / 2)).sum(1)

    standing = abs(stance_torques(creature))
    bearing = _bearing_torques(creature, bodies, directions, carried)
    # A spine with legs beyond it is propped at both ends, and never holds out all that it carries.
    propped = np.array([creature.bodies[body].role == "trunk" for body in bodies], bool) & (bearing > 0)
    held = recipe.HELD_LEVEL * level
    held = np.where(propped, np.minimum(held, 3 * bearing), held)
    if not creature.legs:
        held = np.minimum(held, creature.mass * EARTH_GRAVITY * creature.length_scale / 2)
    needed = np.maximum.reduce([standing / recipe.STANDING_SHARE, bearing, held])

    longest = np.sqrt(
        12 * np.linalg.eigvalsh(np.eye(3) * gyration[:, None, None] ** 2 - tensors / masses[:, None, None])
    )
    section = (volumes / longest[:, 2])[bodies]
    natural = recipe.MUSCLE_STRESS * section / 4 * np.sqrt(section / np.pi) / 2
    strength = np.clip(natural, needed, recipe.MOST_SURPLUS * needed)
    spring = np.maximum(np.maximum(level, standing) / recipe.PASSIVE_SAG, bearing)
    return Loads(*(_alike_on_both_sides(creature, each) for each in (strength, spring, inertia)))


def sized_muscles(creature: Creature, plans: list[MusclePlan], loads: Loads, plan: Plan) -> tuple[Muscle, ...]:
    """The creature's muscles, of which only the paths count so far, with their numbers filled in."""
    length, time = creature.length_scale, creature.time_scale
    sized = []
    for muscle, wish, arms in zip(creature.muscles, plans, muscle_geometry(creature)[1], strict=True):
        axis, arm = main_axis(creature, arms)
        torque = IDLE_TORQUE * creature.mass * EARTH_GRAVITY * length if axis is None else loads.strength[axis]
        optimal, stretch = sized_fibres(creature, arms, wish.optimal_length)
        stretch = _either(wish.stance_stretch, stretch)
        force = _either(wish.max_force, torque / arm / stance_force_share(stretch))
        slowness = wish.response / plan.quicker
        sized.append(
            replace(
                muscle,
                max_force=force * wish.strength * plan.stronger,
                optimal_length=optimal,
                stance_stretch=stretch,
                max_speed=_either(wish.max_speed, recipe.TOP_SPEED / time * arm / optimal) * wish.speed * plan.quicker,
                activation_time=_either(wish.activation_time, recipe.ACTIVATION_TIME * time) * slowness,
                deactivation_time=_either(wish.deactivation_time, recipe.DEACTIVATION_TIME * time) * slowness,
                elasticity=_either(wish.elasticity, recipe.ELASTICITY),
            )
        )
    return tuple(sized)


def _either(given: float | None, automatic: float) -> float:
    return float(automatic) if given is None else given


def _bearing_torques(creature: Creature, bodies: Array, directions: Array, carried: Array) -> Array:
    """What each joint between two feet needs in order to run and jump; zero for the others."""
    torques = np.zeros(len(bodies))
    if not creature.legs:
        return torques
    length = creature.length_scale
    full = recipe.LEG_TORQUE * creature.mass * EARTH_GRAVITY * length / max(len(creature.legs) / 2, 1)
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
        share = max(lever / (recipe.FULL_LEVER * length), recipe.LEAST_LEVER_SHARE)
        if reach > recipe.FULL_LEVER * length and lever < 0.5 * reach:
            share = recipe.TWIST_SHARE
        torques[index] = full * min(share, 1.0)
    return torques


def _alike_on_both_sides(creature: Creature, values: Array) -> Array:
    bodies = np.array([body for body, _ in creature.axes], int)
    values = values.copy()
    for pair in creature.mirror_bodies:
        left, right = (bodies == creature.body_index[name] for name in pair)
        if left.sum() == right.sum():
            values[left] = values[right] = np.maximum(values[left], values[right])
    return values
