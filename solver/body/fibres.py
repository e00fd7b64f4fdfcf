"""Sizes a muscle's fibres, so that it stays on the useful part of its force-length curve over its joints' ranges."""

from dataclasses import replace

import numpy as np

from ..mechanics.muscle_curves import force_length
from ..mechanics.posing import Array
from .creature import Creature, Muscle

SHORTEST_STRETCH, LONGEST_STRETCH = 0.75, 1.2  # optimal lengths: what a joint's whole range may do to the fibres
LEAST_STANCE_STRETCH = 0.85  # optimal lengths: any slacker, and it would be weak in the stance
LEAST_TRAVEL = 1.0  # rad: a narrower range would give fibres so short that they act as a stiff spring
LEAST_FORCE_SHARE = 0.3  # of the maximum force: a muscle that gives less in the stance is not enlarged any further
NO_ARM = 1e-4  # leg lengths: a muscle with a smaller moment arm turns no joint
SHORTEST_ARM = 0.002  # leg lengths: sizing for a smaller moment arm would give a huge force
NOMINAL_ARM = 0.05  # leg lengths, for a muscle that turns no joint


def main_axis(creature: Creature, arms: Array) -> tuple[int | None, float]:
    """The axis that a muscle with these moment arms turns most, if any, and the moment arm to size it for."""
    if abs(arms).max(initial=0) <= NO_ARM * creature.length_scale:
        return None, NOMINAL_ARM * creature.length_scale
    return int(abs(arms).argmax()), float(max(abs(arms).max(), SHORTEST_ARM * creature.length_scale))


def sized_fibres(creature: Creature, arms: Array, optimal_length: float | None = None) -> tuple[float, float]:
    """The optimal length, unless it is given, and the stretch in the stance."""
    axis, arm = main_axis(creature, arms)
    shortening = lengthening = arm
    if axis is not None:
        travel = np.array([each.range for _, each in creature.axes]) * arms[:, None]
        shortening, lengthening = float(travel.max(1).sum()), float(-travel.min(1).sum())
    fitting = max(shortening + lengthening, LEAST_TRAVEL * arm) / (LONGEST_STRETCH - SHORTEST_STRETCH)
    optimal = fitting if optimal_length is None else optimal_length
    # No longer than optimal in the stance, so that no passive tension has to be fought there.
    stretch = min(1.0, LONGEST_STRETCH - lengthening / optimal)
    if stretch == 1 and optimal_length is None:
        optimal = max(optimal, shortening / (1 - SHORTEST_STRETCH))
    return optimal, max(stretch, LEAST_STANCE_STRETCH)


def stance_force_share(stretch: float) -> float:
    return max(float(force_length(stretch)), LEAST_FORCE_SHARE)


def with_fibres(muscle: Muscle, optimal_length: float, stance_stretch: float) -> Muscle:
    """The muscle with other fibres, but the same force in the stance and the same top speed in metres a second."""
    return replace(
        muscle,
        optimal_length=optimal_length,
        stance_stretch=stance_stretch,
        max_force=muscle.max_force * stance_force_share(muscle.stance_stretch) / stance_force_share(stance_stretch),
        max_speed=muscle.max_speed * muscle.optimal_length / optimal_length,
    )
