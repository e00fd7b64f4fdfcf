"""How the trunk, the head and the arms go with the feet. Lengths are in leg lengths, and turns are rotation vectors."""

from dataclasses import dataclass

import numpy as np

from ....solver.mechanics.posing import Array
from ..legs import hang
from .build import Build
from .footwork import Footwork
from .timing import Timing, filtered, swaying

ROLL, PITCH, YAW = np.eye(3)
HARMONICS = np.arange(7)

# Amplitudes in radians, walking and running.
PELVIS_TURN, PELVIS_DROP = np.radians([6.5, 6]), np.radians([4.5, 4.5])
CHEST_TURN, LEAN = np.radians([6.5, 15]), np.radians([2.5, 10])  # of an upright trunk, against its pelvis; and forwards
ARM_SWING, ARM_BACK = np.radians([18, 36]), np.radians([3, 14])
ELBOW_BEND, ELBOW_SWING = np.radians([28, 82]), np.radians([13, 20])
NOD, NECK_NOD = np.radians([2.0, 2.5]), np.radians([5.5, 5.5])  # of a head that is upright, and of one that is held out
BACK_SAG = np.radians([3.3, 3.5])  # twice a stride, under the load
GIRDLE_TRAVEL = 0.022  # the most that a hip goes round or up: a wide pelvis turns less
SPINE_FLEX = 0.26  # radians for each leg length by which the hind feet gather towards the fore
BLADE_SWING, COLLAR_SWING = 0.42, 0.18  # radians for each leg length that the foot is ahead; a share of the arm's swing
ARM_LAG, ELBOW_LAG = -0.04, 0.01  # strides, behind the foot that it goes with
ROCKING = 0.3  # radians from nose up to nose down: a bound avoids more by aiming its pushes at its centre of mass
UPRIGHT = 0.7  # sine of the trunk's slope


@dataclass(frozen=True)
class Carriage:
    """Each has a row for each frame."""

    pelvis: Array
    angles: Array  # zero for the legs


def bounces(build: Build, timing: Timing, clock: Array) -> Array:
    """(frames, rows of legs): the rise and fall that the loads give to each pair of hips."""
    loads, rates = timing.loads(clock), 2 * np.pi * HARMONICS[1:] / timing.period
    rises = filtered(np.stack([loads[:, row].mean(1) for row in build.rows], 1), np.r_[0, -1 / rates**2])
    rocking, most = rises - rises.mean(1, keepdims=True), ROCKING * np.ptp(build.hips[:, 0]) / 2
    return np.asarray(rises - rocking * max(1 - most / max(np.ptp(rocking[:, 0]), 1e-9), 0))


def balanced_centres(build: Build, timing: Timing, clock: Array, feet: Footwork) -> Array:
    """(frames, 2): the path of an inverted pendulum that stands on the feet, wherever they press."""
    loads, steady = timing.loads(clock) * build.shares, np.outer(clock, (timing.stride, 0))
    offsets = (loads[..., None] * (feet.pressures[..., :2] - steady[:, None] - build.centre[:2])).sum(1)
    offsets /= loads.sum(1).mean()
    gains = 1 / (1 + (2 * np.pi * HARMONICS / timing.period) ** 2 * build.centre[2])
    return np.asarray(steady + build.centre[:2] + filtered(offsets, gains * np.r_[build.is_biped, HARMONICS[1:] > 0]))


def carriage(build: Build, timing: Timing, clock: Array, feet: Footwork) -> Carriage:
    def amount(both: Array) -> float:
        return float(both[0] * timing.vigour + (both[1] - both[0] * timing.vigour) * timing.running)

    angles, loads = np.zeros((len(clock), len(build.driven))), timing.loads(clock)
    ahead = feet.ankles[..., 0] - timing.stride * clock[:, None]
    ahead -= ahead.mean(0)
    turns = []
    for row in build.rows:
        most = GIRDLE_TRAVEL / max(abs(build.hips[row, 1]).mean(), 1e-3)
        opposed = np.sin(np.pi * np.ptp(timing.footfalls[row])) ** 2 * (row.sum() == 2)
        turn, drop = (min(amount(each), most) * opposed for each in (PELVIS_TURN, PELVIS_DROP))
        turn *= all(build.limbs[leg].girdle < 0 for leg in np.flatnonzero(row))  # blades do that for it
        turning, dropping = (each[:, row] @ build.sides[row] for each in (ahead, loads))
        turns.append(np.outer(_wave(turning, 0, 1), -turn * YAW) + np.outer(_wave(dropping, 0, 2), drop * ROLL))
    pelvis: Array = turns[0]
    chest: Array = turns[-1]
    swing = _wave(ahead[:, build.rows[-1]], ARM_LAG, 1, axis=0)
    sag = _wave(loads[:, build.rows[0]].sum(1), 0, 2)
    if len(turns) > 1:
        gathering = swaying(ahead[:, build.rows[0]].mean(1) - ahead[:, build.rows[1]].mean(1), 0, 1)
        arch = np.outer(SPINE_FLEX * gathering - amount(BACK_SAG) * sag, PITCH)
        pelvis, chest = pelvis - 0.6 * arch, chest + 0.4 * arch
        nod = np.outer(amount(NECK_NOD) * _wave(loads[:, build.fore].sum(1), 0.03, 2), PITCH)
    else:
        is_upright = _is_upright(build)
        lean = (amount(LEAN) * max(timing.speed, 1) ** 0.5 + timing.running * _leaning_back(build)) * PITCH * is_upright
        chest = pelvis * YAW * (-amount(CHEST_TURN) / max(amount(PELVIS_TURN), 1e-9) if is_upright else -0.3) + lean
        pelvis, nod = pelvis + 0.6 * lean, np.outer(amount(NOD) * _wave(loads.sum(1), 0.06, 2), PITCH)
    if not build.spine:
        pelvis, chest = pelvis / 2, pelvis / 2
    bend(build, angles, build.spine, chest - pelvis)
    _hold_head(build, angles, chest, nod, len(turns) > 1)

    for leg, limb in enumerate(build.limbs):
        if limb.girdle >= 0:
            bend(build, angles, [limb.girdle], np.outer(-BLADE_SWING * swaying(ahead[:, leg], 0, 3), PITCH))
    for arm in build.arms:
        _swing_arm(build, angles, arm, swing, [amount(each) for each in (ARM_SWING, ARM_BACK, ELBOW_BEND, ELBOW_SWING)])
    return Carriage(pelvis, np.clip(angles, *build.creature.ranges))


def _wave(values: Array, lag: float, harmonics: int, axis: int | None = None) -> Array:
    """From -1 to 1, unless they hardly vary."""
    found = swaying(values, lag, harmonics)
    return np.asarray(found / np.maximum(abs(found).max(axis), 0.02))


def _leaning_back(build: Build) -> float:
    """Radians by which its shoulders are behind its hips in the stance."""
    spans = [build.creature.pivots[arm[0]] / build.scale - build.hips.mean(0) for arm in build.arms]
    return max((float(np.arctan2(-x, z)) for x, _, z in spans if x < 0), default=0.0)


def _is_upright(build: Build) -> bool:
    span = build.creature.centres[build.head] - build.creature.pivots[0]
    return bool(span[2] > UPRIGHT * np.linalg.norm(span))


def bend(build: Build, angles: Array, chain: list[int], turns: Array) -> None:
    """Share these turns among the joints of a chain that can make them."""
    axes = build.axes_of(chain)
    directions = build.directions[axes]
    angles[:, axes] += turns @ np.linalg.solve(directions.T @ directions + 0.02 * np.eye(3), directions.T)


def _hold_head(build: Build, angles: Array, chest: Array, nod: Array, is_held_out: bool) -> None:
    """The eyes stay steady whatever the chest does. A long neck nods from its root, and the skull takes some back."""
    neck = build.chain(build.head, "head")
    if is_held_out and len(neck) > 1:
        bend(build, angles, neck[:1], (nod - 0.6 * chest) * PITCH)
        bend(build, angles, neck[1:], (-0.25 * nod - 0.2 * chest) * PITCH)
        bend(build, angles, neck, -chest * (1 - PITCH))
    else:
        bend(build, angles, neck, nod - chest)


def _swing_arm(build: Build, angles: Array, arm: list[int], swings: Array, amounts: list[float]) -> None:
    """A pendulum that goes with the foot of the other side. An arm that is held out swings that much less."""
    creature, (swing, back, elbow_bend, elbow_swing) = build.creature, amounts
    if not len(shoulder := build.axes_of(arm[:1])):
        return
    own, hanging = (
        swings[:, build.leaders[shoulder[0]] == np.flatnonzero(build.rows[-1])][:, 0],
        -hang(creature, arm[0])[2],
    )
    hanging = float(np.clip(1.25 * hanging, 0.2, 1)) * (1 if build.is_biped else 0.5)
    bend(build, angles, arm[:1], np.outer((back - swing * own) * hanging, PITCH))
    if build.role(collar := creature.parents[arm[0]]) == "girdle":
        bend(build, angles, [collar], np.outer(-COLLAR_SWING * swing * own * np.sign(creature.pivots[arm[0], 1]), YAW))
    if len(arm) > 1 and len(elbow := build.axes_of(arm[1:2])):
        upper, lower = creature.pivots[arm[1]] - creature.pivots[arm[0]], hang(creature, arm[1])
        bent = np.arccos(np.clip(upper @ lower / max(float(np.linalg.norm(upper)), 1e-300), -1, 1))
        way = np.sign(creature.ranges[:, elbow[0]].sum())
        angles[:, elbow[0]] += way * hanging * (max(elbow_bend - bent, 0) + elbow_swing * swaying(own, ELBOW_LAG))
        if len(arm) > 2:  # the hand trails
            bend(build, angles, arm[2:3], np.outer(0.4 * elbow_swing * hanging * swaying(own, -0.3), PITCH) * -1)
