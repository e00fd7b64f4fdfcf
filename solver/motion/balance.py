"""Errors of physics: the ground must be able to give the push that a motion implies.

The push is whatever changes the whole body's momentum against gravity. In the air there is none, so the centre of
mass follows a parabola and the spin keeps its momentum. On the ground it comes from between the feet, and friction
must hold it. Forces are in body weights, and moments in body weights times leg lengths.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..body.creature import EARTH_GRAVITY
from ..mechanics.posing import Array
from .contacts import Contacts
from .descent import Errors, weighed
from .sketch import UP
from .track import Movement

FRICTION = 0.7
LIGHTEST_PUSH, HARDEST_PUSH = 0.25, 3.0
# Errors that count as one.
FORCE_IN_AIR, MOMENT_IN_AIR = 0.01, 0.004
SLIDING, TIPPING, POUNDING, EFFORT = 0.02, 0.006, 0.1, 0.4

_BEARINGS = np.linspace(0, 2 * np.pi, 12, endpoint=False)
_OUTWARDS = np.c_[np.cos(_BEARINGS), np.sin(_BEARINGS), np.zeros(len(_BEARINGS))]
_TIPPING_AXES = np.cross(_OUTWARDS, UP)
_FRICTION_CONE = _OUTWARDS - FRICTION * UP


class Push:
    """For each played frame but the first and the last: the force, and the moment about the centre of mass."""

    def __init__(self, now: Movement) -> None:
        self._now, creature, step = now, now.creature, now.track.step
        self._per_force = 1 / (step**2 * EARTH_GRAVITY)
        self._per_moment = self._per_force / (creature.mass * creature.length_scale)
        self._arms = now.centres - now.centre[:, None]
        self._inertias = (now.inertias[1:] + now.inertias[:-1]) / 2
        orbits = now.masses @ np.cross(self._arms[:-1], self._arms[1:])
        spins = np.einsum("fbij,fbj->fi", self._inertias, now.body_spins) * step
        self.force = np.diff(now.centre, 2, axis=0) * self._per_force + UP
        self.moment = np.diff(orbits + spins, axis=0) * self._per_moment

    @cached_property
    def _shifts(self) -> Array:
        return self._now.shifts(np.arange(len(self._now.masses)), self._now.centres)

    @cached_property
    def centre_slopes(self) -> Array:
        return np.asarray(np.einsum("b,fbid->fid", self._now.masses / self._now.masses.sum(), self._shifts))

    @cached_property
    def force_slopes(self) -> list[Array]:
        slopes = self.centre_slopes * self._per_force
        return [slopes[:-2], -2 * slopes[1:-1], slopes[2:]]

    @cached_property
    def moment_slopes(self) -> list[Array]:
        now = self._now
        levers = _crossing(self._arms * now.masses[:, None])
        spins, tensors = now.spins(np.arange(len(now.masses))), self._inertias
        # A body that spins also carries its inertia round as it turns.
        turns = now.body_spins * now.track.step
        carrying = (tensors @ _crossing(turns) - _crossing(np.einsum("fbij,fbj->fbi", tensors, turns))) / 2
        tilting = tensors @ _crossing(turns) / 2
        earlier = (-levers[1:] @ self._shifts[:-1] + (carrying - tensors - tilting) @ spins[:-1]).sum(1)
        later = (levers[:-1] @ self._shifts[1:] + (carrying + tensors - tilting) @ spins[1:]).sum(1)
        return [each * self._per_moment for each in (-earlier[:-1], earlier[1:] - later[:-1], later[1:])]


def imbalance(now: Movement, contacts: Contacts, strictness: float) -> Iterator[Errors]:
    push, balls, length = Push(now), contacts.balls, now.creature.length_scale
    bearing = contacts.bearing[1:-1]
    flying = ~bearing.any(1, keepdims=True)
    yield weighed(
        push.force - UP * ~flying, np.where(flying, strictness / FORCE_IN_AIR, 1 / EFFORT), lambda: push.force_slopes
    )
    yield weighed(push.moment, np.where(flying, strictness / MOMENT_IN_AIR, 3 / EFFORT), lambda: push.moment_slopes)

    faces = np.vstack([_FRICTION_CONE, UP, -UP])
    excess = push.force @ faces.T - np.r_[np.zeros(len(_BEARINGS)), HARDEST_PUSH, -LIGHTEST_PUSH]
    weights = (~flying & (excess > 0)) * strictness / np.r_[np.full(len(_BEARINGS), SLIDING), POUNDING, POUNDING]
    yield weighed(excess, weights, lambda: [faces @ slopes for slopes in push.force_slopes])

    # In each direction, the moment that would tip it over the outermost point that bears weight.
    bottoms = balls.bottoms(now.creature, now.poses)
    outermost = np.where(contacts.bearing[..., None], bottoms @ _OUTWARDS.T, -np.inf).argmax(1)
    edges = np.take_along_axis(bottoms, outermost[..., None], 1)
    levers = (now.centre[:, None] - edges)[1:-1] / length
    per_force = np.cross(_TIPPING_AXES, levers)
    tipping = push.moment @ _TIPPING_AXES.T + np.einsum("fki,fi->fk", per_force, push.force)

    def slopes() -> list[Array]:
        found = [_TIPPING_AXES @ m + per_force @ f for m, f in zip(push.moment_slopes, push.force_slopes, strict=True)]
        apart = (push.centre_slopes[:, None] - now.shifts(balls.bodies[outermost], edges))[1:-1] / length
        found[1] += np.einsum("fki,fkid->fkd", np.cross(push.force[:, None], _TIPPING_AXES), apart)
        return found

    yield weighed(tipping, (~flying & (tipping > 0)) * strictness / TIPPING, slopes)


def _crossing(vectors: Array) -> Array:
    """The matrices that take the cross product with these vectors on the left."""
    return np.asarray(np.cross(np.eye(3), vectors[..., None, :]))
