"""Following the creature's clips, and cycles of its gaits."""

import numpy as np

from ....solver.body.check import Finding
from ....solver.body.creature import Creature
from ....solver.errors import ThewError, unknown
from ....solver.mechanics.joint_strength import JointStrength
from ....solver.mechanics.posing import Array
from ...planners.demands import TOUCHING, demands
from ...planners.gait_cycles import gait_cycle
from ...planners.gaits import gaits_for
from ...planners.legs import foot_homes
from ...planners.planned_motion import PlannedMotion
from ...planners.strokes.recognising import skill_in
from ..task import GAIT_PREFIX, USUAL_CLOSENESS, Order, Task
from ..terms import CHOICES, Context, Orders, Skill
from .common import BODY, FOLLOWING, TRACKING, Following, percent_more

LEAP_TIME = 1.2  # in the air, from which a motion counts as a leap
# A keyed push-off seldom gives the flight that follows it. The flight matters more, so the pose must give way.
IN_A_LEAP = {"limbs": 0.17, "pose": 0.3, "momentum": 1.5}
STRAIN_TIME = 0.5  # for which a joint may be asked too much before the motion suffers
BEARABLE_LACK = 1.2  # times the torque that its muscles can give
MOST_BONES_NAMED = 4


class Clips(Following):
    settings = ("clip", "closeness")
    directions = ("clip", "heading")
    figures = ("imitation",)
    needs_legs = symmetric = False

    def planned(self) -> list[PlannedMotion]:
        return [motion_named(self.creature, name) for name in self.task.clips or [self.task.clip]]

    def table(self, context: Context, rng: np.random.Generator) -> Orders:
        return Orders(np.full(CHOICES, self.task.order_steps), turn=rng.uniform(-1, 1, CHOICES) * self.task.turning)

    def motions(self, context: Context) -> list[PlannedMotion]:
        return self.planned()

    def motion_for(self, order: Order) -> PlannedMotion | None:
        return None if order.clip is None else motion_named(self.creature, order.clip)

    def clip_names(self) -> list[str]:
        return [motion.clip for motion in self.planned() if motion.clip]

    def helpers(self) -> Array:
        """The arms, if it leans on them."""
        arms = np.array([body.role == "arm" for body in self.creature.bodies])
        lowest = (
            demands(self.creature, each, each.times).clearances[:, arms].min(initial=np.inf) for each in self.planned()
        )
        return np.asarray(arms & (min(lowest) < TOUCHING * self.creature.length_scale))

    def cost_factors(self) -> dict[str, float]:
        closer = 12 ** (self.task.style.closeness - USUAL_CLOSENESS)
        factors = dict.fromkeys(("pose", "limbs", "turn"), closer) | dict.fromkeys(("effort", "twitch"), 1 / closer)
        if max(each.longest_flight for each in self.planned()) > LEAP_TIME * self.creature.time_scale:
            factors |= {name: factors.get(name, 1) * factor for name, factor in IN_A_LEAP.items()}
        return factors

    def objections(self) -> list[Finding]:
        clips = [each for each in self.planned() if each.clip]
        subjects = [f'the clip "{each.clip}"' if len(clips) > 1 else "the clip" for each in clips]
        found = []
        for clip, subject in zip(clips, subjects, strict=True):
            if skill := skill_in(self.creature, clip.angles, clip.cycle):
                advice = f"Train {skill.title()} with it as Style From (--task {skill} --style-from)"
                found.append(
                    Finding("warning", f"On the ground {subject} cannot {skill}, as it is keyed to. {advice}.")
                )
            else:
                found += _strains(self.creature, clip, subject)
        return found

    def unlearned(self, context: Context, order: Order) -> list[str]:
        turns = order.heading % 360 and not self.task.turning
        return ["it never learned to turn; `turning` in a task file teaches that"] if turns else []


def motion_named(creature: Creature, name: str) -> PlannedMotion:
    """A clip in any letter case, or with no name the only one; or else a gait, as in "gait:walk"."""
    clips = {clip.name: clip for clip in creature.clips}
    alike = [name] if name in clips else [each for each in clips if each.casefold() == name.casefold() or not name]
    if len(alike) == 1:
        return PlannedMotion.of_clip(clips[alike[0]])
    if name.casefold().startswith(GAIT_PREFIX):
        if not creature.legs:
            raise ThewError("a creature with no legs has no gait to follow")
        return gait_cycle(creature, gaits_for(foot_homes(creature), [name.casefold().removeprefix(GAIT_PREFIX)])[0])
    if not clips:
        raise ThewError("there is no clip to imitate: export the creature with one, as in `thew rig RIG --clip ACTION`")
    if not name:
        raise ThewError(f"say with --clip which of the creature's clips to imitate: {', '.join(clips)}")
    raise unknown("clip", name, clips)


def _strains(creature: Creature, motion: PlannedMotion, subject: str) -> list[Finding]:
    """Joints whose muscles fall short for long. A moment's lack is made up by the moments around it."""
    times = motion.times
    needs = demands(creature, motion, times)
    available = JointStrength.of(creature).available(needs.frames.angles, needs.speeds, needs.torques)
    window = min(max(round(STRAIN_TIME * creature.time_scale / motion.step), 1), len(times))
    asked, given = (
        np.lib.stride_tricks.sliding_window_view(each, window, axis=0).sum(2)
        for each in (abs(needs.torques), available)
    )
    lacks = np.divide(asked, given, out=np.zeros_like(asked), where=given > 0)  # a passive joint is never strained
    shortfalls = np.where(lacks > BEARABLE_LACK, asked - given, 0)
    worst: dict[str, Finding] = {}
    for axis in np.argsort(-shortfalls.max(0)):  # by torque, so that a leg comes before a wrist
        name, when = creature.bodies[creature.axes[axis][0]].name, shortfalls[:, axis].argmax()
        if shortfalls[when, axis] > 0:
            time, lack = times[when + window // 2], percent_more(lacks[when, axis])
            message = (
                f'At {time:.1f} s {subject} asks {lack} more of "{name}" '
                "than its muscles can give, so it will lag there. Strengthen them, or slow the clip."
            )
            worst.setdefault(name, Finding("warning", message, name))
    return list(worst.values())[:MOST_BONES_NAMED]


IMITATE = Task(
    "imitate",
    "clip",
    {"pose": 2.0, "limbs": 6.0, "turn": 1.0, "path": 2.0, "momentum": 1.0} | FOLLOWING,
    (*BODY, *TRACKING),
    samples=6_000_000,
    endings=("lost", "grounded"),
    shove=0.05,
)

ORDERS = {"clip": Clips}
SKILLS = (Skill(IMITATE, "Imitate", "Perform one of the rig's own actions, with weight and balance"),)
