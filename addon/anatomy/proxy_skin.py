"""Estimates a skin for a bare skeleton: a capsule round each bone, thicker the more that the bone carries."""

import re

import numpy as np

from ...solver.mechanics.posing import Array, unit
from .geometry import UP, length, orthogonal, transformed
from .rig_data import RigData, Skin

# Lengths are in sizes: the skeleton's height or its greatest width, whichever is more.
SIDES = 10  # of a capsule
SHORTEST_BONE = 1e-3  # a shorter one is a stacked pivot, and gets no capsule
ROOT_LEVEL, HIP_LEVEL = 0.02, 0.1  # a bone below the first, with a child above the second, is a root control
UPRIGHT_HANDLE, HANDLE_GAP = 0.9, 0.03  # cosine, and sizes: so is an upright one whose ends no child is this near
END_NAME = re.compile(r"(?i:(?<![a-z])(end|leaf|nub|site)(?![a-z]))|(?<=[a-z\d])(End|Leaf|Nub|Site)(?![a-z])")
POLE_NAME = re.compile("(?<![a-z])pole", re.IGNORECASE)
EXACT_COPY = 1e-3  # of its length
STRAY_TAIL = 0.7  # of its length: importers point tails anywhere; one this far from the children is replaced

# A bone's radius goes with the square root of its load, which is the length of bone that it carries.
THICKNESS = 0.06  # with this, a bare human skeleton gets a human's mass
LIMB_LOAD = 0.15  # only longer branches add up: five fingers load a wrist no more than one does
FACE_LOAD, MOST_LOAD = 7, 4  # reaches, for each size of reach and at most: a face's many bones are light
LEAST_LOAD, TRUNK_LOAD = 0.02, 1.2  # so that a tip has a thickness, and a root does not taper to nothing
WIDEST, LEAST_GIRTH = 2.5, 0.5  # width over height: sprawling legs make it wider but no stouter, down to this share
STANDING, CARRYING = 0.1, 0.2  # in a skeleton this tall, a bone that carries this much is clear of the floor
FLOOR_ROOM, THINNEST = 0.8, 0.01  # such a bone's radius: at most this share of its height, but no less than this
HEAD_RADIUS, FEW_BONES = 0.055, 8  # a person's, for the topmost bone of a skeleton with more bones than this

# A bone that runs along the floor is a foot, and gets a level sole with a heel.
FOOT_LEVEL, FOOT_SHARE = 0.08, 0.2  # it is below both: sizes, and of the height
FOOT_FLATNESS, SHORTEST_FOOT = 0.7, 0.04  # cosine of its slope, and its length over the floor
HEEL, SOLE_DEPTH, SOLE_RADIUS = 0.3, 0.01, 0.02  # as in a person; the heel is a share of the foot's length


def proxy_skin(rig: RigData) -> Skin:
    heads, tails = (transformed(rig.world_from_armature, ends) for ends in (rig.heads, rig.tails))
    marks = end_bones(rig)
    poles = [bone for bone, name in enumerate(rig.bone_names) if POLE_NAME.search(name)]  # an export has no IK
    fleshless = {*rig.controls, *(ik.pole for ik in rig.ik_constraints), *poles, *marks}
    tails[rig.parents[marks]] = heads[marks]
    bones = [bone for bone in range(len(heads)) if bone not in fleshless] or list(range(len(heads)))
    joints = np.r_[heads[bones], tails[bones]]
    size = float(max(np.ptp(joints[:, 2]), np.linalg.norm(joints[:, None, :2] - joints[:, :2], axis=2).max()))
    floor = min(heads[bones, 2].min(), tails[bones, 2].min())
    children: dict[int, list[int]] = {bone: [] for bone in bones}
    for bone in bones:
        children.get(rig.parents[bone], []).append(bone)
    root_controls = [-1]
    for bone in bones:
        on_top = rig.parents[bone] in root_controls or rig.parents[bone] not in children
        if on_top and children[bone] and heads[bone, 2] < floor + ROOT_LEVEL * size:
            rise = heads[children[bone], 2].max() - floor
            root_controls += [bone] * bool(rise > HIP_LEVEL * size or np.allclose(heads[children[bone]], heads[bone]))
        elif on_top and len(children[bone]) > 2:
            gaps = np.linalg.norm(heads[children[bone], None] - [heads[bone], tails[bone]], axis=2)
            is_upright = unit(tails[bone] - heads[bone])[2] > UPRIGHT_HANDLE
            root_controls += [bone] * bool(is_upright and gaps.min() > HANDLE_GAP * size)
    bones = [bone for bone in bones if bone not in root_controls]
    ends = tails.copy()
    beyond = np.zeros(len(heads))
    below = {bone: [bone] for bone in bones}
    for bone in reversed(bones):
        gaps = np.linalg.norm(heads[children[bone]] - tails[bone], axis=1)
        if len(gaps) == 1 or (len(gaps) and gaps.min() > STRAY_TAIL * length(tails[bone] - heads[bone])):
            ends[bone] = heads[children[bone]].mean(0)
        below[bone] += [each for child in children[bone] for each in below[child]]
        branches = beyond[children[bone]]
        carried = max(branches[branches > LIMB_LOAD * size].sum(), branches.max(initial=0))
        reach = np.linalg.norm(ends[below[bone]] - heads[bone], axis=1).max()
        most = reach * np.clip(FACE_LOAD * reach / size, 1, MOST_LOAD)
        beyond[bone] = min(length(ends[bone] - heads[bone]) + carried, most)
    spans = np.linalg.norm(ends - heads, axis=1)
    whole = sum(beyond[bone] for bone in bones if rig.parents[bone] not in below)
    load = np.minimum(beyond - spans / 2, np.maximum(whole - beyond + spans / 2, TRUNK_LOAD * size))
    tall = np.ptp(joints[:, 2])
    girth = np.clip(WIDEST * tall / size, LEAST_GIRTH, 1)
    radii = THICKNESS * girth * np.sqrt(np.maximum(load, LEAST_LOAD * size) * size)
    if tall > STANDING * size:
        room = np.maximum(FLOOR_ROOM * (np.minimum(heads, ends)[:, 2] - floor), THINNEST * size)
        radii = np.where(beyond - spans > CARRYING * size, np.minimum(radii, room), radii)
    top = max(bones, key=lambda bone: ends[bone, 2])
    if not children[top] and len(bones) > FEW_BONES:
        radii[top] = max(radii[top], HEAD_RADIUS * size)
        ends[top] -= unit(ends[top] - heads[top]) * min(radii[top], spans[top]) / 2
    bones = [bone for bone in bones if spans[bone] > SHORTEST_BONE * size or len(children[bone]) > 1] or bones[:1]
    capsules = [_capsule(heads[bone], ends[bone], radii[bone]) for bone in bones]
    for bone in list(bones):
        run = (ends[bone] - heads[bone]) * [1, 1, 0]
        is_low = max(heads[bone, 2], ends[bone, 2]) < floor + min(FOOT_LEVEL * size, FOOT_SHARE * tall)
        is_flat = length(run) > max(FOOT_FLATNESS * spans[bone], SHORTEST_FOOT * size)
        if is_low and is_flat and beyond[bone] - spans[bone] < CARRYING * size:
            heel, toe = (np.r_[end[:2], floor - SOLE_DEPTH * size] for end in (heads[bone] - HEEL * run, ends[bone]))
            capsules.append(_capsule(heel, toe, SOLE_RADIUS * size))
            bones.append(bone)
    count = len(capsules[0])
    vertices = transformed(np.linalg.inv(rig.world_from_armature), np.concatenate(capsules))
    triangles = np.concatenate([_tube(count // SIDES) + index * count for index in range(len(bones))])
    if np.linalg.det(rig.world_from_armature) < 0:
        triangles = triangles[:, ::-1]
    return Skin("", vertices, triangles, np.repeat(bones, count)[:, None], np.ones((len(vertices), 1)))


def end_bones(rig: RigData) -> list[int]:
    """Exporters add a bone beyond each last one, to mark where that ends. It is named so, or all are its exact copy."""
    counts = np.bincount(rig.parents + 1, minlength=len(rig.parents) + 1)[1:]
    leaves = [bone for bone, above in enumerate(rig.parents) if above >= 0 and not counts[bone] and counts[above] == 1]
    spans = rig.tails - rig.heads
    if all(length(spans[bone] - spans[rig.parents[bone]]) < EXACT_COPY * rig.lengths[bone] for bone in leaves):
        return leaves if len(leaves) > 2 else []
    return [bone for bone in leaves if END_NAME.search(rig.bone_names[bone])]


def _capsule(start: Array, end: Array, radius: float) -> Array:
    along = unit(end - start) if length(end - start) > 0 else UP
    side = orthogonal(along, UP)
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
