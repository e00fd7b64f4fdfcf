"""Plans a creature's strides: for each gait, one on the spot and one at each of a few speeds."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ....solver.body.creature import Clip, Creature
from ....solver.motion.motion import Motion
from ..gaits import Gait
from .borrowed import at_speed, stride_in
from .build import Build
from .choosing import Habits, habits_of, natural_gaits, timing_of
from .first_guess import first_guess
from .optimising import optimised
from .timing import Timing

FRAMES = 32
BORROWED_SPEEDS = 0.55, 1.0, 1.5  # times the clip's
RUNNING = 0.7  # a stride that is slower, and only passed through, stays a first guess
SETTING_OFF = 0.5  # of its usual speed: a gait that is learned alone has a stride here too, to gather speed through


@dataclass(frozen=True)
class Manner:
    """What a task asks of its gaits."""

    gaits: tuple[str, ...]
    any_speed: bool = False  # else only each gait's usual one
    pace: float = 1.0
    stride: float = 1.0
    lift: float = 1.0
    crouch: float = 0.0  # leg lengths
    clip: Clip | None = None  # to take the manner from


@dataclass(frozen=True)
class Stride:
    gait: int
    timing: Timing
    motion: Motion


@lru_cache(8)
def build_and_habits(creature: Creature) -> tuple[Build, Habits]:
    build = Build(creature)
    return build, habits_of(build)


def chosen_gaits(creature: Creature, manner: Manner) -> tuple[Gait, ...]:
    """With the speeds that this body takes them at, before `manner.pace`."""
    build, habits = build_and_habits(creature)
    if manner.clip:
        timing = stride_in(build, manner.clip, FRAMES)[1]
        gait = natural_gaits(build, ["run" if timing.running > 0.5 else "walk"])[0]
        slowest, usual, fastest = (timing.speed * each for each in BORROWED_SPEEDS)
        return (replace(gait, speeds=(slowest, usual, fastest)),)
    gaits = natural_gaits(build, manner.gaits)
    return tuple(replace(gait, speeds=habits.speeds(gait)) for gait in gaits)


def timing_in(creature: Creature, manner: Manner, gait: Gait, speed: float) -> Timing:
    build, habits = build_and_habits(creature)
    timing = timing_of(build, gait, speed, replace(habits, stride=habits.stride * manner.stride))
    return replace(timing, lift=timing.lift * manner.lift, crouch=manner.crouch)


def planned_strides(creature: Creature, manner: Manner) -> tuple[Stride, ...]:
    """Gait by gait, the slowest first."""
    return tuple(
        Stride(index, *each)
        for index, gait in enumerate(chosen_gaits(creature, manner))
        for each in _strides_of(creature, replace(manner, gaits=()), gait, index == 0)
    )


@lru_cache(32)
def _strides_of(creature: Creature, manner: Manner, gait: Gait, is_first: bool) -> list[tuple[Timing, Motion]]:
    build, strides = build_and_habits(creature)[0], []
    kept = manner.pace * np.array(gait.speeds if manner.any_speed else gait.speeds[1:2])
    passed = [SETTING_OFF * kept[0]] * int(not manner.any_speed or (is_first and kept[0] > 0.4))
    speeds = [0.0] * is_first + passed + kept.tolist()
    slowest = next(each for each in speeds if each)
    for speed in speeds:
        if manner.clip:
            motion, timing = stride_in(build, manner.clip, FRAMES)
            if not np.isclose(speed, timing.speed):
                motion, timing = at_speed(build, motion, timing, speed, slowest)
                motion = optimised(build, motion) if speed in kept else motion
        else:
            timing = timing_in(creature, manner, gait, speed)
            if not speed:  # so that feet do not slide in a blend of the two
                timing = replace(timing, period=timing_in(creature, manner, gait, slowest).period)
            motion = first_guess(build, timing, FRAMES).motion
            motion = optimised(build, motion) if speed in kept or speed > RUNNING else motion
        strides.append((timing, motion))
    return strides
