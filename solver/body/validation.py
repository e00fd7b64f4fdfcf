"""Validates a creature's data, so that no kernel sees an impossible value. `check` says whether it can work."""

import math
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..arguments import require_type
from ..errors import ThewError, unknown
from ..files.limits import (
    MOST_BODIES,
    MOST_CLIP_FRAMES,
    MOST_CLIP_SECONDS,
    MOST_COLLIDERS,
    MOST_MUSCLES,
    MOST_OUTLINE_POINTS,
    MOST_PATH_POINTS,
    MOST_POINTS_IN_ALL,
    require_at_most,
)
from ..files.schema import from_data, to_data
from ..mechanics.posing import inertia_matrix, unit
from .creature import MIDDLE_AXIS_LIMIT, Adaptation, Body, Clip, Creature, Joint, Muscle, Vector

ROUNDING = 1e-4  # hand-typed numbers have few digits
HEIGHTS = (1e-6, 1e6)  # m: single precision cannot hold the inertias of any other


def validated(creature: Creature) -> Creature:
    """The same creature in plain Python values, its bodies in depth-first order. Raises ThewError."""
    require_type("creature", creature, Creature, "a Creature, such as load_creature returns")
    with suppress(AttributeError, TypeError):  # converting a huge clip takes long; what is no clip is named after it
        for clip in creature.clips:
            require_at_most(MOST_CLIP_FRAMES, len(clip.root_positions), f'frames in the clip "{clip.name}"')
    return creature_from_data(to_data(creature))


def creature_from_data(data: dict[str, Any]) -> Creature:
    _check_counts(data)
    creature = from_data(Creature, data)
    _require(creature.height > 0, "height must be above zero")
    _require(
        HEIGHTS[0] <= creature.height <= HEIGHTS[1],
        f"a height of {creature.height:g} m is beyond what can be simulated",
    )
    _require(len(creature.bodies) > 0, "a creature needs at least one body")
    for what, items in (
        ("body", creature.bodies),
        ("muscle", creature.muscles),
        ("leg", creature.legs),
        ("clip", creature.clips),
    ):
        for name, count in Counter(item.name for item in items).items():
            _require(name != "", f"a {what} has an empty name")
            _require(count == 1, f'the {what} name "{name}" is used {count} times')
    _check_references(creature)
    for body in creature.bodies:
        _check_body(body)
    for muscle in creature.muscles:
        _check_muscle(muscle)
    _check_proportions(creature)
    for clip in creature.clips:
        _check_clip(creature, clip)
    return replace(creature, bodies=_depth_first(creature.bodies))


def rounded(creature: Creature, digits: int = 6) -> Creature:
    """A validated copy with numbers short enough to read and edit."""
    return creature_from_data(to_data(creature, digits))


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise ThewError(message)


def _require_known(where: str, what: str, names: Iterable[str], known: Iterable[str]) -> None:
    for name in names:
        if name not in known:
            raise ThewError(f"{where}: {unknown(what, name, known)}")


def _check_counts(data: dict[str, Any]) -> None:
    """Before the data is converted, which takes seconds for a creature far beyond the limits."""

    def listed(owners: list[Any], name: str) -> list[Any]:
        pairs = (pair for owner in owners if isinstance(owner, dict) for pair in owner.items())
        return [
            item for key, value in pairs if key.strip().casefold() == name and type(value) is list for item in value
        ]

    bodies, muscles = listed([data], "bodies"), listed([data], "muscles")
    require_at_most(MOST_BODIES, len(bodies), "bodies")
    require_at_most(MOST_MUSCLES, len(muscles), "muscles")
    require_at_most(MOST_COLLIDERS, len(listed(bodies, "colliders")), "colliders")
    require_at_most(MOST_POINTS_IN_ALL, len(listed(muscles, "path")), "points on the muscles' paths")


def _check_references(creature: Creature) -> None:
    bodies, muscles = creature.body_index, {muscle.name for muscle in creature.muscles}
    for body in creature.bodies:
        _require_known(f'body "{body.name}"', "parent", [] if body.parent is None else [body.parent], bodies)
    for muscle in creature.muscles:
        _require_known(f'muscle "{muscle.name}"', "body", (point.body for point in muscle.path), bodies)
    for leg in creature.legs:
        _require(bool(leg.bodies and leg.foot), f'leg "{leg.name}" needs at least one body and one foot body')
        _require_known(f'leg "{leg.name}"', "body", leg.bodies, bodies)
        _require_known(f'leg "{leg.name}"', "foot body", leg.foot, leg.bodies)
    for pair in creature.mirror_bodies:
        _require_known("mirror_bodies", "body", pair, bodies)
    for pair in creature.mirror_muscles:
        _require_known("mirror_muscles", "muscle", pair, muscles)
    if creature.binding:
        _require_known("binding", "body", (bone.body for bone in creature.binding.bones), bodies)
        determinant = np.linalg.det(np.array(creature.binding.armature_from_creature)[:, :3])
        _require(determinant != 0, "binding: armature_from_creature cannot be inverted")


def _check_body(body: Body) -> None:
    where = f'body "{body.name}"'
    _require(body.mass > 1e-30, f"{where}: mass must be above zero")
    _require(body.grip >= 0, f"{where}: grip must not be negative")
    require_at_most(MOST_OUTLINE_POINTS, len(body.outline), f"points in the outline of {where}")
    small, middle, large = np.linalg.eigvalsh(inertia_matrix(body))
    _require(small > 0, f"{where}: inertia must be positive about every axis")
    _require(
        small + middle >= large * (1 - ROUNDING),
        f"{where}: no real object has this inertia (one principal moment exceeds the sum of the other two)",
    )
    _require(all(each.radius > 0 for each in body.colliders), f"{where}: a collider's radius must be above zero")
    if body.parent is None:
        _require(body.joint is None, f"{where} is the root, which floats freely and has no joint")
    elif body.joint is None:
        raise ThewError(f'{where} has a parent, so it needs a "joint"')
    else:
        _check_joint(body.joint, where)


def _check_joint(joint: Joint, where: str) -> None:
    if joint.kind == "fixed":
        _require(not joint.axes, f"{where}: a fixed joint has no axes")
        return
    _require(1 <= len(joint.axes) <= 3, f"{where}: a {joint.kind} joint has one to three axes")
    directions = np.array([axis.direction for axis in joint.axes])
    lengths = np.linalg.norm(directions, axis=1)
    _require(bool(lengths.all()), f"{where}: an axis has no direction")
    cosines = directions @ directions.T / np.outer(lengths, lengths) - np.eye(len(lengths))
    _require(abs(cosines).max() < 0.02, f"{where}: the axes of a joint must be at right angles")
    for index, axis in enumerate(joint.axes):
        lower, upper = axis.range
        _require(
            lower <= 0 <= upper and lower < upper, f"{where}: each range runs from below zero, the stance, to above"
        )
        _require(max(-lower, upper) <= math.pi + ROUNDING, f"{where}: ranges are in radians, from -3.1416 to 3.1416")
        _require(min(axis.stiffness, axis.damping) >= 0, f"{where}: stiffness and damping must not be negative")
        if index == 1 and len(joint.axes) == 3:
            _require(
                max(-lower, upper) <= MIDDLE_AXIS_LIMIT + ROUNDING,
                f"{where}: the middle axis of a three-axis joint must stay within 80 degrees (1.3963 rad)",
            )


def _check_muscle(muscle: Muscle) -> None:
    where = f'muscle "{muscle.name}"'
    _require(2 <= len(muscle.path) <= MOST_PATH_POINTS, f"{where}: a path has 2 to {MOST_PATH_POINTS} points")
    for name in ("max_force", "optimal_length", "stance_stretch", "max_speed", "activation_time", "deactivation_time"):
        _require(getattr(muscle, name) > 1e-30, f"{where}: {name} must be above zero")
    _require(muscle.elasticity >= 0, f"{where}: elasticity must not be negative")
    _require(0 <= muscle.tone <= 1, f"{where}: tone must be from 0 to 1")
    _require(0 <= muscle.belly[0] < muscle.belly[1] <= 1, f"{where}: belly must be two rising shares from 0 to 1")
    _require(muscle.girth is None or muscle.girth > 0, f"{where}: girth must be above zero")


def _check_proportions(creature: Creature) -> None:
    """Refuses sizes so far from the height that their squares would not fit in single precision."""
    least, most = 1e-12 * creature.height, 1e4 * creature.height

    def check(where: str, points: Iterable[Vector], sizes: Iterable[float]) -> None:
        far = any(abs(number) > most for point in points for number in point)
        _require(not far, f"{where} has a point more than 10,000 times the creature's height away")
        _require(all(least <= size <= most for size in sizes), f"{where} has a size out of proportion to the height")

    for body in creature.bodies:
        ends = [end for collider in body.colliders for end in (collider.start, collider.end)]
        check(
            f'body "{body.name}"',
            [body.pivot, body.centre, *ends, *body.outline],
            [each.radius for each in body.colliders],
        )
    for muscle in creature.muscles:
        check(f'muscle "{muscle.name}"', [point.position for point in muscle.path], [muscle.optimal_length])


def _check_clip(creature: Creature, clip: Clip) -> None:
    where, frames, axes = f'clip "{clip.name}"', len(clip.root_positions), len(creature.axes)
    _require(2 <= frames <= MOST_CLIP_FRAMES, f"{where} has {frames:,} frames, and must have 2 to {MOST_CLIP_FRAMES:,}")
    _require(0.01 <= clip.seconds <= MOST_CLIP_SECONDS, f"{where}: seconds must be from 0.01 to {MOST_CLIP_SECONDS}")
    for name, width, what in (
        ("root_rotations", 4, "a quaternion has"),
        ("angles", axes, "the joints' axes are"),
        ("planted", len(creature.legs), "the legs are"),
    ):
        rows = getattr(clip, name)
        _require(
            len(rows) == frames or not (width or rows), f"{where}: {name} has {len(rows)} rows for {frames} frames"
        )
        for row in rows:
            _require(
                len(row) == width,
                f"{where}: a row of {name} has {len(row)} values, but {what} {width}; "
                "after changing the body, export the clip again or delete it",
            )
    _require(len(clip.asked) in (0, axes), f"{where}: asked has {len(clip.asked)} rows for {axes} axes")
    for adaptation in clip.adaptations:
        _check_adaptation(creature, adaptation, f"{where}: adaptations")
    for keys in clip.keyed_bones:
        _require_known(f"{where}: keyed_bones", "body", [keys.bone.body], creature.body_index)
        sizes = np.linalg.norm(np.reshape(keys.poses, (-1, 7))[:, 3:], axis=1)
        _require(
            len(sizes) > 0 and abs(sizes - 1).max() < 0.01,
            f'{where}: each pose of "{keys.bone.name}" must be a point and a unit quaternion',
        )
    turns, angles = np.array(clip.root_rotations), np.reshape(clip.angles, (frames, axes))
    _require(abs(np.linalg.norm(turns, axis=1) - 1).max() < 0.01, f"{where}: root_rotations must be unit quaternions")
    _require(abs(angles).max(initial=0) <= 2 * math.pi, f"{where}: angles are in radians, within one turn of zero")
    _require(
        float(np.abs(clip.root_positions).max()) <= 1e4 * creature.height, f"{where} goes more than 10,000 heights away"
    )
    if clip.cycle:
        rise = abs(clip.root_positions[-1][2] - clip.root_positions[0][2]) / creature.height
        turned, bent = 100 * (1 - abs(unit(turns[0]) @ unit(turns[-1]))), abs(angles[-1] - angles[0]).max(initial=0)
        closed = max(rise, float(turned), float(bent)) < 0.05
        _require(closed, f"{where} is a cycle, so its last frame must be its first, moved over the ground")


def _check_adaptation(creature: Creature, adaptation: Adaptation, where: str) -> None:
    names = [adaptation.body, *(point.body for muscle in adaptation.muscles for point in muscle.path)]
    _require_known(where, "body", names, creature.body_index)
    _check_joint(adaptation.joint, where)
    joint = creature.bodies[creature.body_index[adaptation.body]].joint
    _require(
        joint is not None and len(joint.axes) == len(adaptation.joint.axes),
        f'{where}: "{adaptation.body}" has another number of axes; export the clip again or delete it',
    )
    for muscle in adaptation.muscles:
        _check_muscle(muscle)
    _check_proportions(replace(creature, bodies=(), muscles=adaptation.muscles))


def _depth_first(bodies: tuple[Body, ...]) -> tuple[Body, ...]:
    children: dict[str | None, list[Body]] = {}
    for body in bodies:
        children.setdefault(body.parent, []).append(body)
    waiting = list(children.get(None, []))
    _require(len(waiting) == 1, f"exactly one body must have no parent, but {len(waiting)} have none")
    ordered = []
    while waiting:
        ordered.append(waiting.pop())
        waiting += reversed(children.get(ordered[-1].name, []))
    reached = {body.name for body in ordered}
    for body in bodies:
        _require(body.name in reached, f'body "{body.name}" is not joined to the root: its parents form a loop')
    return tuple(ordered)
