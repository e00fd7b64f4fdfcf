"""A six-legged dragon with an upright chest and two pincers: 52 bones, 41 bodies, 68 joint degrees of freedom."""

from itertools import pairwise

from ...solver.body.creature import Vector
from .design import Design

HIDE, BELLY, HORN = (0.13, 0.07, 0.34), (0.1, 0.5, 0.48), (0.85, 0.72, 0.45)
EYE = (1.0, 0.55, 0.02)


def design() -> Design:
    monster = Design(spacing=0.03, colour=HIDE)
    _trunk(monster)
    _head(monster)
    _leg(monster, "front", "withers", -0.56, knee_ahead=-0.13)
    _leg(monster, "middle", "barrel", 0.04, knee_ahead=0.13)
    _leg(monster, "hind", "rump", 0.64, knee_ahead=0.13)
    _arm(monster)
    _tail(monster)
    return monster


def _trunk(monster: Design) -> None:
    monster.bone("root", None, (0, 0.4, 0), head=(0, 0, 0))
    monster.bone("barrel", "root", (0, -0.26, 0.8), head=(0, 0.34, 0.8))
    monster.bone("rump", "barrel", (0, 0.8, 0.8), head=(0, 0.34, 0.8))
    monster.bone("withers", "barrel", (0, -0.6, 0.92))
    monster.bone("waist", "withers", (0, -0.64, 1.13))
    monster.bone("chest", "waist", (0, -0.66, 1.42))
    monster.joint_axes |= {"root": 0, "rump": 2, "barrel": 2, "withers": 2, "waist": 2, "chest": 2}
    monster.shape("barrel", (0, 0.22, 0.79), (0, -0.14, 0.79), (0.155, 0.165), squash=(1.1, 1, 1))
    monster.shape("rump", (0, 0.44, 0.79), (0, 0.66, 0.79), (0.15, 0.155), squash=(1.1, 1, 1), blend=0.03)
    monster.shape("withers", (0, -0.36, 0.79), (0, -0.54, 0.8), (0.16, 0.17), squash=(1.1, 1, 1), blend=0.03)
    monster.shape("waist", (0, -0.6, 0.97), (0, -0.63, 1.08), (0.135, 0.12), squash=(1.1, 1, 1), blend=0.06)
    monster.shape("chest", (0, -0.645, 1.2), (0, -0.655, 1.31), (0.125, 0.14), squash=(1.25, 1, 0.9), blend=0.03)
    for bone, start, end in (
        ("rump", (0, 0.64, 0.73), (0, 0.42, 0.73)),
        ("barrel", (0, 0.26, 0.725), (0, -0.18, 0.715)),
        ("withers", (0, -0.34, 0.715), (0, -0.6, 0.74)),
    ):
        monster.shape(bone, start, end, (0.11, 0.115), blend=0.01, colour=BELLY)
    monster.shape("waist", (0, -0.645, 0.86), (0, -0.69, 1.08), (0.1, 0.08), blend=0.01, colour=BELLY)
    monster.shape("chest", (0, -0.705, 1.18), (0, -0.73, 1.3), (0.082, 0.085), blend=0.01, colour=BELLY)
    for bone, y in (("withers", -0.35), ("barrel", -0.15), ("barrel", 0.04), ("barrel", 0.23), ("rump", 0.44)):
        _spike(monster, bone, (0, y, 0.93), 0.13)
    _spike(monster, "rump", (0, 0.64, 0.92), 0.12)


def _spike(monster: Design, bone: str, base: Vector, length: float) -> None:
    tip = (0, base[1] + 0.45 * length, base[2] + 0.85 * length)
    monster.shape(bone, base, tip, (0.055, 0.024), squash=(0.8, 1, 1), blend=0.01, colour=BELLY)


def _head(monster: Design) -> None:
    monster.bone("neck.1", "chest", (0, -0.665, 1.55))
    monster.bone("neck.2", "neck.1", (0, -0.71, 1.68))
    monster.bone("head", "neck.2", (0, -1.06, 1.7))
    monster.bone("jaw", "head", (0, -1.02, 1.565), head=(0, -0.78, 1.655))
    monster.bone("horn.L", "head", (0.14, -0.53, 1.9), head=(0.055, -0.72, 1.77))
    monster.joint_axes |= {"neck.1": 2, "neck.2": 2, "head": 2, "jaw": 1, "horn.L": 0}
    monster.along("neck.1", (0.088, 0.072), blend=0.03)
    monster.along("neck.2", (0.07, 0.068), blend=0.005)
    monster.sphere("head", (0, -0.78, 1.72), 0.095, squash=(1, 1.2, 0.9))
    monster.shape("head", (0, -0.86, 1.715), (0, -1.04, 1.7), (0.058, 0.04), squash=(1.2, 1, 0.9))
    monster.shape("jaw", (0, -0.8, 1.645), (0, -1.0, 1.572), (0.046, 0.028), squash=(1.3, 1, 1), colour=BELLY)
    monster.sphere("head", (0.066, -0.845, 1.752), 0.033, blend=0.005, colour=EYE)
    monster.shape("horn.L", (0.055, -0.73, 1.775), (0.11, -0.62, 1.83), (0.04, 0.031), blend=0.01, colour=HORN)
    monster.shape("horn.L", (0.11, -0.62, 1.83), (0.13, -0.55, 1.92), (0.03, 0.022), blend=0.005, colour=HORN)


def _leg(monster: Design, place: str, trunk: str, y: float, knee_ahead: float) -> None:
    thigh, shin, foot, toe = (f"{part}_{place}.L" for part in ("thigh", "shin", "foot", "toe"))
    knee, ankle = (0.255, y - knee_ahead, 0.44), (0.27, y + 0.03, 0.11)
    monster.bone(thigh, trunk, knee, head=(0.175, y, 0.76))
    monster.bone(shin, thigh, ankle)
    monster.bone(foot, shin, (0.275, y - 0.04, 0.03))
    monster.bone(toe, foot, (0.278, y - 0.12, 0.02))
    monster.joint_axes |= {thigh: 3, shin: 1, foot: 1, toe: 0}
    monster.along(thigh, (0.125, 0.068), squash=(0.78, 1, 1), blend=0.03)
    monster.along(shin, (0.062, 0.042), blend=0.01)
    monster.shape(foot, (0.27, y + 0.03, 0.09), (0.273, y + 0.012, 0.018), (0.038, 0.06), colour=BELLY)
    ball, tip = (0.275, y - 0.035, 0.015), (0.278, y - 0.08, 0.012)
    monster.shape(toe, ball, tip, (0.05, 0.038), squash=(1.3, 1, 1), colour=HORN)


def _arm(monster: Design) -> None:
    monster.bone("upper_arm.L", "chest", (0.33, -0.66, 1.09), head=(0.2, -0.65, 1.34))
    monster.bone("forearm.L", "upper_arm.L", (0.31, -0.92, 1.04))
    monster.bone("claw.L", "forearm.L", (0.3, -1.05, 1.04))
    monster.bone("claw_tip.L", "claw.L", (0.29, -1.2, 1.02))
    monster.bone("pincer.L", "claw.L", (0.29, -1.16, 1.17), head=(0.303, -1.0, 1.09))
    monster.joint_axes |= {"upper_arm.L": 3, "forearm.L": 1, "claw.L": 1, "claw_tip.L": 0, "pincer.L": 1}
    monster.along("upper_arm.L", (0.07, 0.045))
    monster.along("forearm.L", (0.048, 0.038), blend=0.01)
    monster.shape("claw.L", (0.305, -0.97, 1.04), (0.3, -1.02, 1.04), (0.056, 0.062), squash=(0.8, 1, 1), colour=BELLY)
    monster.shape("claw_tip.L", (0.298, -1.08, 1.015), (0.29, -1.2, 1.03), (0.04, 0.023), blend=0.01, colour=HORN)
    monster.shape("pincer.L", (0.302, -1.02, 1.105), (0.29, -1.16, 1.16), (0.036, 0.023), blend=0.01, colour=HORN)


def _tail(monster: Design) -> None:
    joints = [(0.8, 0.8), (1.0, 0.79), (1.19, 0.79), (1.37, 0.82), (1.53, 0.89), (1.66, 1.0), (1.75, 1.16)]
    radii = [0.1, 0.08, 0.064, 0.052, 0.042, 0.034, 0.024]
    parent = "rump"
    for number, ((_, (y, z)), girth) in enumerate(zip(pairwise(joints), pairwise(radii), strict=True), 1):
        name = f"tail.{number}"
        monster.bone(name, parent, (0, y, z))
        monster.along(name, girth, blend=0.04 if number == 1 else 0.003)
        monster.joint_axes[name] = 2
        parent = name
    monster.joint_axes[parent] = 1
    monster.shape(parent, (0, 1.715, 1.09), (0, 1.77, 1.22), (0.06, 0.022), squash=(0.6, 1, 1), colour=HORN)
    _spike(monster, "tail.1", (0, 0.88, 0.865), 0.1)
    _spike(monster, "tail.2", (0, 1.08, 0.835), 0.085)
