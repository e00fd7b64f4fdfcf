"""Motions for jumps and backflips, worked out from the body alone.

The centre of mass crouches, is pushed off evenly, flies on a parabola and is stopped evenly. In the air the turn
follows from a constant angular momentum, so a tuck speeds it up. Lengths and times here are in the solver's units.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics.clip_poses import centres_of_mass
from ...solver.mechanics.interpolation import smoothstep
from ...solver.mechanics.posing import Array, ancestry, pose_frames, unit
from ...solver.mechanics.statics import centre_of_mass
from ...solver.motion.motion import Motion
from ...solver.units import STEP
from .demands import demands, lowest_points
from .legs import hang
from .planned_motion import PlannedMotion
from .planting import INSIDE_LIMITS, pitched, planted_poses

FRAME = 1 / 16
WAIT, CROUCH, RECOVERY = 1.0, 1.9, 2.4  # how long each takes
DEEPEST = 0.38
LEAN = 0.75  # radians, of an upright trunk in the deepest crouch
HEEL_RISE = 0.7  # radians
TOPPLING_TIME = 0.5  # in which a lean grows by a factor of e during the push
FLIP_SPEED = 1.05  # at take-off
FLIP_LAUNCH = -0.35  # the root's pitch then
FLIP_LANDING_BEND = 0.1
# Phases: the start, the crouch's start and bottom, take-off, touch-down, the landing's bottom, and standing.
PHASES = (0.0, 0.02, 0.1, 0.2, 0.35, 0.43, 0.5)
TAKE_OFF = 3


@dataclass(frozen=True)
class _Build:
    """How one body takes part in a leap. Arrays are joint angles."""

    depth: float  # to which it can crouch
    rise: float  # of its centre of mass, at full stretch
    lean: float
    arm_swing: Array  # for a radian backwards
    tuck: Array


@dataclass(frozen=True)
class _Arc:
    """The course of the centre of mass. Arrays have a row for each frame, and lengths are from the stance."""

    times: Array
    events: Array  # when each of PHASES comes
    progress: Array  # (the spans between those, frames): from 0 to 1 through each
    depth: float  # of the crouch
    peak: float
    leaving: float  # how far ahead of its feet it takes off
    travel: float  # of its feet
    x: Array  # from its feet, where they were or where they land
    z: Array

    @property
    def landed(self) -> Array:
        return np.asarray(self.times >= self.events[TAKE_OFF + 1])

    @property
    def aloft(self) -> Array:
        return np.asarray((self.times > self.events[TAKE_OFF] + FRAME / 2) & ~self.landed)


@lru_cache(256)
def leap(creature: Creature, height: float, distance: float, flip: bool = False) -> PlannedMotion:
    """`height` is the rise of the centre of mass above standing. A flip takes no notice of it or `distance`."""
    build = _build(creature)
    arc = _arc(build, height, distance, flip)
    (pitches, heels), angles = _leans(build, arc, flip), _arm_swings(arc, flip)[:, None] * build.arm_swing
    scale, aloft, landed, flying = creature.length_scale, arc.aloft, arc.landed, arc.progress[TAKE_OFF]
    centres = centre_of_mass(creature) + np.c_[arc.x, 0 * arc.x, arc.z] * scale
    roots, angles[~aloft] = planted_poses(creature, centres[~aloft], pitches[~aloft], heels[~aloft], angles[~aloft])
    root_positions = np.zeros((len(arc.times), 3))
    root_positions[~aloft] = roots
    root_positions[landed, 0] += arc.travel * scale
    centres[landed, 0] += arc.travel * scale

    air = slice(np.flatnonzero(aloft)[0] - 1, np.flatnonzero(aloft)[-1] + 2)
    angles[air] = _flight_angles(angles[air], build, flying[air], flip)
    pitches[landed] -= 2 * np.pi * flip
    pitches[air] = _flight_pitches(creature, angles[air], pitches[air][0], pitches[air][-1])
    around_root = centres_of_mass(creature, pose_frames(creature, np.zeros(3), pitched(pitches), angles))
    misses = (root_positions + around_root - centres)[air][[0, -1]]  # where the legs could not quite reach
    root_positions[air] = (centres - around_root)[air] + np.c_[1 - flying[air], flying[air]] @ misses
    return PlannedMotion(
        float(arc.events[-1] * creature.time_scale),
        False,
        root_positions,
        pitched(pitches),
        angles,
        np.repeat(~aloft[:, None], len(creature.legs), 1),
        np.interp(arc.times, arc.events, PHASES),
        (arc.peak, arc.travel),
    )


def _arc(build: _Build, height: float, distance: float, flip: bool) -> _Arc:
    rise = min(build.rise, 0.6 * height) if not flip else build.rise
    speed = FLIP_SPEED if flip else math.sqrt(2 * (height - rise))
    depth = min(build.depth, 0.12 + 0.3 * speed)
    touch_down = -min(FLIP_LANDING_BEND, 0.3 * depth) if flip else 0.3 * rise
    falling = math.sqrt(speed**2 + 2 * (rise - touch_down))
    bottom = depth if flip else 0.85 * depth
    planned = WAIT, CROUCH, 2 * (depth + rise) / speed, speed + falling, 2 * (bottom + touch_down) / falling, RECOVERY
    events = np.cumsum([0, *planned])
    events[1:] += -events[TAKE_OFF] % STEP  # on one of a policy's steps, or like orders would need unlike pushes
    events[-1] += -events[-1] % STEP
    lengths = np.diff(events)
    times = np.linspace(0, events[-1], round(events[-1] / FRAME) + 1)
    progress = np.clip((times - events[:-1, None]) / lengths[:, None], 0, 1)
    _, crouching, pushing, flying, landing, recovering = progress
    flight = flying * lengths[TAKE_OFF]
    z = -depth * smoothstep(crouching) + (depth + rise) * pushing**2 + speed * flight - flight**2 / 2
    z += bottom * smoothstep(recovering) - (bottom + touch_down) * _stopping(landing)

    # It topples into a leap forwards and out of it again. A flip leaves with its weight back and lands with it ahead.
    forwards = 0.0 if flip else distance / (lengths[TAKE_OFF] + 2 * TOPPLING_TIME)
    leaving, arriving = (-0.03, 0.06) if flip else (forwards * TOPPLING_TIME, -forwards * TOPPLING_TIME)
    travel = float(leaving + forwards * lengths[TAKE_OFF] - arriving)
    taking_off, touching = events[TAKE_OFF : TAKE_OFF + 2]
    x = np.where(
        times >= touching,
        arriving * np.exp(np.minimum(touching - times, 0) / TOPPLING_TIME),
        leaving * np.exp(np.minimum(times - taking_off, 0) / TOPPLING_TIME) + forwards * flight,
    )
    return _Arc(times, events, progress, depth, rise + speed**2 / 2, leaving, travel, x, z)


def _leans(build: _Build, arc: _Arc, flip: bool) -> tuple[Array, Array]:
    """The pitch of the root and that of the feet, while it is on the ground."""
    _, crouching, pushing, _, landing, recovering = arc.progress
    lean, launch = build.lean * arc.depth / DEEPEST, FLIP_LAUNCH * (build.lean / LEAN) if flip else 0.8 * arc.leaving
    first_lean = lean * (0.9 if flip else 0.2)
    pitches = np.where(
        arc.landed,
        (first_lean + (0.9 * lean - first_lean) * _stopping(landing)) * (1 - smoothstep(recovering)),
        lean * smoothstep(crouching) + (launch - lean) * pushing**2,
    )
    heels = HEEL_RISE * smoothstep(np.clip((arc.z + 0.08) / (build.rise + 0.08), 0, 1)) * (pushing > 0) * (landing < 1)
    return pitches, heels * np.where(arc.landed, 0.6, 1)


def _arm_swings(arc: _Arc, flip: bool) -> Array:
    """Radians backwards."""
    swings = [0, 0, 0.6, -2.0, -0.9, -0.9, 0] if flip else [0, 0, 0.5, -1.2, -0.5, -0.7, 0]
    swing_times = arc.events - np.array([0, 0, 0.7, -0.1, 0, 0, 0])  # weak arms need a head start
    knots = np.interp(arc.times, swing_times, np.arange(len(PHASES)))
    return np.asarray(np.interp(knots // 1 + smoothstep(knots % 1), np.arange(len(PHASES)), swings))


def _stopping(progress: Array) -> Array:
    return 1 - (1 - progress) ** 2


def _flight_angles(angles: Array, build: _Build, flying: Array, flip: bool) -> Array:
    """From the first pose to the last, by way of a tuck. The arms keep their swing."""
    blend = smoothstep(flying)[:, None]
    passing = np.where(build.arm_swing == 0, angles[0] * (1 - blend) + angles[-1] * blend, angles)
    if flip:
        tucked = smoothstep(np.clip(flying / 0.33, 0, 1)) * smoothstep(np.clip((1 - flying) / 0.3, 0, 1))
    else:
        tucked = 0.25 * np.sin(np.pi * flying) ** 2
    tuck = np.where(build.arm_swing == 0, build.tuck, -0.7 * build.arm_swing if flip else passing)
    return np.asarray(passing + (tuck - passing) * tucked[:, None])


def _flight_pitches(creature: Creature, angles: Array, first: float, last: float) -> Array:
    """With the one angular momentum that takes the root from the first pitch to the last."""
    frames, seconds = len(angles), FRAME * creature.time_scale * (len(angles) - 1)
    times, nowhere = np.linspace(0, seconds, frames), np.zeros((frames, 3))
    aloft = np.zeros((frames, len(creature.legs)), bool)

    def momentum(spin: float) -> Array:
        turning = Motion(seconds, False, nowhere, pitched(times * spin), angles, aloft)
        return np.asarray(demands(creature, turning, times.clip(seconds * 0.06, seconds * 0.94)).momentum[:, 1])

    of_limbs = momentum(0.0)
    inertia = momentum(1.0) - of_limbs
    by_momentum, by_limbs = (
        np.r_[0, np.cumsum((rate[1:] + rate[:-1]) / 2)] * times[1] for rate in (1 / inertia, -of_limbs / inertia)
    )
    return np.asarray(first + by_limbs + by_momentum * (last - first - by_limbs[-1]) / by_momentum[-1])


@lru_cache(8)
def _build(creature: Creature) -> _Build:
    scale, centre = creature.length_scale, centre_of_mass(creature)
    in_legs = np.isin(
        np.arange(len(creature.bodies)), [creature.body_index[n] for leg in creature.legs for n in leg.bodies]
    )
    hips = np.mean([creature.bodies[creature.body_index[leg.bodies[0]]].pivot for leg in creature.legs], 0)
    masses, parts = creature.masses, creature.centres
    # A trunk that stands over its hips must lean to crouch; one that lies along them must not.
    spread = np.average((parts[~in_legs] - hips) ** 2, 0, masses[~in_legs])
    lean = (
        LEAN * (len(creature.legs) <= 2) * float(np.clip(2 * spread[2] / max(spread[0] + spread[2], 1e-12) - 0.8, 0, 1))
    )

    heights = np.r_[0.2, np.linspace(0, -DEEPEST, 12)]
    pitches, centres = lean * np.maximum(-heights, 0) / DEEPEST, centre + np.outer(heights, (0, 0, scale))
    roots, angles = planted_poses(
        creature, centres, pitches, HEEL_RISE * (heights > 0), np.zeros((13, len(creature.axes)))
    )
    pose = pose_frames(creature, roots, pitched(pitches), angles)
    reached, (owners, points) = (
        (centres_of_mass(creature, pose)[:, 2] - centre[2]) / scale,
        lowest_points(creature, pose),
    )
    bellies = np.array([creature.bodies[body].role != "tail" for body in owners], bool) & ~in_legs[owners]
    possible = (abs(reached - heights) < 0.03) & (points[:, bellies, 2].min(1, initial=np.inf) > 0.06 * scale)
    deepest = max(int(np.logical_and.accumulate(possible[1:]).sum()), 3)

    arm_swing, tuck = np.zeros(len(creature.axes)), 2.2 * angles[deepest]
    feet = ancestry(creature)[:, [creature.body_index[leg.foot[0]] for leg in creature.legs]].any(1)
    for index, (body, axis) in enumerate(creature.axes):
        part, pitching = creature.bodies[body], unit(axis.direction)[1]
        if not part.joint or part.joint.kind != "driven" or feet[body] or abs(pitching) < 0.6:
            tuck[index] = 0
        elif part.role == "arm" != creature.bodies[creature.parents[body]].role:
            arm_swing[index] = np.sign(pitching) * max(-hang(creature, body)[2], 0) * lean / LEAN
        elif part.role == "trunk":
            tuck[index] = 0.5 * np.sign(pitching) * lean / LEAN
    lower, upper = INSIDE_LIMITS * creature.ranges
    return _Build(-heights[deepest], max(0.75 * reached[0], 0.01), lean, arm_swing, tuck.clip(lower, upper))
