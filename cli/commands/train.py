"""Teach a creature a skill."""

import argparse
from pathlib import Path

from ..training_options import add_training_arguments, run_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("creature", type=Path, metavar="CREATURE", help="a creature.json")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="RUN", help="a new folder for the run")
    add_training_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from ...solver import load_creature
    from ..training_progress import train_with_progress, warn_if_unlearned

    summary = train_with_progress(load_creature(args.creature), run_settings(args, args.output), args.output, args)
    warn_if_unlearned(summary, args.output)
