"""Directing a creature that swims, slithers or flies: its water and air, and its way along a curve in space.

Lengths are in leg lengths, and times in the solver's unit.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ...solver.fluid import AIR_DENSITY, DRY, Fluid
from ...solver.mechanics.posing import Array
from ...solver.runtime import Batch
from ..planners.strokes.stroke import SWIMS, Stroke
from ..tasks.environment import Environment
from ..tasks.kernels.layout import TaskBatch
from ..tasks.stroke_tables import stroke_tables
from ..tasks.task import Order
from .shot import AHEAD, CHASE, FOLLOW, Shot
from .steering import Steering

SPACING = 0.05  # of a route's points, in the stroke's size
AIMING = 1.0  # it aims this many of its turning circles' radii ahead
BRAKING, COASTING = 0.5, 0.35  # of the acceleration that the planner allows. A swimmer has only drag to stop it
ARRIVED = 0.4  # sizes from the mark
LEVEL = 0.25  # sizes: a curve that never rises above this says nothing of height, and an end below it is a landing


def fluid_for(own: Fluid | None, directed: Fluid | None) -> Fluid | None:
    """The fluid that it learned in, with the shot's current and wind, and its water if it has any."""
    if not (own and directed):
        return directed or own
    level = np.where(np.asarray(directed.water_level) > DRY, directed.water_level, own.water_level)
    air = np.multiply(directed.air_density, np.divide(own.air_density, AIR_DENSITY))
    return replace(directed, water_level=level, water_density=own.water_density, air_density=air)


def flows(environment: Environment) -> Array:
    """(creatures, 3): of the water or the air that each is under way in."""
    fluid, stroke, units = environment.stepper.scenery.fluid, environment.controller.stroke, environment.stepper.units
    if fluid is None or not stroke or stroke.name == "slither":
        return np.zeros((environment.count, 3))
    now = fluid.at(environment.storage.read(Batch.whole.time)[0].astype(float) * units.time)
    is_under = environment.stepper.centres()[:, 2:] * units.length < now["water_level"][0]
    flow = np.where(is_under, now["current"][0], now["wind"][0]) / units.speed
    return np.asarray(flow * environment.storage.read(TaskBatch.gait.stepping))


class Handling:
    """How far ahead a stroke must be steered, in points of a route, and how it stops."""

    def __init__(self, stroke: Stroke) -> None:
        model, radius = stroke_tables(stroke)[TaskBatch.strokes][0], stroke.speed / (math.tau * stroke.turning)
        self.points_to_turn = round(AIMING * radius / (SPACING * stroke.size))
        self.points_to_rise = round(float(model["rising"]) / SPACING)
        self._slowing = float(model["acceleration"]) * (COASTING if stroke.name in SWIMS else BRAKING)
        self._near = ARRIVED * stroke.size

    def braking(self, left: Array | float) -> Array:
        """The speed from which it can stop near a mark that is so far off."""
        return np.asarray(np.sqrt(2 * self._slowing * np.maximum(left - self._near, 0)))


class Pilot:
    def __init__(self, environment: Environment, heading: float) -> None:
        assert environment.controller.stroke
        self._environment, self._stroke, self._heading = environment, environment.controller.stroke, heading
        self._standing = float(environment.get(TaskBatch.settings.stance_centre)[2])
        self._usual_height = max(self._stroke.height, environment.stepper.centres()[0, 2] - self._standing)
        self._handling = Handling(self._stroke)
        self._route: tuple[int, Array] | None = None

    def direct(self, shot: Shot, cue: Any, steered: Steering) -> Steering:
        """`steered` is that of the last step, or a new one if the way of travel has changed."""
        environment, stroke, units = self._environment, self._stroke, self._environment.stepper.units
        seconds, place = (
            environment.storage.read(Batch.whole.time).item() * units.time,
            environment.stepper.centres()[0],
        )
        speed = stroke.speed if np.isnan(cue["speed"]) else max(float(cue["speed"]), 0) / units.speed
        asked = np.nan if shot.heights is None else shot.heights[min(int(seconds * shot.rate), len(shot.heights) - 1)]
        height = self._usual_height if np.isnan(asked) else asked / units.length
        facing = environment.storage.read(TaskBatch.reference.heading).item() * math.tau
        if cue["travel"] == AHEAD:
            steered = Steering(speed, heading=self._heading + math.radians(cue["heading"]))
        elif cue["travel"] == FOLLOW and cue["path"]:
            steered, height = self._follow(
                self._route_of(shot, int(cue["path"])), steered, place, facing, speed, height
            )
        elif cue["travel"] == CHASE:
            aim = complex(*cue["target"]) / units.length - complex(*place[:2])
            height = max(height, LEVEL * stroke.size)
            steered = self._towards(aim, abs(aim) - cue["gap"] / units.length, facing, speed)
        else:
            steered = Steering(heading=facing)

        flow = flows(environment)[0]
        # It heads into the flow, so that its way over the ground is the one that was asked for.
        through = steered.speed * np.exp(1j * steered.heading) - complex(*flow[:2]) * (steered.speed > 0)
        heading = float(np.angle(through)) if abs(through) > 1e-9 else steered.heading
        environment.storage.write(TaskBatch.reference.flow, flow * (1, 1, 0))
        rise = height * units.length if "height" in environment.orders.directions else None
        environment.direct(Order(abs(through) * units.speed, heading=math.degrees(heading), height=rise))
        return steered

    def _route_of(self, shot: Shot, key: int) -> Array:
        if not self._route or self._route[0] != key:
            points = (
                np.c_[shot.paths[key], np.zeros(len(shot.paths[key]))][:, :3] / self._environment.stepper.units.length
            )
            along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
            even = np.linspace(0, along[-1], min(int(along[-1] / (SPACING * self._stroke.size)) + 2, 200_000))
            self._route = key, np.transpose([np.interp(even, along, each) for each in points.T])
        return self._route[1]

    def _follow(
        self, route: Array, before: Steering, place: Array, facing: float, speed: float, height: float
    ) -> tuple[Steering, float]:
        """Pure pursuit. Returns the height to go to as well."""
        stroke, step, last = self._stroke, SPACING * self._stroke.size, len(route) - 1
        first, apart = before.point or 0, np.linalg.norm((route - place)[:, :2], axis=1)
        # Of points about as near as each other the earliest, so that a loop starts at its start.
        near = (
            apart + 0.02 * step * np.arange(len(route))
            if before.point is None
            else apart[first : first + round(1 / SPACING)]
        )
        point = first + int(near.argmin())
        aim = route[min(point + self._handling.points_to_turn, last)] - place
        left = max((last - point) * step, apart[last] * (not before.arrived and point < last))
        steered = replace(self._towards(complex(*aim[:2]), left, facing, speed), point=point)
        heights = route[:, 2] - self._standing
        if heights.max() > LEVEL * stroke.size:
            ahead = min(point + self._handling.points_to_rise, last)
            is_down = stroke.name == "fly" and heights[ahead:].max() < LEVEL * stroke.size
            height = 0.0 if is_down else max(heights[ahead], LEVEL * stroke.size)
        return steered, height

    def _towards(self, aim: complex, left: float, facing: float, speed: float) -> Steering:
        if not (most := float(self._handling.braking(left))):
            return Steering(heading=facing, arrived=True)
        return Steering(min(speed, most), heading=float(np.angle(aim)))
