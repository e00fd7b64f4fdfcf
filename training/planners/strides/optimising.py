"""Optimises a stride for the body: its contacts, its balance, its joints' ranges, and its muscles' effort."""

import numpy as np

from ....solver.mechanics.posing import Array
from ....solver.motion.correction import INSIDE_LIMITS
from ....solver.motion.findings import USABLE_SPEED
from ....solver.motion.fitting import joint_ranges
from ....solver.motion.linearisation import Linearisation
from ....solver.motion.motion import Motion
from ....solver.motion.optimiser import Optimiser
from .build import Build

STAGES = ((0.03, 2), (0.2, 4))  # a first guess is nearly right, and what is left the reflex and the policy make good
EFFORT = 10.0  # the residual of all the muscles fully active


def optimised(build: Build, motion: Motion) -> Motion:
    creature = build.creature
    limits, speeds = joint_ranges(creature, -INSIDE_LIMITS), USABLE_SPEED * build.muscles.top_speeds
    efforts: Array = EFFORT * np.sqrt(build.volumes.mean(0))
    best = Optimiser(Linearisation(creature, motion), limits, speeds, efforts, soft_flanks=True).solve(stages=STAGES)
    return best.but(angles=np.clip(best.motion.angles, *joint_ranges(creature))).motion
