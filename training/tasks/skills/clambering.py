"""The repertoire's climb: from the floor, up a wall, to standing on its top."""

import numpy as np

from ....solver.body.check import Finding
from ....solver.ground import BOX_FACES, Box
from ....solver.mechanics.posing import Array, ancestry
from ....solver.solids import Solid
from ...control.controller import FIRMEST
from ...control.tuning import Tuning
from ...planners.climbs.ascent import ascent, climber_of
from ...planners.climbs.climber import gripping_bodies, unfitness
from ...planners.planned_motion import PlannedMotion
from ...planners.strides.build import Build
from ..task import Task
from ..terms import Context, Grounds, GroundTerm
from .common import TRACKING, Following

WALLS = {"train": 21, "test": 10, "perform": 1}
SLOPE = 0.015  # of the top of the wall that it is tested on, along it
DEPTH, ELBOW_ROOM = 4.0, 2.0  # leg lengths: across that top, and beside the outermost climbs


def wall_heights(context: Context) -> list[float]:
    """A test's lie between training's. A performance has the lowest, until a shot gives it another."""
    count = WALLS[context.purpose]
    shares = (np.arange(count) + 0.5) / count if context.purpose == "test" else np.linspace(0, 1, count)
    return list(np.interp(shares, (0, 1), context.task.heights).tolist())


class Ledge(GroundTerm):
    """Training has a box, which is quick. A test has a solid, as a shot does: one long wall that rises gently."""

    gripped = True

    def table(self, context: Context) -> Grounds:
        heights, distance = wall_heights(context), climber_of(self.creature).distance
        if context.purpose == "train":  # each episode makes it as high as its own wall
            length, size = self.creature.length_scale, (DEPTH, DEPTH, 2 * heights[0])
            return Grounds(
                np.zeros((0, 3)), box=Box((length * (distance + DEPTH / 2), 0, 0), tuple(length * np.array(size)))
            )
        length = (heights[-1] - heights[0]) / SLOPE
        corners = Box((distance + DEPTH / 2, length / 2, 0.5), (DEPTH, length + 2 * ELBOW_ROOM, 1)).corners
        corners[:, 2] *= heights[0] + SLOPE * corners[:, 1] * (length > 0)
        faces = np.array(BOX_FACES)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        return Grounds(np.zeros((0, 3)), solids=(Solid("Wall", corners * self.creature.length_scale, faces),))

    def helpers(self) -> Array:
        return np.asarray(ancestry(self.creature)[gripping_bodies(Build(self.creature))].any(0))


class Clamber(Following):
    planner = "clamber"
    figures = ("clamber",)
    firmness, soft_flanks = FIRMEST, True
    tuning = Tuning(heading_time=0.0)

    def motions(self, context: Context) -> list[PlannedMotion]:
        return [ascent(self.creature, height) for height in wall_heights(context)]

    def allowed_falls(self) -> float:
        """Any one missed hold can be a fall. The search for a take makes up for them."""
        return 0.35

    def objections(self) -> list[Finding]:
        return [Finding("error", lack)] if (lack := unfitness(Build(self.creature))) else []


CLAMBER = Task(
    "climb",
    "clamber",
    {"pose": 0.8, "limbs": 1.0, "turn": 0.5, "path": 2.0, "momentum": 0.7, "hold_places": 3.0, "holding": 0.8}
    | {"slip": 1.0, "bump": 0.3, "effort": 0.3, "twitch": 0.2, "limits": 0.1},
    ("tilt", "velocities", "joint_angles", "joint_rates", "last_action", *TRACKING, "holds"),
    samples=6_000_000,
    endings=("lost",),
    shove=0.03,
    exploration=0.6,
    heights=(0.5, 2.6),
    ground="ledge",
)

ORDERS = {"clamber": Clamber}
GROUNDS = {"ledge": Ledge}
