"""The test that `thew eval`, `thew compare` and studies put a policy to."""

from dataclasses import dataclass, replace

from ...solver.errors import ThewError
from ..runs.policy import Policy
from ..tasks.task import Task
from ..tasks.task_file import checked
from .scoring import EPISODES, SECONDS, Evaluation, evaluate

_RANGES = {"episodes": (1, 10_000), "seconds": (0.1, 3600), "seed": (0, 2**31)}


@dataclass(frozen=True)
class HeldOut:
    episodes: int = EPISODES
    seconds: float = SECONDS
    seed: int = 0
    slopes: tuple[float, float] | None = None  # the least and most gradient, in place of the task's own ground

    def check(self) -> None:
        for name, (least, most) in _RANGES.items():
            if not least <= getattr(self, name) <= most:
                raise ThewError(f"{name} must be from {least:g} to {most:g}, not {getattr(self, name):g}")
        if self.slopes and not 0 <= self.slopes[0] <= self.slopes[1] <= 1:
            raise ThewError("slopes are the least and the most gradient, from 0 to 1: 0.05 is 5%")

    def describe(self) -> str:
        ground = f", on slopes of {100 * self.slopes[0]:g} to {100 * self.slopes[1]:g}%" if self.slopes else ""
        return f"{self.episodes} episodes of {self.seconds:g} s{ground}"

    def applied_to(self, task: Task) -> Task:
        return checked(replace(task, slopes=self.slopes, terrain=False, ground="")) if self.slopes else task

    def evaluate(self, policy: Policy) -> Evaluation:
        self.check()
        policy = replace(policy, task=self.applied_to(policy.task))
        # Training picks its best policy on seed 1, so only even seeds are used here.
        return evaluate(policy, self.episodes, self.seconds, 2 * self.seed)
