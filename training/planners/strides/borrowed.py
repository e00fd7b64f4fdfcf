"""Strides in the manner of a clip: one of its own, and the same made longer or shorter for other speeds."""

from dataclasses import replace

import numpy as np

from ....solver.body.creature import Clip
from ....solver.errors import ThewError
from ....solver.mechanics import rotations
from ....solver.mechanics.clip_poses import centres_of_mass
from ....solver.mechanics.interpolation import runs
from ....solver.mechanics.posing import Array
from ....solver.motion.motion import Motion
from .build import Build
from .first_guess import reach_feet
from .footwork import Footwork
from .timing import STRIDE_POWER, Timing

SLOWEST = 0.08  # in the solver's units: a clip that goes slower is not a gait
STRAYING = 0.7  # cosine between where it faces and where it goes
SHORTEST_SWING = 0.15  # of the longest: a foot that is up for less has only bounced


def stride_in(build: Build, clip: Clip, frames: int) -> tuple[Motion, Timing]:
    """The middle one, from a landing of the first leg to its next, closed into a cycle that goes straight ahead."""
    whole, creature = Motion.of(clip), build.creature
    swings = runs(~whole.planted[: len(whole.planted) - whole.cycle, 0], whole.cycle)
    longest = max(map(len, swings), default=0)
    landings = sorted((each[-1] + 0.5) * whole.step for each in swings if len(each) > SHORTEST_SWING * longest)
    landings = (
        [*landings, *(each + whole.seconds for each in landings[:1])]
        if whole.cycle
        else [each for each in landings if each < whole.seconds]
    )
    if len(landings) < 2 or not whole.planted.any(0).all():
        raise ThewError(f'"{clip.name}" holds no whole stride to take a manner from; choose a walk or a run')
    start, end = landings[len(landings) // 2 - 1 :][:2]
    motion, clock = (
        replace(whole.at(np.linspace(start, end, frames + 1)), seconds=end - start, cycle=True),
        np.arange(frames) / frames,
    )
    travel, facing = complex(*motion.travel[:2]), rotations.headings(motion.root_rotations).sum()
    speed = abs(travel) / build.scale / (period := motion.seconds / creature.time_scale)
    if speed < SLOWEST or np.cos(np.angle(travel / facing)) < STRAYING:
        raise ThewError(
            f'"{clip.name}" does not travel forwards, so it gives no manner of a gait; choose a walk or a run'
        )
    unturn = rotations.from_vector(np.array([0, 0, -np.angle(travel)]))
    roots = rotations.rotate(unturn, motion.root_positions - motion.root_positions[0] * (1, 1, 0))
    turns = rotations.continuous(rotations.product(unturn, motion.root_rotations))
    roots[:, 1:], turns, angles = (_closed(each) for each in (roots[:, 1:], turns, motion.angles))
    planted = np.vstack([motion.planted[:-1], motion.planted[:1]])
    duties = planted[:-1].mean(0).clip(0.1, 0.9)
    footfalls = np.angle(np.exp(2j * np.pi * clock) @ planted[:-1]) / (2 * np.pi) - duties / 2
    footfalls[0] = 0
    motion = Motion(motion.seconds, True, roots, turns / np.linalg.norm(turns, axis=1)[:, None], angles, planted)
    return motion, Timing(speed, period, footfalls % 1, duties)


def _closed(values: Array) -> Array:
    return np.asarray(values - np.outer(np.linspace(0, 1, len(values)), values[-1] - values[0]))


def at_speed(build: Build, motion: Motion, timing: Timing, speed: float, slowest: float) -> tuple[Motion, Timing]:
    """Part of the change is in the stride's length and part in its rhythm, as in any animal. Zero is on the spot."""
    creature, scale, clock = build.creature, build.scale, np.arange(len(motion.angles) - 1) / (len(motion.angles) - 1)
    longer, ratio = (speed / timing.speed) ** STRIDE_POWER, max(speed, slowest) / timing.speed
    larger, kept = 0.3 + 0.7 * longer**0.8, min(0.3 + longer, 1)
    pose, steady = motion.poses(creature)[:-1], np.outer(clock, (timing.stride, 0, 0))
    ends = [limb.bodies[-1] for limb in build.limbs]
    ankles = pose.place(creature, ends, build.ankles * scale) / scale - steady[:, None]
    centres, roots = centres_of_mass(creature, pose) / scale - steady, pose.positions[:, 0] / scale - steady
    ankles[..., 2] = build.ankles[:, 2] + (ankles[..., 2] - build.ankles[:, 2]) * min(0.5 + 0.5 * longer, 1.1)
    ankles[..., 0] = _about_mean(ankles[..., 0], longer) + longer * steady[:, :1]
    pitches = np.arctan2(-pose.rotations[:, ends, 2, 0], pose.rotations[:, ends, 0, 0]) * min(longer**0.5, 1.1)
    roots, centres = (_about_mean(each, larger) + longer * steady for each in (roots, centres))
    roots[:, 2] += (1 - kept) * (0.98 * creature.pivots[0, 2] / scale - roots[:, 2].mean())
    turns = rotations.from_vector(_about_mean(rotations.to_vector(motion.root_rotations[:-1]), larger))
    start = roots * scale, turns, np.clip(_about_mean(motion.angles[:-1], larger), *creature.ranges)
    feet = Footwork(ankles, pitches, np.where(motion.planted[:-1], np.minimum(pitches, 0), pitches), ankles)
    roots, angles = reach_feet(build, start, feet, np.where(motion.planted[:-1], 1, 0.5), centres[:, :2], 8)
    timing = replace(timing, speed=speed, period=timing.period * ratio ** (STRIDE_POWER - 1))
    roots = np.vstack([roots, roots[0] + (timing.stride * scale, 0, 0)])
    turns, angles = (np.concatenate([each, each[:1]]) for each in (turns, angles))
    return Motion(timing.period * creature.time_scale, True, roots, turns, angles, motion.planted), timing


def _about_mean(values: Array, factor: float) -> Array:
    return np.asarray(values.mean(0) + factor * (values - values.mean(0)))
