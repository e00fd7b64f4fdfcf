"""Getting up."""

from typing import ClassVar

import numpy as np

from ....solver.body.check import Finding
from ....solver.mechanics.posing import Array
from ...control.tuning import Tuning
from ...planners.planned_motion import PlannedMotion
from ...planners.rising import kneels, ways_up
from ...planners.strides.build import Build
from ..task import Task
from ..terms import Context, OrderTerm, Skill
from .common import BODY

HEAVY_HEAD = 0.5  # of its mass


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


class WayUp(Rise):
    """It rolls on to its belly as it can, and from there follows a way up that is planned for its body."""

    planner = "way_up"
    starts: ClassVar = {"fallen": 0.33, "half_rolled": 0.2, "half_risen": 0.05, "anywhere": 0.42}
    beginners_discount = 1.0
    move_time = 20.0
    is_planned = soft_flanks = lies_on_skin = True
    tuning = Tuning(lying_reach=1.6, arm_strength=4.0, rising_time=4.0)

    def helpers(self) -> Array:
        """One with arms to roll by has no need to throw its head about."""
        heads = np.array([body.role == "head" for body in self.creature.bodies])
        return np.asarray(super().helpers() & ~(heads & kneels(Build(self.creature))))

    def allowed_falls(self) -> float:
        """A relapse ends a test, but in a take it only tries again."""
        return 0.05

    def objections(self) -> list[Finding]:
        bodies, found = self.creature.bodies, []
        if (share := sum(body.mass for body in bodies if body.role == "head") / self.creature.mass) > HEAVY_HEAD:
            found.append(
                f"Its head is {share:.0%} of its mass, and may pin it to the ground, so that it never gets up."
            )
        if any(body.role == "arm" for body in bodies):
            gain = f"{self.tuning.arm_strength:g} times as strong"
            found.append(f"While it gets up, its arms are {gain}, so that it can lean on them.")
        return [Finding("warning", text) for text in found]

    def motions(self, context: Context) -> list[PlannedMotion]:
        return ways_up(self.creature)


SCRAMBLE = Task(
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

GETUP = Task(
    "getup",
    "way_up",
    {"unrolled": 1.6, "pose": 1.2, "limbs": 2.5, "turn": 0.6, "path": 1.5, "footfalls": 0.3}
    | {"thrash": 0.4, "skid": 5.0, "effort": 0.3, "twitch": 0.2, "limits": 0.05},
    (*BODY, "body_contacts", "phase", "tracking", "pose_errors", "slack"),
    samples=6_000_000,
    endings=("relapsed", "floored"),
    episode_steps=300,
    shove=0.03,
    foresight=1.3,
)

ORDERS = {"rise": Rise, "way_up": WayUp}
SKILLS = (Skill(GETUP, "Get Up", "Roll over and stand up, from lying any way round", SCRAMBLE),)
