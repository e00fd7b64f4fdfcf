"""Export a creature, muscles included, for MuJoCo."""

import argparse
from pathlib import Path

from ..outputs import output_file
from ..streams import warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("creature", type=Path, metavar="CREATURE", help="a creature.json")
    parser.add_argument("-o", "--output", type=output_file, required=True, metavar="model.xml")


def run(args: argparse.Namespace) -> None:
    from ...solver import load_creature
    from ...solver.body.mjcf import creature_to_mjcf
    from ...solver.files.atomic import write_text

    creature = load_creature(args.creature)
    write_text(args.output, creature_to_mjcf(creature))
    if args.output.suffix.lower() not in (".xml", ".mjcf"):
        warn(f"{args.output} is MuJoCo's XML whatever its name")
    if any(body.grip for body in creature.bodies):
        warn("the creature's grips are not exported")
