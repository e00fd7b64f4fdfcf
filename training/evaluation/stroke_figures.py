"""How a test's episodes swam, slithered or flew. docs/strokes.md explains each figure."""

import numpy as np

from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array
from ...solver.runtime import Batch
from ...solver.runtime.storage import Column
from ..planners.strokes.physique import Physique
from ..tasks.environment import Environment
from ..tasks.kernels.layout import TaskBatch

CRUISING = 0.75  # of its usual speed: steps in which it is asked for less do not count
TRACKED_EPISODES = 8

_LINKS, _GAIT = Batch.link_states, TaskBatch.gait
COLUMNS = (
    *(_LINKS.position, _LINKS.rotation, Batch.whole.centre, Batch.whole.root_to_centre, _GAIT.clock, _GAIT.cadence),
    *(TaskBatch.measured.velocity, TaskBatch.reference.velocity, TaskBatch.reference.heading_frame),
)


def stroke_figures(environment: Environment, seen: dict[Column | str, Array]) -> dict[str, float]:
    """Each array is (steps, episodes, rows, ...)."""
    stroke, body, units = environment.controller.stroke, Physique(environment.creature), environment.stepper.units
    assert stroke
    counted = seen["alive"] & (seen[TaskBatch.reference.velocity][:, :, 0, 0] > CRUISING * stroke.speed)
    if not counted.any():
        return {}

    def places(index: int, point: Array) -> Array:
        """From the centre of mass."""
        links = environment.stepper.links
        lever = (point - links.pivots[link := links.of_body[index]]) / units.length
        turned = rotations.rotate(seen[_LINKS.rotation][:, :, link], lever)
        return np.asarray(seen[_LINKS.position][:, :, link] + turned - seen[Batch.whole.root_to_centre][:, :, 0])

    speed, frequency = seen[TaskBatch.measured.velocity][counted][:, 0, 0].mean(), seen[_GAIT.cadence][counted].mean()
    figures = {"body_lengths_a_second": speed * units.speed / body.length, "beats_a_second": frequency * units.rate}
    if stroke.name == "slither":
        head, *others = (
            (seen[Batch.whole.centre][:, :, 0] + places(each, body.creature.centres[each]))[..., :2]
            for each in body.spine
        )
        misses = [
            np.linalg.norm(np.array(others)[:, later, episode, None] - head[:, episode], axis=3).min(2).mean()
            for episode in range(min(environment.count, TRACKED_EPISODES))
            if (later := counted[:, episode] & (np.cumsum(counted[:, episode]) > 16 / stroke.frequency)).any()
        ]
        return figures | ({"off_its_track": np.mean(misses) * units.length / body.length} if misses else {})
    if stroke.name != "paddle":
        back = rotations.inverse(seen[TaskBatch.reference.heading_frame][:, :, 0])
        sway = rotations.rotate(back, places(*body.tip(stroke.name)))[counted]
        beating = (sway - sway.mean(0)) * np.exp(2j * np.pi * seen[_GAIT.clock][counted])
        travel = 4 * abs(beating.mean(0)[2 - (stroke.name == "side")])
        figures["strouhal_number"] = frequency * travel / max(speed, 1e-9)
    return figures
