"""What one muscle does to its limb, shown on a ghost so that the rig and its animation are never touched."""

import numpy as np

from ....solver.body.creature import Creature
from ....solver.mechanics.posing import Array, pose_creature
from ....solver.mechanics.transforms import body_moves
from ...anatomy.rig_data import RigData
from ..leverage import flexed_angles


def flexed_frames(creature: Creature, muscle: str, amount: float, frames: Array) -> Array:
    """`frames`, with the joints that the muscle crosses turned further the way it pulls."""
    turned = body_moves(creature, pose_creature(creature, flexed_angles(creature, muscle, amount)))
    parents = list(creature.parents[1:])
    joints = np.linalg.pinv(frames[parents]) @ frames[1:] @ np.linalg.inv(turned[parents]) @ turned[1:]
    flexed = frames.copy()
    for body, (parent, joint) in enumerate(zip(parents, joints, strict=True), 1):
        flexed[body] = flexed[parent] @ joint
    return flexed


def ghost_skin(rig: RigData, meshes: tuple[str, ...], deformations: Array, moving: Array) -> tuple[Array, Array]:
    """Vertices and triangles of the skin on the `moving` bones, under one matrix for each bone."""
    all_vertices, all_triangles, count = [np.empty((0, 3))], [np.empty((0, 3), int)], 0
    for skin in (skin for skin in rig.skins if skin.name in meshes):
        weights = skin.weights / np.maximum(skin.weights.sum(1, keepdims=True), 1e-9)
        moves = (weights * moving[skin.bones]).sum(1) > 0.05
        used, triangles = np.unique(skin.triangles[moves[skin.triangles].any(1)], return_inverse=True)
        blended = np.einsum("vi,vijk->vjk", weights[used], deformations[skin.bones[used], :3])
        all_vertices.append(np.einsum("vjk,vk->vj", blended[:, :, :3], skin.vertices[used]) + blended[:, :, 3])
        all_triangles.append(triangles.reshape(-1, 3) + count)
        count += len(used)
    return np.concatenate(all_vertices), np.concatenate(all_triangles)
