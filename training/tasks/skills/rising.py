"""Getting up."""

from typing import ClassVar

import numpy as np

from ....solver.mechanics.posing import Array
from ...control.tuning import Tuning
from ..task import Task
from ..terms import OrderTerm, Skill
from .common import BODY


class Rise(OrderTerm):
    planner = "rise"
    starts: ClassVar = {"fallen": 0.4, "half_risen": 0.6}
    settings = ()
    figures = ("getup",)
    steps_anywhere = False
    whole_body = starts_lying = True
    beginners_discount = 1.5  # a way up is found by thrashing about, so at first the finer costs are waived altogether
    move_time = 16.0  # after which the ending "floored" stops it
    tuning = Tuning(lying_reach=2.5)

    def helpers(self) -> Array:
        return np.isin([body.role for body in self.creature.bodies], ("arm", "head"))


GETUP = Task(
    "getup",
    "rise",
    # Height outweighs the rest, or a biped settles for lying face down with a foot tucked under it.
    {"low": 2.0, "toppled": 0.6, "unsupported": 0.4, "unsettled": 0.5}
    | {"thrash": 0.35, "slip": 1.0, "effort": 0.4, "twitch": 0.2, "limits": 0.1},
    (*BODY, "body_contacts", "slack"),
    samples=11_000_000,
    endings=("floored",),
    episode_steps=300,
    shove=0.0,
    foresight=1.6,
)

ORDERS = {"rise": Rise}
SKILLS = (Skill(GETUP, "Get Up", "Stand up from lying any way round"),)
