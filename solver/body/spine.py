"""The chain of bodies from a creature's nose to the tip of its tail."""

import numpy as np

from ..mechanics.posing import Array, unit
from .creature import LIMB_ROLES, Creature

AHEAD = np.array([1.0, 0.0, 0.0])


def spine(creature: Creature) -> list[int]:
    """The longest way through the bodies that are in no limb, the end with the head first."""
    bodies, parents = creature.bodies, creature.parents
    ways: dict[int, list[int]] = {0: [0]}
    for index, body in enumerate(bodies[1:], 1):
        if parents[index] in ways and body.role not in (*LIMB_ROLES, "girdle"):
            ways[index] = [*ways[parents[index]], index]

    def between(front: int, back: int) -> list[int]:
        shared = len({*ways[front]} & {*ways[back]})
        return ways[front][: shared - 1 : -1] + ways[back][shared - 1 :]

    def length(way: list[int]) -> float:
        return float(np.linalg.norm(np.diff(creature.centres[way], axis=0), axis=1).sum())

    heads = [index for index in ways if bodies[index].role == "head"]
    if heads:
        front = max(heads, key=lambda index: length(ways[index]))
    else:
        front = max(ways, key=lambda index: creature.centres[index, 0])
    return max((between(front, back) for back in ways), key=length)


def headwards(creature: Creature) -> Array:
    """(bodies, 3): along the spine for a body that is in it, and straight ahead for any other."""
    directions, chain = np.tile(AHEAD, (len(creature.bodies), 1)), spine(creature)
    if len(chain) > 1:
        directions[chain] = -unit(np.gradient(creature.centres[chain], axis=0))
    return directions
