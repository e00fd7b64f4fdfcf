"""Optimises a stride for the body: its contacts, its balance, its joints' ranges, and its muscles' effort."""

from collections.abc import Iterator

import numpy as np

from ....solver.mechanics.rotations import turns_between
from ....solver.motion.correction import INSIDE_LIMITS
from ....solver.motion.findings import USABLE_SPEED
from ....solver.motion.fitting import joint_ranges
from ....solver.motion.least_squares import Residuals, weighted
from ....solver.motion.linearisation import Linearisation
from ....solver.motion.motion import Motion
from ....solver.motion.optimiser import Optimiser
from .build import Build

STAGES = ((0.03, 2), (0.2, 4))  # a first guess is nearly right, and what is left the reflex and the policy make good
EFFORT = 10.0  # the residual of all the muscles fully active
HEAD_TURN = 0.008  # radians, for a residual of one. Bowing is the cheapest way to balance, and no animal does it


class _StrideOptimiser(Optimiser):
    def __init__(self, build: Build, motion: Motion) -> None:
        limits, speeds = joint_ranges(build.creature, -INSIDE_LIMITS), USABLE_SPEED * build.muscles.top_speeds
        efforts, self._head = EFFORT * np.sqrt(build.volumes.mean(0)), [build.head]
        super().__init__(Linearisation(build.creature, motion), limits, speeds, efforts, soft_flanks=True)

    def _residuals(self, strictness: float, now: Linearisation) -> Iterator[Residuals]:
        yield from super()._residuals(strictness, now)
        turned = turns_between(self.keyed.poses.rotations[:, self._head], now.poses.rotations[:, self._head])
        yield weighted(turned, 1 / HEAD_TURN, lambda: [now.angular(self._head)])


def optimised(build: Build, motion: Motion) -> Motion:
    best = _StrideOptimiser(build, motion).solve(stages=STAGES)
    return best.but(angles=np.clip(best.motion.angles, *joint_ranges(build.creature))).motion
