"""Plays another file's poses on a rig with the same bones, whatever that file's axes, units and rest pose."""

import re

import numpy as np

from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array, unit
from .rig_data import RigData

ALIKE = 0.999  # cosine between two files' directions from a bone to its child
LOYALTY = 0.001  # the weight of weak evidence, such as a parent's turn, which settles the twist about a lone child
SHORTEST_OFFSET = 1e-3  # of the skeleton's extent: a child that is nearer shows no direction


def matching_bones(rig: RigData, source: RigData) -> dict[int, int]:
    """Each of the rig's bones that the source has too. Exporters put prefixes before names, and change their case."""

    def plain(name: str) -> str:
        return re.sub(r"^mixamorig\d*|[\W_]", "", re.split("[:|]", name)[-1].casefold())

    theirs = {plain(name): index for index, name in enumerate(source.bone_names)}
    pairs = ((bone, source.bone_index.get(name, theirs.get(plain(name)))) for bone, name in enumerate(rig.bone_names))
    return {bone: other for bone, other in pairs if other is not None}


def borrowed_poses(rig: RigData, source: RigData, matches: dict[int, int], poses: Array, trunk: int) -> Array:
    """From (frames, the source's bones, 4, 4) to the same for the rig. Bones keep their lengths; `trunk` travels."""
    ours, theirs = np.array(list(matches)), np.array(list(matches.values()))
    our_world, their_world = (rotations.orthonormal(each.world_from_armature[:3, :3]) for each in (rig, source))
    spans = np.linalg.norm(rig.heads - rig.heads[rig.parents], axis=1)
    linked = ours[np.isin(rig.parents[ours], ours) & (spans[ours] > SHORTEST_OFFSET * np.ptp(rig.heads))]
    above, heads = rig.parents[linked], np.zeros_like(rig.heads)
    heads[ours] = source.heads[theirs]
    links = (points[linked] - points[above] for points in (rig.heads @ our_world.T, heads @ their_world.T))
    space = our_world.T @ _space(next(links), next(links), above) @ their_world
    # From here on, all of the source is in the rig's axes and order.
    rests, posed = rig.rest[:, :3, :3].copy(), np.zeros((len(poses), *rig.heads.shape))
    heads, rests[ours] = heads @ space.T, space @ source.rest[theirs, :3, :3]
    posed[:, ours] = poses[:, theirs][..., :3, 3] @ space.T

    def scale(points: Array) -> float:
        sizes = np.linalg.norm(points[linked] - points[above], axis=1) / spans[linked]
        return 1 / max(float(np.median(sizes)), 1e-30) if len(linked) else 1.0

    up = our_world[2]
    places = scale(posed[0]) * posed + up * ((rig.heads[ours] @ up).min() - scale(heads) * (heads[ours] @ up).min())
    offsets = rests.swapaxes(1, 2) @ _rest_differences(rig, heads, rests, linked) @ rig.rest[:, :3, :3]
    result, lineage = np.tile(rig.rest, (len(poses), 1, 1, 1)), set(rig.lineage(trunk))
    for bone, parent in enumerate(rig.parents.tolist()):
        if parent >= 0:
            result[:, bone] = result[:, parent] @ np.linalg.inv(rig.rest[parent]) @ rig.rest[bone]
        if bone in matches:
            result[:, bone, :3, :3] = space @ rotations.orthonormal(poses[:, matches[bone], :3, :3]) @ offsets[bone]
            if bone in lineage or parent in lineage - {trunk} or parent < 0:  # such as a foot that hangs from the root
                result[:, bone, :3, 3] = places[:, bone]
    return result


def _rest_differences(rig: RigData, heads: Array, rests: Array, linked: Array) -> Array:
    """(bones, 3, 3): what turns each bone from the rig's rest pose to the source's, which is often a first frame."""
    above = rig.parents[linked]
    ours, theirs = (unit(points[linked] - points[above]) for points in (rig.heads, heads))
    by_axes = rests @ rig.rest[:, :3, :3].swapaxes(1, 2)
    same_pose = (ours * theirs).sum(1).min(initial=1) > ALIKE
    if not same_pose and np.median(np.einsum("li,lij,lj->l", theirs, by_axes[above], ours)) > ALIKE:
        return np.asarray(by_axes)
    turns = np.tile(np.eye(3), (len(rests) + 1, 1, 1))
    for bone, parent in enumerate(rig.parents):
        turns[bone] = _best_turn(ours[above == bone], theirs[above == bone], LOYALTY * turns[parent])
    return turns[:-1]


def _space(ours: Array, theirs: Array, above: Array) -> Array:
    """The turn about the vertical that lays the source's offsets from bone to child on the rig's.

    Hips and shoulders count most, since no pose moves them on their parents.
    """
    weights = np.where(np.bincount(above)[above] > 1, 1, LOYALTY)[:, None] * [1, 1, 0]
    return _best_turn(weights * unit(theirs), weights * unit(ours), np.diag([0.0, 0.0, 1.0]))


def _best_turn(before: Array, after: Array, preferred: Array) -> Array:
    return rotations.nearest(after.T @ before + preferred)
