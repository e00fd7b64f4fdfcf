"""The small movements of a creature that stands: it breathes, and looks about."""

import numpy as np

from ....solver.body.creature import Creature
from ....solver.mechanics.posing import Array
from .build import Build
from .carriage import PITCH, ROLL, YAW, bend

IDLE_PARTS = ("breath", "glance", "nod")
BREATH, GLANCE, NOD = np.radians([1.1, 11, 3.5])  # by which the chest lifts, and the head turns either way


def idle_angles(creature: Creature) -> Array:
    """(joint angles, IDLE_PARTS), each at its fullest."""
    angles = np.zeros((len(IDLE_PARTS), len(creature.axes)))
    if creature.legs:
        build, (breath, glance, nod) = Build(creature), np.eye(3)[:, :, None]
        chest = breath * PITCH * -BREATH * (1 if build.is_biped else 0.5) * bool(build.spine)
        bend(build, angles, build.spine, chest)
        bend(build, angles, build.chain(build.head, "head"), glance * YAW * GLANCE + nod * PITCH * NOD - 0.6 * chest)
        for arm in build.arms:
            if build.role(collar := creature.parents[arm[0]]) == "girdle":
                bend(build, angles, [collar], breath * ROLL * BREATH * np.sign(creature.pivots[arm[0], 1]))
            bend(build, angles, arm[:1], -chest)
    return angles.T
