"""Jumps and backflips."""

from dataclasses import replace

import numpy as np

from ....solver.body.check import Finding
from ....solver.body.creature import Creature
from ....solver.errors import ThewError
from ....solver.mechanics.joint_strength import JointStrength
from ....solver.units import Units
from ...planners.demands import demands
from ...planners.leaps import FLIP_SPEED, PHASES, TAKE_OFF, leap
from ...planners.planned_motion import PlannedMotion
from ..task import Order, Task
from ..terms import Context, Skill
from .common import BODY, FOLLOWING, TRACKING, Following, percent_more

MOST_PUSH = 0.85  # of the work that the legs could do in a push-off; docs/moves.md says where it comes from
TRAINING_LEAPS, TEST_LEAPS = 40, 12
TRAINING_MARGIN = 0.12  # a policy is at its worst at the edges of what it has seen
ROUNDING = 0.02  # leg lengths, by which an order in metres may lie outside what was learned
REMEDY = "it takes about {} more strength in the legs. Raise Stronger, or make it lighter."


class Leap(Following):
    settings = ("heights", "distances")
    directions = ("height", "distance")
    figures = ("jump",)

    def motions(self, context: Context) -> list[PlannedMotion]:
        """One from each equal part of each range, so that a few cover both."""
        if context.purpose == "perform":
            return [self.motion_for(Order())]
        count, margin = (TRAINING_LEAPS, TRAINING_MARGIN) if context.purpose == "train" else (TEST_LEAPS, 0)
        rng, (lowest, highest) = context.rng(context.seed, 4), self.task.heights
        shares = (np.array([rng.permutation(count), rng.permutation(count)]) + rng.random((2, count))) / count
        heights = np.interp(shares[0], (0, 1), (lowest * (1 - margin), highest * (1 + margin)))
        distances = np.interp(shares[1], (margin, 1 - margin / 2), self.task.distances)
        return [leap(self.creature, *goal) for goal in zip(heights.tolist(), distances.tolist(), strict=True)]

    def motion_for(self, order: Order) -> PlannedMotion:
        task, length = self.task, self.creature.length_scale
        height = 0.25 * task.heights[0] + 0.75 * task.heights[1] if order.height is None else order.height / length
        distance = task.distances[0] if order.distance is None else order.distance / length
        for what, value, (least, most) in (("height", height, task.heights), ("distance", distance, task.distances)):
            if not least - ROUNDING <= value <= most + ROUNDING:
                raise ThewError(
                    f"it learned to jump a {what} of {least * length:.2f} to {most * length:.2f} m, "
                    f"not {value * length:g}; a task file can set other {what}s"
                )
        return leap(self.creature, height, distance)

    def objections(self) -> list[Finding]:
        creature, highest = self.creature, self.task.heights[1]
        if (lack := push_share(creature, highest) / MOST_PUSH) <= 1:
            return []
        need = f"It cannot jump as high as {highest * creature.length_scale:.2f} m"
        heights = np.linspace(highest, 0.05, 9)[1:].tolist()
        if best := next((height for height in heights if push_share(creature, height) <= MOST_PUSH), 0):
            need += f", only about {best * creature.length_scale:.2f} m"
        return [Finding("warning", f"{need}: {REMEDY.format(percent_more(lack))}", creature.legs[0].bodies[0])]


class Flip(Following):
    figures = ("flip",)

    def motions(self, context: Context) -> list[PlannedMotion]:
        return [leap(self.creature, 0.0, 0.0, flip=True)]

    def objections(self) -> list[Finding]:
        if (lack := push_share(self.creature, 0.0, flip=True) / MOST_PUSH) <= 1:
            return []
        speed = FLIP_SPEED * Units.of(self.creature).speed
        need = f"A backflip must leave the ground at {speed:.1f} m/s, which its muscles cannot reach"
        return [Finding("warning", f"{need}: {REMEDY.format(percent_more(lack))}", self.creature.legs[0].bodies[0])]


def push_share(creature: Creature, height: float, flip: bool = False) -> float:
    """The work that a leap's push-off demands of the legs, as a share of what they could do at its speeds."""
    motion = leap(creature, height, 0.0, flip)
    start, end = np.interp(PHASES[TAKE_OFF - 1 : TAKE_OFF + 1], motion.phases, motion.times)
    push = demands(creature, motion, np.linspace(start, end, 12))
    available = JointStrength.of(creature).available(push.frames.angles, push.speeds, push.torques)
    in_legs = [creature.body_index[name] for leg in creature.legs for name in leg.bodies]
    power = np.maximum(push.torques * push.speeds, 0) * np.isin([body for body, _ in creature.axes], in_legs)
    return float(power.sum() / max((available * abs(push.speeds))[power > 0].sum(), 1e-12))


JUMP = Task(
    "jump",
    "leap",
    {"pose": 1.0, "limbs": 2.0, "turn": 0.7, "path": 6.0, "momentum": 1.2} | FOLLOWING,
    (*BODY, "phase", *TRACKING, "leap", "ground_forces", "joint_forces"),
    samples=6_000_000,
    endings=("lost", "grounded"),
    shove=0.03,
    foresight=1.3,
)
BACKFLIP = replace(
    JUMP,
    name="backflip",
    orders="flip",
    costs={"pose": 0.8, "limbs": 1.0, "turn": 0.7, "path": 1.5, "momentum": 1.0} | FOLLOWING,
    senses=(*BODY, "phase", *TRACKING),
)

ORDERS = {"leap": Leap, "flip": Flip}
SKILLS = (
    Skill(JUMP, "Jump", "Crouch, jump to a height or a distance, and land"),
    Skill(BACKFLIP, "Backflip", "Take off, tuck, turn over backwards and land"),
)
