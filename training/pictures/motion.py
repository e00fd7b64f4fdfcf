"""What the pictures read from a take: where its shapes are, and what its feet do."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...solver.body.creature import EARTH_GRAVITY, Body, Collider
from ...solver.ground import HeightField, Plane
from ...solver.mechanics.clip_poses import centres_of_mass
from ...solver.mechanics.muscle_paths import muscle_segments
from ...solver.mechanics.posing import Array
from ...solver.mechanics.statics import centre_of_mass
from ...solver.motion.ghost import ghost_poses
from ...solver.take import Take

LOADED = 0.01  # of the creature's weight: a body that is pushed this hard is on the ground
STEEP = np.radians(12)


@dataclass(frozen=True)
class Footfalls:
    name: str
    side: int  # 1 for left, -1 for right, 0 for neither
    down: Array  # (frames,), boolean
    points: Array  # (frames, 3): the lowest point of the foot
    slip: Array  # (frames,): how fast that point of the sole moves along the ground, m/s


class TakeView:
    def __init__(self, take: Take) -> None:
        self.take, creature = take, take.creature
        self.loads = take.contacts / (creature.mass * EARTH_GRAVITY)  # (frames, bodies)

        capsules = [(i, shape) for i, body in enumerate(creature.bodies) for shape in _shapes(body, creature.height)]
        self.capsule_bodies = np.array([index for index, _ in capsules])
        self.radii = np.array([collider.radius for _, collider in capsules])
        self._capsule_ends = np.array([(collider.start, collider.end) for _, collider in capsules])

        self.strand_muscles, self.strand_bodies, self._strand_ends = muscle_segments(creature)

        self.sides = np.zeros(len(creature.bodies), int)
        for left, right in creature.mirror_bodies:
            self.sides[[creature.body_index[left], creature.body_index[right]]] = 1, -1

    def frame_at(self, seconds: float) -> int:
        return int(abs(self.take.time - seconds).argmin())

    def capsules(self, frame: int) -> Array:
        """(capsules, 2, 3): both ends of each."""
        return self.take.poses[frame].place(self.take.creature, self.capsule_bodies[:, None], self._capsule_ends)

    def ghost(self, frame: int) -> Array | None:
        """As `capsules`, for the clip that the take imitates."""
        if not (clip := self.take.imitated):
            return None
        pose = ghost_poses(self.take.creature, clip, self.take.time[[frame]], self.take.positions[[frame], 0])
        return pose[0].place(self.take.creature, self.capsule_bodies[:, None], self._capsule_ends)

    def ground(self, frame: int) -> Plane | HeightField:
        return self.take.world_at(frame).ground or Plane()

    def up(self, frame: int) -> Array:
        """Straight away from a tilted plane, and otherwise against gravity."""
        ground = self.ground(frame)
        return (ground if isinstance(ground, Plane) else Plane()).normal

    @property
    def downhill(self) -> float | None:
        """The azimuth that a steep plane faces; None on any other ground."""
        x, y, z = self.up(0)
        return float(np.arctan2(y, x)) if z < np.cos(STEEP) else None

    def beneath(self, frame: int, points: Array) -> Array:
        """Where these points meet the ground, going against `up`."""
        above = points[..., 2] - self.ground(frame).height_at(points[..., 0], points[..., 1])
        return points - (above * self.up(frame)[2])[..., None] * self.up(frame)

    @cached_property
    def track(self) -> Array:
        """(frames, 3): the ground beneath the centre of mass."""
        spans = pairwise([*self.take.worlds, len(self.centres)])
        return np.concatenate([self.beneath(first, self.centres[first:end]) for first, end in spans])

    @cached_property
    def clearances(self) -> Array:
        """(frames,): from the ground to the centre of mass."""
        return np.asarray((self.centres - self.track) @ self.up(0))

    def along_ground(self, vectors: Array) -> Array:
        """The lengths of these, leaving out their parts along `up`."""
        return np.asarray(np.linalg.norm(np.cross(vectors, self.up(0)), axis=-1))

    def strands(self, frame: int) -> Array:
        """(strands, 2, 3): both ends of each straight piece of muscle."""
        return self.take.poses[frame].place(self.take.creature, self.strand_bodies, self._strand_ends)

    @cached_property
    def centres(self) -> Array:
        """(frames, 3): the centre of mass."""
        return centres_of_mass(self.take.creature, self.take.poses)

    @cached_property
    def stance_height(self) -> float:
        """Of the centre of mass."""
        return float(centre_of_mass(self.take.creature)[2])

    def heading(self, frames: Array | slice) -> float:
        """The way the root faces over these frames. Read from its left side, so that a somersault does not turn it."""
        left = self.take.poses.rotations[frames, 0, :, 1].mean(0)
        return float(np.arctan2(-left[0], left[1]))

    @cached_property
    def footfalls(self) -> list[Footfalls]:
        """One for each leg: the left ones from front to back, then the right ones."""
        creature = self.take.creature
        feet = {leg.name: [creature.body_index[name] for name in leg.foot] for leg in creature.legs}
        order = sorted(feet, key=lambda name: (-self.sides[feet[name][0]], -creature.pivots[feet[name][0], 0]))
        return [self._footfalls(name, feet[name]) for name in order]

    @cached_property
    def stumbles(self) -> Array:
        """(frames,), boolean: something that is no foot is on the ground."""
        feet = {name for leg in self.take.creature.legs for name in leg.foot}
        return self.loads[:, [body.name not in feet for body in self.take.creature.bodies]].sum(1) > LOADED

    def _footfalls(self, name: str, foot: list[int]) -> Footfalls:
        own = np.isin(self.capsule_bodies, foot)
        bodies, radii = np.repeat(self.capsule_bodies[own], 2), np.repeat(self.radii[own], 2)
        soles = self.take.poses.place(self.take.creature, bodies, self._capsule_ends[own].reshape(-1, 3))
        soles -= np.outer(radii, self.up(0))
        frames, lowest = np.arange(len(soles)), (soles @ self.up(0)).argmin(1)
        points, body = soles[frames, lowest], bodies[lowest]
        # Follow the same speck of the sole to the frames on either side, so that rolling is not taken for slip.
        positions, rotations = self.take.positions, self.take.poses.rotations
        speck = np.einsum("fji,fj->fi", rotations[frames, body], points - positions[frames, body])
        earlier, later = np.maximum(frames - 1, 0), np.minimum(frames + 1, frames[-1])
        before, after = (
            positions[f, body] + np.einsum("fij,fj->fi", rotations[f, body], speck) for f in (earlier, later)
        )
        slip = self.along_ground(after - before) / (self.take.time[later] - self.take.time[earlier])
        return Footfalls(name, int(self.sides[foot[0]]), self.loads[:, foot].sum(1) > LOADED, points, slip)


def _shapes(body: Body, height: float) -> list[Collider]:
    """Its colliders, with struts that tie the spheres of a sole to the ankle. A body without any is a stick."""
    spheres = [each for each in body.colliders if each.start == each.end]
    struts = [Collider(body.pivot, each.start, 0.7 * each.radius) for each in spheres]
    return [*body.colliders, *struts] or [Collider(body.pivot, body.centre, 0.012 * height)]
