"""What one muscle does to the joints that it crosses."""

from dataclasses import dataclass, replace

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics.muscle_curves import force_length
from ...solver.mechanics.muscle_paths import fibre_stretch, muscle_geometry
from ...solver.mechanics.posing import Array

SLIGHT = 0.02  # of the muscle's largest moment arm


@dataclass(frozen=True)
class Pull:
    body: str
    number: int  # of the axis within the body's joint, from zero
    axis: int  # among all the creature's axes
    arm: float  # m, in the stance; its sign is the way that the joint turns


def pulls(creature: Creature, muscle: str) -> list[Pull]:
    """The axes that the muscle turns, the strongest first."""
    alone = _alone(creature, muscle)
    if not alone.muscles or not creature.axes:
        return []
    arms = muscle_geometry(alone)[1][0]
    owners = [body for body, _ in creature.axes]
    least = max(SLIGHT * np.abs(arms).max(), 1e-6 * creature.length_scale)
    return [
        Pull(creature.bodies[owners[axis]].name, axis - owners.index(owners[axis]), axis, float(arms[axis]))
        for axis in np.argsort(-np.abs(arms), kind="stable").tolist()
        if abs(arms[axis]) > least
    ]


def turned_bodies(creature: Creature) -> dict[str, set[str]]:
    """By muscle, the bodies whose joints it turns."""
    arms = np.abs(muscle_geometry(creature)[1])
    return {
        muscle.name: {
            creature.bodies[creature.axes[axis][0]].name for axis in np.flatnonzero(own > SLIGHT * own.max(initial=0))
        }
        for muscle, own in zip(creature.muscles, arms, strict=True)
    }


def torque_curve(creature: Creature, muscle: str, pull: Pull, steps: int = 5) -> list[tuple[float, float]]:
    """(radians, N m) across the axis's range, at full effort. The torque is negative where the pull reverses."""
    alone, curve = _alone(creature, muscle), []
    for angle in np.linspace(*creature.axes[pull.axis][1].range, steps):
        angles = np.eye(len(creature.axes))[pull.axis] * angle
        force = alone.muscles[0].max_force * force_length(fibre_stretch(alone, angles))[0]
        arm = muscle_geometry(alone, angles)[1][0, pull.axis]
        curve.append((float(angle), float(force * arm * np.sign(pull.arm))))
    return curve


def flexed_angles(creature: Creature, muscle: str, amount: float) -> Array:
    """Each joint turned in proportion to the pull on it. At 1 the one pulled hardest is at its limit."""
    angles, found = np.zeros(len(creature.axes)), pulls(creature, muscle)
    if found:
        lower, upper = creature.axes[found[0].axis][1].range
        turn = amount * (upper if found[0].arm > 0 else -lower) / abs(found[0].arm)
        for pull in found:
            angles[pull.axis] = np.clip(turn * pull.arm, *creature.axes[pull.axis][1].range)
    return angles


def _alone(creature: Creature, muscle: str) -> Creature:
    return replace(creature, muscles=tuple(each for each in creature.muscles if each.name == muscle))
