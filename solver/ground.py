"""Planes, height fields and boxes for a creature to stand on. SI units, in the world."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from .arguments import LARGEST, finite_numbers, numbers, require_flag
from .body.creature import Vector
from .errors import ThewError
from .mechanics.posing import Array, quaternion_matrix, unit

MOST_HEIGHTS = 16_000_000
BOX_FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]  # of `Box.corners`


@dataclass(frozen=True)
class Plane:
    """Endless, through the origin. It rises by `slope` for each metre along x and along y."""

    slope: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        object.__setattr__(self, "slope", finite_numbers("a plane's slope", self.slope, 2))

    @property
    def normal(self) -> Array:
        return unit([-self.slope[0], -self.slope[1], 1.0])

    def height_at(self, x: ArrayLike, y: ArrayLike) -> Array:
        return np.asarray(self.slope[0] * np.asarray(x) + self.slope[1] * np.asarray(y))


@dataclass(frozen=True, eq=False)
class HeightField:
    """`heights[i, j]` is at `origin + (i, j) * spacing`. Beyond the grid it repeats, or its edge runs on."""

    heights: Array
    spacing: float
    origin: tuple[float, float] = (0.0, 0.0)
    repeats: bool = False

    def __post_init__(self) -> None:
        heights = numbers("a height field's heights", self.heights).copy()
        if heights.ndim != 2 or min(heights.shape) < 2 or heights.size > MOST_HEIGHTS:
            raise ThewError(f"a height field is a grid of at least 2 x 2 and at most {MOST_HEIGHTS:,} heights")
        spacing = numbers("a height field's spacing", self.spacing)
        if not ((abs(heights) <= LARGEST).all() and spacing.ndim == 0 and 1 / LARGEST <= spacing <= LARGEST):
            raise ThewError("a height field needs finite heights, and one finite spacing above zero")
        require_flag("a height field's repeats", self.repeats)
        heights.flags.writeable = False  # a simulation keeps tables made from it
        object.__setattr__(self, "heights", heights)
        object.__setattr__(self, "repeats", bool(self.repeats))
        object.__setattr__(self, "spacing", float(spacing))
        object.__setattr__(self, "origin", finite_numbers("a height field's origin", self.origin, 2))

    def height_at(self, x: ArrayLike, y: ArrayLike) -> Array:
        """Each cell is two triangles that share the diagonal from its (i, j) corner."""
        i, u = np.divmod((np.asarray(x) - self.origin[0]) / self.spacing, 1)
        j, v = np.divmod((np.asarray(y) - self.origin[1]) / self.spacing, 1)
        near, side, far = self._node(i, j), self._node(i + (u > v), j + (u <= v)), self._node(i + 1, j + 1)
        return np.asarray(near + (side - near) * np.maximum(u, v) + (far - side) * np.minimum(u, v))

    def _node(self, i: Array, j: Array) -> Array:
        mode = "wrap" if self.repeats else "clip"
        return self.heights.ravel()[np.ravel_multi_index((i.astype(int), j.astype(int)), self.heights.shape, mode)]  # type: ignore[call-overload]


Ground = Plane | HeightField | None


@dataclass(frozen=True)
class Box:
    """A wall or a ledge. `rotation` is a quaternion, w first."""

    centre: Vector
    size: Vector
    rotation: tuple[float, float, float, float] = (1.0, 0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        for name, count in (("centre", 3), ("size", 3), ("rotation", 4)):
            object.__setattr__(self, name, finite_numbers(f"a box's {name}", getattr(self, name), count))
        if min(self.size) <= 0 or not any(self.rotation):
            raise ThewError("a box needs a size above zero and a rotation that is not zero")

    @property
    def corners(self) -> Array:
        offsets = np.array(list(product((-0.5, 0.5), repeat=3))) * self.size
        return np.asarray(self.centre + offsets @ quaternion_matrix(unit(self.rotation)).T)
