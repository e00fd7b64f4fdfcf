"""Drop a creature limp, and let its reflexes hold its stance. Neither needs any training."""

import argparse
import json
from pathlib import Path

from ..outputs import require_free


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("creature", type=Path, metavar="CREATURE", help="a creature.json")
    parser.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="keep both as takes and filmstrips here")
    parser.add_argument("--overwrite", action="store_true", help="replace those that are already there")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> int:
    from ...solver import ThewError, load_creature
    from ...solver.take import save_take
    from ...training.evaluation.trials import drop_test, hold_test

    if args.output and not args.overwrite:
        for name in ("drop.npz", "drop.png", "hold.npz", "hold.png"):
            require_free(args.output / name)
    creature = load_creature(args.creature)
    trials = {"drop": drop_test(creature)} | ({"hold": hold_test(creature)} if creature.legs else {})
    if args.json:
        print(json.dumps({name: {"passed": trial.passed, "message": trial.message} for name, trial in trials.items()}))
    for name, trial in trials.items():
        if not args.json:
            print(f"{name}: {trial.message}")
        if args.output:
            from ...training.pictures.filmstrip import write_filmstrip

            save_take(trial.take, args.output / f"{name}.npz")
            write_filmstrip(trial.take, args.output / f"{name}.png")
    if failed := [name for name, trial in trials.items() if not trial.passed]:
        raise ThewError(f"it fails the {' and the '.join(failed)} test")
    return 0
