"""A herd from one file to another. This replaces whatever Blender had open."""

from dataclasses import replace
from pathlib import Path

import bpy

from ...solver.body.creature import Creature
from ...solver.errors import ThewError, matching
from ...solver.take import Take
from ...training.performing.herd import HerdOrders
from ..rig.opening import enter_object_mode, find_armature, version_warning
from .fitting import fitted
from .herds import Gathered, HerdReport, bake_herd, gather
from .options import BakeOptions
from .saving import check_output, open_for_baking, save_copy, writing_to
from .steps import Progress, finish


def open_herd(
    rig: Path,
    output: Path,
    creature: Creature,
    names: list[str] | None,
    goal: str | None,
    variety: float,
    orders: HerdOrders,
    options: BakeOptions,
    fps: float | None,
) -> Gathered:
    """Without `names`, every armature that the creature fits. Orders for no seconds are for the scene's length."""
    check_output(rig, output)
    first = open_for_baking(rig, creature, output)
    enter_object_mode()
    scene = bpy.context.scene
    if fps is not None:
        scene.render.fps, scene.render.fps_base = round(fps), round(fps) / fps
    fitting = [each for each in scene.objects if each.type == "ARMATURE" and _fits(creature, each)]
    armatures = list(dict.fromkeys(map(find_armature, names))) if names else fitting or [first]
    target = scene.objects[matching("object", goal, scene.objects.keys())] if goal else None
    seconds = max(scene.frame_end - scene.frame_start, 1) * scene.render.fps_base / scene.render.fps
    return gather(armatures, creature, target, variety, replace(orders, seconds=orders.seconds or seconds), options)


def save_herd(
    rig: Path, output: Path, gathered: Gathered, takes: list[Take], options: BakeOptions, progress: Progress
) -> HerdReport:
    report = finish(bake_herd(gathered, takes, options, bpy.context.scene), progress)
    with writing_to(output):
        save_copy(output)
    return replace(report, warnings=tuple(filter(None, (version_warning(rig), *report.warnings))))


def _fits(creature: Creature, armature: bpy.types.Object) -> bool:
    try:
        fitted(creature, armature)
    except ThewError:
        return False
    return True
