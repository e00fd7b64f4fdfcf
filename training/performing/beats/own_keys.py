"""The artist's own animation, as far as a shot needs it. NumPy only, since Blender writes it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ....solver.body.creature import Creature
from ....solver.errors import ThewError
from ....solver.mechanics import rotations
from ....solver.mechanics.clip_poses import centres_of_mass
from ....solver.mechanics.inverse_kinematics import joint_angles
from ....solver.mechanics.posing import Array, Pose, pose_bodies
from ...planners.demands import lowest_points

LEAD_SECONDS = 0.5  # before a shot takes over, from which its speed is found
PLANTED = 0.03  # heights above the lowest that it gets


@dataclass(frozen=True, eq=False)
class OwnKeys:
    first_frame: int
    moves: Array  # (frames, bodies, 4, 4): what carries each from the stance, in creature space

    @cached_property
    def digest(self) -> bytes:
        return hashlib.blake2b(self.moves.tobytes()).digest()

    def at(self, frames: ArrayLike) -> Array:
        """Beyond its ends it holds still."""
        return np.asarray(self.moves[np.clip(np.subtract(frames, self.first_frame), 0, len(self.moves) - 1)], float)

    def poses(self, creature: Creature, frames: ArrayLike) -> Pose:
        moves = self.at(frames)
        if moves.shape[1] != len(creature.bodies):
            raise ThewError("the keys are not those of this creature")
        turns = rotations.from_matrix(rotations.nearest(moves[..., :3, :3]))  # without the bones' scale
        return pose_bodies(creature, moves[:, 0, :3] @ [*creature.bodies[0].pivot, 1], turns)

    def angles(self, creature: Creature, frames: ArrayLike) -> Array:
        return joint_angles(creature, self.poses(creature, frames).rotations)

    def spin(self, creature: Creature, frame: int, rate: float) -> Array:
        """Of the root, as it comes to this frame."""
        return rotations.turns_between(*self.poses(creature, [frame - 1, frame]).rotations[:, 0]) * rate

    def velocity(self, creature: Creature, frame: int, rate: float) -> Array:
        """Of the centre of mass. A gait that is keyed in place has the speed at which its planted feet slide back."""
        poses = self.poses(creature, np.arange(frame - max(round(LEAD_SECONDS * rate), 1), frame + 1))
        points, own = lowest_points(creature, poses)[1], np.diff(centres_of_mass(creature, poses), axis=0) * rate
        heights = np.maximum(points[1:, :, 2], points[:-1, :, 2])
        slides = np.diff(points, axis=0)[np.arange(len(heights)), heights.argmin(1)] * rate
        passing = (own - slides)[heights.min(1) < heights.min() + PLANTED * creature.height, :2]
        # A foot that is landing or leaving is passed more slowly than one that stands.
        trodden = passing[np.argsort(np.linalg.norm(passing, axis=1))[len(passing) * 3 // 4]]
        in_place = np.linalg.norm(own.mean(0)[:2]) < 0.3 * np.linalg.norm(np.median(passing, axis=0))
        return np.asarray(np.r_[trodden, own[-1, 2]] if in_place else own[-1])
