"""Make a creature from a rig: from its authored settings if it has them, or else automatically."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...solver.errors import ThewError
from ...solver.files.atomic import PathLike, require_readable
from ...solver.files.limits import RIG_MEGABYTES
from ..body_options import add_body_arguments, scaling_of
from ..outputs import output_file
from ..progress import progress_line
from ..streams import quiet, warn

if TYPE_CHECKING:
    from ...addon.anatomy.measure import Progress
    from ...addon.anatomy.plan import Plan
    from ...addon.anatomy.rig_data import RigData
    from ...solver.body.creature import Creature
    from ...solver.body.scaling import Scaling


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_body_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=output_file, required=True, metavar="creature.json", help="the file to write"
    )
    parser.add_argument(
        "--clip",
        action="append",
        default=[],
        metavar="ACTION|FILE[:ACTION]",
        help="an action to imitate, of the rig or of another file; may be given several times",
    )


def run(args: argparse.Namespace) -> None:
    from ...solver.body.creature_file import save_creature

    if Path(args.output).suffix.lower() != ".json":
        raise ThewError(f"cannot write {args.output}: a creature's file name ends in .json")
    with progress_line() as progress:
        creature = creature_from_rig(args.rig, args.height, args.armature, progress, args.clip, scaling_of(args))
    save_creature(creature, args.output)
    print(described(creature))
    print(f"Wrote {args.output}")


def described(creature: "Creature") -> str:
    from ...solver.body.check import check_creature, summary
    from ...solver.body.doubts import doubts
    from ...solver.motion.findings import check_clips

    return summary(creature, check_creature(creature) + doubts(creature) + check_clips(creature))


def creature_from_rig(
    path: PathLike,
    height: float | None = None,
    armature: str | None = None,
    progress: "Progress | None" = None,
    actions: Sequence[str] = (),
    scaling: "Scaling | None" = None,
) -> "Creature":
    """Open the file in this process and set it up, with `actions` as clips. A `height` overrules an authored one."""
    from ...addon.anatomy.build import build_creature
    from ...addon.anatomy.clips import with_clips
    from ...addon.anatomy.measure import measure_skin

    rig, plan = rig_and_plan(path, height, armature, progress, actions)
    measure = measure_skin(rig, plan.meshes)
    creature = build_creature(rig, plan, measure)
    creature = scaling.applied(creature) if scaling else creature
    if actions:
        with quiet():
            from ...addon.rig.clips import clip_file, read_borrowed_sketch, read_sketch
            from ...addon.rig.opening import find_armature

            sketches = [
                read_sketch(find_armature(armature), creature, action) for action in actions if not clip_file(action)
            ]
            sketches += [read_borrowed_sketch(rig, creature, *file) for file in map(clip_file, actions) if file]
        in_order = dict(zip(sorted(actions, key=lambda action: bool(clip_file(action))), sketches, strict=True))
        sketches = list({in_order[action].name: in_order[action] for action in actions}.values())
        creature = with_clips(rig, plan, sketches, measure, progress, scaling)
    # Importers call every armature "root" or "Armature"; there the file has the better name.
    return creature if Path(path).suffix.lower() == ".blend" else replace(creature, name=Path(path).stem)


def rig_and_plan(
    path: PathLike,
    height: float | None = None,
    armature: str | None = None,
    progress: "Progress | None" = None,
    actions: Sequence[str] = (),
) -> "tuple[RigData, Plan]":
    """Any of `actions` that cannot become a clip is refused before the long work."""
    if height is not None and not 0 < height < float("inf"):
        raise ThewError(f"--height is a size in metres above zero, not {height:g}")
    if progress:
        progress(0.0, f"Reading {Path(path).name}")
    with quiet():
        from ...addon.anatomy.guess import guess_plan
        from ...addon.rig.actions import find_action
        from ...addon.rig.clips import clip_file, clip_seconds, require_short_capture
        from ...addon.rig.opening import open_rig, version_warning
        from ...addon.rig.reading import read_rig
        from ...addon.settings import storage

        storage.declare()
        if actions:
            require_short_capture(path)
        found = open_rig(path, armature)
        for name in actions:
            if file := clip_file(name):
                require_readable(file[0], RIG_MEGABYTES)
            else:
                clip_seconds(find_action(found, name).action)
        plan = storage.stored_plan(found)
        authored = plan is not None and any(bone.use == "body" for bone in plan.bones.values())
        rig = read_rig(found, actions=not authored)
    if warning := version_warning(path):
        warn(warning)
    if plan is None or not authored:
        plan = guess_plan(rig, height, keep=plan, progress=progress)
    return rig, plan if height is None else replace(plan, height=height)
