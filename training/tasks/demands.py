"""What a motion demands of a body: its velocities and momentum, and by inverse dynamics its joint torques."""

from dataclasses import dataclass

import numpy as np

from ...solver import rotations
from ...solver.clip_poses import placed
from ...solver.creature import EARTH_GRAVITY, Creature
from ...solver.links import Colliders
from ...solver.posing import Array, Pose, ancestry, inertia_matrix, pose_frames
from .reference import Reference

SPAN = 1 / 8  # time units either side, over which rates are taken; it also smooths what was keyed roughly
TOUCHING = 0.03  # leg lengths
SHEAR_SHARE = 0.3  # how much less readily a contact takes a sideways force than a vertical one


@dataclass(frozen=True)
class Demands:
    """SI units and the world's axes. The first dimension is time."""

    frames: Reference
    pose: Pose
    centre: Array  # of mass
    velocity: Array  # of the centre of mass
    momentum: Array  # angular, about it
    root_spin: Array
    root_velocity: Array
    speeds: Array  # of the joint angles
    torques: Array  # that muscles must give
    clearances: Array  # (frames, bodies): over the ground; infinite for a body with no collider


def demands(creature: Creature, reference: Reference, times: Array) -> Demands:
    span = SPAN * creature.time_scale
    before, now, after = frames = [reference.at(times + shift) for shift in (-span, 0, span)]
    poses = [pose_frames(creature, each.root_positions, each.root_rotations, each.angles) for each in frames]
    bodies, masses = range(len(creature.bodies)), np.array([body.mass for body in creature.bodies])[:, None]
    early, centres, late = (placed(creature, each, bodies, [b.centre for b in creature.bodies]) for each in poses)
    pose, velocities = poses[1], (late - early) / (2 * span)
    spins = [_turn(a.rotations, b.rotations) / span for a, b in (poses[:2], poses[1:])]
    spin = (spins[0] + spins[1]) / 2
    inertias = pose.rotations @ np.array([inertia_matrix(b) for b in creature.bodies]) @ pose.rotations.swapaxes(-1, -2)
    own_momenta = np.einsum("fbij,fbj->fbi", inertias, spin)
    forces = masses * ((late - 2 * centres + early) / span**2 + (0, 0, EARTH_GRAVITY))
    centre = (masses * centres).sum(1) / creature.mass
    levers = centres - centre[:, None]
    moments = np.einsum("fbij,fbj->fbi", inertias, (spins[1] - spins[0]) / span) + np.cross(spin, own_momenta)
    moments += np.cross(levers, forces)

    owners, points = lowest_points(creature, pose)
    touching = points[..., 2] < TOUCHING * creature.length_scale
    for leg, planted in zip(creature.legs, now.planted.T, strict=True):
        touching[:, np.isin(owners, [creature.body_index[name] for name in leg.bodies])] &= planted[:, None]
    offsets = points - centre[:, None]
    pushes = _ground_forces(
        offsets / creature.length_scale, touching, forces.sum(1), moments.sum(1) / creature.length_scale
    )
    np.subtract.at(forces, (slice(None), owners), pushes)
    np.subtract.at(moments, (slice(None), owners), np.cross(offsets, pushes))

    jointed = np.array([body for body, _ in creature.axes], int)
    carried = ancestry(creature).T[jointed].astype(float)
    about_joints = carried @ moments - np.cross(pose.positions[:, jointed] - centre[:, None], carried @ forces)
    speeds = (after.angles - before.angles) / (2 * span)
    stiffness, damping = np.reshape([(axis.stiffness, axis.damping) for _, axis in creature.axes], (-1, 2)).T
    clearances = np.full(centres.shape[:2], np.inf)
    np.minimum.at(clearances, (slice(None), owners), points[..., 2])
    return Demands(
        now,
        pose,
        centre,
        (masses * velocities).sum(1) / creature.mass,
        (own_momenta + masses * np.cross(levers, velocities)).sum(1),
        spin[:, 0],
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


def _turn(first: Array, second: Array) -> Array:
    return rotations.to_vector(rotations.from_matrix(second @ first.swapaxes(-1, -2)))


def _ground_forces(offsets: Array, touching: Array, force: Array, moment: Array) -> Array:
    """The smallest pushes at the touching points that give this force and, as nearly as they can, this moment."""
    frames, points = touching.shape
    unit_forces = np.broadcast_to(np.eye(3), (frames, points, 3, 3))
    wrenches = np.concatenate([unit_forces, np.cross(offsets[:, :, None], unit_forces)], 3).reshape(frames, -1, 6)
    wanted, slack = np.hstack([force, moment])[..., None], np.diag([0.02, 0.02, 1e-4, 2e-3, 2e-3, 2e-2])
    readiness = touching[..., None] * np.array([SHEAR_SHARE, SHEAR_SHARE, 1])
    for _ in range(6):
        weighted = wrenches * readiness.reshape(frames, -1, 1)
        pushes = (weighted @ np.linalg.solve(wrenches.swapaxes(1, 2) @ weighted + slack, wanted)).reshape(frames, -1, 3)
        readiness = readiness * np.where(pushes[..., 2:] < 0, 0.1, 1)  # the ground cannot pull
    return np.asarray(pushes * (pushes[..., 2:] > 0))
