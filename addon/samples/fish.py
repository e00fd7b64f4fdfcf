"""A trout, 0.85 m long, that lies on its belly."""

from .design import Design

BACK, BELLY, FIN, DARK = (0.08, 0.22, 0.25), (0.75, 0.78, 0.72), (0.5, 0.22, 0.1), (0.02, 0.02, 0.025)
NARROW, UPRIGHT, LEVEL = (0.58, 1, 1), (0.22, 1, 1), (1, 1, 0.3)


def design() -> Design:
    trout = Design(spacing=0.008, colour=BACK)
    trout.bone("body", None, (0, -0.22, 0.095), head=(0, -0.06, 0.095))
    trout.bone("head", "body", (0, -0.39, 0.085))
    trout.bone("tail.1", "body", (0, 0.05, 0.097), head=(0, -0.06, 0.095))
    for number, end in ((2, 0.15), (3, 0.24), (4, 0.32), (5, 0.46)):
        trout.bone(f"tail.{number}", f"tail.{number - 1}", (0, end, 0.1))
    trout.bone("fin.L", "body", (0.14, -0.13, 0.045), head=(0.04, -0.19, 0.06))

    trout.along("body", (0.097, 0.085), squash=NARROW)
    trout.shape("head", (0, -0.25, 0.093), (0, -0.365, 0.085), (0.075, 0.026), squash=NARROW, blend=0.01)
    for number, radii in enumerate(((0.094, 0.084), (0.082, 0.064), (0.062, 0.044), (0.043, 0.03)), 1):
        trout.along(f"tail.{number}", radii, squash=NARROW, blend=0.005)
    for height in (0.06, 0.1, 0.14):
        tip = 0.385 + 1.1 * abs(height - 0.1)
        trout.shape(
            "tail.5", (0, 0.345, 0.1), (0, tip, height), (0.028, 0.028), squash=UPRIGHT, blend=0.008, colour=FIN
        )
    trout.shape("body", (0, -0.1, 0.19), (0, -0.04, 0.215), (0.045, 0.036), squash=UPRIGHT, blend=0.008, colour=FIN)
    trout.shape("body", (0, -0.07, 0.05), (0, -0.25, 0.06), (0.055, 0.045), squash=(0.8, 1, 1), colour=BELLY)
    trout.along("fin.L", (0.026, 0.034), squash=LEVEL, blend=0.006, colour=FIN)
    trout.sphere("head", (0.022, -0.325, 0.105), 0.011, blend=0.003, colour=DARK)
    return trout
