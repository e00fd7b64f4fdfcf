"""A creature with clips to imitate, its guessed joints adapted to what those clips ask of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from ...solver.body.creature import Creature
from ...solver.body.validation import validated
from ...solver.errors import listed
from ...solver.mechanics.posing import Array
from ...solver.motion.correction import asked_of_joints, corrected
from ...solver.motion.findings import NOTICED, SWINGING
from ...solver.motion.sketch import Sketch
from .build import build_creature
from .geometry import REFLECT
from .measure import Measure, Progress, measure_skin
from .plan import Plan
from .rig_data import RigData
from .routing import guess_muscles

MOST_WIDENING = np.radians(35)
SPARE_RANGE = np.radians(5)


def with_clips(
    rig: RigData,
    plan: Plan,
    sketches: Sequence[Sketch],
    measure: Measure | None = None,
    progress: Progress | None = None,
) -> Creature:
    """What the artist has set by hand stays. The plan itself is not changed, and nothing of Blender's is touched."""
    measure = measure or measure_skin(rig, plan.meshes)
    creature = build_creature(rig, plan, measure)
    if not sketches:
        return creature
    asked = np.array([asked_of_joints(creature, sketch) for sketch in sketches])
    reach = _alike_on_both_sides(creature, np.array([asked[:, 0].min(0), asked[:, 1].max(0)]))
    plan, widened = _widened(creature, plan, reach)
    plan, driven = _driven(creature, rig, plan, measure, reach)
    notes = [f"Widened the guessed range of {listed(widened)} to fit it."] * bool(widened)
    notes += [f"Gave muscles to {listed(driven)}, which had only springs and could not follow it."] * bool(driven)
    creature = build_creature(rig, plan, measure)
    trials = count()

    def pulse(name: str) -> None:
        if progress:
            progress(1 - 0.5 ** (next(trials) / (20 * len(sketches))), f"Correcting {name}")

    clips = [corrected(creature, s, each, partial(pulse, s.name)) for s, each in zip(sketches, asked, strict=True)]
    return validated(replace(creature, clips=tuple(replace(clip, notes=(*clip.notes, *notes)) for clip in clips)))


def _columns(creature: Creature, name: str) -> list[int]:
    return [column for column, (body, _) in enumerate(creature.axes) if body == creature.body_index[name]]


def _alike_on_both_sides(creature: Creature, reach: Array) -> Array:
    """(2, joint angles): each joint's least and most angle, or its mirror image's where that goes further."""
    images = dict(creature.mirror_bodies) | {right: left for left, right in creature.mirror_bodies}
    alike = reach.copy()
    for body in creature.bodies:
        own, theirs = _columns(creature, body.name), _columns(creature, images.get(body.name, body.name))
        for column, image in zip(own, theirs, strict=False):
            agreement = np.dot(creature.axes[column][1].direction * -REFLECT, creature.axes[image][1].direction)
            if abs(agreement) > 0.9:
                least, most = sorted(reach[:, image] * np.sign(agreement))
                alike[:, column] = min(least, reach[0, column]), max(most, reach[1, column])
    return alike


def _widened(creature: Creature, plan: Plan, reach: Array) -> tuple[Plan, list[str]]:
    bones, noticed = dict(plan.bones), []
    for index, body in enumerate(creature.bodies):
        columns, settings = _columns(creature, body.name), plan.bones.get(body.name)
        if not columns or settings is None or "axes" in settings.edited or len(settings.axes) != len(columns):
            continue
        ranges = np.array([creature.axes[column][1].range for column in columns])
        outwards = np.array([-1, 1])
        extra = np.clip((reach[:, columns].T - ranges) * outwards + SPARE_RANGE, 0, MOST_WIDENING)
        if _is_knee_or_elbow(creature, index):
            extra[0, 0] = 0  # it must not fold backwards
        if extra.max() > 0:
            wider = np.round(ranges + extra * outwards, 4).tolist()
            axes = (replace(axis, range=(low, high)) for axis, (low, high) in zip(settings.axes, wider, strict=True))
            bones[body.name] = replace(settings, axes=tuple(axes))
            noticed += [body.name] * bool(extra.max() > NOTICED / 2)
    return replace(plan, bones=bones), noticed


def _is_knee_or_elbow(creature: Creature, index: int) -> bool:
    role, parent = creature.bodies[index].role, creature.parents[index]
    above = [creature.bodies[each].role if each > 0 else "" for each in (parent, creature.parents[parent])]
    return role in ("leg", "arm") and above[0] == role != above[1]


def _driven(creature: Creature, rig: RigData, plan: Plan, measure: Measure, reach: Array) -> tuple[Plan, list[str]]:
    names = [
        name
        for name, bone in plan.bones.items()
        if bone.joint == "passive" and "joint" not in bone.edited and name in creature.body_index
        if abs(reach[:, _columns(creature, name)]).max(initial=0) > SWINGING
    ]
    if not names:
        return plan, names
    plan = replace(plan, bones=plan.bones | {name: replace(plan.bones[name], joint="driven") for name in names})
    present = {muscle.name for muscle in plan.muscles}
    guessed = guess_muscles(rig, plan, measure).muscles
    added = [muscle for muscle in guessed if muscle.name not in present and muscle.path[-1].bone in names]
    return replace(plan, muscles=(*plan.muscles, *added)), names
