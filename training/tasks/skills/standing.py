"""Skills on the spot: standing, shifting the weight, and placing a foot."""

import numpy as np

from ....solver.mechanics.posing import Array
from ....solver.mechanics.statics import centre_of_mass
from ...planners.legs import foot_homes
from ..task import Task
from ..terms import CHOICES, Context, Orders, OrderTerm, Skill
from .common import BODY, POISE, STEPPING

FARTHEST_SHIFT = 0.3  # leg lengths
FARTHEST_STEP = 0.25


class Still(OrderTerm):
    settings = ("stride", "crouch", "liveliness")
    needs_legs = False
    idles = True


class _Targets(OrderTerm):
    figures = ("targets",)

    def draw(self, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        """Legs, the homes of all from the centre of mass, and points in a unit circle."""
        homes = (foot_homes(self.creature) - centre_of_mass(self.creature)) * (1, 1, 0) / self.creature.length_scale
        points = np.sqrt(rng.random(CHOICES)) * np.exp(2j * np.pi * rng.random(CHOICES))
        return rng.integers(len(homes), size=CHOICES), homes, np.c_[points.real, points.imag, np.zeros(CHOICES)]


class Shift(_Targets):
    """The weight goes over one foot, or to a point between the feet."""

    def table(self, context: Context, rng: np.random.Generator) -> Orders:
        legs, homes, points = self.draw(rng)
        goals = np.where(rng.random((CHOICES, 1)) < 0.6, 0.9 * homes[legs], 0.7 * abs(homes).max(0) * points)
        goals *= FARTHEST_SHIFT / np.linalg.norm(goals, axis=1, keepdims=True).clip(FARTHEST_SHIFT)
        return Orders(np.full(CHOICES, self.task.order_steps), weight=goals)


class Place(_Targets):
    planner = "placement"

    def table(self, context: Context, rng: np.random.Generator) -> Orders:
        legs, homes, points = self.draw(rng)
        points[:, 1] = np.copysign(0.6 * points[:, 1], homes[legs, 1])  # outwards, or it would tread on the other foot
        return Orders(np.full(CHOICES, self.task.order_steps), leg=legs, goal=FARTHEST_STEP * points)


STAND = Task(
    "stand",
    "still",
    POISE | {"speed": 0.5, "scuff": 1.0, "footfalls": 0.5},
    (*BODY, "order"),
    samples=2_800_000,
    episode_steps=350,
    shove=0.1,
    tested_with_shoves=True,
    crouched_start=1.0,
    exploration=0.5,  # more would shuffle its feet back into place, so that it never learned to do that itself
)
SHIFT = Task(
    "shift",
    "shift",
    POISE | {"weight_target": 8.0, "foot_targets": 2.0, "footfalls": 0.5, "scuff": 1.0, "fidget": 0.3},
    (*BODY, "weight_target", "foot_targets"),
    samples=4_000_000,
    order_steps=60,
    episode_steps=301,
    shove=0.0,
)
STEP = Task(
    "step",
    "place",
    POISE | STEPPING | {"foot_targets": 6.0, "fidget": 0.2, "head": 0.1},
    (*BODY, "clock", "foot_targets"),
    samples=6_000_000,
    order_steps=42,
    episode_steps=295,
    shove=0.0,
)

ORDERS = {"still": Still, "shift": Shift, "place": Place}
SKILLS = (
    Skill(STAND, "Stand", "Keep its balance when it is shoved"),
    Skill(SHIFT, "Shift", "Shift its weight from foot to foot"),
    Skill(STEP, "Step", "Put a foot where it is told to"),
)
