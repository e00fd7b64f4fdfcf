"""What the rig plays, through its NLA and its constraints, as moves of a creature's bodies."""

import bpy
import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...training.performing.beats.own_keys import LEAD_SECONDS, OwnKeys
from ..anatomy.placement import as_matrix
from .actions import read_poses


def read_own_keys(armature: bpy.types.Object, creature: Creature, frames: range, rate: float) -> OwnKeys:
    """From a little before these frames. Creature space is where the armature stands now."""
    assert creature.binding
    own = {bone.body: bone for bone in reversed(creature.binding.bones)}
    bones, first = [own[body.name] for body in creature.bodies], frames[0] - round(LEAD_SECONDS * rate) - 1
    poses = read_poses(armature, None, np.arange(first, frames.stop, dtype=float), [bone.name for bone in bones])
    if not np.isfinite(poses).all():
        raise ThewError(f'"{armature.name}" has keys that are not numbers')
    from_creature, stance = (
        as_matrix(creature.binding.armature_from_creature),
        [as_matrix(each.stance) for each in bones],
    )
    moves = np.linalg.inv(from_creature) @ poses @ np.linalg.inv(stance) @ from_creature
    return OwnKeys(first, moves.astype(np.float32))
