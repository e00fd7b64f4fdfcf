"""Playing a policy in the solver, and keeping the result as a take."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from ...solver.errors import ThewError
from ...solver.runtime.recording import Recorder
from ...solver.runtime.stepper import Stepper
from ...solver.take import Take
from ..runs.policy import Policy
from ..tasks.environment import Environment
from ..tasks.task import Order, Purpose

DEFAULT_SECONDS = 10.0
FEWEST_BEATS = 18  # of a flier's wings: it takes half of them to get up to speed
REST_SECONDS = 1.5  # that a take goes on after a one-off move
LONGEST_SECONDS = 600.0


@dataclass(frozen=True)
class Performance:
    take: Take
    fall: tuple[float, str] | None  # when and how; the take goes on after it
    unlearned: tuple[str, ...] = ()  # what it was asked for and never trained on


def environment_for(
    policy: Policy, count: int, purpose: Purpose, seed: int = 0, threads: int = 1, stepper: Stepper | None = None
) -> Environment:
    environment = Environment(policy.creature, policy.task, count, purpose, seed, threads, policy.controller, stepper)
    if (environment.sense_names, environment.action_names) != (policy.sense_names, policy.action_names):
        raise ThewError("the policy's senses and actions are not those of its own task and creature")
    return environment


def play(
    policy: Policy,
    seconds: float | None = None,
    seed: int = 0,
    order: Order | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Performance:
    """Unaided, from the stance or wherever its task starts. Seed 0 starts there exactly; others give other takes."""
    if seconds is not None and not 0 < seconds <= LONGEST_SECONDS:
        raise ThewError(f"a take lasts more than 0 and at most {LONGEST_SECONDS:g} seconds, not {seconds:g}")
    environment = environment_for(policy, 1, "perform", seed)
    environment.reset()
    if order:
        environment.direct(order)
    senses = environment.senses()
    if seconds is None:
        move = environment.move_steps
        seconds = DEFAULT_SECONDS if move is None else move * environment.seconds_per_step + REST_SECONDS
        if (stroke := policy.controller.stroke) and stroke.name == "fly":
            seconds = max(seconds, FEWEST_BEATS / stroke.frequency * policy.creature.time_scale)
    recorder = environment.recorder = Recorder(environment.stepper)
    actor, fall = policy.actor(), None
    for step in range(1, math.ceil(seconds / environment.seconds_per_step) + 1):
        outcome = environment.step(actor.act(senses))
        senses = outcome.senses
        progress(min(step * environment.seconds_per_step / seconds, 1))
        if outcome.endings[0] and not fall:
            fall = step * environment.seconds_per_step, environment.endings[outcome.endings[0] - 1]
    take = recorder.take(policy.task.name, environment.clip)
    take = replace(take, one_off=environment.move_steps is not None, fall=fall)
    return Performance(take, fall, tuple(environment.orders.unlearned(environment.context, order)) if order else ())
