"""The points that can be dragged in the viewport, and what dragging each does to the plan."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import bpy
import numpy as np
from mathutils import Vector

from ....solver.mechanics.posing import Array, unit
from ...anatomy.geometry import as_vector, orthogonal, segment_distance, transformed
from ...anatomy.plan import MusclePlan, Plan
from .. import body_edits, muscle_edits
from ..drafts import Draft
from ..overlay import colours
from ..overlay.colours import Colour
from ..overlay.frames import PoseFollower, pose_matrices
from ..overlay.sketches import Dial, dials
from ..selection import active_body, active_muscle
from .picking import Spot, local_point, world_from_local


@dataclass(frozen=True)
class Handle:
    label: str
    position: Vector  # in the world
    colour: Colour
    put_at: Callable[[Spot], Plan]  # the spot names a bone only if it was snapped to one
    snaps: bool = False
    plane: Vector | None = None  # the normal of the plane that it slides in; None follows the view
    turns_joint: bool = False  # so that guessed muscles need routing again


def current_handles(context: bpy.types.Context, armature: bpy.types.Object, draft: Draft) -> list[Handle]:
    settings = context.scene.thew
    if settings.handles == "NONE" or settings.flex:
        return []
    if settings.handles == "MUSCLE":
        muscle = active_muscle(context, draft.plan)
        return list(_muscle_handles(armature, draft, muscle, settings.live_mirror)) if muscle else []
    body = active_body(armature, draft)
    if not body or draft.creature is None:
        return []
    handles = _BodyHandles(armature, draft, body, settings.live_mirror)
    return list({"JOINT": handles.joint, "COLLIDER": handles.colliders, "MASS": handles.centre}[settings.handles]())


def _muscle_handles(armature: bpy.types.Object, draft: Draft, muscle: MusclePlan, mirror: bool) -> Iterator[Handle]:
    def put(index: int, spot: Spot) -> Plan:
        point = local_point(armature, Spot(spot.bone or muscle.path[index].bone, spot.position))
        return muscle_edits.move_point(draft, muscle.name, index, point, mirror)

    for index, point in enumerate(muscle.path):
        if point.bone in armature.pose.bones:
            label = muscle_edits.point_label(muscle, index)
            position = world_from_local(armature, point.bone) @ Vector(point.position)
            colour = colours.NEEDLE if 0 < index < len(muscle.path) - 1 else colours.ACTIVE
            yield Handle(label, position, colour, partial(put, index), snaps=True)


class _BodyHandles:
    def __init__(self, armature: bpy.types.Object, draft: Draft, name: str, mirror: bool) -> None:
        self.draft, self.name, self.mirror, self.creature = draft, name, mirror, draft.needed_creature()
        self.index = self.creature.body_index[name]
        self.body = self.creature.bodies[self.index]
        follower = PoseFollower(self.creature, armature)
        frames = follower.world_from_creature(armature) @ follower.frames(pose_matrices(armature))
        self.frame, self.parent_frame = frames[self.index], frames[self.creature.parents[self.index]]

    def _handle(self, label: str, frame: Array, point: Array, colour: Colour, put: Callable[[Array], Plan]) -> Handle:
        """`point`, and what `put` is given, are in the stance."""
        return Handle(
            label,
            Vector(transformed(frame, point)),
            colour,
            lambda spot: put(transformed(np.linalg.pinv(frame), spot.position)),
        )

    def centre(self) -> Iterator[Handle]:
        put = partial(body_edits.move_centre, self.draft, self.name, self.mirror)
        yield self._handle("Centre of Mass", self.frame, np.array(self.body.centre), colours.ACTIVE, put)

    def colliders(self) -> Iterator[Handle]:
        def put(number: int, part: str, point: Array) -> Plan:
            old = self.body.colliders[number]
            if part == "radius":
                radius = float(segment_distance(point, np.array(old.start), np.array(old.end)))
                new = replace(old, radius=max(radius, 1e-3 * self.creature.height))
            else:
                place = as_vector(point)
                new = replace(
                    old, start=old.start if part == "end" else place, end=old.end if part == "start" else place
                )
            return body_edits.set_collider(self.draft, self.name, self.mirror, number, new)

        view = getattr(bpy.context, "region_data", None)
        sight = unit(np.linalg.pinv(self.frame[:3, :3]) @ (view.view_matrix[2][:3] if view else (0, 0, 1)))
        for number, collider in enumerate(self.body.colliders):
            start, end = np.array(collider.start), np.array(collider.end)
            round_one = collider.start == collider.end
            for part, point in [("centre", start)] if round_one else [("start", start), ("end", end)]:
                yield self._handle(
                    f"Collider {part.title()}", self.frame, point, colours.ACTIVE, partial(put, number, part)
                )
            side = orthogonal(sight, np.cross(sight, end - start))  # on the outline, as it is seen
            if not round_one:
                side = orthogonal(unit(end - start), side)
            rim = (start + end) / 2 + side * collider.radius
            yield self._handle("Collider Radius", self.frame, rim, colours.NEEDLE, partial(put, number, "radius"))

    def joint(self) -> Iterator[Handle]:
        if self.body.joint is None:
            return
        put = partial(body_edits.move_pivot, self.draft, self.name, self.mirror)
        pivot = self._handle("Pivot", self.parent_frame, np.array(self.body.pivot), colours.ACTIVE, put)
        yield replace(pivot, turns_joint=True)
        for number, dial in enumerate(dials(self.creature, self.index, active=True)):
            colour, limits = colours.AXES[number], self.body.joint.axes[number].range
            normal = Vector(self.parent_frame[:3, :3] @ dial.axis).normalized()
            for side, label in enumerate(("Lower Limit", "Upper Limit")):
                limit = partial(self._put_limit, number, side, dial, limits[side])
                yield replace(
                    self._handle(label, self.parent_frame, dial.rim(limits[side]), colour, limit), plane=normal
                )
            if number == 0:  # it carries the others with it
                aim = self._handle("Axis", self.parent_frame, dial.tip, colours.NEEDLE, partial(self._aim, dial))
                yield replace(aim, turns_joint=True)

    def _put_limit(self, number: int, side: int, dial: Dial, before: float, point: Array) -> Plan:
        offset = point - dial.centre
        angle = math.atan2(offset @ np.cross(dial.axis, dial.zero), offset @ dial.zero)
        angle = before + math.remainder(angle - before, math.tau)  # so that it stops at half a turn, and does not wrap
        return body_edits.set_limit(self.draft, self.name, self.mirror, number, side, angle)

    def _aim(self, dial: Dial, point: Array) -> Plan:
        return body_edits.aim_axis(self.draft, self.name, self.mirror, point - dial.centre)
