"""The one type for a creature's poses over time, whether they come from a clip, a planner or the optimiser."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..body.creature import Clip, Creature
from ..mechanics.interpolation import interpolated, interpolated_rotations
from ..mechanics.posing import Array, Pose, pose_frames


@dataclass(frozen=True)
class Motion:
    """Evenly spaced frames from time zero to `seconds`, in creature space. A `Clip` is one as it is stored."""

    seconds: float
    cycle: bool  # its last frame is its first, carried over the ground without turning
    root_positions: Array  # (frames, 3): of the root's pivot
    root_rotations: Array  # (frames, 4): quaternions, w first
    angles: Array  # (frames, joint angles)
    planted: Array  # (frames, legs), boolean: whether each foot is on the ground

    @staticmethod
    def of(clip: Clip) -> "Motion":
        positions, rotations, angles = map(np.array, (clip.root_positions, clip.root_rotations, clip.angles))
        planted = np.array(clip.planted, bool).reshape(len(angles), -1)
        return Motion(clip.seconds, clip.cycle, positions, rotations, angles, planted)

    @property
    def step(self) -> float:
        """Seconds between frames."""
        return self.seconds / (len(self.angles) - 1)

    @property
    def times(self) -> Array:
        return np.arange(len(self.angles)) * self.step

    @property
    def travel(self) -> Array:
        """From the root's first position to its last."""
        return np.asarray(self.root_positions[-1] - self.root_positions[0])

    @property
    def longest_flight(self) -> float:
        """Seconds between leaving the ground and landing again."""
        return float((np.diff(np.flatnonzero(self.planted.any(1))) - 1).max(initial=0) * self.step)

    def poses(self, creature: Creature) -> Pose:
        return pose_frames(creature, self.root_positions, self.root_rotations, self.angles)

    def frames_at(self, times: Array) -> Array:
        """Fractional frame numbers. Beyond its ends a cycle goes on, and any other motion holds still."""
        within = times % self.seconds if self.cycle else np.clip(times, 0, self.seconds)
        return np.asarray(within / self.seconds * (len(self.angles) - 1))

    def at(self, times: Array) -> Self:
        """With a row for each of these times in place of its own frames."""
        frames, laps = self.frames_at(times), times // self.seconds * self.cycle
        return replace(
            self,
            root_positions=interpolated(self.root_positions, frames) + laps[:, None] * self.travel,
            root_rotations=interpolated_rotations(self.root_rotations, frames),
            angles=interpolated(self.angles, frames),
            planted=self.planted[np.round(frames).astype(int)],
        )
