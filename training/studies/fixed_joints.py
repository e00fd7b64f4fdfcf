"""The same creature with some joints fused, to learn what they are worth."""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress

from ...solver.body.creature import Clip, Creature, Joint
from ...solver.body.validation import validated
from ...solver.errors import ThewError, matching


def with_fixed_joints(creature: Creature, names: Collection[str]) -> Creature:
    """Each body named is fixed to its parent as it stands. Mass and shape stay; muscles left with no joint go."""
    names = [matching("body", name, creature.body_index) for name in names]
    if creature.bodies[0].name in names:
        raise ThewError(f'"{creature.bodies[0].name}" is the root, which has no joint to fix')
    piece: dict[str, str] = {}
    for body in creature.bodies:
        piece[body.name] = piece[body.parent] if body.parent and body.name in names else body.name
    # Idle muscles would water down the mean effort that the task charges for.
    idle = {
        muscle.name
        for muscle in creature.muscles
        if len({piece[point.body] for point in muscle.path}) == 1 < len({point.body for point in muscle.path})
    }
    bodies = tuple(replace(body, joint=Joint("fixed")) if body.name in names else body for body in creature.bodies)
    muscles = tuple(muscle for muscle in creature.muscles if muscle.name not in idle)
    pairs = tuple(pair for pair in creature.mirror_muscles if idle.isdisjoint(pair))
    kept = [creature.bodies[index].name not in names for index, _ in creature.axes]
    clips = tuple(_with_axes(clip, kept, names) for clip in creature.clips)
    return validated(replace(creature, bodies=bodies, muscles=muscles, mirror_muscles=pairs, clips=clips))


def _with_axes(clip: Clip, kept: list[bool], fixed: Collection[str]) -> Clip:
    angles = tuple(tuple(compress(frame, kept)) for frame in clip.angles)
    adaptations = tuple(each for each in clip.adaptations if each.body not in fixed)
    return replace(clip, angles=angles, asked=tuple(compress(clip.asked, kept)), adaptations=adaptations)
