"""One stride of a gait, straight ahead, as a motion that can be followed among clips."""

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics.interpolation import smoothstep
from ...solver.mechanics.posing import pose_frames
from ..control.tuning import Tuning
from .demands import lowest_points
from .gaits import Gait
from .planned_motion import PlannedMotion
from .stepping_pattern import PARTS, find_pattern

FRAMES = 49
SMOOTH_HARMONICS = 4  # of a stride, that the root's rise and fall keeps


def gait_cycle(creature: Creature, gait: Gait) -> PlannedMotion:
    """At the gait's usual speed. The tests hold the gait planner's kernel to these angles."""
    pattern, clock = find_pattern(creature), np.linspace(0, 1, FRAMES)
    speed = gait.speeds[1] * pattern.reach
    stride = gait.stride * (pattern.reach * speed) ** 0.5
    phases = (clock[:, None] - gait.footfalls) % 1
    swung = np.maximum(phases - gait.duty, 0) / (1 - gait.duty)
    ahead = (stride * (smoothstep(swung) - phases + gait.duty / 2))[:, pattern.legs]
    parts = {"ahead": ahead, "arc": ahead**2, "lift": (gait.lift * np.sin(np.pi * swung))[:, pattern.legs]}
    parts["running"] = np.clip((Tuning.walking_duty - gait.duty) * 3.5 + 0.1, 0, 1)
    angles = sum(pattern.angles[:, PARTS.index(name)] * amount for name, amount in parts.items())
    angles = np.clip(angles, *np.reshape([axis.range for _, axis in creature.axes], (-1, 2)).T)

    upright = np.tile([1.0, 0, 0, 0], (FRAMES, 1))
    lowest = lowest_points(creature, pose_frames(creature, np.zeros(3), upright, angles))[1][:-1, :, 2].min(1)
    heights = np.fft.irfft(np.fft.rfft(-lowest)[: SMOOTH_HARMONICS + 1], FRAMES - 1)
    positions = np.c_[clock * stride * creature.length_scale, 0 * clock, np.r_[heights, heights[0]]]
    positions[:, :2] += creature.bodies[0].pivot[:2]
    return PlannedMotion(stride / speed * creature.time_scale, True, positions, upright, angles, swung == 0, clock)
