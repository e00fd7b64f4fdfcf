"""Which part of a creature each body belongs to."""

import numpy as np

from ..mechanics.posing import Array
from .creature import Creature


def roles_of(creature: Creature) -> Array:
    """(bodies,): a shoulder blade or a collarbone counts with the limb that hangs from it."""
    roles = [str(body.role) for body in creature.bodies]
    for body, parent in reversed(list(enumerate(creature.parents))):
        if parent >= 0 and roles[parent] == "girdle":
            roles[parent] = roles[body]
    return np.array(["other" if role == "girdle" else role for role in roles])
