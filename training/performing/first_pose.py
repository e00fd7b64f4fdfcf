"""Starting a performance from an animator's pose, as nearly as the creature's joints allow."""

import numpy as np

from ...solver.body.creature import Creature, Joint
from ...solver.body.links import Colliders
from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array, pose_creature, rotation_about, unit
from ...solver.runtime.stepper import Stepper


def take_pose(stepper: Stepper, moves: Array) -> float:
    """Place the creature at rest, lifted out of the ground if need be. Returns its heading, in radians."""
    from scipy.spatial.transform import Rotation  # slow to import, and a start from the stance never needs it

    creature = stepper.creature
    if moves.shape != (len(creature.bodies), 4, 4) or not np.isfinite(moves).all():
        raise ThewError("the pose to start from is not one of this creature")
    left, _, right = np.linalg.svd(moves[:, :3, :3])
    turns = left @ right  # without the bones' scale
    if (np.linalg.det(turns) < 0).any():
        raise ThewError("the pose to start from has a bone that is scaled inside out")
    angles = [
        angle
        for body, parent, turn in zip(creature.bodies, creature.parents, turns, strict=True)
        if body.joint
        for angle in _joint_angles(body.joint, turns[parent].T @ turn)
    ]
    position = (moves[0] @ [*creature.bodies[0].pivot, 1])[:3]
    if ground := stepper.scenery.ground_of(0):
        ends, radii = _collider_ends(creature, angles)
        x, y, z = ((ends - creature.bodies[0].pivot) @ turns[0].T + position).T
        position[2] += (ground.height_at(x, y) + radii - z).max(initial=0)
    rotation = np.roll(Rotation.from_matrix(turns[0]).as_quat(), 1)
    stepper.place(stepper.everyone, position[None] / stepper.units.length, rotation, np.zeros(6), angles, 0)
    return float(np.arctan2(turns[0, 1, 0], turns[0, 0, 0]))


def _joint_angles(joint: Joint, wanted: Array) -> Array:
    """Gauss-Newton on the rotation that is still missing."""
    angles = np.zeros(len(joint.axes))
    for _ in range(12 * bool(joint.axes)):
        rotation, directions = np.eye(3), []
        for axis, angle in zip(joint.axes, angles, strict=True):
            directions.append(rotation @ unit(axis.direction))
            rotation = rotation @ rotation_about(axis.direction, angle)
        missing = np.cross(rotation.T, wanted.T).sum(0) / 2
        angles += np.linalg.lstsq(np.transpose(directions), missing, rcond=None)[0]
        angles = np.clip(angles, *np.transpose([axis.range for axis in joint.axes]))
    return angles


def _collider_ends(creature: Creature, angles: list[float]) -> tuple[Array, Array]:
    pose, colliders = pose_creature(creature, angles), Colliders.of(creature)
    pairs = zip(colliders.bodies, colliders.starts, colliders.ends, strict=True)
    ends = [pose.place(creature, body, [start, end]) for body, start, end in pairs]
    return np.reshape(ends, (-1, 3)), np.repeat(colliders.radii, 2)
