"""The arguments that say which rig to read and what body to give it, shared by `rig` and `animate`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ..solver.files.suffixes import RIG_SUFFIXES
from ..solver.files.typed_numbers import KILOGRAMS, METRES, RATIO
from .parsing import Number

if TYPE_CHECKING:
    from ..solver.body.scaling import Scaling

MASSES, STRENGTHS = (1e-9, 1e9), (0.01, 100.0)


def add_body_arguments(parser: argparse.ArgumentParser, metavar: str = "RIG") -> None:
    add = parser.add_argument
    add("rig", type=Path, metavar=metavar, help=", ".join(RIG_SUFFIXES))
    add("--height", type=Number(METRES), metavar="METRES", help="its real height (default: as in the file)")
    add(
        "--mass",
        type=Number(KILOGRAMS, *MASSES),
        metavar="KG",
        help="its whole mass; the muscles stay as strong for each kilogram (default: from its volume)",
    )
    add(
        "--strength",
        type=_strength,
        action="append",
        default=[],
        metavar="[GROUP=]TIMES",
        help="multiply the strength of all muscles, of a group such as arm, or of a leg by its name; may be repeated",
    )
    add("--armature", metavar="NAME", help="which one (default: the one that moves the most skin)")


def scaling_of(args: argparse.Namespace) -> "Scaling":
    from ..solver.body.scaling import Scaling

    return Scaling(args.mass, args.strength)


def _strength(text: str) -> tuple[str, float]:
    group, equals, times = text.rpartition("=")
    if equals and not group.strip():
        raise argparse.ArgumentTypeError(f'expected a group before the "=" of "{text}", as in leg=0.5')
    return group.strip(), Number(RATIO, *STRENGTHS)(times)
