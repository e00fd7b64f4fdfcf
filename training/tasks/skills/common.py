"""The senses, costs and settings that skills share."""

import math
from typing import ClassVar

from ..terms import OrderTerm

BODY = ("tilt", "velocities", "joint_angles", "joint_rates", "last_action", "feet", "contacts")
POISE = {
    "heading": 1.5,
    "tilt": 2.0,
    "height": 6.0,
    "footfalls": 1.0,
    "posture": 2.0,
    "bump": 1.0,
    "slip": 3.0,
    "effort": 1.0,
    "twitch": 0.3,
    "fidget": 1.0,
    "limits": 0.3,
}
STEPPING = {"lift": 1.5, "scuff": 2.0, "impact": 0.3, "head": 0.3}
FOLLOWING = {"footfalls": 0.7, "slip": 2.0, "scuff": 0.7, "bump": 0.3, "effort": 0.3, "twitch": 0.2, "limits": 0.1}
TRACKING = ("tracking", "pose_errors", "coming_poses")


class Following(OrderTerm):
    """Orders to follow motions that are planned beforehand."""

    planner = "motion"
    starts: ClassVar = {"beginning": 1.0, "anywhere": 5.0}
    settings: ClassVar[tuple[str, ...]] = ()
    steps_anywhere = starts_anyhow = False
    whole_body = can_object = True


def percent_more(factor: float) -> str:
    """Of what is lacking, rounded up to a figure that can be typed in."""
    return f"{5 * math.ceil(20 * (factor - 1))}%"
