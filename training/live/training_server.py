"""The training server: runs the trainer, sends Blender its progress, and applies changes that arrive meanwhile."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...solver.body.creature import Creature
from ...solver.body.validation import validated
from ...solver.errors import ThewError
from ...solver.files.atomic import FileInUseError
from ...solver.files.schema import from_data, to_data
from ...solver.ground import Plane
from ..evaluation.diagnosis import diagnose
from ..evaluation.findings import save_diagnosis
from ..performing.grounds import hills
from ..performing.recasting import first_policy
from ..runs.generation import save_generation
from ..runs.knowledge import knowledge
from ..runs.policy import Policy, load_policy, save_policy
from ..runs.repertoire import load_moves
from ..runs.run import Run, RunSettings
from ..runs.warm_start import warm_start
from ..tasks.catalogue import TASKS, learnable, orders_of
from ..tasks.fitting import creature_for, in_stages, require_able
from ..tasks.task import Task
from ..tasks.task_file import checked
from ..trainer import Progress, Training, train
from .channel import Channel
from .messages import Message

NEWEST_NAME = ".newest.safetensors"
SECONDS_BETWEEN_REPORTS = 0.25
SECONDS_BETWEEN_POLICIES = 2.0
SECONDS_BETWEEN_CHECKPOINTS = 10.0


class TrainingServer:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._next: Message | None = None  # the request to train on next
        self._stopping = False
        self._world, self._hill_height = [1.0, 1.0, 0.0], 0.0
        self._evolving: dict[str, Any] = {}  # the population and the mutation, as last asked for
        self._training: Training | None = None  # of a repertoire, that of its gaits
        self._earlier_moves: dict[str, Policy] = {}
        self._run, self._task = Run(""), TASKS["stand"]  # of the request in hand
        self._progress: Progress | None = None
        self._done_at: dict[str, float] = {}

    def serve(self) -> None:
        self._next = self._channel.receive(wait=True)
        while request := self._next:
            self._train(request, self._training.policy() if self._training else None)

    def _train(self, request: Message, start_from: Policy | None) -> None:
        self._next, self._world, self._hill_height, self._done_at = None, request["world"], 0.0, {}
        run = self._run = Run(request["folder"])
        if request["resume"]:
            creature, settings = run.creature(), run.settings()
        else:
            # A change of task keeps the learner and its settings.
            before = self._training.settings if self._training else None
            task = checked(from_data(Task, request["task"]))
            settings = replace(before, task=task) if before else _settings(task, request)
            creature = None
        creature = creature or validated(from_data(Creature, request["creature"]))
        self._task = learnable(settings.task, settings.evolves, len(creature.legs))
        if request["resume"]:
            if run.checkpoint_path.exists():
                self._channel.send("policy", path=str(run.checkpoint_path))
        elif not self._training:
            start_from = self._begin(creature, settings, run, request["earlier"])
        summary = train(
            creature,
            settings,
            run.folder,
            minutes=request["minutes"] or None,
            resume=request["resume"],
            start_from=start_from,
            earlier_moves=self._earlier_moves,
            threads=request["threads"],
            watch=lambda progress: setattr(self, "_progress", progress),
            interrupted=self._interrupted,
            attend=self._after_update,
        )
        if self._stopping or self._channel.closed:
            self._next = None
        if self._stopping and not self._channel.closed:  # one that runs to its end is diagnosed for its report
            save_diagnosis(diagnose(load_policy(run.folder), run.metrics()), run.folder)
        if not self._next:
            falls = summary.evaluation.fall_rate if summary.evaluation else None
            self._channel.send("finished", reason=summary.stopped, samples=summary.samples, fall_rate=falls)

    def _begin(self, creature: Creature, settings: RunSettings, run: Run, earlier: list[str]) -> Policy | None:
        """Chooses the policy to start from, and gives the preview something to play until the first update."""
        require_able(creature, settings.task)
        run.require_free()
        if start := warm_start(creature, settings, map(Path, earlier)):
            self._channel.send("warm", text=start.sentence)
            with suppress(ThewError):
                self._earlier_moves = load_moves(start.folder)
        source = start.policy if start else None
        creature = creature_for(creature, settings.task)[0]
        for task in in_stages(creature, settings.task):
            self._offer(first_policy(creature, task, source), run)
        return source

    def _offer(self, policy: Policy, run: Run) -> None:
        with suppress(ThewError):  # the preview can do without this one
            save_policy(policy, path := run.folder / NEWEST_NAME)
            self._channel.send("policy", path=str(path))

    def _interrupted(self) -> bool:
        while message := self._channel.receive(wait=False):
            if message.kind == "world":
                self._world = message["world"]
            elif message.kind == "evolve":
                self._evolving |= message.values
            elif message.kind == "train":
                self._next = message
            else:
                self._stopping = True
        return self._stopping or self._channel.closed or self._next is not None

    def _after_update(self, training: Training, row: dict[str, float]) -> None:
        progress, is_a_move = self._progress, training.run.folder != self._run.folder
        self._training = self._training if is_a_move else training
        if training.settings.evolves:
            environment = training.environment
            training.adjust(**self._evolving)
            self._hill_height *= training.environment is environment
        self._change_world(training)
        if self._due("checkpoint", SECONDS_BETWEEN_CHECKPOINTS):
            with suppress(FileInUseError):  # the next checkpoint will do
                training.save()
        if self._due("policy", SECONDS_BETWEEN_POLICIES) and not is_a_move:
            with suppress(ThewError):
                if generation := training.generation():
                    save_generation(generation, training.run.generation_path)
            self._offer(training.policy(), training.run)
        if progress and self._due("report", SECONDS_BETWEEN_REPORTS):
            rows = training.history.metrics
            self._channel.send(
                "progress",
                folder=str(self._run.folder),
                move=(training.task.clip or training.task.name) * is_a_move,
                known=knowledge(self._run.folder) if orders_of(self._task).tests_each_gait else {},
                share=progress.share_done,
                seconds_left=progress.seconds_left,
                usual_samples=training.usual_samples,
                row=row,
                task=to_data(self._task),
                learner=training.settings.learner,
                network=training.settings.network,
                curve=[[r["samples"], r["score"], r["fall_rate"]] for r in [*rows[:: len(rows) // 150 + 1], row]],
            )

    def _change_world(self, training: Training) -> None:
        gravity, friction, height = self._world
        environment = training.environment
        environment.set_world(gravity, friction)
        if height != self._hill_height and not environment.ground.uneven:  # such a task keeps its own
            environment.set_ground(hills(height, environment.creature.length_scale) if height else Plane())
            environment.reset()  # or those in mid-stride would be buried
            self._hill_height = height
        training.in_plain_world = (gravity, friction, self._hill_height) == (1, 1, 0)

    def _due(self, what: str, interval: float) -> bool:
        if due := time.monotonic() - self._done_at.get(what, -interval) >= interval:
            self._done_at[what] = time.monotonic()
        return due


def _settings(task: Task, request: Message) -> RunSettings:
    settings = RunSettings(task, request["seed"], request["learner"], request["network"])
    return settings.adjusted(**request["evolution"]) if settings.evolves else settings
