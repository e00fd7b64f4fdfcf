"""A whole climb as a motion. The key poses are found for a few heights, and stretched for those between them."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import lru_cache

import numpy as np

from ....solver.body.creature import Creature
from ....solver.mechanics import rotations
from ....solver.mechanics.interpolation import interpolated
from ....solver.mechanics.jacobian import ROOT_DOFS, Jacobian
from ....solver.mechanics.posing import Array, Pose
from ..planned_motion import PlannedMotion
from .climber import Climber, Wall
from .holds import FACE, FEET, FREE, LAST_RISE, RISE, Stances, stances
from .inbetweens import inbetweens
from .key_poses import key_poses, posed
from .loads import Loads
from .timing import timing_of


@dataclass(frozen=True)
class Ascent(PlannedMotion):
    """Its own arrays are those of its `Timing`."""

    _: KW_ONLY
    climber: Climber
    wall: Wall
    shares: Array
    closed: Array
    aimed: Array
    flat: Array

    def at(self, times: Array) -> "Ascent":
        frames, motion = self.frames_at(times), super().at(times)
        assert isinstance(motion, Ascent)
        own = {name: interpolated(getattr(self, name), frames) for name in ("shares", "closed", "aimed", "flat")}
        return replace(motion, **own)  # type: ignore[arg-type]

    def held(self, pose: Pose, needed: Array) -> Array:
        loads = Loads(self.climber, pose, Jacobian(self.climber.creature, pose))
        return loads.borne(needed, self.shares**2, self.flat > 0.5)[0]


@lru_cache(4)
def climber_of(creature: Creature) -> Climber:
    return Climber(creature)


@lru_cache(64)
def ascent(creature: Creature, height: float) -> Ascent:
    """From its stance before a wall of this height to its stance on the top."""
    climber = climber_of(creature)
    holds, usual = keys_for(creature, height)
    wall, places = Wall(climber.distance, height), _settled(climber, holds, climber.places(posed(climber, usual)))
    lifts = (height - holds.wall.height) * (places[..., 2] / holds.wall.height).clip(0, 1) * (holds.surfaces >= FACE)
    keys, rises = usual.copy(), lifts[:, FEET].mean(1)
    keys[:, 2] += rises
    keys[1:-1, 2] += (lifts[1:-1].mean(1) - rises[1:-1]) / 2
    places[..., 2] += np.where(holds.surfaces == FREE, rises[:, None], lifts)

    timing = timing_of(holds)
    rows = inbetweens(climber, wall, holds, timing, keys, places)
    legs = [each.leg for each in climber.grippers]
    return Ascent(
        timing.times[-1] * creature.time_scale,
        False,
        rows[:, :3] * climber.scale,
        rotations.from_vector(rows[:, 3:ROOT_DOFS]),
        rows[:, ROOT_DOFS:],
        timing.closed[:, [legs.index(leg) for leg in range(len(creature.legs))]],
        np.linspace(0, 0.5, len(rows)),
        (height, wall.distance),
        climber=climber,
        wall=wall,
        shares=timing.shares,
        closed=timing.closed.astype(float),
        aimed=timing.aimed,
        flat=timing.flat,
    )


def keys_for(creature: Creature, height: float) -> tuple[Stances, Array]:
    """Those of the nearest height that has any of its own."""
    return _keys(creature, max(round((height - LAST_RISE) / RISE), 1))


@lru_cache(32)
def _keys(creature: Creature, rungs: int) -> tuple[Stances, Array]:
    climber = climber_of(creature)
    holds = stances(climber, Wall(climber.distance, LAST_RISE + rungs * RISE))
    return holds, key_poses(climber, holds)


def _settled(climber: Climber, holds: Stances, places: Array) -> Array:
    """Each hold in one place, and exactly on its surface."""
    for limb in range(places.shape[1]):
        numbers = np.r_[0, np.cumsum(~holds.stays[:, limb])]
        for own in (numbers == number for number in range(numbers[-1] + 1)):
            places[own, limb] = places[0 if own[0] else -1, limb] if own[[0, -1]].any() else places[own, limb].mean(0)
    gaps = ((places - holds.points(climber)) * holds.normals).sum(2, keepdims=True)
    return np.asarray(places - gaps * holds.normals)
