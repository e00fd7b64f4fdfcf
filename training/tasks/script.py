"""References, or poses to start from, as the script that `kernels.cues` reads."""

import math
from collections.abc import Sequence

import numpy as np

from ...solver.body.creature import Creature
from ...solver.body.links import merge_fixed
from ...solver.mechanics.clip_poses import placed
from ...solver.mechanics.joint_strength import JointStrength
from ...solver.mechanics.posing import Array
from ...solver.mechanics.statics import stance_torques
from ...solver.runtime import constants
from ...solver.runtime.storage import Tables
from ...solver.units import STEP, Units
from ..control.controller import Physique
from ..planners.demands import TOUCHING, demands
from ..planners.reference import Reference
from .kernels import layout
from .kernels.cues import CUE_COLUMNS, OTHER_COLUMNS
from .kernels.endings import LONGEST_DOWN
from .kernels.layout import Arena
from .task import Task

CYCLE_DETAIL = 8  # frames in a step, so that a cycle keeps its length though that is no whole number of steps
ANGLE_LEAD, TORQUE_LEAD = 0.5, 1.0  # steps; a target is held for a whole one, and muscles take time to answer
FROM_THE_TOP = 0.2  # the share of training's episodes that start where a one-off move starts
SWING_HEIGHT = 0.06  # leg lengths, from which a foot should certainly be off the ground

Columns = dict[str, Array]  # each is (frames, numbers)


def following(
    creature: Creature, physique: Physique, references: Sequence[Reference], anywhere: bool
) -> tuple[Array, Array]:
    """The script's frames, and those that episodes start at: each reference's first, or `anywhere` along it."""
    starts: list[int] = []
    parts, first = [], 0
    for reference in references:
        columns = _frames(creature, physique, reference)
        count = len(columns["next"])
        columns["next"] += first
        parts.append(_laid_out(creature, columns))
        again = 0 if reference.cycle else round(FROM_THE_TOP * count)
        starts += [*range(first, first + count), *[first] * again] if anywhere else [first]
        first += count
    return np.vstack(parts), np.array(starts)


def starting_from(creature: Creature, orientations: Array, angles: Array) -> tuple[Array, Array]:
    return _laid_out(creature, {"orientation": orientations, "angles": angles}), np.arange(len(angles))


def move_steps(task: Task, frames: Array) -> int | None:
    """The most steps that a one-off move can take; None for what goes on and on."""
    if task.orders == "rise":
        return round(LONGEST_DOWN / STEP)
    ends = np.flatnonzero(frames[:, list(CUE_COLUMNS).index("over")]) if task.follows else np.zeros(0, int)
    return int(np.diff(np.r_[-1, ends]).max()) if len(ends) else None


def script_tables(frames: Array, starts: Array) -> Tables:
    return {
        Arena.script: constants(layout.Number, frames.size, number=frames.ravel()),
        Arena.starts: constants(layout.Number, len(starts), number=starts),
    }


def _laid_out(creature: Creature, columns: Columns) -> Array:
    counts = {"axes": len(creature.axes), "legs": len(creature.legs), "links": 3 * len(merge_fixed(creature).parents)}
    sizes, frames = CUE_COLUMNS | {name: counts[each] for name, each in OTHER_COLUMNS.items()}, len(columns["angles"])
    return np.hstack(
        [columns.get(name, np.zeros((frames, size))).reshape(frames, size) for name, size in sizes.items()]
    )


def _frames(creature: Creature, physique: Physique, reference: Reference) -> Columns:
    units, links = Units.of(creature), merge_fixed(creature)
    step = STEP * units.time
    if reference.cycle:
        count = max(round(reference.seconds / step * CYCLE_DETAIL), 1)
        times, later = np.arange(count) / count * reference.seconds, (np.arange(count) + CYCLE_DETAIL) % count
    else:
        count = math.ceil(reference.seconds / step) + 2  # the last is at rest
        times, later = np.arange(count) * step, np.minimum(np.arange(count) + 1, count - 1)
    now = demands(creature, reference, times)
    feet = [[creature.body_index[name] for name in leg.foot] for leg in creature.legs]
    heights = np.reshape([now.clearances[:, foot].min(1) for foot in feet], (len(feet), count)).T / units.length
    others = [i for i, body in enumerate(creature.bodies) if body.role not in ("tail", "leg")]
    lying = now.clearances[:, others].min(1, initial=np.inf) < 2 * TOUCHING * units.length
    return {
        "next": later,
        "over": (later == np.arange(count)) & (not reference.cycle),
        "lying": np.convolve(lying, np.ones(5))[2:-2] > 0,
        "airborne": ~now.frames.planted.any(1) & (now.clearances.min(1) > 0) & ~lying,
        "height": now.centre[:, 2] / units.length,
        "phase": now.frames.phases,
        "goal_height": np.full(count, reference.goal[0]),
        "goal_distance": np.full(count, reference.goal[1]),
        "orientation": now.frames.root_rotations,
        "velocity": now.velocity / units.speed,
        "momentum": now.momentum / (units.inertia * units.rate),
        "root_height": now.frames.root_positions[:, 2] / units.length,
        "root_spin": now.root_spin / units.rate,
        "root_velocity": now.root_velocity / units.speed,
        "angles": now.frames.angles,
        "speeds": now.speeds / units.rate,
        "targets": _targets(creature, physique, reference, times),
        "swings": ~now.frames.planted * np.clip(heights / SWING_HEIGHT, 0.3, 1),
        "centres": (placed(creature, now.pose, links.first_body, links.centres) - now.pose.positions[:, :1])
        / units.length,
    }


def _targets(creature: Creature, physique: Physique, reference: Reference, times: Array) -> Array:
    """Where the reflex must aim for the muscles to give the torques that the motion demands."""
    step = STEP * creature.time_scale
    soon = demands(creature, reference, times + TORQUE_LEAD * step)
    wanted = soon.torques - stance_torques(creature)  # the muscles hold the stance already
    available = JointStrength.of(creature).available(soon.frames.angles, soon.speeds, wanted)
    stiffness, damping = physique.reflex.T
    excitation = np.clip(wanted / np.maximum(available, 1e-12), -1, 1) + damping * soon.speeds * creature.time_scale
    offsets = np.divide(excitation, stiffness, out=np.zeros_like(excitation), where=stiffness > 0)
    return np.asarray(reference.at(times + ANGLE_LEAD * step).angles + offsets)
