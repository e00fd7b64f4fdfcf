"""The muscle activations that keyed poses need: inverse dynamics, then the least effort that gives its torques.

The poses are taken as they are. Whatever force the ground cannot account for is left to an unseen hand.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..body.creature import EARTH_GRAVITY, Creature
from ..mechanics import rotations
from ..mechanics.clip_poses import centres_of_mass
from ..mechanics.inverse_dynamics import inverse_dynamics
from ..mechanics.jacobian import ROOT_DOFS, Jacobian
from ..mechanics.posing import Array, Pose, axis_directions, unit
from ..mechanics.statics import bounded_least_squares, driven_axes, muscle_torques
from .footing import NEAR_GROUND, ContactSpheres, grounded
from .sketch import Sketch

SMOOTHING = 0.08  # time scales: keys have corners, which no body follows
FRICTION = 0.8
HEEL_UP = 0.03  # leg lengths above the lowest part of its foot, at which a part bears no more weight
BEARING = 0.3  # of a contact that is fading in or out, below which it is left out
MOST_LIFT = 1.5  # body weights
# The weights of the residuals, for forces in body weights and moments in body weights times leg lengths.
BALANCE = np.array([1.0, 1.0, 6.0, 2.0, 2.0, 1.0])
JOINT_LOAD, SPREADING = 1.0, 0.2
TORQUE_FIT = 30.0  # for a joint's whole strength, against a muscle's whole activation
_PUSHES = np.array([[FRICTION, 0, 1], [-FRICTION, 0, 1], [0, FRICTION, 1], [0, -FRICTION, 1]])


def needed_activations(creature: Creature, sketch: Sketch) -> Iterator[Array]:
    """(muscles,) for each frame in turn, from 0 to 1."""
    sketch, planted = grounded(creature, sketch)
    poses = _padded_poses(creature, sketch)
    weight, length = creature.mass * EARTH_GRAVITY, creature.length_scale
    spheres, driven = ContactSpheres.of(creature), driven_axes(creature)
    bottoms = spheres.bottoms(creature, poses[1:-1])
    bearing = smoothed(creature, sketch, _bearing(creature, spheres, bottoms[..., 2] / length, planted))
    active = muscle_torques(creature)[0].T[driven]
    fit = TORQUE_FIT / np.maximum(abs(active).sum(1), 1e-9 * weight * length)
    scales = weight * np.r_[np.ones(3), np.full(3 + len(creature.axes), length)]
    weights = np.r_[BALANCE, np.full(len(creature.axes), JOINT_LOAD)] / scales
    lift = _unseen_lift(creature, sketch, poses, bearing.max(1) > BEARING)
    for frame, (points, bears) in enumerate(zip(bottoms, bearing, strict=True)):
        before, now, after = (poses[frame + step] for step in range(3))
        torques = inverse_dynamics(creature, before, now, after, sketch.step).torques
        if (used := bears > BEARING).any():
            torques[2] += lift * weight
            # The unknowns are pushes along the edges of each contact's friction pyramid.
            jacobians = Jacobian(creature, now).linear(spheres.bodies[used], points[used])
            pushes = (_PUSHES @ jacobians * weight * bears[used, None, None] ** 2).reshape(-1, len(torques)).T
            torques = torques - pushes @ bounded_least_squares(pushes * weights[:, None], torques * weights, SPREADING)
        yield bounded_least_squares(active * fit[:, None], torques[ROOT_DOFS:][driven] * fit, ridge=1.0, most=1.0)


def smoothed(creature: Creature, sketch: Sketch, values: Array) -> Array:
    """Values for each of the sketch's frames. A cycle's last must repeat its first."""
    width = max(SMOOTHING * creature.time_scale / sketch.step, 1e-3)
    reach = int(3 * width) + 1
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    rows = np.arange(len(values))[:, None] + np.arange(-reach, reach + 1)
    rows = rows % (len(values) - 1) if sketch.cycle else rows.clip(0, len(values) - 1)
    return np.asarray(sum(share * values[row] for share, row in zip(kernel / kernel.sum(), rows.T, strict=True)))


def _padded_poses(creature: Creature, sketch: Sketch) -> Pose:
    """Smoothed, with a frame more at each end, and with the joints' axes."""
    count, positions = len(sketch.positions), sketch.positions
    travel = np.linspace(0, 1, count)[:, None, None] * (positions[-1] - positions[0]) * sketch.cycle
    positions = smoothed(creature, sketch, positions - travel) + travel
    turns = rotations.from_matrix(rotations.orthonormal(smoothed(creature, sketch, sketch.poses.rotations)))
    if sketch.cycle:
        positions = np.r_[positions[[-2]] - travel[-1], positions, positions[[1]] + travel[-1]]
        turns = np.r_[turns[[-2]], turns, turns[[1]]]
    else:  # it goes on as it was going
        positions = np.r_[2 * positions[:1] - positions[[1]], positions, 2 * positions[-1:] - positions[[-2]]]
        beyond = rotations.product(rotations.product(turns[[0, -1]], rotations.inverse(turns[[1, -2]])), turns[[0, -1]])
        turns = np.r_[beyond[:1], turns, beyond[1:]]
    poses, bodies = Pose.of(positions, turns), creature.axis_bodies
    # A joint's first axis is fixed in the parent, and its last in the body.
    onward = np.array([n / max(count - 1, 1) for count in np.bincount(bodies) for n in range(count)])[:, None, None]
    carriers = (1 - onward) * poses.rotations[:, np.array(creature.parents)[bodies]] + onward * poses.rotations[
        :, bodies
    ]
    return replace(poses, axes=unit(np.einsum("faij,aj->fai", carriers, axis_directions(creature))))


def _unseen_lift(creature: Creature, sketch: Sketch, poses: Pose, touching: Array) -> float:
    """Body weights. A keyed run floats between its steps, and the legs must make up for that while they are down."""
    if not (sketch.cycle and touching.any()):
        return 0.0
    lifts = 1 + np.diff(centres_of_mass(creature, poses)[:, 2], 2) / (sketch.step**2 * EARTH_GRAVITY)
    return float(np.clip(lifts[~touching].sum() / touching.sum(), 0, MOST_LIFT))


def _bearing(creature: Creature, spheres: ContactSpheres, heights: Array, planted: Array) -> Array:
    """(frames, spheres), 0 to 1: the lowest parts of planted feet, and whatever else lies on the ground."""
    down = np.c_[planted, np.zeros(len(planted), bool)][:, spheres.legs]
    lowest = np.stack([heights[:, spheres.legs == leg].min(1) for leg in spheres.legs], axis=1)
    is_tail = np.array([creature.bodies[body].role == "tail" for body in spheres.bodies]) & bool(creature.legs)
    lying = (spheres.legs < 0) & ~is_tail & (heights < NEAR_GROUND)
    return np.asarray(down * np.clip(2 - 2 * (heights - lowest) / HEEL_UP, 0, 1) + lying)
