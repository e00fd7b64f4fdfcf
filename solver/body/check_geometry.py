"""The geometry behind `check`: which colliders overlap, and how far a point is inside the feet."""

import numpy as np

from ..mechanics.posing import Array, ancestry
from .creature import Creature
from .links import Colliders

TOLERATED_OVERLAP = 0.5  # of the smaller radius: flesh gives, and a capsule only roughly follows the skin


def collider_overlaps(creature: Creature) -> tuple[Array, Array]:
    """Each collider's body, and (colliders, colliders): how much deeper each pair overlaps than it may, in metres.

    Bodies up to two joints apart may overlap freely, as flesh does round a joint. Different legs may not at all.
    """
    colliders = Colliders.of(creature)
    owners, radii, depth = colliders.bodies, colliders.radii, -colliders.gaps()
    chains = ancestry(creature).astype(np.float32)
    joints_apart = (chains.sum(1)[:, None] + chains.sum(1) - 2 * chains @ chains.T)[np.ix_(owners, owners)]
    leg_of = np.full(len(creature.bodies), -1)
    for index, leg in enumerate(creature.legs):
        leg_of[[creature.body_index[name] for name in leg.bodies]] = index
    legs = leg_of[owners]
    two_legs = (legs[:, None] != legs) & (np.minimum.outer(legs, legs) >= 0)
    allowed = np.where(joints_apart <= 2, np.inf, TOLERATED_OVERLAP * np.minimum.outer(radii, radii))
    return owners, depth - np.where(two_legs, 0, allowed)


def support_margin(contacts: Array, point: Array) -> float:
    """How far the point is inside the outline of the contacts, seen from above; negative outside."""
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    directions = np.array([np.cos(angles), np.sin(angles)])
    return float(((contacts[:, :2] - point[:2]) @ directions).max(0).min())
