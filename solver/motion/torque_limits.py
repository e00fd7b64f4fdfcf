"""Torque residuals: torques that a motion needs and the muscles cannot give at that length and speed."""

import numpy as np

from ..body.creature import EARTH_GRAVITY, Creature
from ..mechanics.inverse_dynamics import CONTACT_WEIGHTS, ground_sharing, inverse_dynamics, spring_torques
from ..mechanics.jacobian import ROOT_DOFS
from ..mechanics.joint_strength import JointStrength
from ..mechanics.posing import Array
from .contacts import Contacts
from .least_squares import Residuals, robust, weighted
from .linearisation import Linearisation

USABLE = 0.7  # of the muscles' force; the rest is kept for balance
STRAIN = 0.06  # of a joint's strength: an excess that gives a residual of one
_NUDGE = 1e-3


class TorqueLimits:
    def __init__(self, creature: Creature, contacts: Contacts, efforts: Array | float = 0.0) -> None:
        self._contacts, self._muscles, self._efforts = contacts, JointStrength.of(creature), efforts
        least = 1e-3 * creature.mass * EARTH_GRAVITY * creature.length_scale
        self._strengths = np.maximum(self._muscles.greatest + [axis.stiffness for _, axis in creature.axes], least)

    def residuals(self, now: Linearisation, strictness: float) -> Residuals:
        torques, bounds = _Torques(now, self._contacts), self._bounds(now)
        excess = torques.values - np.clip(torques.values, *bounds)
        strain = (excess != 0) * strictness / STRAIN

        def jacobians() -> list[Array]:
            # Nearly every muscle works one axis, so nudging all of them at once shows how each bound moves.
            changes = (self._bounds(now, *nudge) - bounds for nudge in ((_NUDGE, 0), (0, _NUDGE)))
            per_angle, per_speed = (
                (np.where(excess > 0, high, low) * strain / _NUDGE)[..., None] for low, high in changes
            )
            own, per_step = now.selection()[2:], per_speed / (2 * now.step)
            before, here, after = (each * (strain + self._efforts)[..., None] for each in torques.jacobians())
            return [before + per_step * own, here - per_angle * own, after - per_step * own]

        return robust(weighted(excess * strain + torques.values * self._efforts, 1 / self._strengths, jacobians), 10)

    def _bounds(self, now: Linearisation, further: float = 0.0, faster: float = 0.0) -> Array:
        """(2, frames - 2, joint angles): the least torque that each axis can give, and the most."""
        angles, speeds = now.angles[1:-1] + further, (now.angles[2:] - now.angles[:-2]) / (2 * now.step) + faster
        forwards, backwards = self._muscles.each_way(angles, speeds)
        passive = self._muscles.passive(angles) + spring_torques(now.creature, angles, speeds)
        return np.array([passive - USABLE * backwards, passive + USABLE * forwards])


class _Torques:
    """The joints' torques and their jacobians, with the ground's push shared among the points that bear weight."""

    def __init__(self, now: Linearisation, contacts: Contacts) -> None:
        self._now, spheres, length = now, contacts.spheres, now.creature.length_scale
        bodies = inverse_dynamics(now.creature, now.poses[:-2], now.poses[1:-1], now.poses[2:], now.step)
        self._forces, needed, used = bodies.forces, bodies.torques, contacts.loaded.any(0)
        points = spheres.bottoms(now.creature, now.poses)[:, used]
        weights = contacts.loaded[1:-1, used, None] * CONTACT_WEIGHTS
        self._touches = now.linear(spheres.bodies[used], points)[1:-1]
        sharing = ground_sharing((points - now.root[:, None])[1:-1] / length, weights) / np.repeat([1, length], 3)
        self._pushes = (sharing @ needed[:, :ROOT_DOFS, None]).reshape(weights.shape)
        on_joints = self._touches.reshape(len(needed), -1, needed.shape[1])[..., ROOT_DOFS:]
        self._relief = on_joints.swapaxes(1, 2) @ sharing
        self.values = self._of_joints(needed[..., None])[..., 0]

    def jacobians(self) -> list[Array]:
        now, bodies = self._now, self._now.bodies
        shifts, spins = now.linear(bodies, now.centres), now.angular(bodies)
        shape = len(shifts), -1, shifts.shape[-1]
        motions = np.concatenate([shifts, spins], axis=1).reshape(shape)
        momenta = np.concatenate([shifts * now.creature.masses[:, None, None], now.inertias @ spins], axis=1).reshape(
            shape
        )
        onto = motions[1:-1].swapaxes(1, 2) / now.step**2
        before, here, after = onto @ momenta[:-2], -2 * onto @ momenta[1:-1], onto @ momenta[2:]

        # The same forces on longer or shorter levers.
        def turning(moves: Array, forces: Array) -> Array:
            return np.asarray(np.cross(moves, forces[..., None], axis=2).sum(1))

        levers = now.twists[1:-1, 3:].swapaxes(1, 2) @ (
            turning(shifts[1:-1], self._forces) - turning(self._touches, self._pushes)
        )
        inward = np.triu(now.carried[now.owners].T)  # [a, d]: the degree of freedom `a` carries `d`
        inward[3:ROOT_DOFS, 3:], inward[:, :3] = 1, 0
        here += levers * inward + (levers * inward).swapaxes(1, 2) * (1 - inward)
        return [self._of_joints(each) for each in (before, here, after)]

    def _of_joints(self, needed: Array) -> Array:
        return np.asarray(needed[:, ROOT_DOFS:] - self._relief @ needed[:, :ROOT_DOFS])
