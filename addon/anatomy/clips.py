"""Adds corrected clips to a creature. Each clip lists what it needs of the guessed joints; the body stays as it is."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from ...solver.body.adaptation import adapted
from ...solver.body.creature import Adaptation, Creature
from ...solver.body.scaling import Scaling
from ...solver.body.validation import validated
from ...solver.mechanics.posing import Array
from ...solver.motion.correction import afloat, asked_of_joints, corrected
from ...solver.motion.findings import SWINGING
from ...solver.motion.fitting import joint_ranges
from ...solver.motion.sketch import Sketch
from ...training.planners.strokes.recognising import may_leave_the_ground, skill_in
from .build import build_creature
from .geometry import REFLECT
from .measure import Measure, Progress, measure_skin
from .plan import Plan
from .rig_data import RigData
from .routing import MIRRORED_AXES, guess_muscles

MOST_WIDENING = np.radians(35)  # an action that needs more is cheating, and is corrected instead
SPARE_RANGE = np.radians(5)  # beyond the action's furthest angle, so that a muscle never works against the stop


def with_clips(
    rig: RigData,
    plan: Plan,
    sketches: Sequence[Sketch],
    measure: Measure | None = None,
    progress: Progress | None = None,
    scaling: Scaling | None = None,
) -> Creature:
    """No clip changes what the artist has set by hand, and none depends on the others."""
    measure, scaled = measure_skin(rig, plan.meshes, known=measure), (scaling or Scaling()).applied
    built, trials = build_creature(rig, plan, measure), count()
    creature = scaled(built)

    def pulse(name: str) -> None:
        if progress:
            progress(1 - 0.5 ** (next(trials) / (20 * len(sketches))), f"Correcting {name}")

    clips = []
    for sketch in sketches:
        asked = asked_of_joints(creature, sketch)
        reach = _alike_on_both_sides(creature, asked[:2])
        driven = scaled(_with_swung_joints_driven(built, rig, plan, measure, reach))
        adaptations = _adaptations(creature, driven, plan, reach)
        performer, notes = adapted(creature, adaptations)
        clip = afloat(performer, sketch, asked) if may_leave_the_ground(performer) else None
        if clip and skill_in(performer, clip.angles, clip.cycle):
            notes.append("It swims or flies, so it was not set on the ground.")
        else:
            clip = corrected(performer, sketch, asked, partial(pulse, sketch.name))
        clips.append(replace(clip, notes=(*clip.notes, *notes), adaptations=adaptations))
    return validated(replace(creature, clips=tuple(clips)))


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
            if abs(agreement) > MIRRORED_AXES:
                least, most = sorted(reach[:, image] * np.sign(agreement))
                alike[:, column] = min(least, reach[0, column]), max(most, reach[1, column])
    return alike


def _adaptations(creature: Creature, driven: Creature, plan: Plan, reach: Array) -> tuple[Adaptation, ...]:
    """One for each joint that is too narrow for `reach`, or that `driven` has given muscles."""
    ranges, outwards = joint_ranges(creature), np.array([[-1], [1]])
    # A pose that the action keeps is no cheat, however far it is from the stance, and nor is anything a wing does.
    kept = np.maximum((reach.mean(0) - ranges) * outwards, 0)
    is_wing = np.array([creature.bodies[body].role == "wing" for body in creature.axis_bodies], bool)
    most = np.where(is_wing, np.inf, MOST_WIDENING + 2 * kept)
    extra = np.clip((reach - ranges) * outwards + SPARE_RANGE, 0, most)
    utmost, found = joint_ranges(creature, np.inf), []
    for index, body in enumerate(driven.bodies):
        if not (body.joint and (columns := _columns(creature, body.name))):
            continue
        settings, joint = plan.bones[body.name], body.joint
        if _is_knee_or_elbow(creature, index):
            extra[0, columns[0]] = 0  # it must not fold backwards
        if extra[:, columns].any() and "axes" not in settings.edited and len(settings.axes) == len(columns):
            wider = np.round(ranges + extra * outwards, 4).clip(*utmost).T[columns].tolist()
            axes = (replace(axis, range=(low, high)) for axis, (low, high) in zip(joint.axes, wider, strict=True))
            joint = replace(joint, axes=tuple(axes))
        if joint != creature.bodies[index].joint:
            added = {m.name: m for m in driven.muscles[len(creature.muscles) :] if m.path[-1].body == body.name}
            pairs = tuple(pair for pair in driven.mirror_muscles if added.keys() & pair)
            found.append(Adaptation(body.name, joint, tuple(added.values()), pairs))
    return tuple(found)


def _is_knee_or_elbow(creature: Creature, index: int) -> bool:
    role, parent = creature.bodies[index].role, creature.parents[index]
    above = [creature.bodies[each].role if each > 0 else "" for each in (parent, creature.parents[parent])]
    return role in ("leg", "arm") and above[0] == role != above[1]


def _with_swung_joints_driven(creature: Creature, rig: RigData, plan: Plan, measure: Measure, reach: Array) -> Creature:
    names = [
        name
        for name, bone in plan.bones.items()
        if bone.joint == "passive" and "joint" not in bone.edited and name in creature.body_index
        if abs(reach[:, _columns(creature, name)]).max(initial=0) > SWINGING
    ]
    if not names:
        return creature
    plan = replace(plan, bones=plan.bones | {name: replace(plan.bones[name], joint="driven") for name in names})
    present = {muscle.name for muscle in plan.muscles}
    guessed = guess_muscles(rig, plan, measure).muscles
    added = [muscle for muscle in guessed if muscle.name not in present and muscle.path[-1].bone in names]
    return build_creature(rig, replace(plan, muscles=(*plan.muscles, *added)), measure)
