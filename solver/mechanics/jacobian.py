"""How a posed creature's bodies move for a small change of each degree of freedom, in the world's axes.

The degrees of freedom are the root's shift (3), its turn about the world's axes (3), and the joint angles.
Any leading dimensions of the pose, such as frames, lead every array here.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..body.creature import Creature
from .posing import Array, Pose, ancestry

ROOT_DOFS = 6


class Jacobian:
    def __init__(self, creature: Creature, pose: Pose) -> None:
        self.owners = np.r_[np.zeros(ROOT_DOFS, int), creature.axis_bodies]  # the body that each one moves first
        self.carried = ancestry(creature)[:, self.owners].astype(float)  # (bodies, dofs): 1 where it moves the body
        world = np.broadcast_to(np.eye(3), (*pose.axes.shape[:-2], 3, 3))
        spins = np.concatenate([0 * world, world, pose.axes], axis=-2)
        slides = np.cross(pose.positions[..., self.owners, :], spins)
        slides[..., :3, :] = world
        # (6, dofs): for each, the velocity of the point at the origin, and the spin
        self.twists = np.concatenate([slides, spins], axis=-1).swapaxes(-1, -2)

    def linear(self, bodies: ArrayLike, points: Array) -> Array:
        """(points, 3, dofs), for posed points that are each on one of `bodies`."""
        x, y, z = np.moveaxis(self.twists[..., None, 3:, :], -2, 0)
        px, py, pz = np.moveaxis(points[..., None], -2, 0)
        swings = np.stack([y * pz - z * py, z * px - x * pz, x * py - y * px], axis=-2)
        return np.asarray((self.twists[..., None, :3, :] + swings) * self.carried[np.asarray(bodies)][..., None, :])

    def angular(self, bodies: ArrayLike) -> Array:
        """(bodies, 3, dofs)"""
        return np.asarray(self.twists[..., None, 3:, :] * self.carried[np.asarray(bodies)][..., None, :])

    def mean(self, points: Array, weights: Array) -> Array:
        """(3, dofs), for the weighted mean of a posed point on each body, such as the centre of mass."""
        shares = self.carried * (weights / weights.sum())[:, None]
        swings = np.cross(self.twists[..., 3:, :], points.swapaxes(-1, -2) @ shares, axis=-2)
        return np.asarray(self.twists[..., :3, :] * shares.sum(0) + swings)

    def torques(self, bodies: ArrayLike, points: Array, forces: Array, moments: Array | float = 0.0) -> Array:
        """(points, dofs): the transpose, applied to a force and a moment at each of the posed points."""
        wrenches = np.concatenate([forces, moments + np.cross(points, forces)], axis=-1)
        return np.asarray(wrenches @ self.twists * self.carried[np.asarray(bodies)])
