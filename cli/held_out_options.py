"""The arguments that choose the held-out test, shared by `eval` and `compare`."""

import argparse
from dataclasses import fields, replace
from typing import TYPE_CHECKING

from ..solver.files.typed_numbers import COUNT, SECONDS
from .parsing import FRACTION, SEED, Number

if TYPE_CHECKING:
    from ..training.evaluation.held_out import HeldOut


def add_held_out_arguments(parser: argparse.ArgumentParser) -> None:
    test = parser.add_argument_group("the test")
    test.add_argument("--episodes", type=Number(COUNT, 1, 10_000), metavar="N", help="default 100")
    test.add_argument("--seconds", type=Number(SECONDS, 0.1, 3600), metavar="S", help="of each; default 20")
    test.add_argument("--seed", type=SEED, metavar="S", help="another seed gives other episodes and courses")
    test.add_argument(
        "--slopes",
        type=FRACTION,
        nargs=2,
        metavar=("LEAST", "MOST"),
        help="test on tilted ground; as in 5%% 8%% or 0.05 0.08",
    )


def held_out(args: argparse.Namespace, default: "HeldOut") -> "HeldOut":
    given = {each.name: getattr(args, each.name) for each in fields(default)}
    given["slopes"] = args.slopes and tuple(args.slopes)
    test = replace(default, **{name: value for name, value in given.items() if value is not None})
    test.check()
    return test
