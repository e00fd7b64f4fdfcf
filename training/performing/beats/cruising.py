"""Beats that swim, slither, fly or hover. Heights are of the centre of mass, over where it is in the stance."""

import math
from dataclasses import replace
from itertools import takewhile

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....solver.errors import ThewError, rounded
from ....solver.mechanics.posing import Array
from ....solver.runtime import Batch
from ....solver.solids import top_below
from ....solver.units import STEP
from ...tasks.environment import Outcome
from ...tasks.kernels.layout import TaskBatch
from ...tasks.skills.stroking import HEIGHTS, SPEEDS
from ..piloting import ARRIVED, LEVEL, SPACING, Handling, flows
from .ensemble import VARIANTS, Ensemble
from .routes import require_time_left
from .script import HOVER, MOST_SECONDS, STAND, blaming
from .section import CALM, Marks, Section
from .staging import Position, Staging

RESTING_SECONDS = 2.0  # if the beat does not say
PATIENCE = 3.0  # times as long as it should take, after which it is not going to arrive
LANDING_BEATS = 14.0  # that are allowed for coming down and folding its wings
RISING = 0.3  # the share by which height counts in how far it has come, so that a way straight up has an end
MARK_MISS = 1.5  # of the stroke's size
BUMPING = 0.3  # body weights


class Cruising(Section):
    """One beat, by pure pursuit in space. The dials are its pace, its line and its height."""

    def __init__(self, staging: Staging, start: Position, strict: bool) -> None:
        super().__init__(staging, start, strict)
        abilities, beat, kind = staging.abilities, staging.beats[start.beat], staging.kinds[start.beat]
        assert abilities.stroke
        self.skill, self._stroke, self._handling = abilities.stroke_skill, abilities.stroke, Handling(abilities.stroke)
        self._flies, self._spacing = self._stroke.name == "fly", SPACING * self._stroke.size
        self._speed = self._stroke.speed if beat.speed is None else beat.speed / abilities.units.speed
        self._deadline, self._resting = staging.deadline(start.beat, start.began), kind in (STAND, HOVER)
        self._has_goal = bool(beat.along or beat.to)
        self._lay_route()
        walks_on = staging.kinds[start.beat + 1] and not staging.cruises(start.beat + 1)
        ends_low = self._has_goal and self._is_last and self._ends_low
        self._lands = self._flies and bool(kind == STAND or walks_on or ends_low)
        self._landing = LANDING_BEATS / self._stroke.frequency * (self._lands and kind != STAND)
        if strict:
            with blaming(start.beat, beat):
                self._require_possible()
        usual = self._length / self._speed if self._has_goal else RESTING_SECONDS / abilities.units.time
        time = start.time + usual + self._landing if self._deadline is None else self._deadline
        ahead = 0 if self._resting else self._speed * max(time - self._landing - start.time, 0)
        x, y, _ = self._points[self._last if self._has_goal else min(round(ahead / self._spacing), self._last)]
        level = float(self._floors[self._last])
        height = level if self._lands else float(self._heights[self._last])
        self.end = replace(start, beat=start.beat + 1, began=time, time=time, place=x + 1j * y, level=level)
        self.end = replace(self.end, height=height, speed=0.0)

    def _lay_route(self) -> None:
        """Through the goals that follow as well, so that it brakes only at the last."""
        staging, start, stroke = self.staging, self.start, self._stroke
        here = np.array([start.place.real, start.place.imag, start.height])
        later = (_goal(staging, index, start.time) for index in range(start.beat, len(staging.beats)))
        goals = [np.asarray(each) for each in takewhile(lambda each: each is not None, later)]
        if not goals:
            reach = SPEEDS[1] * stroke.speed * max((self._deadline or 0) - start.time, 0) * (not self._resting)
            goals = [here + (reach + stroke.size) * np.array([[math.cos(start.heading), math.sin(start.heading), 0]])]
        corners, self._is_last = np.vstack([here, *goals]), len(goals) == 1
        along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1))]
        if along[-1] > 2 * SPEEDS[1] * stroke.speed * MOST_SECONDS / staging.abilities.units.time:
            with blaming(start.beat, staging.beats[start.beat]):
                raise ThewError(f"it is too far to go in {MOST_SECONDS:g} seconds")
        even = np.linspace(0, along[-1], int(along[-1] / self._spacing) + 2)
        self._points = np.transpose([np.interp(even, along, each) for each in corners.T])
        steps = np.diff(self._points, axis=0, append=self._points[-1:])[:, : 3 - self._flies]  # a flier can rise alone
        self._left = np.cumsum(np.linalg.norm(steps, axis=1)[::-1])[::-1]
        self._length = float(along[len(goals[0])])
        self._last = min(int(np.searchsorted(even, self._length)), len(even) - 1)

        # On the way to a mark it clears whatever is no higher than either end. A curve may lead under things.
        units, heights = staging.abilities.units, self._points[:, 2]
        above = heights if staging.beats[start.beat].along else np.full(len(even), heights.max())
        points = np.c_[self._points[:, :2], above + staging.standing + LEVEL * stroke.size] * units.length
        self._floors = np.maximum(top_below(staging.still_solids, points) / units.length, 0)
        clear = heights - self._floors > LEVEL * stroke.size
        self._ends_low = not clear[self._last]
        if not clear.any():  # it says nothing of height
            heights = self._floors + stroke.height
        ahead = self._handling.points_to_rise
        highest = sliding_window_view(np.pad(self._floors, ahead, "edge"), 2 * ahead + 1).max(1)
        least = highest + (HEIGHTS[0] * stroke.height if self._flies else LEVEL * stroke.size)
        self._heights = np.maximum(heights, least if self._flies or not self._resting else 0)
        if stroke.name in ("slither", "paddle"):
            self._heights = np.full(len(even), stroke.height)

    def _require_possible(self) -> None:
        staging, start, units = self.staging, self.start, self.staging.abilities.units
        slowest, fastest = np.multiply(SPEEDS, self._stroke.speed)
        if not slowest <= self._speed <= fastest:
            span = f"{rounded(slowest * units.speed)} to {rounded(fastest * units.speed)} m/s"
            raise ThewError(f"it does that at {span}, not {staging.beats[start.beat].speed:g}")
        if self._deadline is None:
            if not (self._has_goal or self._resting):
                raise ThewError("say where it goes, with `to` or `along`, or for how long, with `seconds` or `frame`")
            return
        require_time_left(staging, start.began, self._deadline)
        least, most = (self._length / each * self._has_goal + self._landing for each in (fastest, slowest))
        if self._has_goal and not least <= self._deadline - start.time <= most:
            span = (
                f"{rounded(least * units.time)} to {rounded(most * units.time)} s" + ", with its landing" * self._lands
            )
            raise ThewError(f"the {staging.metres(self._length)} take it {span}; allow that")
        if self._deadline - start.time < least:
            raise ThewError(f"it needs {rounded(least * units.time)} s to land for the next beat; allow more than that")

    def _is_there(self, ensemble: Ensemble, progress: Array) -> Array:
        """All that is left is to land."""
        if not self._has_goal:
            return np.full(VARIANTS, ensemble.time > self.end.time - self._landing - STEP / 2)
        return np.asarray(progress["point"] >= self._last - self._is_last * ARRIVED / SPACING)

    def order(self, ensemble: Ensemble, progress: Array, dials: Array) -> float:
        points, last, handling = progress["point"], len(self._points) - 1, self._handling
        speeds = np.full(VARIANTS, self._speed * (not self._resting)) * (1 + 0.1 * dials[:, 0])
        if self._has_goal and self._deadline is not None:
            left = max(self._deadline - self._landing - ensemble.time, STEP)
            way = (self._last - points) * self._spacing - self._is_last * ARRIVED * self._stroke.size
            speeds = (way / left * (1 + 0.1 * dials[:, 0])).clip(*np.multiply(SPEEDS, self._stroke.speed))
        if self._has_goal:  # it aims a little past its mark, or it would only creep up to it
            speeds = np.minimum(speeds, handling.braking(self._left[points] + 2 * self._spacing))
        there = self._is_there(ensemble, progress) & (self._lands or (self._has_goal and self._is_last))
        aims = self._points[np.minimum(points + handling.points_to_turn, last), :2] @ (1, 1j) - ensemble.places()
        wanted = np.angle(aims) + 0.05 * dials[:, 1]
        progress["heading"] = np.where(there | self._resting, progress["heading"], wanted)

        flow = flows(ensemble.environment)
        through = np.where(there | self._resting, 0, speeds * np.exp(1j * progress["heading"]) - flow[:, :2] @ (1, 1j))
        heights = self._heights[np.minimum(points + handling.points_to_rise, last)]
        heights = heights + 0.1 * self._stroke.size * dials[:, 2] * (self._stroke.name not in ("slither", "paddle"))
        down = self._lands & (there | (self.staging.kinds[self.start.beat] == STAND))
        ensemble.write(TaskBatch.reference.flow, flow * (1, 1, 0))
        ensemble.write(TaskBatch.order.speed, abs(through))
        ensemble.write(TaskBatch.order.heading, np.where(through, np.angle(through), progress["heading"]) / math.tau)
        ensemble.write(TaskBatch.order.weight, np.outer(heights * ~down, (0, 0, 1)))
        return 1.0

    def judge(self, ensemble: Ensemble, progress: Array, outcome: Outcome, marks: Marks, steps_left: int) -> None:
        going, beats, places = progress["done"] < 0, self._beats(progress), ensemble.places()
        marks.charge(going, 0.02 * (1 - outcome.rewards))
        marks.fall(
            (outcome.endings > 0) & (going | (not self._lands)), ensemble.step, steps_left, "loses control", beats
        )
        near = np.minimum(progress["point"][:, None] + np.arange(round(1 / SPACING)), len(self._points) - 1)
        apart = abs(self._points[near, :2] @ (1, 1j) - places[:, None])
        off_level = abs(self._heights[near] + self.staging.standing - ensemble.stepper.centres()[:, 2:])
        progress["point"] = near[np.arange(VARIANTS), (apart + RISING * off_level).argmin(1)]
        marks.charge(going & self._has_goal, 0.02 * (apart.min(1) / self._stroke.size) ** 2)

        there = self._is_there(ensemble, progress)
        if self._lands and self.staging.kinds[self.start.beat] != STAND:
            still = np.linalg.norm(ensemble.one(Batch.whole.velocity), axis=1) < 0.1
            progress["calm"] = (progress["calm"] + 1) * (there & still & (ensemble.one(TaskBatch.gait.stepping) == 0))
            there = (progress["calm"] >= CALM) & (ensemble.time > (self._deadline or 0) - STEP / 2)
        elif self.staging.shot.solids and self._stroke.name != "slither" and not self._resting:
            bumps = np.linalg.norm(ensemble.read(Batch.bodies.ground_force), axis=2).sum(1)
            aloft = ensemble.one(TaskBatch.gait.crouch) == 0
            marks.charge(going & aloft & (bumps > BUMPING), bumps, "knocks against the set", beats)
        ended, misses = self._finish(ensemble, progress, there), np.hypot(apart, off_level).min(1) / self._stroke.size
        if self._has_goal and not self._lands:
            marks.charge(ended & (misses > MARK_MISS), misses, "misses its mark", beats)
        overdue = ensemble.time - self.start.time > PATIENCE * (self.end.time - self.start.time) + 40
        marks.fall((progress["done"] < 0) & overdue, ensemble.step, 0, "never gets there", beats)


def _goal(staging: Staging, index: int, time: float) -> Array | None:
    """The points that a beat is to go through, if it cruises and has any."""
    beat = staging.beats[index]
    if not (staging.cruises(index) and (beat.along or beat.to)):
        return None
    curve = staging.script.curves[beat.along] / staging.abilities.units.length if beat.along else None
    return np.atleast_2d(staging.place_of(beat.to, time) if curve is None else curve) - (0, 0, staging.standing)
