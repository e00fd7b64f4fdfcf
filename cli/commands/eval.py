"""Score a trained policy on episodes that training never saw, and say what is wrong with it."""

import argparse
import json
import textwrap

from ..held_out_options import add_held_out_arguments, held_out
from ..policy_options import add_policy_arguments, chosen_policy


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_policy_arguments(parser)
    parser.add_argument("--json", action="store_true")
    add_held_out_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from ...solver.files.schema import to_data
    from ...training.evaluation.diagnosis import diagnose
    from ...training.evaluation.findings import ALL_CLEAR
    from ...training.evaluation.held_out import HeldOut
    from ...training.runs.run import Run

    test, policy, run = held_out(args, HeldOut()), chosen_policy(args), Run(args.policy)
    result, findings = test.evaluate(policy), diagnose(policy, run.metrics() if run.exists else ())
    if args.json:
        print(json.dumps(to_data(result) | to_data({"test": test, "diagnosis": findings})))
        return
    endings = ", ".join(f"{name} {count}" for name, count in result.endings.items())
    rows = {"test": test.describe(), "score": result.score, "fall_rate": result.fall_rate, "endings": endings}
    for name, value in to_data(rows | result.figures, digits=3).items():
        print(f"{name:24}{value}")
    for text in map(str, findings or [ALL_CLEAR]):
        print(f"\n{textwrap.fill(text, 100)}")
