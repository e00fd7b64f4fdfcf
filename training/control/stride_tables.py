"""A creature's strides as its controller keeps them, in the solver's units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.mechanics import rotations
from ...solver.mechanics.clip_poses import centres_of_mass
from ...solver.mechanics.posing import Array
from ...solver.motion.motion import Motion
from ..planners.legs import sole_points
from ..planners.strides.build import Build
from ..planners.strides.planning import Stride
from ..planners.strides.turning import TURN_PARTS, turn_angles

MOST_NUMBERS = 2_000_000


@dataclass(frozen=True)
class StrideTables:
    """Most arrays have a row for each stride. Frames are evenly spread over it, from the first leg's landing."""

    leaders: Array  # (joint angles,): the leg whose phase each one keeps when the footfalls change
    turns: Array  # (joint angles, turning.TURN_PARTS)
    gaits: Array  # an index into the controller's
    speeds: Array
    periods: Array
    footfalls: Array  # (strides, legs)
    duties: Array
    joints: Array  # (strides, frames, joint angles, 2): the angle, and the reflex's target
    trunk: Array  # (strides, frames, 6): the root's rotation vector; the centre of mass, less its steady travel
    feet: Array  # (strides, frames, legs, 3): ahead and aside of the centre of mass, and over the ground

    @classmethod
    def of(cls, build: Build, strides: Sequence[Stride], targets: Callable[[Motion, Array], Array]) -> "StrideTables":
        creature, turns = build.creature, turn_angles(build).astype(np.float32)
        rows = [
            (gait, timing.speed, timing.period, timing.footfalls, timing.duties, *_frames(creature, motion, targets))
            for gait, timing, motion in (vars(each).values() for each in strides)
        ]
        return cls(build.leaders, turns, *(np.array(column, np.float32) for column in zip(*rows, strict=True)))

    def stored(self) -> dict[str, Array]:
        """The joints are most of a policy's file, and half precision holds them to 0.06°."""
        return vars(self) | {"joints": self.joints.astype(np.float16)}

    @classmethod
    def from_stored(cls, arrays: Sequence[Array]) -> "StrideTables":
        return cls(*(each.astype(np.float32) if each.dtype == np.float16 else each for each in arrays))

    @classmethod
    def names(cls) -> list[str]:
        return [each.name for each in fields(cls)]

    def check(self, creature: Creature, gaits: int) -> None:
        """For those read from a file: kernels index by these numbers."""
        (count, frames), legs, axes = (*self.trunk.shape, 0, 0)[:2], len(creature.legs), len(creature.axes)
        shapes = [(axes,), (axes, len(TURN_PARTS)), *[(count,)] * 3, *[(count, legs)] * 2]
        shapes += (count, frames, axes, 2), (count, frames, 6)
        if not (
            [each.shape for each in vars(self).values()] == [*shapes, (count, frames, legs, 3)]
            and 0 < frames * count * 16 * axes < 8 * MOST_NUMBERS
            and np.isin(self.leaders, np.arange(legs)).all()
            and np.array_equal(np.unique(self.gaits), np.arange(gaits))
            and (self.periods > 0).all()
            and (abs(self.duties - 0.5) < 0.5).all()
        ):
            raise ThewError("its strides do not fit its creature")


def _frames(creature: Creature, motion: Motion, targets: Callable[[Motion, Array], Array]) -> tuple[Array, ...]:
    pose, length = motion.poses(creature)[:-1], creature.length_scale
    centres, feet = centres_of_mass(creature, pose), []
    for leg in creature.legs:
        bodies, points, radii = zip(*sole_points(creature, leg), strict=True)
        soles = pose.place(creature, bodies, points)
        feet.append(np.c_[(soles.mean(1) - centres)[:, :2], (soles[..., 2] - radii).min(1)])
    steady = np.outer(motion.times[:-1] / motion.seconds, motion.travel)
    trunk = np.c_[rotations.to_vector(motion.root_rotations[:-1]), (centres - steady) / length]
    joints = np.stack([motion.angles[:-1], targets(motion, motion.times[:-1])], 2).astype(np.float16)
    return joints, trunk, np.stack(feet, 1) / length
