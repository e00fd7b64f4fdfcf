"""The arguments that name a policy, and the creature that it plays on."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ..solver.errors import ThewError

if TYPE_CHECKING:
    from ..training.runs.policy import Policy


def add_policy_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", type=Path, metavar="RUN", help="a run folder or a policy file")
    parser.add_argument(
        "--creature", type=Path, metavar="FILE", help="an edit of its creature that keeps the joints, to play on"
    )


def chosen_policy(args: argparse.Namespace) -> "Policy":
    from ..solver import load_creature
    from ..training.performing.recasting import on_edited
    from ..training.runs.policy import load_policy

    policy = load_policy(args.policy)
    if args.creature is None:
        return policy
    creature = load_creature(args.creature)
    try:
        return on_edited(policy, creature)
    except ThewError as error:
        raise ThewError(f"{args.creature}: {error}; train it with --start-from {args.policy}") from None
