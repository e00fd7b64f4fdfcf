"""The order in which the hands and feet move, and roughly where to. A place is a distance along the surface: negative
on the floor, up to the wall's height on its face, and beyond that on its top."""

import math
from dataclasses import dataclass

import numpy as np

from ....solver.mechanics.posing import Array
from .climber import Climber, Wall

FREE, FLOOR, FACE, TOP = range(4)
FEET, HANDS = [0, 1], [2, 3]  # forefeet count as hands
RISE, LAST_RISE = 0.3, 0.35  # from one foothold to the next, and from the last to the top
EDGE = 0.12  # that a hold keeps from a corner
HEEL_ROOM = 0.22
INWARDS, SLIDING = 0.82, 0.25  # of an arm's length; and how far its poses may move a hold
RAISED, STOOPED = 1.0, 0.8  # a handhold is this many arm's lengths over its shoulder, less this much for bent legs
SHORTEST_REACH = 0.3  # that a hand moves for


@dataclass(frozen=True)
class Stances:
    """Each array is (stances, grippers). From one stance to the next, those move whose places differ."""

    along: Array  # NaN where it holds nothing
    wall: Wall

    @property
    def surfaces(self) -> Array:
        return np.select(
            [np.isnan(self.along), self.along < 0, self.along < self.wall.height], [FREE, FLOOR, FACE], TOP
        )

    @property
    def stays(self) -> Array:
        """(stances - 1, grippers): it holds on until the next."""
        return np.asarray(self.along[1:] == self.along[:-1])

    @property
    def flat(self) -> Array:
        """The hind feet stand on their soles in the first two and the last two."""
        ends = np.isin(np.arange(count := len(self.along)), [0, 1, count - 2, count - 1])
        return np.asarray(ends[:, None] & np.isin(np.arange(4), FEET))

    @property
    def normals(self) -> Array:
        return np.asarray(np.array([[0, 0, 0], [0, 0, 1], [-1, 0, 0], [0, 0, 1.0]])[self.surfaces])

    def points(self, climber: Climber) -> Array:
        """(stances, grippers, 3): where the spheres that hold on would be."""
        along, (distance, height) = np.nan_to_num(self.along), (self.wall.distance, self.wall.height)
        ahead = distance + np.minimum(along, 0) + np.maximum(along - height, 0)
        points = np.stack([ahead, 0 * along + climber.sides, along.clip(0, height)], 2)
        return np.asarray(points + self.normals * [[each.radius] for each in climber.grippers])


def top_needed(climber: Climber) -> float:
    """From the edge to where its hind feet end."""
    hind = np.isin(climber.owners, climber.bodies[FEET])
    return float(climber.homes[FEET, 0].mean() - (climber.centres[hind, 0] - climber.radii[hind]).min() + HEEL_ROOM)


def room_on_top(climber: Climber) -> tuple[float, float]:
    """How deep the top must be, and how far it must reach to either side."""
    beyond = _inwards(climber) if climber.build.is_biped else top_needed(climber) + float(np.ptp(climber.homes[:, 0]))
    return beyond + SLIDING, float(abs(climber.sides).max() + EDGE)


def stances(climber: Climber, wall: Wall) -> Stances:
    """The first is its stance on the floor, and the last the same on the top."""
    height, first = wall.height, climber.homes[:, 0] - wall.distance
    last = first - first[FEET].mean() + height + top_needed(climber)
    rungs = max(round((height - LAST_RISE) / RISE), 0)
    footholds = [*((height - LAST_RISE) * np.arange(1, rungs + 1) / max(rungs, 1)), height + EDGE]
    if climber.build.is_biped:
        first[HANDS] = last[HANDS] = np.nan
        span = float(climber.shoulder[2]) + RAISED * climber.arm - STOOPED

        def handhold(foothold: float) -> float:
            inwards = float(
                np.interp(
                    foothold, (height - 1.1, height - LAST_RISE), (max(climber.arm - 0.5, EDGE), _inwards(climber))
                )
            )
            return _off_corners(min(max(foothold, 0) + span, height + inwards), height)

        rows = [first, np.r_[first[FEET], [handhold(0)] * 2]]
    else:
        span, walked = float(first[HANDS].mean() - first[FEET].mean()), float(first[FEET].mean())

        def handhold(foothold: float) -> float:
            cut = 0.35 * np.clip(-foothold, 0, 1) * (foothold > walked)  # a body takes the short way across a corner
            return _off_corners(float(min(foothold + span + cut + 0.15, last[HANDS].mean())), height)

        steps = math.ceil((-0.25 - walked) / 0.4)
        footholds, rows = [*np.linspace(walked, -0.25, steps + 1)[1:], *footholds], [first]

    def move(limb: int, place: float) -> None:
        rows.append(np.where(np.arange(4) == limb, place, rows[-1]))

    for step, foothold in enumerate(footholds):
        foot = step % 2
        hand = HANDS[foot] if rows[-1][2] == rows[-1][3] else HANDS[int(rows[-1][HANDS].argmin())]
        if (step or not climber.build.is_biped) and handhold(foothold) - rows[-1][hand] > SHORTEST_REACH / 2:
            move(hand, handhold(foothold))
        move(foot, foothold)
    for hand in sorted(HANDS, key=lambda each: rows[-1][each]):
        place = handhold(height) if climber.build.is_biped else last[hand]
        if place - rows[-1][hand] > SHORTEST_REACH / 2 * climber.build.is_biped:
            move(hand, place)
    lead = (len(footholds) - 1) % 2
    move(1 - lead, last[1 - lead])
    move(lead, last[lead])
    return Stances(np.array(rows + [last] * climber.build.is_biped), wall)


def _inwards(climber: Climber) -> float:
    """From the edge to its last handholds, which are well ahead of where its feet end."""
    return max(INWARDS * climber.arm, top_needed(climber) + EDGE + 0.04)


def _off_corners(along: float, height: float) -> float:
    if abs(along) < 2 * EDGE:
        return 2 * EDGE if along > -EDGE else -2 * EDGE
    return max(along, height + EDGE) if along > height - EDGE else along
