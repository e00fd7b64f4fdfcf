"""Checks, before any training, that a valid creature can stand and move. Each finding says what to do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..errors import rounded
from ..mechanics.muscle_paths import muscle_geometry
from ..mechanics.posing import Array
from ..mechanics.statics import centre_of_mass, driven_axes, ground_contacts, muscle_torques, stance_torques
from .check_geometry import collider_overlaps, support_margin
from .creature import Creature
from .fibres import NO_ARM

Severity = Literal["error", "warning"]

LIKELY_HEIGHTS = (0.02, 25.0)  # m, from a beetle to a giant: any other is probably in the wrong units
POSSIBLE_HEIGHTS = (0.001, 500.0)  # m: any other surely is
LIKELY_BULK = (0.2, 9000.0)  # kg / m^3 of a cube as large as the creature's longest side: from a bird to solid metal
TIRING_LOAD = 0.5  # of a joint's strength, just to stand: too little is left for moving
MOST_SAG = 0.5  # rad that a passive leg joint may give way under the stance's load
OFF_GROUND = 0.1  # leg lengths: a creature that starts further from the ground drops or is thrown
OUTSIDE_FEET = 0.01  # leg lengths: a centre of mass that is less far outside the feet can be caught
SLIGHT_OVERLAP = 1e-3  # leg lengths: the file's rounding may cause this much


@dataclass(frozen=True)
class Finding:
    """An error stops training; a warning does not. `body` is also the name of its bone."""

    severity: Severity
    message: str
    body: str = ""
    muscle: str = ""


def check_creature(creature: Creature, needs_legs: bool = False) -> list[Finding]:
    """Everything that would keep this creature from learning, errors first."""
    found = [*_size(creature), *_muscles(creature), *_strength(creature), *_stance(creature), *_overlaps(creature)]
    if needs_legs and not creature.legs:
        message = "Thew found no legs, and this task needs them. Mark the bones it stands on as feet."
        found.insert(0, Finding("error", message))
    return sorted(found, key=lambda finding: finding.severity != "error")


def summary(creature: Creature, findings: list[Finding]) -> str:
    """A few lines for a terminal."""
    lines = [
        f"{creature.name}: {rounded(creature.height, 3)} m, {rounded(creature.mass, 4)} kg, {len(creature.legs)} legs, "
        f"{len(creature.bodies)} bodies, {len(creature.axes)} joint axes, {len(creature.muscles)} muscles",
        *(f"note: {note}" for note in (*creature.notes, creature.least_sure) if note),
        *(f'clip "{clip.name}": {note}' for clip in creature.clips for note in clip.notes),
        *(f"{finding.severity}: {finding.message}" for finding in findings),
    ]
    return "\n".join(lines if findings else [*lines, "No problems found."])


def axis_name(creature: Creature, index: int) -> str:
    """Such as 'Axis 2 of "thigh.L"', to begin a sentence with."""
    body = creature.axes[index][0]
    return f'Axis {sum(other == body for other, _ in creature.axes[: index + 1])} of "{creature.bodies[body].name}"'


def _size(creature: Creature) -> Iterator[Finding]:
    height, root = creature.height, creature.bodies[0].name
    if not LIKELY_HEIGHTS[0] <= height <= LIKELY_HEIGHTS[1]:
        yield Finding(
            "warning" if POSSIBLE_HEIGHTS[0] <= height <= POSSIBLE_HEIGHTS[1] else "error",
            f"It is {rounded(height, 3)} m tall, which is an implausible size, and size sets how fast it moves. "
            "Set its real height (--height).",
            root,
        )
    longest = max(height, np.ptp([body.centre for body in creature.bodies], axis=0).max())
    if not LIKELY_BULK[0] * longest**3 <= creature.mass <= LIKELY_BULK[1] * longest**3:
        mass = rounded(creature.mass, 3)
        message = f"{mass} kg is an implausible mass for its size. Check the densities and the total mass."
        yield Finding("warning", message, max(creature.bodies, key=lambda body: body.mass).name)


def _muscles(creature: Creature) -> Iterator[Finding]:
    arms = muscle_geometry(creature)[1]
    for muscle, pulls in zip(creature.muscles, abs(arms) > NO_ARM * creature.length_scale, strict=True):
        if pulls.any():
            continue
        if len({point.body for point in muscle.path}) == 1:
            fault = f'crosses no joint: all of it is on "{muscle.path[0].body}". Move one end to another bone'
        else:
            fault = "crosses no joint that it can turn. Move its path to one side of a joint that is not fixed"
        yield Finding("warning", f'The muscle "{muscle.name}" {fault}, or delete it.', muscle=muscle.name)


def _strength(creature: Creature) -> Iterator[Finding]:
    active, passive = muscle_torques(creature)
    active = active * (abs(muscle_geometry(creature)[1]) > NO_ARM * creature.length_scale)
    forwards, backwards = np.maximum(active, 0).sum(0), np.maximum(-active, 0).sum(0)
    wanted = stance_torques(creature) - passive
    for index, driven in enumerate(driven_axes(creature)):
        body, axis = creature.axes[index]
        name = creature.bodies[body].name
        where = axis_name(creature, index)
        if not driven:
            if abs(wanted[index]) > axis.stiffness * MOST_SAG and any(name in leg.bodies for leg in creature.legs):
                message = f"{where} is passive and too weak for the stance. Make it stiffer, or drive it with muscles."
                yield Finding("warning", message, name)
        elif min(forwards[index], backwards[index]) <= 0:
            strongest = creature.muscles[abs(active[:, index]).argmax()].name if active[:, index].any() else ""
            fault = f'can be pulled only one way. Add a muscle opposite "{strongest}"' if strongest else ""
            fault = fault or "has no muscle to pull it either way. Add one on each side"
            yield Finding("error", f"{where} {fault}, or make the joint passive.", name, strongest)
        else:
            yield from _load(creature, name, where, active[:, index] * np.sign(wanted[index]), abs(wanted[index]))


def _load(creature: Creature, body: str, where: str, helping: Array, torque: float) -> Iterator[Finding]:
    strength = np.maximum(helping, 0).sum()
    if torque > TIRING_LOAD * strength:
        muscle = creature.muscles[helping.argmax()].name
        yield Finding(
            "error" if torque > strength else "warning",
            f"{where} is too weak for the stance: standing takes {torque / strength:.0%} of its strength. "
            f'Make "{muscle}" {5 * torque / strength:.1f} times as strong, or the creature lighter.',
            body,
            muscle,
        )


def _stance(creature: Creature) -> Iterator[Finding]:
    root, length = creature.bodies[0].name, creature.length_scale
    bodies, points = ground_contacts(creature)
    if not len(bodies):
        yield Finding("error", f'Nothing has a collider, so it falls through the ground. Give "{root}" one.', root)
        return
    lowest = creature.bodies[bodies[points[:, 2].argmin()]].name
    if abs(points[:, 2].min()) > OFF_GROUND * length:
        side = "above" if points[:, 2].min() > 0 else "below"
        gap = rounded(abs(points[:, 2].min()), 3)
        message = f'Its lowest collider, on "{lowest}", is {gap} m {side} the ground. Move it.'
        yield Finding("warning", message, lowest)
    if not creature.legs:
        return
    touching = dict.fromkeys(creature.bodies[body].name for body in bodies)
    feet = {name for leg in creature.legs for name in leg.foot}
    for name in (name for name in touching if name not in feet):
        fallen = creature.bodies[creature.body_index[name]].role in ("trunk", "head") or name == root
        fault = "so the stance already counts as fallen" if fallen else "and it is not a foot"
        message = f'"{name}" touches the ground, {fault}. Pose it clear, shrink its collider, or mark it as a foot.'
        yield Finding("error" if fallen else "warning", message, name)
    for leg in (leg for leg in creature.legs if not touching.keys() & set(leg.foot)):
        message = f'The foot "{leg.foot[0]}" does not reach the ground. Pose it on the ground, or give it a collider.'
        yield Finding("warning", message, leg.foot[0])
    outside = -support_margin(points, centre_of_mass(creature))
    if outside > OUTSIDE_FEET * length:
        nearest = creature.bodies[bodies[np.linalg.norm(points - centre_of_mass(creature), axis=1).argmin()]].name
        yield Finding(
            "error",
            f"The centre of mass is {rounded(outside, 3)} m outside the feet, so it topples. "
            f'Pose "{nearest}" further under it and take that as the stance, or move some mass.',
            nearest,
        )


def _overlaps(creature: Creature) -> Iterator[Finding]:
    owners, excess = collider_overlaps(creature)
    first, second = np.nonzero(np.triu(excess > SLIGHT_OVERLAP * creature.length_scale))
    for one, other in dict.fromkeys(zip(owners[first], owners[second], strict=True)):
        names = creature.bodies[one].name, creature.bodies[other].name
        yield Finding(
            "warning",
            f'The colliders of "{names[0]}" and "{names[1]}" overlap in the stance, so they will pass through '
            "each other. Shrink one, or pose them apart.",
            names[1],
        )
