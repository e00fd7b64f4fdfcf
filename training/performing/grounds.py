"""The ground that a cue asks for."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from ...solver.ground import HeightField, Plane
from ...solver.mechanics.posing import Array
from ..tasks.courses import make_course
from .shot import Shot


@lru_cache(2)
def hills(height: float, leg_length: float) -> HeightField:
    return make_course(0, height, leg_length)


def ground_for(
    shot: Shot, cue: Any, before: Plane | HeightField, place: Array, leg_length: float
) -> Plane | HeightField:
    """Hills are raised or lowered to meet the ground that the creature stands on, at `place`."""
    if cue["ground"]:
        return shot.grounds[int(cue["ground"])]
    level = float(before.height_at(place[0], place[1]))
    if not cue["hills"]:
        return HeightField(np.full((2, 2), level), leg_length) if level else Plane()
    field = hills(float(cue["hills"]), leg_length)
    return replace(field, heights=field.heights + (level - field.height_at(place[0], place[1])))
