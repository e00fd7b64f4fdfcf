"""A motion that is planned beforehand, and the frames at which a policy's steps read it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...solver.body.creature import Clip
from ...solver.mechanics.interpolation import interpolated
from ...solver.mechanics.posing import Array, Pose
from ...solver.motion.motion import Motion

CYCLE_DETAIL = 8  # frames in a step, so that a cycle keeps its length though that is no whole number of steps


@dataclass(frozen=True)
class PlannedMotion(Motion):
    phases: Array  # turns. A cycle makes a whole one; any other motion half, so that its ends can be told apart
    goal: tuple[float, float] = (0.0, 0.0)  # the height and distance of a jump, in leg lengths
    clip: str = ""  # the name of the one that it is

    @staticmethod
    def of_clip(clip: Clip) -> "PlannedMotion":
        phases = np.linspace(0, 1 if clip.cycle else 0.5, len(clip.angles))
        return PlannedMotion(**vars(Motion.of(clip)), phases=phases, clip=clip.name)

    def at(self, times: Array) -> "PlannedMotion":
        return replace(super().at(times), phases=interpolated(self.phases, self.frames_at(times)))

    def held(self, pose: Pose, needed: Array) -> Array | None:
        """What its grips give of the torques that its frames need; None if it only stands on the ground."""
        return None

    def steps(self, seconds: float) -> tuple[Array, Array]:
        """The times of frames for steps of this length, and for each frame the one that comes a step later."""
        if self.cycle:
            count = max(round(self.seconds / seconds * CYCLE_DETAIL), 1)
            return np.arange(count) / count * self.seconds, (np.arange(count) + CYCLE_DETAIL) % count
        count = math.ceil(self.seconds / seconds) + 2  # the last is at rest
        return np.arange(count) * seconds, np.minimum(np.arange(count) + 1, count - 1)
