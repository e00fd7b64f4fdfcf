"""A hound, 0.62 m at the shoulder."""

from .design import Design

COAT, CREAM, DARK = (0.62, 0.2, 0.04), (0.85, 0.76, 0.6), (0.035, 0.02, 0.018)


def design() -> Design:
    hound = Design(spacing=0.0145, colour=COAT)
    _trunk(hound)
    _head(hound)
    _front_leg(hound)
    _hind_leg(hound)
    _tail(hound)
    return hound


def _trunk(hound: Design) -> None:
    hound.bone("pelvis", None, (0, 0.04, 0.53), head=(0, 0.3, 0.52))
    hound.bone("chest", "pelvis", (0, -0.27, 0.54))
    hound.shape("pelvis", (0, 0.27, 0.51), (0, 0.08, 0.515), (0.08, 0.078), squash=(0.95, 1, 1))
    hound.shape("chest", (0, 0, 0.5), (0, -0.19, 0.485), (0.084, 0.112), squash=(0.8, 1, 1.12), blend=0.03)
    hound.shape("chest", (0, -0.04, 0.435), (0, -0.225, 0.445), (0.04, 0.072), squash=(0.8, 1, 1), colour=CREAM)


def _head(hound: Design) -> None:
    hound.bone("neck", "chest", (0, -0.37, 0.67))
    hound.bone("head", "neck", (0, -0.57, 0.66))
    hound.shape("neck", (0, -0.285, 0.555), (0, -0.36, 0.655), (0.066, 0.05), squash=(0.92, 1, 1), blend=0.03)
    hound.shape("neck", (0, -0.28, 0.485), (0, -0.385, 0.63), (0.052, 0.036), colour=CREAM)
    hound.sphere("head", (0, -0.405, 0.695), 0.06, squash=(1, 1.12, 0.95))
    hound.shape("head", (0, -0.45, 0.685), (0, -0.545, 0.668), (0.036, 0.022))
    hound.shape("head", (0, -0.425, 0.662), (0, -0.53, 0.648), (0.04, 0.017), blend=0.008, colour=CREAM)
    hound.sphere("head", (0, -0.562, 0.673), 0.016, blend=0.005, colour=DARK)
    hound.sphere("head", (0.031, -0.452, 0.712), 0.0145, blend=0.003, colour=DARK)
    hound.shape("head", (0.035, -0.378, 0.735), (0.055, -0.37, 0.805), (0.028, 0.013), squash=(1, 0.8, 1), blend=0.01)


def _front_leg(hound: Design) -> None:
    hound.bone("upper_arm.L", "chest", (0.088, -0.165, 0.305), head=(0.08, -0.235, 0.5))
    hound.bone("forearm.L", "upper_arm.L", (0.088, -0.215, 0.085))
    hound.bone("front_paw.L", "forearm.L", (0.088, -0.265, 0.015))
    hound.shape("upper_arm.L", (0.07, -0.228, 0.485), (0.088, -0.168, 0.32), (0.06, 0.034), squash=(0.68, 1, 1))
    hound.shape("forearm.L", (0.088, -0.17, 0.29), (0.088, -0.213, 0.095), (0.029, 0.02), blend=0.01)
    hound.shape("front_paw.L", (0.088, -0.217, 0.075), (0.088, -0.228, 0.025), (0.02, 0.022), blend=0.008, colour=CREAM)
    hound.shape("front_paw.L", (0.088, -0.22, 0.01), (0.088, -0.255, 0.01), (0.026, 0.029), blend=0.01, colour=CREAM)


def _hind_leg(hound: Design) -> None:
    hound.bone("thigh.L", "pelvis", (0.088, 0.185, 0.305), head=(0.072, 0.275, 0.5))
    hound.bone("shin.L", "thigh.L", (0.088, 0.315, 0.135))
    hound.bone("hind_paw.L", "shin.L", (0.088, 0.262, 0.015))
    hound.shape("thigh.L", (0.064, 0.268, 0.475), (0.088, 0.195, 0.325), (0.078, 0.04), squash=(0.6, 1, 1))
    hound.shape("shin.L", (0.088, 0.207, 0.29), (0.088, 0.31, 0.143), (0.036, 0.021), squash=(0.85, 1, 1), blend=0.01)
    hound.shape("hind_paw.L", (0.088, 0.313, 0.125), (0.088, 0.287, 0.03), (0.021, 0.021), blend=0.008, colour=CREAM)
    hound.shape("hind_paw.L", (0.088, 0.29, 0.01), (0.088, 0.255, 0.01), (0.026, 0.029), blend=0.01, colour=CREAM)


def _tail(hound: Design) -> None:
    hound.bone("tail.1", "pelvis", (0, 0.5, 0.535), head=(0, 0.345, 0.55))
    hound.bone("tail.2", "tail.1", (0, 0.66, 0.57))
    hound.along("tail.1", (0.02, 0.034))
    hound.shape("tail.2", (0, 0.52, 0.536), (0, 0.58, 0.547), (0.034, 0.031), blend=0.005)
    hound.shape("tail.2", (0, 0.595, 0.55), (0, 0.665, 0.575), (0.029, 0.013), blend=0.005, colour=CREAM)
