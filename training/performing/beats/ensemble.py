"""Many variants of one creature, side by side. All of a repertoire's skills drive the same bodies, in turn."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ....solver.ground import Plane
from ....solver.mechanics import rotations
from ....solver.mechanics.posing import Array
from ....solver.runtime import Batch
from ....solver.runtime.recording import Recorder
from ....solver.runtime.storage import Column
from ....solver.units import STEP
from ...planners.planned_motion import PlannedMotion
from ...runs.repertoire import Repertoire
from ...tasks.environment import Environment, Outcome
from ...tasks.kernels.layout import TaskBatch
from ..director import Director
from ..grounds import ground_for
from ..piloting import fluid_for
from ..playback import environment_for
from ..shot import Shot
from .abilities import TRAVEL
from .acting import Acting
from .surveying import Surveyor
from .taking_over import take_over

VARIANTS = 32


@dataclass(frozen=True)
class Moment:
    """The state of one variant between two steps."""

    step: int
    skill: str
    tables: list[Array]
    memory: Array  # the network's


class Ensemble:
    def __init__(self, repertoire: Repertoire, shot: Shot, moves: set[str]) -> None:
        self.shot, self.step, self.skill = shot, 0, TRAVEL
        self.vigour: Array | float = 1.0  # scales the muscles' strength, for the coming step only
        cue, creature = shot.cues[0], repertoire.travel.creature
        travel = environment_for(repertoire.travel, VARIANTS, "perform", int(cue["seed"]))
        self.stepper, policies = travel.stepper, {name: repertoire.moves[name] for name in sorted(moves)}
        self.stepper.lie_on_skin()
        self._environments = {
            name: environment_for(policy, VARIANTS, "perform", stepper=self.stepper)
            for name, policy in policies.items()
        } | {TRAVEL: travel}
        self._actors = {name: each.actor(VARIANTS) for name, each in (policies | {TRAVEL: repertoire.travel}).items()}
        place = (np.eye(4) if shot.start is None else shot.start[0]) @ [*creature.bodies[0].pivot, 1]
        ground = ground_for(shot, cue, Plane(), place, creature.length_scale)
        self.stepper.scenery.set_solids(shot.solids)
        for environment in self._environments.values():
            environment.set_ground(ground)
        self._fluids = {
            name: fluid_for(stroke.medium(creature)[0] if (stroke := each.controller.stroke) else None, shot.fluid)
            for name, each in self._environments.items()
        }
        travel.controller.install(self.stepper)
        self._lay_medium()
        travel.reset()
        take_over(travel, shot)
        self.resume(self.moment())
        strength, self._directors = self.read(Batch.muscles.strength)[0], {}
        self._strengths = {
            name: strength * each.controller.gains(creature) for name, each in self._environments.items()
        }
        for name, environment in self._environments.items():  # a director notes the drives that it finds
            environment.controller.install(self.stepper)
            self._directors[name] = Director(self.stepper, environment, shot.groups, 0.0)
        self._lay_medium()
        self.recorder = Recorder(self.stepper)
        self.surveyor = Surveyor(shot.solids, self.stepper.units, creature.height)
        self.direct(shot)

    def direct(self, shot: Shot) -> None:
        self.shot = shot
        self._acting = Acting(self._environments[TRAVEL], shot) if shot.script and shot.script.keys else None

    @property
    def environment(self) -> Environment:
        return self._environments[self.skill]

    @property
    def time(self) -> float:
        return self.step * STEP

    def read(self, column: Column) -> Array:
        return self.environment.storage.read(column)

    def one(self, column: Column) -> Array:
        """Of a table with one row."""
        return self.read(column)[:, 0]

    def write(self, column: Column, values: Array | float) -> None:
        """To a table with one row."""
        self.environment.storage.write(column, np.asarray(values)[:, None] if np.ndim(values) else values)

    def places(self) -> Array:
        return np.asarray(self.stepper.centres()[:, :2] @ (1, 1j))

    def levels(self) -> Array:
        """Of the ground that each stands on."""
        return np.asarray(self.one(Batch.whole.centre)[:, 2] - self.one(TaskBatch.measured.height))

    def headings(self) -> Array:
        """Radians: where each is steered to face by now."""
        return self.one(TaskBatch.reference.heading) * 2 * np.pi

    def moment(self) -> Moment:
        """The first variant's."""
        storage = self.environment.storage
        tables = [storage.array(name)[:1, ..., :1].copy() for name in storage.state_tables]
        return Moment(self.step, self.skill, tables, self._actors[self.skill].state[:1])

    def resume(self, moment: Moment) -> None:
        """Every variant becomes that one."""
        self.step, self.skill = moment.step, moment.skill
        storage = self.environment.storage
        for name, table in zip(storage.state_tables, moment.tables, strict=True):
            storage.array(name)[...] = table
        self._actors[self.skill].state = moment.memory.repeat(VARIANTS, 0)
        self._lay_medium()

    def _lay_medium(self) -> None:
        """Each skill has the air that it learned in, and its limbs collide if they did then."""
        self.stepper.scenery.set_fluid(self._fluids[self.skill])
        self.stepper.let_limbs_pass(self.stepper.self_collision and not self.environment.task.self_collision)

    def follow(self, skill: str, motion: PlannedMotion) -> None:
        if (environment := self._environments[skill]).motions[0] is not motion:
            environment.follow([motion])

    def hand_to(self, skill: str, heading: float | None = None, site: ArrayLike = 0.0) -> None:
        """It goes on from the pose and the motion that it has, by default facing the way that its trunk does."""
        if skill != self.skill:
            ahead = rotations.rotate(self.one(TaskBatch.reference.heading_frame), self.one(TaskBatch.measured.facing))
            self._survey(self._environments[skill])  # it may be on ground that this one has never seen
            self.skill, heading = skill, float(np.arctan2(ahead[0, 1], ahead[0, 0])) if heading is None else heading
            self.environment.take_over(heading, site=site)
            self._actors[skill].state = np.zeros_like(self._actors[skill].state)
            self.resume(self.moment())

    def act(self) -> Array:
        return self._actors[self.skill].act(self.environment.senses())

    def advance(self, actions: Array, tone: Array | float, recorded: bool) -> Outcome:
        """`tone` scales what its muscles do of themselves."""
        environment, cues = self.environment, self.shot.cues
        cue = cues[min(int(self.step * environment.seconds_per_step * self.shot.rate), len(cues) - 1)]
        self._directors[self.skill].set_body_and_world(cue, self._strengths[self.skill] * self.vigour, tone)
        self.vigour = 1.0
        if self._acting and self.skill == TRAVEL:
            self._acting.aim(environment, self.step)
        self._survey(environment)
        environment.recorder, self.step = self.recorder if recorded else None, self.step + 1
        return environment.step(actions)

    def heights_at(self, places: Array) -> Array:
        """Of the floor or the still solids, near the variants."""
        return self.surveyor.heights_at(places, *self._middle(self.environment))

    def _survey(self, environment: Environment) -> None:
        if self.shot.solids:
            self.surveyor.survey(environment, self.step, *self._middle(environment))

    def _middle(self, environment: Environment) -> tuple[complex, float]:
        """The median place and level of the variants."""
        places = self.stepper.centres()
        if not environment.controller.stroke:  # which passes over things, and may land on them
            places[:, 2] = self.levels()
        x, y, level = (each if math.isfinite(each) else 0.0 for each in np.sort(places, 0)[VARIANTS // 2].tolist())
        return complex(x, y), level
