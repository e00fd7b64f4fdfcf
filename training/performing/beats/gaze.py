"""Turns the head towards a point. The planner bends the neck and the spine, and this corrects what they miss."""

import numpy as np

from ....solver.mechanics import rotations
from ....solver.mechanics.posing import Array
from ....solver.runtime import Batch
from ...planners.strides.build import Build
from ...planners.strides.turning import TURN_PARTS
from ...tasks.kernels.layout import TaskBatch
from ...tasks.terms import Context
from .ensemble import Ensemble

WIDEST, STEEPEST = 1.4, 0.9  # radians that it is ever asked for
COMFORTABLE = 0.75  # radians aside. Standing, it turns its body for more
CORRECTING, MOST_CORRECTION = 0.08, 0.5  # the share of its miss that is taken up in a step; radians


class Gaze:
    """Bearings are complex numbers: radians to the left, and up."""

    def __init__(self, context: Context) -> None:
        build, strides = Build(context.creature), context.controller.strides
        self._head, self.comfortable = build.head, 0.0
        if strides:
            bends = np.clip(WIDEST * strides.turns[:, TURN_PARTS.index("look_aside")], *context.creature.ranges)
            self.comfortable = min(COMFORTABLE, 0.7 * float(bends @ build.directions[:, 2]))

    def bearings(self, ensemble: Ensemble, targets: Array) -> tuple[Array, Array]:
        """Of the targets, from the creature's heading; and by how much its head misses them."""
        link, read = ensemble.stepper.links.of_body[self._head], ensemble.read
        wanted = targets - ensemble.stepper.root_positions() - read(Batch.link_states.position)[:, link]
        facing = rotations.rotate(read(Batch.link_states.rotation)[:, link], np.array([1.0, 0, 0]))
        there, own = (_bearing(each, ensemble.headings()) for each in (wanted, facing))
        return there, there - own

    def order(self, ensemble: Ensemble, bearings: Array, misses: Array, corrections: Array, looks: Array) -> None:
        """For those of the variants that `looks` marks. It updates `corrections`."""
        if not looks.any():
            corrections[...] = 0
            return ensemble.write(TaskBatch.order.look, 0.0)
        gaze = ensemble.one(TaskBatch.gait.gaze)
        on_its_way = abs(bearings + corrections - gaze[:, :2] @ (1, 1j)) > 0.25
        corrections[...] = looks * _within(
            corrections + CORRECTING * misses * ~on_its_way, MOST_CORRECTION, MOST_CORRECTION
        )
        wanted = looks * _within(bearings + corrections, WIDEST, STEEPEST)
        ensemble.write(TaskBatch.order.look, np.array([wanted.real, wanted.imag, looks]).T)


def _bearing(ways: Array, headings: Array) -> Array:
    flat = ways[:, :2] @ (1, 1j)
    return np.asarray(np.angle(flat * np.exp(-1j * headings)) + 1j * np.arctan2(ways[:, 2], abs(flat)))


def _within(bearings: Array, aside: float, up: float) -> Array:
    return np.asarray(bearings.real.clip(-aside, aside) + 1j * bearings.imag.clip(-up, up))
