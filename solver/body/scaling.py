"""Gives a finished creature another mass, or stronger or weaker muscles."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..errors import ThewError, matching
from .creature import Body, Creature
from .validation import rounded


@dataclass(frozen=True)
class Scaling:
    """Apply it before any clip is corrected, since the correction depends on the strength."""

    mass: float | None = None  # kg. Every force grows with it, so the creature moves as it did
    strengths: Sequence[tuple[str, float]] = ()  # (a muscle group, a leg, or "" for all; a factor). They multiply

    def applied(self, creature: Creature) -> Creature:
        if self.mass is None and not self.strengths:
            return creature
        heavier = 1.0 if self.mass is None else self.mass / creature.mass
        forces, grip = {muscle.name: muscle.max_force * heavier for muscle in creature.muscles}, heavier
        for group, times in self.strengths:
            forces |= {name: forces[name] * times for name in (muscles_of(creature, group) if group else forces)}
            grip *= 1 if group else times
        bodies = tuple(_scaled(body, heavier, grip) for body in creature.bodies)
        muscles = tuple(replace(muscle, max_force=forces[muscle.name]) for muscle in creature.muscles)
        return rounded(replace(creature, bodies=bodies, muscles=muscles))


def muscles_of(creature: Creature, group: str) -> list[str]:
    """The names of the muscles in a group, or of those attached to a leg. A group may be given in the plural."""
    members: dict[str, list[str]] = {}
    for muscle in creature.muscles:
        attached = {point.body for point in muscle.path}
        for name in {muscle.group, *(leg.name for leg in creature.legs if attached & set(leg.bodies))} - {""}:
            members.setdefault(name, []).append(muscle.name)
    known = sorted(members)
    for spelling in (group, group.removesuffix("s")):
        with suppress(ThewError):
            return members[matching("muscle group", spelling, known)]
    raise ThewError(f'"{group}" is no muscle group or leg of this creature; it has {", ".join(known) or "none"}')


def _scaled(body: Body, heavier: float, grip: float) -> Body:
    xx, yy, zz, xy, xz, yz = (value * heavier for value in body.inertia)
    body = replace(body, mass=body.mass * heavier, inertia=(xx, yy, zz, xy, xz, yz), grip=body.grip * grip)
    if not body.joint:
        return body
    axes = (replace(a, stiffness=a.stiffness * heavier, damping=a.damping * heavier) for a in body.joint.axes)
    return replace(body, joint=replace(body.joint, axes=tuple(axes)))
