"""From copies of a rig in the scene to a herd, and from its takes back onto them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import bpy
import numpy as np
from mathutils import Vector

from ...solver.body.creature import Creature
from ...solver.errors import ThewError, listed
from ...solver.mechanics.posing import Array
from ...solver.take import Take
from ...training.performing.herd import Herd, HerdOrders, touches, varied_sizes
from ..rig.curves import curve_points
from ..rig.meshes import bound_meshes
from .baking import bake_steps, check_armature
from .body_map import BodyMap
from .fitting import fitted
from .history import History
from .installing import Changes
from .object_motion import carried_places
from .options import BakeOptions
from .steps import Steps, finish, within

UPRIGHT = 0.999  # the least cosine between a member's up and the world's


@dataclass(frozen=True)
class Gathered:
    armatures: list[bpy.types.Object]
    resizings: Array  # each one's new Delta Scale, or zero to leave it as it is
    herd: Herd
    notes: list[str]


@dataclass(frozen=True)
class HerdReport:
    actions: dict[str, str]  # by the armature's name
    first_frame: int
    last_frame: int
    error: float  # the largest of the bakes'
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    def lines(self) -> list[str]:
        baked = f"Baked a herd of {len(self.actions)}, frames {self.first_frame} to {self.last_frame}"
        return [baked, f"Largest error: {self.error:.2%} of height", *self.notes]


def gather(
    armatures: Sequence[bpy.types.Object],
    creature: Creature,
    goal: bpy.types.Object | None,
    variety: float,
    orders: HerdOrders,
    options: BakeOptions,
) -> Gathered:
    """The copy of the middle size is the creature as it was trained. `goal` is a curve to follow, or a place."""
    if options.loop or options.root_motion == "in-place" or options.begin:
        raise ThewError("a herd's members keep clear only where they really go: not in a loop, in place or from midway")
    armatures, first = sorted(armatures, key=lambda each: each.name), bpy.context.scene.frame_start
    places = []
    for armature in armatures:
        check_armature(armature, creature, options)
        from_creature = BodyMap(fitted(creature, armature)).from_creature
        places.append(
            finish(carried_places(armature, History(armature).home, range(first, first + 1)))[0] @ from_creature
        )
        if np.linalg.det(places[-1]) < 0 or places[-1][2, 2] < UPRIGHT * np.linalg.norm(places[-1][:3, 2]):
            raise ThewError(f'"{armature.name}" is tilted or mirrored; a herd stands upright on level ground')
    matrices, deltas = np.array(places), np.array([np.mean(each.delta_scale) for each in armatures])
    loose = np.array([any(mesh not in each.children_recursive for mesh in bound_meshes(each)) for each in armatures])
    resizings = varied_sizes(len(armatures), variety, orders.seed) * (variety > 0) * ~loose
    scales = np.linalg.norm(matrices[:, :3, 2], axis=1) / np.where(resizings, deltas, 1)
    metre = float(np.median(scales))  # in the scene's units
    if goal is None:
        route = np.zeros((0, 2))
    else:
        route = curve_points(goal, np.eye(4)) if goal.type == "CURVE" else np.array([goal.matrix_world.translation.xy])
    herd = Herd(
        origins=matrices[:, :2, 3] @ [1, 1j] / metre,
        facings=np.angle(matrices[:, :2, 0] @ [1, 1j]),
        sizes=scales * np.where(resizings, resizings, 1) / metre,
        route=route @ [1, 1j] / metre,
        orders=orders,
    )
    herd.check()
    unsized = [each.name for each, free in zip(armatures, loose, strict=True) if free and variety]
    notes = [f"These keep their size, as their meshes are not parented to them: {listed(unsized)}"] * bool(unsized)
    notes += ["Each one's size is in its Delta Scale"] * bool(resizings.any())
    return Gathered(armatures, resizings, herd, notes)


def bake_herd(gathered: Gathered, takes: list[Take], options: BakeOptions, scene: bpy.types.Scene) -> Steps[HerdReport]:
    """If it is stopped, those that are baked stay so."""
    armatures, reports, warnings = gathered.armatures, [], []
    for index, (armature, take) in enumerate(zip(armatures, takes, strict=True)):
        own = replace(options, name=f"{options.name or 'Herd'} {armature.name}")
        with Changes() as changes:
            if gathered.resizings[index]:
                _resize(changes, armature, take.creature, float(gathered.resizings[index]))
            baking = bake_steps(armature, take, own, scene)
            reports.append((yield from within(index / len(takes), (index + 1) / len(takes), baking)))
            changes.pop_all()
        warnings += [f'"{armature.name}": {line}' for line in (*reports[-1].warnings, *reports[-1].fallbacks)]
    first, rate = reports[0].first_frame, scene.render.fps / scene.render.fps_base
    for one, other, time in touches(gathered.herd, takes):
        advice = "; stand them further apart" if time < 1 else "; try another seed"
        warnings.append(
            f'"{armatures[one].name}" and "{armatures[other].name}" touch at frame {first + round(time * rate)}{advice}'
        )
    return HerdReport(
        actions={armature.name: report.action for armature, report in zip(armatures, reports, strict=True)},
        first_frame=first,
        last_frame=min(report.last_frame for report in reports),
        error=max(report.error for report in reports),
        notes=tuple(gathered.notes),
        warnings=tuple(warnings),
    )


def _resize(changes: Changes, armature: bpy.types.Object, creature: Creature, size: float) -> None:
    """About the point between its feet, wherever the object's origin is."""
    feet = Vector(BodyMap(creature).from_creature[:3, 3])
    before = armature.matrix_basis @ feet
    for name in ("delta_scale", "delta_location"):
        changes.callback(setattr, armature, name, getattr(armature, name)[:])
    armature.delta_scale = size, size, size
    armature.delta_location += before - armature.matrix_basis @ feet
    bpy.context.view_layer.update()
