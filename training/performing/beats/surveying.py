"""Tells a creature about the solids under and round it: their heights, and how fast the one that it stands on moves."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ....solver.mechanics import rotations
from ....solver.mechanics.posing import UP, Array
from ....solver.solids import Solid, top_below
from ....solver.units import STEP, Units
from ...tasks.environment import Environment
from ...tasks.kernels.layout import TaskBatch

Grid = tuple[float, float, float]
Patch = tuple[Grid, complex, float, int]  # with its middle, the height that it looks down from, and its step
# Of each grid, in leg lengths: its spacing, how far it reaches, and the steps in which it follows the creature.
STILL, MOVING = (1 / 16, 5.0, 2.0), (1 / 4, 2.5, 0.5)
PASSING = (1 / 2, 16.0, 8.0)  # in place of STILL for a swimmer or a flier, which is fast and places no feet
UNDERFOOT = 0.4  # over the creature's level: whatever moves higher up is no floor
NOTHING = -1e3


class Surveyor:
    def __init__(self, solids: Sequence[Solid], units: Units, height: float) -> None:
        """Whatever is more than `height` metres over its feet is overhead. Loose props are not surveyed."""
        self._units, self._headroom = units, height / units.length
        self._still, self._moving = (
            [s for s in solids if not s.mass and (len(s.times) > 1) == moves] for moves in (False, True)
        )
        self._grid = lru_cache(512)(self._heights)
        self._shown: dict[Environment, list[Patch]] = {}

    def survey(self, environment: Environment, step: int, place: complex, level: float) -> None:
        """Before a step, for creatures that are all near this place."""
        still = PASSING if environment.controller.stroke else STILL
        wanted = [_patch(still, place, level + self._headroom, -1)] if self._still else []
        wanted += [_patch(MOVING, place, level + UNDERFOOT, step + 1)] if self._moving else []
        if wanted != self._shown.get(environment, []):
            self._shown[environment] = wanted
            environment.survey([self._grid(*each) for each in wanted])
        if self._moving:
            environment.storage.write(TaskBatch.reference.ground_velocity, self._velocity(step + 1, place, level))

    def heights_at(self, places: Array, place: complex, level: float) -> Array:
        """Of the floor or the still solids, for walkers that are all near this place."""
        if not self._still:
            return np.zeros(places.shape)
        heights, spacing, corner = self._grid(*_patch(STILL, place, level + self._headroom, -1))
        cells = np.nan_to_num((places - corner) / spacing)
        rows, columns = (each.round().clip(0, len(heights) - 1).astype(int) for each in (cells.real, cells.imag))
        return np.asarray(np.maximum(heights[rows, columns], 0))

    def _heights(self, grid: Grid, middle: complex, below: float, step: int) -> tuple[Array, float, complex]:
        solids, (spacing, reach, _) = self._still if step < 0 else self._moving, grid
        across, length = np.arange(-reach, reach + spacing / 2, spacing), self._units.length
        points = np.stack(np.broadcast_arrays(middle.real + across[:, None], middle.imag + across, below), 2)
        tops = top_below(solids, points * length, max(step, 0) * STEP * self._units.time) / length
        return np.maximum(tops, NOTHING).astype(np.float32), spacing, middle - reach * (1 + 1j)

    def _velocity(self, step: int, place: complex, level: float) -> Array:
        units = self._units
        times, point = (
            np.array([step, step + 1]) * STEP * units.time,
            np.array([place.real, place.imag, level]) * units.length,
        )
        for solid in self._moving:
            if (
                abs(top_below([solid], point + UP * UNDERFOOT * units.length, times[0]) - point[2])
                < UNDERFOOT * units.length / 2
            ):
                positions, turns = solid.pose_at(times)
                later = positions[1] + rotations.rotate(
                    turns[1], rotations.rotate(rotations.inverse(turns[0]), point - positions[0])
                )
                return np.asarray((later - point) * (1, 1, 0) / (STEP * units.length))
        return np.zeros(3)


def _patch(grid: Grid, place: complex, below: float, step: int) -> Patch:
    """Rounded, so that one serves for many steps."""
    rounding = max(grid[0], 0.25)
    return grid, complex(np.round(place / grid[2]) * grid[2]), round(below / rounding) * rounding, step
