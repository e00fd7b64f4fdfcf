"""What a motion demands of a body: its velocities and momentum, and by inverse dynamics its joint torques."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from ...solver.body.creature import Creature
from ...solver.body.links import Colliders
from ...solver.mechanics.clip_poses import placed
from ...solver.mechanics.inverse_dynamics import READINESS, efforts, ground_sharing
from ...solver.mechanics.posing import Array, Pose, ancestry
from ...solver.motion.motion import Motion

M = TypeVar("M", bound=Motion)

SPAN = 1 / 8  # time units either side, over which rates are taken; it also smooths what was keyed roughly
TOUCHING = 0.03  # leg lengths


@dataclass(frozen=True)
class Demands(Generic[M]):
    """SI units and the world's axes. The first dimension is time."""

    frames: M
    pose: Pose
    centre: Array  # of mass
    velocity: Array  # of the centre of mass
    momentum: Array  # angular, about it
    root_spin: Array
    root_velocity: Array
    speeds: Array  # of the joint angles
    torques: Array  # that muscles must give
    clearances: Array  # (frames, bodies): over the ground; infinite for a body with no collider


def demands(creature: Creature, motion: M, times: Array) -> Demands[M]:
    span = SPAN * creature.time_scale
    before, now, after = frames = [motion.at(times + shift) for shift in (-span, 0, span)]
    poses = [each.poses(creature) for each in frames]
    pose, bodies = poses[1], efforts(creature, poses[0], poses[1], poses[2], span)
    masses, forces = np.array([body.mass for body in creature.bodies])[:, None], bodies.forces
    centre = (masses * bodies.centres).sum(1) / creature.mass
    levers = bodies.centres - centre[:, None]
    moments = bodies.moments + np.cross(levers, forces)

    owners, points = lowest_points(creature, pose)
    touching = points[..., 2] < TOUCHING * creature.length_scale
    for leg, planted in zip(creature.legs, now.planted.T, strict=True):
        touching[:, np.isin(owners, [creature.body_index[name] for name in leg.bodies])] &= planted[:, None]
    offsets = points - centre[:, None]
    pushes = _ground_forces(
        offsets / creature.length_scale, touching, forces.sum(1), moments.sum(1) / creature.length_scale
    )
    np.subtract.at(forces, (slice(None), owners), pushes)  # type: ignore[arg-type]
    np.subtract.at(moments, (slice(None), owners), np.cross(offsets, pushes))  # type: ignore[arg-type]

    jointed = np.array([body for body, _ in creature.axes], int)
    carried = ancestry(creature).T[jointed].astype(float)
    about_joints = carried @ moments - np.cross(pose.positions[:, jointed] - centre[:, None], carried @ forces)
    speeds = (after.angles - before.angles) / (2 * span)
    stiffness, damping = np.reshape([(axis.stiffness, axis.damping) for _, axis in creature.axes], (-1, 2)).T
    clearances = np.full(levers.shape[:2], np.inf)
    np.minimum.at(clearances, (slice(None), owners), points[..., 2])  # type: ignore[arg-type]
    return Demands(
        now,
        pose,
        centre,
        (masses * bodies.velocities).sum(1) / creature.mass,
        (bodies.momenta + masses * np.cross(levers, bodies.velocities)).sum(1),
        bodies.spins[:, 0],
        (after.root_positions - before.root_positions) / (2 * span),
        speeds,
        (about_joints * pose.axes).sum(2) + stiffness * now.angles + damping * speeds,
        clearances,
    )


def lowest_points(creature: Creature, pose: Pose) -> tuple[Array, Array]:
    """Under each end of each collider: the bodies (points,), and the points (frames, points, 3)."""
    colliders = Colliders.of(creature)
    owners = np.tile(colliders.bodies, 2)
    points = placed(creature, pose, owners, np.vstack([colliders.starts, colliders.ends]))
    points[..., 2] -= np.tile(colliders.radii, 2)
    return owners, points


def _ground_forces(offsets: Array, touching: Array, force: Array, moment: Array) -> Array:
    """The smallest pushes at the touching points that give this force and, as nearly as they can, this moment."""
    wanted, readiness = np.hstack([force, moment])[..., None], touching[..., None] * READINESS
    for _ in range(6):
        pushes = (ground_sharing(offsets, readiness) @ wanted).reshape(offsets.shape)
        readiness = readiness * np.where(pushes[..., 2:] < 0, 0.1, 1)  # the ground cannot pull
    return np.asarray(pushes * (pushes[..., 2:] > 0))
