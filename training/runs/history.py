"""What a run remembers of its own course, and the figures that it logs."""

from dataclasses import dataclass

import numpy as np

from ..learners.learner import Experience
from ..machine import resident_megabytes
from ..tasks.environment import Environment
from ..tasks.kernels.layout import TaskBatch

MOST_ROWS = 1000  # so that neither memory nor the checkpoint grows through a long night


@dataclass
class History:
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    polish: float = 0.2
    head_start: float = 0.0  # the share of a training that the policy it started from is worth
    updates_in_a_row: int = 5  # of the metrics
    metrics: tuple[dict[str, float], ...] = ()
    tests: tuple[tuple[int, float, float], ...] = ()  # samples, score and fall rate
    failure_rates: tuple[float, ...] = ()  # of the starts

    def note(self, updates: int, row: dict[str, float]) -> None:
        """Keep the row if one is due."""
        if self.metrics and updates % self.updates_in_a_row:
            return
        if len(self.metrics) >= MOST_ROWS:
            self.metrics, self.updates_in_a_row = self.metrics[::2], self.updates_in_a_row * 2
        self.metrics += ({name: float(f"{value:.7g}") for name, value in row.items() if np.isfinite(value)},)

    def figures(self, environment: Environment, experience: Experience) -> dict[str, float]:
        endings = experience.endings
        ended = np.bincount(endings.ravel(), minlength=len(environment.endings) + 1)[1:] / endings.size
        hazard, steps = float(ended[:-1].sum()), environment.episode_steps
        fall_rate = 1 - (1 - hazard) ** steps
        level, costs = float(environment.per_creature(TaskBatch.episode.level).mean()), environment.mean_costs()
        return {
            "seconds": self.seconds,
            "cpu_seconds": self.cpu_seconds,
            "memory_mb": resident_megabytes(),
            "score": float(experience.rewards.mean()),
            "episode_seconds": (fall_rate / hazard if hazard else steps) * environment.seconds_per_step,
            "fall_rate": fall_rate,
            "polish": self.polish,
            **({"level": level} if environment.levels > 1 else {}),
            **{f"term/{name}": float(cost) for name, cost in zip(environment.cost_names, costs, strict=True)},
            **{f"ending/{name}": float(rate) for name, rate in zip(environment.endings, ended, strict=True)},
        }
