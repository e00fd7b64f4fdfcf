"""The spheres and shafts with which a creature's links, and loose props, meet the solids. SI units."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..body.creature import Creature
from ..body.links import Colliders, Links, nearest_on_segments
from ..mechanics.posing import Array, unit

# Colliders are trimmed, and miss ears, fingers and wings. These are in heights.
SKIN_GIVE = 0.014  # how far the skin may sink in before a sphere under it touches; less, and it would trip on steps
GROUND_GIVE = 0.004  # the same for the ground, on which only a fall lands
SKIN_RADIUS = 0.012
SKIN_SLACK = 0.006  # beyond SKIN_GIVE: skin that is no further out gets no sphere of its own
LONG_SPOKE = 0.04  # a sphere that stands out further is joined to its body by a shaft

MOST_PROP_CORNERS, MOST_PROP_EDGES = 64, 48
PROP_ROUNDING = 0.02  # leg lengths: the radius of a prop's corners and edges, unless it is very thin
ROUND = 0.03  # a prop whose vertices are all at one distance from its centre, within this share, rolls as a ball
SHORTEST_EDGE = 0.4  # of a prop's radius: the corners alone do for shorter ones


@dataclass(frozen=True)
class Probe:
    start: Array
    end: Array  # the start again for a sphere
    radius: float
    body: int = 0

    @property
    def is_shaft(self) -> bool:
        return bool(np.linalg.norm(self.end - self.start) > 1e-6 * self.radius)


def link_probes(creature: Creature, links: Links) -> list[list[Probe]]:
    """For each link, about its pivot."""
    found, colliders = list[list[Probe]]([] for _ in links.parents), Colliders.of(creature)
    for index, body in enumerate(creature.bodies):
        own = []
        for collider in body.colliders:
            whole = Probe(np.array(collider.start), np.array(collider.end), collider.radius)
            own += [(end, end, whole.radius) for end in (whole.start, whole.end)[: 1 + whole.is_shaft]]
            own += [(whole.start, whole.end, whole.radius)] * whole.is_shaft
        pivot = links.pivots[link := links.of_body[index]]
        own += _under_skin(creature, colliders, index, SKIN_GIVE)
        found[link] += [Probe(start - pivot, end - pivot, radius, index) for start, end, radius in own]
    return found


def skin_spheres(creature: Creature, give: float = GROUND_GIVE) -> list[Probe]:
    """In the stance. Soles are fitted closely already."""
    colliders, feet = Colliders.of(creature), {name for leg in creature.legs for name in leg.foot}
    bodies = [index for index, body in enumerate(creature.bodies) if body.name not in feet]
    probes = (Probe(*each, index) for index in bodies for each in _under_skin(creature, colliders, index, give))
    return [probe for probe in probes if not probe.is_shaft]


def _under_skin(creature: Creature, colliders: Colliders, index: int, give: float) -> list[tuple[Array, Array, float]]:
    """Spheres under those points of a body's outline that no collider is near, the farthest out first."""
    body, height, parents = creature.bodies[index], creature.height, np.array(creature.parents)
    points, radius = np.reshape(body.outline, (-1, 3)), SKIN_RADIUS * height
    on_axes = nearest_on_segments(colliders.starts, colliders.ends, points[:, None], points[:, None])[0]
    gaps = np.linalg.norm(points[:, None] - on_axes, axis=2) - colliders.radii
    own = colliders.bodies == index
    beside = own | (colliders.bodies == parents[index]) | (parents[colliders.bodies] == index)
    outside, found = gaps[:, beside].min(1, initial=height), list[tuple[Array, Array, float]]()
    while outside.max(initial=0) > (give + SKIN_SLACK) * height:
        far = int(outside.argmax())
        inner = on_axes[far, own][gaps[far, own].argmin()] if own.any() else np.array(body.centre)
        span = float(np.linalg.norm(points[far] - inner))
        centre = points[far] + unit(inner - points[far]) * min(give * height + radius, span)
        centre[2] = max(centre[2], min(points[far, 2], 0) + radius + SKIN_SLACK * height)  # never under its soles
        found += [(centre, centre, radius)] + [(inner, centre, radius)] * bool(outside[far] > LONG_SPOKE * height)
        outside = np.minimum(outside, np.linalg.norm(points - centre, axis=1) - radius)
        outside[far] = 0
    return found


def prop_probes(faces: Array, edges: Array, leg_length: float) -> list[Probe]:
    """`faces` and the sharp `edges` are about its centre of mass. Its outermost corners, and its longest edges."""
    points = np.unique(faces.reshape(-1, 3), axis=0)
    radii = np.linalg.norm(np.r_[points, faces.mean(1)], axis=1)
    if radii.min() > (1 - ROUND) * radii.max():
        return [Probe(np.zeros(3), np.zeros(3), float(radii.max()))]
    low, high = points.min(0), points.max(0)
    half = (high - low) / 2
    radius = float(np.clip(0.25 * half.min(), 0.1 * PROP_ROUNDING * leg_length, PROP_ROUNDING * leg_length))

    def inset(outer: Array) -> Array:
        return np.asarray(outer - (outer - (low + high) / 2) * radius / np.maximum(half, radius))

    ways = np.array([way for way in product(range(-4, 5), repeat=3) if max(map(abs, way)) == 4], float)
    ways += np.array([1e-3, 2e-3, 3e-3])  # so that of a flat side a corner wins
    outer = points[np.unique([(points @ way).argmax() for way in np.r_[ways, ways / np.maximum(half, radius)]])]
    corners, apart = list[Array](), np.linalg.norm(outer, axis=1) + 2 * radii.max()
    while len(corners) < MOST_PROP_CORNERS and apart.max() > radius / 2:
        corners.append(outer[apart.argmax()])
        apart = np.minimum(apart, np.linalg.norm(outer - corners[-1], axis=1))
    lengths = np.linalg.norm(edges[:, 1] - edges[:, 0], axis=1)
    longest = [i for i in np.argsort(-lengths, kind="stable") if lengths[i] > SHORTEST_EDGE * radii.max()]
    shafts = [Probe(inset(edges[i, 0]), inset(edges[i, 1]), radius) for i in longest[:MOST_PROP_EDGES]]
    return [Probe(inset(each), inset(each), radius) for each in corners] + shafts
