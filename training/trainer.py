"""Training a creature at a task, in a run folder."""

import os
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch

from ..solver.check import check_creature
from ..solver.creature import Creature
from ..solver.errors import ThewError
from ..solver.files import PathLike
from ..solver.validation import validated
from .evaluation.scoring import Evaluation, evaluate
from .learners.ppo import Ppo
from .learners.rollout import Rollout
from .networks.mlp import Perceptron
from .pictures.report import write_report
from .playback import play
from .policy import Policy, load_policy, save_policy
from .runs import Run, RunSettings
from .tasks.environment import Environment
from .tasks.physique import Physique
from .transfer import matched
from .verdict import verdict

TESTS_IN_A_RUN = 12  # over the task's usual samples
TEST_EPISODES, TEST_STEPS = 64, 300
SHOVED_TEST_STEPS = 700  # several shoves, each from where the last one left it
SECONDS_BETWEEN_CHECKPOINTS = 20.0
UPDATES_IN_A_ROW = 5  # of the metrics
POLISH_SAMPLES = 1_000_000  # of staying up, over which the finer costs come to their full weight

Attendant = Callable[["Training", dict[str, float]], None]  # is handed the training and its metrics between updates


@dataclass(frozen=True)
class Progress:
    samples: int
    share_done: float
    seconds_left: float | None
    score: float
    fall_rate: float


@dataclass(frozen=True)
class Summary:
    stopped: str  # "learned", "stuck", "samples", "minutes" or "interrupted"
    samples: int
    seconds: float
    evaluation: Evaluation | None  # of the best policy; None if it was interrupted


@dataclass
class _History:
    """What a checkpoint remembers besides the learner and the creatures."""

    seconds: float = 0.0
    polish: float = 0.2
    metrics: list[dict[str, float]] = field(default_factory=list)
    tests: list[tuple[int, float, float]] = field(default_factory=list)


def train(
    creature: Creature,
    settings: RunSettings,
    folder: PathLike,
    *,
    samples: int | None = None,
    minutes: float | None = None,
    resume: bool = False,
    start_from: Policy | None = None,
    threads: int | None = None,
    device: str = "cpu",
    watch: Callable[[Progress], None] = lambda progress: None,
    interrupted: Callable[[], bool] = lambda: False,
    attend: Attendant = lambda training, row: None,
) -> Summary:
    """Train until `samples` in all or `minutes` more; with neither, until the skill is learned or stuck."""
    creature, run = validated(creature), Run(folder)
    errors = [each.message for each in check_creature(creature, settings.task.needs_legs) if each.severity == "error"]
    if errors:
        raise ThewError(f"this creature cannot learn {settings.task.name}: {' '.join(errors)}")
    if device != "cpu" and not torch.cuda.is_available():
        raise ThewError("PyTorch finds no CUDA GPU here; leave out --device to train on the CPU")
    if resume and run.exists:
        _require_same(run, creature, settings)
    else:
        run.require_free()
    training = Training(run, creature, settings, threads or _usable_cores(), torch.device(device))
    if start_from:
        training.start_from(start_from)
    with run.locked():
        if checkpoint := run.checkpoint():
            training.restore(*checkpoint)
        else:
            run.begin(creature, settings)
        stopped = training.learn(samples, minutes, watch, interrupted, attend)
        evaluation = None if stopped == "interrupted" else training.report()
        return Summary(stopped, training.learner.samples, training.history.seconds, evaluation)


def _require_same(run: Run, creature: Creature, settings: RunSettings) -> None:
    if run.creature() not in (None, creature):
        raise ThewError(
            f"{run.folder} was trained on another creature; to build on it, use --start-from and a new folder"
        )
    before = run.settings()
    if differing := [name for name in asdict(settings) if getattr(before, name) != getattr(settings, name)]:
        raise ThewError(
            f"{run.folder} was started with another {differing[0]}; to build on it, use --start-from and a new folder"
        )


def _usable_cores() -> int:
    return min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 16)


class Training:
    def __init__(self, run: Run, creature: Creature, settings: RunSettings, threads: int, device: torch.device) -> None:
        self.run, self.task, self.threads, self.history = run, settings.task, threads, _History()
        torch.set_num_threads(max(threads // 2, 1))  # the actor and the critic take half each
        self.physique = Physique.of(creature)
        self.in_plain_world = True  # the tests are held there, so they cannot rank what was learned in another
        self.environment = Environment(
            creature, self.task, self.physique, settings.ppo.creatures, "train", settings.seed, threads
        )
        self.environment.reset()
        self.learner = Ppo(self.environment, settings.ppo, settings.seed, device)

    def start_from(self, policy: Policy) -> None:
        environment = self.environment
        self.learner.adopt(
            *matched(policy, environment.sense_names, environment.action_names, self.learner.settings.hidden)
        )

    def learn(
        self,
        samples: int | None,
        minutes: float | None,
        watch: Callable[[Progress], None],
        interrupted: Callable[[], bool],
        attend: Attendant,
    ) -> str:
        learner, history = self.learner, self.history
        began = saved = time.monotonic()
        first_samples, earlier_seconds = learner.samples, history.seconds
        goal = samples or (None if minutes else self.task.samples)
        while True:
            spent = time.monotonic() - began
            history.seconds = earlier_seconds + spent
            stops = {
                "interrupted": interrupted(),
                "samples": samples and learner.samples >= samples,
                "minutes": minutes and spent >= 60 * minutes,
            }
            judged = None if samples or minutes else verdict(history.tests, self.task.samples)
            if stopped := next((reason for reason, holds in stops.items() if holds), judged):
                break
            row = self._update()
            left = [60 * minutes - spent] if minutes else []
            if goal and goal > learner.samples and spent > 0:
                left.append((goal - learner.samples) * spent / (learner.samples - first_samples))
            share = max(learner.samples / goal if goal else 0, spent / (60 * minutes) if minutes else 0)
            watch(Progress(learner.samples, min(share, 1), min(left, default=None), row["score"], row["fall_rate"]))
            attend(self, row)
            if time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS:
                self.save()
                saved = time.monotonic()
        if not self.run.policy_path.exists():
            save_policy(self.policy(), self.run.policy_path)
        self.save()
        return stopped

    def report(self) -> Evaluation:
        if not self.history.tests or self.history.tests[-1][0] != self.learner.samples:
            self._test()
            self.save()
        best = load_policy(self.run.policy_path)
        evaluation = evaluate(best, threads=self.threads)
        self.run.save_evaluation(evaluation)
        take = play(best, seconds=30 * best.creature.time_scale).take
        title = f"{best.creature.name}: {self.task.name}"
        write_report(self.run.report_path, title, self.history.metrics, take, evaluation.endings)
        return evaluation

    def _update(self) -> dict[str, float]:
        learner, history, before = self.learner, self.history, self.learner.samples
        self.environment.rules["polish"] = history.polish
        rollout, figures = learner.improve()
        row = {"samples": learner.samples, "seconds": history.seconds} | self._figures(rollout) | figures
        if row["fall_rate"] < 0.5:
            history.polish = min(history.polish + (learner.samples - before) / POLISH_SAMPLES, 1.0)
        if learner.updates % UPDATES_IN_A_ROW == 0 or not history.metrics:
            history.metrics.append({name: float(f"{value:.7g}") for name, value in row.items()})
        interval = self.task.samples / TESTS_IN_A_RUN
        if learner.samples // interval > before // interval:
            self._test()
        return row

    def _figures(self, rollout: Rollout) -> dict[str, float]:
        environment = self.environment
        ended = np.bincount(rollout.endings.ravel(), minlength=len(environment.endings) + 1)[1:] / rollout.endings.size
        hazard, steps = float(ended[:-1].sum()), self.task.episode_steps
        fall_rate = 1 - (1 - hazard) ** steps
        return {
            "score": float(rollout.rewards.mean()),
            "episode_seconds": (fall_rate / hazard if hazard else steps) * environment.seconds_per_step,
            "fall_rate": fall_rate,
            "polish": self.history.polish,
            **({"level": float(environment.per_creature("episode", "level").mean())} if self.task.terrain else {}),
            **{
                f"term/{name}": float(cost)
                for name, cost in zip(self.task.costs, environment.mean_costs(), strict=True)
            },
            **{f"ending/{name}": float(rate) for name, rate in zip(environment.endings, ended, strict=True)},
        }

    def policy(self) -> Policy:
        environment, learner = self.environment, self.learner
        names = environment.sense_names, environment.action_names
        figures = learner.normaliser.mean, learner.normaliser.scale
        return Policy(
            environment.creature,
            self.task,
            self.physique,
            *names,
            *figures,
            Perceptron(learner.actor_layers()),
            learner.samples,
        )

    def _test(self) -> None:
        """Keep the policy if it is the best so far. Seed 1, so that the final test, on seed 0, is still unseen."""
        policy, tests = self.policy(), self.history.tests
        steps = SHOVED_TEST_STEPS if self.task.tested_with_shoves else min(TEST_STEPS, self.task.episode_steps)
        seconds = steps * self.environment.seconds_per_step
        result = evaluate(policy, TEST_EPISODES, seconds, seed=1, threads=self.threads, measured=False)
        if not self.in_plain_world or result.score * (1 - result.fall_rate / 2) >= max(
            (score * (1 - falls / 2) for _, score, falls in tests), default=0
        ):
            save_policy(policy, self.run.policy_path)
        tests.append((policy.samples, result.score, result.fall_rate))

    def save(self) -> None:
        header, arrays = self.learner.save()
        arrays |= {f"creatures/{key}": values for key, values in self.environment.storage.save().items()}
        self.run.save_checkpoint({"learner": header, "history": asdict(self.history)}, arrays)
        self.run.save_metrics(self.history.metrics)

    def restore(self, header: dict[str, Any], arrays: dict[str, Any]) -> None:
        storage = self.environment.storage
        try:
            self.history = _History(**header["history"])
            self.learner.restore(header["learner"], arrays)
            storage.restore({key: arrays[f"creatures/{key}"] for key in storage.save(np.arange(0))})
        except (KeyError, TypeError, ValueError, RuntimeError):
            raise ThewError(f"the checkpoint in {self.run.folder} does not fit its creature and task") from None
        if not self.task.terrain and storage.read("whole", "height_field").any():  # on hills that are no longer there
            storage.write("whole", "height_field", 0)
            self.environment.reset()
        storage.fill_spare_lanes()
