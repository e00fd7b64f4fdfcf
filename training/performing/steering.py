"""Turning a path or a target into a speed and a heading. Lengths are in leg lengths, and times in the solver's unit."""

from dataclasses import dataclass

import numpy as np

from ...solver.mechanics.posing import Array

SPACING = 0.05  # of a route's points
LEAD = 3.5  # it aims as far ahead as it goes in this time, as its turns lag its orders
LEAST_LEAD = 0.9
BRAKING = 0.07  # well under what the gait planner allows, so that it never overshoots
TURN_RATE = 0.11  # radians times leg lengths over time squared: the sideways pull that it takes bends with
DOCKING = 0.7  # this near the mark it stops turning, and shuffles onto it
CLOSING = 0.3  # the share of the way to the mark that it then covers in a unit of time
SHUFFLE = 0.18
ON_THE_MARK = 0.06
OFF_THE_MARK = 0.5  # pushed this far, it walks back


@dataclass(frozen=True)
class Steering:
    """The order that follows a path or a target now, and the state that the next one needs."""

    speed: float = 0.0
    sideways: float = 0.0
    heading: float = 0.0  # radians
    point: int | None = None  # how far along the route it has come
    arrived: bool = False


def route_of(path: Array) -> Array:
    """Evenly spaced points, as complex numbers."""
    points = path[:, 0] + 1j * path[:, 1]
    along = np.r_[0, np.cumsum(abs(np.diff(points)))]
    return np.interp(np.linspace(0, along[-1], min(int(along[-1] / SPACING) + 2, 200_000)), along, points)


def follow(before: Steering, route: Array, place: complex, facing: float, speed: float, shuffles: bool) -> Steering:
    """Pure pursuit, slowing for bends and for the end. `shuffles`: it has learned to step sideways and back."""
    if before.point is None:  # of points about as near as each other, the earliest, so a loop starts at its start
        point = int((abs(route - place) + 0.02 * SPACING * np.arange(len(route))).argmin())
    else:
        point = before.point + int(abs(route[before.point : before.point + round(1.5 / SPACING)] - place).argmin())
    left, to_mark = (len(route) - 1 - point) * SPACING, route[-1] - place
    if left < DOCKING and abs(to_mark) < DOCKING:
        miss = to_mark * np.exp(-1j * facing)
        reach = abs(miss) if shuffles else miss.real
        if reach < (OFF_THE_MARK if before.arrived else ON_THE_MARK):
            return Steering(0.0, 0.0, facing, point, True)
        wanted = miss / abs(miss) * min(speed, CLOSING * abs(miss) + 0.015)
        sideways = float(np.clip(wanted.imag, -SHUFFLE, SHUFFLE)) * shuffles
        return Steering(max(wanted.real, -SHUFFLE), sideways, facing, point)
    lead = max(LEAD * before.speed, LEAST_LEAD)
    aim = route[min(point + round(lead / SPACING), len(route) - 1)] - place
    coming = np.diff(route[point : point + round((1 + 2 * lead) / SPACING) : 10])
    bend = abs(np.angle(coming[1:] * coming[:-1].conj())).max(initial=1e-9) / (10 * SPACING)
    most = min(
        np.sqrt(2 * BRAKING * max(left - DOCKING / 2, abs(to_mark) - DOCKING / 2, 0.1)),
        max(np.sqrt(TURN_RATE / bend), SHUFFLE),
    )
    return Steering(_turning(min(speed, most), aim, facing), 0.0, float(np.angle(aim)), point)


def chase(before: Steering, target: complex, place: complex, facing: float, speed: float, gap: float) -> Steering:
    aim = target - place
    left = abs(aim) - gap
    if left < (OFF_THE_MARK if before.arrived else ON_THE_MARK):
        return Steering(heading=facing, arrived=True)
    return Steering(_turning(min(speed, np.sqrt(2 * BRAKING * left)), aim, facing), 0.0, float(np.angle(aim)))


def _turning(speed: float, aim: complex, facing: float) -> float:
    """What lies behind it, it turns to on the spot."""
    return speed * float(np.clip(1.3 * np.cos(np.angle(aim) - facing), 0, 1))
