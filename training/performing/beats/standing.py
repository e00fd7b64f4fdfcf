"""Standing, looking about, and taking the artist's pose."""

import math

import numpy as np

from ....solver.mechanics import rotations
from ....solver.mechanics.posing import Array
from ....solver.runtime import Batch
from ...planners.legs import foot_homes, sole_points
from ...tasks.environment import Outcome
from ...tasks.kernels.layout import TaskBatch
from ...tasks.kernels.stride_planner import STEADYING
from ...tasks.skills.travelling import DEEPEST_CROUCH
from .demeanour import Demeanour
from .ensemble import VARIANTS, Ensemble
from .gaze import Gaze
from .script import FALL
from .section import (
    HORIZON,
    KEPT,
    LONGEST_SETTLING,
    STANDING_TIME,
    Marks,
    Section,
    Span,
)
from .staging import Position, Staging

LOOK_MISS, MARK_MISS = math.radians(7), 0.15
POSE_MISS, POSE_NEAR = 0.06, 0.04  # heights, for the joints on average; a distance that is not worth a step
STRIDDEN, WIDENED, NARROWED = 0.3, 0.2, 0.04  # the most that a pose moves a foot: ahead or back, out, and in
BRACING, DRIFTING = 0.6, 0.12  # the deepest that it crouches unasked, in lifts; a speed at which it should step


class OnItsFeet(Section):
    def __init__(self, staging: Staging, start: Position, strict: bool) -> None:
        super().__init__(staging, start, strict)
        self._gaze = Gaze(staging.abilities.context)
        self._demeanour = Demeanour(staging)

    def _look(self, ensemble: Ensemble, progress: Array) -> tuple[Array, Array]:
        """Orders the look and the style of each one's beat. Returns the bearings and the misses."""
        beats, targets, looks = self._beats(progress), np.zeros((VARIANTS, 3)), np.zeros(VARIANTS, bool)
        for index in np.unique(beats).tolist():
            if name := self.staging.beats[index].look_at:
                targets[beats == index], looks[beats == index] = self.staging.place_of(name, ensemble.time), True
        bearings, misses = self._gaze.bearings(ensemble, targets) if looks.any() else np.zeros((2, VARIANTS), complex)
        self._gaze.order(ensemble, bearings, misses, progress["look"], looks)
        self._demeanour.order(ensemble, progress["style"], beats)
        ensemble.environment.storage.write(TaskBatch.foot_references.goal, 0.0)
        return bearings * looks, misses * looks


class Standing(OnItsFeet):
    """The dials are how it braces, how far it turns its neck, and how soon and with which foot it staggers."""

    def __init__(self, staging: Staging, start: Position, strict: bool) -> None:
        super().__init__(staging, start, strict)
        self._last, self._misses = self._lasting(STANDING_TIME, strict), np.zeros(VARIANTS)
        self._may_fall = staging.kinds[self.end.beat] == FALL
        self._mark = staging.mark_before(start.beat) if staging.beats[start.beat].look_at else None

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
        if self._mark is not None:  # turning round would carry it off
            _shuffle(ensemble, self._mark, MARK_MISS / 2, ensemble.one(TaskBatch.gait.stepping) > 0)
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
        if self._mark is not None:
            strays = abs(ensemble.places() - self._mark) / MARK_MISS
            marks.charge(ended & (strays > 1), strays, "leaves its mark", self.start.beat)


class Posing(Standing):
    """It steps, turns and crouches as the artist's pose asks, and `Acting` does the rest. The dials trim those."""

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
        homes, soles = foot_homes(creature), [sole_points(creature, leg)[0][0] for leg in creature.legs]
        feet = (pose.place(creature, soles, homes)[0, :, :2] @ (1, 1j)) * np.exp(-1j * self._heading) - homes[:, :2] @ (
            1,
            1j,
        )
        feet, sides = (
            (feet - feet.mean()) / creature.length_scale,
            np.sign(homes[:, 1]),
        )  # its weight stays between them
        ahead = feet.real.clip(-STRIDDEN, STRIDDEN) * (len(feet) > 2)  # two legs never learned to stand so, and stagger
        feet = ahead + 1j * sides * (feet.imag * sides).clip(-NARROWED, WIDENED)
        self._feet = np.c_[feet.real, feet.imag, 0 * sides] * (abs(feet).max() > POSE_NEAR)

    def span(self, step: int, progress: np.void) -> Span:
        steps = self._last - step
        return Span(steps + HORIZON - KEPT, steps, rounds=3) if steps < 3 * HORIZON else super().span(step, progress)

    def order(self, ensemble: Ensemble, progress: Array, dials: Array) -> float:
        super().order(ensemble, progress, dials)
        ensemble.write(TaskBatch.order.heading, (self._heading + 0.1 * dials[:, 1]) / math.tau)
        crouch = (self._sunk + self.start.level) / self._lift + 0.3 * dials[:, 0]
        ensemble.write(TaskBatch.order.crouch, crouch.clip(0, DEEPEST_CROUCH))
        has_time = self._last - ensemble.step > LONGEST_SETTLING
        _shuffle(ensemble, self._place + 0.06 * dials[:, 2:] @ (1, 1j), POSE_NEAR, has_time)
        ensemble.environment.storage.write(TaskBatch.foot_references.goal, self._feet)
        astray = abs(ensemble.read(TaskBatch.foot_references.place) - self._feet).max((1, 2)) > POSE_NEAR / 2
        unsteady = ensemble.one(TaskBatch.gait.unsteady)  # while that lasts, it steps on the spot
        ensemble.write(TaskBatch.gait.unsteady, np.maximum(unsteady, astray * STEADYING / 2))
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


def _shuffle(ensemble: Ensemble, places: Array | complex, near: float, may: Array | bool) -> None:
    """Orders small steps towards these places, for those that may and are not that near."""
    misses = (places - ensemble.places()) * np.exp(-1j * ensemble.headings())
    misses *= (abs(misses) > near) & may
    ensemble.write(TaskBatch.order.speed, (0.5 * misses.real).clip(-0.1, 0.15))
    ensemble.write(TaskBatch.order.sideways, (0.5 * misses.imag).clip(-0.06, 0.06))
