"""Residuals of limbs that pass through each other, which the simulation will not let them do."""

import numpy as np

from ..body.creature import Creature
from ..body.links import Colliders, collision_pairs, nearest_on_segments
from ..mechanics.posing import Array, Pose, unit
from .least_squares import Residuals, robust, weighted
from .linearisation import Linearisation

OVERLAP = 0.01  # leg lengths that give a residual of one
DEEPEST = 8  # pairs in a frame
WITHIN_REACH = 0.25  # leg lengths: pairs that never come this near in the first fit are not watched


def nearest_on_axes(creature: Creature, colliders: Colliders, pairs: Array, pose: Pose) -> tuple[Array, Array]:
    """Each (..., pairs, 3): where the axes of these (2, pairs) of colliders come nearest to each other."""
    placed = [pose.place(creature, colliders.bodies, each) for each in (colliders.starts, colliders.ends)]
    return nearest_on_segments(*(each[..., side, :] for side in pairs for each in placed))


class Overlaps:
    def __init__(self, first: Linearisation, soft_flanks: bool = False) -> None:
        creature = first.creature
        self._colliders = colliders = Colliders.of(creature)
        colliding = collision_pairs(creature, soft_flanks)[0][np.ix_(colliders.bodies, colliders.bodies)]
        self._pairs = np.array(np.nonzero(np.triu(colliding)))
        self._pairs = self._pairs[:, self._gaps(first)[0].min(0) < WITHIN_REACH * creature.length_scale]

    def deepest(self, now: Linearisation) -> float:
        """In metres."""
        return -float(self._gaps(now)[0].min(initial=0))

    def bodies_deeper_than(self, now: Linearisation, depth: float) -> Array:
        """(2, pairs): those that overlap by so many metres in some frame."""
        return np.asarray(self._colliders.bodies[self._pairs[:, self._gaps(now)[0].min(0) < -depth]])

    def residuals(self, now: Linearisation, strictness: float) -> Residuals:
        gaps, points, normals = self._gaps(now)
        pairs = np.argsort(gaps, axis=1)[:, :DEEPEST]
        chosen = np.arange(len(gaps))[:, None], pairs

        def jacobians() -> list[Array]:
            one, other = (
                now.linear(bodies, points[chosen]) for bodies in self._colliders.bodies[self._pairs[:, pairs]]
            )
            return [np.einsum("fpi,fpid->fpd", normals[chosen], one - other)]

        weights = (gaps[chosen] < 0) * strictness / (OVERLAP * now.creature.length_scale)
        return robust(weighted(gaps[chosen], weights, jacobians), 3)

    def _gaps(self, now: Linearisation) -> tuple[Array, Array, Array]:
        """(frames, pairs, ...): the distance between the surfaces, where that is, and the way that widens it."""
        colliders, (one, other) = self._colliders, self._pairs
        here, there = nearest_on_axes(now.creature, colliders, self._pairs, now.poses)
        gaps = np.linalg.norm(here - there, axis=2) - colliders.radii[one] - colliders.radii[other]
        return gaps, (here + there) / 2, unit(here - there)
