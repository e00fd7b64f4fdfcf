"""The arguments that say how to train, shared by the commands that do."""

import argparse
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..solver.errors import ThewError
from ..solver.files.typed_numbers import COUNT, MINUTES, RATIO
from ..training.learners.settings import LEARNERS, MUTATIONS, NETWORKS, POPULATIONS, EvolutionSettings
from ..training.performing.shot import GAITS
from ..training.planners.strokes.stroke import SWIMS
from ..training.tasks.catalogue import TASKS, settings_of, with_gait
from ..training.tasks.task import CONTROLS, USUAL_CLOSENESS, Style, with_clips
from .parsing import SEED, Number, word

if TYPE_CHECKING:
    from ..training.runs.run import RunSettings


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--task",
        metavar="NAME",
        help=f"{', '.join(TASKS)}, or a .toml task file; with --clip, the default is imitate",
    )
    parser.add_argument(
        "--samples", type=Number(COUNT, 1), metavar="N", help="stop at this many in all (default: when learned)"
    )
    parser.add_argument("--minutes", type=Number(MINUTES, 0.001), metavar="M", help="stop after this long")
    parser.add_argument("--seed", type=SEED, metavar="S", help="another seed gives another result (default 0)")
    parser.add_argument("--resume", action="store_true", help="go on with the run that is already there")
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--start-from",
        type=Path,
        metavar="RUN",
        help="begin with its policy (default: the best beside the new run)",
    )
    start.add_argument("--from-scratch", action="store_true", help="begin with no earlier run's policy")
    parser.add_argument("--learner", choices=LEARNERS, help="default ppo")
    parser.add_argument("--network", choices=NETWORKS, help="for ppo; mamba has memory (default mlp)")
    parser.add_argument("--control", choices=CONTROLS, help="what actions set (default reflex)")
    parser.add_argument(
        "--clip",
        action="append",
        metavar="ACTION",
        help="one to imitate; repeat it for several. gait:walk is a generated walk",
    )
    parser.add_argument("--gait", type=word, metavar="NAME", help=f"the one to learn: {', '.join(GAITS[1:])}")
    parser.add_argument("--style-from", metavar="ACTION", help="a walk, a run or a stroke whose manner it takes")
    parser.add_argument("--stroke", choices=SWIMS, help="how it swims (default: to suit its body)")
    parser.add_argument(
        "--air",
        type=Number(RATIO, 0.01),
        metavar="TIMES",
        help="the Earth's, to fly in (default: as thick as it needs)",
    )
    parser.add_argument(
        "--gravity", type=Number(RATIO, 0.1, 1), metavar="TIMES", help="the Earth's, to fly in: less needs thinner air"
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="where the networks learn")
    parser.add_argument("--threads", type=Number(COUNT, 1, 256), metavar="N", help="default: every core")
    parser.add_argument("--tensorboard", action="store_true", help="also log to the run's folder tensorboard")
    evolution, usual = parser.add_argument_group("es, ga and neat; these may change on resuming"), EvolutionSettings()
    evolution.add_argument(
        "--population",
        type=Number(COUNT, *POPULATIONS),
        metavar="N",
        help=f"members in a generation (default {usual.population})",
    )
    evolution.add_argument(
        "--mutation",
        type=Number(RATIO, *MUTATIONS),
        metavar="SIZE",
        help=f"how far they stray from their parents (default {usual.mutation})",
    )
    style = parser.add_argument_group("style")
    style.add_argument("--energy", type=Number(RATIO, 0), help="0.25 tired to 4 lively (default 1)")
    style.add_argument("--smoothness", type=Number(RATIO, 0), help="0.25 snappy to 4 soft (default 1)")
    style.add_argument("--stride", type=Number(RATIO, 0), help="0.5 short and quick to 1.5 long and slow (default 1)")
    style.add_argument("--crouch", type=Number(RATIO, 0), help="0 upright to 1 sneaking (default 0)")
    style.add_argument("--liveliness", type=Number(RATIO, 0), help="of a stand: 0 still to 3 restless (default 1)")
    style.add_argument(
        "--closeness", type=Number(RATIO, 0), help=f"to a clip: 0 at ease to 1 (default {USUAL_CLOSENESS})"
    )


def run_settings(args: argparse.Namespace, folder: Path) -> "RunSettings":
    """What is not given again on resuming stays as the run has it."""
    from ..training.runs.run import Run, RunSettings
    from ..training.tasks.task_file import checked, find_task

    def given(*names: str) -> dict[str, Any]:
        return {name: getattr(args, name) for name in names if getattr(args, name) is not None}

    if args.task is None and args.clip is None and args.gait is None and args.style_from is None:
        raise ThewError(f"say what to learn: --task with one of {', '.join(TASKS)}, or --clip with an action")
    name = ("imitate" if args.clip else "walk") if args.task is None else args.task.strip()
    run, task = Run(folder), find_task(name)
    if args.clip is not None and not {"clip", "clips"} & {*settings_of(task)}:
        raise ThewError(f"--clip goes with --task imitate or repertoire, and {task.name} follows no clip")
    if args.gait and args.style_from:
        raise ThewError("--style-from takes the gait from its clip, so leave out --gait")
    if args.gait and "gaits" not in settings_of(task):
        raise ThewError(f"--gait goes with --task walk, run or steer, and {task.name} has no gait to choose")
    settings = run.settings() if args.resume and run.exists else RunSettings(task)
    if name.casefold() == settings.task.name:
        task = settings.task
    style = replace(task.style, **given(*(each.name for each in fields(Style))))
    task = with_clips(task, args.clip) if args.clip else task
    task = with_gait(task, args.gait) if args.gait else task
    task = checked(replace(task, style=style, **given("control", "style_from", "stroke", "air", "gravity")))
    settings = replace(settings, task=task, **given("seed", "learner", "network")).adjusted(
        args.population, args.mutation
    )
    settings.check()
    return settings
