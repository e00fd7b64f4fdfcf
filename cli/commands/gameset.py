"""Write a set of clips for a game: an idle, gaits, turns, starts, stops, a jump, hits, a death and a get-up.

What the run has not learned is named as left out. A table of speeds and footfalls is written beside the file.
"""

import argparse
from pathlib import Path

from ...addon.gameset.presets import PRESETS
from ...solver.files.json_file import json_text
from ..bake_options import add_bake_arguments, bake_options
from ..outputs import output_file
from ..parsing import SEED
from ..progress import progress_line
from ..streams import quiet, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("rig", type=Path, metavar="RIG", help="a .blend, .glb, .gltf, .fbx or .bvh file")
    add(
        "--run",
        type=Path,
        required=True,
        action="append",
        metavar="RUN",
        help="a run folder or a policy file of this rig; give it again for a run that knows more",
    )
    add("-o", "--output", type=output_file, required=True, metavar="FILE", help="the .blend, .glb or .fbx to write")
    add("--preset", choices=PRESETS, help="follow this engine's conventions")
    add("--seed", type=SEED, default=0, metavar="S", help="another seed gives other performances")
    add("--armature", metavar="NAME", help="which armature, if the file has several")
    add("--json", action="store_true", help="print the table as JSON")
    add_bake_arguments(parser)
    parser.set_defaults(onto="deform")


def run(args: argparse.Namespace) -> None:
    options, preset = bake_options(args), PRESETS.get(args.preset)
    from ...training.performing.drills import perform_drills, policies_of

    with quiet():
        from ...addon.bake.fitting import fitted
        from ...addon.bake.saving import open_for_baking
        from ...addon.gameset import table
        from ...addon.gameset.writing import check_set_output, write_set

    check_set_output(args.rig, args.output, preset, options)
    policies = [policy for run in args.run for policy in policies_of(run)]
    armature = open_for_baking(args.rig, policies[0].creature, args.output, args.armature)
    for policy in policies:  # a run of another rig is refused before the long work
        fitted(policy.creature, armature)
    with progress_line("Performing") as progress:
        drills = perform_drills(policies, args.seed, progress)
    with progress_line("Baking") as progress:
        written = write_set(
            args.rig, drills, args.output, preset, options, progress, armature=args.armature, fps=args.fps
        )
    if args.json:
        print(json_text(written, table.FORMAT, table.VERSION), end="")
    else:
        print(*written.lines(), f"Wrote {args.output} and {table.table_path(args.output)}", sep="\n")
    for warning in written.warnings:
        warn(warning)
