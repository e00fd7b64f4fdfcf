"""What a motion demands of a body: its velocities and momentum, and by inverse dynamics its joint torques."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from ...solver.body.creature import Creature
from ...solver.body.links import Colliders
from ...solver.mechanics.inverse_dynamics import CONTACT_WEIGHTS, ground_sharing, inverse_dynamics, spring_torques
from ...solver.mechanics.jacobian import ROOT_DOFS, Jacobian
from ...solver.mechanics.posing import Array, Pose
from ...solver.motion.motion import Motion
from .planned_motion import PlannedMotion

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
    pose, bodies = poses[1], inverse_dynamics(creature, poses[0], poses[1], poses[2], span)
    centre, length = np.average(bodies.centres, 1, creature.masses), creature.length_scale
    momenta = bodies.momenta + creature.masses[:, None] * np.cross(bodies.centres - centre[:, None], bodies.velocities)

    owners, points = lowest_points(creature, pose)
    touching = points[..., 2] < TOUCHING * length
    for leg, planted in zip(creature.legs, now.planted.T, strict=True):
        touching[:, np.isin(owners, [creature.body_index[name] for name in leg.bodies])] &= planted[:, None]
    force = bodies.torques[:, :3]
    moment = bodies.torques[:, 3:ROOT_DOFS] + np.cross(now.root_positions - centre, force)
    pushes = _ground_forces((points - centre[:, None]) / length, touching, force, moment / length)
    held = now.held(pose, bodies.torques) if isinstance(now, PlannedMotion) else None
    torques = bodies.torques - (
        Jacobian(creature, pose).torques(owners, points, pushes).sum(1) if held is None else held
    )
    speeds = (after.angles - before.angles) / (2 * span)
    clearances = np.full(bodies.centres.shape[:2], np.inf)
    np.minimum.at(clearances, (slice(None), owners), points[..., 2])  # type: ignore[arg-type]
    return Demands(
        now,
        pose,
        centre,
        np.average(bodies.velocities, 1, creature.masses),
        momenta.sum(1),
        bodies.spins[:, 0],
        (after.root_positions - before.root_positions) / (2 * span),
        speeds,
        torques[:, ROOT_DOFS:] - spring_torques(creature, now.angles, speeds),
        clearances,
    )


def lowest_points(creature: Creature, pose: Pose) -> tuple[Array, Array]:
    """Under each end of each collider: the bodies (points,), and the points (frames, points, 3)."""
    colliders = Colliders.of(creature)
    owners = np.tile(colliders.bodies, 2)
    points = pose.place(creature, owners, np.vstack([colliders.starts, colliders.ends]))
    points[..., 2] -= np.tile(colliders.radii, 2)
    return owners, points


def _ground_forces(offsets: Array, touching: Array, force: Array, moment: Array) -> Array:
    """The smallest pushes at the touching points that give this force and, as nearly as they can, this moment."""
    wanted, weights = np.hstack([force, moment])[..., None], touching[..., None] * CONTACT_WEIGHTS
    for _ in range(6):
        pushes = (ground_sharing(offsets, weights) @ wanted).reshape(offsets.shape)
        weights = weights * np.where(pushes[..., 2:] < 0, 0.1, 1)  # the ground cannot pull
    return np.asarray(pushes * (pushes[..., 2:] > 0))
