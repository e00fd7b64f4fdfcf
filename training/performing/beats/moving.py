"""Falling, and the moves that have a network of their own."""

import numpy as np

from ....solver.mechanics.posing import Array
from ....solver.runtime import Batch
from ...tasks.catalogue import orders_of
from ...tasks.environment import Outcome
from ...tasks.kernels.layout import TaskBatch
from .ensemble import VARIANTS, Ensemble
from .section import CALM, FALLING_TIME, HORIZON, KEPT, LONGEST_MOVE, LONGEST_SETTLING, MOVE_TIME, Marks, Section, Span
from .staging import Position, Staging

DOWN = 0.7  # of its height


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
        orders = orders_of(staging.abilities.moves[self.skill])
        self._is_timed, self._rises, self._is_planned = (
            bool(clip and clip.cycle),
            orders.starts_lying,
            orders.is_planned,
        )

    def span(self, step: int, progress: np.void) -> Span:
        if self._rises and self._is_planned:
            return Span(LONGEST_MOVE, LONGEST_MOVE, rounds=1)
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
