"""A gull with its wings spread, 1.2 m from tip to tip."""

from .design import Design

WHITE, GREY, BLACK, YELLOW = (0.85, 0.85, 0.82), (0.32, 0.36, 0.42), (0.03, 0.03, 0.035), (0.85, 0.5, 0.04)
FLAT = (1, 1, 0.11)


def design() -> Design:
    gull = Design(spacing=0.008, colour=WHITE)
    _trunk(gull)
    _wing(gull)
    _leg(gull)
    return gull


def _trunk(gull: Design) -> None:
    gull.bone("body", None, (0, -0.1, 0.155), head=(0, 0.06, 0.135))
    gull.bone("neck", "body", (0, -0.16, 0.195))
    gull.bone("head", "neck", (0, -0.27, 0.19))
    gull.bone("tail", "body", (0, 0.26, 0.14), head=(0, 0.11, 0.14))
    gull.shape("body", (0, 0.07, 0.132), (0, -0.05, 0.135), (0.045, 0.068))
    gull.shape("neck", (0, -0.11, 0.16), (0, -0.15, 0.19), (0.04, 0.03))
    gull.sphere("head", (0, -0.178, 0.202), 0.033, squash=(0.95, 1.15, 1))
    gull.shape("head", (0, -0.215, 0.197), (0, -0.2625, 0.19), (0.013, 0.008), blend=0.005, colour=YELLOW)
    gull.sphere("head", (0.024, -0.194, 0.212), 0.008, blend=0.002, colour=BLACK)
    gull.shape("tail", (0, 0.14, 0.14), (0, 0.2, 0.14), (0.045, 0.07), squash=(1, 1, 0.15))


def _wing(gull: Design) -> None:
    gull.bone("wing.1.L", "body", (0.2, -0.045, 0.195), head=(0.05, -0.035, 0.172))
    gull.bone("wing.2.L", "wing.1.L", (0.37, -0.06, 0.205))
    gull.bone("wing.3.L", "wing.2.L", (0.6, 0.0, 0.195))
    gull.shape(
        "wing.1.L", (0.1, -0.005, 0.178), (0.18, -0.01, 0.191), (0.085, 0.09), squash=FLAT, blend=0.01, colour=GREY
    )
    gull.shape(
        "wing.2.L", (0.23, -0.012, 0.197), (0.35, -0.025, 0.204), (0.088, 0.08), squash=FLAT, blend=0.003, colour=GREY
    )
    gull.shape(
        "wing.3.L",
        (0.4, -0.022, 0.204),
        (0.5, -0.005, 0.2),
        (0.075, 0.055),
        squash=(1, 1, 0.13),
        blend=0.003,
        colour=GREY,
    )
    gull.shape(
        "wing.3.L",
        (0.52, 0.0, 0.199),
        (0.58, 0.02, 0.196),
        (0.046, 0.028),
        squash=(1, 1, 0.24),
        blend=0.003,
        colour=BLACK,
    )


def _leg(gull: Design) -> None:
    gull.bone("thigh.L", "body", (0.048, -0.035, 0.075), head=(0.042, -0.005, 0.115))
    gull.bone("shin.L", "thigh.L", (0.048, -0.005, 0.025))
    gull.bone("foot.L", "shin.L", (0.048, -0.08, 0.008))
    gull.along("thigh.L", (0.026, 0.016), blend=0.012)
    gull.along("shin.L", (0.013, 0.012), blend=0.004, colour=YELLOW)
    heel, toes = (0.048, 0.04, 0.004), (0.048, -0.06, 0.004)
    gull.shape("foot.L", heel, toes, (0.018, 0.03), squash=(1, 1, 0.5), blend=0.008, colour=YELLOW)
