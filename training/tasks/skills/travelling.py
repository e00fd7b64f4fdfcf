"""Walking, running and steering, on the flat and over terrain."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from ....solver.body.check import Finding
from ....solver.errors import ThewError, matching, rounded
from ....solver.mechanics.posing import Array
from ....solver.units import Units
from ...planners.gaits import LEAP
from ...planners.strides.objections import gait_objections
from ...planners.strides.planning import Manner
from ..task import Order, Task
from ..terms import CHOICES, Context, Orders, OrderTerm, Skill
from .common import BODY, POISE, STEPPING

CRABBING = 0.4  # the share of orders at the first gait that go sideways, backwards or round on the spot
SIDEWAYS = 0.4  # of the fastest order to go backwards; any faster, and the legs would cross
FIRST_GAIT = 0.25  # its share of the orders, at least
LEAP_STEPS = 12, 24  # for which a leap is ordered
WIDEST_LOOK = 1.0, 0.4  # radians aside, and up or down
DEEPEST_CROUCH = 0.9  # lifts
SPEED_MARGIN = 0.15  # of the fastest learned speed; policies cope with about this much more or less


class Travel(OrderTerm):
    """A gait, a velocity and a heading."""

    starts: ClassVar = {"stance": 0.4, "stride": 0.6}
    directions = ("speed", "sideways", "gait", "heading")
    figures = ("travel",)
    settings: ClassVar[tuple[str, ...]] = ("stride", "crouch", "liveliness", "gaits", "style_from")
    idles = can_object = True

    def manner(self, foot_lift: float) -> Manner | None:
        task, style = self.task, self.task.style
        if not task.strides:
            return None
        borrowed = Travel.clip_names(self)
        clip = next((each for each in self.creature.clips if each.name in borrowed), None)
        crouch, pace = style.crouch * self.tuning.deepest_crouch * self.tuning.lift, task.pace * style.energy**0.25
        return Manner(
            task.gaits, task.speed_spread > 0, pace, style.stride, foot_lift * style.energy**0.3, crouch, clip
        )

    def clip_names(self) -> list[str]:
        if not self.task.style_from:
            return []
        if not self.creature.clips:
            raise ThewError(
                "there is no clip to take a manner from: export the creature with `thew rig RIG --clip ACTION`"
            )
        return [matching("clip", self.task.style_from, [clip.name for clip in self.creature.clips])]

    def allowed_falls(self) -> float:
        return 0.05 * (self.task.strictness > 0 and len(self.task.gaits) + ("all" in self.task.gaits) > 1)

    def objections(self) -> list[Finding]:
        manner = self.manner(1.0)
        return list(gait_objections(self.creature, manner)) if manner else []

    def table(self, context: Context, rng: np.random.Generator) -> Orders:
        task, gait = self.task, _drawn_gaits(context, rng)
        slowest, usual, fastest = np.array([each.speeds for each in context.controller.gaits])[gait].T
        speed = usual + (rng.uniform(slowest, fastest) - usual) * task.speed_spread
        crabs = (rng.random(CHOICES) < CRABBING) & (gait == 0) & (task.sideways > 0)
        goes, (ahead, aside, turn) = rng.random(CHOICES) >= task.halting, rng.uniform(-1, 1, (3, CHOICES))
        gaits, (looks, crouches) = (
            context.controller.gaits,
            rng.random((2, CHOICES)) < [[task.acting], [task.acting / 2]],
        )
        leaps = np.array([each.name == LEAP and len(gaits) > 1 for each in gaits])[gait]
        return Orders(
            np.floor(task.order_steps * rng.uniform(0.5, 1.5, CHOICES)),
            speed=goes * np.where(crabs, ahead * task.sideways, speed) * context.pace,
            sideways=goes * crabs * aside * task.sideways * SIDEWAYS * context.pace,
            turn=turn * task.turning * np.where(leaps, 0.2, 1),
            halts=~goes,
            gait=goes * gait,
            burst=leaps * rng.uniform(*LEAP_STEPS, CHOICES),
            look=looks[:, None] * np.c_[rng.uniform(-1, 1, (CHOICES, 2)) * WIDEST_LOOK, np.ones(CHOICES)],
            crouch=crouches * (goes * gait == 0) * rng.uniform(0, DEEPEST_CROUCH, CHOICES),
        )

    def command(self, context: Context, order: Order) -> Orders:
        unit = Units.of(self.creature).speed
        usual = np.array([each.speeds[1] for each in context.controller.gaits]) * context.pace
        misfits = abs(usual - (order.speed or 0) / unit) + [
            1e3 * (each.name == LEAP) for each in context.controller.gaits
        ]
        gait = misfits.argmin() if order.gait is None else context.gait_named(order.gait)
        speed = usual[gait] if order.speed is None else order.speed / unit
        return replace(super().command(context, order), speed=speed, sideways=order.sideways / unit, gait=gait)

    def unlearned(self, context: Context, order: Order) -> list[str]:
        task, known, found = self.task, context.controller.gaits, super().unlearned(context, order)
        if order.speed == 0 and not task.halting:
            found.append("it never learned to stand still; the task steer teaches that")
        elif order.speed:
            gaits = known if order.gait is None else [known[context.gait_named(order.gait)]]
            slowest, usual, fastest = np.array([gait.speeds for gait in gaits]).T
            least, most = (usual + (each - usual) * task.speed_spread for each in (slowest, fastest))
            pace, backwards = context.pace * Units.of(self.creature).speed, task.sideways and known[0] in gaits
            least, most = (-task.sideways if backwards else least.min()) * pace, most.max() * pace
            if not least - SPEED_MARGIN * most <= order.speed <= most + SPEED_MARGIN * most:
                span = f"{least:.2f} to {most:.2f}" if least < most else f"only {most:.2f}"
                found.append(f"it learned to {order.gait or 'go'} at {span} m/s, not {rounded(order.speed, 3)}")
        return found


def _drawn_gaits(context: Context, rng: np.random.Generator) -> Array:
    """Among planned strides the first gait has most to learn, as it also turns on the spot, backs up and side-steps."""
    count = len(context.controller.gaits)
    if not context.controller.strides or count == 1:
        return rng.integers(count, size=CHOICES)
    first, others = max(FIRST_GAIT, 1 / count), np.array([gait.speeds[1] for gait in context.controller.gaits[1:]])
    return rng.choice(count, CHOICES, p=[first, *(1 - first) * others / others.sum()])


PATTERN_WALK = Task("walk", "travel", POISE | STEPPING | {"speed": 1.5}, (*BODY, "clock", "order"), samples=4_000_000)
WALK = Task(
    "walk",
    "travel",
    {"speed": 1.5, "turn": 1.5, "pose": 4.0, "foot_paths": 3.0, "bounce": 4.0, "footing": 1.0}
    | {"slip": 3.0, "scuff": 1.0, "bump": 0.5, "exertion": 0.5, "twitch": 0.3, "fidget": 1.0, "limits": 0.2},
    ("tilt", "velocities", "pose_errors", "joint_rates", "last_action", "contacts", "clock", "order", "stride_errors"),
    samples=1_000_000,
    endings=(*PATTERN_WALK.endings, "stumbled"),
    episode_steps=200,  # or it would seldom set off once it stays up, and forget how
    exploration=0.85,
    creatures=512,
    strides=True,
)
RUN = replace(WALK, name="run", gaits=("run",), samples=3_000_000, costs=WALK.costs | {"footing": 2.0, "speed": 2.0})
PATTERN_RUN = replace(
    PATTERN_WALK,
    name="run",
    gaits=("run",),
    samples=8_000_000,
    costs=PATTERN_WALK.costs | {"head": 0.15, "tilt": 1.5, "footfalls": 2.0, "speed": 2.0},
)
STEER, PATTERN_STEER = (
    replace(
        run,
        name="steer",
        gaits=("all",),
        senses=(*run.senses, "gait", *["gait_blend"] * run.strides),
        samples=samples,
        speed_spread=1.0,
        sideways=0.2,
        turning=0.3,
        halting=0.15,
        episode_steps=500,
        shove=0.03,
        fall_cost=0.3 * run.strides,
        strictness=0.55 * run.strides,
    )
    for run, samples in ((RUN, 10_000_000), (PATTERN_RUN, 14_000_000))
)
TERRAIN = replace(
    PATTERN_WALK,
    name="terrain",
    costs=PATTERN_WALK.costs | {"tilt": 0.7, "height": 3.0, "posture": 1.0, "head": 0.1},
    senses=(*PATTERN_WALK.senses, "ground"),
    samples=7_000_000,
    speed_spread=0.6,
    turning=0.25,
    halting=0.05,
    shove=0.0,
    terrain=True,
)

ORDERS = {"travel": Travel}
SKILLS = (
    Skill(WALK, "Walk", "Walk straight ahead", PATTERN_WALK),
    Skill(RUN, "Run", "Run straight ahead", PATTERN_RUN),
    Skill(STEER, "Steer", "Start, stop and turn, at any speed and in every gait", PATTERN_STEER),
    Skill(TERRAIN, "Terrain", "Walk over hills and steps"),
)
