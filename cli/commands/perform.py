"""Perform a shot's beats in a scene, and bake the result.

Unless --run names one, a repertoire is trained first, and kept in a run folder beside the output.
"""

import argparse
import json
import sys
from contextlib import redirect_stdout
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...solver.errors import ThewError, rounded
from ...solver.files.typed_numbers import COUNT, MINUTES
from ...training.performing.beats.script import ShotFile, read_shot_file
from ..bake_options import add_bake_arguments, bake_options
from ..body_options import add_body_arguments, scaling_of
from ..outputs import output_file
from ..parsing import SEED, Number
from ..progress import progress_line
from ..streams import quiet, warn
from .animate import run_folder
from .rig import creature_from_rig

if TYPE_CHECKING:
    from ...solver.body.creature import Creature
    from ...training.performing.shot import Shot
    from ...training.runs.repertoire import Repertoire


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_body_arguments(parser, "SCENE")
    add = parser.add_argument
    add("shot", type=Path, metavar="SHOT", help="a .toml file that lists the beats and the solids")
    add("-o", "--output", type=output_file, required=True, metavar="FILE", help="the .blend, .glb or .fbx to write")
    add("--run", dest="policy", type=Path, metavar="RUN", help="a repertoire of this rig, or a policy that steers")
    add("--seed", type=SEED, default=0, metavar="S", help="another seed gives another take")
    add("--take", dest="saved_take", type=output_file, metavar="take.npz", help="also save the take")
    add("--json", action="store_true", help="print the report as JSON")
    add = parser.add_argument_group("training, without --run").add_argument
    add("--samples", type=Number(COUNT, 1), metavar="N", help="stop at this many in all (default: when learned)")
    add("--minutes", type=Number(MINUTES, 0.001), metavar="M", help="stop after this long")
    add("--threads", type=Number(COUNT, 1, 256), metavar="N", help="default: every core")
    add_bake_arguments(parser)


def run(args: argparse.Namespace) -> None:
    options, shot_file = bake_options(args), read_shot_file(args.shot)
    if args.saved_take and args.saved_take.suffix.lower() != ".npz":
        raise ThewError(f"cannot write {args.saved_take}: a take's file name ends in .npz")
    with quiet():
        from ...addon.bake.saving import bake_file, check_output
        from ...addon.settings.declaring import settings_declared
    from ...solver.take import save_take
    from ...training.performing.beats.search import Search

    check_output(args.rig, args.output)
    with settings_declared():
        repertoire, shot, notes = (_given if args.policy else _trained)(args, shot_file)
    assert shot.script
    with progress_line("Performing") as progress:
        played = Search(repertoire, shot).run(progress)
    if args.saved_take:
        save_take(played.take, args.saved_take)
    if args.start_frame is None and shot_file.from_frame is not None:
        options = replace(options, start_frame=shot_file.from_frame)
    report = bake_file(
        args.rig,
        replace(played.take, fall=None),
        args.output,
        options,
        armature=args.armature,
        fps=args.fps,
        placed_at=shot.script.first_frame,
    )
    report = replace(report, warnings=(*notes, *played.faults, *report.warnings))
    shift = 0 if args.start_frame is None else args.start_frame - shot.script.first_frame
    beats = [
        {"do": beat.do, "frames": [first + shift, last + shift]}
        for beat, (first, last) in zip(shot.script.beats, played.frames, strict=False)
    ]
    if args.json:
        print(
            json.dumps(asdict(report) | {"beats": beats, "fell": bool(played.take.fall), "variants": played.variants})
        )
    else:
        lines = ["Frames {} to {}: {}".format(*beat["frames"], beat["do"]) for beat in beats]
        print(*lines, *report.lines(), f"Wrote {args.output}", sep="\n", flush=True)
    for warning in report.warnings:
        warn(warning)
    if played.take.fall:
        raise ThewError(f"no take got to the end, so {args.output} stops there; ease that beat, or train for longer")


def _given(args: argparse.Namespace, shot_file: ShotFile) -> "tuple[Repertoire, Shot, tuple[str, ...]]":
    from ...addon.rig.opening import open_rig
    from ...training.runs.repertoire import load_repertoire

    repertoire = load_repertoire(args.policy)
    creature = repertoire.travel.creature
    idle = [f"--{name}" for name in ("mass", "strength", "samples", "minutes", "threads") if getattr(args, name)]
    if idle:
        warn(f"{', '.join(idle)} {'are' if idle[1:] else 'is'} ignored, as --run has been trained already")
    if args.height and not np.isclose(args.height, creature.height, rtol=0.02):
        warn(f"--height is ignored, as {args.policy} was trained at {rounded(creature.height, 3)} m")
    with quiet():
        open_rig(args.rig, args.armature)
    return repertoire, *_read(args, shot_file, creature)


def _trained(args: argparse.Namespace, shot_file: ShotFile) -> "tuple[Repertoire, Shot, tuple[str, ...]]":
    """On the moves and the clips that the beats need. A shot that it could not do is refused first."""
    from ...training.performing.beats.abilities import Abilities, task_for
    from ...training.performing.beats.search import staged
    from ...training.runs.repertoire import load_repertoire
    from ...training.runs.run import RunSettings
    from ...training.tasks.catalogue import suited
    from ...training.tasks.fitting import creature_for, require_able
    from ...training.tasks.task import with_clips
    from ..training_progress import train_with_progress

    task, actions = task_for(shot_file.beats)
    creature = creature_from_rig(args.rig, args.height, args.armature, actions=actions, scaling=scaling_of(args))
    task = with_clips(task, (clip.name for clip in creature.clips)) if actions else task
    task = suited(task, creature)
    require_able(creature, task)
    shot, notes = _read(args, shot_file, creature)
    staged(shot, Abilities.foreseen(creature_for(creature, task)[0], task))
    folder = run_folder(args.output, resume=False)
    print(f"Training in {folder}; next time, add --run {folder}", file=sys.stderr, flush=True)
    usual = {
        "resume": False,
        "start_from": None,
        "from_scratch": False,
        "tensorboard": False,
        "network": None,
        "device": "cpu",
    }
    with redirect_stdout(sys.stderr):
        train_with_progress(creature, RunSettings(task), folder, argparse.Namespace(**vars(args), **usual))
    return load_repertoire(folder), shot, notes


def _read(args: argparse.Namespace, shot_file: ShotFile, creature: "Creature") -> "tuple[Shot, tuple[str, ...]]":
    from ...addon.bake.shots import read_shot

    try:
        with quiet():
            return read_shot(shot_file, creature, args.armature, args.fps, args.seed)
    except ThewError as error:
        raise ThewError(f"{args.rig} with {args.shot}: {error}") from None
