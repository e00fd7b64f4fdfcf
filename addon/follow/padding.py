"""Spheres for the skin that stands out of a body's capsules, such as a nose or a hip. A fall lands on all of it."""

import numpy as np

from ...solver.body.creature import Collider, Creature
from ...solver.body.links import Colliders, nearest_on_segments
from ...solver.mechanics.posing import Array, unit
from ..anatomy.geometry import as_vector

# In heights
STANDS_OUT, RADIUS = 0.015, 0.03
MOST = 6  # on one body


def padding(creature: Creature, points: Array, bodies: Array) -> tuple[tuple[int, Collider], ...]:
    """For points of the skin in the stance, each on one of the `bodies`. Soles are fitted closely already."""
    colliders, found = Colliders.of(creature), []
    feet = {creature.body_index[name] for leg in creature.legs for name in leg.foot}
    for body in sorted(set(colliders.bodies.tolist()) - feet):
        own, skin = colliders.bodies == body, points[bodies == body, None]
        offsets = skin - nearest_on_segments(colliders.starts[own], colliders.ends[own], skin, skin)[0]
        gaps = np.linalg.norm(offsets, axis=2) - colliders.radii[own]
        outwards, gaps = unit(offsets[np.arange(len(skin)), gaps.argmin(1)]), gaps.min(1, initial=np.inf)
        radius = min(RADIUS * creature.height, float(colliders.radii[own].max()))
        for _ in range(MOST):
            if gaps.max(initial=0) < STANDS_OUT * creature.height:
                break
            centre = skin[gaps.argmax(), 0] - radius * outwards[gaps.argmax()]
            found.append((body, Collider(as_vector(centre), as_vector(centre), radius)))
            # On a floor, a sphere also keeps clear what lies a little way to its side.
            gaps = np.minimum(gaps, (np.linalg.norm(skin[:, 0] - centre, axis=1) - radius) / 4)
    return tuple(found)
