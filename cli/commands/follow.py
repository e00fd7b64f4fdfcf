"""Add physics to your own keys, with no training: the rig's muscles perform them, and the result is baked."""

import argparse
import json
import time
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...solver.errors import ThewError
from ...solver.files.atomic import backed_up, is_same, require_readable
from ...solver.files.limits import RIG_MEGABYTES
from ..bake_options import add_bake_arguments, bake_options
from ..body_options import add_body_arguments, scaling_of
from ..follow_options import add_follow_arguments, with_options
from ..outputs import output_file
from ..progress import progress_line
from ..streams import quiet, warn
from .rig import rig_and_plan

if TYPE_CHECKING:
    import bpy

    from ...addon.anatomy.measure import Progress
    from ...addon.follow.casting import Cast
    from ...solver.take import Take


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_body_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", type=output_file, required=True, metavar="FILE", help="the .blend, .glb or .fbx to write")
    add("--action", default="", metavar="NAME", help="the keys to follow (default: all that the rig plays)")
    add("--from", dest="source", type=Path, metavar="FILE", help="take the action from this file, and retarget it")
    add("--take", dest="saved_take", type=output_file, metavar="take.npz", help="also save the take")
    add("--replace-rig", action="store_true", help="allow the output to be the rig's own file, and keep a backup")
    add("--json", action="store_true", help="print the report as JSON")
    add_follow_arguments(parser)
    add_bake_arguments(parser)


def run(args: argparse.Namespace) -> None:
    options = bake_options(args)
    if args.source:
        require_readable(args.source, RIG_MEGABYTES)
    if args.saved_take and args.saved_take.suffix.lower() != ".npz":
        raise ThewError(f"cannot write {args.saved_take}: a take's file name ends in .npz")
    from ...addon.bake.saving import bake_opened, check_output
    from ...addon.rig.opening import require_unharmed
    from ...addon.settings.declaring import settings_declared
    from ...solver.take import save_take

    check_output(args.rig, args.output, args.replace_rig)
    with settings_declared(), progress_line() as progress:
        armature, cast, action = _opened(args, progress)
        require_unharmed(args.rig, args.output)
        take, warnings, seconds = _followed(args, armature, cast, action, progress)
        if args.saved_take:
            save_take(take, args.saved_take)
        with backed_up(args.output) if is_same(args.output, args.rig) else nullcontext() as backup:
            report = bake_opened(
                args.rig, armature, take, args.output, options, lambda s: progress(s, "Baking"), args.fps
            )
    assert take.followed
    notes = (*report.notes, *[f"The rig as it was is kept as {backup}"] * bool(backup))
    report = replace(report, notes=notes, warnings=(*warnings, *report.warnings))
    figures = asdict(report) | take.followed.figures | {"impossible": take.followed.account.impossible}
    figures["cpu_seconds"] = seconds
    print(json.dumps(figures) if args.json else "\n".join([*report.lines(), f"Wrote {args.output}"]))
    for warning in report.warnings:
        warn(warning)


def _opened(args: argparse.Namespace, progress: "Progress") -> "tuple[bpy.types.Object, Cast, str]":
    """With the action to follow playing, since a bake takes over its fingers and its face, or lies on top of it."""
    from ...addon.anatomy.build import build_creature
    from ...addon.anatomy.measure import measure_skin
    from ...addon.follow.borrowing import key_sketch
    from ...addon.follow.casting import Cast
    from ...addon.follow.keys import activate, chosen_action
    from ...addon.rig.clips import read_borrowed_sketch
    from ...addon.rig.opening import enter_object_mode, find_armature, open_rig

    rig, plan = rig_and_plan(args.rig, args.height, args.armature, progress)
    measure = measure_skin(rig, plan.meshes)
    creature = scaling_of(args).applied(build_creature(rig, plan, measure))
    cast, action = Cast(rig, plan, measure, creature, tuple(group for group, _ in args.strength)), args.action
    with quiet():
        if args.source:
            sketch = read_borrowed_sketch(rig, creature, args.source, action)
            open_rig(args.rig, args.armature)
        armature = find_armature(args.armature)
        if armature.mode == "EDIT" or args.source:
            enter_object_mode()
        if args.source:
            return armature, cast, key_sketch(armature, creature, sketch).action
    if action := action or chosen_action(armature):
        activate(armature, action)
    return armature, cast, action


def _followed(
    args: argparse.Namespace, armature: "bpy.types.Object", cast: "Cast", action: str, progress: "Progress"
) -> "tuple[Take, list[str], float]":
    """With warnings, and the CPU seconds that the simulation took."""
    from ...addon.follow.finishing import finished
    from ...addon.follow.keys import chosen_frames, read_keys, start_scene_at
    from ...addon.follow.wishes import keyed_shot, read_world, solid_objects, stored_wishes

    if args.frames and args.frames[1] - args.frames[0] < 2:
        raise ThewError("--frames needs a first frame, and a last one that is at least two later")
    frames = range(args.frames[0], args.frames[1] + 1) if args.frames else chosen_frames(armature)
    solids = solid_objects(armature, args.solid)
    keys = read_keys(armature, cast, action, frames, leads_in=not solids)
    wishes, ignored = with_options(stored_wishes(armature, cast, keys), args, cast, keys)
    world, remarks = read_world(armature, solids, cast, keys)
    shot, missed = keyed_shot(cast, keys, wishes, world)
    if args.output.suffix.lower() != ".blend":  # its clip starts at the scene's first frame
        start_scene_at(keys.frames[0])

    from ...training.following.performance import follow
    from ...training.following.solving import solve

    began = time.process_time()
    take = solve(shot, args.seed, lambda share, _: progress(share, "Solving")) if args.solve else follow(shot)
    seconds = time.process_time() - began
    return finished(take, shot, cast, keys), [*ignored, *remarks, *missed], seconds
