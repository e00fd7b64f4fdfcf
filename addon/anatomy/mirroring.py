"""Copies a muscle or a body's settings to the other side. Bones are matched by position, whatever their rolls."""

import re
from dataclasses import replace

import numpy as np

from ...solver.body.creature import Vector
from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array, unit
from .geometry import UP, as_vector, nearest, transformed
from .placement import bone_frames, heading
from .plan import BonePlan, ColliderPlan, MusclePlan, Plan, PointPlan
from .rig_data import RigData
from .symmetry import mirror_plane, reflected

_SIDES = {"l": "r", "r": "l", "left": "right", "right": "left"}
_SIDE = re.compile(r"(?i:left|right)|(?<![A-Za-z])[LRlr](?![A-Za-z])")

TWIN_MISS = 0.06  # of the skeleton's extent: a bone further from another's image is not its twin
TAIL_WEIGHT, NAME_WEIGHT = 0.1, 0.01  # of the miss at its tail, and of TWIN_MISS: they only tell apart stacked bones
MOST_BONES, SYMMETRIC = 0.8, 0.005  # if so many mirror within this much of the width, the facing gives the plane


def flipped_name(name: str) -> str:
    """With its left and right exchanged; the same name if it has neither."""

    def flip(match: re.Match[str]) -> str:
        other = _SIDES[match[0].lower()]
        return other.upper() if match[0].isupper() else other.capitalize() if match[0][0].isupper() else other

    return _SIDE.sub(flip, name)


class Mirror:
    """The rig's mirror plane at rest, and each bone's image in it."""

    def __init__(self, rig: RigData, plan: Plan) -> None:
        self.rig, self.plan = rig, plan
        world = rig.world_from_armature
        self.frames = world @ bone_frames(rig)
        self.heads, self.tails = transformed(world, rig.heads), transformed(world, rig.tails)
        self.normal, offset = self._plane()
        self.matrix = np.eye(4)
        self.matrix[:3] -= 2 * np.outer(self.normal, np.r_[self.normal, -offset])
        self.reach = TWIN_MISS * np.ptp(np.r_[self.heads, self.tails], axis=0).max()

    def bone(self, name: str) -> str:
        """The twin, or the bone itself if it is on the midline. Raises ThewError if there is neither."""
        rig = self.rig
        if name not in rig.bone_index:
            raise ThewError(f'the bone "{name}" no longer exists')
        if self.plan.bones.get(name, BonePlan()).mirror in rig.bone_index:
            return self.plan.bones[name].mirror
        head, tail = transformed(self.matrix, [self.heads[rig.bone_index[name]], self.tails[rig.bone_index[name]]])
        misses = np.linalg.norm(self.heads - head, axis=1)
        doubts = [
            (other != flipped_name(name)) + ((other in self.plan.bones) != (name in self.plan.bones))
            for other in rig.bone_names
        ]
        ties = TAIL_WEIGHT * np.linalg.norm(self.tails - tail, axis=1) + NAME_WEIGHT * self.reach * np.array(doubts)
        best = int((misses + ties).argmin())
        if misses[best] > self.reach:
            raise ThewError(f'the bone "{name}" has no twin on the other side')
        return rig.bone_names[best]

    def point(self, name: str, local: Vector) -> Vector:
        """A point of this bone, as a point of its twin."""
        return as_vector(transformed(self._across(name), local))

    def offset(self, name: str, local: Vector) -> Vector:
        return as_vector(self._across(name)[:3, :3] @ local)

    def axis(self, name: str, local: Vector) -> Vector:
        """An axis of rotation, reversed so that equal angles give mirrored poses."""
        return as_vector(-unit(self.offset(name, local)))

    def _across(self, name: str) -> Array:
        here, there = self.rig.bone_index[name], self.rig.bone_index[self.bone(name)]
        return np.linalg.inv(self.frames[there]) @ self.matrix @ self.frames[here]

    def _plane(self) -> tuple[Array, float]:
        index = self.rig.bone_index
        pairs = [(index[a], index[b.mirror]) for a, b in self.plan.bones.items() if a in index and b.mirror in index]
        linear = self.rig.world_from_armature[:3, :3]
        if pairs and self.plan.facing and np.linalg.norm((linear @ self.plan.facing)[:2]) > 0:
            normal = unit(np.cross(UP, linear @ self.plan.facing))
            return normal, float(np.median(self.heads[np.array(pairs)].mean(1) @ normal))
        normal = np.cross(UP, [np.cos(angle := heading(self.rig, self.plan.facing)), np.sin(angle), 0])
        offset = float(np.ptp(self.tails @ normal) / 2 + (self.tails @ normal).min())
        misses, size = nearest(reflected(self.heads, normal, offset), self.heads)[1], np.ptp(self.tails @ normal)
        if np.quantile(misses, MOST_BONES) < SYMMETRIC * size:
            return normal, offset
        return mirror_plane(self.heads, self.rig.depths, np.r_[self.heads, self.tails], np.r_[[normal], unit(linear.T)])


def mirrored_muscle(rig: RigData, plan: Plan, muscle: MusclePlan) -> MusclePlan:
    """Its twin, which names it as its `mirror`. If it has one already, that one's name and purpose are kept."""
    mirror = Mirror(rig, plan)
    path = tuple(PointPlan(mirror.bone(point.bone), mirror.point(point.bone, point.position)) for point in muscle.path)
    twin = next((each for each in plan.muscles if each.name == muscle.mirror != muscle.name), None)
    if twin:
        return replace(muscle, name=twin.name, path=path, mirror=muscle.name, drives=twin.drives)
    name, taken = flipped_name(muscle.name), {each.name for each in plan.muscles} | {muscle.name}
    while name in taken:
        name += " mirrored"
    return replace(muscle, name=name, path=path, mirror=muscle.name, drives=0)


def mirrored_bone(rig: RigData, plan: Plan, name: str) -> tuple[str, BonePlan]:
    """The twin's name, and this bone's settings as that one should have them."""
    mirror, settings = Mirror(rig, plan), plan.bones.get(name, BonePlan("merge"))
    twin = mirror.bone(name)
    if twin == name:
        raise ThewError(f'the bone "{name}" is on the midline, so it has no other side')
    inertia = settings.inertia and tuple(np.multiply(settings.inertia, [1, 1, 1, -1, 1, -1]).tolist())
    return twin, replace(
        settings,
        parent=mirror.bone(settings.parent) if settings.parent in rig.bone_index else "",
        axes=tuple(replace(axis, direction=mirror.axis(name, axis.direction)) for axis in settings.axes),
        pivot=mirror.point(name, settings.pivot) if any(settings.pivot) else settings.pivot,
        centre_offset=mirror.offset(name, settings.centre_offset),
        inertia=inertia,
        colliders=tuple(
            ColliderPlan(mirror.point(name, each.start), mirror.point(name, each.end), each.radius)
            for each in settings.colliders
        ),
        mirror=name,
    )
