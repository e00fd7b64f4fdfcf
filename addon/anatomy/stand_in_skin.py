"""A skin for a bare skeleton: a capsule round each bone, as thick as what it has to carry."""

import numpy as np

from ...solver.mechanics.posing import Array, unit
from .geometry import length, square_to, transformed
from .rig_data import RigData, Skin

THICKNESS = 0.06  # with this a bare human skeleton gets a human's mass
HEAD_RADIUS = 0.055  # of the skeleton's size
SIDES = 10


def stand_in_skin(rig: RigData) -> Skin:
    heads, tails = (transformed(rig.world_from_armature, ends) for ends in (rig.heads, rig.tails))
    fleshless = {*rig.controls, *(reach.pole for reach in rig.reaches)}
    bones = [bone for bone in range(len(heads)) if bone not in fleshless] or list(range(len(heads)))
    joints = np.r_[heads[bones], tails[bones]]
    size = float(max(np.ptp(joints[:, 2]), np.linalg.norm(joints[:, None, :2] - joints[:, :2], axis=2).max()))
    floor = min(heads[bones, 2].min(), tails[bones, 2].min())
    children: dict[int, list[int]] = {bone: [] for bone in bones}
    for bone in bones:
        children.get(rig.parents[bone], []).append(bone)
    # A root on the floor is a handle, not a limb.
    handles = [-1]
    for bone in bones:
        on_top = rig.parents[bone] in handles or rig.parents[bone] not in children
        if on_top and children[bone] and heads[bone, 2] < floor + 0.02 * size:
            rise = heads[children[bone], 2].max() - floor
            handles += [bone] * bool(rise > 0.1 * size or np.allclose(heads[children[bone]], heads[bone]))
    bones = [bone for bone in bones if bone not in handles]
    ends = tails.copy()
    beyond = np.zeros(len(heads))
    below = {bone: [bone] for bone in bones}
    for bone in reversed(bones):
        # Importers point tails anywhere, so a bone runs to its children unless it ends at one of them.
        gaps = np.linalg.norm(heads[children[bone]] - tails[bone], axis=1)
        if len(gaps) == 1 or (len(gaps) and gaps.min() > 0.7 * length(tails[bone] - heads[bone])):
            ends[bone] = heads[children[bone]].mean(0)
        below[bone] += [each for child in children[bone] for each in below[child]]
        branches = beyond[children[bone]]
        # A spray of fingers loads a wrist no more than one of them does, and a face is light however many its bones.
        carried = max(branches[branches > 0.15 * size].sum(), branches.max(initial=0))
        reach = np.linalg.norm(ends[below[bone]] - heads[bone], axis=1).max()
        beyond[bone] = min(length(ends[bone] - heads[bone]) + carried, reach * np.clip(7 * reach / size, 1, 4))
    spans = np.linalg.norm(ends - heads, axis=1)
    whole = sum(beyond[bone] for bone in bones if rig.parents[bone] not in below)
    load = np.minimum(beyond - spans / 2, np.maximum(whole - beyond + spans / 2, 1.2 * size))
    # Legs that sprawl make a skeleton wide, but no stouter.
    tall = np.ptp(joints[:, 2])
    girth = np.clip(2.5 * tall / size, 0.5, 1)
    radii = THICKNESS * girth * np.sqrt(np.maximum(load, 0.02 * size) * size)
    if tall > 0.1 * size:  # it stands, so whatever carries limbs is clear of the floor
        room = np.maximum(0.8 * (np.minimum(heads, ends)[:, 2] - floor), 0.01 * size)
        radii = np.where(beyond - spans > 0.2 * size, np.minimum(radii, room), radii)
    top = max(bones, key=lambda bone: ends[bone, 2])
    if not children[top] and len(bones) > 8:
        radii[top] = max(radii[top], HEAD_RADIUS * size)
        ends[top] -= unit(ends[top] - heads[top]) * min(radii[top], spans[top]) / 2
    bones = [bone for bone in bones if spans[bone] > 1e-3 * size or len(children[bone]) > 1] or bones[:1]
    capsules = [_capsule(heads[bone], ends[bone], radii[bone]) for bone in bones]
    for bone in list(bones):
        # Something that runs along the floor is a foot, and gets a level sole with a heel.
        run = (ends[bone] - heads[bone]) * [1, 1, 0]
        is_low = max(heads[bone, 2], ends[bone, 2]) < floor + min(0.08 * size, 0.2 * tall)
        if is_low and beyond[bone] - spans[bone] < 0.2 * size and length(run) > max(0.7 * spans[bone], 0.04 * size):
            heel, toe = (np.r_[end[:2], floor - 0.01 * size] for end in (heads[bone] - 0.3 * run, ends[bone]))
            capsules.append(_capsule(heel, toe, 0.02 * size))
            bones.append(bone)
    count = len(capsules[0])
    vertices = transformed(np.linalg.inv(rig.world_from_armature), np.concatenate(capsules))
    triangles = np.concatenate([_tube(count // SIDES) + index * count for index in range(len(bones))])
    if np.linalg.det(rig.world_from_armature) < 0:
        triangles = triangles[:, ::-1]
    return Skin("", vertices, triangles, np.repeat(bones, count)[:, None], np.ones((len(vertices), 1)))


def _capsule(start: Array, end: Array, radius: float) -> Array:
    along = unit(end - start) if length(end - start) > 0 else np.eye(3)[2]
    side = square_to(along, np.eye(3)[2])
    turns = np.arange(SIDES)[:, None] * 2 * np.pi / SIDES
    ring = np.cos(turns) * side + np.sin(turns) * np.cross(along, side)
    rings = [(start, -90), (start, -45), (start, 0), (end, 0), (end, 45), (end, 90)]
    return np.concatenate(
        [at + radius * (np.sin(np.radians(tilt)) * along + np.cos(np.radians(tilt)) * ring) for at, tilt in rings]
    )


def _tube(rings: int) -> Array:
    here = np.arange((rings - 1) * SIDES)
    beside = here - here % SIDES + (here + 1) % SIDES
    return np.r_[np.c_[here, beside, beside + SIDES], np.c_[here, beside + SIDES, here + SIDES]]
