"""Walking up a wall."""

import math
from dataclasses import replace

import numpy as np

from ....solver.body.check import Finding
from ....solver.mechanics.posing import Array, ancestry
from ....solver.units import Units
from ..terms import Context, Grounds, GroundTerm, Skill
from .common import percent_more
from .travelling import PATTERN_WALK

LEVELS, WALLS = 7, 256  # in training, and the rows for each level
GENTLEST, STEEPEST = 0.3, 1.03  # of the task's angle
EASIER = 0.15  # the share of gentler walls that it goes on meeting, so that it can climb whatever the shot has
FIRST_HOLD = 0.003  # leg lengths that it starts pressed in, so that every foot can take hold


class Wall(GroundTerm):
    """The creature stands at right angles to it. In training it steepens with success."""

    settings = ("wall",)
    figures = ("climb",)
    gripped = tilted = uneven = can_object = True

    def table(self, context: Context) -> Grounds:
        levels, shares = 1, np.ones(1)
        if context.purpose == "train":
            earned = np.linspace(0, 1, LEVELS)[:, None] * np.minimum(np.linspace(0, 1 / EASIER, WALLS), 1)
            levels, shares = LEVELS, np.interp(earned.ravel(), (0, 1), (GENTLEST, STEEPEST))
        angles = math.radians(self.task.wall) * shares
        normals = np.c_[-np.sin(angles), 0 * angles, np.cos(angles)]
        return Grounds(normals, levels, up=normals, depth=FIRST_HOLD)

    def helpers(self) -> Array:
        """The limbs that carry grippers, unless it has four legs to climb with."""
        grippers = [body.grip > 0 and len(self.creature.legs) < 4 for body in self.creature.bodies]
        return np.asarray(ancestry(self.creature)[grippers].any(0))

    def objections(self) -> list[Finding]:
        creature = self.creature
        hold = sum(creature.bodies[creature.body_index[name]].grip for leg in creature.legs for name in leg.foot)
        # Half of its feet are on the wall at a time, and the upper ones must also keep it from peeling off.
        needed = 2 * Units.of(creature).force * math.sin(math.radians(self.task.wall))
        if not hold:
            return [Finding("error", "None of its feet is a gripper. Tick Gripper on the bones that it climbs with.")]
        lack = f"Its feet need about {percent_more(needed / hold)} more grip to hold on to this wall."
        return [Finding("warning", lack)] if hold < needed else []


CLIMB = replace(
    PATTERN_WALK,
    name="climb",
    costs=PATTERN_WALK.costs | {"tilt": 1.0, "height": 0.5, "posture": 0.7, "effort": 0.5, "head": 0.1, "impact": 0.1},
    senses=(*PATTERN_WALK.senses, "ground_forces", "wall"),
    samples=6_000_000,
    pace=0.6,
    episode_steps=200,
    shove=0.0,
    wall=80.0,
)

GROUNDS = {"wall": Wall}
SKILLS = (Skill(CLIMB, "Climb", "Go up a wall, holding on with its grippers"),)
