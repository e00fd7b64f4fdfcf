"""Where a posed creature's points and masses are. Any leading dimensions of the pose lead here too."""

import numpy as np

from ..body.creature import Creature
from .posing import Array, Pose, inertia_matrix


def body_centres(creature: Creature, poses: Pose) -> Array:
    """(bodies, 3): each one's centre of mass."""
    return poses.place(creature, range(len(creature.bodies)), creature.centres)


def body_inertias(creature: Creature, poses: Pose) -> Array:
    """(bodies, 3, 3): about each one's centre, in the world's axes."""
    turned = poses.rotations
    return np.asarray(turned @ [inertia_matrix(body) for body in creature.bodies] @ turned.swapaxes(-1, -2))


def centres_of_mass(creature: Creature, poses: Pose) -> Array:
    """Of the whole creature."""
    return np.asarray(np.average(body_centres(creature, poses), -2, creature.masses))
