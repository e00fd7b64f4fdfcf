"""Errors of strength: torques that a motion needs and the muscles cannot give at that length and speed."""

import numpy as np

from ..body.creature import EARTH_GRAVITY, Creature
from ..mechanics.inverse_dynamics import READINESS, efforts, ground_sharing
from ..mechanics.joint_strength import JointStrength
from ..mechanics.posing import Array
from .contacts import Contacts
from .descent import Errors, softened, weighed
from .fitting import picking
from .track import ROOT_FREEDOMS, Movement

USABLE = 0.7  # of the muscles' force; the rest is kept for balance
STRAIN = 0.06  # of a joint's strength: an excess that counts as an error of one
_NUDGE = 1e-3


class Strain:
    def __init__(self, creature: Creature, contacts: Contacts) -> None:
        self._contacts, self._muscles = contacts, JointStrength.of(creature)
        self._springs = np.reshape([(axis.stiffness, axis.damping) for _, axis in creature.axes], (-1, 2)).T
        least = 1e-3 * creature.mass * EARTH_GRAVITY * creature.length_scale
        self._strengths = np.maximum(self._muscles.greatest + self._springs[0], least)

    def errors(self, now: Movement, strictness: float) -> Errors:
        torques, bounds = _Torques(now, self._contacts), self._bounds(now)
        excess = torques.values - np.clip(torques.values, *bounds)

        def slopes() -> list[Array]:
            # Nearly every muscle works one axis, so nudging all of them at once shows how each bound moves.
            changes = (self._bounds(now, *nudge) - bounds for nudge in ((_NUDGE, 0), (0, _NUDGE)))
            per_angle, per_speed = (np.where(excess > 0, high, low)[..., None] / _NUDGE for low, high in changes)
            own, per_step = picking(now, ROOT_FREEDOMS, excess.shape[1])[2:], per_speed / (2 * now.track.step)
            before, here, after = torques.slopes()
            return [before + per_step * own, here - per_angle * own, after - per_step * own]

        return softened(weighed(excess, (excess != 0) * strictness / (STRAIN * self._strengths), slopes), 10)

    def _bounds(self, now: Movement, further: float = 0.0, faster: float = 0.0) -> Array:
        """(2, frames - 2, joint angles): the least torque that each axis can give, and the most."""
        angles, speeds = now.angles[1:-1] + further, (now.angles[2:] - now.angles[:-2]) / (2 * now.track.step) + faster
        forwards, backwards = self._muscles.each_way(angles, speeds)
        passive = self._muscles.passive(angles) - self._springs[0] * angles - self._springs[1] * speeds
        return np.array([passive - USABLE * backwards, passive + USABLE * forwards])


class _Torques:
    """The joints' torques and their slopes, with the ground's push shared among the points that bear weight."""

    def __init__(self, now: Movement, contacts: Contacts) -> None:
        self._now, balls, length = now, contacts.balls, now.creature.length_scale
        bodies = efforts(now.creature, now.poses[:-2], now.poses[1:-1], now.poses[2:], now.track.step)
        self._forces = bodies.forces
        wrenches = np.concatenate([bodies.forces, bodies.moments + np.cross(bodies.centres, bodies.forces)], axis=2)
        needed = np.einsum("fwd,fwd->fd", now.twists[1:-1], wrenches.swapaxes(1, 2) @ now.carried)

        used = contacts.bearing.any(0)
        points, readiness = (
            balls.bottoms(now.creature, now.poses)[:, used],
            contacts.bearing[1:-1, used, None] * READINESS,
        )
        self._touches = now.shifts(balls.bodies[used], points)[1:-1]
        sharing = ground_sharing((points - now.root[:, None])[1:-1] / length, readiness) / np.repeat([1, length], 3)
        self._pushes = (sharing @ needed[:, :ROOT_FREEDOMS, None]).reshape(readiness.shape)
        on_joints = self._touches.reshape(len(needed), -1, needed.shape[1])[..., ROOT_FREEDOMS:]
        self._relief = on_joints.swapaxes(1, 2) @ sharing
        self.values = self._of_joints(needed[..., None])[..., 0]

    def slopes(self) -> list[Array]:
        now, bodies = self._now, np.arange(len(self._now.masses))
        shifts, spins = now.shifts(bodies, now.centres), now.spins(bodies)
        shape = len(shifts), -1, shifts.shape[-1]
        motions = np.concatenate([shifts, spins], axis=1).reshape(shape)
        momenta = np.concatenate([shifts * now.masses[:, None, None], now.inertias @ spins], axis=1).reshape(shape)
        onto = motions[1:-1].swapaxes(1, 2) / now.track.step**2
        before, here, after = onto @ momenta[:-2], -2 * onto @ momenta[1:-1], onto @ momenta[2:]

        # The same forces on longer or shorter levers.
        def turning(moves: Array, forces: Array) -> Array:
            return np.asarray(np.cross(moves, forces[..., None], axis=2).sum(1))

        levers = now.twists[1:-1, 3:].swapaxes(1, 2) @ (
            turning(shifts[1:-1], self._forces) - turning(self._touches, self._pushes)
        )
        inward = np.triu(now.carried[now.owners].T)  # [a, d]: the freedom `a` carries `d`
        inward[3:ROOT_FREEDOMS, 3:], inward[:, :3] = 1, 0
        here += levers * inward + (levers * inward).swapaxes(1, 2) * (1 - inward)
        return [self._of_joints(each) for each in (before, here, after)]

    def _of_joints(self, needed: Array) -> Array:
        return np.asarray(needed[:, ROOT_FREEDOMS:] - self._relief @ needed[:, :ROOT_FREEDOMS])
