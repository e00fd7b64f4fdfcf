"""The ground, boxes, solids, water and air round a creature, and how a take stores them. SI units."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .errors import ThewError
from .files.limits import require_at_most
from .fluid import Fluid, Scales, medium_arrays, medium_from
from .ground import Box, Ground, HeightField, Plane
from .mechanics.posing import Array
from .solids import FARTHEST as FARTHEST
from .solids import Solid, solid_arrays, solids_from

MOST_BOXES = 1000
FINEST = 1e-6  # m between the heights of a field


@dataclass(frozen=True)
class World:
    ground: Ground
    boxes: tuple[Box, ...] = ()
    solids: tuple[Solid, ...] = ()
    fluid: Fluid | None = None
    scales: Scales | None = None

    @property
    def is_plain(self) -> bool:
        """It has no boxes, and no ground but the level floor that the rig stands on."""
        return self.ground in (None, Plane()) and not self.boxes

    def arrays(self, prefix: str = "") -> dict[str, Array]:
        ground, arrays = self.ground, solid_arrays(self.solids) | medium_arrays(self.fluid, self.scales)
        if isinstance(ground, HeightField):
            arrays["ground.heights"] = ground.heights
            arrays["ground.grid"] = np.array([ground.spacing, *ground.origin, ground.repeats], float)
        elif ground:
            arrays["ground.slope"] = np.array(ground.slope, float)
        if self.boxes:
            arrays["boxes"] = np.array([[*box.centre, *box.size, *box.rotation] for box in self.boxes], float)
        return {prefix + name: values for name, values in arrays.items()}


def world_from(arrays: Mapping[str, Array], prefix: str = "") -> World:
    """Checks every size, so the arrays may come from anywhere."""
    ground: Ground = None
    if f"{prefix}ground.heights" in arrays:
        ground = field_from(arrays[f"{prefix}ground.heights"], arrays.get(f"{prefix}ground.grid", np.zeros(0)))
    elif f"{prefix}ground.slope" in arrays:
        ground = Plane(tuple(_numbers(arrays[f"{prefix}ground.slope"], 2).tolist()))
    rows = _numbers(arrays.get(f"{prefix}boxes", np.zeros((0, 10))), None, 10)
    require_at_most(MOST_BOXES, len(rows), "boxes")
    boxes = tuple(Box(tuple(row[:3]), tuple(row[3:6]), tuple(row[6:])) for row in rows.tolist())
    return World(ground, boxes, solids_from(arrays, prefix), *medium_from(arrays, prefix))


def field_from(heights: Array, grid: Array) -> HeightField:
    """`grid` is the spacing, the origin, and whether it repeats."""
    spacing, x, y, repeats = _numbers(grid, 4).tolist()
    if spacing < FINEST:
        raise ThewError(f"the heights of its ground must be at least {FINEST:g} m apart")
    return HeightField(_numbers(heights, None, None), spacing, (x, y), bool(repeats))


def _numbers(values: Array, *shape: int | None) -> Array:
    fits = values.ndim == len(shape) and all(n in (None, size) for n, size in zip(shape, values.shape, strict=True))
    if not (fits and values.dtype.kind == "f" and (abs(values) <= FARTHEST).all()):
        raise ThewError("its ground or its boxes are damaged")
    return values
