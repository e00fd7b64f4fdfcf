"""Edits to bodies and joints. Each returns the plan with the edit made; points are in creature space."""

import math
from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

import numpy as np

from ...solver.body.creature import MIDDLE_AXIS_LIMIT, Collider, Vector
from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array, unit
from ..anatomy.build import joint_directions
from ..anatomy.geometry import angle_between, as_vector, length, orthogonal, turn_about
from ..anatomy.mirroring import mirrored_bone
from ..anatomy.plan import AxisPlan, BonePlan, ColliderPlan, MassPlan, Plan
from .drafts import Draft, automatic, by_hand

ADDED_AXIS_RANGE = math.radians(30)
SIDED_FIELDS = ("axes", "pivot", "centre_offset", "colliders", "inertia")  # these a twin takes reflected


def change_body(draft: Draft, name: str, mirror: bool, **changes: Any) -> Plan:
    bones = draft.plan.bones
    plan = replace(draft.plan, bones=bones | {name: by_hand(bones[name], **changes)})
    if mirror and (twin := twin_of(plan, name)):
        image = mirrored_bone(draft.rig, plan, name)[1] if changes.keys() & SIDED_FIELDS else plan.bones[name]
        plan = replace(plan, bones=plan.bones | {twin: by_hand(bones[twin], **{f: getattr(image, f) for f in changes})})
    return _keeping_sizes(draft.plan, plan)


def _keeping_sizes(before: Plan, after: Plan) -> Plan:
    """A change of mass is that and no more: muscles and springs stay sized for the mass that there was."""
    if not before.muscles:
        return after
    bones = dict(after.bones)
    for name, bone in after.bones.items():
        if bone is not before.bones[name]:
            sized_for = before.bones[name].sized_for or _mass_settings(before.bones[name])
            bones[name] = replace(bone, sized_for=None if sized_for == _mass_settings(bone) else sized_for)
    return replace(after, bones=bones)


def _mass_settings(bone: BonePlan) -> MassPlan:
    return MassPlan(**{field.name: getattr(bone, field.name) for field in fields(MassPlan)})


def sized_for_mass(plan: Plan) -> Plan:
    return replace(plan, bones={name: replace(bone, sized_for=None) for name, bone in plan.bones.items()})


def change_bodies(draft: Draft, names: Iterable[str], mirror: bool, **changes: Any) -> Plan:
    for name in names:
        draft = Draft(change_body(draft, name, mirror, **changes), draft.scan)
    return draft.plan


def reset_body(plan: Plan, name: str, mirror: bool, *settings: str) -> Plan:
    names = {name, twin_of(plan, name) if mirror else name} - {""}
    reset = {each: automatic(plan.bones[each], *settings) for each in names}
    return _keeping_sizes(plan, replace(plan, bones=plan.bones | reset))


def twin_of(plan: Plan, name: str) -> str:
    twin = plan.bones[name].mirror if name in plan.bones else ""
    return twin if twin != name and twin in plan.bones else ""


def set_use(draft: Draft, names: Iterable[str], mirror: bool, is_body: bool) -> Plan:
    """Make each bone a body of its own, or merge it into the body that it hangs from."""
    plan, use = draft.plan, "body" if is_body else "merge"
    for name in names:
        plan = replace(plan, bones=plan.bones | {name: by_hand(plan.bones.get(name, BonePlan()), use=use)})
        twin = plan.bones[name].mirror
        if is_body and not twin:
            plan = paired(draft, plan, name)
            twin = plan.bones[name].mirror
        if mirror and twin in plan.bones:
            plan = replace(plan, bones=plan.bones | {twin: by_hand(plan.bones[twin], use=use)})
    if not any(bone.use == "body" and name in draft.rig.bone_index for name, bone in plan.bones.items()):
        raise ThewError("a creature needs at least one body")
    return plan


def paired(draft: Draft, plan: Plan, name: str) -> Plan:
    """With this bone and the one across from it, if there is one, as twins whose joints mirror each other."""
    try:
        twin, image = mirrored_bone(draft.rig, plan, name)
    except ThewError:
        return plan
    other = plan.bones.get(twin, BonePlan("merge"))
    if not other.mirror and "axes" not in other.edited:
        other = replace(other, axes=image.axes)
    return replace(
        plan, bones=plan.bones | {name: replace(plan.bones[name], mirror=twin), twin: replace(other, mirror=name)}
    )


def set_mass(draft: Draft, name: str, mirror: bool, kilograms: float) -> Plan:
    old = draft.plan.bones[name]
    if old.inertia is None or old.mass is None:
        return change_body(draft, name, mirror, mass=kilograms)
    inertia = tuple(moment * kilograms / old.mass for moment in old.inertia)  # as imported
    return change_body(draft, name, mirror, mass=kilograms, inertia=inertia)


def move_centre(draft: Draft, name: str, mirror: bool, point: Array) -> Plan:
    bone, creature = draft.rig.bone_index[name], draft.needed_creature()
    before = draft.layout.local_point(bone, np.array(creature.bodies[creature.body_index[name]].centre))
    offset = np.add(draft.plan.bones[name].centre_offset, draft.layout.local_point(bone, point)) - before
    return change_body(draft, name, mirror, centre_offset=as_vector(offset))


def move_pivot(draft: Draft, name: str, mirror: bool, point: Array) -> Plan:
    return change_body(draft, name, mirror, pivot=draft.layout.local_point(draft.rig.bone_index[name], point))


def set_collider(draft: Draft, name: str, mirror: bool, number: int, collider: Collider) -> Plan:
    """The body's other colliders stay as they are now."""
    creature, bone = draft.needed_creature(), draft.rig.bone_index[name]
    colliders = list(creature.bodies[creature.body_index[name]].colliders)
    colliders[number : number + 1] = [collider]

    def local(point: Vector) -> Vector:
        return draft.layout.local_point(bone, np.array(point))

    plans = tuple(ColliderPlan(local(c.start), local(c.end), c.radius / creature.height) for c in colliders)
    return change_body(draft, name, mirror, collider="custom", colliders=plans)


def set_axis_count(draft: Draft, name: str, mirror: bool, count: int) -> Plan:
    """None fixes the joint. The axes that it has are kept; a second one swings sideways, and a third twists."""
    settings, bone, layout = draft.plan.bones[name], draft.rig.bone_index[name], draft.layout
    if not count:
        return change_body(draft, name, mirror, joint="fixed")
    axes = list(settings.axes[:count] or [AxisPlan()])
    while len(axes) < count:
        first, last = (layout.direction(bone, axis.direction) for axis in (axes[0], axes[-1]))
        limb = unit(layout.far_end(bone) - layout.pivots[bone])
        direction = orthogonal(first, np.cross(limb, first)) if len(axes) == 1 else np.cross(first, last)
        axes.append(AxisPlan(layout.local_direction(bone, direction), (-ADDED_AXIS_RANGE, ADDED_AXIS_RANGE)))
    kind = "driven" if settings.joint == "fixed" else settings.joint
    return change_body(draft, name, mirror, joint=kind, axes=tuple(axes))


def change_axis(draft: Draft, name: str, mirror: bool, number: int, **changes: Any) -> Plan:
    axes = tuple(replace(a, **changes) if i == number else a for i, a in enumerate(draft.plan.bones[name].axes))
    return change_body(draft, name, mirror, axes=axes)


def set_limit(draft: Draft, name: str, mirror: bool, number: int, side: int, angle: float) -> Plan:
    """`side` is 0 for the lower limit and 1 for the upper. The stance always lies between them."""
    axes = draft.plan.bones[name].axes
    most = MIDDLE_AXIS_LIMIT if (number, len(axes)) == (1, 3) else math.pi
    lower, upper = axes[number].range
    limits = (lower, min(max(angle, 0.0), most)) if side else (min(max(angle, -most), 0.0), upper)
    return change_axis(draft, name, mirror, number, range=limits)


def flip_axis(draft: Draft, name: str, mirror: bool, number: int) -> Plan:
    """Make it bend the other way."""
    lower, upper = draft.plan.bones[name].axes[number].range
    return change_axis(draft, name, mirror, number, range=(-upper, -lower))


def aim_axis(draft: Draft, name: str, mirror: bool, towards: Array) -> Plan:
    """Turn the joint's axes together until the first points this way."""
    bone, layout = draft.rig.bone_index[name], draft.layout
    directions = joint_directions(layout, bone)
    if not directions or not length(towards):
        return draft.plan
    about = np.cross(directions[0], towards)
    about = about if length(about) > 1e-6 * length(towards) else orthogonal(directions[0])
    turn = turn_about(np.zeros(3), about, angle_between(directions[0], towards))[:3, :3]
    axes = zip(draft.plan.bones[name].axes, directions, strict=False)
    aimed = tuple(replace(axis, direction=layout.local_direction(bone, turn @ direction)) for axis, direction in axes)
    return change_body(draft, name, mirror, axes=aimed)


def without_missing_bones(draft: Draft) -> Plan:
    plan, present = draft.plan, draft.rig.bone_index
    broken = {muscle.name for muscle in plan.muscles if any(point.bone not in present for point in muscle.path)}
    return replace(
        plan,
        bones={name: bone for name, bone in plan.bones.items() if name in present},
        muscles=tuple(replace(m, mirror="") if m.mirror in broken else m for m in plan.muscles if m.name not in broken),
        stance={name: matrix for name, matrix in plan.stance.items() if name in present},
    )
