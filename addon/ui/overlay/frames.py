"""Where a creature's bodies are, given its armature's pose.

*Frames* are (bodies, 4, 4) matrices that carry each body's points from the stance to the pose, in creature space.
"""

import bpy
import numpy as np

from ....solver.body.creature import Creature
from ....solver.mechanics.posing import Array
from ...anatomy.placement import as_matrix


class PoseFollower:
    def __init__(self, creature: Creature, armature: bpy.types.Object) -> None:
        assert creature.binding is not None
        own = {bone.body: bone for bone in reversed(creature.binding.bones)}
        bones = [own[body.name] for body in creature.bodies]
        self.armature_from_creature = as_matrix(creature.binding.armature_from_creature)
        self.creature_from_armature = np.linalg.inv(self.armature_from_creature)
        self._rows = [armature.pose.bones.find(bone.name) for bone in bones]
        self._bone_from_creature = (
            np.linalg.inv([as_matrix(bone.stance) for bone in bones]) @ self.armature_from_creature
        )

    def frames(self, pose: Array) -> Array:
        return self.creature_from_armature @ pose[self._rows] @ self._bone_from_creature

    def world_from_creature(self, armature: bpy.types.Object) -> Array:
        return np.array(armature.matrix_world) @ self.armature_from_creature


def pose_matrices(armature: bpy.types.Object) -> Array:
    """(pose bones, 4, 4), in the armature's space."""
    matrices = np.empty((len(armature.pose.bones), 4, 4), np.float32)
    armature.pose.bones.foreach_get("matrix", matrices.ravel())
    return matrices.transpose(0, 2, 1)
