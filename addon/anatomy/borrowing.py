"""Plays another file's poses on a rig with the same bones, whatever that file's axes, units and rest pose."""

import re

import numpy as np

from ...solver.errors import ThewError, listed
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array, unit
from .rig_data import RigData

LOYALTY = 0.05  # the weight of its parent's turn in a bone's own, which only settles the twist about a lone child
SHORTEST_OFFSET = 1e-3  # of the skeleton's extent: a child that is nearer shows no direction


def matching_bones(rig: RigData, source: RigData, needed: list[str]) -> dict[int, int]:
    """Each of the rig's bones that the source has too. Exporters put prefixes before names, and change their case."""

    def plain(name: str) -> str:
        return re.sub(r"^mixamorig\d*|[\W_]", "", re.split("[:|]", name)[-1].casefold())

    theirs = {plain(name): index for index, name in enumerate(source.bone_names)}
    pairs = ((bone, source.bone_index.get(name, theirs.get(plain(name)))) for bone, name in enumerate(rig.bone_names))
    matches = {bone: other for bone, other in pairs if other is not None}
    if missing := [name for name in needed if rig.bone_index[name] not in matches]:
        raise ThewError(f"its skeleton is another rig's: it has no bone {listed(missing, 3)}")
    return matches


def borrowed_poses(rig: RigData, source: RigData, matches: dict[int, int], poses: Array, trunk: int) -> Array:
    """From (frames, the source's bones, 4, 4) to the same for the rig. Bones keep their lengths; `trunk` travels."""
    ours, theirs = list(matches), list(matches.values())
    worlds = [rotations.orthonormal(each.world_from_armature[:3, :3]) for each in (rig, source)]
    space = _space(rig.heads[ours] @ worlds[0].T, source.heads[theirs] @ worlds[1].T)
    links = [(bone, above) for bone in ours if (above := rig.parents[bone]) in matches]
    offsets = np.array(
        [(rig.heads[b] - rig.heads[a], source.heads[matches[b]] - source.heads[matches[a]]) for b, a in links]
    )
    scale = np.divide(*np.linalg.norm(offsets, axis=2).sum(0)) if links else 1.0
    space = worlds[0].T @ space @ worlds[1]
    turns = space @ rotations.orthonormal(poses[..., :3, :3]) @ source.rest[:, :3, :3].swapaxes(1, 2) @ space.T
    floors = [
        (each.heads[bones] @ world[2]).min()
        for each, bones, world in zip((rig, source), (ours, theirs), worlds, strict=True)
    ]
    places = scale * poses[..., :3, 3] @ space.T + worlds[0][2] * (floors[0] - scale * floors[1])

    result, aligned = np.tile(rig.rest, (len(poses), 1, 1, 1)), {-1: np.eye(3)}
    lineage = set(rig.lineage(trunk))
    for bone, parent in enumerate(rig.parents.tolist()):
        if parent >= 0:
            result[:, bone] = result[:, parent] @ np.linalg.inv(rig.rest[parent]) @ rig.rest[bone]
        aligned[bone] = aligned[parent]
        if bone in matches:
            children = [row for row, (_, above) in enumerate(links) if above == bone]
            spans = offsets[children].reshape(-1, 2, 3)
            spans = spans[np.linalg.norm(spans[:, 0], axis=1) > SHORTEST_OFFSET * np.ptp(rig.heads)]
            aligned[bone] = _best_turn(unit(spans[:, 0]), unit(spans[:, 1]) @ space.T, LOYALTY * aligned[parent])
            result[:, bone, :3, :3] = turns[:, matches[bone]] @ aligned[bone] @ rig.rest[bone, :3, :3]
            if bone in lineage or parent in lineage - {trunk} or parent < 0:  # such as a foot that hangs from the root
                result[:, bone, :3, 3] = places[:, matches[bone]]
    return result


def _space(ours: Array, theirs: Array) -> Array:
    """The turn about the vertical that best lays the source's joints on the rig's."""
    flat = [(points - points.mean(0)) * [1, 1, 0] for points in (theirs, ours)]
    return _best_turn(*flat, np.diag([0, 0, abs(flat[0]).sum() * abs(flat[1]).sum() + 1]))


def _best_turn(before: Array, after: Array, preferred: Array) -> Array:
    return rotations.nearest(after.T @ before + preferred)
