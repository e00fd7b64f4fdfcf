"""A batch of creatures at one task, behind two methods: `reset` and `step`."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.ground import Ground
from ...solver.mechanics.posing import Array
from ...solver.runtime import WIDTH, Batch, Storage, advance, announcing_compilation
from ...solver.runtime.recording import Recorder
from ...solver.runtime.stepper import Stepper
from ...solver.runtime.storage import Column
from ...solver.units import DEFAULT_FRICTION, STEP, SUBSTEPS
from ..control.actions import Controls
from ..control.controller import Physique
from ..planners.gaits import gaits_for
from ..planners.leaps import leap
from ..planners.legs import foot_homes
from .arena import body_tables, choice_tables, rule_tables
from .courses import make_course
from .kernels.layout import Arena
from .kernels.restart import FRICTION_SPREAD, GRAVITY_SPREAD
from .kernels.turn import act, conclude
from .script import following, move_steps, script_tables
from .sense_names import mirror_of, sense_rows
from .staging import script_for
from .symmetry import find_symmetry
from .task import Purpose, Task
from .task_file import checked

TRAINING_LEVELS = (0.0, 0.25, 0.5, 0.7, 0.85, 1.0, 1.0, 1.1)
TEST_COURSES = 8
WALL_LEVELS = 6
RESTING_STEPS = 20  # that training goes on after a move is over, on average
SHOVE_MARGIN = 1.8  # over the test's: a policy is at its worst at the edges of what it has seen
LEAP_MARGIN = 0.02  # leg lengths; an order in metres may be rounded
_PURPOSES = ("train", "test", "perform")


@dataclass(frozen=True)
class Order:
    """Without a speed, the gait's usual one; without a gait, the one that suits the speed."""

    speed: float | None = None  # m/s
    gait: str | None = None
    heading: float = 0.0  # degrees to the left of where it first faced
    sideways: float = 0.0  # m/s to its left
    height: float | None = None  # m by which a jump raises the centre of mass
    distance: float | None = None  # m that a jump covers


@dataclass(frozen=True)
class Outcome:
    """Of one step, for each creature. Where an episode ended, `senses` are the first of the next."""

    senses: Array  # (count, senses)
    rewards: Array  # 0 to 1
    endings: Array  # 0, or 1 + an index into `Environment.endings`
    timed_out: Array  # a clock ended the episode; it could have gone on


class Environment:
    """To *train*, worlds vary and shoves come. A *test* has seeds and courses of its own, and starts from standing.
    A *performance* is in the plain world, goes on whatever happens, and may be recorded.
    """

    def __init__(
        self,
        creature: Creature,
        task: Task,
        physique: Physique,
        count: int,
        purpose: Purpose,
        seed: int = 0,
        threads: int = 1,
    ) -> None:
        self.creature, self.task, self.physique, self.count = creature, checked(task), physique, count
        self.stepper = stepper = Stepper(creature, count, threads, task.self_collision)
        self.seconds_per_step = STEP * stepper.units.time
        self.gaits = gaits_for(foot_homes(creature), task.gaits)
        self.endings = ("unstable", *(name for name in task.endings if name not in ("unstable", "time")), "time")
        self._by_the_clock = np.isin(("", *self.endings), ("time", "floored"))
        self.recorder: Recorder | None = None
        self._staggered = purpose == "train"
        self._world = 1.0, 1.0

        symmetry = None if task.orders == "clip" else find_symmetry(creature)  # a clip is not its own mirror image
        controls = Controls.of(creature, task, physique)
        actions, *senses = [sense_rows(name, creature, controls, symmetry) for name in ("action", *task.senses)]
        rows = [row for each in senses for row in each]
        self.sense_names, self.action_names = tuple(row.name for row in rows), tuple(row.name for row in actions)
        self.sense_mirror, self.action_mirror = (mirror_of(rows), mirror_of(actions)) if symmetry else (None, None)

        levels = self._lay_courses(purpose, seed)
        self.storage = storage = Storage(Arena, count, threads)
        storage.borrow(stepper.storage)
        tables = body_tables(stepper, physique, controls)
        tables |= choice_tables(creature, task, [len(each) for each in senses], self.endings)
        graded = levels or WALL_LEVELS * (task.wall > 0 and purpose == "train")
        conditions = _conditions(task, purpose, seed) | {"levels": levels, "graded": graded}
        tables |= rule_tables(stepper, physique, task, self.gaits, **conditions)
        for name, table in tables.items():
            storage.share(name, table)
        sizes = {Arena.feet: len(creature.legs), Arena.actions: len(actions), Arena.senses: len(rows)}
        sizes |= dict.fromkeys((Arena.pattern_angles, Arena.cue_angles), len(creature.axes))
        sizes |= {Arena.cue_centres: len(stepper.links.parents), Arena.costs: len(task.costs)}
        sizes |= dict.fromkeys((Arena.episode, Arena.order, Arena.guide, Arena.bearing, Arena.cue), 1)
        for name, size in sizes.items():
            storage.allocate(name, size)
        self.rules = tables[Arena.rules]
        self._set_script(*script_for(creature, task, physique, purpose, seed))

        physique.install(stepper)
        self.seed_creatures(seed, purpose, stepper.everyone)
        if purpose == "test":
            storage.write(Arena.episode.level, np.arange(count)[:, None] % TEST_COURSES)
        storage.fill_spare_lanes()
        self._actions = np.zeros((storage.groups, WIDTH, len(actions)), np.float32)
        self._given, self._sensed = (
            storage.view(Arena.actions.given)[:, :, 0],
            storage.view(Arena.senses.value)[:, :, 0],
        )
        with announcing_compilation("Compiling the tasks for this computer. It takes up to half a minute, once."):
            act(storage.addresses, 0, 0)
            conclude(storage.addresses, 0, 0, True)

    def seed_creatures(self, seed: int, purpose: Purpose, creatures: Array) -> None:
        streams = np.random.default_rng([seed, _PURPOSES.index(purpose)]).integers(2**22, size=(len(creatures), 2))
        self.storage.write(Arena.episode.seed, streams[:, :1], creatures)
        self.storage.write(Arena.episode.draws, streams[:, 1:], creatures)

    def reset(self) -> Array:
        """Start everyone afresh, and return what they sense."""
        self.stepper.run(conclude, self.storage, True)
        if self._staggered:
            # Creatures that never fall would otherwise all start over together, and forget in between how to start.
            self.storage.write(
                Arena.episode.age, np.arange(self.count)[:, None] * 0.618034 % 1 * self.task.episode_steps // 1
            )
        if self._world != (1, 1):
            self._impose_world()
        return self.senses()

    def step(self, actions: Array) -> Outcome:
        """`actions` is (count, actions), each about -1 to 1."""
        flat = self._actions.reshape(-1, self._actions.shape[2])
        flat[: self.count] = actions
        senses = np.empty((self.storage.groups, WIDTH, len(self.sense_names)), np.float32)
        self.stepper.run(self._step_span, self.storage, senses)
        endings = self.per_creature(Arena.episode.ending).astype(int)
        rewards = self.per_creature(Arena.episode.reward).copy()
        if self._world != (1, 1):
            self._impose_world()  # on those who have just started afresh
        return Outcome(senses.reshape(len(flat), -1)[: self.count], rewards, endings, self._by_the_clock[endings])

    def direct(self, order: Order) -> None:
        """Give everyone this order from now on, in place of the task's own. A jump starts afresh."""
        if self.task.orders == "leap" and order == Order(height=order.height, distance=order.distance):
            self._order_leap(order)
            return
        if order.height is not None or order.distance is not None:
            raise ThewError(f"a policy that learned to {self.task.name} cannot be told how to jump")
        if self.task.orders != "travel":
            raise ThewError(f"a policy that learned to {self.task.name} cannot be told how to travel")
        pace = float(self.rules["pace"][0]) * self.stepper.units.speed
        if order.gait is not None:
            index = self.gait_named(order.gait)
        else:
            index = int(np.argmin([abs(gait.speeds[1] * pace - (order.speed or 0)) for gait in self.gaits]))
        speed = self.gaits[index].speeds[1] * pace if order.speed is None else order.speed
        self.storage.write(Arena.order.speed, speed / self.stepper.units.speed)
        self.storage.write(Arena.order.sideways, order.sideways / self.stepper.units.speed)
        self.storage.write(Arena.order.heading, order.heading / 360)
        self.storage.write(Arena.order.gait, index)
        self.storage.write(Arena.episode.steps_to_order, 1e9)
        self.storage.fill_spare_lanes()

    def gait_names(self) -> list[str]:
        """Those that an order may name. "walk" and "run" are among them if they stand for a gait that it knows."""
        names = [gait.name for gait in self.gaits]
        for alias in ("walk", "run"):
            with suppress(ThewError):
                names += [alias] * (alias not in names and self.gait_named(alias) is not None)
        return names

    def usual_speed(self, gait: str | None = None) -> float:
        """In m/s; without a gait, of its slowest."""
        index = self.gait_named(gait) if gait else int(np.argmin([each.speeds[1] for each in self.gaits]))
        return self.gaits[index].speeds[1] * float(self.rules["pace"][0]) * self.stepper.units.speed

    def set_ground(self, ground: Ground) -> None:
        self.stepper.scenery.set_ground(ground, self.stepper.everyone)
        self.storage.borrow(self.stepper.storage)  # the tables of heights may have moved

    def set_world(self, gravity: float, friction: float) -> None:
        """Scale everyone's gravity and friction from now on."""
        if (gravity, friction) != self._world:
            self._world = gravity, friction
            self._impose_world()

    def _impose_world(self) -> None:
        """Each creature keeps one place in the spread, so that its world does not change in mid-episode."""
        spread = np.random.default_rng(0).uniform(-1, 1, (2, self.count, 1)) * float(self.rules["variation"][0])
        gravity, friction = self._world
        self.storage.write(Batch.whole.gravity, (1 + GRAVITY_SPREAD * spread[0, ..., None]) * (0, 0, -gravity))
        self.storage.write(Batch.whole.friction, (DEFAULT_FRICTION + FRICTION_SPREAD * spread[1]) * friction)

    def _set_script(self, frames: Array, starts: Array) -> None:
        self.rules["script_width"] = frames.shape[1]
        self.move_steps = move_steps(self.task, frames)  # None unless it is a one-off move
        for name, table in script_tables(frames, starts).items():
            self.storage.share(name, table)

    def _order_leap(self, order: Order) -> None:
        task, length = self.task, self.stepper.units.length
        height = task.usual_height if order.height is None else order.height / length
        distance = task.distances[0] if order.distance is None else order.distance / length
        for what, value, (least, most) in (("height", height, task.heights), ("distance", distance, task.distances)):
            if not least - LEAP_MARGIN <= value <= most + LEAP_MARGIN:
                raise ThewError(
                    f"it learned to jump a {what} of {least * length:.2f} to {most * length:.2f} m, "
                    f"not {value * length:g}; a task file can set other {what}s"
                )
        self._set_script(*following(self.creature, self.physique, [leap(self.creature, height, distance)], False))
        self.reset()

    def gait_named(self, name: str) -> int:
        names = [gait.name for gait in self.gaits]
        wanted = name if name in names else gaits_for(foot_homes(self.creature), [name])[0].name
        if wanted not in names:
            raise ThewError(f"this policy has not learned to {wanted}; it knows {', '.join(names)}")
        return names.index(wanted)

    def senses(self) -> Array:
        return self.storage.read(Arena.senses.value)

    def mean_costs(self) -> Array:
        """Each of the task's costs in the last step, at its full weight."""
        return np.asarray(self.storage.view(Arena.costs.value).mean((0, 2, 3)))

    def per_creature(self, column: Column) -> Array:
        return self.storage.view(column).reshape(-1)[: self.count]

    def _step_span(self, addresses: Array, first: int, end: int, senses: Array) -> None:
        self._given[first:end] = self._actions[first:end].transpose(0, 2, 1)
        act(addresses, first, end)
        if self.recorder and first == 0:
            self.recorder.note_step(SUBSTEPS)
        advance(addresses, first, end, SUBSTEPS, False)
        conclude(addresses, first, end, False)
        senses[first:end] = self._sensed[first:end].transpose(0, 2, 1)

    def _lay_courses(self, purpose: Purpose, seed: int) -> int:
        if not self.task.terrain:
            return 0
        difficulties = {"train": TRAINING_LEVELS, "test": (1.0,) * TEST_COURSES, "perform": (1.0,)}[purpose]
        first = (3 * seed + _PURPOSES.index(purpose)) * 100
        length = self.stepper.units.length
        self.stepper.scenery.stock([make_course(first + i, each, length) for i, each in enumerate(difficulties)])
        return len(difficulties)


def _conditions(task: Task, purpose: Purpose, seed: int) -> dict[str, float]:
    if purpose == "train":
        return {
            "flying_start": 0.0 if task.wall else 0.6,
            "resting_end": 1 / RESTING_STEPS,
            "shove": task.shove * (SHOVE_MARGIN if task.tested_with_shoves else 1),
        }
    if purpose == "test":
        return {
            "shove": task.shove * task.tested_with_shoves,
            "crouched_start": task.crouched_start > 0,
            "episode_steps": 1e9,
        }
    return {"shove": 0, "crouched_start": 0, "variation": 0.3 * (seed != 0), "episode_steps": 1e9, "directed": 1}
