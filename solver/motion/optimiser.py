"""The track nearest to a keyed one that obeys the ground, gravity and the muscles, in all its frames at once."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ..body.creature import Creature
from ..mechanics import rotations
from ..mechanics.posing import Array
from .balance import imbalance
from .contacts import Contacts
from .descent import Errors, descend, softened, weighed
from .fitting import jolts, past_limits, picking, stiffness, too_fast
from .overlaps import Overlaps
from .strain import Strain
from .track import ROOT_FREEDOMS, Movement, Track

# Changes that count as an error of one: in leg lengths, and in radians.
ROOT_SHIFT, ROOT_TURN, JOINT_TURN = 0.2, 0.07, 0.12
# In radians per time scale: corrections come and go more slowly than the first, and joints wobble no faster.
GRADUAL, TREMBLING = 5.0, 16.0
# How strict the physics is, and for how many steps at most. All at once, it would lock in the first pose that obeys.
STAGES = ((0.03, 5), (0.2, 8), (1.0, 30))

Pulse = Callable[[], None]  # called at every trial, some fifty times in all; it may raise to stop the work


class Optimiser:
    def __init__(self, creature: Creature, keyed: Track, planted: Array, ranges: Array, speeds: Array) -> None:
        self.creature, self.keyed, self._ranges, self._speeds = creature, Movement(creature, keyed), ranges, speeds
        self.contacts, self._overlaps = Contacts(creature, self.keyed, planted), Overlaps(creature, self.keyed)
        self._strain, self._planted = Strain(creature, self.contacts), planted

    def slowed(self, slowness: float) -> "Optimiser":
        keyed = replace(self.keyed.track, step=self.keyed.track.step * slowness)
        return Optimiser(self.creature, keyed, self._planted, self._ranges, self._speeds)

    def solve(self, pulse: Pulse) -> Track:
        def measure(strictness: float, now: Movement) -> Iterator[Errors]:
            pulse()
            return self._errors(strictness, now)

        track = self.keyed.track
        for strictness, steps in STAGES:
            track = descend(self.creature, track, partial(measure, strictness), steps)
        return track

    def strain_of(self, track: Track) -> float:
        """The squared errors of strength in an average frame."""
        return float((self._strain.errors(Movement(self.creature, track), 1.0).values ** 2).sum(1).mean())

    def _errors(self, strictness: float, now: Movement) -> Iterator[Errors]:
        yield from self._departures(now)
        yield past_limits(now, self._ranges, 1 + 2 * strictness)
        yield too_fast(now, self._speeds)
        yield self._overlaps.errors(now, np.sqrt(strictness))
        yield from self.contacts.errors(now, strictness)
        if self.creature.legs:  # what carries a snake or a fish along is not known here
            yield from imbalance(now, self.contacts, strictness)
            yield self._strain.errors(now, strictness)

    def _departures(self, now: Movement) -> Iterator[Errors]:
        creature, keyed = self.creature, self.keyed
        turned = rotations.to_vector(rotations.product(now.turns, rotations.inverse(keyed.turns)))
        changes = np.c_[now.root - keyed.root, turned, now.angles - keyed.angles]
        sizes = np.r_[[ROOT_SHIFT * creature.length_scale] * 3, [ROOT_TURN] * 3, [JOINT_TURN] * len(creature.axes)]
        yield weighed(changes, 1 / sizes, lambda: [picking(now, 0, len(sizes))])
        yield softened(jolts(changes[:, 3:], 3, stiffness(creature, now.track, GRADUAL) / sizes[3:], now), 0.7)
        yield jolts(now.angles, ROOT_FREEDOMS, stiffness(creature, now.track, TREMBLING) / JOINT_TURN, now)
