"""A motion for a creature to follow, as arrays that can be read at any time."""

from dataclasses import dataclass, replace

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError, unknown
from ...solver.mechanics.posing import Array, unit
from ...solver.mechanics.rotations import continuous
from ..tasks.task import Task


@dataclass(frozen=True)
class Reference:
    """Evenly spaced frames from time zero to `seconds`, in SI units. A `Clip` says what the first six hold."""

    seconds: float
    cycle: bool
    root_positions: Array
    root_rotations: Array
    angles: Array
    planted: Array
    phases: Array  # turns. A cycle makes a whole one; any other motion half, so that its ends can be told apart
    goal: tuple[float, float] = (0.0, 0.0)  # the height and distance of a jump, in leg lengths

    @property
    def longest_flight(self) -> float:
        """Seconds between leaving the ground and landing again."""
        gaps = np.diff(np.flatnonzero(self.planted.any(1))) - 1
        return float(gaps.max(initial=0) * self.seconds / (len(self.angles) - 1))

    def at(self, times: Array) -> "Reference":
        """Its frames at these times. Beyond its ends a cycle goes on, and any other motion holds still."""
        laps, within = np.divmod(times, self.seconds) if self.cycle else (0 * times, np.clip(times, 0, self.seconds))
        place = within / self.seconds * (len(self.angles) - 1)
        before = np.minimum(place.astype(int), len(self.angles) - 2)

        def between(values: Array) -> Array:
            share = (place - before).reshape(-1, *(1,) * (values.ndim - 1))
            return np.asarray(values[before] * (1 - share) + values[before + 1] * share)

        travel = self.root_positions[-1] - self.root_positions[0]
        return replace(
            self,
            root_positions=between(self.root_positions) + laps[:, None] * travel,
            root_rotations=unit(between(continuous(self.root_rotations))),
            angles=between(self.angles),
            planted=self.planted[np.round(place).astype(int)],
            phases=between(self.phases),
        )


def clip_name(creature: Creature, task: Task) -> str:
    """Of the clip that the task imitates, as the creature spells it; empty if it imitates none."""
    if task.orders != "clip":
        return ""
    name, clips = task.clip, [clip.name for clip in creature.clips]
    if not clips:
        raise ThewError("there is no clip to imitate: export the creature with one, as in `thew rig RIG --clip ACTION`")
    if not name and len(clips) > 1:
        raise ThewError(f"say with --clip which of the creature's clips to imitate: {', '.join(clips)}")
    alike = [each for each in clips if each.casefold() == name.casefold() or not name]
    if name not in clips and len(alike) != 1:
        raise unknown("clip", name, clips)
    return name if name in clips else alike[0]


def clip_reference(creature: Creature, task: Task) -> Reference:
    name = clip_name(creature, task)
    clip = next(each for each in creature.clips if each.name == name)
    frames = len(clip.angles)
    return Reference(
        clip.seconds,
        clip.cycle,
        np.array(clip.root_positions),
        np.array(clip.root_rotations),
        np.reshape(clip.angles, (frames, len(creature.axes))),
        np.array(clip.planted, bool).reshape(frames, len(creature.legs)),
        np.linspace(0, 1 if clip.cycle else 0.5, frames),
    )
