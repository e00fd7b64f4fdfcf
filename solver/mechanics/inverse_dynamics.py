"""The forces that a given motion needs, on each body and from the ground. SI units and the world's axes."""

from dataclasses import dataclass

import numpy as np

from ..body.creature import EARTH_GRAVITY, Creature
from .clip_poses import body_centres, body_inertias
from .posing import Array, Pose
from .rotations import turns_between

# How much less readily a contact takes a sideways force than a vertical one.
READINESS = np.array([0.3, 0.3, 1.0])
_SLACK = np.diag([0.02, 0.02, 1e-4, 2e-3, 2e-3, 2e-2])  # leaves out what only an enormous push could give


@dataclass(frozen=True)
class Efforts:
    """Each is (frames, bodies, 3)."""

    centres: Array
    velocities: Array
    spins: Array
    momenta: Array  # angular, about the body's own centre
    forces: Array  # that must act on it, gravity aside
    moments: Array  # likewise, about its own centre


def efforts(creature: Creature, before: Pose, now: Pose, after: Pose, span: float) -> Efforts:
    """From poses that are `span` seconds apart."""
    early, centres, late = (body_centres(creature, each) for each in (before, now, after))
    coming, going = (turns_between(a.rotations, b.rotations) / span for a, b in ((before, now), (now, after)))
    spins, inertias = (coming + going) / 2, body_inertias(creature, now)
    momenta = np.einsum("fbij,fbj->fbi", inertias, spins)
    masses = np.array([body.mass for body in creature.bodies])[:, None]
    forces = masses * ((late - 2 * centres + early) / span**2 + (0, 0, EARTH_GRAVITY))
    moments = np.einsum("fbij,fbj->fbi", inertias, (going - coming) / span) + np.cross(spins, momenta)
    return Efforts(centres, (late - early) / (2 * span), spins, momenta, forces, moments)


def ground_sharing(offsets: Array, readiness: Array) -> Array:
    """(frames, 3 x points, 6): from a force and a moment to the smallest pushes at the points that give them.

    Both arguments are (frames, points, 3). Offsets are in leg lengths, from the point that the moment is about.
    """
    unit_forces = np.broadcast_to(np.eye(3), (*offsets.shape, 3))
    wrenches = np.concatenate([unit_forces, np.cross(offsets[:, :, None], unit_forces)], 3).reshape(len(offsets), -1, 6)
    weighted = wrenches * readiness.reshape(len(offsets), -1, 1)
    return np.asarray(weighted @ np.linalg.inv(wrenches.swapaxes(1, 2) @ weighted + _SLACK))
