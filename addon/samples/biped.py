"""An athlete, 1.75 m tall."""

from .design import Design

SUIT, SKIN, DARK = (0.05, 0.3, 0.42), (0.78, 0.7, 0.58), (0.015, 0.03, 0.05)
SHOE = (0.85, 0.25, 0.05)


def design() -> Design:
    biped = Design(spacing=0.02, colour=SUIT)
    _trunk(biped)
    _head(biped)
    _leg(biped)
    _arm(biped)
    return biped


def _trunk(biped: Design) -> None:
    biped.bone("pelvis", None, (0, 0, 1.04), head=(0, 0, 0.91))
    biped.bone("spine", "pelvis", (0, 0, 1.21))
    biped.bone("chest", "spine", (0, 0.005, 1.47))
    biped.shape("pelvis", (0, 0.005, 0.93), (0, 0, 1.0), (0.106, 0.104), squash=(1.38, 1, 0.9))
    biped.sphere("pelvis", (0.062, 0.036, 0.905), 0.078, blend=0.03)
    biped.shape("spine", (0, -0.004, 1.07), (0, -0.008, 1.17), (0.1, 0.106), squash=(1.32, 1, 0.9), blend=0.015)
    biped.shape("chest", (0, -0.01, 1.25), (0, -0.012, 1.35), (0.11, 0.124), squash=(1.32, 1, 0.9), blend=0.015)
    biped.shape("chest", (0, 0.015, 1.45), (0.16, 0.01, 1.41), (0.06, 0.05), blend=0.03)


def _head(biped: Design) -> None:
    biped.bone("head", "chest", (0, -0.01, 1.75), head=(0, 0.005, 1.5))
    biped.shape("head", (0, 0.008, 1.49), (0, -0.002, 1.6), (0.053, 0.051), colour=SKIN)
    biped.sphere("head", (0, -0.008, 1.662), 0.088, squash=(0.9, 1.1, 1), colour=SKIN)
    biped.shape("head", (0, -0.025, 1.63), (0, -0.052, 1.578), (0.072, 0.044), colour=SKIN)
    biped.shape("head", (0, -0.088, 1.655), (0.05, -0.068, 1.655), (0.027, 0.024), blend=0.005, colour=DARK)


def _leg(biped: Design) -> None:
    biped.bone("thigh.L", "pelvis", (0.105, -0.05, 0.495), head=(0.092, 0, 0.91))
    biped.bone("shin.L", "thigh.L", (0.11, 0.035, 0.085))
    biped.bone("foot.L", "shin.L", (0.114, -0.095, 0.022))
    biped.bone("toe.L", "foot.L", (0.115, -0.16, 0.02))
    biped.shape("thigh.L", (0.092, -0.008, 0.87), (0.105, -0.048, 0.52), (0.083, 0.055), squash=(0.94, 1.1, 1))
    biped.shape("shin.L", (0.105, -0.048, 0.48), (0.11, 0.03, 0.11), (0.053, 0.035), blend=0.01, colour=SKIN)
    biped.shape("shin.L", (0.107, -0.01, 0.36), (0.109, 0.018, 0.23), (0.056, 0.036), colour=SKIN)
    biped.shape("foot.L", (0.11, 0.058, 0.022), (0.11, 0.035, 0.08), (0.042, 0.034), blend=0.01, colour=SHOE)
    biped.shape("foot.L", (0.11, 0.02, 0.05), (0.114, -0.075, 0.02), (0.04, 0.034), squash=(1.15, 1, 1), colour=SHOE)
    biped.shape("foot.L", (0.11, 0.03, 0.01), (0.114, -0.075, 0.01), (0.028, 0.031), squash=(1.5, 1, 1), colour=SHOE)
    biped.shape("toe.L", (0.114, -0.115, 0.01), (0.115, -0.132, 0.01), (0.03, 0.03), squash=(1.5, 1, 1), colour=SHOE)


def _arm(biped: Design) -> None:
    biped.bone("upper_arm.L", "chest", (0.28, 0.03, 1.125), head=(0.19, 0.008, 1.4))
    biped.bone("forearm.L", "upper_arm.L", (0.315, -0.045, 0.885))
    biped.bone("hand.L", "forearm.L", (0.325, -0.085, 0.735))
    biped.shape("upper_arm.L", (0.192, 0.008, 1.39), (0.218, 0.013, 1.32), (0.06, 0.053), blend=0.015)
    biped.shape("upper_arm.L", (0.232, 0.012, 1.27), (0.277, 0.028, 1.14), (0.05, 0.041), blend=0.01, colour=SKIN)
    biped.shape("forearm.L", (0.285, 0.018, 1.09), (0.314, -0.043, 0.895), (0.045, 0.029), blend=0.01, colour=SKIN)
    biped.shape("hand.L", (0.32, -0.058, 0.84), (0.32, -0.08, 0.765), (0.04, 0.035), squash=(0.62, 1, 1), colour=SKIN)
    biped.shape("hand.L", (0.312, -0.075, 0.85), (0.302, -0.118, 0.815), (0.02, 0.017), blend=0.01, colour=SKIN)
