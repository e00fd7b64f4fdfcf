"""Tells a clip that swims or flies from one that is performed on the ground."""

import numpy as np
from numpy.typing import ArrayLike

from ....solver.body.creature import Creature
from ....solver.mechanics.posing import Array, pose_creature
from .physique import Physique

BEATING = 0.4  # of a wing's length: a tip that travels further, against the trunk, is beating
SWAYING = 0.08  # of its length, likewise, for a tail
STEPPING = 0.25  # leg lengths: a foot that travels further fore and aft is taking steps
SLENDER = 0.06  # its thickness over its length, under which it is a snake, and lies on the ground


def may_leave_the_ground(creature: Creature) -> bool:
    return not creature.legs or any(body.role == "wing" for body in creature.bodies)


def legless_skill(creature: Creature) -> str:
    return "slither" if _is_slender(Physique(creature)) else "swim"


def _is_slender(body: Physique) -> bool:
    return bool(2 * np.median([np.median(body.hulls[each].half_size) for each in body.spine]) < SLENDER * body.length)


def skill_in(creature: Creature, angles: ArrayLike, cycle: bool) -> str:
    """Either "swim" or "fly", or else empty. `angles` is (frames, joint angles)."""
    body, pose = Physique(creature), pose_creature(creature, angles)
    wings, limbs = body.limbs("wing"), body.limbs("wing") + body.limbs("fin")
    feet = [creature.body_index[leg.foot[0]] for leg in creature.legs]
    soles = pose.place(creature, feet, creature.centres[feet])

    def tip(kind: str) -> Array:
        index, point = body.tip(kind)
        return pose.place(creature, [index], [point])[:, 0]

    def travel(kind: str) -> float:
        return float(np.linalg.norm(np.ptp(tip(kind)[:, 1:], axis=0)))

    beats = bool(limbs) and travel("wings") > BEATING * max(each.length for each in limbs)
    if wings and beats:
        steps = bool(feet) and np.ptp(soles[..., 0], axis=0).min() > STEPPING * creature.length_scale
        under_feet = tip("wings")[:, 2].min() < soles[..., 2].min(initial=np.inf) - STEPPING * creature.length_scale
        return "fly" * bool(under_feet or (cycle and not steps))
    if feet or not cycle or _is_slender(body):
        return ""
    return "swim" * (beats or travel("side") > SWAYING * body.length)
