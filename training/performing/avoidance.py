"""Keeping a herd's members clear of each other. Each tries a fan of orders against where the others are heading.

Places are complex numbers. Lengths are in leg lengths and times in time scales, both of a member of size 1.
"""

from dataclasses import dataclass

import numpy as np

from ...solver.body.creature import Creature
from ...solver.body.links import collider_ends
from ...solver.mechanics.posing import Array
from ..control.tuning import Tuning

STRIDE_REACH = 0.45  # leg lengths by which a foot swings ahead of its place and behind it
ELBOW_ROOM = 0.4  # that they keep between them, for what a walker does beside its order
LEAST_TURN = np.radians(45)  # that is made on the spot
NEIGHBOURS = 6
MOST_DISCS = 4
FORESIGHT = 8  # time scales
_LOOKS = [0, 1, 3, 5, 8]  # the times at which it checks
_URGENCY = np.array([8.0, 5.0, 2.0, 0.8])  # the cost of losing all elbow room at each but the first; stopping costs 1
_TOO_CLOSE, _TOUCHING = 0.3, 6.0  # under this share of the elbow room, the cost rises this steeply
_USED_TO = 0.98  # the share of the present crowding that costs nothing
# The orders that it tries: round the wanted one, and slow ones round the way that it faces.
_PACES, _SWERVES = np.reshape(np.meshgrid([1, 0.85, 1.15, 0.6, 0], np.radians([0, 6, -6, 15, -15, 30, -30])), (2, -1))
_SLOW_PACES, _SLOW_TURNS = np.reshape(np.meshgrid([0.6, 0], np.radians([0, 15, -15, 40, -40])), (2, -1))
_FACING, _KEEPING_ORDER, _KEEPING_HEADING = 0.4, 0.2, 0.2  # costs, beside that of missing the wanted velocity
_FRETTING, _MOST_IMPATIENT = 0.08, 1.5  # what standing costs more each time that it has to, and at most


@dataclass(frozen=True)
class Footprint:
    """Discs in a row along the body, from its centre of mass, that cover it as it walks."""

    offsets: Array
    radius: float

    @classmethod
    def of(cls, creature: Creature) -> "Footprint":
        _, centres, radii = collider_ends(creature)
        middle, leg = creature.masses @ creature.centres / creature.mass, creature.length_scale
        feet = creature.centres[[creature.body_index[each.foot[0]] for each in creature.legs]]
        points, reaches = (np.r_[centres, feet] - middle) / leg, np.r_[radii / leg, [STRIDE_REACH] * len(feet)]
        width = float((abs(points[:, 1]) + np.r_[radii / leg, [0.1] * len(feet)]).max())
        back, front = (points[:, 0] - reaches).min() + width, (points[:, 0] + reaches).max() - width
        count = int(np.clip(np.ceil((front - back) / width) + 1, 1, MOST_DISCS))
        spacing = max(front - back, 0) / max(count - 1, 1)
        return cls(
            np.linspace(back, front, count) if count > 1 else np.array([(back + front) / 2]),
            float(np.hypot(width, spacing / 2)),
        )

    @property
    def length(self) -> float:
        return float(np.ptp(self.offsets)) + 2 * self.radius


@dataclass
class Walkers:
    """Every array has a row for each member."""

    footprint: Footprint
    tuning: Tuning
    backing: float  # the speed at which one backs out, when two are in each other's way
    sizes: Array
    places: Array
    headings: Array  # radians
    speeds: Array

    def __post_init__(self) -> None:
        self.ordered_headings, self.ordered_speeds = self.headings.copy(), np.zeros(len(self.sizes))
        self.impatience = np.zeros(len(self.sizes))

    def choose(self, members: Array, speeds: Array, headings: Array, resting: Array, usual: float) -> None:
        """Give these members the orders nearest to the wanted ones that keep them clear, if the others keep theirs."""
        now = self.headings[members, None]
        slow = np.tile(np.r_[usual * _SLOW_PACES, -self.backing], (len(members), 1))
        paces = np.c_[speeds[:, None] * _PACES, slow] * ~resting[:, None]
        ways = np.c_[headings[:, None] + _SWERVES, now + _SLOW_TURNS, now]
        # Shuffling round by a little is what a walker does worst, so it stands still, and turns as it walks off.
        slight = abs(np.angle(np.exp(1j * (headings[:, None] - now)))) < LEAST_TURN
        ways = np.where((paces == 0) & (slight | resting[:, None]), now, ways)
        tried, before = paces * np.exp(1j * ways), self.ordered_speeds * np.exp(1j * self.ordered_headings)
        costs = abs(tried - (speeds * np.exp(1j * headings))[:, None]) ** 2 / usual**2
        costs += _FACING * abs(np.exp(1j * ways) - np.exp(1j * headings[:, None])) ** 2
        costs += (paces == 0) * self.impatience[members, None]
        costs += _KEEPING_HEADING * abs(np.exp(1j * ways) - np.exp(1j * self.ordered_headings[members, None])) ** 2
        costs += _KEEPING_ORDER * abs(tried - before[members, None]) ** 2 / usual**2
        costs += self._crowding(members, paces, ways)
        best = np.arange(len(members)), costs.argmin(1)
        self.ordered_speeds[members], self.ordered_headings[members] = paces[best], ways[best]
        stuck = (paces[best] <= 0) & (speeds > 0) & ~resting
        self.impatience[members] = stuck * np.minimum(self.impatience[members] + _FRETTING, _MOST_IMPATIENT)

    def _crowding(self, members: Array, paces: Array, ways: Array) -> Array:
        """(members, orders). Those that already stand close may stay so, or they could never set off."""
        near = abs(self.places[members, None] - self.places).argsort(1)[:, 1 : NEIGHBOURS + 1]
        everyone = np.arange(len(self.sizes))
        theirs = self._discs(everyone, self.ordered_speeds[:, None], self.ordered_headings[:, None])[near, 0]
        own = self._discs(members, paces, ways)  # (members, orders, looks, discs)
        apart = abs(own[:, :, None, :, :, None] - theirs[:, None, :, :, None, :]).min((4, 5))
        gaps = apart - self.footprint.radius * (self.sizes[members, None] + self.sizes[near])[:, None, :, None]
        lost = np.maximum(1 - gaps / ELBOW_ROOM, 0) ** 2 + _TOUCHING * np.maximum(_TOO_CLOSE - gaps / ELBOW_ROOM, 0)
        return np.maximum(lost[..., 1:] - _USED_TO * lost[..., :1], 0).sum(2) @ _URGENCY

    def _discs(self, members: Array, speeds: Array, headings: Array) -> Array:
        """Where each order would take each member's discs. It turns and gathers speed as its planner lets it."""
        sizes = self.sizes[members, None]
        place, heading, speed = (each[members, None] for each in (self.places, self.headings, self.speeds))
        left, found = np.angle(np.exp(1j * (headings - heading))), []
        for step in range(FORESIGHT + 1):
            if step in _LOOKS:
                discs = place[..., None] + (sizes * np.exp(1j * heading))[..., None] * self.footprint.offsets
                found.append(np.broadcast_to(discs, (*left.shape, len(self.footprint.offsets))))
            fastest = 2 * np.pi * self.tuning.fastest_turn / np.maximum(2 * speed, np.sqrt(sizes))
            turn = np.clip(0.5 * left, -fastest, fastest)
            change = np.clip(speeds - speed, -self.tuning.acceleration, self.tuning.acceleration)
            place = place + (speed + change / 2) * np.exp(1j * (heading + turn / 2))
            heading, speed, left = heading + turn, speed + change, left - turn
        return np.stack(found, 2).astype(np.complex64)
