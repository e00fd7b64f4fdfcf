"""Tells the creature's own meshes from the props that it holds."""

import numpy as np

from .facing import rig_plane
from .geometry import length, subsampled, transformed
from .measure import counted_skins
from .rig_data import RigData, Skin
from .symmetry import reflected

STRONG_WEIGHT = 0.3  # a bone with a larger weight has skin of its own
FEW_BONES = 6  # the margin by which skinned bones must outnumber rigid ones for the plane to ignore rigid meshes
TWIN_GAP = 0.03  # heights: a mesh this near another's mirror image is one of a pair, like a glove
MIDLINE, FOOT_LEVEL = 0.06, 0.2  # heights: a mesh nearer the middle is a hat or a belt, and a lower one a shoe
LONG_PROP = 0.25  # heights: one of a pair that is longer is a weapon, and not a glove


def guess_meshes(rig: RigData) -> tuple[str, ...]:
    """All that are rendered, but for props: rigid things at the end of a raised limb that has its own skin."""
    skins = counted_skins(rig, None)
    carriers = {skin.name: _only_bone(skin) for skin in skins}
    if len(skins) < 2 or max(carriers.values()) < 0:
        return tuple(carriers)
    world = rig.world_from_armature
    skinned = [skin for skin in skins if carriers[skin.name] < 0]
    clothed = {bone for skin in skinned for bone in np.unique(skin.bones[skin.weights > STRONG_WEIGHT])}
    moving = clothed | {bone for bone in carriers.values() if bone >= 0}
    points = np.concatenate([subsampled(skin.vertices, 1000) for skin in skins])
    # Props are lopsided, so the plane is taken from the skinned meshes if they are most of the creature.
    body = skins if 2 * len(clothed) < len(moving) + FEW_BONES else skinned
    normal, offset = rig_plane(rig, np.array(sorted(moving)), np.concatenate([skin.vertices for skin in body]))
    heads, heights = transformed(world, rig.heads), transformed(world, points)[:, 2]
    size = np.ptp(heights)
    centres = {skin.name: transformed(world, skin.vertices).mean(0) for skin in skins}

    def has_twin(name: str) -> bool:
        image = reflected(centres[name], normal, offset)
        return any(length(image - centre) < TWIN_GAP * size for centre in centres.values())

    def is_prop(name: str, bone: int) -> bool:
        is_central = abs(heads[bone] @ normal - offset) < MIDLINE * size
        if bone < 0 or is_central or heads[bone, 2] < heights.min() + FOOT_LEVEL * size:
            return False
        near = {bone, rig.parents[bone], rig.parents[rig.parents[bone]] if rig.parents[bone] >= 0 else -1}
        if has_twin(name):
            skin = next(skin for skin in skins if skin.name == name)
            sticks_out = np.ptp(transformed(world, skin.vertices), axis=0).max() > LONG_PROP * size
            return sticks_out and bool(near & clothed) and not moving & set(np.flatnonzero(rig.parents == bone))
        return bool(near & clothed) or any(has_twin(other) for other, its in carriers.items() if its in near)

    return tuple(name for name, bone in carriers.items() if not is_prop(name, bone)) or tuple(carriers)


def _only_bone(skin: Skin) -> int:
    bones = skin.bones[skin.weights > 0]
    return int(bones[0]) if len(bones) and (bones == bones[0]).all() else -1
