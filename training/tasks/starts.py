"""The start terms: the states that episodes begin in."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array
from ...solver.units import Units
from ..planners.demands import Demands
from ..planners.planned_motion import PlannedMotion
from ..planners.stepping_pattern import PARTS
from .terms import Context, Starts, StartTerm

Motions = Sequence[Demands[PlannedMotion]]

HALF_ROLLED, WIDEST_ROLL, FASTEST_ROLL = 256, 2.4, 2.5  # starts; radians; radians in a unit of time
CROUCH = 1.4  # lifts
BIN_TIME = 2.0  # of a motion, over which starts share a failure rate
FALLS = {"train": 512, "test": 256, "perform": 8}
HALF_RISEN = 768


def stance(context: Context, motions: Motions) -> Starts:
    """At rest. With `crouched_start`, sometimes crouched in training, always in a test, and never in a performance."""
    chance = context.task.crouched_start
    chance = {"train": chance, "test": float(chance > 0), "perform": 0.0}[context.purpose]
    return Starts(np.arange(2), [1 - chance, chance], crouch=[0, CROUCH])


def stride(context: Context, motions: Motions) -> Starts:
    """Under way; but at rest on a wall, where every foot must first take hold."""
    return replace(stance(context, motions), moving=not context.task.wall)


def anywhere(context: Context, motions: Motions) -> Starts:
    """At any frame of any motion, in its pose and at its speed."""
    units, counts = Units.of(context.creature), [len(each.speeds) for each in motions]
    bins = [
        np.linspace(0, each.frames.seconds / units.time / BIN_TIME, len(each.speeds)).astype(int) for each in motions
    ]
    firsts = np.cumsum([0, *(each[-1] + 1 for each in bins[:-1])])
    return Starts(
        np.concatenate(bins) + np.repeat(firsts, counts),
        chance=1 / np.repeat(counts, counts),
        frame=np.arange(sum(counts)),
        angles=np.vstack([each.frames.angles for each in motions]),
        speeds=np.vstack([each.speeds for each in motions]) / units.rate,
        root_height=np.concatenate([each.frames.root_positions[:, 2] for each in motions]) / units.length,
        orientation=np.vstack([each.frames.root_rotations for each in motions]),
        root_spin=np.vstack([each.root_spin for each in motions]) / units.rate,
        root_velocity=np.vstack([each.root_velocity for each in motions]) / units.speed,
    )


def beginning(context: Context, motions: Motions) -> Starts:
    firsts = _firsts(motions)
    columns = {name: each[firsts] for name, each in vars(anywhere(context, motions)).items() if np.ndim(each)}
    return replace(Starts(**columns), bins=np.arange(len(motions)), chance=1.0)


def fallen(context: Context, motions: Motions) -> Starts:
    from ..planners.falls import fallen_poses  # it simulates, and Blender loads this module

    turns, angles = fallen_poses(context.creature, FALLS[context.purpose], context.rng(context.seed, 1))
    return Starts(np.arange(len(angles)), frame=_in_turn(motions, len(angles)), angles=angles, orientation=turns)


def half_risen(context: Context, motions: Motions) -> Starts:
    from ..planners.falls import half_risen_poses

    crouch = context.controller.pattern_angles[:, PARTS.index("crouch")]
    turns, angles = half_risen_poses(context.creature, crouch, HALF_RISEN, context.rng(context.seed, 2))
    return Starts(np.arange(len(angles)), frame=_in_turn(motions, len(angles)), angles=angles, orientation=turns)


def half_rolled(context: Context, motions: Motions) -> Starts:
    """On its way over. A deep chest has to be swung upright, and a learner finds that by working back from these."""
    frames, every = _in_turn(motions, HALF_ROLLED), anywhere(context, motions)
    assert every.angles is not None
    rolls, lying = np.outer(np.linspace(-1, 1, HALF_ROLLED), (1, 0, 0)), np.asarray(every.orientation)[frames]
    turns = rotations.product(rotations.from_vector(WIDEST_ROLL * rolls), lying)
    spins = -np.sin(rolls * np.pi / 2) * context.rng(context.seed, 3).uniform(0, FASTEST_ROLL, (HALF_ROLLED, 1))
    bins, angles = np.arange(HALF_ROLLED) // 16, every.angles[frames]
    return Starts(bins, frame=frames, angles=angles, orientation=turns, root_spin=spins)


def _firsts(motions: Motions) -> Array:
    return np.cumsum([0, *(len(each.speeds) for each in motions[:-1])])


def _in_turn(motions: Motions, count: int) -> Array:
    """The first frame of each motion, over and over."""
    return np.resize(_firsts(motions), count)


STARTS = {
    "stance": StartTerm(stance),
    "stride": StartTerm(stride, in_tests=False),
    "beginning": StartTerm(beginning, needs_motions=True),
    "anywhere": StartTerm(anywhere, in_tests=False, needs_motions=True),
    "fallen": StartTerm(fallen),
    "half_risen": StartTerm(half_risen, in_tests=False),
    "half_rolled": StartTerm(half_rolled, in_tests=False, needs_motions=True),
}
