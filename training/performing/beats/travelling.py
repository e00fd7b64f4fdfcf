"""Going along a route, and leaping what lies on it."""

import math

import numpy as np

from ....solver.mechanics.posing import Array
from ....solver.runtime import Batch
from ....solver.units import STEP
from ...planners.gaits import LEAP
from ...tasks.environment import Outcome
from ...tasks.kernels.layout import TaskBatch
from ...tasks.skills.travelling import LEAP_STEPS
from ..steering import DOCKING, LEAST_LEAD, SPACING
from .ensemble import VARIANTS, Ensemble
from .footholds import shifts_to_treads, weight_on_edges
from .routes import LEAP_ROOM, after, plan_route
from .script import POSE, STAND
from .section import (
    CALM,
    LONGEST_SETTLING,
    STANDING_TIME,
    STOPPING,
    Marks,
    Span,
)
from .staging import Position, Staging
from .standing import MARK_MISS, OnItsFeet

FRAMES_LATE = 1.2
LEAD = 2.5  # it aims as far ahead as it goes in this time
FORESIGHT = 3.0  # time by which the slowest variant brakes sooner, as a heavy body overruns its orders
TRIPPING, BUMPING = 0.2, 0.1  # body weights: against a swinging foot, and against anything but a foot
DRAGGING = 1.5  # more than friction gives, for each unit of load
RUN_UP = 11.0  # time before an obstacle, from which a jump is tried as a whole


class Travelling(OnItsFeet):
    """Pure pursuit of a route. Its dials are the pace, the line, and where and for how long it leaps.

    On stairs the third is how far each foot is moved towards a tread.
    """

    def __init__(self, staging: Staging, start: Position, strict: bool) -> None:
        super().__init__(staging, start, strict)
        self._route = route = plan_route(staging, start, strict)
        self.end, self._hurdles = after(start, route), np.reshape([*route.hurdles, (np.inf, np.inf)], (-1, 2))
        self._leap = staging.abilities.pace(LEAP).gait if route.hurdles else -1
        goals = zip(staging.beats, staging.kinds[1:], strict=True)
        self._aimless = np.array([not (beat.to or beat.along or beat.over or then == POSE) for beat, then in goals])
        self._has_mark = route.stops and not self._aimless[self.end.beat - 1]
        self._settling = LONGEST_SETTLING if route.stops else 0.0  # steps after it arrives, that are still its own
        if route.stops and staging.kinds[self.end.beat] in (STAND, POSE):
            until = staging.deadline(self.end.beat, self.end.began) or self.end.began + STANDING_TIME
            self._settling = min(STOPPING, (until - self.end.began) / STEP / 2)
            self._settling *= not staging.beats[self.end.beat].look_at  # it begins to turn as it stops
        # A deadline is a time of its own, or one after the beat's beginning.
        beats = range(len(staging.beats))
        early, late = (np.array([staging.deadline(index, began) for index in beats], float) for began in (0, 1))
        self._deadlines = early, late - early

    def span(self, step: int, progress: np.void) -> Span:
        times, far = self._route.times, self._hurdles[self._coming(progress["point"] + 10), 1]
        if np.isfinite(far):
            until = times[min(round(far / SPACING), len(times) - 1)] - times[progress["point"]]
            if until < RUN_UP:
                return Span(round(until / STEP) + 36, round(until / STEP) + 12, rounds=4)
        return Span(rounds=2 * bool(self._route.rough[progress["point"]]))

    def _coming(self, points: Array) -> Array:
        """The first hurdle that is not left behind."""
        return np.asarray(np.searchsorted(self._hurdles[:, 1] + 1.0, points * SPACING))

    def _time_left(self, ensemble: Ensemble, progress: Array) -> Array:
        """NaN without a deadline."""
        beats, (fixed, relative) = self._beats(progress), self._deadlines
        return np.asarray(fixed[beats] + relative[beats] * progress["began"] * STEP - ensemble.time)

    def order(self, ensemble: Ensemble, progress: Array, dials: Array) -> float:
        route, points, places, headings = self._route, progress["point"], ensemble.places(), ensemble.headings()
        last, going = len(route.points) - 1, progress["beat"] < self.end.beat
        left, now = (last - points) * SPACING, ensemble.one(TaskBatch.reference.velocity)[:, 0]
        needed, allowed = (
            route.times[route.end_of(self._beats(progress))] - route.times[points],
            self._time_left(ensemble, progress),
        )
        haste = np.where(np.isnan(allowed), 1, (needed + 0.3) / (np.maximum(allowed, 0) + 0.3)).clip(0.6, 1.35) ** 1.5
        sooner = (FORESIGHT / SPACING * now * np.maximum(-dials[:, 0], 0)).astype(int).clip(0, (last - points) // 2)
        speeds = np.minimum(*(route.speeds[np.minimum(points + 2 + each, last)] for each in (0, sooner)))
        speeds = speeds * haste * (1 + 0.14 * dials[:, 0])

        leads = (np.maximum(LEAD * now, LEAST_LEAD) / SPACING).astype(int)
        aims = route.points[np.minimum(points + leads, last)] - places
        docking = (left < DOCKING) & route.stops
        wanted = np.angle(aims) + 0.06 * dials[:, 1]
        progress["heading"] = np.where(going & (left > DOCKING), wanted, progress["heading"])
        misses = aims * np.exp(-1j * headings)
        speeds *= np.where(
            docking, 1, np.clip(1.3 * np.cos(np.angle(misses)), 0, 1)
        )  # what is behind, it turns to first
        ensemble.write(TaskBatch.order.speed, speeds * (going | (not route.stops)))
        ensemble.write(TaskBatch.order.sideways, (0.4 * misses.imag).clip(-0.06, 0.06) * (docking & going))
        ensemble.write(TaskBatch.order.heading, progress["heading"] / math.tau)

        is_near = points * SPACING > self._hurdles[self._coming(points), 0] - (1.4 + 1.1 * dials[:, 2])
        progress["leapt"] = np.where(is_near, np.where(progress["leapt"] < 0, ensemble.step, progress["leapt"]), -1)
        leaps = is_near & (ensemble.step - progress["leapt"] < np.interp(dials[:, 3], (-1, 1), LEAP_STEPS))
        gaits = np.where(route.gaits[points] == self._leap, -1, route.gaits[points])  # until then, whichever suits
        ensemble.write(TaskBatch.order.gait, np.where(leaps, self._leap, gaits))
        self._look(ensemble, progress)
        if route.rough[points].any():
            shifts = shifts_to_treads(ensemble) * (route.rough[points] * dials[:, 2].clip(0, 1))[:, None]
            ensemble.environment.storage.write(TaskBatch.foot_references.goal, shifts[..., None] * (1, 0, 0))
        return 1.0

    def judge(self, ensemble: Ensemble, progress: Array, outcome: Outcome, marks: Marks, steps_left: int) -> None:
        super().judge(ensemble, progress, outcome, marks, steps_left)
        route, places, beats, last = self._route, ensemble.places(), self._beats(progress), len(self._route.points) - 1
        going, allowed = progress["beat"] < self.end.beat, self._time_left(ensemble, progress)
        near = np.minimum(progress["point"][:, None] + np.arange(12), last)
        progress["point"] = points = near[np.arange(VARIANTS), abs(route.points[near] - places[:, None]).argmin(1)]
        strays = abs(route.points[points] - places)
        marks.charge(going, 0.02 * strays**2)

        reached = np.where(points == last, self.end.beat, route.beats[np.minimum(points + 1, last)])
        reached = np.where(self._aimless[beats] & ~np.isnan(allowed), beats + (allowed < STEP / 2), reached)
        frames = abs(allowed) * self.staging.abilities.units.time * self.staging.shot.rate
        late = going & (reached > beats) & (frames > FRAMES_LATE)
        marks.charge(late, frames / FRAMES_LATE, "misses its time", beats)
        self._next_beat(ensemble, progress, going, reached)
        arrived, still = progress["beat"] == self.end.beat, ensemble.one(TaskBatch.gait.stepping) == 0
        progress["calm"] = (progress["calm"] + 1) * still
        settled = (progress["calm"] >= CALM) | (ensemble.step - progress["began"] >= self._settling)
        self._finish(ensemble, progress, arrived & settled)
        if not steps_left:
            marks.charge(arrived & (strays > MARK_MISS) & self._has_mark, strays / MARK_MISS, "misses its mark", beats)
            overdue = ensemble.time - self.start.time > 2 * route.times[-1] + 40
            marks.fall(~arrived & overdue, ensemble.step, 0, "never gets there", beats)
        if self.staging.shot.solids:
            self._judge_contacts(ensemble, points, beats, marks)

    def _judge_contacts(self, ensemble: Ensemble, points: Array, beats: Array, marks: Marks) -> None:
        forces, swinging = ensemble.read(TaskBatch.feet.force), ensemble.read(TaskBatch.foot_references.swing) > 0.4
        trips = (np.linalg.norm(forces[..., :2], axis=2) * swinging).max(1)
        near, far = self._hurdles[self._coming(points)].T
        along, knocks = points * SPACING, ensemble.read(Batch.bodies.ground_force)
        # A wing or a tail that only drags over level ground is no knock.
        on_the_level = ~self._route.rough[points] & (along < near - LEAP_ROOM)
        dragging = on_the_level[:, None] & (np.linalg.norm(knocks[..., :2], axis=2) < DRAGGING * knocks[..., 2])
        bumps = (np.linalg.norm(knocks, axis=2) * ~dragging) @ ensemble.environment.storage.view(TaskBatch.roles.drags)
        marks.charge(trips > TRIPPING, 2 * trips, "catches a foot", beats)
        marks.charge(bumps > BUMPING, 2 * bumps, "knocks against the set", beats)
        if self._route.rough[points].any():
            marks.charge(self._route.rough[points], 0.03 * weight_on_edges(ensemble))
        if not self._route.hurdles:
            return
        loads = forces[..., 2].clip(0)
        feet = along[:, None] + ensemble.read(TaskBatch.feet.position)[..., 0]
        on_it = (loads * ((feet > near[:, None]) & (feet < far[:, None]))).sum(1)
        marks.charge(on_it > TRIPPING, on_it, "treads on what it should clear", beats)
        marks.charge((along > near) & (along < far), 0.15 * np.minimum(loads.sum(1), 1))  # a jump, and no long step
