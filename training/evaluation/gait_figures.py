"""What a test's episodes were like, in figures that mean something without knowing the reward."""

from collections import defaultdict

import numpy as np

from ...solver.mechanics.posing import Array
from ...solver.runtime import Batch
from ...solver.units import STEP
from ..tasks.environment import Environment
from ..tasks.kernels.layout import TaskBatch
from ..tasks.symmetry import find_symmetry

SETTLING = 8.0  # time units left out at the start, while it rises or gathers speed
LOADED = 0.05  # of a leg's share of the weight


class GaitMeter:
    """docs/training.md says what each figure means."""

    def __init__(self, environment: Environment) -> None:
        self._environment, self._steps = environment, 0
        self._means: dict[str, list[Array]] = defaultdict(list)
        self._velocities: list[Array] = []
        self._orders = np.zeros((environment.count, 2))
        self._alive = np.ones(environment.count, bool)

    def note(self, alive: Array) -> None:
        environment, read = self._environment, self._environment.storage.read
        self._steps += 1
        # A failure counts as a missed target in the step that it happens; later episodes do not count.
        self._orders[self._alive] = np.hstack([read(TaskBatch.episode.hits), read(TaskBatch.episode.targets)])[
            self._alive
        ]
        self._alive = alive
        self._velocities = [*self._velocities[-2:], read(Batch.axes.speed)]
        if self._steps * STEP < SETTLING or not alive.any() or environment.move_steps is not None:
            return
        facing, legs = read(TaskBatch.measured.facing)[:, 0], len(environment.creature.legs)
        loaded, stepping = read(TaskBatch.feet.load) * legs > LOADED, read(TaskBatch.gait.stepping) > 0.99
        from_mid_stance = read(TaskBatch.foot_references.phase) - read(TaskBatch.gait.duty) / 2
        for name, values in {
            "footfall": loaded * stepping * np.exp(2j * np.pi * from_mid_stance),
            "speed": read(TaskBatch.measured.velocity)[:, 0, 0],
            "ordered": np.linalg.norm(read(TaskBatch.reference.velocity)[:, 0, :2], axis=1),
            "speed_error": np.linalg.norm(read(TaskBatch.measured.velocity_error)[:, 0], axis=1),
            "heading": abs(np.degrees(np.arctan2(facing[:, 1], facing[:, 0]))),
            "height": read(TaskBatch.measured.height)[:, 0],
            "slip": read(Batch.bodies.rubbing).sum(1),
            "ground_time": loaded,
            "effort": read(Batch.muscles.activation).mean(1),
            "jitter": abs(np.diff(self._velocities, 2, axis=0)[0]).mean(1) * STEP,
        }.items():
            self._means[name].append(values[alive].mean(0))

    def figures(self) -> dict[str, float | list[float]]:
        environment, figures = self._environment, {}
        if "targets" in environment.orders.figures:
            figures["targets_reached"] = float(self._orders[:, 0].sum() / max(self._orders[:, 1].sum(), 1))
        if not self._means:
            return dict(figures)
        mean, speed = (
            {name: np.mean(values, 0) for name, values in self._means.items()},
            environment.stepper.units.speed,
        )
        figures |= {
            "speed_m_s": mean["speed"] * speed,
            "heading_error_degrees": mean["heading"],
            "height_share": mean["height"] / environment.get(TaskBatch.settings.stance_centre)[2],
            "slip_m_s": mean["slip"] * speed,
            "effort": mean["effort"],
            "jitter_degrees": np.degrees(mean["jitter"]),
        }
        if mean["ordered"] > 0 and "travel" in environment.orders.figures:
            figures["speed_error"] = mean["speed_error"] / mean["ordered"]
            figures["footfall_error"] = abs(np.angle(mean["footfall"])).max() / (2 * np.pi)
        if environment.creature.legs and (symmetry := find_symmetry(environment.creature)):
            figures["left_right_difference"] = abs(mean["ground_time"] - mean["ground_time"][symmetry.legs]).max()
        return {name: float(value) for name, value in figures.items()} | {"ground_time": mean["ground_time"].tolist()}
