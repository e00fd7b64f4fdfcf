"""A motion for a creature to follow, as arrays that can be read at any time."""

from dataclasses import dataclass, replace

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError, unknown
from ...solver.mechanics.interpolation import interpolated
from ...solver.mechanics.posing import Array
from ...solver.motion.motion import Motion
from ..tasks.task import Task


@dataclass(frozen=True)
class Reference(Motion):
    phases: Array  # turns. A cycle makes a whole one; any other motion half, so that its ends can be told apart
    goal: tuple[float, float] = (0.0, 0.0)  # the height and distance of a jump, in leg lengths

    def at(self, times: Array) -> "Reference":
        return replace(super().at(times), phases=interpolated(self.phases, self.frames_at(times)))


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
    return Reference(**vars(Motion.of(clip)), phases=np.linspace(0, 1 if clip.cycle else 0.5, len(clip.angles)))
