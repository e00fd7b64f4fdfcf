"""Giving a herd its orders: when each sets off, along which lane, and at a pace that keeps it out of step.

Lengths are in leg lengths and times in time scales, both of a member of size 1.
"""

import numpy as np

from ...solver.mechanics.posing import Array
from . import steering
from .avoidance import Walkers
from .lanes import lanes_for

HURRY = 0.04  # by which the smallest goes faster than the middle one, and the largest slower
HESITATION = 3.0  # before a member sets off, at most: nearly a stride
LONGEST_WAIT = 12.0  # beyond that, for those in front to draw away
NEAR, BLOCKED_NEAR = 0.02, 3.0  # body lengths from the end of its lane, where it stops for good; if held up
IN_STEP = 0.1  # of a stride
LONG_IN_STEP = 4.0  # time together, after which two are drawn apart
BREAKING_STEP = 0.13  # by which one then hurries and the other lags
_GOLDEN = (5**0.5 - 1) / 2  # its multiples are as far from each other, modulo 1, as any can be


class Drover:
    def __init__(self, walkers: Walkers, route: Array, speed: float, duration: float) -> None:
        self.walkers, self._speed, self._usual, count = walkers, speed, max(speed, 0.1), len(walkers.sizes)
        lanes, head_starts = lanes_for(walkers, route, 2 * speed * duration + 10)
        own = (lane / size for lane, size in zip(lanes, walkers.sizes, strict=True))
        self._routes = [steering.route_of(np.c_[lane.real, lane.imag]) for lane in own]
        self._steered = [steering.Steering()] * count
        ranks = walkers.sizes.argsort(kind="stable").argsort()
        self._paces = 1 + HURRY * (1 - 2 * (ranks + 0.5) / count)
        self._waits = (ranks * _GOLDEN % 1) * HESITATION + np.minimum(head_starts / self._usual, LONGEST_WAIT)
        self._arrived = np.zeros(count, bool)
        self._together, self._now = np.zeros((count, count)), 0.0

    def drive(self, members: Array, now: float, clocks: Array) -> None:
        """Renew these members' orders. `clocks` say how far through its stride each member is."""
        walkers, paces = self.walkers, self._paces + self._out_of_step(clocks, now)
        going = members[~self._arrived[members]]
        for each in going.tolist():
            size, route, facing = walkers.sizes[each], self._routes[each], walkers.headings[each]
            speed = self._speed / np.sqrt(size)
            steered = steering.follow(self._steered[each], route, walkers.places[each] / size, facing, speed, False)
            left = (len(route) - 1 - (steered.point or 0)) * steering.SPACING - steering.DOCKING
            self._steered[each] = steered
            self._arrived[each] = left < (BLOCKED_NEAR if walkers.impatience[each] else NEAR) * walkers.footprint.length
            if self._arrived[each]:
                walkers.ordered_speeds[each], walkers.ordered_headings[each] = 0, facing
        if len(going := going[~self._arrived[going]]):
            speeds, headings = np.array([(each.speed, each.heading) for each in self._steered])[going].T
            speeds = np.maximum(speeds, 0) * (np.sqrt(walkers.sizes) * paces)[going]
            walkers.choose(going, speeds, headings, (now < self._waits[going]) | (self._speed == 0), self._usual)

    def _out_of_step(self, clocks: Array, now: float) -> Array:
        """Of two that have long stepped together, the one that leads hurries, and the other lags."""
        leads, going = (clocks[:, None] - clocks + 0.5) % 1 - 0.5, self.walkers.speeds > 0
        in_step = (abs(leads) < IN_STEP) & (leads != 0) & going & going[:, None]
        self._together += in_step * (now - self._now)
        self._now, times = now, self._together * in_step
        return BREAKING_STEP * np.sign(leads[np.arange(len(leads)), times.argmax(1)]) * (times.max(1) > LONG_IN_STEP)
