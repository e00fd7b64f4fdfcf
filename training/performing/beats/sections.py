"""The parts of a shot: a stand, a route, a fall or a move. Each gives the variants their orders, and judges them."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ....solver.errors import ThewError
from ....solver.mechanics import rotations
from ....solver.mechanics.posing import Array
from ....solver.runtime import Batch
from ....solver.units import STEP
from ...planners.gaits import LEAP
from ...tasks.catalogue import orders_of
from ...tasks.environment import Outcome
from ...tasks.kernels.layout import TaskBatch
from ...tasks.kernels.stride_planner import STEADYING
from ...tasks.skills.travelling import DEEPEST_CROUCH, LEAP_STEPS
from ..steering import DOCKING, LEAST_LEAD, SPACING
from .ensemble import TRAVEL, VARIANTS, Ensemble
from .gaze import Gaze
from .routes import after, plan_route, require_time_left
from .script import FALL, GETUP, MOST_SECONDS, POSE, STAND, blaming
from .staging import Position, Staging

# What each variant keeps besides its body. Times are in steps, and -1 is not yet.
PROGRESS = np.dtype(
    [(name, int) for name in ("beat", "began", "point", "leapt", "calm", "done")]
    + [("heading", float), ("look", complex)]
)
DIALS = 4  # numbers from about -1 to 1 that tell a variant from the plain one, whose are zero
FALLEN = 100.0  # the cost of a fault that ends the shot; others cost about 1

HORIZON, KEPT = 52, 32  # steps that are tried, and of those how many are kept
STANDING_TIME, FALLING_TIME, MOVE_TIME = 4.0, 9.0, 9.0  # if the beat does not say
LOOK_MISS = math.radians(7)
POSE_MISS, POSE_NEAR = 0.06, 0.04  # heights, for the joints on average; a distance that is not worth a step
MARK_MISS, FRAMES_LATE = 0.15, 1.2
BRACING, DRIFTING = 0.6, 0.12  # the deepest that it crouches unasked, in lifts; a speed at which it should step
LEAD = 2.5  # it aims as far ahead as it goes in this time
TRIPPING, BUMPING = 0.2, 0.1  # body weights: against a swinging foot, and against anything but a foot
RUN_UP = 11.0  # time before an obstacle, from which a jump is tried as a whole
DOWN = 0.7  # of its height
LONGEST_MOVE, LONGEST_SETTLING, STOPPING, CALM = 220, 40, 16, 6  # steps


@dataclass(frozen=True)
class Span:
    tried: int = HORIZON
    kept: int = KEPT
    rounds: int = 0  # of variants, that are tried however well the plain one does
    noise: float = 0.15  # on the actions


@dataclass
class Marks:
    """How each variant has done so far."""

    costs: Array = field(default_factory=lambda: np.zeros(VARIANTS))
    faults: Array = field(default_factory=lambda: np.full(VARIANTS, "", object))  # its worst, as a verb phrase
    beats: Array = field(default_factory=lambda: np.zeros(VARIANTS, int))  # in which that was
    fallen: Array = field(default_factory=lambda: np.full(VARIANTS, -1))  # the step

    def charge(self, where: Array, costs: Array | float, fault: str = "", beats: Array | int = 0) -> None:
        where = where & (self.fallen < 0)
        self.costs += np.where(where, np.nan_to_num(costs, nan=FALLEN), 0)
        if fault:
            self.faults[where], self.beats = fault, np.where(where, beats, self.beats)

    def fall(self, where: Array, step: int, steps_left: int, fault: str, beats: Array) -> None:
        self.charge(where, FALLEN + steps_left, fault, beats)
        self.fallen[where & (self.fallen < 0)] = step


class Section:
    skill = TRAVEL

    def __init__(self, staging: Staging, start: Position, strict: bool) -> None:
        self.staging, self.start = staging, start
        self.end = start  # as it is expected

    def span(self, step: int, progress: np.void) -> Span:
        return Span()

    def order(self, ensemble: Ensemble, progress: Array, dials: Array) -> Array | float:
        """Before a step. Returns the tone of the muscles."""
        return 1.0

    def judge(self, ensemble: Ensemble, progress: Array, outcome: Outcome, marks: Marks, steps_left: int) -> None:
        """After a step. It moves `progress` on."""
        marks.charge(progress["done"] < 0, 0.02 * (1 - outcome.rewards))
        marks.fall(outcome.endings > 0, ensemble.step, steps_left, "falls", self._beats(progress))

    def _beats(self, progress: Array) -> Array:
        return np.minimum(progress["beat"], self.end.beat - 1)

    def _lasting(self, usual: float, strict: bool) -> int:
        """Sets the end of a section of one beat that stays where it is, and returns its step."""
        start, staging = self.start, self.staging
        time = staging.deadline(start.beat, start.began)
        if time is not None and strict:
            with blaming(start.beat, staging.beats[start.beat]):
                require_time_left(staging, start.began, time)
        time = start.began + usual if time is None else time
        self.end = replace(start, beat=start.beat + 1, began=time, time=time)
        return max(round(time / STEP), round(start.time / STEP) + 1)

    def _finish(self, ensemble: Ensemble, progress: Array, where: Array) -> Array:
        """Returns those that have just done so."""
        where = where & (progress["done"] < 0)
        progress["done"][where] = ensemble.step
        self._next_beat(ensemble, progress, where, self.end.beat)
        return where

    def _next_beat(self, ensemble: Ensemble, progress: Array, where: Array, beats: Array | int) -> None:
        where = where & (progress["beat"] < beats)
        progress["began"][where], progress["beat"] = ensemble.step, np.where(where, beats, progress["beat"])


class _OnItsFeet(Section):
    def __init__(self, staging: Staging, start: Position, strict: bool) -> None:
        super().__init__(staging, start, strict)
        self._gaze = Gaze(staging.abilities.context)
        self._crouches = DEEPEST_CROUCH * np.array([beat.crouch for beat in staging.beats])

    def _look(self, ensemble: Ensemble, progress: Array) -> tuple[Array, Array]:
        """Orders the look and the crouch of each one's beat. Returns the bearings and the misses."""
        beats, targets, looks = self._beats(progress), np.zeros((VARIANTS, 3)), np.zeros(VARIANTS, bool)
        for index in np.unique(beats).tolist():
            if name := self.staging.beats[index].look_at:
                targets[beats == index], looks[beats == index] = self.staging.place_of(name, ensemble.time), True
        bearings, misses = self._gaze.bearings(ensemble, targets) if looks.any() else np.zeros((2, VARIANTS), complex)
        self._gaze.order(ensemble, bearings, misses, progress["look"], looks)
        ensemble.write(TaskBatch.order.crouch, self._crouches[beats])
        return bearings * looks, misses * looks


class Standing(_OnItsFeet):
    """The dials are how it braces, how far it turns its neck, and how soon and with which foot it staggers."""

    def __init__(self, staging: Staging, start: Position, strict: bool) -> None:
        super().__init__(staging, start, strict)
        self._last, self._misses = self._lasting(STANDING_TIME, strict), np.zeros(VARIANTS)
        self._may_fall = staging.kinds[self.end.beat] == FALL

    def span(self, step: int, progress: np.void) -> Span:
        return Span(min(HORIZON, self._last - step + (0 if self._may_fall else HORIZON - KEPT)))

    def order(self, ensemble: Ensemble, progress: Array, dials: Array) -> float:
        bearings, misses = self._look(ensemble, progress)
        self._misses, most = abs(misses), self._gaze.comfortable * (1 - 0.7 * abs(dials[:, 1]).clip(0, 1))
        turned = ensemble.headings() + bearings.real - 0.8 * most * np.sign(bearings.real)
        progress["heading"] = np.where(abs(bearings.real) > most + 0.05, turned, progress["heading"])
        ensemble.write(TaskBatch.order.heading, progress["heading"] / math.tau)
        for column in (TaskBatch.order.speed, TaskBatch.order.sideways, TaskBatch.order.gait):
            ensemble.write(column, 0.0)
        if self.staging.shot.solids or self.staging.shot.cues["shove"].any():
            self._brace(ensemble, dials)
        return 1.0

    def _brace(self, ensemble: Ensemble, dials: Array) -> None:
        crouches, still = ensemble.one(TaskBatch.order.crouch), ensemble.one(TaskBatch.gait.stepping) == 0
        ensemble.write(TaskBatch.order.crouch, np.maximum(crouches, BRACING * dials[:, 0]))
        drift = np.linalg.norm(ensemble.one(TaskBatch.measured.velocity)[:, :2], axis=1)
        steps = still & (dials[:, 2] > 0) & (drift > DRIFTING * (1.15 - dials[:, 2]))
        ensemble.write(TaskBatch.gait.unsteady, np.where(steps, STEADYING, ensemble.one(TaskBatch.gait.unsteady)))
        ensemble.write(TaskBatch.gait.clock, np.where(steps, dials[:, 3] % 1, ensemble.one(TaskBatch.gait.clock)))

    def judge(self, ensemble: Ensemble, progress: Array, outcome: Outcome, marks: Marks, steps_left: int) -> None:
        if not self._may_fall:
            super().judge(ensemble, progress, outcome, marks, steps_left)
        ended = self._finish(ensemble, progress, np.full(VARIANTS, ensemble.step >= self._last))
        fault = f"looks more than {math.degrees(LOOK_MISS):.0f}° past its target"
        marks.charge(ended & (self._misses > LOOK_MISS), self._misses / LOOK_MISS, fault, self.start.beat)


class Posing(Standing):
    """It shuffles, turns and crouches as the artist's pose asks, and `Acting` does the rest. The dials trim those."""

    def __init__(self, staging: Staging, start: Position, strict: bool) -> None:
        super().__init__(staging, start, strict)
        self._last += 1  # so that the take includes its frame
        context, keys = staging.abilities.context, staging.script.keys
        assert keys
        creature, pose = context.creature, keys.poses(context.creature, [staging.beats[start.beat].frame or 0])
        self._height, self._pivots = creature.height / creature.length_scale, pose.positions[0] / creature.length_scale
        self._heading = float(np.angle(rotations.headings(rotations.from_matrix(pose.rotations[0, 0]))))
        self._sunk = (creature.bodies[0].pivot[2] - pose.positions[0, 0, 2]) / creature.length_scale
        self._lift, self._place = context.controller.tuning.lift, staging.pose_after(start.beat - 1) or 0j

    def span(self, step: int, progress: np.void) -> Span:
        steps = self._last - step
        return Span(steps + HORIZON - KEPT, steps, rounds=3) if steps < 3 * HORIZON else super().span(step, progress)

    def order(self, ensemble: Ensemble, progress: Array, dials: Array) -> float:
        super().order(ensemble, progress, dials)
        ensemble.write(TaskBatch.order.heading, (self._heading + 0.1 * dials[:, 1]) / math.tau)
        crouch = (self._sunk + self.start.level) / self._lift + 0.3 * dials[:, 0]
        ensemble.write(TaskBatch.order.crouch, crouch.clip(0, DEEPEST_CROUCH))
        misses = (self._place + 0.06 * dials[:, 2:] @ (1, 1j) - ensemble.places()) * np.exp(-1j * ensemble.headings())
        misses *= (abs(misses) > POSE_NEAR) & (self._last - ensemble.step > LONGEST_SETTLING)
        ensemble.write(TaskBatch.order.speed, (0.5 * misses.real).clip(-0.1, 0.15))
        ensemble.write(TaskBatch.order.sideways, (0.5 * misses.imag).clip(-0.06, 0.06))
        return 1.0

    def judge(self, ensemble: Ensemble, progress: Array, outcome: Outcome, marks: Marks, steps_left: int) -> None:
        super().judge(ensemble, progress, outcome, marks, steps_left)
        if ensemble.step == self._last:
            places = ensemble.stepper.root_positions()[:, None] + ensemble.read(Batch.link_states.position)
            misses = np.linalg.norm(places - self._pivots[ensemble.stepper.links.first_body], axis=2).mean(1)
            misses, fault = (
                misses / (POSE_MISS * self._height),
                f"ends more than {POSE_MISS:.0%} of its height from the pose",
            )
            marks.charge(misses > 1, 0, fault, self.start.beat)
            marks.charge(misses > 0, 3 * misses)


class Travelling(_OnItsFeet):
    """Pure pursuit of a route. Its dials are the pace, the line, and where and for how long it leaps."""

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
        return Span()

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
        haste = np.nan_to_num((needed + 0.3) / (np.maximum(allowed, 0) + 0.3), nan=1).clip(0.6, 1.35) ** 1.5
        speeds = route.speeds[np.minimum(points + 2, last)] * haste * (1 + 0.14 * dials[:, 0])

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
        return 1.0

    def judge(self, ensemble: Ensemble, progress: Array, outcome: Outcome, marks: Marks, steps_left: int) -> None:
        super().judge(ensemble, progress, outcome, marks, steps_left)
        route, places, beats, last = self._route, ensemble.places(), self._beats(progress), len(self._route.points) - 1
        going, allowed = progress["beat"] < self.end.beat, self._time_left(ensemble, progress)
        near = np.minimum(progress["point"][:, None] + np.arange(12), last)
        progress["point"] = points = near[
            np.arange(VARIANTS), np.nan_to_num(abs(route.points[near] - places[:, None])).argmin(1)
        ]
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
        bumps = np.linalg.norm(ensemble.read(Batch.bodies.ground_force), axis=2) @ ensemble.environment.storage.view(
            TaskBatch.roles.drags
        )
        marks.charge(trips > TRIPPING, 2 * trips, "catches a foot", beats)
        marks.charge(bumps > BUMPING, 2 * bumps, "knocks against the set", beats)
        near, far = self._hurdles[self._coming(points)].T
        along, loads = points * SPACING, forces[..., 2].clip(0)
        feet = along[:, None] + ensemble.read(TaskBatch.feet.position)[..., 0]
        on_it = (loads * ((feet > near[:, None]) & (feet < far[:, None]))).sum(1)
        marks.charge(on_it > TRIPPING, on_it, "treads on what it should clear", beats)
        marks.charge((along > near) & (along < far), 0.15 * np.minimum(loads.sum(1), 1))  # a jump, and no long step


class Falling(Section):
    """Its muscles let go. The dials are how soon, and how far."""

    def __init__(self, staging: Staging, start: Position, strict: bool) -> None:
        super().__init__(staging, start, strict)
        self._last = self._lasting(FALLING_TIME, strict)
        self._heads = np.array([body.role == "head" for body in staging.abilities.context.creature.bodies])

    def span(self, step: int, progress: np.void) -> Span:
        steps = min(self._last - step, LONGEST_MOVE)
        return Span(steps, steps, rounds=1, noise=1.0)

    def order(self, ensemble: Ensemble, progress: Array, dials: Array) -> Array:
        for column in (TaskBatch.order.speed, TaskBatch.order.sideways, TaskBatch.order.look):
            ensemble.write(column, 0.0)
        fading = np.exp((self.start.began - ensemble.time) / (0.6 * 2 ** dials[:, 0]))
        return np.asarray(np.maximum(fading, 0.03 * (1 + dials[:, 1]).clip(0)))

    def judge(self, ensemble: Ensemble, progress: Array, outcome: Outcome, marks: Marks, steps_left: int) -> None:
        knocks = np.linalg.norm(ensemble.read(Batch.bodies.ground_force), axis=2) @ self._heads
        marks.charge(progress["done"] < 0, 0.05 * knocks**2)
        marks.fall(outcome.endings == 1, ensemble.step, steps_left, "shakes apart", progress["beat"])
        ended = self._finish(ensemble, progress, np.full(VARIANTS, ensemble.step >= self._last))
        tall = ensemble.one(TaskBatch.measured.height) / ensemble.environment.get(TaskBatch.settings.stance_centre)[2]
        marks.charge(ended & (tall > DOWN), 2 * tall, "is not down by its end", self.start.beat)


class Moving(Section):
    """A move that has a network of its own. It is over once it has been made, and the creature stands calmly."""

    def __init__(self, staging: Staging, start: Position, strict: bool) -> None:
        super().__init__(staging, start, strict)
        self.skill, creature = staging.kinds[start.beat], staging.abilities.context.creature
        clip = next((each for each in creature.clips if each.name == staging.abilities.moves[self.skill].clip), None)
        self._last = self._lasting(clip.seconds / creature.time_scale if clip else MOVE_TIME, strict)
        self._is_timed, self._rises = (
            bool(clip and clip.cycle),
            orders_of(staging.abilities.moves[self.skill]).starts_lying,
        )

    def span(self, step: int, progress: np.void) -> Span:
        if self._rises:
            return Span(LONGEST_MOVE, LONGEST_MOVE, rounds=3, noise=0.4)
        return Span(2 * HORIZON, KEPT + HORIZON)

    def judge(self, ensemble: Ensemble, progress: Array, outcome: Outcome, marks: Marks, steps_left: int) -> None:
        going, beats = progress["done"] < 0, self._beats(progress)
        marks.charge(going, 0.02 * (1 - outcome.rewards) + 0.05 * ensemble.read(Batch.bodies.rubbing).sum(1))
        failed = outcome.endings == 1 if self._rises else outcome.endings > 0
        marks.fall(going & failed, ensemble.step, steps_left, "falls", beats)
        still = np.linalg.norm(ensemble.one(Batch.whole.velocity), axis=1) < 0.06
        over = ensemble.one(TaskBatch.reference.over) > 0
        progress["calm"] = (progress["calm"] + 1) * (over & still)
        waited = over & (ensemble.step > self._last + 2 * LONGEST_SETTLING) & (not self._rises)
        self._finish(
            ensemble, progress, (progress["calm"] >= CALM) | waited | (self._is_timed and ensemble.step >= self._last)
        )
        if self._rises and not steps_left:
            marks.charge(progress["done"] < 0, -5 * ensemble.one(TaskBatch.measured.height))
            marks.fall(progress["done"] < 0, ensemble.step, 0, "does not get up", beats)


def section_at(staging: Staging, start: Position, strict: bool = False) -> Section:
    kinds: dict[str, type[Section]] = {STAND: Standing, POSE: Posing, FALL: Falling}
    kind = Travelling if staging.travels(start.beat) else kinds.get(staging.kinds[start.beat], Moving)
    return kind(staging, start, strict)


def check_shot(staging: Staging, position: Position) -> float:
    """Refuses the first beat that cannot be done, without simulating. Returns the time that they all take."""
    kinds = staging.kinds
    while position.beat < len(staging.beats):
        index = position.beat
        with blaming(index, staging.beats[index]):
            if kinds[index - 1] == FALL and kinds[index] not in (FALL, GETUP):
                raise ThewError('it is lying down by then; put a "getup" before it')
        position = section_at(staging, position, strict=True).end
    if (seconds := position.time * staging.abilities.units.time) > MOST_SECONDS:
        raise ThewError(f"its beats take {seconds:.0f} s, and a shot lasts at most {MOST_SECONDS:g}")
    return position.time
