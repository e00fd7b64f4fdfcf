"""The gaits of a body, and the speed, stride and ground times that its masses and muscles suit.

Speeds are in the solver's units, at which animals of any size change gait alike.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ....solver.errors import unknown
from ....solver.mechanics.posing import Array
from ....solver.motion.linearisation import Linearisation
from ....solver.motion.overlaps import Overlaps
from ..gaits import LEAP, ONLY_ON_ORDER, Gait, gaits_for
from .build import Build
from .effort import fatigue
from .first_guess import Guess, first_guess
from .timing import Timing, natural_period

WALKING_DUTY, BIPED_WALKING_DUTY, DUTY_FALL = 0.75, 0.72, 0.22  # on the spot, and less for each unit of speed
QUICKENING = 0.2
SWEEP, BIPED_SWEEP = 0.85, 0.8  # how far a running body goes over one foot, at any speed
LONGEST_RUNNING_DUTY = 0.45
LEAP_STRIDE, BIPED_LEAP_STRIDE, LEAP_LIFT = 1.3, 1.45, 1.7  # times a run's
WALKING = 0.55  # a gait whose feet are down for more of its stride is a walk
HOPPERS_LEGS = 1.45  # bones end to end over the hip's height: legs that are folded this far are springs

COMFORT = 0.007  # the `fatigue` of a walk that a body keeps up all day
PACE_POWER, PACES = 0.2, (0.6, 1.05)  # a body that it tires more slows down, to about the root of its strength
CAUTION = 0.1  # and keeps its feet down for this much more of a stride, for each share of speed that it gives up
STRIDES, STRIDE_HABIT = np.array([0.7, 0.85, 1.0]), 0.25  # times the natural one; a change that doubles the fatigue
TREADING = 0.03  # leg lengths by which legs overlap, that count as much
LIMP = 0.06  # strides: the step of the search for how long each side is down, and when it lands
UNEVEN = 0.03  # two sides whose strengths or lengths differ by less walk alike
_FRAMES, _ITERATIONS = 16, 5


@dataclass(frozen=True)
class Habits:
    """What a body has settled on."""

    pace: float = 1.0  # scales its speeds
    stride: float = 1.0  # scales its strides
    duties: Array | float = 0.0  # (legs,), added to a walk's
    footfalls: Array | float = 0.0

    def speeds(self, gait: Gait) -> tuple[float, float, float]:
        """A run is not kept up all day, so comfort counts for less in it."""
        slowest, usual, fastest = (each * self.pace ** (1 if gait.duty > WALKING else 0.5) for each in gait.speeds)
        return slowest, usual, fastest


def natural_gaits(build: Build, names: Iterable[str]) -> tuple[Gait, ...]:
    """Slowest first. "walk" and "run" are always known, if only as other names for a gait.

    "natural" stands for those that it takes of itself as it speeds up, and a leap if its legs have one.
    """
    known, chosen = _known_gaits(build), dict[str, Gait]()
    usual = [gait for name, gait in known.items() if name != LEAP and (name != "hop" or known["run"] is gait)]
    unnatural = (*ONLY_ON_ORDER, "sprint") if known["run"].name == "hop" else ONLY_ON_ORDER
    natural = [gait for gait in usual if gait.name not in unnatural]
    natural += [known[LEAP]] if LEAP in known else []
    groups = {name: [gait] for name, gait in known.items()} | {"all": usual, "natural": natural}
    for name in names:
        if name not in groups:
            raise unknown(f"gait for {len(build.limbs)} legs", name, known)
        chosen |= {gait.name: gait for gait in groups[name]}
    return tuple(chosen.values())


def _known_gaits(build: Build) -> dict[str, Gait]:
    patterns = {gait.name: gait for gait in gaits_for(build.ankles, ["all"])}
    right, hind = (
        (build.sides < 0) * 1.0,
        [limb for limb, fore in zip(build.limbs, build.fore, strict=True) if not fore],
    )
    pivots = [np.vstack([build.creature.pivots[limb.bodies] / build.scale, limb.tip]) for limb in hind]
    folded = np.mean([np.linalg.norm(np.diff(each, axis=0), axis=1).sum() / max(each[0, 2], 1e-9) for each in pivots])
    hops = folded > HOPPERS_LEGS and not any(limb.is_sprawled for limb in hind)

    def gait(name: str, speeds: tuple[float, float, float], footfalls: Array | None = None) -> Gait:
        like = (
            patterns[name] if footfalls is None else replace(patterns["walk"], footfalls=tuple(footfalls % 1), duty=0.4)
        )
        return replace(like, name=name, speeds=speeds)

    if "gallop" in patterns:
        fore = (np.array(patterns["bound"].footfalls) > 0) * 1.0
        gaits = [
            gait("walk", (0.2, 0.4, 0.52)),
            gait("trot", (0.5, 0.8, 1.05)),
            gait("pace", (0.5, 0.7, 0.9)),
            gait("canter", (0.95, 1.2, 1.4), 0.24 * right + 0.25 * fore),
            gait("bound", (0.8, 1.1, 1.4)),
            gait("gallop", (1.4, 1.75, 1.9), 0.14 * right + 0.33 * fore),
            gait("hop", (0.5, 0.9, 1.3), 0.55 * fore),
            # It has one stride to leave the canter and come back. With later forefeet it falls; in step, it veers.
            gait(LEAP, (1.1, 1.35, 1.6), 0.14 * right + 0.42 * fore),
        ]
    elif len(build.limbs) > 4:
        return patterns | {"walk": patterns["tripod"]}
    else:
        sprint, hop = (
            gait("sprint", (1.35, 1.7, 1.9), np.array(patterns["run"].footfalls)),
            gait("hop", (0.4, 0.8, 1.2), 0 * right),
        )
        gaits = [gait("walk", (0.2, 0.45, 0.6)), gait("run", (0.7, 1.0, 1.35)), sprint, hop]
        gaits.append(gait(LEAP, (0.85, 1.05, 1.25), np.array(patterns["run"].footfalls)))
    known = {each.name: each for each in gaits}
    return known | {"run": known["hop"] if hops else known.get("gallop") or known["run"]}


def timing_of(build: Build, gait: Gait, speed: float, habits: Habits) -> Timing:
    period, is_walk = natural_period(speed) * habits.stride, gait.duty > WALKING
    if not is_walk:
        # On four legs a gallop gains speed by its rhythm too. Longer flights would land harder than muscle can bear.
        period = period if build.is_biped else period / max(speed, 1) ** QUICKENING
        period *= (BIPED_LEAP_STRIDE if build.is_biped else LEAP_STRIDE) if gait.name == LEAP else 1
        sweep = (BIPED_SWEEP if build.is_biped else SWEEP) * habits.stride
        duty = min(sweep / (speed * period), LONGEST_RUNNING_DUTY) if speed else WALKING
    elif len(build.limbs) > 4:
        duty = gait.duty + 0.04
    else:
        duty = (BIPED_WALKING_DUTY if build.is_biped else WALKING_DUTY) - DUTY_FALL * speed
    duties = np.full(len(build.limbs), duty) + habits.duties * (1 if is_walk else 0.4)
    footfalls = np.add(gait.footfalls, habits.footfalls * (1 if is_walk else 0.4))
    return Timing(speed, period, (footfalls - footfalls[0]) % 1, duties, LEAP_LIFT if gait.name == LEAP else 1)


def habits_of(build: Build) -> Habits:
    """From how much its walk tires it. A leg that is weak or short is spared, since both sides are free to differ."""
    walk = _known_gaits(build)["walk"]

    def walking(habits: Habits) -> Guess:
        return first_guess(build, timing_of(build, walk, walk.speeds[1] * habits.pace, habits), _FRAMES, _ITERATIONS)

    def tiring(habits: Habits) -> float:
        return max(fatigue(build, walking(habits)), 1e-9)

    def awkwardness(habits: Habits) -> float:
        now = Linearisation(build.creature, (guess := walking(habits)).motion)
        overlap = Overlaps(now, soft_flanks=True).deepest(now) / (TREADING * build.scale)
        return float(
            np.log(max(fatigue(build, guess), 1e-9) * (1 + ((habits.stride - 1) / STRIDE_HABIT) ** 2 + overlap**2))
        )

    habits = Habits()
    for row in build.rows:
        if _is_uneven(build, row):
            left, right = row & (build.sides > 0), row & (build.sides < 0)
            steps = np.array(list(product((-1, 0, 1), repeat=2))) * LIMP

            def limping(
                longer: float, later: float, habits: Habits = habits, side: Array = left * 1.0 - right
            ) -> Habits:
                return replace(
                    habits, duties=habits.duties + longer * side, footfalls=habits.footfalls + later * side / 2
                )

            habits = limping(*_least(steps, [np.log(tiring(limping(*each))) for each in steps]))
    pace = float(np.clip((COMFORT / tiring(habits)) ** PACE_POWER, *PACES))
    habits = replace(habits, pace=pace, duties=habits.duties + CAUTION * max(1 - pace, 0))
    costs = [awkwardness(replace(habits, stride=each)) for each in STRIDES]
    return replace(habits, stride=float(_least(STRIDES[:, None], costs)[0]))


def _is_uneven(build: Build, row: Array) -> bool:
    sides = []
    for side in (1, -1):
        limbs = [limb for limb, own in zip(build.limbs, row & (build.sides == side), strict=True) if own]
        if not limbs:
            return False
        strength = build.muscles.greatest[build.axes_of([body for limb in limbs for body in limb.bodies])].sum()
        sides.append((strength, sum(limb.longest for limb in limbs)))
    return not np.allclose(sides[0], sides[1], rtol=UNEVEN, atol=0)


def _least(points: Array, values: list[float]) -> Array:
    """Where a quadratic through the values is least, among the points' bounds."""

    def terms(at: Array) -> Array:
        extended = np.c_[np.ones(len(at)), at]
        return np.asarray((extended[:, :, None] * extended[:, None]).reshape(len(at), -1))

    grid = np.array(list(product(*np.linspace(points.min(0), points.max(0), 29).T)))
    return np.asarray(grid[(terms(grid) @ np.linalg.lstsq(terms(points), values, rcond=None)[0]).argmin()])
