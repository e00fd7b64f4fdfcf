"""A shot file's beats and solids, as they stand in the open scene."""

from dataclasses import replace

import bpy
import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError, matching
from ...training.performing.beats.script import ShotFile, needs_keys
from ...training.performing.shot import LONGEST_SECONDS, Shot, plain_cues
from ..anatomy.placement import as_matrix
from ..rig.beats import read_script
from ..rig.opening import find_armature
from ..rig.own_keys import read_own_keys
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
    rate, takes_over = fps or scene.render.fps / scene.render.fps_base, shot_file.from_frame is not None
    first = scene.frame_start if shot_file.from_frame is None else shot_file.from_frame
    last = max(scene.frame_end, first + 1, *(beat.frame for beat in shot_file.beats if beat.is_pose and beat.frame))
    frames = range(first, min(last, first + int(LONGEST_SECONDS * rate)) + 1)
    scene.frame_set(first)
    to_world = np.array(armature.matrix_world) @ as_matrix(binding.armature_from_creature)
    if not np.linalg.det(to_world):
        raise ThewError(f'"{armature.name}" is scaled to nothing')
    from_world, cues = np.linalg.inv(to_world), plain_cues(2, 0)
    cues["seed"] = seed
    eyes = shot_file.eyes and tuple(matching("eye bone", name, armature.data.bones.keys()) for name in shot_file.eyes)
    script = replace(read_script(shot_file.beats, scene, from_world, frames), eyes=eyes)
    start = None
    if needs_keys(script.beats, shot_file.keyed, takes_over):
        keys = read_own_keys(armature, creature, frames, rate)
        script = replace(script, keys=keys, keyed=shot_file.keyed, takes_over=takes_over)
        start = keys.at(first) if takes_over else None
    solids = read_solids(chosen_solids(scene, armature, shot_file.solids), from_world, frames, rate)
    return Shot(rate, (), cues, start=start, solids=solids.solids, script=script), solids.notes
