"""The Hill-type muscle's curves. They are those that MuJoCo documents, so an export pulls alike.

Lengths are in optimal fibre lengths, and forces in maximum forces. The kernels are tested against these functions.
"""

import numpy as np
from numpy.typing import ArrayLike

from .posing import Array

SHORTEST_PULL = 0.5
LONGEST_PULL = 1.6
MOST_LENGTHENING_FORCE = 1.2


def force_length(length: ArrayLike) -> Array:
    """The force of a fully active muscle that is held still."""
    offset = np.asarray(length, float) - 1
    away = np.minimum(np.where(offset < 0, offset / (SHORTEST_PULL - 1), offset / (LONGEST_PULL - 1)), 1)
    return np.where(away < 0.5, 1 - 2 * away**2, 2 * (1 - away) ** 2)


def force_velocity(velocity: ArrayLike) -> Array:
    """The factor on the active force. `velocity` is in maximum shortening speeds, and negative when shortening."""
    plateau = MOST_LENGTHENING_FORCE - 1  # lengthening faster than this adds no force
    speed = np.clip(np.asarray(velocity, float), -1, plateau)
    return np.where(speed > 0, MOST_LENGTHENING_FORCE - (plateau - speed) ** 2 / plateau, (1 + speed) ** 2)


def passive_force(length: ArrayLike) -> Array:
    """The force of a stretched muscle with no activation, for an `elasticity` of 1."""
    strain = np.maximum(np.asarray(length, float) - 1, 0) / ((LONGEST_PULL - 1) / 2)
    return np.where(strain < 1, strain**2 / 2, strain - 0.5)
