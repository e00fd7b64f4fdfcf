"""Starting a performance from an animator's pose, as nearly as the creature's joints allow."""

import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics import rotations
from ...solver.mechanics.inverse_kinematics import joint_angles
from ...solver.mechanics.posing import Array, pose_frames
from ...solver.runtime.stepper import Stepper
from ..planners.demands import lowest_points


def take_pose(stepper: Stepper, moves: Array) -> float:
    """Place the creature at rest, lifted out of the ground if need be. Returns its heading, in radians."""
    creature = stepper.creature
    if moves.shape != (len(creature.bodies), 4, 4) or not np.isfinite(moves).all():
        raise ThewError("the pose to start from is not one of this creature")
    turns = rotations.orthonormal(moves[:, :3, :3])  # without the bones' scale
    if (np.linalg.det(turns) < 0).any():
        raise ThewError("the pose to start from has a bone that is scaled inside out")
    angles, rotation = joint_angles(creature, turns[None]), rotations.from_matrix(turns[0])
    position = (moves[0] @ [*creature.bodies[0].pivot, 1])[:3]
    if ground := stepper.scenery.ground_of(0):
        x, y, z = lowest_points(creature, pose_frames(creature, position, rotation, angles))[1][0].T
        position[2] += (ground.height_at(x, y) - z).max(initial=0)
    stepper.place(stepper.everyone, position[None] / stepper.units.length, rotation, np.zeros(6), angles, 0)
    return float(np.arctan2(turns[0, 1, 0], turns[0, 0, 0]))
