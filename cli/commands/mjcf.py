"""Export a creature, muscles included, for MuJoCo."""

import argparse
from pathlib import Path

from ..outputs import output_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("creature", type=Path, metavar="CREATURE", help="a creature.json")
    parser.add_argument("-o", "--output", type=output_file, required=True, metavar="model.xml")


def run(args: argparse.Namespace) -> None:
    from ...solver import load_creature
    from ...solver.body.mjcf import creature_to_mjcf
    from ...solver.files.atomic import write_text

    write_text(args.output, creature_to_mjcf(load_creature(args.creature)))
