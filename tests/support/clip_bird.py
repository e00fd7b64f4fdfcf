"""A bird that is modelled with spread wings and an open beak, and whose actions key them otherwise."""

import numpy as np
from mathutils import Quaternion

from support.anatomy_kinds import BIRD
from support.anatomy_rigs import to_blender
from support.clip_actions import walk

FRAMES = np.arange(1, 14)
# Each wing bone's turn about the vertical, and about its length: a Z, on edge above the back
FOLD = {"wing": (1.2, -1.2), "forewing": (-2.4, 0.0), "wingtip": (2.6, 0.0), "feather": (0.9, 0.0)}
LEG = ("thigh", "shin", "shank", "foot")
STRIDE = 0.22  # m


def keyed_bird(rig, walking=False):
    """With the action Idle, or Walk."""
    armature = to_blender(rig)
    bones = armature.pose.bones
    for frame in FRAMES.tolist():
        for name, (swing, twist) in FOLD.items():
            for side, sign in (("L", 1), ("R", -1)):
                bone = bones[f"{name}.{side}"]
                up = bone.bone.matrix_local.to_3x3().row[2]
                bone.rotation_quaternion = Quaternion(up, sign * swing) @ Quaternion((0, 1, 0), sign * twist)
        bones["beak"].rotation_quaternion = Quaternion((1, 0, 0), 0.5 - 0.3 * np.cos((frame - 1) * np.pi / 6))
        for side, foot in zip("LR", STRIDE * walk((frame - 1) / 12)[1:], strict=True) if walking else ():
            for name, angle in zip(LEG, _leg_angles(*foot), strict=True):
                bones[f"{name}.{side}"].rotation_quaternion = Quaternion((1, 0, 0), angle)
        for bone in bones:
            bone.keyframe_insert("rotation_quaternion", frame=frame)
    armature.animation_data.action.name = "Walk" if walking else "Idle"
    return armature


def _leg_angles(forwards, up):
    """The least turns that move the foot so, and keep it level."""
    spans = np.diff([complex(*BIRD[f"{name}.L"][1][1:]) for name in LEG])
    angles = np.zeros(3)
    for _ in range(8):
        posed = spans * np.exp(1j * angles.cumsum())
        miss, levers = spans.sum() + complex(-forwards, up) - posed.sum(), 1j * posed[::-1].cumsum()[::-1]
        angles += np.linalg.pinv([levers.real, levers.imag]) @ (miss.real, miss.imag)
    return *angles, -angles.sum()
