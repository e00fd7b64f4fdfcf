"""Trims a flier's stroke so that its wings bear its weight, and finds the air that this takes. SI units."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ....solver.body.creature import EARTH_GRAVITY
from ....solver.body.hulls import LIFT_SLOPE
from ....solver.fluid import AIR_DENSITY
from ....solver.mechanics.posing import Array
from .loads import Beating
from .physique import Physique, Wing
from .stroke import PHASES, REARING, angles_of

TAKE_OFF = 1.4  # weights that it should lift from a standstill
INCIDENCE = 0.1  # radians, at which a still wing would bear it at its cruising speed
HUMMING = 0.4  # strides in a beat
RESTRAINT = 0.08  # the error in force that is worth a unit of a mode


@dataclass(frozen=True)
class Trim:
    beat: Array
    hover: Array
    speed: float
    frequency: float
    air: float  # times the Earth's
    needed_air: float


def trimmed(
    body: Physique,
    wings: list[Wing],
    beat: Array,
    hover: Array,
    modes: Array,
    briskest: float,
    stride: float,
    air: float,
    hums: bool,
) -> Trim:
    """`beat`, `hover` and the even `modes` are rows of `Stroke.shapes`. An `air` of zero is as thick as it needs.

    It hovers at its `briskest` beat, and cruises at one beat for each `stride`. One that `hums` never beats slower.
    """
    creature = body.creature
    weight, sizes = creature.mass * EARTH_GRAVITY, np.array([1, 1, 0.25 * max(each.length for each in wings)])

    def means(shape: Array, weights: Array, rate: float, velocity: float) -> Array:
        angles = np.array([angles_of(each, PHASES) for each in shape + np.tensordot(weights, modes, 1)])
        return np.asarray(Beating(body, rate).means(angles.clip(*creature.ranges), np.array([velocity, 0, 0])) / sizes)

    def hovering(weights: Array) -> Array:
        return means(hover, weights, briskest, 0)

    upwards = np.array([math.sin(REARING), math.cos(REARING), 0])
    most = 1.5 * np.linalg.norm(hovering(np.zeros((1, len(modes)))))
    lifting = _nearest(lambda weights: (hovering(weights) / most - upwards) * (1, 1, 2), len(modes))
    lift = max(float(hovering(lifting[None])[0] @ upwards), 1e-9 * weight)
    needed = max(float(f"{TAKE_OFF * weight / (lift * AIR_DENSITY):.2g}"), 1.0)
    density = (air or needed) * AIR_DENSITY
    speed = math.sqrt(2 * weight / (density * sum(each.area for each in wings) * LIFT_SLOPE * INCIDENCE))
    speed, frequency = (HUMMING * stride * briskest, briskest) if hums else (speed, min(speed / stride, briskest))
    level = _nearest(lambda weights: means(beat, weights, frequency, speed) * density / weight - (0, 1, 0), len(modes))
    beat, hover = beat + np.tensordot(level, modes, 1), hover + np.tensordot(lifting, modes, 1)
    return Trim(beat, hover, speed, frequency, air or needed, needed)


def _nearest(misses: Callable[[Array], Array], count: int) -> Array:
    """The weights, as small as may be, at which `misses` is least. It is given several rows of them."""
    weights, nudge = np.zeros(count), 0.1
    for _ in range(8):
        found = misses(weights + np.r_[np.zeros((1, count)), nudge * np.eye(count)])
        slopes = (found[1:] - found[0]) / nudge
        normal = slopes @ slopes.T + 2 * RESTRAINT**2 * np.eye(count)
        weights = weights - np.linalg.solve(normal, slopes @ found[0] + RESTRAINT**2 * weights).clip(-0.5, 0.5)
    return weights
