"""From keyed poses to the reference: a motion of joints that can make it, on the solver's own steps."""

from dataclasses import dataclass, replace

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics import rotations
from ...solver.mechanics.interpolation import interpolated, monotone_cubic
from ...solver.mechanics.posing import Array, unit
from ...solver.motion.motion import Motion
from ...solver.motion.sketch import Sketch
from ...solver.motion.timing import starts_with_reference_pose
from ...solver.units import DT
from .fitting import plain_fit
from .footing import ground_frame, on_its_feet, riding, unflipped
from .freeing import widest, with_ranges
from .shot import KeyedShot

SUBSTEPS = 4  # between two changes of the muscles' drive, at most
ODD_FIRST_FRAME = 2.5  # times the largest move between any later frames
CUT_CORNER = 0.01  # heights


@dataclass(frozen=True)
class Reference:
    """In the frame of the ground, in which a gait that was keyed in place travels."""

    creature: Creature  # with the freedom that the keys use
    motion: Motion  # a frame for each step, and one more
    travel: Array  # (steps + 1, 3): the ground's frame less the scene's
    rows: Array  # (steps + 1,): where each step lies among the shot's rows
    floors: Array  # (steps + 1, contact spheres): the height of what is under each
    substeps: int  # in a step
    notes: tuple[str, ...] = ()

    @property
    def step(self) -> float:
        """In the solver's units."""
        return self.substeps * DT

    def at_steps(self, values: Array) -> Array:
        return interpolated(values, self.rows)


def reference_for(shot: KeyedShot, for_search: bool = False) -> Reference:
    by_hand, sketch = shot.plan.set_by_hand, unflipped(shot.creature, _without_reference_pose(shot))
    sketch = riding(shot.creature, sketch, shot.world)
    travel, notes = ground_frame(shot.creature, sketch, shot.world)
    notes += sketch.notes
    sketch = replace(sketch, positions=sketch.positions + travel[:, None])
    sketch, planted, floors = on_its_feet(shot.creature, sketch, shot.world, for_search or travel[0, 2] != 0)
    pins = zip(shot.plan.pins, shot.pin_places.swapaxes(0, 1) + travel, shot.pin_strengths.T, strict=True)
    creature, fit = plain_fit(shot.creature, sketch, by_hand, [each for each in pins if not each[0].to_keys], floors)

    substeps = SUBSTEPS if for_search else _substeps(creature, shot.sketch)
    step = substeps * DT * creature.time_scale
    times = np.arange(np.ceil(sketch.seconds / step) + 1) * step
    rows = np.minimum(times / sketch.step, len(travel) - 1)
    keys = np.c_[fit.root_positions - travel, travel, fit.root_rotations, fit.angles]
    roots, travel, turns, angles = np.split(monotone_cubic(sketch.times, keys, times), [3, 6, 10], axis=1)
    motion = Motion(float(times[-1]), False, roots + travel, unit(turns), angles, planted[np.round(rows).astype(int)])
    creature = with_ranges(creature, widest(creature, angles, by_hand))
    return Reference(creature, motion, travel, rows, interpolated(floors, rows), substeps, tuple(notes))


def _substeps(creature: Creature, sketch: Sketch) -> int:
    """As many as leave the keys' sharpest corner nearly uncut, since a target moves in a line through each step."""
    acceleration = np.linalg.norm(np.diff(sketch.positions, 2, axis=0), axis=2).mean(1).max(initial=0) / sketch.step**2
    cuts = {count: acceleration * (count * DT * creature.time_scale) ** 2 / 8 for count in (SUBSTEPS, 2)}
    return next((count for count, cut in cuts.items() if cut < CUT_CORNER * creature.height), 1)


def _without_reference_pose(shot: KeyedShot) -> Sketch:
    sketch = shot.sketch
    if not starts_with_reference_pose(shot.creature, sketch, ODD_FIRST_FRAME):
        return sketch
    positions, turns = sketch.positions.copy(), sketch.turns.copy()
    positions[0] = 2 * positions[1] - positions[2]
    turns[0] = rotations.product(rotations.product(turns[1], rotations.inverse(turns[2])), turns[1])
    note = "Its first frame, a pose that has nothing to do with the next, is not followed"
    return replace(sketch, positions=positions, turns=turns).noting(note)
