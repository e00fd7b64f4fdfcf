"""Auto Setup sizes the muscles of arms, necks and tails for walking about. Keys may ask more, and then get it."""

from dataclasses import replace

import numpy as np

from ...solver.body.roles import roles_of
from ...solver.mechanics.joint_strength import JointStrength
from ...solver.mechanics.posing import Array
from .drive import Demand
from .groups import plural
from .reference import Reference
from .shot import SWINGS_ITSELF, KeyedShot

MOST = 4.0  # times: about a real arm's strength
RESERVE = 1.2  # for the reflex


def strengthened(shot: KeyedShot, reference: Reference, demand: Demand) -> tuple[JointStrength, Array, list[str]]:
    """The muscles, each one's factor, and a note. Legs, the trunk and a part whose strength is set by hand stay."""
    creature, muscles = reference.creature, JointStrength.of(reference.creature)
    factors, told = np.ones(len(creature.muscles)), []
    if not creature.muscles:
        return muscles, factors, []
    torques, roles = demand.swinging + demand.bearing, roles_of(creature)[creature.axis_bodies]
    swinging = np.minimum(reference.at_steps(shot.tension)[:, creature.axis_bodies] / SWINGS_ITSELF, 1) ** 4
    available = muscles.available(reference.motion.angles, demand.speeds, torques)
    needs = (abs(torques) * swinging / np.maximum(available, 0.1 * muscles.greatest + 1e-300)).max(0)
    parts, by_hand = roles[abs(muscles.arms).argmax(1)], [m.name in shot.plan.sized_by_hand for m in creature.muscles]
    for part in sorted(set(parts) - {"leg", "trunk", *parts[by_hand]}):
        need = RESERVE * needs[(roles == part) & (muscles.greatest > 0)].max()
        factor = MOST if part == "arm" and shot.protect.any() else min(np.ceil(2 * need) / 2, MOST)
        if factor > 1:
            factors[parts == part] = factor
            told.append(f"{factor:g} times as strong in the {plural(part)}")
    notes = [f"For this take its guessed muscles are {', and '.join(told)}"] if told else []
    return replace(muscles, forces=muscles.forces * factors), factors, notes
