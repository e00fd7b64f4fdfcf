"""Balance residuals: the ground must be able to give the push that a motion implies.

The push is whatever changes the whole body's momentum against gravity. In the air there is none, so the centre of
mass follows a parabola and the spin keeps its momentum. On the ground it comes from between the feet, and friction
must hold it. Forces are in body weights, and moments in body weights times leg lengths.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..body.creature import EARTH_GRAVITY
from ..mechanics.posing import UP, Array
from ..mechanics.rotations import turns_between
from .contacts import Contacts
from .least_squares import Residuals, weighted
from .linearisation import Linearisation

FRICTION = 0.7
LIGHTEST_PUSH, HARDEST_PUSH = 0.25, 3.0
# What gives a residual of one.
FORCE_IN_AIR, MOMENT_IN_AIR = 0.01, 0.004
SLIDING, TIPPING, POUNDING, EFFORT = 0.02, 0.006, 0.1, 0.4

_AZIMUTHS = np.linspace(0, 2 * np.pi, 12, endpoint=False)
_OUTWARDS = np.c_[np.cos(_AZIMUTHS), np.sin(_AZIMUTHS), np.zeros(len(_AZIMUTHS))]
_TIPPING_AXES = np.cross(_OUTWARDS, UP)
_FRICTION_CONE = _OUTWARDS - FRICTION * UP


class GroundWrench:
    """For each played frame but the first and the last: the force, and the moment about the centre of mass."""

    def __init__(self, now: Linearisation) -> None:
        self._now, creature, step = now, now.creature, now.step
        self._per_force = 1 / (step**2 * EARTH_GRAVITY)
        self._per_moment = self._per_force / (creature.mass * creature.length_scale)
        self._arms = now.centres - now.centre[:, None]
        self._inertias = (now.inertias[1:] + now.inertias[:-1]) / 2
        orbits = now.creature.masses @ np.cross(self._arms[:-1], self._arms[1:])
        self._turns = turns_between(now.poses.rotations[:-1], now.poses.rotations[1:])
        spins = np.einsum("fbij,fbj->fi", self._inertias, self._turns)
        self.force = np.diff(now.centre, 2, axis=0) * self._per_force + UP
        self.moment = np.diff(orbits + spins, axis=0) * self._per_moment

    @cached_property
    def centre_jacobians(self) -> Array:
        return self._now.mean(self._now.centres, self._now.creature.masses)

    @cached_property
    def force_jacobians(self) -> list[Array]:
        rows = self.centre_jacobians * self._per_force
        return [rows[:-2], -2 * rows[1:-1], rows[2:]]

    @cached_property
    def moment_jacobians(self) -> list[Array]:
        now = self._now
        shifts, levers = now.linear(now.bodies, now.centres), _cross_matrices(self._arms * now.creature.masses[:, None])
        spins, tensors, turns = now.angular(now.bodies), self._inertias, self._turns
        # A body that spins also carries its inertia round as it turns.
        carrying = (tensors @ _cross_matrices(turns) - _cross_matrices(np.einsum("fbij,fbj->fbi", tensors, turns))) / 2
        tilting = tensors @ _cross_matrices(turns) / 2
        earlier = (-levers[1:] @ shifts[:-1] + (carrying - tensors - tilting) @ spins[:-1]).sum(1)
        later = (levers[:-1] @ shifts[1:] + (carrying + tensors - tilting) @ spins[1:]).sum(1)
        return [each * self._per_moment for each in (-earlier[:-1], earlier[1:] - later[:-1], later[1:])]


def imbalance(now: Linearisation, contacts: Contacts, strictness: float) -> Iterator[Residuals]:
    push, spheres, length = GroundWrench(now), contacts.spheres, now.creature.length_scale
    loaded = contacts.loaded[1:-1]
    flying = ~loaded.any(1, keepdims=True)
    yield weighted(
        push.force - UP * ~flying, np.where(flying, strictness / FORCE_IN_AIR, 1 / EFFORT), lambda: push.force_jacobians
    )
    yield weighted(push.moment, np.where(flying, strictness / MOMENT_IN_AIR, 3 / EFFORT), lambda: push.moment_jacobians)

    faces = np.vstack([_FRICTION_CONE, UP, -UP])
    excess = push.force @ faces.T - np.r_[np.zeros(len(_AZIMUTHS)), HARDEST_PUSH, -LIGHTEST_PUSH]
    weights = (~flying & (excess > 0)) * strictness / np.r_[np.full(len(_AZIMUTHS), SLIDING), POUNDING, POUNDING]
    yield weighted(excess, weights, lambda: [faces @ jacobians for jacobians in push.force_jacobians])

    # In each direction, the moment that would tip it over the outermost point that bears weight.
    bottoms = spheres.bottoms(now.creature, now.poses)
    outermost = np.where(contacts.loaded[..., None], bottoms @ _OUTWARDS.T, -np.inf).argmax(1)
    edges = np.take_along_axis(bottoms, outermost[..., None], 1)
    levers = (now.centre[:, None] - edges)[1:-1] / length
    per_force = np.cross(_TIPPING_AXES, levers)
    tipping = push.moment @ _TIPPING_AXES.T + np.einsum("fki,fi->fk", per_force, push.force)

    def jacobians() -> list[Array]:
        found = [
            _TIPPING_AXES @ m + per_force @ f for m, f in zip(push.moment_jacobians, push.force_jacobians, strict=True)
        ]
        apart = (push.centre_jacobians[:, None] - now.linear(spheres.bodies[outermost], edges))[1:-1] / length
        found[1] += np.einsum("fki,fkid->fkd", np.cross(push.force[:, None], _TIPPING_AXES), apart)
        return found

    yield weighted(tipping, (~flying & (tipping > 0)) * strictness / TIPPING, jacobians)


def _cross_matrices(vectors: Array) -> Array:
    """The matrices that take the cross product with these vectors on the left."""
    return np.asarray(np.cross(np.eye(3), vectors[..., None, :]))
