"""The ground terms that any task can name."""

from typing import get_args

import numpy as np

from ...solver.mechanics.posing import unit
from .courses import TERRAIN_SPREAD, make_course
from .task import Purpose
from .terms import CHOICES, Context, Grounds, GroundTerm

DIFFICULTIES = {"train": (0.0, 0.25, 0.5, 0.7, 0.85, 1.0, 1.0, 1.1), "test": (1.0,) * 8, "perform": (1.0,)}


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


GROUNDS = {"flat": GroundTerm, "slopes": Slopes, "terrain": Terrain}
