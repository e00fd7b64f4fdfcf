"""What order, start and ground terms are. They run in NumPy, once, and make tables that the kernels draw rows from.

Numbers in the tables are in the solver's units, and a single one stands for a whole column.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, get_args

import numpy as np
from numpy.typing import ArrayLike

from ...solver.body.check import Finding
from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.ground import Box, HeightField
from ...solver.mechanics.posing import Array
from ...solver.solids import Solid
from ...solver.units import Units
from ..control.controller import Controller
from ..control.tuning import Tuning
from ..planners.demands import Demands
from ..planners.gaits import gaits_for
from ..planners.legs import foot_homes
from ..planners.planned_motion import PlannedMotion
from ..planners.strides.build import Build
from ..planners.strides.choosing import natural_gaits
from ..planners.strides.planning import Manner
from ..planners.strokes.stroke import Stroke
from .task import Order, Purpose, Task

CHOICES = 2048  # rows, in a table of random orders or grounds


@dataclass(frozen=True)
class Skill:
    task: Task
    title: str  # for the Train panel
    summary: str
    patterned: Task | None = None  # the same skill by the stepping pattern, if its task plans strides or a way up


@dataclass(frozen=True)
class Context:
    """All that a term may base its table on."""

    creature: Creature
    task: Task
    controller: Controller
    purpose: Purpose
    seed: int

    def rng(self, *stream: int) -> np.random.Generator:
        """Its numbers differ between training and tests."""
        return np.random.default_rng([*stream, get_args(Purpose).index(self.purpose)])

    @property
    def pace(self) -> float:
        """Scales the gaits' speeds."""
        if self.controller.stroke:  # it was planned at its pace
            return 1.0
        return float(self.task.pace * self.controller.stride_reach[0] * self.task.style.energy**0.25)

    def gait_named(self, name: str) -> int:
        """Its index among the controller's. "walk" and "run" stand for whichever gaits suit the legs."""
        names = [gait.name for gait in self.controller.gaits]
        wanted = name if name in names else self._meanings().get(name, name)
        if wanted not in names:
            raise ThewError(f"this policy has not learned to {wanted}; it knows {', '.join(names)}")
        return names.index(wanted)

    def usual_speeds(self) -> dict[str, float]:
        """In m/s, for every name of a gait that an order may give."""
        unit = self.pace * Units.of(self.creature).speed
        speeds = {gait.name: gait.speeds[1] * unit for gait in self.controller.gaits}
        return {alias: speeds[name] for alias, name in self._meanings().items() if name in speeds} | speeds

    def _meanings(self) -> dict[str, str]:
        if self.controller.stroke:
            return {}
        if self.controller.strides:
            return {alias: natural_gaits(Build(self.creature), [alias])[0].name for alias in ("walk", "run")}
        return {alias: gaits_for(foot_homes(self.creature), [alias])[0].name for alias in ("walk", "run")}


@dataclass(frozen=True)
class Orders:
    """Commands. A creature draws one when it starts, and again whenever the last has run its steps."""

    steps: Array
    speed: ArrayLike = 0.0
    sideways: ArrayLike = 0.0
    turn: ArrayLike = 0.0  # added to the ordered heading, in turns
    halts: ArrayLike = False  # it stops turning too
    gait: ArrayLike = 0  # an index into the controller's
    weight: ArrayLike = 0.0  # (rows, 3): where to put the centre of mass, from where it stands
    leg: ArrayLike = -1  # the one to place
    goal: ArrayLike = 0.0  # (rows, 3): for that foot, from its home
    burst: ArrayLike = 0.0  # steps for which it keeps the gait each time; zero is throughout
    look: ArrayLike = 0.0  # (rows, 3): radians to the left and up, and its attention
    crouch: ArrayLike = 0.0  # lifts


@dataclass(frozen=True)
class Starts:
    """States that episodes begin in. Without `angles`, the body takes the reference's pose."""

    bins: Array  # numbered from zero. The rows of a bin share a failure rate
    chance: ArrayLike = 1.0
    frame: ArrayLike = 0  # of the planned motions
    crouch: ArrayLike = 0.0  # lifts
    moving: ArrayLike = False  # in mid-stride, at half the ordered speed or more
    angles: Array | None = None
    speeds: ArrayLike = 0.0
    root_height: ArrayLike = 0.0  # without `angles`, over the stance's. It is set down unless it is airborne
    orientation: ArrayLike = 0.0
    root_spin: ArrayLike = 0.0
    root_velocity: ArrayLike = 0.0


@dataclass(frozen=True)
class Grounds:
    """Rows go level by level, the easiest first. Lasting an episode moves a creature up, and failing down."""

    normal: Array
    levels: int = 1
    up: ArrayLike = (0, 0, 1)  # the way that it stands
    origin: ArrayLike = 0.0  # (rows, 3): where it starts
    depth: ArrayLike = 0.0  # how far it starts pressed in
    height_field: ArrayLike = 0  # 1 + an index into `fields`
    fields: tuple[HeightField, ...] = ()
    sheltered: float = 0.0  # the share of the creatures that stay on the first level
    solids: tuple[Solid, ...] = ()  # unless it performs among those of a shot
    box: Box | None = None  # in place of a solid, as it is far quicker. The skin meets it as it would a solid


@dataclass(frozen=True)
class StartTerm:
    table: Callable[[Context, Sequence[Demands[PlannedMotion]]], Starts]  # it is given each motion, frame by frame
    in_tests: bool = True  # and in performances
    needs_motions: bool = False


@dataclass(frozen=True)
class Term:
    creature: Creature
    task: Task

    figures: ClassVar[tuple[str, ...]] = ()  # that a test reports; see `evaluation`
    settings: ClassVar[tuple[str, ...]] = ()  # the keys of the task and its style that the Train panel offers for it
    can_object: ClassVar = False

    def helpers(self) -> Array | bool:
        """The bodies outside the legs and trunk that the policy should move too."""
        return False

    def objections(self) -> list[Finding]:
        """Why the creature cannot do this. An error stops training; a warning does not."""
        return []


class GroundTerm(Term):
    """By itself: flat, or whatever a shot lays."""

    gripped: ClassVar = False  # the policy works the grippers
    tilted: ClassVar = False  # so a shot cannot lay its own
    uneven: ClassVar = False  # only a planner that steps can cope with it
    foot_lift: ClassVar = 1.0  # scales how high feet swing

    def table(self, context: Context) -> Grounds:
        return Grounds(np.zeros((0, 3)))


class OrderTerm(Term):
    """By itself: stand still."""

    planner: ClassVar = "gait"  # in `kernels.planners`
    starts: ClassVar = {"stance": 1.0}
    settings: ClassVar[tuple[str, ...]] = ("stride", "crouch")
    directions: ClassVar[tuple[str, ...]] = ()  # the fields of `Order` that it takes
    needs_legs: ClassVar = True
    steps_anywhere: ClassVar = True  # on uneven ground too
    starts_anyhow: ClassVar = True  # from an animator's pose too
    starts_lying: ClassVar = False
    is_planned: ClassVar = False  # as strides are: its skill has a plainer task for other learners and controls
    symmetric: ClassVar = True  # the mirror image of what it asks for is as good
    whole_body: ClassVar = False  # the trunk must work as hard as the legs
    beginners_discount: ClassVar = 1.0  # the share of the finer costs that is waived until it stays up
    move_time: ClassVar[float | None] = None  # of a one-off move that is no planned motion
    idles: ClassVar = False  # it breathes and looks about while it stands
    tests_each_gait: ClassVar = False  # so that it can be said which of them it knows so far
    tuning: ClassVar = Tuning()
    soft_flanks: ClassVar = False  # its legs fold so far that they must sink into the trunk
    lies_on_skin: ClassVar = False  # and not only on its colliders
    performs_on_skin: ClassVar = False  # likewise, but only in a take
    settles: ClassVar = False  # on the ground, before a take begins
    has_rare_states: ClassVar = False  # a few moments are unlike all the others
    firmness: ClassVar = 1.0, 1.0  # scale the reflex's stiffness and damping

    def manner(self, foot_lift: float) -> Manner | None:
        """Of its planned strides, if it has any."""
        return None

    def stroke(self) -> Stroke | None:
        """For the planner "stroke"."""
        return None

    def table(self, context: Context, rng: np.random.Generator) -> Orders:
        return Orders(np.array([self.task.order_steps]))

    def motions(self, context: Context) -> list[PlannedMotion]:
        """For the planner "motion". A performance follows the first."""
        return []

    def clip_names(self) -> list[str]:
        """Of the creature's clips that it follows."""
        return []

    def allowed_falls(self) -> float:
        """Above zero if its tests hold too much to be passed every time, so that a few that pass prove little."""
        return 0.0

    def moves(self) -> dict[str, Task]:
        """What a run of it learns afterwards, each with a network of its own, by the name of its folder."""
        return {}

    def cost_factors(self) -> dict[str, float]:
        return {}

    def command(self, context: Context, order: Order) -> Orders:
        """The user's order as one row, whose turn is from the first heading."""
        return Orders(np.array([1e9]), turn=order.heading / 360)

    def motion_for(self, order: Order) -> PlannedMotion | None:
        """The one that the user's order asks for, if any."""
        return None

    def unlearned(self, context: Context, order: Order) -> list[str]:
        """A sentence for each part of the order that lies outside what training asks for."""
        turns = order.heading % 360 and not self.task.turning
        return ["it never learned to turn; the task steer teaches that"] if turns else []
