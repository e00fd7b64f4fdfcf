"""What speaks against teaching this task to this creature, found before any training."""

import math
from collections.abc import Iterator

import numpy as np

from ...solver.body.adaptation import adapted_to
from ...solver.body.check import Finding, check_creature
from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.mechanics.joint_strength import JointStrength
from ...solver.mechanics.posing import Array
from ...solver.units import Units
from ..planners.demands import demands
from ..planners.leaps import FLIP_SPEED, PHASES, TAKE_OFF, leap
from ..planners.reference import Reference, clip_name, clip_reference
from .task import Task

MOST_PUSH = 0.85  # of the work that the legs could do in a push-off; docs/moves.md says where it comes from
STRAIN_TIME = 0.5  # time units for which a joint may be asked too much before the motion suffers
BEARABLE_LACK = 1.2
MOST_BONES_NAMED = 4


def creature_for(creature: Creature, task: Task) -> tuple[Creature, list[str]]:
    """The creature as a run of this task trains it, and what the task's clips have changed in it."""
    return adapted_to(creature, [clip_name(creature, task)] if task.orders == "clip" else [])


def objections(creature: Creature, task: Task) -> list[Finding]:
    """An error stops training; a warning does not."""
    if not creature.muscles or (task.needs_legs and not creature.legs):
        return []  # the creature's own check says so
    if task.orders == "clip":
        return _strains(creature_for(creature, task)[0], clip_reference(creature, task))
    if task.orders in ("leap", "flip"):
        return list(_weak_push(creature, task))
    return list(_weak_grip(creature, task)) if task.wall else []


def require_able(creature: Creature, task: Task) -> None:
    """Raises what the creature's own check, or an objection, counts as an error."""
    findings = check_creature(creature, task.needs_legs)
    if all(each.severity != "error" for each in findings):
        findings = objections(creature, task)
    if errors := [each.message for each in findings if each.severity == "error"]:
        raise ThewError(f"this creature cannot learn {task.name}: {' '.join(errors)}")


def push_share(creature: Creature, height: float, flip: bool = False) -> float:
    """The work that a leap's push-off demands of the legs, as a share of what they could do at its speeds."""
    reference = leap(creature, height, 0.0, flip)
    start, end = np.interp(PHASES[TAKE_OFF - 1 : TAKE_OFF + 1], reference.phases, _times(reference))
    push = demands(creature, reference, np.linspace(start, end, 12))
    available = JointStrength.of(creature).available(push.frames.angles, push.speeds, push.torques)
    in_legs = [creature.body_index[name] for leg in creature.legs for name in leg.bodies]
    power = np.maximum(push.torques * push.speeds, 0) * np.isin([body for body, _ in creature.axes], in_legs)
    return float(power.sum() / max((available * abs(push.speeds))[power > 0].sum(), 1e-12))


def _times(reference: Reference) -> Array:
    return np.linspace(0, reference.seconds, len(reference.angles))


def _weak_push(creature: Creature, task: Task) -> Iterator[Finding]:
    flip, units = task.orders == "flip", Units.of(creature)
    lack = push_share(creature, task.heights[1], flip) / MOST_PUSH
    if lack <= 1:
        return
    remedy = f"it takes about {_percent(lack)} more strength in the legs. Raise Stronger, or make it lighter"
    if flip:
        need = f"A backflip must leave the ground at {FLIP_SPEED * units.speed:.1f} m/s, which its muscles cannot reach"
    else:
        need = f"It cannot jump as high as {task.heights[1] * units.length:.2f} m"
        heights = np.linspace(task.heights[1], 0.05, 9)[1:].tolist()
        if best := next((height for height in heights if push_share(creature, height) <= MOST_PUSH), 0):
            need += f", only about {best * units.length:.2f} m"
    yield Finding("warning", f"{need}: {remedy}.", creature.legs[0].bodies[0])


def _strains(creature: Creature, reference: Reference) -> list[Finding]:
    """Joints whose muscles fall short for long. A moment's lack is made up by the moments around it."""
    times = _times(reference)
    motion = demands(creature, reference, times)
    available = JointStrength.of(creature).available(motion.frames.angles, motion.speeds, motion.torques)
    window = min(max(round(STRAIN_TIME * creature.time_scale / times[1]), 1), len(times))
    asked, given = (
        np.lib.stride_tricks.sliding_window_view(each, window, axis=0).sum(2)
        for each in (abs(motion.torques), available)
    )
    lacks = np.divide(asked, given, out=np.zeros_like(asked), where=given > 0)  # a passive joint is never strained
    shortfalls = np.where(lacks > BEARABLE_LACK, asked - given, 0)
    worst: dict[str, Finding] = {}
    for axis in np.argsort(-shortfalls.max(0)):  # by torque, so that a leg comes before a wrist
        name, when = creature.bodies[creature.axes[axis][0]].name, shortfalls[:, axis].argmax()
        if shortfalls[when, axis] > 0:
            message = (
                f'At {times[when + window // 2]:.1f} s the clip asks {_percent(lacks[when, axis])} more of "{name}" '
                "than its muscles can give, so it will lag there. Strengthen them, or slow the clip."
            )
            worst.setdefault(name, Finding("warning", message, name))
    return list(worst.values())[:MOST_BONES_NAMED]


def _weak_grip(creature: Creature, task: Task) -> Iterator[Finding]:
    feet = {creature.body_index[name] for leg in creature.legs for name in leg.foot}
    hold = sum(creature.bodies[body].grip for body in feet)
    # Half of its feet are on the wall at a time, and the upper ones must also keep it from peeling off.
    needed = 2 * Units.of(creature).force * math.sin(math.radians(task.wall))
    if not hold:
        yield Finding("error", "None of its feet is a gripper. Tick Gripper on the bones that it climbs with.")
    elif hold < needed:
        yield Finding("warning", f"Its feet need about {_percent(needed / hold)} more grip to hold on to this wall.")


def _percent(factor: float) -> str:
    """Of what is lacking, rounded up to a figure that can be typed in."""
    return f"{5 * math.ceil(20 * (factor - 1))}%"
