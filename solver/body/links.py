"""Bodies joined by fixed joints merged into links, and the pairs of bodies that may collide."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..mechanics.posing import Array, inertia_matrix
from .creature import Creature

TOUCHING = 0.01  # leg lengths; colliders nearer than this in the stance touch at rest


@dataclass(frozen=True)
class Links:
    """In creature space and SI units; in depth-first order, like the bodies."""

    of_body: Array  # (bodies,)
    first_body: Array  # (links,): the body whose pivot and joint it has
    parents: Array  # (links,)
    pivots: Array  # (links, 3)
    masses: Array  # (links,)
    centres: Array  # (links, 3)
    inertias: Array  # (links, 3, 3), about the centres


def merge_fixed(creature: Creature) -> Links:
    of_body = np.zeros(len(creature.bodies), int)
    first_body: list[int] = []
    for index, body in enumerate(creature.bodies):
        if body.joint and body.joint.kind == "fixed":
            of_body[index] = of_body[creature.parents[index]]
        else:
            of_body[index] = len(first_body)
            first_body.append(index)
    parents = np.r_[-1, of_body[np.array(creature.parents)[first_body[1:]]]]
    mass, centre = creature.masses, creature.centres
    masses, centres, inertias = np.bincount(of_body, mass), np.zeros((len(parents), 3)), np.zeros((len(parents), 3, 3))
    np.add.at(centres, of_body, centre * (mass / masses[of_body])[:, None])
    for body, link, offset in zip(creature.bodies, of_body, centre - centres[of_body], strict=True):
        inertias[link] += inertia_matrix(body) + body.mass * (offset @ offset * np.eye(3) - np.outer(offset, offset))
    pivots = np.array([creature.bodies[index].pivot for index in first_body])
    return Links(of_body, np.array(first_body), parents, pivots, masses, centres, inertias)


@dataclass(frozen=True)
class Colliders:
    """All of a creature's, in the order of the bodies."""

    bodies: Array
    starts: Array
    ends: Array
    radii: Array

    @classmethod
    def of(cls, creature: Creature) -> "Colliders":
        owners = [index for index, body in enumerate(creature.bodies) for _ in body.colliders]
        rows = np.reshape([(*c.start, *c.end, c.radius) for body in creature.bodies for c in body.colliders], (-1, 7))
        return cls(np.array(owners, int), rows[:, :3], rows[:, 3:6], rows[:, 6])

    def gaps(self) -> Array:
        """(colliders, colliders): the distance between their surfaces, negative where they overlap."""
        here, there = nearest_on_segments(self.starts[:, None], self.ends[:, None], self.starts, self.ends)
        return np.asarray(np.linalg.norm(here - there, axis=2) - self.radii[:, None] - self.radii)


def collider_ends(creature: Creature, bodies: Iterable[int] | None = None) -> tuple[Array, Array, Array]:
    """The bodies, centres and radii of the spheres that end these bodies' colliders; by default, of every body's.

    Whatever touches flat ground, one of these touches first.
    """
    rows = [
        (index, *end, collider.radius)
        for index in (range(len(creature.bodies)) if bodies is None else bodies)
        for collider in creature.bodies[index].colliders
        for end in dict.fromkeys((collider.start, collider.end))
    ]
    table = np.reshape(rows, (-1, 5))
    return table[:, 0].astype(int), table[:, 1:4], table[:, 4]


def nearest_on_segments(start: Array, end: Array, other_start: Array, other_end: Array) -> tuple[Array, Array]:
    """The point of each of two segments that is nearest the other, for any leading dimensions."""

    def dot(first: Array, second: Array) -> Array:
        return np.asarray(np.einsum("...i,...i->...", first, second)[..., None])

    span, other, apart = end - start, other_end - other_start, start - other_start
    squared, other_squared = np.maximum(dot(span, span), 1e-300), np.maximum(dot(other, other), 1e-300)
    product, along, other_along = dot(span, other), dot(apart, span), dot(apart, other)
    skew = np.maximum(squared * other_squared - product**2, 1e-300)
    s = np.clip(product * other_along - along * other_squared, 0, skew) / skew
    t = np.clip(other_along + product * s, 0, other_squared) / other_squared
    s = np.clip(product * t - along, 0, squared) / squared
    return start + s * span, other_start + t * other


def collision_pairs(creature: Creature, soft_flanks: bool = False) -> tuple[Array, Array]:
    """Two (bodies, bodies) tables: the pairs that collide, and those left out because they touch at rest.

    Bodies of one link, or of a link and its parent, are in neither: joint limits keep those apart.
    With `soft_flanks`, nor are a leg and the trunk: in a full stride a thigh sinks into flesh, as no capsule can.
    """
    links, colliders = merge_fixed(creature), Colliders.of(creature)
    own, parent = links.of_body, links.parents[links.of_body]
    distant = (own[:, None] != own) & (parent[:, None] != own) & (own[:, None] != parent)
    if soft_flanks:
        legs, trunk = (
            np.array([body.role in roles for body in creature.bodies]) for roles in (("leg",), ("trunk", "girdle"))
        )
        distant &= ~(np.outer(legs, trunk) | np.outer(trunk, legs))
    touching = np.zeros_like(distant)
    a, b = np.nonzero(colliders.gaps() < TOUCHING * creature.length_scale)
    touching[colliders.bodies[a], colliders.bodies[b]] = touching[colliders.bodies[b], colliders.bodies[a]] = True
    return distant & ~touching, distant & touching
