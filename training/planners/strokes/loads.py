"""The forces of a stroke, with the creature's centre of mass held on its course and its trunk level. SI units.

Angles are (..., frames, joint angles), for frames that are evenly spread over a beat.
"""

from dataclasses import dataclass, replace

import numpy as np

from ....solver.body.creature import EARTH_GRAVITY
from ....solver.body.hulls import BLUNT_DRAG
from ....solver.mechanics.jacobian import ROOT_DOFS, Jacobian
from ....solver.mechanics.joint_strength import JointStrength
from ....solver.mechanics.posing import UP, Array, pose_creature
from .physique import Physique

RESERVE = 3.0  # times the greatest torque: a muscle that shortens fast has half its force, and steering takes more
SIDE_AXES = 0.4  # of what a joint's busiest axis needs, for its others
SLIPPING = 0.3  # of its speed: the flow from aside, or from below, that each joint should also hold against
MOST_GAIN = 200.0


@dataclass(frozen=True)
class Beating:
    body: Physique
    frequency: float

    def _rate(self, values: Array) -> Array:
        """Of (..., frames, bodies, 3)."""
        frames = values.shape[-3]
        return np.asarray((np.roll(values, -1, -3) - np.roll(values, 1, -3)) * frames * self.frequency / 2)

    def _forces(self, angles: Array, velocity: Array) -> tuple[Array, ...]:
        """The hulls' middles, the forces and moments on them at a unit of density, the centres, and their mean."""
        creature, hulls = self.body.creature, self.body.hulls
        pose, bodies = pose_creature(creature, angles), np.arange(len(creature.bodies))
        middles, centres = (
            pose.place(creature, bodies, each) for each in ([h.centre for h in hulls], creature.centres)
        )
        whole = (creature.masses @ centres / creature.mass)[..., None, :]  # heavy wings throw the trunk about
        axes, moving = pose.rotations @ np.array([each.axes for each in hulls]), self._rate(middles - whole) + velocity
        flow = np.einsum("...ij,...i->...j", axes, moving)
        speeds, pushed = np.linalg.norm(flow, axis=-1, keepdims=True), np.array([each.lift for each in hulls]) * flow
        suction = np.array([[1 - each.stall] for each in hulls]) * (pushed * flow).sum(-1, keepdims=True) * flow
        friction = np.array([[BLUNT_DRAG * each.area] for each in hulls]) * flow
        forces, carried = (
            np.einsum("...ij,...j->...i", axes, each)
            for each in (suction / speeds.clip(1e-12) - speeds * (pushed + friction), flow * self.body.added_masses)
        )
        return middles, forces - self._rate(carried), np.cross(carried, moving), centres, whole

    def means(self, angles: Array, velocity: Array) -> Array:
        """(..., 6), for a unit of density: the force, and the moment about the centre of mass."""
        middles, forces, moments, _, whole = self._forces(angles, velocity)
        moments = moments + np.cross(middles - whole, forces)
        return np.asarray(np.concatenate([forces, moments], axis=-1).sum(-2).mean(-2))

    def torques(self, angles: Array, velocity: Array, density: float, gravity: float) -> Array:
        """(frames, joint angles). `gravity` is in the Earth's, and zero for a body that is buoyed up."""
        creature, (middles, forces, moments, centres, whole) = self.body.creature, self._forces(angles, velocity)
        gaining = self._rate(self._rate(centres - whole)) + gravity * EARTH_GRAVITY * UP
        jacobian, bodies = Jacobian(creature, pose_creature(creature, angles)), np.arange(len(creature.bodies))
        torques = jacobian.torques(bodies, centres, creature.masses[:, None] * gaining)
        return np.asarray(
            (torques - density * jacobian.torques(bodies, middles, forces, moments)).sum(1)[:, ROOT_DOFS:]
        )


def slipping(speed: float) -> Array:
    """Velocities at which it should hold its stroke: straight ahead first."""
    return np.asarray(speed * np.array([(1, 0, 0), (1, SLIPPING, 0), (1, -SLIPPING, 0), (1, 0, -SLIPPING)]))


def strengthening(body: Physique, torques: Array) -> Array:
    """(muscles,): how many times stronger each must be. Twins get the same."""
    creature, joints = body.creature, JointStrength.of(body.creature)
    needed, owners = RESERVE * abs(torques).max(0), creature.axis_bodies
    needed = np.maximum(needed, SIDE_AXES * np.where(owners[:, None] == owners, needed, 0).max(1))
    gains = (needed / np.maximum(joints.greatest, 1e-30))[abs(joints.arms).argmax(1)].clip(1, MOST_GAIN)
    names = [muscle.name for muscle in creature.muscles]
    for pair in creature.mirror_muscles:
        twins = [names.index(each) for each in pair]
        gains[twins] = gains[twins].max()
    return np.asarray(gains)


def joint_strengths(body: Physique, gains: Array) -> Array:
    """(joint angles,), N m, with its muscles strengthened so."""
    joints = JointStrength.of(body.creature)
    return replace(joints, forces=joints.forces * gains).greatest
