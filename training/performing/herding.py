"""Performing a herd in one batch.

Creatures of one shape move alike whatever their size, and only their clocks differ. So every member is the policy's own
creature, and one that is larger than the smallest sits out a step now and then.
"""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array, pose_bodies
from ...solver.runtime import WIDTH, Batch, advance
from ...solver.runtime.stepper import Stepper
from ...solver.take import SUBSTEPS_PER_FRAME, Take
from ...solver.units import DT, STEP, SUBSTEPS
from ..runs.policy import Policy
from ..tasks.environment import Environment
from ..tasks.kernels.layout import TaskBatch
from ..tasks.task import Order
from .avoidance import Footprint, Walkers
from .drover import Drover
from .herd import Herd
from .performer import RETAKE_VARIATION
from .playback import environment_for

STEPS_TO_THINK = 3  # between two orders, which go to each half of the herd in turn
STEPS_TO_REMEMBER = 48  # between two moments that it can go back to
BACKING = 0.7  # of the fastest that it has learned to go backwards
MOST_RETRIES, MOST_OWN_RETRIES = 30, 5  # after a fall: for the whole herd, and for one member


def perform_herd(policy: Policy, herd: Herd, progress: Callable[[float], None] = lambda share: None) -> list[Take]:
    """Each take is in its member's own creature space, and at the creature's size. Only its time is the member's."""
    herd.check()
    return _Performance(policy, herd).takes(progress)


@dataclass(frozen=True)
class _Moment:
    ticks: int
    tables: list[Array]
    memory: Array
    drover: Drover


class _Performance:
    def __init__(self, policy: Policy, herd: Herd) -> None:
        self._herd, self._rates, count = herd, np.sqrt(herd.sizes), len(herd.sizes)
        self._environment = environment = environment_for(policy, count, "perform", 1 + herd.orders.seed)
        self._actor, self._units = policy.actor(count), environment.stepper.units
        self._tables = [environment.storage.array(name) for name in environment.storage.state_tables]
        order = Order(herd.orders.speed, herd.orders.gait or None)
        _require_skill(environment, order, steered=count > 1 or len(herd.route) > 0)
        command = environment.orders.command(environment.context, order)
        self._speed, self._gait = float(command.speed), int(command.gait)  # type: ignore[arg-type]
        environment.reset()
        environment.direct(replace(order, speed=0))
        self._end = herd.orders.seconds / self._units.time
        backing = BACKING * policy.task.sideways
        walkers = Walkers(Footprint.of(policy.creature), policy.controller.tuning, backing, herd.sizes, *self._seen())
        self._drover = Drover(walkers, herd.route / self._units.length, self._speed, self._end)

    def takes(self, progress: Callable[[float], None]) -> list[Take]:
        """When a member falls, all go back a little, and its muscles are varied, as for another take."""
        environment, tick = self._environment, STEP * self._rates.min()
        environment.recorder = samples = _Samples(environment.stepper)
        chance, failures = np.random.default_rng(self._herd.orders.seed), np.zeros(len(self._rates), int)
        moments, falls, ticks = list[_Moment](), dict[int, tuple[float, str]](), 0
        while (self._steps_by(ticks) * STEP * self._rates).min() < self._end:
            if ticks == len(moments) * STEPS_TO_REMEMBER:
                moments.append(_Moment(ticks, deepcopy(self._tables), self._actor.state, deepcopy(self._drover)))
                progress(ticks * tick / self._end)
            if ticks % STEPS_TO_THINK == 0:
                self._steer(np.arange(ticks // STEPS_TO_THINK % 2, len(self._rates), 2), ticks * tick)
            endings = self._step(self._steps_by(ticks + 1) > self._steps_by(ticks))
            ticks += 1
            fallen = [each for each in np.flatnonzero(endings).tolist() if each not in falls]
            if fallen and failures.sum() < MOST_RETRIES and failures[fallen].min() < MOST_OWN_RETRIES:
                failures[fallen] += 1
                # A fall begins well before it shows. The more often it comes, the further back its cause.
                del moments[max(round(ticks / STEPS_TO_REMEMBER + 0.4) - failures[fallen].max(), 1) :]
                ticks = self._go_back(moments[-1])
                samples.rewind(ticks)
                moments.pop()
                strengths = 1 + RETAKE_VARIATION * chance.uniform(
                    -1, 1, (len(fallen), len(environment.creature.muscles))
                )
                environment.storage.write(Batch.muscles.strength, strengths, np.array(fallen))
            else:
                falls |= {
                    each: (ticks * tick * self._units.time, environment.endings[endings[each] - 1]) for each in fallen
                }
        stepped = np.diff([self._steps_by(each) for each in range(ticks + 1)], axis=0) > 0
        takes = samples.takes(stepped, self._rates, self._herd.orders.seconds)
        return [replace(take, task=environment.task.name, fall=falls.get(index)) for index, take in enumerate(takes)]

    def _steps_by(self, ticks: int) -> Array:
        """How many each has taken, when the smallest has taken so many."""
        return np.round(ticks * self._rates.min() / self._rates).astype(int)

    def _step(self, going: Array) -> Array:
        """Returns how each has fallen, or zero."""
        environment, memory = self._environment, self._actor.state
        groups, lanes = np.divmod(np.flatnonzero(~going), WIDTH)
        before = [table[groups, ..., lanes] for table in self._tables]
        endings = environment.step(self._actor.act(environment.senses())).endings
        for table, rows in zip(self._tables, before, strict=True):
            table[groups, ..., lanes] = rows
        self._actor.state = np.where(going[:, None], self._actor.state, memory)
        return endings * going * (endings < len(environment.endings))

    def _go_back(self, moment: _Moment) -> int:
        for table, rows in zip(self._tables, moment.tables, strict=True):
            table[...] = rows
        self._actor.state, self._drover = moment.memory, moment.drover
        return moment.ticks

    def _seen(self) -> tuple[Array, Array, Array]:
        """Everyone's place, heading and speed."""
        read, herd = self._environment.storage.read, self._herd
        centres = self._environment.stepper.centres()[:, :2] @ [1, 1j] * self._units.length
        return (
            herd.placed(slice(None), centres) / self._units.length,
            herd.facings + math.tau * read(TaskBatch.reference.heading)[:, 0],
            read(TaskBatch.reference.velocity)[:, 0, 0] * self._rates,
        )

    def _steer(self, members: Array, now: float) -> None:
        storage, walkers = self._environment.storage, self._drover.walkers
        walkers.places, walkers.headings, walkers.speeds = self._seen()
        self._drover.drive(members, now, storage.read(TaskBatch.gait.clock)[:, 0])
        storage.write(TaskBatch.order.speed, (walkers.ordered_speeds / self._rates)[:, None])
        storage.write(
            TaskBatch.order.heading, ((walkers.ordered_headings - self._herd.facings) / math.tau % 1)[:, None]
        )
        # As a directed creature does, it drops to its first gait as it slows.
        storage.write(TaskBatch.order.gait, (self._gait * (walkers.ordered_speeds > 0.5 * self._speed))[:, None])
        storage.fill_spare_lanes()


def _require_skill(environment: Environment, order: Order, steered: bool) -> None:
    orders, context = environment.orders, environment.context
    if "speed" not in orders.directions:
        raise ThewError(f"a run that learned to {environment.task.name} takes no orders to travel; train it to steer")
    if (order.speed or 0) < 0:
        raise ThewError("a herd cannot go backwards")
    asked = [order, Order(speed=0, heading=90)][: 1 + steered]
    if unlearned := [why for each in asked for why in orders.unlearned(context, each)]:
        raise ThewError(f"this run cannot lead the herd: {unlearned[0]}")


class _Samples:
    """Everyone's poses at a take's rate. Each step is first run in pieces and undone, so that it stays the same."""

    def __init__(self, stepper: Stepper) -> None:
        self._stepper = stepper
        self._frames = [self._frame()]

    def note_step(self, substeps: int) -> None:
        storage = self._stepper.storage
        tables = [storage.array(name) for name in storage.state_tables]
        before = [table.copy() for table in tables]
        for _ in range(substeps // SUBSTEPS_PER_FRAME):
            advance(storage.addresses, 0, storage.groups, SUBSTEPS_PER_FRAME, False)
            self._frames.append(self._frame())
        for table, rows in zip(tables, before, strict=True):
            table[...] = rows

    def rewind(self, steps: int) -> None:
        del self._frames[1 + steps * SUBSTEPS // SUBSTEPS_PER_FRAME :]

    def takes(self, stepped: Array, clock_rates: Array, seconds: float) -> list[Take]:
        """`stepped` is (steps, members): whether each step counted for each."""
        creature, units, of_body = self._stepper.creature, self._stepper.units, self._stepper.links.of_body
        roots, turns, activations, forces = (np.stack(column, 1) for column in zip(*self._frames, strict=True))
        counted, takes = stepped.repeat(SUBSTEPS // SUBSTEPS_PER_FRAME, 0), []
        for member, rate in enumerate(clock_rates):
            rows = np.flatnonzero(np.r_[True, counted[:, member]])
            time = np.arange(len(rows)) * SUBSTEPS_PER_FRAME * DT * units.time * rate
            kept = slice(np.searchsorted(time, seconds) + 1)
            own = member, rows[kept]
            rotations = turns[own][:, of_body]
            positions = pose_bodies(creature, roots[own] * units.length, rotations).positions
            contacts = np.linalg.norm(forces[own], axis=-1) * units.force
            takes.append(Take(creature, time[kept], positions, rotations, activations[own], contacts, one_off=False))
        return takes

    def _frame(self) -> tuple[Array, ...]:
        columns = Batch.link_states.rotation, Batch.muscles.activation, Batch.bodies.ground_force
        return self._stepper.root_positions(), *map(self._stepper.storage.read, columns)
