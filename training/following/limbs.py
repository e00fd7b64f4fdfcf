"""A creature's arms and legs as chains, and the pose in which its legs are drawn up."""

from collections.abc import Iterator

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics.inverse_kinematics import inverse_kinematics
from ...solver.mechanics.jacobian import Jacobian
from ...solver.mechanics.posing import UP, Array, Pose


def limbs_of(creature: Creature, role: str) -> list[list[int]]:
    """Each limb's bodies, from its top to its end."""
    limbs: dict[int, list[int]] = {}
    for body, parent in enumerate(creature.parents):
        if creature.bodies[body].role == role and body not in creature.toes:
            limbs[body] = [*limbs.pop(parent, []), body]
    return [limb for limb in limbs.values() if len(limb) > 1]


def limb_length(creature: Creature, limb: list[int]) -> float:
    return float(np.linalg.norm(np.diff(creature.pivots[limb], axis=0), axis=1).sum())


def folded_legs(creature: Creature, share: float) -> Array:
    """(joint angles,): with each foot drawn straight up, leaving this share of the leg's length."""
    legs, angles = limbs_of(creature, "leg"), np.zeros((1, len(creature.axes)))
    if not legs:
        return angles[0]
    feet = np.array([leg[-1] for leg in legs])
    wanted = creature.pivots[feet] + (1 - share) * creature.length_scale * UP

    def goals(now: Pose, jacobian: Jacobian) -> Iterator[tuple[Array, Array]]:
        places = now.positions[:, feet]
        yield (wanted - places) / creature.length_scale, jacobian.linear(feet, places) / creature.length_scale

    axes = np.flatnonzero(np.isin(creature.axis_bodies, [body for leg in legs for body in leg]))
    start = creature.pivots[0], (1, 0, 0, 0), creature.ranges.mean(0)[None] * np.isin(np.arange(angles.size), axes)
    return np.asarray(inverse_kinematics(creature, goals, start, axes, creature.ranges, iterations=8)[1][0])
