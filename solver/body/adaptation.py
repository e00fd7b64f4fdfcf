"""Applies what clips need of a creature's joints. Only the run that follows those clips gets the result."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..errors import listed, unknown
from ..mechanics.muscle_paths import muscle_geometry
from .creature import Adaptation, Body, Creature
from .fibres import sized_fibres, with_fibres

SAME_SIZE = 1e-3  # relative: fibres that are this near to their automatic size were not set by hand


def adapted_to(creature: Creature, clip_names: Collection[str]) -> tuple[Creature, list[str]]:
    """The creature that a run needs in order to follow these clips, and a sentence for each kind of change.

    A creature that is adapted already comes back as it is, with no sentence.
    """
    clips = {clip.name: clip for clip in creature.clips}
    if missing := [name for name in clip_names if name not in clips]:
        raise unknown("clip", missing[0], clips)
    return adapted(creature, [each for name in clips if name in clip_names for each in clips[name].adaptations])


def adapted(creature: Creature, adaptations: Sequence[Adaptation]) -> tuple[Creature, list[str]]:
    result = creature
    for each in adaptations:
        result = _with_driven_joint(result, each)
    result = _with_bodies(result, tuple(_widened(body, adaptations) for body in result.bodies))

    notes = []
    gains: dict[str, float] = {}
    for (body, old), (_, new) in zip(creature.axes, result.axes, strict=True):
        if gain := math.degrees(abs(np.subtract(new.range, old.range)).max()):
            name = creature.bodies[body].name
            gains[name] = max(gain, gains.get(name, 1.0))
    if names := sorted(gains, key=gains.__getitem__, reverse=True):
        notes.append(
            f"Training widens the range of {listed(names)} by up to {gains[names[0]]:.0f}°, for that run only."
        )
    pairs = zip(creature.bodies, result.bodies, strict=True)
    if driven := [old.name for old, new in pairs if old.joint and new.joint and old.joint.kind != new.joint.kind]:
        notes.append(f"Training gives muscles to {listed(driven)}, in place of springs, for that run only.")
    return result, notes


def _with_driven_joint(creature: Creature, adaptation: Adaptation) -> Creature:
    """The joint keeps its range for now, since that is what the new muscles are sized for."""
    body, needed = creature.bodies[creature.body_index[adaptation.body]], adaptation.joint
    if not (body.joint and body.joint.kind == "passive" and adaptation.muscles):
        return creature
    axes = tuple(replace(new, range=old.range) for old, new in zip(body.joint.axes, needed.axes, strict=True))
    bodies = tuple(
        replace(body, joint=replace(needed, axes=axes)) if each is body else each for each in creature.bodies
    )
    present = {muscle.name for muscle in creature.muscles}
    added = {muscle.name: muscle for muscle in adaptation.muscles if muscle.name not in present}
    present |= added.keys()
    pairs = tuple(pair for pair in adaptation.mirror_muscles if present >= set(pair) and added.keys() & pair)
    return replace(
        creature,
        bodies=bodies,
        muscles=(*creature.muscles, *added.values()),
        mirror_muscles=creature.mirror_muscles + pairs,
    )


def _widened(body: Body, adaptations: Sequence[Adaptation]) -> Body:
    if not body.joint:
        return body
    joints = [body.joint, *(each.joint for each in adaptations if each.body == body.name)]
    axes = tuple(
        replace(alike[0], range=(min(axis.range[0] for axis in alike), max(axis.range[1] for axis in alike)))
        for alike in zip(*(joint.axes for joint in joints), strict=True)
    )
    return replace(body, joint=replace(body.joint, axes=axes))


def _with_bodies(creature: Creature, bodies: tuple[Body, ...]) -> Creature:
    """Automatically sized fibres grow with their joints' ranges, or they could not pull at the new limits."""
    if bodies == creature.bodies:
        return creature
    wider, muscles = replace(creature, bodies=bodies), []
    for muscle, arms in zip(creature.muscles, muscle_geometry(creature)[1], strict=True):
        before, after = sized_fibres(creature, arms), sized_fibres(wider, arms)
        automatic = np.allclose((muscle.optimal_length, muscle.stance_stretch), before, rtol=SAME_SIZE, atol=0)
        muscles.append(with_fibres(muscle, *after) if automatic and after != before else muscle)
    return replace(wider, muscles=tuple(muscles))
