"""The parts of a body that Tension and Blend are set for, by the names that an artist would use."""

from contextlib import suppress

import numpy as np

from ...solver.body.creature import Creature
from ...solver.body.roles import roles_of
from ...solver.errors import ThewError, matching
from ...solver.mechanics.muscle_paths import muscle_geometry
from ...solver.mechanics.posing import Array, ancestry

ROLES = ("trunk", "head", "arm", "leg", "wing", "fin", "tail", "other")


def usual_groups(creature: Creature) -> list[str]:
    return [role for role in ROLES if role in roles_of(creature)]


def body_of_bone(creature: Creature, name: str) -> int:
    bones = {bone.name: bone.body for bone in creature.binding.bones} if creature.binding else {}
    bones |= {body.name: body.name for body in creature.bodies}
    return creature.body_index[bones[matching("bone", name, bones)]]


def bodies_in(creature: Creature, group: str) -> Array:
    """(bodies,), boolean. A group is a kind of part, a group of muscles, or a bone with all that hangs from it.

    A leg is named after its first bone, so it is one too.
    """
    roles = roles_of(creature)
    groups = {role: roles == role for role in usual_groups(creature)}
    if labels := {muscle.group for muscle in creature.muscles} - {"", *groups}:
        turned = muscle_geometry(creature)[1] != 0
        for label in labels:
            axes = turned[[muscle.group == label for muscle in creature.muscles]].any(0)
            groups[label] = np.isin(np.arange(len(roles)), creature.axis_bodies[axes])
    if group not in creature.body_index:
        for spelling in (group, group.removesuffix("s")):
            with suppress(ThewError):
                return np.asarray(groups[matching("group", spelling, groups)])
    try:
        return ancestry(creature)[:, body_of_bone(creature, group)]
    except ThewError:
        known = ", ".join(groups)
        raise ThewError(f'"{group}" is no simulated bone or group of this creature; its groups are {known}') from None


def plural(role: str) -> str:
    """As it is said of a whole creature."""
    return {"head": "neck", "other": "other parts"}.get(role, role if role in ("trunk", "tail") else f"{role}s")
