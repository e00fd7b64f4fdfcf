"""A sample's body as a signed distance field: tapered capsules, each on a bone, joined by a smooth minimum."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...solver.body.creature import Vector
from ...solver.mechanics.posing import Array

FAR = 1e3


@dataclass(frozen=True)
class Shape:
    """A capsule whose radius changes from end to end."""

    bone: str
    start: Vector
    end: Vector
    radii: tuple[float, float]
    blend: float = 0.02  # the width of the fillet where it meets the shapes before it
    squash: Vector = (1.0, 1.0, 1.0)  # scales its thickness along X, Y and Z
    colour: Vector | None = None

    def distance(self, points: Array) -> Array:
        """Roughly the distance to its surface; negative inside."""
        squash = np.array(self.squash)
        offset, span = (points - self.start) / squash, np.subtract(self.end, self.start) / squash
        along = np.clip(offset @ span / max(span @ span, 1e-12), 0, 1)
        aside = offset - along[:, None] * span
        radius = self.radii[0] + along * (self.radii[1] - self.radii[0])
        length = np.sqrt(np.einsum("ij,ij->i", aside, aside))
        slope = np.sqrt(np.einsum("ij,ij,j->i", aside, aside, squash**-2.0))
        return (length - radius) * (length + 1e-9) / (slope + 1e-9)

    def bounds(self, margin: float) -> tuple[Array, Array]:
        reach = max(self.radii) * np.array(self.squash) + margin
        return np.minimum(self.start, self.end) - reach, np.maximum(self.start, self.end) + reach


def signed_distance(shapes: Sequence[Shape], points: Array, margin: float) -> Array:
    """Signed distance to the blended shapes, good within `margin` of the surface."""
    distance = np.full(len(points), FAR)
    x, y, z = np.ascontiguousarray(points.T)
    for shape in shapes:
        low, high = shape.bounds(margin + shape.blend)
        near = np.flatnonzero(
            (x > low[0]) & (x < high[0]) & (y > low[1]) & (y < high[1]) & (z > low[2]) & (z < high[2])
        )
        before, own = distance[near], shape.distance(points[near])
        overlap = np.maximum(shape.blend - abs(before - own), 0)
        distance[near] = np.minimum(before, own) - overlap**2 / (4 * shape.blend)
    return distance
