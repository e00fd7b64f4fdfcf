"""Every learner, network and control, teaching the sample quadruped to walk on one core.

    python benchmarks/learners.py [WORDS...] [--folder DIR] [--again] [--generic]

Only rows whose name holds one of the WORDS are run. Rows are kept as they finish, and a row that is stopped goes on
from its checkpoint. The runs and a filmstrip of each stay in the folder: look at them. With --generic, each policy is
then tested again with kernels compiled for the plainest processor, which takes a minute to begin with.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from thew.addon.samples.catalogue import sample_creature
from thew.solver import Creature
from thew.solver.files.atomic import write_text
from thew.solver.take import load_take, save_take
from thew.training.evaluation.scoring import evaluate
from thew.training.performing.playback import play
from thew.training.pictures.filmstrip import write_filmstrip
from thew.training.runs.policy import Policy, load_policy
from thew.training.runs.run import RunSettings
from thew.training.tasks.catalogue import TASKS, patterned
from thew.training.trainer import Training, train

HERE = Path(__file__).resolve().parent
RESULTS = HERE / "results" / "learners.json"
BODY_LENGTHS, FEW_FALLS, SPEED_ERROR = 5, 0.02, 0.1
TAKE_SECONDS = 20
BUDGETS = 1e6, 2e6, 3e6, 4e6, 6e6, 8e6, 11e6, 15e6  # a row stops at the first of these at which it passes
BLIND_BUDGET = 3e6  # the same for both networks
SAMPLES_BETWEEN_TRIALS = 250_000
RATES = ("velocities", "joint_rates")


@dataclass(frozen=True)
class Row:
    learner: str = "ppo"
    network: str = "mlp"
    control: str = "reflex"
    blind: bool = False  # to every velocity

    @property
    def name(self) -> str:
        network = "graph" if self.learner == "neat" else self.network
        return f"{self.learner} {network} {self.control}" + " blind" * self.blind

    def settings(self) -> RunSettings:
        senses = tuple(name for name in patterned(TASKS["walk"]).senses if not (self.blind and name in RATES))
        task = replace(patterned(TASKS["walk"]), control=self.control, senses=senses)
        return RunSettings(task, learner=self.learner, network=self.network)


ROWS = (
    Row(),
    Row(network="mamba"),
    *(Row(learner) for learner in ("es", "ga", "neat")),
    *(Row(control=control) for control in ("excitation", "torque", "speed", "feet")),
    *(Row(network=network, blind=True) for network in ("mlp", "mamba")),
)


def body_length(creature: Creature) -> float:
    """From the tip of its nose to the tip of its tail."""
    spheres = [
        (end[0], each.radius) for body in creature.bodies for each in body.colliders for end in (each.start, each.end)
    ]
    return max(x + radius for x, radius in spheres) - min(x - radius for x, radius in spheres)


def lengths_travelled(policy: Policy) -> float:
    performance = play(policy, TAKE_SECONDS)
    ahead = performance.take.positions[:, 0, 0]
    return 0.0 if performance.fall else float(ahead[-1] - ahead[0]) / body_length(policy.creature)


def measure(row: Row, folder: Path) -> dict[str, Any]:
    run, walked, last_trial, trial_seconds, seconds = folder / "run", folder / "walked.json", 0.0, 0.0, 0.0

    def attend(training: Training, metrics: dict[str, float]) -> None:
        nonlocal last_trial, trial_seconds, seconds
        seconds = metrics["cpu_seconds"] - trial_seconds
        if walked.exists() or metrics["samples"] < last_trial + SAMPLES_BETWEEN_TRIALS:
            return
        last_trial, began, policy = metrics["samples"], time.process_time(), training.policy()
        if lengths_travelled(policy) >= BODY_LENGTHS and evaluate(policy, seed=2, measured=False).fall_rate < FEW_FALLS:
            write_text(walked, json.dumps([metrics["samples"], seconds]))
        trial_seconds += time.process_time() - began

    creature = sample_creature("quadruped")
    for samples in [BLIND_BUDGET] if row.blind else BUDGETS:
        summary = train(creature, row.settings(), run, samples=int(samples), resume=True, threads=1, attend=attend)
        trial = tested(policy := load_policy(run), seed=2)  # the figures that are reported have seed 0
        print(f"{row.name}: {summary.samples:,} samples, {trial}", file=sys.stderr, flush=True)
        precise = trial["speed_error"] < SPEED_ERROR or row.learner != "ppo"  # evolution is asked only to travel
        if walked.exists() and trial["falls"] < FEW_FALLS and precise:
            break
    save_take(take := play(policy).take, folder / "take.npz")
    write_filmstrip(take, folder / "filmstrip.png")
    return {
        "walks": json.loads(walked.read_text()) if walked.exists() else None,
        "samples": summary.samples,
        "cpu_seconds": seconds,
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3,
        "lengths": lengths_travelled(policy),
    } | tested(policy)


def tested(policy: Policy, seed: int = 0) -> dict[str, float]:
    result = evaluate(policy, seed=seed)
    return {"score": result.score, "falls": result.fall_rate, "speed_error": result.figures.get("speed_error", 1.0)}


def retest(folder: Path) -> dict[str, Any]:
    policy = load_policy(folder / "run")
    drift = abs(play(policy).take.positions - load_take(folder / "take.npz").positions).max()
    return tested(policy) | {"lengths": lengths_travelled(policy), "drift": float(drift)}


def apart(*arguments: object, **variables: str) -> dict[str, Any]:
    command = [sys.executable, __file__, *map(str, arguments)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, env=os.environ | variables).stdout)


def line(name: str, result: dict[str, Any]) -> str:
    walks = f"{result['walks'][0] / 1e6:.2f}M, {result['walks'][1]:.0f} s" if result["walks"] else "never"
    spent = f"{result['samples'] / 1e6:.1f}M, {result['cpu_seconds']:.0f} s"
    cells = [name, walks, spent, f"{result['megabytes']:.0f} MB", figures(result)]
    if generic := result.get("generic"):
        cells.append(f"generic: {figures(generic)}; strays by {generic['drift'] * 1000:.2g} mm")
    return f"| {' | '.join([*cells, result['commit']])} |"


def figures(result: dict[str, Any]) -> str:
    travels = result["lengths"] >= BODY_LENGTHS and result["falls"] < FEW_FALLS
    verdict = "**fails**" if not travels else "passes" if result["speed_error"] < SPEED_ERROR else "travels"
    return "{score:.3f} | {falls:.0%} | {speed_error:.1%} | {lengths:.1f} | ".format(**result) + verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--folder", type=Path, default=HERE.parent / "out" / "learners")
    parser.add_argument("--again", action="store_true", help="run the chosen rows afresh, even if they are done")
    parser.add_argument("--generic", action="store_true")
    parser.add_argument("--measure", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--retest", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.retest or args.measure is not None:
        return print(json.dumps(retest(args.folder) if args.retest else measure(ROWS[args.measure], args.folder)))
    commit = subprocess.run(["git", "-C", HERE, "rev-parse", "--short", "HEAD"], capture_output=True, text=True).stdout
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    print(
        "| Row | Travels after | In all | Memory | Score | Falls | Speed error | Lengths | Verdict |\n"
        + "|---" * 9
        + "|"
    )
    for index, row in enumerate(ROWS):
        if args.words and not any(word in row.name for word in args.words):
            continue
        folder = args.folder / row.name.replace(" ", "-")
        if args.again:
            shutil.rmtree(folder, ignore_errors=True)
        if args.again or row.name not in results:
            results[row.name] = apart("--measure", index, "--folder", folder) | {"commit": commit.strip()}
        if args.generic and "generic" not in results[row.name]:
            results[row.name]["generic"] = apart("--retest", "--folder", folder, NUMBA_CPU_NAME="generic")
        write_text(RESULTS, json.dumps(results, indent=1) + "\n")
        print(line(row.name, results[row.name]), flush=True)


if __name__ == "__main__":
    main()
