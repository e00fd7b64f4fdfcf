"""Write one of the sample creatures, or its skinned rig."""

import argparse

from ...addon.samples.catalogue import DESIGNS, sample_creature, sample_design
from ...solver.body.creature_file import save_creature
from ...solver.errors import ThewError
from ..outputs import output_file
from ..parsing import word


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", type=word, metavar="NAME", help=", ".join(DESIGNS))
    parser.add_argument(
        "-o",
        "--output",
        type=output_file,
        required=True,
        metavar="FILE",
        help=".json: the creature; .blend: the skinned rig",
    )


def run(args: argparse.Namespace) -> None:
    sample_design(args.name)  # a wrong name is reported before Blender is loaded
    suffix = args.output.suffix.lower()
    if suffix == ".json":
        save_creature(sample_creature(args.name), args.output)
    elif suffix == ".blend":
        from ...addon.samples.scene import save_sample

        save_sample(args.name, args.output)
    else:
        raise ThewError(f"cannot write {args.output}: end its name in .json for the creature or .blend for the rig")
    print(f"Wrote {args.output}")
