"""Says before training which gaits a body cannot manage, and what would allow them."""

from collections.abc import Iterator

import numpy as np

from ....solver.body.check import Finding
from ....solver.body.creature import Creature
from ....solver.mechanics.posing import Array
from ..gaits import Gait
from .effort import activations
from .first_guess import first_guess
from .planning import Manner, build_and_habits, chosen_gaits, timing_in

# Of a first guess, over the hardest quarter of its stride. Optimising and learning spare a joint about this much.
BEARABLE = 2.0
SLOWER = (0.85, 0.7, 0.55, 0.4)


def gait_objections(creature: Creature, manner: Manner) -> Iterator[Finding]:
    gaits, build = (
        chosen_gaits(creature, manner),
        build_and_habits(creature)[0],
    )  # a clip with no stride is refused here
    legs = build.axes_of([body for limb in build.limbs for body in limb.bodies])
    for gait in gaits if len(legs) and not manner.clip else ():

        def strains(pace: float, gait: Gait = gait) -> Array:
            timing = timing_in(creature, manner, gait, gait.speeds[1] * manner.pace * pace)
            return (
                np.sort(abs(activations(build, first_guess(build, timing, 16, 5))[:, legs]), 0)[-4:].mean(0) / BEARABLE
            )

        if (found := strains(1.0)).max() > 1:
            bone = creature.bodies[creature.axis_bodies[legs[found.argmax()]]].name
            pace = next((each for each in SLOWER if strains(each).max() <= 1), None)
            slower = f", or a pace of {pace:g}" if pace else ""
            message = (
                f'It cannot manage a {gait.name}: that asks too much of "{bone}", so it will sag or stumble. '
                f"Muscles {np.ceil(10 * found.max()) / 10:g} times as strong would allow it, or less weight{slower}."
            )
            yield Finding("warning", message, bone)
