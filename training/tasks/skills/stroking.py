"""Swimming, slithering and flying."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from ....solver.body.check import Finding
from ....solver.errors import ThewError, listed, matching, rounded
from ....solver.units import STEP, Units
from ...control.tuning import Tuning
from ...planners.strokes.planning import Plan, Wish, planned_stroke
from ...planners.strokes.stroke import Stroke
from ..task import Order, Task
from ..terms import CHOICES, Context, Orders, OrderTerm, Skill, Starts, StartTerm

ORDER_BEATS = 8.0  # that an order lasts, on average
SPEEDS = (0.5, 1.3)  # that it learns, in its usual one
HEIGHTS = (0.6, 2.2)  # likewise
SLOWEST = 0.01  # of its usual speed, at which a flier is told to hover or to come in to land
LOWEST = 0.2  # of its usual height, at which a flier starts: from higher up few episodes would get to a landing
NOTABLE_GAIN = 1.2
_WAYS = {
    "side": "with its tail from side to side",
    "vertical": "with its tail up and down",
    "wings": "with its fins, as a ray does",
    "paddle": "at the surface, paddling with its legs",
}


class Swim(OrderTerm):
    """A speed, a heading and a height."""

    kind: ClassVar = "swim"
    planner = "stroke"
    starts: ClassVar = {"adrift": 0.3, "under_way": 0.7}
    directions: ClassVar[tuple[str, ...]] = ("speed", "heading", "height")
    settings: ClassVar[tuple[str, ...]] = ("stroke", "style_from")
    figures = ("stroke",)
    needs_legs = steps_anywhere = False
    can_object = True
    tuning: ClassVar = Tuning(smoothing=0.3)  # with quicker changes it would learn to drive itself by shivering

    def plan(self) -> Plan:
        task, names = self.task, self.clip_names()
        clip = next((each for each in self.creature.clips if each.name in names), None)
        pace = task.pace * task.style.energy**0.25
        return planned_stroke(self.creature, Wish(task.stroke or self.kind, pace, task.air, clip, task.gravity))

    def stroke(self) -> Stroke:
        return self.plan().stroke

    def clip_names(self) -> list[str]:
        if self.task.style_from and not self.creature.clips:
            raise ThewError("there is no clip to take a manner from: export it with `thew rig RIG --clip ACTION`")
        names = [clip.name for clip in self.creature.clips]
        return [matching("clip", self.task.style_from, names)] if self.task.style_from else []

    def objections(self) -> list[Finding]:
        try:
            plan = self.plan()
        except ThewError as error:
            return [Finding("error", f"{str(error)[:1].upper()}{str(error)[1:]}.")]
        if self.task.control != "reflex":
            return [Finding("error", "A stroke is followed only by the control reflex.")]
        return [Finding("warning", text) for text in self._remarks(plan)]

    def _remarks(self, plan: Plan) -> list[str]:
        stroke, creature, found = plan.stroke, self.creature, []
        if stroke.name in _WAYS and not self.task.stroke:
            found.append(f"It will swim {_WAYS[stroke.name]}. Stroke (--stroke) chooses another way.")
        if plan.needed_air > 1:
            thick = f"air {plan.needed_air:g} times as thick as the Earth's"
            remedy = (
                f"In {stroke.air:g} times, as Air (--air) is set, it may not learn"
                if stroke.air < plan.needed_air
                else ""
            )
            remedy = remedy or f"It gets {stroke.air:g} times; Air (--air) sets that"
            lighter = "With less Gravity (--gravity) or a lower mass it needs less"
            advice = f"{remedy}. {lighter}" if "air" in self.settings else "It gets that while it flies"
            found.append(f"At {rounded(creature.mass, 3)} kg it needs {thick} to take off. {advice}.")
        if stroke.strength.max(initial=0) > NOTABLE_GAIN:
            homes = (max(creature.body_index[point.body] for point in muscle.path) for muscle in creature.muscles)
            names = {
                creature.bodies[home].name: 0
                for home, gain in zip(homes, stroke.strength, strict=True)
                if gain > NOTABLE_GAIN
            }
            most = f"up to {rounded(stroke.strength.max())} times as strong"
            found.append(f"Its muscles were sized for land. Training makes those of {listed(list(names), 3)} {most}.")
        return found

    def table(self, context: Context, rng: np.random.Generator) -> Orders:
        task, stroke = self.task, context.controller.stroke
        assert stroke
        steps = ORDER_BEATS / (stroke.frequency * STEP)
        if context.purpose == "perform":
            return replace(self.command(context, Order()), steps=np.array([steps]))
        speed = 1 + (rng.uniform(*SPEEDS, CHOICES) - 1) * task.speed_spread
        halts, heights = rng.random(CHOICES) < task.halting, rng.uniform(*HEIGHTS, CHOICES) * stroke.height
        lands = halts & (rng.random(CHOICES) < 0.7) & (stroke.name == "fly") & bool(self.creature.legs)
        slow = SLOWEST + lands * rng.random(CHOICES) ** 2 if stroke.name == "fly" else 0
        return Orders(
            np.floor(steps * rng.uniform(0.5, 1.5, CHOICES) * np.where(lands, 1.5, 1)),
            speed=stroke.speed * np.where(halts, slow, speed),
            turn=rng.uniform(-1, 1, CHOICES) * task.turning * (rng.random(CHOICES) < 0.7),
            halts=halts,
            weight=np.outer(heights * ~lands, (0, 0, 1)),
        )

    def command(self, context: Context, order: Order) -> Orders:
        stroke, units = context.controller.stroke, Units.of(self.creature)
        assert stroke
        speed = stroke.speed if order.speed is None else order.speed / units.speed
        height = stroke.height if order.height is None else order.height / units.length
        return replace(super().command(context, order), speed=speed, weight=np.array([[0, 0, height]]))

    def unlearned(self, context: Context, order: Order) -> list[str]:
        assert context.controller.stroke
        fastest = context.controller.stroke.speed * SPEEDS[1] * Units.of(self.creature).speed
        if order.speed is None or 0 <= order.speed <= 1.1 * fastest:
            return []
        return [f"it learned to {self.task.name} at 0 to {fastest:.2f} m/s, not {rounded(order.speed, 3)}"]


class Slither(Swim):
    kind = "slither"
    directions = ("speed", "heading")
    settings = ("style_from",)
    lies_on_skin = True
    settles = True  # a snake is often modelled with its belly off the ground, and would begin with a drop


class Fly(Swim):
    kind = "fly"
    starts: ClassVar = {"adrift": 0.2, "under_way": 0.8}
    tuning: ClassVar = Tuning()  # it can tumble within a beat
    settings: ClassVar[tuple[str, ...]] = ("air", "gravity", "style_from")
    has_rare_states = True
    performs_on_skin = True  # a wing's tip stands far out of its collider, which hardly matters to learning

    def allowed_falls(self) -> float:
        """A test is over before most landings, which it goes on learning after it has passed one."""
        return 0.01


def adrift(context: Context, motions: Sequence[object]) -> Starts:
    """At rest: on its feet if it can take off from them, and else at its cruising height."""
    stroke = context.controller.stroke
    if stroke is None or (stroke.name == "fly" and context.creature.legs):
        return Starts(np.zeros(1, int))
    return Starts(np.zeros(1, int), root_height=stroke.height, moving=stroke.name == "fly")


def under_way(context: Context, motions: Sequence[object]) -> Starts:
    stroke = context.controller.stroke
    heights = np.linspace(*HEIGHTS, 8) if stroke and stroke.name != "paddle" else np.ones(8)
    if stroke and stroke.name == "fly":
        heights = np.geomspace(LOWEST, HEIGHTS[1], 8)
    return Starts(np.zeros(8, int), root_height=heights * (stroke.height if stroke else 0), moving=True)


SWIM = Task(
    "swim",
    "swim",
    {"course": 3.0, "trim": 2.0, "reshaping": 0.15, "twitch": 0.3, "effort": 0.5, "bump": 0.3, "head": 0.35},
    ("stroking", "last_action"),
    samples=3_500_000,
    endings=("capsized", "stalled"),
    speed_spread=1.0,
    turning=0.3,
    halting=0.05,
    shove=0.03,
    foresight=1.5,
    self_collision=False,  # a wing's capsules are far thicker than it is, and would rub on the trunk
    creatures=512,
)
SLITHER = replace(
    SWIM,
    name="slither",
    orders="slither",
    costs=SWIM.costs | {"trim": 0.1, "reshaping": 0.5, "head": 0.0},
    endings=("tipped", "strayed", "stalled"),
    samples=1_000_000,
)
FLY = replace(
    SWIM,
    name="fly",
    orders="fly",
    costs=SWIM.costs | {"trim": 1.5, "head": 0.04},
    senses=(*SWIM.senses, "contacts", "feet"),
    samples=4_000_000,
    halting=0.3,
    episode_steps=600,
    shove=0.3,
    foresight=2.0,
)

ORDERS = {"swim": Swim, "slither": Slither, "fly": Fly}
STARTS = {"adrift": StartTerm(adrift), "under_way": StartTerm(under_way, in_tests=False)}
SKILLS = (
    Skill(SWIM, "Swim", "Swim, turn, rise and dive, in whichever way suits its body"),
    Skill(SLITHER, "Slither", "Wind along the ground on its scales"),
    Skill(FLY, "Fly", "Take off, flap, glide, bank and land"),
)
