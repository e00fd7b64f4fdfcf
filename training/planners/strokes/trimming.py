"""Trims a flier's stroke so that its wings bear its weight, and finds the air that this takes. SI units."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ....solver.body.creature import EARTH_GRAVITY
from ....solver.body.hulls import LIFT_SLOPE
from ....solver.fluid import AIR_DENSITY
from ....solver.mechanics.posing import Array, pose_creature
from .loads import Beating
from .physique import Physique, Wing
from .stroke import PHASES, REARING, angles_of

TAKE_OFF = 1.7  # weights that it should be able to lift from a standstill
HOVERING = 1.4  # weights that it plans to lift when slow: its trunk recoils, and lift is easier to shed than to find
INCIDENCE = 0.1  # radians, at which a still wing would bear it at its cruising speed
HUMMING = 0.4  # strides in a beat
RESTRAINT = 0.08  # the error in force that is worth a unit of a mode
AT_A_LIMIT = 1.0  # the error in force that is worth a radian beyond a limit, where a joint cannot steer
# In their length, how far wings may reach under its feet. One that strikes the ground throws it back up.
# Each is with its nose up by so much: by the ground it has not yet reared, or is levelling out.
HOVERING_DIP, LOW_DIP = (0.25, REARING), (0.15, REARING / 2)
LEVER = 0.25  # of a wing's length: an error in a moment counts as one in a force, this far out


@dataclass(frozen=True)
class Trim:
    """Its strokes are rows of `Stroke.shapes`: at its usual speed, at half of that, at none, and by the ground."""

    beat: Array
    halfway: Array
    hover: Array
    low: Array
    speed: float
    frequency: float
    air: float = 1.0  # times the Earth's
    needed_air: float = 1.0


@dataclass(frozen=True)
class Trimmer:
    body: Physique
    wings: list[Wing]
    modes: Array  # rows of `Stroke.shapes`. The uneven ones are for a body whose sides differ
    briskest: float  # the frequency at which it hovers
    gravity: float  # times the Earth's

    def trimmed(self, beat: Array, hover: Array, lowness: Array, stride: float, air: float, hums: bool) -> Trim:
        """An `air` of zero is as thick as it needs. It cruises at one beat for each `stride`, unless it `hums`.

        `lowness` is what it adds to its hover to keep its wings off the ground.
        """
        briskest, upwards = self.briskest, _upwards(REARING)
        most = 1.5 * np.linalg.norm(self._means(hover[None], briskest, 0, REARING))

        def lifting(shapes: Array) -> Array:
            dips = self._dips(shapes, *HOVERING_DIP)
            return np.asarray(np.c_[self._means(shapes, briskest, 0, REARING) / most - upwards, dips])

        hover = self._nearest(hover, lifting)
        lift = max(float(self._means(hover[None], briskest, 0, REARING)[0] @ upwards), 1e-9)
        needed = max(float(f"{TAKE_OFF / (lift * AIR_DENSITY):.2g}"), 1.0)
        density = (air or needed) * AIR_DENSITY
        speed = math.sqrt(2 * self._weight / (density * sum(each.area for each in self.wings) * LIFT_SLOPE * INCIDENCE))
        speed, frequency = (HUMMING * stride * briskest, briskest) if hums else (speed, min(speed / stride, briskest))

        def level(shape: Array, slowness: float, dip: tuple[float, float] | None = None) -> Array:
            """Its tempo and its trunk rise as it slows, as in the kernel."""
            flight = frequency + (briskest - frequency) * slowness**2, speed * (1 - slowness), REARING * slowness
            wanted = _upwards(REARING * slowness) * (1 + (HOVERING - 1) * bool(slowness))

            def misses(shapes: Array) -> Array:
                forces = self._means(shapes, *flight) * density - wanted
                return np.asarray(np.c_[forces, self._dips(shapes, *dip)] if dip else forces)

            return self._nearest(shape, misses)

        beat, hover = level(beat, 0), level(hover, 1, HOVERING_DIP)
        halfway, low = level((beat + hover) / 2, 0.5), level(hover + lowness, 1, LOW_DIP)
        return Trim(beat, halfway, hover, low, speed, frequency, air or needed, needed)

    @property
    def _weight(self) -> float:
        return self.body.creature.mass * EARTH_GRAVITY * self.gravity

    def _means(self, shapes: Array, frequency: float, speed: float, pitch: float) -> Array:
        """(shapes, 6): in weights, for a unit of density, in level flight with its nose up by `pitch`."""
        angles = self._angles(shapes).clip(*self.body.creature.ranges)
        velocity = speed * np.array([math.cos(pitch), 0, -math.sin(pitch)])
        sizes = self._weight * np.repeat([1, LEVER * max(each.length for each in self.wings)], 3)
        return np.asarray(Beating(self.body, frequency).means(angles, velocity) / sizes)

    def _dips(self, shapes: Array, allowed: float, pitch: float) -> Array:
        """(shapes, phases): by how much more than is `allowed` its wings reach under its feet, in their length."""
        creature, longest = self.body.creature, max(each.length for each in self.wings)
        skins = {body: self.body.skin(body) for wing in self.wings for body in wing.bodies}
        bodies = np.repeat(list(skins), [len(each) for each in skins.values()])
        poses = pose_creature(creature, self._angles(shapes).clip(*creature.ranges))
        centre = creature.masses @ creature.centres / creature.mass
        heights = (poses.place(creature, bodies, np.vstack(list(skins.values()))) - centre) @ _upwards(pitch)[:3]
        return np.asarray(np.maximum(-(heights.min(-1) + centre[2]) / longest - allowed, 0))

    @staticmethod
    def _angles(shapes: Array) -> Array:
        return np.array([angles_of(each, PHASES) for each in shapes])

    def _nearest(self, shape: Array, misses: Callable[[Array], Array]) -> Array:
        """Changed as little as may be, so that `misses` is least. It is given several shapes at once."""
        count, nudge = len(self.modes), 0.1
        weights, nudges = np.zeros(count), nudge * np.eye(count)

        def misses_at(rows: Array) -> Array:
            shapes = shape + np.tensordot(rows, self.modes, 1)
            angles = self._angles(shapes)
            beyond = abs(angles - angles.clip(*self.body.creature.ranges)).mean(1)
            return np.asarray(np.c_[misses(shapes), AT_A_LIMIT * beyond])

        for _ in range(6):
            found = misses_at(weights + np.r_[np.zeros((1, count)), nudges, -nudges])
            slopes = (found[1 : count + 1] - found[count + 1 :]) / (2 * nudge)  # both ways, so that a mirror holds
            normal = slopes @ slopes.T + 2 * RESTRAINT**2 * np.eye(count)
            step = np.linalg.solve(normal, slopes @ found[0] + RESTRAINT**2 * weights).clip(-0.7, 0.7)
            tries = weights - np.outer((1, 0.5, 0.2, 0), step)  # a joint's limit can spoil a whole step
            weights = tries[((misses_at(tries) ** 2).sum(1) + RESTRAINT**2 * (tries**2).sum(1)).argmin()]
        return np.asarray(shape + np.tensordot(weights, self.modes, 1))


def _upwards(pitch: float) -> Array:
    """A unit of force and no moment, as a trunk sees it whose nose is up by `pitch`."""
    return np.array([math.sin(pitch), 0, math.cos(pitch), 0, 0, 0])
