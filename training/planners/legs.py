"""What the inverse kinematics of steps and of leaps both need to know about a creature's limbs."""

import numpy as np

from ...solver.body.creature import Creature, Leg
from ...solver.mechanics.posing import Array, ancestry, unit


def sole_points(creature: Creature, leg: Leg) -> list[tuple[int, Array, float]]:
    """(body, centre, radius) of the spheres that the leg stands on."""
    bodies = [creature.body_index[name] for name in leg.foot]
    ends = dict.fromkeys(
        (b, end, c.radius) for b in bodies for c in creature.bodies[b].colliders for end in (c.start, c.end)
    )
    if not ends:
        return [(bodies[-1], np.array(creature.bodies[bodies[-1]].centre), 0.0)]
    level = min(end[2] - radius for _, end, radius in ends) + 0.02 * creature.length_scale
    return [(body, np.array(end), radius) for body, end, radius in ends if end[2] - radius <= level]


def foot_homes(creature: Creature) -> Array:
    """(legs, 3): the middle of each sole in the stance."""
    soles = (sole_points(creature, leg) for leg in creature.legs)
    return np.reshape([np.mean([centre - (0, 0, radius) for _, centre, radius in sole], 0) for sole in soles], (-1, 3))


def foot_movers(creature: Creature, leg: Leg, foot: int) -> Array:
    """The indices of the leg's driven joint axes that move its body `foot`. Toes stay rigid with their foot."""
    carried = ancestry(creature)[foot]
    own = {creature.body_index[name] for name in leg.bodies}
    driven = {body for body in own if (joint := creature.bodies[body].joint) and joint.kind == "driven"} - creature.toes
    return np.flatnonzero([body in driven and carried[body] for body, _ in creature.axes])


def first_bends(creature: Creature, lower: Array, upper: Array) -> Array:
    """Joint angles to start from, within these limits: a straight knee does not know which way to bend."""
    bodies = creature.axis_bodies
    return np.asarray(0.15 * (lower + upper) * (np.bincount(bodies)[bodies] == 1))


def hang(creature: Creature, body: int) -> Array:
    """The direction from a body's pivot to the centre of all that it carries."""
    parts = [creature.bodies[each] for each in np.flatnonzero(ancestry(creature)[:, body])]
    return unit(
        np.average([part.centre for part in parts], 0, [part.mass for part in parts]) - creature.bodies[body].pivot
    )


def short_of_limits(ranges: Array, spare: float) -> Array:
    """(2, joint angles): `spare` radians inside each end of the ranges, but always including the stance."""
    lower, upper = ranges
    return np.array([np.minimum(lower + spare, 0), np.maximum(upper - spare, 0)])
