"""The joint angles that turn a foot on its spot, and that turn the gaze. A stride adds them as it needs them."""

import numpy as np

from ....solver.mechanics.posing import Array
from ..stepping_pattern import foot_twists
from .build import Build
from .carriage import PITCH, YAW, bend

TURN_PARTS = ("twist", "look_aside", "look_up")
SPINE_SHARE = 0.25  # of a look, on two legs. On more, the spine would carry the forefeet off


def turn_angles(build: Build) -> Array:
    """(joint angles, TURN_PARTS), each for a radian."""
    angles, looks = np.zeros((2, len(build.driven))), np.array([YAW, -PITCH])
    share = SPINE_SHARE * bool(build.is_biped and build.spine)
    bend(build, angles, build.spine, share * looks * [[1], [0.5]])
    bend(build, angles, build.chain(build.head, "head"), (1 - share * np.array([[1], [0.5]])) * looks)
    return np.c_[foot_twists(build.creature), angles.T]
