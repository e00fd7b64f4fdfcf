"""The ground terms that any task can name."""

from typing import get_args

import numpy as np

from ...solver.mechanics.posing import unit
from .courses import TERRAIN_SPREAD, make_course
from .task import Purpose
from .terms import CHOICES, Context, Grounds, GroundTerm

DIFFICULTIES = {"train": (0.0, 0.25, 0.5, 0.7, 0.85, 1.0, 1.0, 1.1), "test": (1.0,) * 8, "perform": (1.0,)}
MIXED = {"train": ((0.6, True), (1.0, False), (1.0, True), (1.15, True)), "test": ((0.9, True),)}  # and whether stairs
SHELTERED = 0.6


class Slopes(GroundTerm):
    """A plane that tilts any way. The creature stands upright on it."""

    tilted = True

    def table(self, context: Context) -> Grounds:
        rng = context.rng(3)
        slopes = rng.uniform(*self.task.slopes, CHOICES) * np.exp(2j * np.pi * rng.random(CHOICES))
        return Grounds(unit(np.c_[slopes.real, slopes.imag, np.ones(CHOICES)]))


class Terrain(GroundTerm):
    """Generated hills and steps: a course for each level, and four places to start on each."""

    uneven = True
    foot_lift = 1.4

    def table(self, context: Context) -> Grounds:
        difficulties, first = DIFFICULTIES[context.purpose], 3 * context.seed + get_args(Purpose).index(context.purpose)
        courses = [
            make_course(100 * first + i, each, self.creature.length_scale) for i, each in enumerate(difficulties)
        ]
        course, x, y = np.indices((len(courses), 2, 2)).reshape(3, -1)
        return Grounds(
            np.tile((0, 0, 1), (len(course), 1)),
            levels=len(courses),
            origin=TERRAIN_SPREAD * np.c_[x, y, 0 * x],
            height_field=1 + course,
            fields=tuple(courses),
        )


class Mixed(GroundTerm):
    """A level floor for most creatures, and for the others stairs and hills that get harder. A shot lays its own."""

    def table(self, context: Context) -> Grounds:
        if context.purpose == "perform":
            return super().table(context)
        first, courses = 100 * (3 * context.seed + get_args(Purpose).index(context.purpose)), MIXED[context.purpose]
        fields = [
            make_course(first + i, hard, self.creature.length_scale, stairs) for i, (hard, stairs) in enumerate(courses)
        ]
        level, x, y = np.indices((len(fields) + 1, 2, 2)).reshape(3, -1)
        origins = TERRAIN_SPREAD * np.c_[x, y, 0 * x] * (level > 0)[:, None]
        normals = np.tile((0, 0, 1), (len(level), 1))
        return Grounds(
            normals, len(fields) + 1, origin=origins, height_field=level, fields=tuple(fields), sheltered=SHELTERED
        )


GROUNDS = {"flat": GroundTerm, "slopes": Slopes, "terrain": Terrain, "mixed": Mixed}
