"""A shot file's beats and solids, as they stand in the open scene."""

import bpy
import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...training.performing.beats.script import ShotFile
from ...training.performing.shot import LONGEST_SECONDS, Shot, plain_cues
from ..anatomy.placement import as_matrix
from ..rig.beats import read_script
from ..rig.opening import find_armature
from ..rig.solids import chosen_solids, read_solids
from .fitting import fitted


def read_shot(
    shot_file: ShotFile, creature: Creature, armature_name: str | None, fps: float | None, seed: int
) -> tuple[Shot, tuple[str, ...]]:
    """And remarks on the solids."""
    scene, binding = bpy.context.scene, creature.binding
    if not binding:
        raise ThewError("the creature was not made from a rig, so it has no place in a scene")
    is_there = getattr(scene.objects.get(binding.armature), "type", "") == "ARMATURE"
    armature = find_armature(armature_name or (binding.armature if is_there else None))
    fitted(creature, armature)
    rate, first = fps or scene.render.fps / scene.render.fps_base, scene.frame_start
    frames = range(first, min(max(scene.frame_end, first + 1), first + int(LONGEST_SECONDS * rate)) + 1)
    scene.frame_set(first)
    to_world = np.array(armature.matrix_world) @ as_matrix(binding.armature_from_creature)
    if not np.linalg.det(to_world):
        raise ThewError(f'"{armature.name}" is scaled to nothing')
    from_world, cues = np.linalg.inv(to_world), plain_cues(2, 0)
    cues["seed"] = seed
    script = read_script(shot_file.beats, scene, from_world, frames)
    solids = read_solids(chosen_solids(scene, armature, shot_file.solids), from_world, frames, rate)
    return Shot(rate, (), cues, solids=solids.solids, script=script), solids.notes
