"""Inverse dynamics: the forces, torques and ground pushes that a motion needs. SI units and the world's axes."""

from dataclasses import dataclass

import numpy as np

from ..body.creature import EARTH_GRAVITY, Creature
from .clip_poses import body_centres, body_inertias
from .jacobian import ROOT_DOFS, Jacobian
from .posing import Array, Pose, inertia_matrix, pose_creature
from .rotations import turns_between

# The weights with which a contact takes a share of a sideways force, and of a vertical one.
CONTACT_WEIGHTS = np.array([0.3, 0.3, 1.0])
_SLACK = np.diag([0.02, 0.02, 1e-4, 2e-3, 2e-3, 2e-2])  # leaves out what only an enormous push could give


@dataclass(frozen=True)
class Dynamics:
    """Each but the last is (frames, bodies, 3)."""

    centres: Array
    velocities: Array
    spins: Array
    momenta: Array  # angular, about the body's own centre
    forces: Array  # that must act on it, gravity aside
    torques: Array  # (frames, dofs), as `Jacobian` orders them: what the root and the joints need with no ground


def inverse_dynamics(creature: Creature, before: Pose, now: Pose, after: Pose, span: float) -> Dynamics:
    """By finite differences, from poses that are `span` seconds apart."""
    early, centres, late = (body_centres(creature, each) for each in (before, now, after))
    coming, going = (turns_between(a.rotations, b.rotations) / span for a, b in ((before, now), (now, after)))
    spins, inertias = (coming + going) / 2, body_inertias(creature, now)
    momenta = np.einsum("...ij,...j->...i", inertias, spins)
    forces = creature.masses[:, None] * ((late - 2 * centres + early) / span**2 + (0, 0, EARTH_GRAVITY))
    moments = np.einsum("...ij,...j->...i", inertias, (going - coming) / span) + np.cross(spins, momenta)
    torques = Jacobian(creature, now).torques(range(len(creature.bodies)), centres, forces, moments).sum(-2)
    return Dynamics(centres, (late - early) / (2 * span), spins, momenta, forces, torques)


def axis_inertias(creature: Creature) -> tuple[Array, Array]:
    """Both (joint angles, bodies), in the stance: each body's inertia about each axis, and its centre's distance.

    Both are zero for a body that the axis does not turn.
    """
    jacobian, bodies = Jacobian(creature, pose_creature(creature)), range(len(creature.bodies))
    levers = np.linalg.norm(jacobian.linear(bodies, creature.centres), axis=1).T[ROOT_DOFS:]
    spins = jacobian.angular(bodies)[..., ROOT_DOFS:]
    own = (spins * ([inertia_matrix(body) for body in creature.bodies] @ spins)).sum(1).T
    return creature.masses * levers**2 + own, levers


def spring_torques(creature: Creature, angles: Array, speeds: Array) -> Array:
    """Of the joints' own springs and dampers."""
    stiffness, damping = np.reshape([(axis.stiffness, axis.damping) for _, axis in creature.axes], (-1, 2)).T
    return np.asarray(-stiffness * angles - damping * speeds)


def ground_sharing(offsets: Array, weights: Array) -> Array:
    """(frames, 3 x points, 6): from a force and a moment to the smallest pushes at the points that give them.

    Both arguments are (frames, points, 3). Offsets are in leg lengths, from the point that the moment is about.
    """
    unit_forces = np.broadcast_to(np.eye(3), (*offsets.shape, 3))
    wrenches = np.concatenate([unit_forces, np.cross(offsets[:, :, None], unit_forces)], 3).reshape(len(offsets), -1, 6)
    weighted = wrenches * weights.reshape(len(offsets), -1, 1)
    return np.asarray(weighted @ np.linalg.inv(wrenches.swapaxes(1, 2) @ weighted + _SLACK))
