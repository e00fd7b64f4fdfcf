"""A stride from rules that hold across species: the feet's paths, the carriage of the body, and the legs between."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....solver.mechanics import rotations
from ....solver.mechanics.clip_poses import body_centres
from ....solver.mechanics.inverse_kinematics import inverse_kinematics
from ....solver.mechanics.jacobian import Jacobian
from ....solver.mechanics.posing import Array, Pose, pose_frames, quaternion_matrix
from ....solver.motion.motion import Motion
from ..legs import first_bends
from ..planting import pitched
from .build import Build
from .carriage import PITCH, balanced_centres, bounces, carriage
from .footwork import Footwork, footwork
from .timing import Timing, swaying

INSIDE_LIMITS = 0.95
WRIST_FOLD = np.radians([75, 100])  # walking and running
VAULTING = 0.7  # how far the hips follow what the legs can reach, rather than what the loads would give
SOFTNESS = 0.004, 0.015  # leg lengths by which the hips are lower than they could be, walking and running
# Weights in the inverse kinematics, against 1 for a planted ankle's place.
SWINGING, ROLLING, BALANCE, RESTRAINT, WRIST = 0.35, 0.3, 0.6, 4e-4, 0.03


@dataclass(frozen=True)
class Guess:
    motion: Motion
    pressures: Array  # (frames, legs, 3), m: where the ground pushes. Like the loads, it has no last frame
    loads: Array  # (frames, legs), in body weights


def first_guess(build: Build, timing: Timing, frames: int, iterations: int = 8) -> Guess:
    creature, clock = build.creature, np.arange(frames) / frames
    feet = footwork(build, timing, clock)
    body, stages = carriage(build, timing, clock, feet), timing.stages(clock)
    centres = balanced_centres(build, timing, clock, feet)
    roots, turns = _trunk(build, timing, clock, feet, body.pelvis, body.angles, centres)
    swung = np.maximum(stages - 1, 0)
    folds = (
        np.sin(np.pi * swung**0.85) ** 1.5 * np.interp(timing.running, (0, 1), WRIST_FOLD) * (0.5 + timing.vigour / 2)
    )
    preferred = body.angles + build.wrists * folds[:, build.leaders] * min(timing.lift, 1.2)
    holds = 1 - (1 - SWINGING) * np.minimum(3 * np.sin(np.pi * swung), 1)
    roots, angles = reach_feet(build, (roots, turns, preferred), feet, holds, centres, iterations)
    travel = np.array([timing.stride * build.scale, 0, 0])
    motion = Motion(
        timing.period * creature.time_scale,
        True,
        np.vstack([roots, roots[0] + travel]),
        *(np.concatenate([each, each[:1]]) for each in (turns, angles, stages < 1)),
    )
    return Guess(motion, feet.pressures * build.scale, timing.loads(clock) * build.shares)


def _trunk(
    build: Build, timing: Timing, clock: Array, feet: Footwork, pelvis: Array, angles: Array, centres: Array
) -> tuple[Array, Array]:
    """The root's places and rotations. Each row of hips bounces as high as its legs can reach the ground from."""
    creature, scale, tops = build.creature, build.scale, [limb.bodies[0] for limb in build.limbs]
    bounce, down = bounces(build, timing, clock), timing.stages(clock) <= 1
    longest, pitch = np.array([limb.longest for limb in build.limbs]), np.zeros(len(clock))
    for _ in range(len(build.rows)):
        turns = rotations.from_vector(pelvis + np.outer(pitch, PITCH))
        pose = pose_frames(creature, np.zeros(3), turns, angles)
        # The legs' own mass is about half way to their feet.
        shift = centres - (creature.masses @ body_centres(creature, pose))[:, :2] / (creature.mass * scale)
        hips = pose.positions[:, tops] / scale + np.c_[shift, 0 * clock][:, None]
        spans = np.sqrt(np.maximum(longest**2 - np.square(hips - feet.ankles)[..., :2].sum(2), 0.3 * longest**2))
        rises = []
        for row, own in zip(build.rows, bounce.T, strict=True):
            wanted = build.hips[row, 2].mean() + own - own.max() * (1 - timing.running)
            highest = hips[:, row, 2].mean(1)[:, None] + feet.ankles[:, row, 2] + spans[:, row] - hips[:, row, 2]
            highest = np.where(down[:, row], highest, np.inf).min(1)
            if np.isfinite(highest).all():  # a walk vaults over its legs
                wanted += VAULTING * swaying(np.minimum(highest, build.hips[row, 2].mean()) - wanted, 0, 2)
            excess = (wanted - highest).max(initial=0)
            softness = np.interp(timing.running, (0, 1), SOFTNESS) + timing.crouch
            rises.append(wanted - excess - softness - hips[:, row, 2].mean(1))
        if len(rises) > 1:
            pitch = (
                pitch
                + swaying(rises[0] - rises[1], 0, 4) / np.ptp(build.hips[:, 0])
                + np.mean(rises[0] - rises[1]) / np.ptp(build.hips[:, 0])
            )
    return np.c_[shift, rises[0]] * scale, turns


def reach_feet(
    build: Build, start: tuple[Array, Array, Array], feet: Footwork, holds: Array, centres: Array, iterations: int
) -> tuple[Array, Array]:
    """Root positions and joint angles near those of `start`, with the feet in their places and the weight over them."""
    creature, scale, limbs = build.creature, build.scale, build.limbs
    ends, rolling = [limb.bodies[-1] for limb in limbs], [leg for leg, limb in enumerate(limbs) if limb.rolls]
    free, limits = build.axes_of([body for limb in limbs for body in limb.bodies]), INSIDE_LIMITS * creature.ranges
    soles, heights = quaternion_matrix(pitched(feet.pitches.ravel())).reshape(*holds.shape, 3, 3), start[0][:, 2]
    shares, angles = creature.masses / creature.mass, start[2].copy()
    angles[:, free] += (first_bends(creature, *limits) * ~build.wrists * (start[2] == 0))[:, free]

    def goals(pose: Pose, jacobian: Jacobian) -> Iterator[tuple[Array, Array]]:
        places, weights = pose.place(creature, ends, build.ankles * scale), holds[..., None] / scale
        yield (feet.ankles * scale - places) * weights, jacobian.linear(ends, places) * weights[..., None]
        tilts = rotations.turns_between(pose.rotations[:, ends], soles)[:, rolling]
        yield ROLLING * tilts, ROLLING * jacobian.angular(ends)[:, rolling]
        parts = body_centres(creature, pose)
        rows, missing = jacobian.mean(parts, shares) * BALANCE, (centres * scale - (shares @ parts)[:, :2]) * BALANCE
        rows[:, 2] = np.eye(rows.shape[2])[2]
        yield np.c_[missing, heights - pose.positions[:, 0, 2]][:, None] / scale, rows[:, None] / scale

    restraint = np.where(build.wrists, WRIST, RESTRAINT)[free]
    roots, angles = inverse_kinematics(
        creature, goals, (start[0], start[1], angles), free, limits,
        moves_root=True, damping=1e-3, restraint=restraint, preferred=start[2], iterations=iterations,
    )  # fmt: skip
    for leg, limb in enumerate(limbs):
        for axis in build.axes_of(limb.toes):
            bend = (feet.toe_pitches - feet.pitches)[:, leg] * build.directions[axis, 1] / len(limb.toes)
            angles[:, axis] = np.clip(bend, *limits[:, axis])
    return roots, angles
