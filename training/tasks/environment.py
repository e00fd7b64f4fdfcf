"""A batch of creatures at one task, behind two methods: `reset` and `step`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.ground import Ground
from ...solver.mechanics.posing import Array
from ...solver.runtime import WIDTH, Batch, Storage, advance, announcing_compilation, constants
from ...solver.runtime.probes import SKIN_GIVE
from ...solver.runtime.recording import Listener
from ...solver.runtime.stepper import Stepper
from ...solver.runtime.storage import Column, Tables
from ...solver.units import DEFAULT_FRICTION, STEP, SUBSTEPS
from ..control.actions import ActionMap
from ..control.controller import Controller
from ..planners.planned_motion import PlannedMotion
from .catalogue import STARTS, ground_of, orders_of, starts_of
from .fitting import controller_for
from .frame_tables import frame_tables
from .kernels.layout import GroundChoice, OrderChoice, Survey, SurveyHeight, TaskBatch
from .kernels.restart import FRICTION_SPREAD, GRAVITY_SPREAD
from .kernels.step import after_physics, before_physics
from .sense_names import mirror_of, sense_rows
from .start_sampler import StartSampler
from .stride_frames import stride_tables
from .stroke_tables import stroke_tables
from .symmetry import find_symmetry
from .tables import body_tables, planner_tables, term_tables
from .task import Order, Purpose, Task
from .task_file import checked
from .terms import Context, Grounds
from .wall_tables import wall_tables

RESTING_STEPS = 20  # that training goes on after a move is over, on average
SETTLING_STEPS = 8
SHOVE_MARGIN = 1.8  # over the test's: a policy is at its worst at the edges of what it has seen
_VERBS = {"height": "how to jump", "distance": "how to jump", "clip": "which clip to follow"}


@dataclass(frozen=True)
class Outcome:
    """Of one step, for each creature. Where an episode ended, `senses` are the first of the next."""

    senses: Array  # (count, senses)
    rewards: Array  # 0 to 1
    endings: Array  # 0, or 1 + an index into `Environment.endings`
    timed_out: Array  # a clock ended the episode; it could have gone on


@dataclass(frozen=True)
class Hints:
    """What an environment can tell a learner about itself."""

    samples: int  # that it usually takes
    exploration: float = 1.0  # scales the noise on actions
    foresight: float = 1.0  # scales how far ahead to look for reward
    has_rare_states: bool = False  # a few moments are unlike all the others
    fall_cost: float = 0.0  # beyond the reward that is lost


class Environment:
    """To *train*, worlds vary and shoves come. A *test* has seeds and courses of its own, and starts from standing.
    A *performance* is in the plain world, goes on whatever happens, and may be recorded.
    """

    def __init__(
        self,
        creature: Creature,
        task: Task,
        count: int,
        purpose: Purpose,
        seed: int = 0,
        threads: int = 1,
        controller: Controller | None = None,
        stepper: Stepper | None = None,
    ) -> None:
        """Given another environment's `stepper`, it drives the same bodies; see `take_over`."""
        self.creature, self.task, self.count = creature, checked(task), count
        self.orders, self.ground = orders_of(task)(creature, task), ground_of(task)(creature, task)
        if self.orders.needs_legs and not creature.legs:
            raise ThewError(f"a creature with no legs cannot learn {task.name}")
        self.controller = controller = controller or controller_for(creature, task)
        self.context = context = Context(creature, task, controller, purpose, seed)
        has_rare_states = task.crouched_start > 0 or task.strides or self.orders.has_rare_states
        self.hints = Hints(task.samples, task.exploration, task.foresight, has_rare_states, task.fall_cost)
        self.cost_names, self.episode_steps = tuple(task.costs), task.episode_steps
        is_alone = stepper is None
        self.stepper = stepper = stepper or Stepper(creature, count, threads, task.self_collision)
        if controller.strides or self.orders.soft_flanks:
            stepper.soften_flanks()
        if self.orders.lies_on_skin or (self.orders.performs_on_skin and purpose == "perform"):
            stepper.lie_on_skin()
        self.seconds_per_step = STEP * stepper.units.time
        self.endings = ("unstable", *(name for name in task.endings if name not in ("unstable", "time")), "time")
        self._by_the_clock = np.isin(("", *self.endings), ("time", "floored"))
        self.recorder: Listener | None = None
        self._world = 1.0, 1.0

        symmetry = find_symmetry(creature) if self.orders.symmetric else None
        action_map = ActionMap.of(creature, controller, task.control, self.ground.gripped)
        actions, *senses = [
            sense_rows(name, creature, action_map, symmetry, controller) for name in ("action", *task.senses)
        ]
        rows = [row for each in senses for row in each]
        self.sense_names, self.action_names = tuple(row.name for row in rows), tuple(row.name for row in actions)
        self.sense_mirror, self.action_mirror = (mirror_of(rows), mirror_of(actions)) if symmetry else (None, None)

        grounds = self.ground.table(context)
        stepper.scenery.stock(grounds.fields)
        if grounds.solids and is_alone:
            stepper.scenery.set_solids(grounds.solids)
        if grounds.box:
            stepper.lie_on_skin(SKIN_GIVE)
            stepper.scenery.set_boxes([grounds.box], stepper.everyone)
        self.storage = storage = Storage(TaskBatch, count, threads)
        storage.borrow(stepper.storage)
        self._share(body_tables(stepper, controller, action_map))
        self._share(stride_tables(controller.strides))
        self._share(stroke_tables(controller.stroke))
        self._share(term_tables(self.orders, [len(each) for each in senses], self.endings))
        self._share(planner_tables(stepper, context, self.orders, self.ground, **_conditions(task, purpose, seed)))
        orders = self.orders.table(context, context.rng(0))  # whatever the seed, so that a creature's own decides
        storage.share(TaskBatch.order_choices, constants(OrderChoice, len(orders.steps), **vars(orders)))
        self._set_grounds(grounds)
        self.survey([])
        self.follow(self.orders.motions(context))
        self._allocate()

        controller.install(stepper)
        self.seed_creatures(seed, stepper.everyone)
        # Neighbours are sheltered together, so that their whole group is spared the work of uneven ground.
        sheltered = (np.arange(count)[:, None] // 16 * 0.618034 % 1) < grounds.sheltered
        storage.write(TaskBatch.episode.sheltered, sheltered)
        if purpose == "test":
            storage.write(TaskBatch.episode.level, np.arange(count)[:, None] % self.levels * ~sheltered)
        storage.fill_spare_lanes()
        self._actions = np.zeros((len(actions), storage.groups, WIDTH), np.float32)
        self._given = storage.view(TaskBatch.actions.given)[:, :, 0]
        self._sensed = storage.view(TaskBatch.senses.value)[:, :, 0]
        with announcing_compilation("Compiling the tasks for this computer. It takes up to half a minute, once."):
            before_physics(storage.addresses, 0, 0)
            after_physics(storage.addresses, 0, 0, True)

    def seed_creatures(self, seed: int, creatures: Array) -> None:
        streams = self.context.rng(seed).integers(2**22, size=(len(creatures), 2))
        self.storage.write(TaskBatch.episode.seed, streams[:, :1], creatures)
        self.storage.write(TaskBatch.episode.draws, streams[:, 1:], creatures)

    def reset(self) -> Array:
        """Start everyone afresh, and return what they sense."""
        self.stepper.run(after_physics, self.storage, True)
        if self.context.purpose == "train":
            # Creatures that never fall would otherwise all start over together, and forget in between how to start.
            ages = np.arange(self.count)[:, None] * 0.618034 % 1 * self.episode_steps // 1
            self.storage.write(TaskBatch.episode.age, ages)
        if self._world != (1, 1):
            self._impose_world()
        if self.orders.settles and self.context.purpose == "perform":
            self.stepper.step(SETTLING_STEPS * SUBSTEPS)
            self.storage.write(Batch.whole.time, 0)
        return self.senses()

    def restart(self, mask: Array) -> None:
        """Start these creatures afresh. The kernel restarts whole groups, so the others are put back as they were."""
        groups = np.arange(self.count) // WIDTH
        touched = np.unique(groups[mask])
        bystanders = np.flatnonzero(np.isin(groups, touched) & ~mask)
        saved = self.storage.save(bystanders)
        for group in touched.tolist():
            after_physics(self.storage.addresses, group, group + 1, True)
        self.storage.restore(saved, bystanders)
        self.storage.fill_spare_lanes()

    def take_over(self, heading: float, speed: float = 0.0, clocks: Array | float = 0.0, site: ArrayLike = 0.0) -> None:
        """Begin an episode with the bodies as they are, facing `heading` radians; with a speed, in mid-stride."""
        bodies = [self.storage.array(name) for name in self.stepper.storage.state_tables]
        before = [each.copy() for each in bodies]
        self.reset()
        for table, rows in zip(bodies, before, strict=True):
            table[...] = rows
        self.controller.install(self.stepper)
        for column in (TaskBatch.order.heading, TaskBatch.reference.heading):
            self.storage.write(column, heading / (2 * np.pi) % 1)
        for column in (TaskBatch.order.speed, TaskBatch.order.sideways, TaskBatch.order.burst, TaskBatch.order.crouch):
            self.storage.write(column, 0)
        self.storage.write(TaskBatch.order.look, 0)
        self.storage.write(TaskBatch.order.site, np.broadcast_to(site, 3))
        if speed:
            self.storage.write(TaskBatch.reference.velocity, (speed, 0, 0))
            self.storage.write(TaskBatch.order.speed, speed)
            self.storage.write(TaskBatch.order.gait, -1)
            self.storage.write(TaskBatch.gait.stepping, 1)
            self.storage.write(TaskBatch.gait.clock, np.reshape(clocks, (-1, 1)))
        self.storage.write(TaskBatch.episode.steps_to_order, 1e9)
        self.storage.write(TaskBatch.episode.age, -1)  # so that the planner takes the coming step for the first
        self.storage.fill_spare_lanes()
        self.stepper.run(after_physics, self.storage, False)

    def step(self, actions: Array) -> Outcome:
        """`actions` is (count, actions), each about -1 to 1."""
        self._actions.reshape(len(self._actions), -1).T[: self.count] = actions
        senses = np.empty((len(self.sense_names), self.storage.groups, WIDTH), np.float32)
        self.stepper.run(self._step_span, self.storage, senses)
        endings = self.per_creature(TaskBatch.episode.ending).astype(int)
        rewards = self.per_creature(TaskBatch.episode.reward).copy()
        if len(ended := np.flatnonzero(endings)):
            starts = self.per_creature(TaskBatch.episode.scored_start)[ended].astype(int)
            self.starts.note(starts, endings[ended] < len(self.endings))
        if self._world != (1, 1):
            self._impose_world()  # on those who have just started afresh
        return Outcome(senses.reshape(len(senses), -1).T[: self.count], rewards, endings, self._by_the_clock[endings])

    def direct(self, order: Order) -> None:
        """Give everyone this order from now on, in place of the task's own. Another motion starts afresh."""
        for name, value in reversed(vars(order).items()):
            if value != getattr(Order, name) and name not in self.orders.directions:
                what = _VERBS.get(name, "how to travel")
                raise ThewError(f"a policy that learned to {self.task.name} cannot be told {what}")
        if motion := self.orders.motion_for(order):
            self.follow([motion])
            self.reset()
        if self.orders.directions:
            command, write = self.orders.command(self.context, order), self.storage.write
            write(TaskBatch.order.speed, command.speed)
            write(TaskBatch.order.sideways, command.sideways)
            write(TaskBatch.order.heading, command.turn)
            write(TaskBatch.order.gait, command.gait)
            for column in (TaskBatch.order.burst, TaskBatch.order.look, TaskBatch.order.crouch):
                write(column, 0)
            write(TaskBatch.order.weight, command.weight)
            write(TaskBatch.episode.steps_to_order, command.steps)
            self.storage.fill_spare_lanes()

    def set_ground(self, ground: Ground) -> None:
        """In place of the task's own, from now on."""
        self.stepper.scenery.set_ground(ground, self.stepper.everyone)
        self._set_grounds(Grounds(np.zeros((0, 3))))

    def survey(self, grids: Sequence[tuple[Array, float, complex]]) -> None:
        """Let everyone sense these heights as ground. Each square grid comes with its spacing and its first corner."""
        heights, spacings, corners = (list(each) for each in zip(*grids, strict=True)) if grids else ([], [], [])
        surveys = constants(
            Survey,
            len(grids),
            first=np.cumsum([0, *(each.size for each in heights[:-1])]),
            side=[len(each) for each in heights],
            per_spacing=np.reciprocal(spacings),
            x=np.real(corners),
            y=np.imag(corners),
        )
        rows = np.concatenate([[], *(each.ravel() for each in heights)])
        self._share(
            {TaskBatch.surveys: surveys, TaskBatch.survey_heights: constants(SurveyHeight, len(rows), height=rows)}
        )

    def set_world(self, gravity: float, friction: float) -> None:
        """Scale everyone's gravity and friction from now on."""
        if (gravity, friction) != self._world:
            self._world = gravity, friction
            self._impose_world()

    def get(self, setting: Column) -> Array:
        """One of `TaskBatch.settings`, which all creatures share."""
        return np.asarray(self.storage.view(setting)[0])

    def set(self, setting: Column, value: float) -> None:
        self.storage.view(setting)[0] = value

    def senses(self) -> Array:
        """Like an outcome's, it lies in memory sense by sense."""
        return np.asarray(self._sensed.swapaxes(0, 1).copy().reshape(len(self.sense_names), -1).T[: self.count])

    def mean_costs(self) -> Array:
        """Each of the task's costs in the last step, at its full weight."""
        return np.asarray(self.storage.view(TaskBatch.costs.value).mean((0, 2, 3)))

    def per_creature(self, column: Column) -> Array:
        return self.storage.view(column).reshape(-1)[: self.count]

    def _impose_world(self) -> None:
        """Each creature keeps one place in the spread, so that its world does not change in mid-episode."""
        spread = np.random.default_rng(0).uniform(-1, 1, (2, self.count, 1)) * self.get(TaskBatch.settings.variation)
        gravity, friction = self._world
        gravity *= self.controller.stroke.gravity if self.controller.stroke else 1
        self.storage.write(Batch.whole.gravity, (1 + GRAVITY_SPREAD * spread[0, ..., None]) * (0, 0, -gravity))
        self.storage.write(Batch.whole.friction, (DEFAULT_FRICTION + FRICTION_SPREAD * spread[1]) * friction)

    def _set_grounds(self, grounds: Grounds) -> None:
        self.levels = grounds.levels
        self.set(TaskBatch.settings.levels, grounds.levels)
        # Orders are fastest on the floor, so a creature that had to master it first might never meet a stair.
        self.set(TaskBatch.settings.lowest_level, float(grounds.sheltered > 0))
        columns = {name: each for name, each in vars(grounds).items() if name in GroundChoice.fields()}
        self.storage.share(TaskBatch.ground_choices, constants(GroundChoice, len(grounds.normal), **columns))

    def follow(self, motions: Sequence[PlannedMotion]) -> None:
        self.motions = motions = motions[:1] if self.context.purpose == "perform" else motions
        self.clip = motions[0].clip if motions else ""
        tables, sampled = frame_tables(self.creature, self.controller, motions)
        self.move_steps: int | None = None  # the most that a one-off move can take
        if self.orders.move_time:
            self.move_steps = round(self.orders.move_time / STEP)
        elif motions and not any(each.cycle for each in motions):
            self.move_steps = max(len(each.speeds) for each in sampled)
        shares = starts_of(self.task)
        names = [name for name in shares if STARTS[name].in_tests or self.context.purpose == "train"] or list(shares)
        terms = [(STARTS[name].table(self.context, sampled), shares[name]) for name in names]
        self.starts = StartSampler(terms, len(self.creature.axes))
        self._share(tables | self.starts.tables | wall_tables(self.creature, sampled))

    def _share(self, tables: Tables) -> None:
        for name, rows in tables.items():
            self.storage.share(name, rows)

    def _allocate(self) -> None:
        legs, coming = len(self.creature.legs), len(self.storage.array(TaskBatch.lookaheads))
        sizes = {
            TaskBatch.joint_references: len(self.creature.axes),
            TaskBatch.link_references: len(self.stepper.links.parents),
            TaskBatch.foot_references: legs,
            TaskBatch.coming_poses: coming,
            TaskBatch.coming_feet: coming * legs,
            TaskBatch.feet: legs,
            TaskBatch.blends: 4 * bool(self.controller.strides),
            TaskBatch.actions: len(self.action_names),
            TaskBatch.senses: len(self.sense_names),
            TaskBatch.costs: len(self.cost_names),
        }
        single = TaskBatch.episode, TaskBatch.order, TaskBatch.reference, TaskBatch.gait, TaskBatch.measured
        for name, size in (sizes | dict.fromkeys(single, 1)).items():
            self.storage.allocate(name, size)

    def _step_span(self, addresses: Array, first: int, end: int, senses: Array) -> None:
        self._given[first:end] = self._actions[:, first:end].swapaxes(0, 1)
        before_physics(addresses, first, end)
        if self.recorder and first == 0:
            self.recorder.note_step(SUBSTEPS)
        advance(addresses, first, end, SUBSTEPS, False)
        after_physics(addresses, first, end, False)
        senses[:, first:end] = self._sensed[first:end].swapaxes(0, 1)


def _conditions(task: Task, purpose: Purpose, seed: int) -> dict[str, float]:
    if purpose == "perform":
        return {"variation": 0.3 * (seed != 0), "episode_steps": 1e9, "never_restarts": 1}
    if purpose == "test":
        return {"variation": task.variation, "episode_steps": 1e9, "shove": task.shove * task.tested_with_shoves}
    return {
        "variation": task.variation,
        "episode_steps": task.episode_steps,
        "strictness": task.strictness,
        "resting_end": 1 / RESTING_STEPS,
        "shove": task.shove * (SHOVE_MARGIN if task.tested_with_shoves else 1),
    }
