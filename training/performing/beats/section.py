"""What a part of a shot is: it gives the variants their orders, and judges them."""

from dataclasses import dataclass, field, replace

import numpy as np

from ....solver.mechanics.posing import Array
from ....solver.units import STEP
from ...tasks.environment import Outcome
from .abilities import TRAVEL
from .ensemble import VARIANTS, Ensemble
from .routes import require_time_left
from .script import blaming
from .staging import Position, Staging

# What each variant keeps besides its body. Times are in steps, and -1 is not yet.
PROGRESS = np.dtype(
    [(name, int) for name in ("beat", "began", "point", "leapt", "calm", "done")]
    + [("heading", float), ("look", complex), ("site", float, 5), ("style", float, (2, 2))]
)
DIALS = 4  # numbers from about -1 to 1 that tell a variant from the plain one, whose are zero
FALLEN = 100.0  # the cost of a fault that ends the shot; others cost about 1

HORIZON, KEPT = 52, 32  # steps that are tried, and of those how many are kept
STANDING_TIME, FALLING_TIME, MOVE_TIME = 4.0, 9.0, 9.0  # if the beat does not say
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
        if not where.any():
            return
        self.costs += np.where(where, np.fmin(costs, 10 * FALLEN), 0)  # NaN costs that much too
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
