"""Solves a long take in one or two passes, where layer after layer of controls would each need one.

On a copy of the rig, constraints pin the controls to their goals. Blender then shows at once where every mechanism
ends up. A few frames that are solved already say which controls move, and the copy has only the bones that those need.
"""

from collections.abc import Collection
from typing import Any

import bpy

from ...solver.mechanics.posing import Array
from .curves import transform_curves
from .scheme import Rig, Scheme
from .skeleton import AT_REST, Axes, Basis, Freedom, Skeleton, split
from .solving import Guess, Solution, across_gaps, angle_curves, goals_of, solve
from .steps import Steps, within
from .wiring import bone_path

LEAST_FRAMES = 20  # a shorter take is solved before that copy is made
_GOAL, _REST = "Goal:", "Rest:"
_TWIST = False, True, False


def solve_like(rig: Rig, scheme: Scheme, wanted: Array, sample: Solution) -> Steps[Solution]:
    """`sample` is the scheme's solution for a few frames of `wanted`. A wrong guess costs only more passes."""
    moving = {curve.bone for curve in sample.curves if curve.moves}
    moving |= {name for name, link in scheme.copies.items() if link.target in moving}
    moving |= {link.owner for link in rig.wiring.links if link.adds and link.target in moving}
    guess = Guess(bases={name: _first(basis) for name, basis in sample.bases.items() if name not in moving})
    mechanisms = sample.effects.keys() - scheme.followers.keys()
    above = (rig.skeleton.ancestors(name) for name in moving.intersection(scheme.followers))
    carriers = sorted({next((name for name in names if name in mechanisms), "") for names in above} - {""})
    if carriers and len(wanted) >= LEAST_FRAMES:
        played = yield from within(0, 0.3, _pinned_poses(rig, scheme, wanted, sample, moving, carriers))
        guess.poses.update(played)
    return (yield from within(0.3, 1, solve(rig, scheme, wanted, guess)))


def _first(basis: Basis) -> Basis:
    return Basis(basis.location[:1], basis.rotation[:1], basis.scale[:1])


def _pinned_poses(
    rig: Rig, scheme: Scheme, wanted: Array, sample: Solution, moving: Collection[str], names: list[str]
) -> Steps[dict[str, Array]]:
    bones, aimed_at = rig.wiring.with_sources(rig.wiring.upstream(names)), across_gaps(scheme, wanted)
    goals = {name: goal for name, goal in goals_of(scheme, aimed_at).items() if name in moving and name in bones}
    # For each control, a bone that is keyed at its goal, and one that stays where the control would be at rest.
    added = {_GOAL + name: "" for name in goals} | {
        _REST + name: name for name in goals if goals[name][1].rotation == _TWIST
    }
    curves = [curve for curve in sample.curves if not curve.moves] + angle_curves(scheme, aimed_at, {})
    curves = [curve for curve in curves if curve.bone in bones or not curve.bone]
    with rig.stand_in.part(bones, added) as part:
        if not added.keys() <= {*part.object.pose.bones.keys()}:  # Blender refused, or cut a name short
            return {}
        for name, (goal, freedom) in goals.items():
            _pin(part.object, rig.skeleton, name, freedom)
            curves += rig.curves(name, AT_REST)
            curves += transform_curves(
                bone_path(_GOAL + name), name, split(goal), "QUATERNION", 1 / rig.bodies.height, 1
            )
            yield 0.0
        played = yield from part.play(curves, len(wanted), names)
    return {name: played[:, row].astype(float) for row, name in enumerate(names)}


def _pin(armature: bpy.types.Object, skeleton: Skeleton, name: str, freedom: Freedom) -> None:
    """As far as its free channels go, so that whatever copies those sees what they will be keyed to."""

    def add(kind: str, target: str = "", **settings: object) -> None:
        constraint = armature.pose.bones[name].constraints.new(kind)
        if target:
            constraint.target, constraint.subtarget = armature, target + name
        for setting, value in settings.items():
            setattr(constraint, setting, value)

    def locks(template: str, free: Axes) -> dict[str, Any]:
        return {template.format(axis): not each for axis, each in zip("xyz", free, strict=True)}

    if any(freedom.rotation):
        add("COPY_ROTATION", _GOAL)
        if freedom.rotation == _TWIST:
            add("DAMPED_TRACK", _REST, head_tail=1.0)
        elif not all(freedom.rotation):
            order = skeleton.mode[name] if len(skeleton.mode[name]) == 3 else "XYZ"
            add("LIMIT_ROTATION", owner_space="LOCAL", euler_order=order, **locks("use_limit_{}", freedom.rotation))
    if any(freedom.location) and name not in skeleton.connected:
        add("COPY_LOCATION", _GOAL)
        if not all(freedom.location):
            limits = locks("use_min_{}", freedom.location) | locks("use_max_{}", freedom.location)
            add("LIMIT_LOCATION", owner_space="LOCAL", **limits)
    if freedom.scale:
        add("COPY_SCALE", _GOAL)
