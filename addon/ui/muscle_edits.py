"""Edits to muscles. Each takes a draft and returns the plan with the edit made."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from ...solver.errors import ThewError
from ...solver.files.limits import MOST_PATH_POINTS
from ..anatomy.geometry import as_vector
from ..anatomy.mirroring import mirrored_muscle
from ..anatomy.plan import MusclePlan, Plan, PointPlan
from ..anatomy.routing import muscle_between
from .drafts import Draft, automatic, by_hand

PLAIN_SETTINGS = ("strength", "speed", "response", "tone")
PHYSICAL_SETTINGS = (
    "max_force",
    "optimal_length",
    "stance_stretch",
    "max_speed",
    "activation_time",
    "deactivation_time",
    "elasticity",
)
# What a muscle and its twin keep for themselves; they share all else.
OWN_FIELDS = ("name", "path", "mirror", "drives", "edited")


def muscle_named(plan: Plan, name: str) -> MusclePlan | None:
    return next((muscle for muscle in plan.muscles if muscle.name == name), None)


def point_label(muscle: MusclePlan, index: int) -> str:
    return "Origin" if index == 0 else "Insertion" if index == len(muscle.path) - 1 else f"Via {index}"


def change_muscles(plan: Plan, names: Collection[str], mirror: bool, /, **changes: Any) -> Plan:
    """For settings that are the same on both sides."""
    chosen = _with_twins(plan, names, mirror)
    return replace(plan, muscles=tuple(by_hand(m, **changes) if m.name in chosen else m for m in plan.muscles))


def reset_muscle(plan: Plan, name: str, mirror: bool) -> Plan:
    """Size it for its load again."""
    chosen = _with_twins(plan, [name], mirror)
    return replace(
        plan, muscles=tuple(automatic(m, *PHYSICAL_SETTINGS) if m.name in chosen else m for m in plan.muscles)
    )


def add_muscle(draft: Draft, path: tuple[PointPlan, ...], name: str = "Muscle") -> Plan:
    """The new muscle is the plan's last."""
    _check_path(path)
    return replace(draft.plan, muscles=(*draft.plan.muscles, MusclePlan(_unused_name(draft.plan, name), path)))


def add_muscle_between(draft: Draft, first: str, second: str, opposite: bool) -> Plan:
    bones = draft.plan.bones
    if opposite:  # the route that the same joints would get if their axes pointed the other way
        bones = {
            name: replace(
                bone, axes=tuple(replace(a, direction=as_vector(np.negative(a.direction))) for a in bone.axes)
            )
            for name, bone in bones.items()
        }
    return add_muscle(draft, muscle_between(draft.rig, replace(draft.plan, bones=bones), first, second, draft.measure))


def duplicate_muscle(plan: Plan, muscle: MusclePlan) -> Plan:
    copy = replace(muscle, name=_unused_name(plan, muscle.name), mirror="", drives=0, edited=())
    return replace(plan, muscles=(*plan.muscles, copy))


def remove_muscles(plan: Plan, names: Collection[str], mirror: bool) -> Plan:
    gone = _with_twins(plan, names, mirror)
    guessed = tuple((m.path[-1].bone, m.drives) for m in plan.muscles if m.name in gone and m.drives)
    kept = tuple(replace(m, mirror="") if m.mirror in gone else m for m in plan.muscles if m.name not in gone)
    return replace(plan, muscles=kept, removed_muscles=plan.removed_muscles + guessed)


def rename_muscle(plan: Plan, old: str, wanted: str) -> Plan:
    if wanted.strip() in ("", old):
        return plan
    new = _unused_name(plan, wanted.strip())
    renamed = (by_hand(m, name=new) if m.name == old else m for m in plan.muscles)
    return replace(plan, muscles=tuple(replace(m, mirror=new) if m.mirror == old else m for m in renamed))


def move_point(draft: Draft, name: str, index: int, point: PointPlan, mirror: bool) -> Plan:
    path = list(_muscle(draft.plan, name).path)
    if not 0 <= index < len(path):
        raise ThewError(f'"{name}" has no point {index + 1}')
    path[index] = point
    return set_path(draft, name, tuple(path), mirror)


def add_via_point(draft: Draft, name: str, mirror: bool) -> Plan:
    """In the middle of the longest stretch, on the bone where that starts."""
    path = _muscle(draft.plan, name).path
    places = np.array([draft.rest_position(point) for point in path])
    after = int(np.linalg.norm(np.diff(places, axis=0), axis=1).argmax())
    via = draft.point_on(path[after].bone, places[after : after + 2].mean(0))
    return set_path(draft, name, (*path[: after + 1], via, *path[after + 1 :]), mirror)


def set_path(draft: Draft, name: str, path: tuple[PointPlan, ...], mirror: bool) -> Plan:
    _check_path(path)
    plan = _with_path(draft.plan, _muscle(draft.plan, name), path)
    muscle = _muscle(plan, name)
    twin = muscle_named(plan, muscle.mirror)
    if mirror and twin:
        with suppress(ThewError):  # a point on a bone that has no twin: the other muscle stays where it is
            plan = _with_path(plan, twin, mirrored_muscle(draft.rig, plan, muscle).path)
    return plan


def mirror_muscle(draft: Draft, name: str) -> Plan:
    """Make the muscle's twin on the other side, or bring the twin that it has back into line."""
    plan, muscle = draft.plan, _muscle(draft.plan, name)
    places = [draft.rest_position(point) for point in muscle.path]
    image = mirrored_muscle(draft.rig, plan, muscle)
    if np.allclose(places, [draft.rest_position(point) for point in image.path], atol=1e-3 * np.ptp(places)):
        raise ThewError(f'"{name}" lies on the middle line, so it is its own mirror image')
    if twin := muscle_named(plan, muscle.mirror):
        differing = {key: value for key, value in vars(muscle).items() if value != getattr(twin, key)}
        shared = {key: value for key, value in differing.items() if key not in OWN_FIELDS}
        return change_muscles(_with_path(plan, twin, image.path), [twin.name], False, **shared)
    twin = replace(image, edited=())
    plan = change_muscles(plan, [name], False, mirror=twin.name)
    return replace(plan, muscles=(*plan.muscles, twin))


def _with_path(plan: Plan, muscle: MusclePlan, path: tuple[PointPlan, ...]) -> Plan:
    new, removed = by_hand(muscle, path=path), plan.removed_muscles
    if muscle.drives and path[-1].bone != muscle.path[-1].bone:
        # A guessed muscle is known by the bone that it pulls. On another bone it is the artist's own.
        new, removed = replace(new, drives=0), (*removed, (muscle.path[-1].bone, muscle.drives))
    muscles = tuple(new if each.name == muscle.name else each for each in plan.muscles)
    return replace(plan, muscles=muscles, removed_muscles=removed)


def _muscle(plan: Plan, name: str) -> MusclePlan:
    if (muscle := muscle_named(plan, name)) is None:
        raise ThewError(f'there is no muscle "{name}"')
    return muscle


def _with_twins(plan: Plan, names: Collection[str], mirror: bool) -> set[str]:
    return {*names, *(m.mirror for m in plan.muscles if mirror and m.mirror and m.name in names)}


def _check_path(path: tuple[PointPlan, ...]) -> None:
    if not 2 <= len(path) <= MOST_PATH_POINTS:
        raise ThewError(f"a muscle has 2 to {MOST_PATH_POINTS} points")


def _unused_name(plan: Plan, wanted: str) -> str:
    """Numbered as Blender would."""
    taken = {muscle.name for muscle in plan.muscles}
    stem = wanted[:-4] if wanted[-4:-3] == "." and wanted[-3:].isdigit() else wanted
    numbered = (f"{stem}.{number:03}" for number in count(1))
    return wanted if wanted not in taken else next(name for name in numbered if name not in taken)
