"""The skin on an action that the artist keyed. Its bones' curves are only read."""

from dataclasses import dataclass

import bpy
import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics.interpolation import interpolated
from ...solver.mechanics.posing import Array
from ...solver.mechanics.transforms import body_moves
from ...solver.motion.effort import needed_activations, smoothed
from ...solver.motion.sketch import FEWEST_FRAMES
from ...solver.motion.timing import closed_if_cycle
from ..bake.actions import ActionWriter, fcurves_of, transform_keys
from ..bake.motion import MOST_FRAMES
from ..bake.steps import Steps
from ..rig.actions import Playable, find_action
from ..rig.clips import read_sketch
from .channels import activation_values, as_curves, flesh_values
from .musculature import Musculature


@dataclass(frozen=True)
class Effort:
    playable: Playable
    frames: Array  # evenly spaced, over the action's range
    values: dict[str, Array]  # by property

    @property
    def summary(self) -> str:
        return f'Keyed the muscles in "{self.playable.action.name}", frames {self.frames[0]:g} to {self.frames[-1]:g}'


def work_out(armature: bpy.types.Object, muscles: Musculature, name: str) -> Steps[Effort]:
    """Changes nothing."""
    playable, creature = find_action(armature, name), muscles.creature
    if playable.action.library:
        raise ThewError(f'the action "{playable.action.name}" is linked; make it local first')
    first, last = playable.action.frame_range
    if last - first > MOST_FRAMES:
        raise ThewError(f'the action "{playable.action.name}" is longer than the limit of {MOST_FRAMES:,} frames')
    count = max(round(last - first), 1)
    fine = -(-FEWEST_FRAMES // count)
    sketch = read_sketch(
        armature, creature, playable.action.name, np.linspace(first, max(last, first + 1), count * fine + 1)
    )
    seconds, sketch = sketch.seconds, closed_if_cycle(creature, sketch)
    rows = []
    for row in needed_activations(creature, sketch):
        rows.append(row)
        yield len(rows) / len(sketch.positions)
    activations = np.maximum(smoothed(creature, sketch, np.array(rows)), [each.tone for each in creature.muscles])
    values = activation_values(muscles, activations)
    values |= flesh_values(muscles, body_moves(creature, sketch.poses), activations, 1 / sketch.step, sketch.cycle)
    places = np.linspace(0, seconds / sketch.step, count + 1)[: None if last > first else 1]
    return Effort(
        playable,
        np.linspace(first, last, len(places)),
        {name: interpolated(own, places) for name, own in values.items()},
    )


def add_keys(effort: Effort) -> None:
    """In place of those that it has for these muscles. They repeat if the bones' do."""
    action, frames = effort.playable.action, effort.frames
    repeats = any(modifier.type == "CYCLES" for fcurve in fcurves_of(action) for modifier in fcurve.modifiers)
    values = {name: np.r_[own[:-1], own[0]] if repeats else own for name, own in effort.values.items()}
    curves, writer = as_curves(values, repeats), ActionWriter.adding_to(action, effort.playable.slot)
    paths = {curve.path for curve in curves}
    for fcurve in [each for each in writer.fcurves if each.data_path in paths]:
        writer.fcurves.remove(fcurve)
    for curve in curves:
        writer.write(curve, 0, repeats)
        transform_keys(writer.fcurves.find(curve.path), (np.ptp(frames) / max(len(frames) - 1, 1), 1), (frames[0], 0))
