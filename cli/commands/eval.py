"""Score a trained policy on episodes that training never saw."""

import argparse
import json
from pathlib import Path

from ..training_options import number, seed_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", type=Path, metavar="RUN", help="a run folder or a policy file")
    parser.add_argument(
        "--episodes", type=number(1, whole=True, most=10_000), default=100, metavar="N", help="default 100"
    )
    parser.add_argument("--seconds", type=number(0.1, most=3600), default=20.0, metavar="S", help="of each; default 20")
    parser.add_argument("--seed", type=seed_number, default=0, metavar="S")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> None:
    from ...solver.schema import to_data
    from ...training.evaluation.scoring import evaluate
    from ...training.policy import load_policy

    result = evaluate(load_policy(args.policy), args.episodes, args.seconds, args.seed)
    if args.json:
        print(json.dumps(to_data(result)))
        return
    endings = ", ".join(f"{name} {count}" for name, count in result.endings.items())
    rows = {"score": result.score, "fall_rate": result.fall_rate, "endings": endings} | result.figures
    for name, value in to_data(rows, digits=3).items():
        print(f"{name:24}{value}")
