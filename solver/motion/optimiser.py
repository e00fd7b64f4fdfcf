"""Trajectory optimisation: the motion nearest to a keyed one that obeys the ground, gravity and the muscles."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ..mechanics import rotations
from ..mechanics.posing import Array
from .balance import imbalance
from .contacts import Contacts
from .fitting import past_limits, too_fast, wobbles
from .least_squares import Residuals, minimise, robust, weighted
from .linearisation import Linearisation
from .overlaps import Overlaps
from .torque_limits import TorqueLimits

# Changes that give a residual of one: in leg lengths, and in radians.
ROOT_SHIFT, ROOT_TURN, JOINT_TURN = 0.2, 0.07, 0.12
# In radians per time scale: corrections come and go more slowly than the first, and joints wobble no faster.
GRADUAL, TREMBLING = 5.0, 16.0
# How strict the physics is, and for how many steps at most. All at once, it would lock in the first pose that obeys.
STAGES = ((0.03, 5), (0.2, 8), (1.0, 30))

OnTrial = Callable[[], None]  # called at every trial, some fifty times in all; it may raise to stop the work


class Optimiser:
    def __init__(
        self,
        keyed: Linearisation,
        ranges: Array,
        speeds: Array,
        efforts: Array | float = 0.0,
        soft_flanks: bool = False,
    ) -> None:
        """`efforts` is the residual of each joint axis at full strength, if sparing the muscles is an aim too."""
        self.creature, self.keyed, self._ranges, self._speeds = keyed.creature, keyed, ranges, speeds
        self.contacts, self._overlaps = Contacts(keyed), Overlaps(keyed, soft_flanks)
        self._torque_limits = TorqueLimits(keyed.creature, self.contacts, efforts)

    def solve(self, on_trial: OnTrial = lambda: None, stages: tuple[tuple[float, int], ...] = STAGES) -> Linearisation:
        def measure(strictness: float, now: Linearisation) -> Iterator[Residuals]:
            on_trial()
            return self._residuals(strictness, now)

        now = self.keyed
        for strictness, steps in stages:
            now = minimise(now, partial(measure, strictness), steps)
        return now

    def strain_of(self, now: Linearisation) -> float:
        """How far the muscles fall short: the squared residuals of the torque limits in an average frame."""
        return float((self._torque_limits.residuals(now, 1.0).values ** 2).sum(1).mean())

    def _residuals(self, strictness: float, now: Linearisation) -> Iterator[Residuals]:
        yield from self._departures(now)
        yield past_limits(now, self._ranges, 1 + 2 * strictness)
        yield too_fast(now, self._speeds)
        yield self._overlaps.residuals(now, np.sqrt(strictness))
        yield from self.contacts.residuals(now, strictness)
        if self.creature.legs:  # what carries a snake or a fish along is not known here
            yield from imbalance(now, self.contacts, strictness)
            yield self._torque_limits.residuals(now, strictness)

    def _departures(self, now: Linearisation) -> Iterator[Residuals]:
        creature, keyed = self.creature, self.keyed
        turned = rotations.to_vector(rotations.product(now.turns, rotations.inverse(keyed.turns)))
        changes = np.c_[now.root - keyed.root, turned, now.angles - keyed.angles]
        sizes = np.r_[[ROOT_SHIFT * creature.length_scale] * 3, [ROOT_TURN] * 3, [JOINT_TURN] * len(creature.axes)]
        yield weighted(changes, 1 / sizes, lambda: [now.selection(0)])
        yield robust(wobbles(now, changes[:, 3:], GRADUAL, sizes[3:]), 0.7)
        yield wobbles(now, now.angles, TREMBLING, JOINT_TURN)
