"""A take at the moments of the scene's frames."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...solver.body.creature import EARTH_GRAVITY, Creature
from ...solver.errors import ThewError, rounded
from ...solver.mechanics import rotations
from ...solver.mechanics.interpolation import interpolated, interpolated_rotations
from ...solver.mechanics.posing import Array, Pose, pose_bodies
from ...solver.mechanics.transforms import body_moves
from ...solver.take import Take

PLANTED_LOAD = 0.02  # the share of its weight that a creature has on a planted foot, at the least
MOST_FRAMES = 200_000


@dataclass(frozen=True)
class Motion:
    """Evenly spaced poses in creature space. Only the root's place is kept, so joints never come apart."""

    creature: Creature
    rate: float  # poses a second
    root: Array  # (frames, 3): the root body's pivot
    turns: Array  # (frames, bodies, 4): each body's rotation from the stance
    activations: Array  # (frames, muscles)
    planted: Array  # (frames, legs), boolean
    footfalls: tuple[tuple[float, int], ...]  # (frame, leg), in order of time
    times: Array  # (frames,): when each is in the take

    def __len__(self) -> int:
        return len(self.root)

    @cached_property
    def poses(self) -> Pose:
        return pose_bodies(self.creature, self.root, self.turns)

    @cached_property
    def moves(self) -> Array:
        return body_moves(self.creature, self.poses)

    def every(self, step: int) -> "Motion":
        """Only every so many of its poses."""
        columns = {name: getattr(self, name)[::step] for name in ("root", "turns", "activations", "planted", "times")}
        footfalls = tuple((frame / step, leg) for frame, leg in self.footfalls)
        return replace(self, rate=self.rate / step, footfalls=footfalls, **columns)

    def turned(self, turn: Array) -> "Motion":
        """The whole of it, by this quaternion, about the origin."""
        return replace(self, root=rotations.rotate(turn, self.root), turns=rotations.product(turn, self.turns))


def chosen_span(take: Take, begin: float, end: float | None) -> tuple[float, float]:
    first, last = float(take.time[0]), float(take.time[-1])
    if first + begin >= last:
        raise ThewError(f"the range begins at {begin:g} s, but the take lasts only {last - first:g} s")
    return first + begin, last if end is None else min(last, first + end)


def at_frame_rate(take: Take, span: tuple[float, float], rate: float) -> Motion:
    frames = int((span[1] - span[0]) * rate + 0.05)  # a take that falls a hair short still fills its last frame
    if frames < 1:
        raise ThewError(
            f"{rounded(span[1] - span[0], 3)} s of the take is less than one frame at {rate:g} frames a second"
        )
    if frames > MOST_FRAMES:
        raise ThewError(f"{frames:,} frames are more than the limit of {MOST_FRAMES:,}; bake a range of the take")
    return sample(take, span[0] + np.arange(frames + 1) / rate)


def sample(take: Take, times: Array) -> Motion:
    """The take at these evenly spaced times."""
    place = np.interp(times, take.time, np.arange(len(take.time)))
    step = float(times[1] - times[0])
    planted = planted_feet(take)
    moments, legs = np.nonzero(planted[1:] & ~planted[:-1])
    frames = ((take.time[moments] + take.time[moments + 1]) / 2 - times[0]) / step
    return Motion(
        creature=take.creature,
        rate=1 / step,
        root=interpolated(take.positions[:, 0], place),
        turns=interpolated_rotations(take.rotations, place),
        activations=interpolated(take.activations, place),
        planted=planted[np.round(place).astype(int)],
        footfalls=tuple((float(f), int(leg)) for f, leg in zip(frames, legs, strict=True) if 0 < f <= len(times) - 1),
        times=times,
    )


def planted_feet(take: Take) -> Array:
    """(samples, legs), boolean. A foot that bounces or brushes the ground for an instant has not taken a step."""
    creature = take.creature
    instant = 0.2 * creature.time_scale
    planted = np.zeros((len(take.time), len(creature.legs)), bool)
    for index, leg in enumerate(creature.legs):
        load = take.contacts[:, [creature.body_index[name] for name in leg.foot]].sum(1)
        down = load > PLANTED_LOAD * creature.mass * EARTH_GRAVITY
        settling = take.time < take.time[0] + instant  # a take starts a hair above the ground
        down[settling] |= down[settling].any()
        for state, shortest in ((False, instant), (True, instant / 2)):
            changes = np.flatnonzero(np.diff(down)) + 1
            for start, stop in pairwise(changes):
                if down[start] == state and take.time[stop] - take.time[start] < shortest:
                    down[start:stop] = not state
        planted[:, index] = down
    return planted
