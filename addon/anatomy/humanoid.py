"""Reads limbs from a humanoid map, as a VRM has: the author's own word on which bone is which."""

import numpy as np

from ...solver.body.creature import Role
from .geometry import sole_middle
from .limbs import SOLE, Limb
from .rig_data import RigData
from .survey import Survey
from .tree import Tree

LIMBS: dict[Role, tuple[str, ...]] = {"leg": ("UpperLeg", "LowerLeg", "Foot"), "arm": ("UpperArm", "LowerArm", "Hand")}


def limb_bones(rig: RigData) -> list[int]:
    """They are joints even where no skin is weighted to them."""
    names = tuple(name for limb in LIMBS.values() for name in limb)
    return [bone for role, bone in rig.humanoid if role.endswith(names)]


def mapped_limbs(survey: Survey, tree: Tree) -> list[Limb]:
    """Two legs and two arms, or none if the map is incomplete. Hair and skirts are then never taken for limbs."""
    bones, limbs = dict(survey.rig.humanoid), []
    for role, names in LIMBS.items():
        for side in ("left", "right"):
            joints = [bones.get(side + name, -1) for name in names]
            if joints[0] not in tree.parents or not set(joints) <= set(tree.below(joints[0])) - {tree.root}:
                return []
            end = tree.below(joints[-1])
            skin = np.concatenate([survey.skin[part] for part in end])
            tip = sole_middle(skin, SOLE) if role == "leg" else survey.furthest(end, tree.pivots[joints[-1]])
            limbs.append(Limb(joints, tip, role))
    return limbs
