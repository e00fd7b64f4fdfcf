"""A climb is two sections: its gaits take it to the wall and square it up, and then the move takes over."""

import math
from dataclasses import replace

import numpy as np

from ....solver.mechanics.posing import Array
from ....solver.units import STEP
from ...planners.climbs.ascent import Ascent, ascent, climber_of
from ...tasks.environment import Outcome
from ...tasks.kernels.layout import TaskBatch
from .ensemble import Ensemble
from .moving import Moving
from .routes import BRAKING
from .script import CLIMB, blaming
from .section import CALM, HORIZON, LONGEST_SETTLING, Marks, Span
from .staging import Position, Site, Staging
from .standing import OnItsFeet
from .walls import site_for

SQUARING, NEAR = 1.0, 0.5  # from the spot: where it turns square to the wall; within which it only shuffles
ON_THE_SPOT, CLOSE_ENOUGH, ASIDE, SQUARE = 0.055, 0.08, 0.15, 0.15  # to aim for and to accept, ahead; aside; radians
SETTLING_TIME = 5.0


class Approaching(OnItsFeet):
    """The dials are its pace, and where it means to stop."""

    def __init__(self, staging: Staging, start: Position, strict: bool) -> None:
        super().__init__(staging, start, strict)
        with blaming(start.beat, staging.beats[start.beat]):
            self._site = site = site_for(staging, start, strict)
            self._speed = staging.abilities.pace("walk").usual
        self._way = np.exp(1j * site.heading)
        self._spot = site.place + self._way * complex(*climber_of(staging.abilities.context.creature).build.centre[:2])
        time = start.time + abs(self._spot - start.place) / self._speed + SETTLING_TIME
        self.end = replace(start, time=time, place=self._spot, level=site.level, heading=site.heading, site=site)

    def span(self, step: int, progress: np.void) -> Span:
        """Near the wall it takes whichever variant settles soonest, or it would shuffle for long."""
        return Span(rounds=3 * ((step + HORIZON) * STEP > self.end.time - SETTLING_TIME))

    def _beats(self, progress: Array) -> Array:
        return np.asarray(progress["beat"])

    def order(self, ensemble: Ensemble, progress: Array, dials: Array) -> float:
        misses = (self._spot - ensemble.places()) / self._way + 0.04 * dials[:, 1]  # towards the wall, and along it
        far, aims = abs(misses) > NEAR, misses - np.minimum(abs(misses.imag), SQUARING)
        is_lined_up = (abs(misses.imag) < 2 * ASIDE) & (misses.real < SQUARING)
        far &= ~(is_lined_up & (misses.real < 0))
        progress["heading"] = self._site.heading + np.angle(aims) * (far & ~is_lined_up)
        facing = np.cos(progress["heading"] - ensemble.headings())
        walking = np.minimum(self._speed * (1 + 0.14 * dials[:, 0]), np.sqrt(BRAKING * abs(misses)))
        astray = (abs(misses.real) > ON_THE_SPOT) | (abs(misses.imag) > ASIDE)
        own = misses * self._way * np.exp(-1j * ensemble.headings()) * astray
        speeds = np.where(far, walking * np.clip(1.3 * facing, 0, 1), (0.6 * own.real).clip(-0.1, 0.25))
        ensemble.write(TaskBatch.order.speed, speeds)
        ensemble.write(TaskBatch.order.sideways, (0.4 * own.imag).clip(-0.06, 0.06) * ~far)
        ensemble.write(TaskBatch.order.heading, progress["heading"] / math.tau)
        ensemble.write(TaskBatch.order.gait, 0.0)
        self._look(ensemble, progress)
        return 1.0

    def judge(self, ensemble: Ensemble, progress: Array, outcome: Outcome, marks: Marks, steps_left: int) -> None:
        going = progress["done"] < 0
        marks.fall(going & (outcome.endings > 0), ensemble.step, steps_left, "falls", progress["beat"])
        misses, facing = (self._spot - ensemble.places()) / self._way, ensemble.one(TaskBatch.measured.facing)
        askew = np.angle((facing[:, :2] @ (1, 1j)) * np.exp(1j * ensemble.headings()) / self._way)
        is_there = (abs(misses.real) < CLOSE_ENOUGH) & (abs(misses.imag) < 2 * ASIDE) & (abs(askew) < SQUARE)
        progress["calm"] = (progress["calm"] + 1) * (is_there & (ensemble.one(TaskBatch.gait.stepping) < 0.5))
        marks.charge(going, 0.02 * (1 - outcome.rewards) + 0.01 + 0.05 * abs(misses.real).clip(0, NEAR))
        ended = self._finish(ensemble, progress, progress["calm"] >= CALM // 2)
        places = self._site.place - 1j * self._way * misses.imag[ended]
        progress["site"][ended] = np.c_[places.real, places.imag, np.tile(self._site[1:], (len(places), 1))]
        overdue = ensemble.time > 2 * self.end.time - self.start.time + 4 * LONGEST_SETTLING * STEP
        marks.fall((progress["done"] < 0) & overdue, ensemble.step, 0, "never gets to the wall", progress["beat"])


class Climbing(Moving):
    def __init__(self, staging: Staging, start: Position, strict: bool) -> None:
        super().__init__(staging, start, strict)
        assert start.site
        self._motion = motion = motion_at(staging, start.site)
        time, scale = start.time + motion.seconds / staging.abilities.units.time, motion.climber.scale
        place = start.place + np.exp(1j * start.site.heading) * motion.travel[0] / scale
        level = start.site.level + start.site.height
        self._last, self.end = round(time / STEP), Position(start.beat + 1, time, time, place, level, start.heading)

    def order(self, ensemble: Ensemble, progress: Array, dials: Array) -> float:
        ensemble.follow(CLIMB, self._motion)  # the search may have come back from another wall
        return 1.0

    def judge(self, ensemble: Ensemble, progress: Array, outcome: Outcome, marks: Marks, steps_left: int) -> None:
        super().judge(ensemble, progress, outcome, marks, steps_left)
        progress["site"][progress["done"] >= 0] = 0


def motion_at(staging: Staging, site: Site) -> Ascent:
    return ascent(staging.abilities.context.creature, site.height)
