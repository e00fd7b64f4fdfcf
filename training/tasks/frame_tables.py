"""Planned motions as the tables of frames that `kernels.motion_planner` reads."""

from collections.abc import Sequence

import numpy as np

from ...solver.body.creature import Creature
from ...solver.body.links import merge_fixed
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array
from ...solver.runtime import constants
from ...solver.runtime.storage import Tables
from ...solver.units import STEP, Units
from ..control.controller import Controller
from ..planners.demands import TOUCHING, Demands, demands
from ..planners.legs import foot_homes, sole_points
from ..planners.planned_motion import PlannedMotion
from .kernels.layout import Frame, FrameFoot, FrameJoint, FrameLink, TaskBatch

SWING_HEIGHT = 0.06  # leg lengths, from which a foot should certainly be off the ground


def frame_tables(
    creature: Creature, controller: Controller, motions: Sequence[PlannedMotion]
) -> tuple[Tables, list[Demands[PlannedMotion]]]:
    """The motions lie one after another. Also returns what each demands in those frames."""
    names = TaskBatch.frames, TaskBatch.frame_joints, TaskBatch.frame_feet, TaskBatch.frame_links
    parts, sampled = [tuple(constants(record, 0) for record in (Frame, FrameJoint, FrameFoot, FrameLink))], []
    for motion in motions:
        times, later = motion.steps(STEP * creature.time_scale)
        sampled.append(now := demands(creature, motion, times))
        parts.append(_frames(creature, controller, now, later, controller.targets(creature, motion, times)))
        parts[-1][0]["next"] += sum(len(each[0]) for each in parts[:-1])
    return dict(zip(names, map(np.concatenate, zip(*parts, strict=True)), strict=True)), sampled


def _frames(
    creature: Creature, controller: Controller, now: Demands[PlannedMotion], later: Array, targets: Array
) -> tuple[Array, ...]:
    units, links, count, legs = Units.of(creature), merge_fixed(creature), len(later), len(creature.legs)
    headings = _headings(now.frames, round(controller.tuning.heading_time / STEP))
    unturn = rotations.from_vector(np.outer(headings, (0, 0, -1)))
    feet = [[creature.body_index[name] for name in leg.foot] for leg in creature.legs]
    heights = np.reshape([now.clearances[:, foot].min(1) for foot in feet], (legs, count)).T / units.length
    soles = now.pose.place(creature, [sole_points(creature, leg)[0][0] for leg in creature.legs], foot_homes(creature))
    soles = rotations.rotate(unturn[:, None], soles - now.centre[:, None] * (1, 1, 0)) / units.length
    centres = now.pose.place(creature, links.first_body, links.centres) - now.pose.positions[:, :1]
    centres = rotations.rotate(unturn[:, None], centres).reshape(-1, 3) / units.length
    others = [i for i, body in enumerate(creature.bodies) if body.role not in ("tail", "leg")]
    lying = now.clearances[:, others].min(1, initial=np.inf) < 2 * TOUCHING * units.length
    swings = ~now.frames.planted * np.clip(heights / SWING_HEIGHT, 0.3, 1)
    frames = constants(
        Frame,
        count,
        next=later,
        heading=headings / (2 * np.pi),
        orientation=rotations.product(unturn, now.frames.root_rotations),
        height=now.centre[:, 2] / units.length,
        velocity=rotations.rotate(unturn, now.velocity) / units.speed,
        momentum=rotations.rotate(unturn, now.momentum) / (units.inertia * units.rate),
        over=(later == np.arange(count)) & (not now.frames.cycle),
        lying=np.convolve(lying, np.ones(5))[2:-2] > 0,
        airborne=~now.frames.planted.any(1) & (now.clearances.min(1) > 0) & ~lying,
        phase=now.frames.phases,
        goal_height=now.frames.goal[0],
        goal_distance=now.frames.goal[1],
    )
    return (
        frames,
        constants(FrameJoint, targets.size, angle=now.frames.angles.ravel(), target=targets.ravel()),
        constants(FrameFoot, swings.size, position=soles.reshape(-1, 3), swing=swings.ravel()),
        constants(FrameLink, len(centres), centre=centres),
    )


def _headings(frames: PlannedMotion, window: int) -> Array:
    """Radians: the root's twist about the vertical, averaged so that a sway or a somersault does not turn it."""
    twists = (frames.root_rotations[:, 0] + 1j * frames.root_rotations[:, 3]) ** 2  # shorter as it turns upside down
    if frames.cycle or not window:
        return np.full(len(twists), np.angle(twists.sum()) if window else 0.0)
    padded = np.pad(twists, window, "edge")
    return np.unwrap(np.angle(np.convolve(padded, np.hanning(2 * window + 1), "valid")))
