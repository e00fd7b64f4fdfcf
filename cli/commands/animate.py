"""Set a rig up, train it, play it and bake the result, in one go.

The training is kept beside the output, in a run folder that also holds the take.
"""

import argparse
import hashlib
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import count
from pathlib import Path

from ...solver.errors import ThewError
from ...solver.files.atomic import backed_up, holds_something, is_same, read_text, write_text
from ...solver.files.typed_numbers import SECONDS
from ...training.planners.strokes.recognising import skill_in
from ...training.tasks.catalogue import settings_of
from ...training.tasks.task import GAIT_PREFIX, Order, with_clips
from ..bake_options import add_bake_arguments, bake_options
from ..body_options import add_body_arguments, scaling_of
from ..outputs import output_file, require_free
from ..parsing import Number
from ..progress import progress_line
from ..streams import quiet, warn
from ..training_options import add_training_arguments, run_settings
from .rig import creature_from_rig, described

TAKE_NAME = "take.npz"
DIGESTS_NAME = "baked.sha256"  # of each file that was baked from the run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_body_arguments(parser)
    add(
        "-o", "--output", type=output_file, required=True, metavar="out.blend", help="the .blend, .glb or .fbx to write"
    )
    add("--seconds", type=Number(SECONDS, 0.1, 600), metavar="S", help="default 10, or the whole of a one-off move")
    add_training_arguments(parser)
    add_bake_arguments(parser)
    parser.set_defaults(guards_its_output=True)


def run(args: argparse.Namespace) -> None:
    # Whatever can be refused is refused before the long work.
    options, folder = bake_options(args), run_folder(args.output, args.resume)
    before = _digest(args.output)
    protection = _protection(args, folder)

    from ...addon.engine.edits import is_older_export
    from ...solver.take import save_take
    from ...training.performing.playback import play
    from ...training.runs.policy import load_policy
    from ...training.runs.run import Run
    from ..training_progress import train_with_progress, warn_if_unlearned

    with quiet():
        from ...addon.bake.saving import bake_file, check_output
        from ...addon.rig.clips import clip_file

    check_output(args.rig, args.output)
    settings = run_settings(args, folder)
    names = (settings.task.clips or [settings.task.clip]) if "clip" in settings_of(settings.task) else []
    if "clips" in settings_of(settings.task):
        names = list(filter(None, settings.task.clips or [settings.task.clip]))
    actions = [name for name in names if not name.casefold().startswith(GAIT_PREFIX)]
    actions += filter(None, [settings.task.style_from])
    if any(is_same(file[0], args.output) for file in map(clip_file, actions) if file):
        raise ThewError(f"{args.output} holds the clip; choose another name for the result")
    creature = creature_from_rig(args.rig, args.height, args.armature, actions=actions, scaling=scaling_of(args))
    if args.task is None and args.clip and len(names) == len(creature.clips) == 1:
        clip = creature.clips[0]
        if skill := skill_in(creature, clip.angles, clip.cycle):
            print(f'"{clip.name}" is keyed to {skill}, so it learns that, in the manner of the clip.')
            wanted = argparse.Namespace(**vars(args) | {"task": skill, "clip": None, "style_from": clip.name})
            settings = run_settings(wanted, folder)
            names = []
    spelled = dict(zip(dict.fromkeys(actions), (clip.name for clip in creature.clips), strict=False))
    if borrowed := settings.task.style_from:
        settings = replace(settings, task=replace(settings.task, style_from=spelled.get(borrowed, borrowed)))
    if names and actions:
        settings = replace(settings, task=with_clips(settings.task, (spelled.get(name, name) for name in names)))
    if args.resume and (trained := Run(folder).creature()) and is_older_export(trained, creature):
        creature = trained
    print(described(creature))
    print(f"Training in {folder}", flush=True)

    summary = train_with_progress(creature, settings, folder, args)
    with progress_line("Playing") as progress:
        performance = play(
            load_policy(folder), args.seconds, order=args.gait and Order(gait=args.gait), progress=progress
        )
    save_take(performance.take, folder / TAKE_NAME)
    try:
        if not args.overwrite and _digest(args.output) not in (before, ""):
            raise ThewError(f"{args.output} was saved by something else meanwhile, and is left as it is")
        with protection as backup:
            take = replace(performance.take, fall=None)  # told below, with advice
            report = bake_file(args.rig, take, args.output, options, armature=args.armature, fps=args.fps)
    except ThewError as error:
        raise ThewError(f"{error} (the training is safe: `thew bake` can use {folder / TAKE_NAME})") from None
    write_text(folder / DIGESTS_NAME, "\n".join([*_digests(folder), _digest(args.output), ""]))
    print(*report.lines(), f"Wrote {args.output}", sep="\n", flush=True)
    if backup:
        print(f"The file that it replaces is kept as {backup}")
    for warning in report.warnings:
        warn(warning)
    if performance.fall:
        when, how = performance.fall
        advice = "" if summary.stopped == "stuck" else " Add --resume and more --samples to train on."
        print(f"It falls at {when:.1f} s ({how}).{advice}", file=sys.stderr)
    warn_if_unlearned(summary, folder)


def _protection(args: argparse.Namespace, folder: Path) -> AbstractContextManager[Path | None]:
    """Resuming replaces the run's own bake, and neither another file nor a bake that has been worked on since."""
    if args.overwrite or _digest(args.output) in ("", *_digests(folder)):
        return nullcontext()
    if _digests(folder) or not (folder / TAKE_NAME).exists():
        require_free(args.output)
    return backed_up(args.output)  # a run of Thew 0.1 does not say what it wrote


def _digest(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest() if holds_something(path) else ""
    except OSError as error:
        raise ThewError(f"cannot read {path}: {error.strerror}") from None


def _digests(folder: Path) -> list[str]:
    return read_text(folder / DIGESTS_NAME).split() if (folder / DIGESTS_NAME).exists() else []


def run_folder(output: Path, resume: bool) -> Path:
    """For fox.blend: the first of fox.run, fox.run2 and so on that is free, or on resuming the last that is not."""

    def numbered(index: int) -> Path:
        return output.with_suffix(f".run{index if index > 1 else ''}")

    free = next(index for index in count(1) if not numbered(index).exists())
    return numbered(free - 1 if resume else free)
