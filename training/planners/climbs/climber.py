"""What a climb needs to know of a body, and how far its parts are from a wall."""

from dataclasses import dataclass

import numpy as np

from ....solver.body.creature import Creature
from ....solver.body.links import Colliders, merge_fixed
from ....solver.errors import ThewError
from ....solver.mechanics.posing import Array, Pose, pose_creature
from ....solver.motion.overlaps import nearest_on_axes
from ....solver.units import Units
from ..strides.build import Build

ROOM = 0.3  # between its front and the wall, as it stands before it
ARM_ROOM = 0.7  # of an arm's length, from its shoulder to the wall at least
ELBOW_ROOM = 0.07  # between an arm and the trunk or a leg, unless they are nearer in the stance
HANDS_APART = 1.15  # times as far as they hang
ON_SOLE = 0.02  # over a foot's lowest point, and behind its foremost


@dataclass(frozen=True)
class Gripper:
    body: int
    point: Array  # in the stance: the centre of the sphere that it holds on with
    radius: float
    leg: int  # or -1


@dataclass(frozen=True)
class Wall:
    """It faces the creature, which stands at the origin."""

    distance: float
    height: float

    def gaps(self, points: Array) -> tuple[Array, Array]:
        """From the wall or the floor, whichever is nearer; and the way out."""
        before, above = self.distance - points[..., 0], points[..., 2] - self.height
        corner = np.hypot(before, above)
        is_beyond = (before > 0) & (above > 0)
        gaps = np.where(is_beyond, corner, np.maximum(before, above))
        ways = np.where(is_beyond, (1j * above - before) / np.maximum(corner, 1e-9), np.where(before > above, -1, 1j))
        ways = np.where(points[..., 2] < gaps, 1j, ways)
        return np.minimum(gaps, points[..., 2]), np.stack([ways.real, 0 * gaps, ways.imag], -1)


def gripping_bodies(build: Build) -> list[int]:
    """The left and the right hind foot, and then the hands or the forefeet. Fewer if it lacks any."""
    bodies, hind = build.creature.bodies, np.flatnonzero(build.rows[0])
    front = [build.limbs[leg].bodies for leg in np.flatnonzero(build.fore)] or build.arms
    found = []
    for limbs in ([build.limbs[leg].bodies for leg in hind], front):
        ends = [body for limb in limbs for body in [each for each in limb if bodies[each].grip > 0][-1:]]
        ends = sorted((body for body in ends if bodies[body].colliders), key=lambda body: -bodies[body].centre[1])
        found += ends * (len(ends) == len(limbs) == 2)
    return found


def unfitness(build: Build) -> str:
    """A sentence, if no climb can be planned for it."""
    hind, has_arms = build.rows[0].sum() if build.limbs else 0, len(build.arms) == 2
    if hind != 2 or len(build.limbs) != (2 if has_arms and build.is_biped else 4):
        return "To climb on to a wall it needs two legs and two arms, or four legs under its body."
    if len(gripping_bodies(build)) < 4:
        return "To climb on to a wall it needs four grippers. Tick Gripper on its hands and feet."
    return ""


class Climber:
    def __init__(self, creature: Creature) -> None:
        from ....solver.runtime.probes import link_probes  # it loads Numba, and Blender loads this module

        self.creature, self.build, self.scale = creature, Build(creature), creature.length_scale
        if lack := unfitness(self.build):
            raise ThewError(lack)
        links, spheres = merge_fixed(creature), []
        for pivot, probes in zip(links.pivots, link_probes(creature, links), strict=True):
            for probe in (each for each in probes if self.build.role(each.body) != "tail"):
                shares = (0.25, 0.5, 0.75) if probe.is_shaft else (0.0,)
                spheres += [
                    (probe.body, *pivot + probe.start + (probe.end - probe.start) * s, probe.radius) for s in shares
                ]
        table = np.array(spheres)
        self.owners, self.centres, self.radii = (
            table[:, 0].astype(int),
            table[:, 1:4] / self.scale,
            table[:, 4] / self.scale,
        )
        self.grippers = [self._gripper(body) for body in gripping_bodies(self.build)]
        self.bodies = np.array([each.body for each in self.grippers])
        self.homes = np.array([each.point for each in self.grippers])
        self.sides = self.homes[:, 1] * [1 if each.leg >= 0 else HANDS_APART for each in self.grippers]
        self.grips = np.array([creature.bodies[body].grip for body in self.bodies]) / Units.of(creature).force
        front = self.build.arms if self.build.is_biped else [self.build.limbs[self.grippers[-1].leg].bodies]
        self.shoulder = creature.pivots[front[0][0]] / self.scale
        self.arm = float(np.linalg.norm((self.shoulder - self.homes[-1])[::2]))  # its length
        self.distance = float(
            max((self.centres[:, 0] + self.radii).max() + ROOM, self.shoulder[0] + ARM_ROOM * self.arm)
        )
        self._colliders = colliders = Colliders.of(creature)
        roles, is_shaft = (
            np.array([body.role for body in creature.bodies])[colliders.bodies],
            (colliders.starts != colliders.ends).any(1),
        )
        self._pairs = np.nonzero(np.outer(roles == "arm", (roles == "trunk") | ((roles == "leg") & is_shaft)))
        self._least_gaps = np.minimum(self._gaps(pose_creature(creature)), ELBOW_ROOM)

    def places(self, pose: Pose) -> Array:
        """(..., grippers, 3)"""
        return pose.place(self.creature, self.bodies, self.homes * self.scale) / self.scale

    def spheres(self, pose: Pose) -> Array:
        return pose.place(self.creature, self.owners, self.centres * self.scale) / self.scale

    def crowding(self, pose: Pose) -> Array:
        """(..., pairs): how far each part of an arm is too near the trunk or a leg."""
        return np.asarray(np.maximum(self._least_gaps - self._gaps(pose), 0))

    def _gaps(self, pose: Pose) -> Array:
        colliders, (own, other) = self._colliders, self._pairs
        here, there = nearest_on_axes(self.creature, colliders, np.array(self._pairs), pose)
        gaps = np.linalg.norm(here - there, axis=-1) - colliders.radii[own] - colliders.radii[other]
        return np.asarray(gaps / self.scale)

    def _gripper(self, body: int) -> Gripper:
        """A foot holds on with its ball, and a hand with its fingers."""
        centres, radii = self.centres[self.owners == body], self.radii[self.owners == body]
        leg = next((index for index, limb in enumerate(self.build.limbs) if body in limb.bodies), -1)
        if leg < 0:
            far = np.argmax(np.linalg.norm(centres - self.creature.pivots[body] / self.scale, axis=1) + radii)
            return Gripper(body, centres[far], float(radii[far]), leg)
        sole = centres[:, 2] - radii < (centres[:, 2] - radii).min() + ON_SOLE / 4
        ball = sole & (centres[:, 0] > centres[sole, 0].max() - ON_SOLE)
        return Gripper(body, centres[ball].mean(0), float(radii[ball].mean()), leg)
