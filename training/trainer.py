"""Training a creature at a task, in a run folder."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from ..solver.body.creature import Creature
from ..solver.body.validation import validated
from ..solver.errors import ThewError
from ..solver.files.atomic import FileInUseError, PathLike
from .control.controller import Controller
from .evaluation.diagnosis import diagnose
from .evaluation.each_gait import gait_failures
from .evaluation.findings import save_diagnosis
from .evaluation.scoring import Evaluation, evaluate
from .evaluation.verdict import Verdict, verdict
from .learners.choosing import creatures_for, learner_for
from .learners.evolution import Evolution
from .learners.learner import Checker, never
from .machine import usable_cores
from .performing.playback import play
from .runs import version_1
from .runs.checkpoint import restore_checkpoint, save_checkpoint, stored_controller
from .runs.file_names import MOVES_NAME
from .runs.generation import MOST_MEMBERS, Generation, save_generation
from .runs.history import History
from .runs.policy import Policy, load_policy, save_policy
from .runs.run import Run, RunSettings
from .runs.transfer import head_start, matched, sized_for
from .tasks.catalogue import learnable, orders_of
from .tasks.environment import Environment
from .tasks.fitting import controller_for, creature_for, require_able
from .tasks.kernels.layout import TaskBatch
from .tasks.task_file import checked

MOST_THREADS = 16  # unless more are asked for
TESTS_IN_A_RUN = 12  # over the usual samples
TEST_EPISODES, TEST_STEPS = 64, 300
TEST_LUCK = 0.05  # of the score, where orders differ widely: within this of the best, the newer policy is kept
SHOVED_TEST_STEPS = 700  # several shoves, each from where the last one left it
SECONDS_BETWEEN_CHECKPOINTS = 20.0
LONGEST_BEGINNING = 1_200_000  # samples
POLISH_SAMPLES = 1_000_000  # of staying up, at most, over which the finer costs come to their full weight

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


@dataclass(frozen=True)
class _Budget:
    samples: int | None
    minutes: float | None
    is_a_limit: bool  # it may stop sooner, once it has learned


class _InterruptedError(Exception):
    pass


def train(
    creature: Creature,
    settings: RunSettings,
    folder: PathLike,
    *,
    samples: int | None = None,
    minutes: float | None = None,
    resume: bool = False,
    start_from: Policy | None = None,
    earlier_moves: dict[str, Policy] | None = None,
    threads: int | None = None,
    device: str = "cpu",
    watch: Callable[[Progress], None] = lambda progress: None,
    interrupted: Callable[[], bool] = lambda: False,
    attend: Attendant = lambda training, row: None,
    saved: Callable[[], None] = lambda: None,
) -> Summary:
    """Train until `samples` in all or `minutes` more; with neither, until the skill is learned or stuck.

    A repertoire goes on to its moves, and each part stops once it is learned. They start from `earlier_moves`.
    `interrupted` is asked many times a second. `saved` is called once learning is over and on disk, before the report.
    """
    creature = validated(creature)
    settings = sized_for(start_from, settings) if start_from else settings
    settings = replace(settings, task=learnable(settings.task, settings.evolves, len(creature.legs)))
    settings.check()
    require_able(creature, checked(settings.task))
    creature = creature_for(creature, settings.task)[0]
    moves = orders_of(settings.task)(creature, settings.task).moves()
    parts = {Path(folder): settings.task} | {Path(folder, MOVES_NAME, name): task for name, task in moves.items()}
    usual, began = np.cumsum([0, *(task.samples for task in parts.values())]), time.monotonic()
    done: list[Summary] = []

    def watch_all(progress: Progress) -> None:
        before, own = usual[len(done)], usual[len(done) + 1] - usual[len(done)]
        share = (before + own * min(progress.samples / own, 1)) / usual[-1]
        count, spent = progress.samples + sum(each.samples for each in done), time.monotonic() - began
        share = min(max(share, count / samples if samples else 0, spent / (60 * minutes) if minutes else 0), 1)
        left = spent * (1 - share) / share if not resume else None
        watch(replace(progress, samples=count, share_done=float(share), seconds_left=left))

    for place, task in parts.items():
        run, own, source = Run(place), replace(settings, task=task), (earlier_moves or {}).get(task.clip or task.name)
        if done:
            source = None if run.exists else source
            own = sized_for(source, own) if source else own
        budget = _Budget(
            samples and samples - sum(each.samples for each in done),
            minutes and minutes - (time.monotonic() - began) / 60 * bool(done),
            is_a_limit=bool(moves),
        )
        if any(each is not None and each <= 0 for each in (budget.samples, budget.minutes)):
            break
        training = _begun(creature, own, run, resume, source if done else start_from, threads, device)
        with run.locked():
            _require_usable(
                run, creature, training.settings, resume
            )  # again, as another trainer may have come and gone
            if run.checkpoint_path.exists():
                training.history = restore_checkpoint(run, training.learner, training.environment)
            run.begin(
                creature, training.settings
            )  # on resuming too, so that a folder that cannot be written shows at once
            if source if done else start_from:
                training.save()
            stopped = training.learn(budget, watch_all if moves else watch, interrupted, attend)
            saved()
            evaluation = None if stopped == "interrupted" else training.report()
        done.append(Summary(stopped, training.learner.samples, training.history.seconds, evaluation))
        if stopped not in ("learned", "stuck"):
            break
    stopped = done[0].stopped if done[-1].stopped in ("learned", "stuck") else done[-1].stopped
    totals = sum(each.samples for each in done), sum(each.seconds for each in done)
    return Summary(stopped, *totals, None if stopped == "interrupted" else done[0].evaluation)


def _begun(
    creature: Creature,
    settings: RunSettings,
    run: Run,
    resume: bool,
    start_from: Policy | None,
    threads: int | None,
    device: str,
) -> "Training":
    """Nothing is written yet."""
    if resume and run.exists:
        settings = replace(settings, task=version_1.task_to_resume(run.settings().task, settings.task))
    _require_usable(run, creature, settings, resume)
    controller = stored_controller(run) if run.checkpoint_path.exists() else None
    training = Training(run, creature, settings, threads or min(usable_cores(), MOST_THREADS), device, controller)
    if start_from:
        training.start_from(start_from)
    return training


def _require_usable(run: Run, creature: Creature, settings: RunSettings, resume: bool) -> None:
    if not (resume and run.exists):
        return run.require_free()
    advice = "to build on it, use --start-from and a new folder"
    if run.creature() not in (None, creature):
        raise ThewError(f"{run.folder} was trained on another creature; {advice}")
    if run.policy_path.exists() and not run.checkpoint_path.exists():
        raise ThewError(f"{run.folder} has lost its {run.checkpoint_path.name}; {advice}")
    before = run.settings()
    if before.evolves:
        before = before.adjusted(settings.evolution.population, settings.evolution.mutation)
    for each in fields(settings):
        if getattr(before, each.name) != getattr(settings, each.name):
            raise ThewError(f"{run.folder} was started with another {each.name}; {advice}")


class Training:
    def __init__(
        self,
        run: Run,
        creature: Creature,
        settings: RunSettings,
        threads: int,
        device: str,
        controller: Controller | None = None,
    ) -> None:
        self.run, self.settings, self.task, self.threads = run, settings, settings.task, threads
        self.controller, self.history = controller or controller_for(creature, settings.task), History()
        self.in_plain_world = True  # the tests are held there, so they cannot rank what was learned in another
        self.environment = self._environment(creature)
        self.learner = learner_for(settings, self.environment, threads, device)
        self.usual_samples = self.task.samples * self.learner.patience

    def _environment(self, creature: Creature) -> Environment:
        count, seed = creatures_for(self.settings), self.settings.seed
        environment = Environment(creature, self.task, count, "train", seed, self.threads, self.controller)
        environment.reset()
        return environment

    def start_from(self, policy: Policy) -> None:
        network, *figures = matched(policy, self.environment.sense_names, self.environment.action_names)
        self.history.head_start = head_start(policy, self.task)
        self.history.polish = min(self.history.polish + self.history.head_start, 1.0)
        self.learner.adopt(network, self.history.head_start)
        self.learner.normaliser.adopt(*figures)

    def adjust(self, population: int | None = None, mutation: float | None = None) -> None:
        """Between updates. Another population gets a new `environment`, in the plain world."""
        settings = self.settings.adjusted(population, mutation)
        settings.check()
        if isinstance(self.learner, Evolution) and settings != self.settings:
            self.run.save_settings(settings)
            self.settings, self.learner.settings = settings, settings.evolution
            if creatures_for(settings) != self.environment.count:
                self.environment = self._environment(self.environment.creature)
                self.learner.move_to(self.environment)

    def learn(
        self,
        budget: _Budget,
        watch: Callable[[Progress], None],
        interrupted: Callable[[], bool],
        attend: Attendant,
    ) -> str:
        learner, history, samples, minutes = self.learner, self.history, budget.samples, budget.minutes
        began = saved = time.monotonic()
        first_samples, earlier_seconds = learner.samples, history.seconds
        earlier_cpu_seconds = history.cpu_seconds - time.process_time()
        goal, stopped = samples or (None if minutes else self.usual_samples), None

        def check() -> None:
            if interrupted():
                raise _InterruptedError

        with suppress(_InterruptedError):
            while True:
                spent = time.monotonic() - began
                history.seconds, history.cpu_seconds = (
                    earlier_seconds + spent,
                    earlier_cpu_seconds + time.process_time(),
                )
                check()
                if self._test_is_due():
                    self._test(check)
                stops = {
                    "samples": samples and learner.samples >= samples,
                    "minutes": minutes and spent >= 60 * minutes,
                }
                judged = self._verdict() if budget.is_a_limit or not (samples or minutes) else None
                if stopped := next((reason for reason, holds in stops.items() if holds), judged):
                    break
                row = self._update(check)
                left = [60 * minutes - spent] if minutes else []
                if goal and goal > learner.samples and spent > 0:
                    left.append((goal - learner.samples) * spent / (learner.samples - first_samples))
                share = max(learner.samples / goal if goal else 0, spent / (60 * minutes) if minutes else 0)
                watch(Progress(learner.samples, min(share, 1), min(left, default=None), row["score"], row["fall_rate"]))
                attend(self, row)
                if time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS:
                    with suppress(FileInUseError):  # the next checkpoint will do
                        self.save()
                    saved = time.monotonic()
        self.save()
        return stopped or "interrupted"

    def report(self) -> Evaluation:
        from .pictures.report import write_report  # Matplotlib takes a second to load

        if not self.history.tests or self.history.tests[-1][0] != self.learner.samples:
            self._test(never)
        best = load_policy(self.run.policy_path)
        evaluation = evaluate(best, threads=self.threads)
        self.run.save_evaluation(evaluation)
        findings = diagnose(best, self.history.metrics)
        save_diagnosis(findings, self.run.folder)
        take = play(best, seconds=30 * best.creature.time_scale).take
        title = f"{best.creature.name}: {self.task.name}"
        write_report(self.run.report_path, title, self.history.metrics, take, evaluation.endings, findings)
        return evaluation

    def _update(self, check: Checker) -> dict[str, float]:
        learner, history, before = self.learner, self.history, self.learner.samples
        self.environment.set(TaskBatch.settings.polish, history.polish)
        self.environment.starts.weigh(history.failure_rates)
        experience, figures = learner.improve(check)
        history.failure_rates = self.environment.starts.failure_rates()
        row = {"samples": learner.samples} | history.figures(self.environment, experience) | figures
        # Stumbles count as falls until it is polished, so one with many gaits would otherwise wait for ever.
        if row["fall_rate"] < 0.5 or ("stumbled" in self.task.endings and before > LONGEST_BEGINNING):
            span = min(POLISH_SAMPLES, self.task.samples / 4) * learner.patience
            history.polish = min(history.polish + (learner.samples - before) / span, 1.0)
        history.note(learner.updates, row)
        return row

    def policy(self) -> Policy:
        environment, learner = self.environment, self.learner
        names = environment.sense_names, environment.action_names
        figures = learner.normaliser.mean, learner.normaliser.scale
        return Policy(
            environment.creature, self.task, self.controller, *names, *figures, learner.network(), learner.samples
        )

    def generation(self) -> Generation | None:
        """The newest, if the learner has generations."""
        if not (isinstance(self.learner, Evolution) and (ranking := self.learner.ranking)):
            return None
        ranks = np.linspace(0, len(ranking) - 1, min(len(ranking), MOST_MEMBERS)).round().astype(int)
        champion, (scores, networks) = self.policy(), zip(*(ranking[rank] for rank in ranks), strict=True)
        members = tuple(replace(champion, network=each) for each in networks)
        return Generation(self.learner.updates, champion, members, scores)

    def _verdict(self) -> Verdict | None:
        history, allowed = self.history, self.environment.orders.allowed_falls()
        return verdict(history.tests, self.usual_samples, history.head_start, allowed, history.metrics)

    def _test_is_due(self) -> bool:
        """Told from the history, so that a test that was interrupted is held on resuming."""
        interval, tests = self.usual_samples / TESTS_IN_A_RUN, self.history.tests
        if self.history.head_start and not tests:  # so that it never ends worse than it began
            return True
        return self.learner.samples // interval > (tests[-1][0] if tests else 0) // interval

    def _test(self, check: Checker) -> None:
        """Keep the policy if it is the best so far. Seed 1, so that the final test, on seed 0, is still unseen."""
        policy, tests = self.policy(), self.history.tests
        steps = SHOVED_TEST_STEPS if self.task.tested_with_shoves else min(TEST_STEPS, self.task.episode_steps)
        seconds = steps * self.environment.seconds_per_step
        result = evaluate(policy, TEST_EPISODES, seconds, seed=1, threads=self.threads, measured=False, check=check)
        if not self.run.checkpoint_path.exists():
            self.save()  # so that a policy without a checkpoint can only mean that one was lost
        self.history.tests += ((policy.samples, result.score, result.fall_rate),)
        best = max((score * (1 - falls / 2) for _, score, falls in tests), default=0)
        luck = TEST_LUCK * bool(self.environment.orders.allowed_falls())
        if not self.in_plain_world or result.score * (1 - result.fall_rate / 2) >= best - luck:
            failures = {self.task.clip or self.task.name: result.fall_rate}
            if self.environment.orders.tests_each_gait:
                failures = gait_failures(policy, self.threads)
            save_policy(replace(policy, failures=failures), self.run.policy_path)
        self.save()  # or a run that is killed would forget this score, and put a worse policy in this one's place

    def save(self) -> None:
        policy = self.policy()
        try:
            save_checkpoint(self.run, self.learner, self.environment, self.history, policy)
            if not self.history.tests or not self.run.policy_path.exists():
                save_policy(policy, self.run.policy_path)
            self.run.save_metrics(self.history.metrics)
            if generation := self.generation():
                save_generation(generation, self.run.generation_path)
        except ThewError as error:
            raise type(error)(f"{error}. What was saved before is unharmed; mend that, then resume the run") from None
