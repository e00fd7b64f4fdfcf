"""A creature's limbs as an animator keys them, and the frames on which each strikes a pose."""

from dataclasses import dataclass

import numpy as np

from ...solver.body.creature import Creature, Leg
from ...solver.mechanics import rotations
from ...solver.mechanics.interpolation import runs
from ...solver.mechanics.posing import Array, ancestry
from .motion import Motion

WOBBLE = 0.5  # of its usual range


@dataclass(frozen=True)
class Limb:
    name: str
    bodies: list[int]
    leg: int | None = None


def limbs_of(creature: Creature) -> list[Limb]:
    """The trunk first. A shoulder goes with its limb, and ears with the head."""
    legs = {creature.body_index[name]: index for index, leg in enumerate(creature.legs) for name in leg.bodies}
    below, limbs, owners = ancestry(creature), [Limb("trunk", [])], list[Limb]()
    for index, (body, parent) in enumerate(zip(creature.bodies, creature.parents, strict=True)):
        carried = {legs[each] for each in legs if below[each, index]}
        owner = owners[parent] if index else limbs[0]
        if index and len(carried) == 1 and (index in legs or body.role != "trunk"):
            leg = carried.pop()
            owner = next((each for each in limbs if each.leg == leg), None) or Limb(creature.legs[leg].name, [], leg)
        elif index and owner is limbs[0] and not carried and body.role != "trunk":
            owner = Limb(body.name, [])
        limbs += [owner] * (not owner.bodies and index > 0)
        owner.bodies.append(index)
        owners.append(owner)
    return limbs


def poses_of(limb: Limb, motion: Motion, least: float) -> tuple[list[int], list[int]]:
    """The frames of its extremes, and of its passing positions. A swing of under `least` heights has no extreme."""
    creature = motion.creature
    if limb.leg is not None and motion.planted[:, limb.leg].any() and not motion.planted[:, limb.leg].all():
        return _steps(creature.legs[limb.leg], motion.planted[:, limb.leg], motion)
    if 0 in limb.bodies:
        return _turning_points(motion.root[:, 2], least * creature.height), []
    swing = _on_its_base(motion, limb.bodies[-1], limb.bodies[0])
    swing = swing - swing.mean(0)
    return _turning_points(swing @ np.linalg.eigh(swing.T @ swing)[1][:, -1], least * creature.height), []


def _steps(leg: Leg, planted: Array, motion: Motion) -> tuple[list[int], list[int]]:
    """A foot passes when it is half way from where it left the ground to where it lands, as the hip sees it."""
    index = motion.creature.body_index
    foot = _on_its_base(motion, index[leg.foot[0]], index[leg.bodies[0]])
    contacts, passing = [int(frame) for run in runs(planted) for frame in run[[0, -1]]], []
    for run in (each for each in runs(~planted) if each[0] and each[-1] < len(planted) - 1):
        start, end = foot[run[0] - 1], foot[run[-1] + 1]
        passing.append(int(run[abs((foot[run] - (start + end) / 2) @ (end - start)).argmin()]))
    return contacts, passing


def _on_its_base(motion: Motion, tip: int, base: int) -> Array:
    """(frames, 3): the far end of a limb's last body, from the body that carries its first."""
    creature = motion.creature
    end = motion.poses.place(creature, [tip], (2 * creature.centres - creature.pivots)[[tip]])[:, 0]
    carrier = rotations.inverse(motion.turns[:, creature.parents[base]])
    return rotations.rotate(carrier, end - motion.poses.positions[:, base])


def _turning_points(values: Array, least: float) -> list[int]:
    """The peaks and troughs from which it goes back by more than `least`, and by more than a wobble."""
    found, low, high, rising = [], 0, 0, None
    least = max(least, WOBBLE * float(np.ptp(np.percentile(values, [10, 90]))))
    for frame, value in enumerate(values.tolist()):
        low, high = frame if value < values[low] else low, frame if value > values[high] else high
        if rising is not False and values[high] - value > least:
            found.append(high)
            rising, low = False, frame
        elif rising is not True and value - values[low] > least:
            found.append(low)
            rising, high = True, frame
    return found
