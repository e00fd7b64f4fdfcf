"""Training in a terminal: a progress bar, Ctrl-C that saves, and the outcome in words."""

import argparse
import gc
import signal
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..solver.body.creature import Creature
from ..training.machine import STOP_SIGNALS
from .progress import SECONDS_BETWEEN_LINES
from .streams import warn

if TYPE_CHECKING:
    from ..training.runs.run import RunSettings
    from ..training.tasks.task import Task
    from ..training.trainer import Progress, Summary

_OUTCOMES = {
    "learned": "Stopped because the skill is learned",
    "stuck": "Stopped because it is stuck",
    "samples": "Reached its samples",
    "minutes": "Used up its minutes",
}


def train_with_progress(
    creature: Creature, settings: "RunSettings", folder: Path, args: argparse.Namespace
) -> "Summary":
    from ..training.runs.knowledge import knowledge, knowledge_in_words
    from ..training.runs.policy import load_policy
    from ..training.runs.repertoire import load_moves
    from ..training.runs.run import Run
    from ..training.runs.tensorboard_log import TensorBoardLog
    from ..training.runs.warm_start import runs_beside, warm_start
    from ..training.tasks.catalogue import learnable, orders_of, suited
    from ..training.tasks.fitting import creature_for, objections
    from ..training.trainer import train

    settings = replace(settings, task=learnable(suited(settings.task, creature), settings.evolves, len(creature.legs)))
    warn_of_idle_style(creature, settings.task)
    log = TensorBoardLog() if args.tensorboard else None
    for finding in objections(creature, settings.task):
        if finding.severity == "warning":
            warn(finding.message)
    for note in creature_for(creature, settings.task)[1]:
        print(note, file=sys.stderr)
    start_from, run, source = args.start_from and load_policy(args.start_from), Run(folder), args.start_from
    if args.resume and not run.exists:
        warn(f"there is no run in {folder} to resume, so this is a new one")
    if args.resume and start_from and run.checkpoint_path.exists():
        warn(f"--start-from is ignored, as {folder} goes on from its own policy; to use it, train in a new folder")
        start_from = None
    may_choose = not (args.start_from or args.from_scratch or args.resume or run.exists)
    if may_choose and (earlier := warm_start(creature, settings, runs_beside(folder))):
        print(f"{earlier.sentence} Add --from-scratch to start afresh.", file=sys.stderr)
        start_from, source = earlier.policy, earlier.folder
    if args.network and settings.learner == "neat":
        warn("--network is ignored, as neat grows a network of its own")
    display, interrupt = _Display(settings.task.name), threading.Event()
    usual_handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}

    def stop_at_once() -> None:
        for number, handler in usual_handlers.items():
            signal.signal(number, handler)

    def save_then_stop(*_: object) -> None:
        interrupt.set()
        stop_at_once()  # if it is pressed again

    def watch(progress: "Progress") -> None:
        # Until there is something to save, and again once it is saved, Ctrl-C just stops.
        if not interrupt.is_set():
            for number in usual_handlers:
                signal.signal(number, save_then_stop)
        display.show(progress)

    def saved() -> None:
        stop_at_once()
        if interrupt.is_set():
            display.close()
            print("Saved. Add --resume to go on.", file=sys.stderr)
            gc.freeze()  # or Python spends a second on PyTorch's objects as it exits
            raise KeyboardInterrupt

    try:
        summary = train(
            creature,
            settings,
            folder,
            samples=args.samples,
            minutes=args.minutes,
            resume=args.resume,
            start_from=start_from,
            earlier_moves=load_moves(source) if start_from else None,
            threads=args.threads,
            device=args.device,
            watch=watch,
            interrupted=interrupt.is_set,
            attend=log.attend if log else lambda training, row: None,
            saved=saved,
        )
    finally:
        stop_at_once()
        display.close()
        if log:
            log.close()
    assert summary.evaluation
    if summary.stopped == "samples" and not display.has_shown:
        warn(f"nothing was trained: --samples counts the whole run, which has {summary.samples:,} already")
    print(f"{_OUTCOMES[summary.stopped]}: {summary.samples:,} samples in {_clock(summary.seconds)}.")
    print(f"Score {summary.evaluation.score:.2f}; {summary.evaluation.fall_rate:.0%} of test episodes end in a fall.")
    if orders_of(settings.task).tests_each_gait:
        print(knowledge_in_words(knowledge(folder)))
    print(f"See {folder / 'report.png'}")
    return summary


def warn_of_idle_style(creature: Creature, task: "Task") -> None:
    from ..training.tasks.idle_style import idle_style

    for name in idle_style(creature, task):
        warn(f"the style's {name} has no effect on {task.name}")


def warn_if_unlearned(summary: "Summary", folder: Path) -> None:
    """As a command's last words, where they cannot be missed."""
    from ..training.evaluation.findings import FAR_FROM_CLIP, read_diagnosis
    from ..training.evaluation.verdict import is_good

    assert summary.evaluation
    findings = read_diagnosis(folder) or ()
    if summary.stopped == "stuck":
        cause = findings[0] if findings else f"See {folder / 'report.png'}."
        warn(f"training stopped because it was stuck, so the skill is not learned. {cause}")
    elif summary.stopped != "learned" and not is_good(summary.evaluation.score, summary.evaluation.fall_rate):
        warn(f"the skill is not learned yet; add --resume and more --{summary.stopped} to train on")
    elif far := next((each for each in findings if each.name == FAR_FROM_CLIP), None):
        warn(str(far))


def _clock(seconds: float) -> str:
    return f"{round(seconds) // 60}:{round(seconds) % 60:02}"


class _Display:
    def __init__(self, task: str) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

        columns = (
            TextColumn(f"Learning to {task}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.description}"),
        )
        self._bar = Progress(*columns, console=Console(stderr=True), refresh_per_second=2)
        self._row, self._last_line = self._bar.add_task("", total=1), -SECONDS_BETWEEN_LINES
        self.has_shown = False

    def show(self, progress: "Progress") -> None:
        self.has_shown = True
        left = "nearly there" if progress.seconds_left is None else f"{_clock(progress.seconds_left)} left"
        text = (
            f"{left}, {progress.samples / 1e6:.1f}M samples, score {progress.score:.2f}, falls {progress.fall_rate:.0%}"
        )
        if self._bar.console.is_terminal:
            self._bar.start()
            self._bar.update(self._row, completed=progress.share_done, description=text)
        elif time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            filled = round(20 * progress.share_done)
            print(f"[{'#' * filled:<20}] {progress.share_done:4.0%} {text}", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()
