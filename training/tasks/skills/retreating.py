"""Walking backwards in a crouch."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from ..task import Style
from ..terms import Context, Orders, OrderTerm, Skill
from .travelling import PATTERN_WALK

SPEED = 0.25  # in the solver's units, where a walk is 0.4


class Backwards(OrderTerm):
    starts: ClassVar = {"stance": 0.4, "stride": 0.6}
    figures = ("travel",)

    def table(self, context: Context, rng: np.random.Generator) -> Orders:
        return Orders(np.array([self.task.order_steps]), speed=-SPEED * context.pace)


RETREAT = replace(PATTERN_WALK, name="retreat", orders="backwards", style=Style(crouch=0.6))

ORDERS = {"backwards": Backwards}
SKILLS = (Skill(RETREAT, "Retreat", "Back away in a crouch"),)
