"""How each foot rolls over the ground and swings through the air. Lengths are in leg lengths.

The keys follow published gait cycles (Perry and Burnfield 2010 for people; Back and Clayton 2013 for hooves and paws).
A stage runs from 0 to 1 on the ground and on to 2 in the air. A positive pitch lifts the heel.
"""

from dataclasses import dataclass

import numpy as np

from ....solver.mechanics.interpolation import hermite, monotone_cubic
from ....solver.mechanics.posing import Array
from .build import Build, Limb
from .timing import Timing

#                 lands  flat   lifts  ...   leaves  folded ...   reaches
ROLL_STAGES = np.array([0, 0.16, 0.48, 0.8, 1.0, 1.2, 1.55, 1.87, 2.0])
WALKING_HEEL = np.radians([-26, 0, 0, 12, 56, 68, 20, -19, -26])
RUNNING_HEEL = np.radians([-10, 0, 0, 24, 56, 92, 58, -4, -10])
HOOF = np.radians([-10, 0, 0, 12, 40, 66, 44, -4, -10])  # of a hind leg, walking
ON_TOES = np.radians([-18, -12, 2, 22, 40, 52, 18, -20, -18])  # a long foot with no heel turns with its leg
FORE_FOLD, RUNNING_FOLD = 0.45, 0.4  # how much further a forefoot folds in the air, and any foot in a run
HIGHEST_ANKLES = 0.165, 0.205  # a long foot turns less, so as not to raise its ankle further: leaving, and in the air
HIGHEST_TOES = 0.13  # nor its toes, as it lands
TALL_FOOT = 0.25

CLEARANCE = 0.028  # under a foot in mid-swing
RUNNING_CLEARANCE = 0.04  # more, for each unit of speed: a long body that pitches drives its feet into the ground
BIPED_LIFT, LIFT = (0.14, 0.3), (0.1, 0.16)  # of the ankle: walking, and for each unit of speed in a run
TRAILING = 0.02, 0.14  # strides by which a foot that has just left the ground hangs back; running on two legs
HIND_LIFT, WRIST_LIFT = (
    0.8,
    1.4,
)  # of a forefoot's: a hind one's short of a canter, and that of one that folds at a high wrist
HIGHEST_LIFT = 0.5
BIPED_TRACK, TRACK = 0.5, 0.75  # of the stance's width, at speed
FOOT_ROOM = 0.055  # the least that a foot keeps from the midline


@dataclass(frozen=True)
class Footwork:
    """Each is (frames, legs, ...), in the world, through which the body passes at a steady speed from its stance."""

    ankles: Array
    pitches: Array
    toe_pitches: Array
    pressures: Array  # the point of the ground that bears the load


def footwork(build: Build, timing: Timing, clock: Array) -> Footwork:
    stages, phases = timing.stages(clock), timing.phases(clock)
    feet = (_foot(build, timing, leg, stages[:, leg]) for leg in range(len(build.limbs)))
    ankles, pitches, toe_pitches, pressures = (np.stack(each, 1) for each in zip(*feet, strict=True))
    # A foot is put down where the stance would have it when it has borne half of its load.
    places = np.zeros(ankles.shape)
    places[..., 0] = timing.stride * (clock[:, None] - phases + timing.duties / 2)
    places[..., 1] = [_narrowing(build, timing, limb) for limb in build.limbs]
    ankles[..., 1] -= places[..., 1] * np.sin(np.pi * np.maximum(stages - 1, 0)) ** 2  # it swings round the other leg
    return Footwork(ankles + places, pitches, toe_pitches, pressures + places)


def _narrowing(build: Build, timing: Timing, limb: Limb) -> float:
    wide = abs(limb.ball[1])
    narrow = min(max(wide * (BIPED_TRACK if build.is_biped else TRACK), FOOT_ROOM + limb.radius / 2), wide)
    in_turn = not (build.is_biped and np.ptp(timing.footfalls) == 0)
    return float(np.sign(limb.ball[1]) * (narrow - wide) * timing.vigour * (in_turn and not limb.is_sprawled))


def _foot(build: Build, timing: Timing, leg: int, stages: Array) -> tuple[Array, Array, Array, Array]:
    limb, keys, duty = build.limbs[leg], _roll_keys(build, timing, leg), timing.duties[leg]
    pitches, (landing, leaving, just_before) = (
        monotone_cubic(ROLL_STAGES, keys, stages),
        _rolled(limb, monotone_cubic(ROLL_STAGES, keys, np.array([0, 1, 0.99]))),
    )
    swung, on_ground = np.maximum(stages - 1, 0), stages < 1
    landing[0] += timing.stride
    start = (leaving - just_before) / 0.01 * (1 - duty) / duty
    ankles = hermite(leaving, start, landing, np.zeros(3), np.ones(1), swung[:, None])
    trailing = np.interp(timing.running * build.is_biped, (0, 1), TRAILING) * timing.stride
    ankles[:, 0] -= trailing * np.sin(np.pi * swung) ** 2 * (1 - swung)
    ankles[:, 2] = _swing_height(build, timing, limb, swung, leaving[2], landing[2])
    # In the air the toes straighten, and on the ground they lie flat unless only the heel is down.
    bends = np.where(on_ground, pitches, keys[4] * np.maximum(1 - swung / 0.45, 0) ** 2)
    toe_pitches = pitches - (np.maximum(bends, 0) if limb.has_heel else bends) * bool(limb.toes)
    heel, ball = (ankles + _pitched(point - limb.ankle, pitches) for point in (limb.heel, limb.ball))
    lowest = np.minimum.reduce([heel, ball, ball + _pitched(limb.tip - limb.ball, toe_pitches)])[:, 2] - limb.ball[2]
    clearance = CLEARANCE + RUNNING_CLEARANCE * timing.running * timing.speed * (not build.is_biped)
    ankles[:, 2] += np.maximum(clearance * timing.lift * np.minimum(2 * np.sin(np.pi * swung), 1) - lowest, 0)

    pressures = np.tile(limb.ball * (1, 1, 0), (len(stages), 1))
    first = limb.heel[0] + (limb.ball[0] - limb.heel[0]) * max(0.6 * timing.running, 0.5 * (1 - timing.vigour))
    pressures[:, 0] = np.interp(stages, (0, 0.35, 1), (first, limb.ball[0], limb.tip[0]))
    return np.where(on_ground[:, None], _rolled(limb, pitches), ankles), pitches, toe_pitches, pressures


def _roll_keys(build: Build, timing: Timing, leg: int) -> Array:
    limb, in_air = build.limbs[leg], (ROLL_STAGES > 1) & (ROLL_STAGES < 1.8)
    if not limb.rolls:
        return 0 * ROLL_STAGES
    if limb.has_heel:
        keys = WALKING_HEEL + (RUNNING_HEEL - WALKING_HEEL) * timing.running
    else:
        keys = ON_TOES if limb.ankle[2] > TALL_FOOT else HOOF
        keys = keys * (1 + in_air * (FORE_FOLD * build.fore[leg] + RUNNING_FOLD * timing.running))
    trials = np.linspace(0.2, 1, 33)
    rises = (_rolled(limb, trials * keys[key])[:, 2] - limb.ankle[2] for key in (4, 5))
    leaving, folded = (
        trials[max((each < most).sum() - 1, 0)] for each, most in zip(rises, HIGHEST_ANKLES, strict=True)
    )
    folded = folded + (1 - folded) * timing.running * 0.9 if limb.has_heel else leaving
    landing = min(HIGHEST_TOES / max((limb.tip[0] - limb.heel[0]) * np.sin(-keys[0]), 1e-9), 1)
    keys = keys * np.where(keys < 0, landing, np.where(in_air, folded, leaving))
    return np.asarray(keys * np.maximum(timing.vigour**0.6, 0.4 * in_air))


def _rolled(limb: Limb, pitches: Array) -> Array:
    """Where the ankle is when the foot has rolled so far without slipping: over its heel, or over its ball."""
    centres = np.where(pitches[:, None] < 0, limb.heel, limb.ball)
    return np.asarray(centres + np.outer(pitches, (limb.radius, 0, 0)) + _pitched(limb.ankle - centres, pitches))


def _pitched(points: Array, pitches: Array) -> Array:
    x, y, z = np.broadcast_to(points, (len(pitches), 3)).T
    return np.c_[x * np.cos(pitches) + z * np.sin(pitches), y, z * np.cos(pitches) - x * np.sin(pitches)]


def _swing_height(build: Build, timing: Timing, limb: Limb, swung: Array, leaving: float, landing: float) -> Array:
    """The lower leg trails and folds early, so the ankle is highest behind the body."""
    walking, running = BIPED_LIFT if build.is_biped else LIFT
    lift = walking * (0.6 + 0.4 * timing.vigour) + max(running * timing.speed - walking / 3, 0) * timing.running * 0.8
    lift = min(lift * timing.lift, HIGHEST_LIFT) * min(limb.longest / 0.85, 1)
    if not (build.is_biped or limb.is_sprawled):
        has_wrist, is_hind = build.wrists[build.axes_of(limb.bodies)].any(), limb.hip[0] < build.centre[0]
        lift *= WRIST_LIFT if has_wrist else HIND_LIFT if is_hind and timing.speed < 1 else 1
    top, when = max(limb.ankle[2] + lift, leaving + 0.05), 0.26 + 0.06 * timing.running if build.is_biped else 0.36
    heights = np.array([leaving, top, landing + (top - landing) * (0.2 + 0.2 * timing.running), landing])
    return monotone_cubic(np.array([0, when, (1 + when) / 2 + 0.05, 1]), heights, swung)
