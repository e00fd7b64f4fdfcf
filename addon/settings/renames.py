"""Recognising bones and meshes that were renamed after a plan was stored.

Blender tells no one of a rename, and one may happen in a library or while the add-on is off. So the plan is
stored with where each bone was, and names are matched again whenever it is read.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from ...solver.body.creature import Vector
from ..anatomy.plan import Plan

T = TypeVar("T")

SAME_PLACE = 1e-3  # of a bone's length: leaving Edit mode rounds its ends by less


@dataclass(frozen=True)
class BonePlace:
    parent: str
    head: Vector
    tail: Vector

    def coincides(self, other: "BonePlace") -> bool:
        tolerance = SAME_PLACE * math.dist(self.head, self.tail)
        return math.dist(self.head, other.head) <= tolerance and math.dist(self.tail, other.tail) <= tolerance


def match_bones(then: Mapping[str, BonePlace], now: Mapping[str, BonePlace]) -> dict[str, str]:
    """The present name of each bone that is still there. Both list parents before children."""
    found = {name: name for name in then if name in now and then[name].coincides(now[name])}
    _pair_up(then, now, found, lambda old, new: then[old].coincides(now[new]))  # renamed, or names swapped
    _pair_up(then, now, found, lambda old, new: old == new)  # moved
    # Both moved and renamed: only its place in the hierarchy is left to go by.
    for parent in ("", *then):
        if parent and parent not in found:
            continue
        lost = [name for name, place in then.items() if name not in found and place.parent == parent]
        if lost:
            taken = set(found.values())
            new = [name for name, place in now.items() if name not in taken and place.parent == found.get(parent, "")]
            if len(lost) == len(new):
                found.update(zip(lost, new, strict=True))
    return found


def match_meshes(then: Mapping[str, int], now: Mapping[str, int]) -> dict[str, str]:
    """The same for meshes, given their vertex counts. Duplicating and appending number a name: Body.001."""
    found = {name: name for name in then if name in now}
    _pair_up(then, now, found, lambda old, new: _stem(old) == _stem(new) and then[old] == now[new])
    _pair_up(then, now, found, lambda old, new: then[old] == now[new])
    _pair_up(then, now, found, lambda old, new: _stem(old) == _stem(new))
    return found


def with_bone_names(plan: Plan, names: Mapping[str, str]) -> Plan:
    if all(old == new for old, new in names.items()):
        return plan
    taken = set(names.values())

    def name(old: str) -> str:
        return names.get(old, f"{old} (deleted)" if old in taken else old)

    return replace(
        plan,
        bones={
            name(bone): replace(each, parent=name(each.parent), mirror=name(each.mirror))
            for bone, each in plan.bones.items()
        },
        muscles=tuple(
            replace(muscle, path=tuple(replace(point, bone=name(point.bone)) for point in muscle.path))
            for muscle in plan.muscles
        ),
        removed_muscles=tuple((name(bone), drives) for bone, drives in plan.removed_muscles),
        stance={name(bone): matrix for bone, matrix in plan.stance.items()},
    )


def _pair_up(
    then: Mapping[str, T], now: Mapping[str, T], found: dict[str, str], alike: Callable[[str, str], bool]
) -> None:
    taken = set(found.values())
    free = [name for name in now if name not in taken]
    for old in then:
        if old not in found and (new := next((name for name in free if alike(old, name)), None)):
            found[old] = new
            free.remove(new)


def _stem(name: str) -> str:
    stem, _, number = name.rpartition(".")
    return stem if number.isdigit() else name
