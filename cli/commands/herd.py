"""Walk every copy of a rig in a scene along a curve or to a goal, clear of each other, from one run."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from ...solver.errors import ThewError
from ...solver.files.typed_numbers import RATIO, SECONDS, SPEED
from ...training.performing.herd import USUAL_VARIETY, HerdOrders
from ...training.performing.shot import GAITS
from ..bake_options import add_bake_arguments, bake_options
from ..outputs import output_file
from ..parsing import SEED, Number, word
from ..progress import progress_line
from ..streams import quiet, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("rig", type=Path, metavar="RIG", help="a file whose scene holds the copies")
    add("--run", dest="policy", type=Path, required=True, metavar="RUN", help="one that has learned to steer")
    add("-o", "--output", type=output_file, required=True, metavar="FILE", help="the .blend to write")
    add("--goal", metavar="OBJECT", help="a curve to follow, or any other object to go to (default: straight ahead)")
    add("--armatures", nargs="+", metavar="NAME", help="the members (default: every armature that the run fits)")
    add("--seconds", type=Number(SECONDS, 0.1, 600), metavar="S", help="default: the scene's length")
    add("--gait", type=word, default="", metavar="NAME", help=", ".join(GAITS[1:]))
    add("--speed", type=Number(SPEED, 0, 1000), metavar="M/S", help="default: the gait's usual one")
    add(
        "--variety",
        type=Number(RATIO, 0, 0.5),
        default=USUAL_VARIETY,
        metavar="SHARE",
        help=f"how much larger or smaller each may be made (default: {USUAL_VARIETY})",
    )
    add("--seed", type=SEED, default=0, metavar="S", help="another seed gives another herd")
    add("--json", action="store_true", help="print the report as JSON")
    add_bake_arguments(parser)


def run(args: argparse.Namespace) -> None:
    options = bake_options(args)
    if args.output.suffix.lower() != ".blend":
        raise ThewError(f"cannot write {args.output}: a herd is saved as .blend")
    from ...training.performing.herding import perform_herd
    from ...training.runs.policy import load_policy

    with quiet():
        from ...addon.bake.herd_files import open_herd, save_herd
        from ...addon.settings.declaring import settings_declared

    policy = load_policy(args.policy)
    with settings_declared():
        orders = HerdOrders(args.seconds or 0, args.gait, args.speed, args.seed)
        chosen = args.armatures, args.goal, args.variety
        gathered = open_herd(args.rig, args.output, policy.creature, *chosen, orders, options, args.fps)
        with progress_line("Performing") as progress:
            takes = perform_herd(policy, gathered.herd, progress)
        with progress_line("Baking") as progress:
            report = save_herd(args.rig, args.output, gathered, takes, options, progress)
    print(json.dumps(asdict(report)) if args.json else "\n".join([*report.lines(), f"Wrote {args.output}"]))
    for warning in report.warnings:
        warn(warning)
