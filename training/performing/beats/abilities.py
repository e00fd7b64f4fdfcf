"""What a repertoire can be asked for. Speeds and times are in the solver's units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ....solver.body.creature import Creature
from ....solver.errors import ThewError, matching
from ....solver.units import Units
from ...control.controller import Controller
from ...planners.gaits import LEAP
from ...planners.strokes.stroke import SWIMS, Stroke
from ...runs.repertoire import Repertoire
from ...tasks.catalogue import orders_of
from ...tasks.fitting import controller_for
from ...tasks.skills.repertoire import MOVES, REPERTOIRE
from ...tasks.skills.stroking import FLY, SLITHER, SWIM
from ...tasks.task import Task
from ...tasks.terms import Context
from ..shot import GAITS
from .script import FALL, GETUP, HOVER, JUMP, POSE, STAND, Beat, plain

TRAVEL = ""  # among the names of the moves
HOPELESS = 0.95  # of a test's tries, that fail. A shot tries hundreds, so one success in sixteen will do
CREEPING = 0.12  # the slowest that its first gait goes


def task_for(beats: Sequence[Beat]) -> tuple[Task, list[str]]:
    """A repertoire with the moves that these beats need; and the other things that they name, which must be actions.

    A shot that only swims, slithers or flies needs that skill instead.
    """
    named = {plain(beat.do) for beat in beats}
    for task in (SWIM, SLITHER, FLY):
        if task.name in named and (task.name not in MOVES or named <= {task.name, STAND, HOVER}):
            return task, []
    words = [plain(beat.do) for beat in beats if not beat.leaps]
    words += [GETUP, *[FLY.name] * (HOVER in named)]
    usual = STAND, FALL, POSE, HOVER, *GAITS[1:], *MOVES
    actions = dict.fromkeys(beat.do.strip() for beat in beats if plain(beat.do) not in usual)
    return replace(REPERTOIRE, moves=tuple(name for name in MOVES if name in words)), list(actions)


@dataclass(frozen=True)
class Pace:
    gait: int  # an index into the controller's
    slowest: float
    usual: float
    fastest: float


@dataclass(frozen=True)
class Abilities:
    context: Context
    moves: dict[str, Task]
    stroke: Stroke | None  # of its flight, or of a creature that has no gaits
    unlearned: frozenset[str] = frozenset()  # of its gaits and moves, those that have not passed their tests yet

    @classmethod
    def of(cls, repertoire: Repertoire) -> "Abilities":
        travel, moves = repertoire.travel, repertoire.moves
        failures = travel.failures | {name: max(each.failures.values(), default=0) for name, each in moves.items()}
        unlearned = frozenset(name for name, share in failures.items() if share > HOPELESS)
        tasks = {name: each.task for name, each in moves.items()}
        stroke = moves.get(FLY.name, travel).controller.stroke
        return cls._checked(travel.creature, travel.task, travel.controller, tasks, stroke, unlearned)

    @classmethod
    def foreseen(cls, creature: Creature, task: Task) -> "Abilities":
        """Those that it would have after training."""
        moves = {each.clip or each.name: each for each in orders_of(task)(creature, task).moves().values()}
        stroking = moves.get(FLY.name, task)
        stroke = orders_of(stroking)(creature, stroking).stroke()
        return cls._checked(creature, task, controller_for(creature, task), moves, stroke, frozenset())

    @classmethod
    def _checked(
        cls,
        creature: Creature,
        task: Task,
        controller: Controller,
        moves: dict[str, Task],
        stroke: Stroke | None,
        unlearned: frozenset[str],
    ) -> "Abilities":
        if not ("speed" in orders_of(task).directions and task.turning and task.halting):
            raise ThewError(f"a policy that learned to {task.name} cannot start, stop and turn; train a repertoire")
        return cls(Context(creature, task, controller, "perform", 0), moves, stroke, unlearned)

    @cached_property
    def units(self) -> Units:
        return Units.of(self.context.creature)

    @property
    def walks(self) -> bool:
        return not self.context.controller.stroke

    @property
    def stroke_skill(self) -> str:
        """The network that performs its stroke."""
        return FLY.name if self.walks else TRAVEL

    @cached_property
    def cruises(self) -> list[str]:
        """The beats that its stroke performs."""
        if not self.stroke:
            return []
        return [SWIM.name if self.stroke.name in SWIMS else self.stroke.name, HOVER, *[STAND] * (not self.walks)]

    @cached_property
    def gaits(self) -> list[str]:
        return [name for name in self.context.usual_speeds() if name != LEAP and self.walks]

    def meaning(self, beat: Beat) -> str:
        """What the beat does, as it is spelled here. A leap is a jump over, on to or off something."""
        if not self.walks:
            return matching("beat", plain(beat.do), self.cruises)
        own = list(dict.fromkeys([STAND, FALL, POSE, *self.gaits, *self.moves, *self.cruises]))
        others = [name for name in (*GAITS[1:], *MOVES) if name not in own]
        typed = beat.do if beat.do in own else plain(beat.do)
        clips = [
            name for name in self.moves if name not in MOVES and typed and typed in plain(name)
        ]  # importers add prefixes
        name = (
            typed if typed in own + others else clips[0] if len(clips) == 1 else matching("beat", beat.do, own + others)
        )
        if beat.leaps:
            return LEAP
        if name in others:
            how = "tick it under Moves, or list it in a task file's `moves`" if name in MOVES else ""
            how += "; `over` or `to` makes it a running jump" * (name == JUMP)
            raise ThewError(f"it has not learned to {name}; {how or 'its gaits are ' + ', '.join(self.gaits)}")
        if name in self.moves:
            self._require_learned(name)
        return name

    def pace(self, name: str) -> Pace:
        context, gaits = self.context, self.context.controller.gaits
        if name == LEAP and LEAP not in context.usual_speeds():
            raise ThewError("it has not learned to leap; a repertoire teaches that to two legs or four")
        gait = gaits[index := context.gait_named(name)]
        self._require_learned(gait.name)
        slowest, usual, fastest = (each * context.pace for each in gait.speeds)
        if name == "run":  # whichever gait suits the speed
            slowest = min(slowest, gaits[0].speeds[2] * context.pace)
        return Pace(index, min(slowest, CREEPING) if index == 0 else slowest, usual, fastest)

    def _require_learned(self, name: str) -> None:
        if name in self.unlearned:
            raise ThewError(f'it has not mastered "{name}" yet; resume its training')
