"""What each of a policy's actions acts on."""

from dataclasses import dataclass

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.mechanics.joint_strength import JointStrength
from ...solver.mechanics.posing import Array
from ..planners.strokes.stroke import Stroke
from .controller import Controller


@dataclass(frozen=True)
class ActionMap:
    """Indices, in the order of the actions: joint axes, muscles, legs (three actions each), then grippers."""

    acted_axes: Array  # all that the policy has a say in, by whichever means
    axes: Array
    muscles: Array
    legs: Array
    grippers: Array  # bodies
    motorised: bool
    stroke: Stroke | None = None  # if it has one, its modes are all of the actions

    @classmethod
    def of(cls, creature: Creature, controller: Controller, control: str, gripping: bool) -> "ActionMap":
        acted, none = controller.acted_axes, np.zeros(0, int)
        if not len(acted):
            raise ThewError("nothing can be learned: no muscle moves a joint of the legs or the trunk")
        if controller.stroke:
            return cls(acted, none, none, none, none, False, controller.stroke)
        if control == "feet" and not creature.legs:
            raise ThewError("a creature with no legs cannot be controlled by its feet")
        return cls(
            acted,
            acted if control in ("reflex", "torque", "speed") else none,
            np.flatnonzero(JointStrength.of(creature).arms[:, acted].any(1)) if control == "excitation" else none,
            np.arange(len(creature.legs)) if control == "feet" else none,
            grippers(creature) if gripping else none,
            control in ("torque", "speed"),
        )

    @property
    def count(self) -> int:
        return len(self.stroke.modes) if self.stroke else self.first_grip + len(self.grippers)

    @property
    def first_grip(self) -> int:
        return len(self.axes) + len(self.muscles) + 3 * len(self.legs)


def grippers(creature: Creature) -> Array:
    return np.flatnonzero([body.grip > 0 for body in creature.bodies])


def numbered(chosen: Array, size: int, first: int = 0) -> Array:
    """(size,): a running number from `first` at the indices chosen, and -1 elsewhere."""
    numbers = np.full(size, -1)
    numbers[chosen] = first + np.arange(len(chosen))
    return numbers
