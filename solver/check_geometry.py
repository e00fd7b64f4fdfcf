"""The geometry behind `check`: which colliders overlap, and how far a point is inside the feet."""

import numpy as np

from .creature import Creature
from .posing import Array, ancestry

TOLERATED_OVERLAP = 0.5  # of the smaller radius: flesh gives, and a capsule only roughly follows the skin


def segment_distances(starts: Array, ends: Array) -> Array:
    """(segments, segments): the least distance between each pair."""
    spans, apart = ends - starts, starts[:, None] - starts[None]
    squares = np.maximum((spans**2).sum(1), 1e-30)
    across = spans @ spans.T
    along_first, along_second = (apart * spans[:, None]).sum(2), (apart * spans[None]).sum(2)
    skew = np.maximum(np.outer(squares, squares) - across**2, 1e-60)
    first = np.clip((across * along_second - along_first * squares[None]) / skew, 0, 1)
    second = np.clip((across * first + along_second) / squares[None], 0, 1)
    first = np.clip((across * second - along_first) / squares[:, None], 0, 1)
    return np.linalg.norm(apart + first[..., None] * spans[:, None] - second[..., None] * spans[None], axis=2)


def collider_overlaps(creature: Creature) -> tuple[Array, Array]:
    """Each collider's body, and (colliders, colliders): how much deeper each pair overlaps than it may, in metres.

    Bodies up to two joints apart may overlap freely, as flesh does round a joint. Different legs may not at all.
    """
    rows = [(i, *c.start, *c.end, c.radius) for i, body in enumerate(creature.bodies) for c in body.colliders]
    table = np.array(rows, float).reshape(-1, 8)
    owners, radii = table[:, 0].astype(int), table[:, 7]
    depth = radii[:, None] + radii - segment_distances(table[:, 1:4], table[:, 4:7])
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
