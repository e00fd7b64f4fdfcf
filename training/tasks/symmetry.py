"""Left and right: which joint, leg, body and muscle is which one's mirror image."""

from dataclasses import dataclass

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics.posing import Array, unit

POINT = np.array([1, -1, 1])  # what a mirror does to a position or a velocity
SPIN = np.array([-1, 1, -1])  # and to an axis of rotation
TOLERANCE = 0.04  # leg lengths
UNEVEN_STRENGTH = 0.05  # of the force of all the muscles


@dataclass(frozen=True)
class Mirror:
    """The mirror image of a vector of numbers is `values[order] * signs`."""

    order: Array
    signs: Array


@dataclass(frozen=True)
class Symmetry:
    bodies: Array
    legs: Array
    muscles: Array
    axes: Mirror


def find_symmetry(creature: Creature) -> Symmetry | None:
    """None unless the creature really is nearly its own mirror image."""
    bodies = _partners([body.name for body in creature.bodies], creature.mirror_bodies)
    places = np.array([(body.pivot, body.centre) for body in creature.bodies]) / creature.length_scale
    masses = np.array([body.mass for body in creature.bodies]) / creature.mass
    if abs(places[bodies] * POINT - places).max() > TOLERANCE or abs(masses[bodies] - masses).max() > 0.01:
        return None
    hips = [creature.body_index[leg.bodies[0]] for leg in creature.legs]
    if any(bodies[hip] not in hips for hip in hips):
        return None
    owners = np.array([body for body, _ in creature.axes], int)
    if sorted(bodies[owners]) != list(owners):
        return None
    order = np.searchsorted(owners, bodies[owners]) + np.arange(len(owners)) - np.searchsorted(owners, owners)
    directions = unit(np.reshape([axis.direction for _, axis in creature.axes], (-1, 3)))
    agreement = (directions[order] * SPIN * directions).sum(1)
    if (abs(agreement) < 0.95).any():
        return None
    muscles = _partners([muscle.name for muscle in creature.muscles], creature.mirror_muscles)
    forces = np.array([muscle.max_force for muscle in creature.muscles])
    if abs(forces[muscles] - forces).sum() > UNEVEN_STRENGTH * forces.sum():
        return None
    return Symmetry(
        bodies, np.array([hips.index(bodies[hip]) for hip in hips], int), muscles, Mirror(order, np.sign(agreement))
    )


def _partners(names: list[str], pairs: tuple[tuple[str, str], ...]) -> Array:
    index, partners = {name: i for i, name in enumerate(names)}, np.arange(len(names))
    for left, right in pairs:
        if partners[index[left]] == index[left] and partners[index[right]] == index[right]:
            partners[index[left]], partners[index[right]] = index[right], index[left]
    return partners
