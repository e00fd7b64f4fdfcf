"""Putting policies through all that a game needs. What none of them has learned, or does without falling, is left out.

Times are in the creature's own time scale, and speeds in the solver's units, unless they say otherwise.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array
from ...solver.runtime import Batch
from ...solver.runtime.recording import Recorder
from ...solver.take import Take
from ...solver.units import STEP, Units
from ..planners.gaits import LEAP
from ..runs.policy import Policy, load_policy
from ..runs.repertoire import load_moves
from ..tasks.skills.travelling import LEAP_STEPS, SIDEWAYS
from ..tasks.task import Order
from .drill_files import Drill, Drills
from .performer import Performer
from .playback import environment_for, play
from .shot import AHEAD, GAITS, Shot, home_body, plain_cues

SETTLING, IDLING, CRUISING, RESTING = 5, 30, 34, 14
TURNING = 45  # for a whole turn on the spot
CRAB_PACE = 0.85  # of the fastest that it learned, backwards and sideways
LEAST_PACE = 0.4  # of the ordered speed; slower, it has not done what was asked
WORST_TURN = 20  # degrees off
BLOW = 0.375  # that a hit lasts
HITS = (0.14, 0.11, 0.08, 0.06, 0.04)  # changes of speed; the hardest that it survives is kept
STUN, STUN_TIME = 0.85, 2.5  # the share of their strength that muscles lose at a hit, and the time to regain it
FATAL_HIT = 0.15
TRIES = 3  # seeds
STANDING = 0.8  # of the root's height in the stance

_SIDES = {"front": (-1, 0, 0), "back": (1, 0, 0), "left": (0, -1, 0), "right": (0, 1, 0)}  # that a hit comes from
_WAYS = {"back": -1 + 0j, "left": SIDEWAYS * 1j, "right": -SIDEWAYS * 1j}
_TURNS = {"left_90": 90, "right_90": -90, "left_180": 179, "right_180": -179}  # at 180 it could go either way
_EXPECTED = {
    "idle": "no run has learned to stand still",
    "walk": "no run has learned to walk",
    "jump": "no run has learned to jump from standing; a repertoire does if Jump is among its moves",
    "get_up": "no run has learned to get up",
}

Attempt = Callable[[int], tuple[Drill, Take]]  # of a seed; a ThewError says why it failed


def policies_of(run: Path) -> list[Policy]:
    """Its own, and those of the moves that it has learned so far."""
    return [load_policy(run), *load_moves(run).values()]


def perform_drills(
    policies: Sequence[Policy], seed: int = 0, progress: Callable[[float], None] = lambda share: None
) -> Drills:
    """Each drill goes to the first policy that can do it."""
    wanted = [each for policy in policies for each in _Performances(policy).listed()]
    drills, done = Drills(), set[str]()
    for count, (name, attempt) in enumerate(wanted):
        progress(count / len(wanted))
        if isinstance(attempt, str):
            drills.left_out.setdefault(name, attempt)
        for number in range(TRIES * (name not in done)) if callable(attempt) else ():
            try:
                drill, take = attempt(seed + number)  # type: ignore[operator]
            except ThewError as error:
                drills.left_out[name] = str(error)
            else:
                drills.done.append((drill, replace(take, replay={})))
                done.add(name)
                break
    drills.left_out = {name: why for name, why in (_EXPECTED | drills.left_out).items() if name not in done}
    return drills


class _Performances:
    def __init__(self, policy: Policy) -> None:
        self._policy, self._environment = policy, environment_for(policy, 1, "perform")
        self._units = Units.of(policy.creature)
        self._stands = not self._unlearned(Order(speed=0))

    def listed(self) -> Iterator[tuple[str, Attempt | str]]:
        """Each drill by name, or else why it cannot be tried."""
        environment, orders = self._environment, self._environment.orders
        if environment.ground.tilted:
            return
        if "speed" in orders.directions:
            yield from self._travels()
        elif orders.starts_lying:
            yield "get_up", partial(self._move, Drill("move", "get_up"))
        elif "height" in orders.directions:
            yield "jump", partial(self._move, Drill("jump", "jump"))
        elif environment.clip or environment.move_steps is not None:
            name = environment.clip or self._policy.task.name
            yield name, partial(self._move, Drill("move", name))
        elif orders.idles:
            yield "idle", self._idle
        if "speed" in orders.directions or orders.idles:
            yield "death", self._death

    def _travels(self) -> Iterator[tuple[str, Attempt | str]]:
        task, halting = self._policy.task, self._unlearned(Order(speed=0))
        gaits = [gait.name for gait in self._policy.controller.gaits if gait.name in GAITS]
        yield "idle", halting or self._idle
        for gait in gaits:
            yield gait, partial(self._gait, gait)
            yield from [(f"{gait}_stop", halting)] if halting else ()
            for way in _WAYS:
                why = f"it steps back and aside only at a {gaits[0]}" * (gait != gaits[0])
                why = why if task.sideways else "it never learned to step back or aside; the task steer teaches that"
                yield f"{gait}_{way}", why or partial(self._crab, gait, way)
        if LEAP in self._environment.context.usual_speeds():
            yield LEAP, self._leap
        for turn, degrees in _TURNS.items():
            yield f"turn_{turn}", self._unlearned(Order(0, None, degrees)) or partial(self._turn, turn)
        for side in _SIDES:
            yield f"hit_{side}", halting or partial(self._hit, side)

    def _idle(self, seed: int) -> tuple[Drill, Take]:
        return Drill("idle", "idle", self._seconds(SETTLING)), self._perform(self._cues(SETTLING + IDLING, seed))

    def _gait(self, gait: str, seed: int) -> tuple[Drill, Take]:
        speed = self._environment.context.usual_speeds()[gait]
        ramp, begins = speed / self._units.speed / self._policy.controller.tuning.acceleration, SETTLING * self._stands
        ends = begins + ramp + CRUISING
        cues = self._cues(ends + (ramp + RESTING) * self._stands, seed)
        going = slice(round(begins / STEP), round(ends / STEP))
        cues["speed"][going if self._stands else slice(None)], cues["gait"][going] = speed, GAITS.index(gait)
        take = self._perform(cues)
        self._require_pace(take, speed, ends)
        return Drill("gait", gait, self._seconds(begins), self._seconds(ends) if self._stands else None), take

    def _leap(self, seed: int) -> tuple[Drill, Take]:
        """Out of a run, and into it again."""
        environment, actor = environment_for(self._policy, 1, "perform", seed), self._policy.actor()
        environment.reset()
        recorder = environment.recorder = Recorder(environment.stepper)
        speed = environment.context.usual_speeds()[LEAP]
        for gait, steps in (("run", CRUISING / STEP / 2), (LEAP, np.mean(LEAP_STEPS)), ("run", RESTING / STEP)):
            environment.direct(Order(speed, gait))
            for _ in range(round(steps)):
                if ending := environment.step(actor.act(environment.senses())).endings[0]:
                    _require_no((0, environment.endings[ending - 1]))
        return Drill("leap", LEAP, self._seconds(CRUISING / 2)), recorder.take(self._policy.task.name)

    def _crab(self, gait: str, way: str, seed: int) -> tuple[Drill, Take]:
        velocity = _WAYS[way] * CRAB_PACE * self._policy.task.sideways * self._environment.context.pace
        velocity *= self._units.speed
        order = Order(velocity.real, gait, sideways=velocity.imag)
        take = _standing_up(play(self._policy, self._seconds(SETTLING + CRUISING), seed, order).take)
        self._require_pace(take, velocity, SETTLING + CRUISING)
        return Drill("crab", f"{gait}_{way}", self._seconds(SETTLING)), take

    def _turn(self, turn: str, seed: int) -> tuple[Drill, Take]:
        degrees = _TURNS[turn]
        cues = self._cues(SETTLING + TURNING * abs(degrees) / 360 + RESTING, seed)
        cues["heading"][round(SETTLING / STEP) :] = degrees
        take = self._perform(cues)
        turned = np.degrees(np.unwrap(np.angle(rotations.headings(take.rotations[:, 0]))))[-1]
        if abs(turned - degrees) > WORST_TURN:
            raise ThewError(f"it turns by {abs(turned):.0f} degrees")
        return Drill("turn", f"turn_{turn}", self._seconds(SETTLING)), take

    def _hit(self, side: str, seed: int) -> tuple[Drill, Take]:
        """To the head, which moves far for little momentum. For a moment it stuns all but the legs."""
        creature = self._policy.creature
        heads = np.array([body.role == "head" for body in creature.bodies])
        struck = creature.masses * (heads if heads.any() else np.arange(len(heads)) == 0)
        legs = {name for leg in creature.legs for name in leg.bodies}
        stunned = np.array([home_body(creature, muscle).name not in legs for muscle in creature.muscles])
        for change in HITS:
            environment, actor = environment_for(self._policy, 1, "perform", seed), self._policy.actor()
            environment.reset()
            environment.direct(Order(speed=0))
            recorder = environment.recorder = Recorder(environment.stepper)
            for step in range(round((SETTLING + RESTING) / STEP)):
                since = step * STEP - SETTLING
                striking, weakness = 0 <= since < BLOW, STUN * np.clip(1 - since / STUN_TIME, 0, 1) * (since >= 0)
                push = np.outer(struck / struck.sum(), _SIDES[side]) * striking * change / BLOW
                environment.storage.write(Batch.bodies.push, push)
                environment.storage.write(Batch.muscles.strength, 1 - weakness * stunned)
                environment.storage.write(Batch.whole.pushed, striking)
                environment.storage.fill_spare_lanes()
                if environment.step(actor.act(environment.senses())).endings[0]:
                    break
            else:
                return Drill("hit", f"hit_{side}", self._seconds(SETTLING)), recorder.take(self._policy.task.name)
        raise ThewError("even a light one knocks it over; train it for longer")

    def _death(self, seed: int) -> tuple[Drill, Take]:
        """On four legs it would only sink where it stands, so it is struck from the side."""
        begins, side = SETTLING * self._stands, "front" if len(self._policy.creature.legs) == 2 else "left"
        cues = self._cues(begins + RESTING, seed)
        dying = cues[round(begins / STEP) :]
        dying["limp"], dying["shove"][: round(BLOW / STEP)] = 1, np.multiply(_SIDES[side], FATAL_HIT / BLOW)
        return Drill("death", "death", self._seconds(begins)), self._perform(cues)

    def _move(self, drill: Drill, seed: int) -> tuple[Drill, Take]:
        take = _standing_up(play(self._policy, seed=seed).take)
        if not take.clip and take.positions[-1, 0, 2] < STANDING * take.creature.bodies[0].pivot[2]:
            raise ThewError("it does not end on its feet")
        return drill, take

    def _unlearned(self, order: Order) -> str:
        return next(iter(self._environment.orders.unlearned(self._environment.context, order)), "")

    def _seconds(self, time: float) -> float:
        return time * self._units.time

    def _cues(self, time: float, seed: int) -> Array:
        """One for each step, with the order to stand."""
        cues = plain_cues(math.ceil(time / STEP) + 1, 0)
        cues["travel"], cues["speed"], cues["seed"] = AHEAD, 0, seed
        return cues

    def _perform(self, cues: Array) -> Take:
        performer = Performer(self._policy.creature, self._policy, Shot(1 / self._seconds(STEP), (), cues))
        for frame in range(0, len(cues) + 8, 8):
            performer.poses(min(frame, len(cues) - 1), min(frame + 1, len(cues)))
            _require_no(performer.fall)
        return performer.take()

    def _require_pace(self, take: Take, ordered: complex, until: float) -> None:
        first, last = np.searchsorted(take.time, self._seconds(until) - np.array([self._seconds(CRUISING / 2), 0])) - 1
        velocity = complex(*(take.positions[last, 0] - take.positions[first, 0])[:2]) / np.ptp(
            take.time[first : last + 1]
        )
        if (share := (velocity / ordered).real) < LEAST_PACE:
            raise ThewError(f"it goes at only {max(share, 0):.0%} of the speed that it is asked for")


def _standing_up(take: Take) -> Take:
    _require_no(take.fall)
    return take


def _require_no(fall: tuple[float, str] | None) -> None:
    if fall:
        raise ThewError(f"it falls ({fall[1]}); train it for longer")
