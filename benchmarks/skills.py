"""Every skill on its test bodies, with the default settings, through the `thew` command.

    python benchmarks/skills.py [WORDS...] [--jobs N] [--folder DIR] [--again] [--beside CHECKOUT [--beside-samples N]]

THEW_RIGS names the folder of real rigs and THEW_JUDGE the script that judges a baked skin. Only rows whose
name holds one of the WORDS are run; $ stands for the end of the name. Rows are kept as they finish, so a second
run goes on where the first stopped.
Each training has one core. The runs, bakes and filmstrips stay in the folder: look at them.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from thew.cli.exiting import leave_process
from thew.solver.files.atomic import write_text
from thew.training.evaluation.scoring import evaluate
from thew.training.runs.policy import load_policy
from thew.training.runs.run import Run
from thew.training.tasks.task import Order

HERE = Path(__file__).resolve().parent
RESULTS = HERE / "results" / "skills.json"
SAMPLES = ("biped", "quadruped", "monster")
FLIP_RIG = "animation-human-backflip.blend"
ANY_MOVE = "any"  # is judged only for pops and for sinking, by judge_shot.py beside the other judge

# Skill, bodies, the most samples allowed, and seeds.
SKILLS = (
    ("getup", ("gdquest_mannequiny.glb", "m2m_horse.glb", "quat_trex.fbx", "khronos_fox.glb"), 30e6, 3),
    ("getup", ("biped", "quadruped"), 30e6, 1),
    ("climb", ("monster",), 40e6, 1),
    ("backflip", ("biped", "gdquest_mannequiny.glb", "quat_man.fbx"), 60e6, 1),
    ("jump", ("biped", "quadruped", "gdquest_mannequiny.glb", "quat_man.fbx"), 20e6, 1),
    ("steer", ("quadruped", "biped"), 25e6, 1),
    ("terrain", ("quadruped",), 30e6, 1),
    ("run", ("khronos_fox.glb", "biped"), 20e6, 1),
    ("walk", ("gdquest_mannequiny.glb", "quat_trex.fbx", "monster"), 15e6, 1),
    ("walk", ("khronos_fox.glb", "quat_zebra.blend", "m2m_spider.glb"), 6e6, 3),
    ("step", ("monster", "biped"), 8e6, 1),
    ("shift", ("monster", "biped"), 8e6, 1),
    ("stand", ("monster", "biped"), 6e6, 1),
)
# Body, action, the most samples allowed, and what its bake is judged as.
IMITATIONS = (
    ("khronos_fox.glb", "Walk", 20e6, "walk"),
    ("quat_man.fbx", "Man_Walk", 20e6, "walk"),
    ("quat_trex.fbx", "TRex_Run", 20e6, "run"),
    ("m2m_dragon.glb", "Walk", 20e6, "walk"),
    ("built bird", "Walk", 20e6, "walk"),
    (FLIP_RIG, "Backflip", 60e6, "backflip"),
)
MOST_SAMPLES_TO_STAND = 3e6  # for every other rig


@dataclass(frozen=True)
class Row:
    skill: str
    body: str
    most_samples: float
    seed: int = 0
    rig: Path | None = None
    height: float | None = None
    judged: bool = True
    clip: tuple[str, str] | None = None  # the action, and what it is judged as

    @property
    def name(self) -> str:
        return f"{self.skill} {self.body}" + f" seed {self.seed}" * (self.seed > 0)


def all_rows() -> Iterator[Row]:
    from built_rigs import built_rigs
    from rigs import all_rigs

    rigs = {name: (path, height) for name, path, legs, height in all_rigs() if legs}
    rigs |= {name: (path, None) for name, path in built_rigs(HERE.parent / "out" / "built")}
    for skill, bodies, most, seeds in SKILLS:
        for seed in range(seeds):
            yield from (
                Row(skill, body, most, seed, *rigs.get(body, ())) for body in bodies if body in (*rigs, *SAMPLES)
            )
    for body, action, most, kind in IMITATIONS:
        if body in rigs:
            yield Row("imitate", body, most, 0, *rigs[body], clip=(action, kind))
    yield from (Row("stand", name, MOST_SAMPLES_TO_STAND, 0, *rig, judged=False) for name, rig in rigs.items())


def thew(*arguments: object, checkout: Path | None = None) -> str:
    variables = os.environ | ({"PYTHONPATH": str(checkout.resolve().parent)} if checkout else {})
    command = [sys.executable, "-m", "thew.cli", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=variables)
    if done.returncode:
        raise RuntimeError(done.stderr.strip().splitlines()[-1])
    return done.stdout


class Trial:
    """One row's files, figures and misses."""

    def __init__(self, row: Row, folder: Path) -> None:
        self.row, self.folder, self.run = row, folder, folder / "run"
        self.rig = row.rig or folder / "rig.blend"
        self.figures: list[str] = []
        self.misses: list[str] = []

    def train(self, checkout: Path | None = None, samples: int | None = None) -> dict[str, Any]:
        row, creature = self.row, self.folder / "creature.json"
        if not row.rig:
            thew("sample", row.body, "-o", self.rig, "--overwrite", checkout=checkout)
        options = [*(["--height", row.height] if row.height else []), *(["--clip", row.clip[0]] if row.clip else [])]
        thew("rig", self.rig, "-o", creature, "--overwrite", *options, checkout=checkout)
        options = ["--task", row.skill, "-o", self.run, "--seed", row.seed, "--threads", 1]
        said = thew("train", creature, *options, *(["--samples", samples] if samples else []), checkout=checkout)
        last = Run(self.run).metrics()[-1]
        self.misses += ["samples"] * (last["samples"] > row.most_samples) + ["stuck"] * ("stuck" in said)
        return {"samples": last["samples"], "seconds": last["cpu_seconds"]}

    def require(self, what: str, value: float, passes: Callable[[float], bool], form: str = ".0%") -> None:
        self.figures.append(f"{what} {value:{form}}")
        self.misses += [what] * (not passes(value))

    def judge(self, expected: str | None, *orders: object) -> None:
        label = "-".join(["take", *map(str, orders[1:])])
        take, baked = self.folder / f"{label}.npz", self.folder / f"{label}.blend"
        thew("play", self.run, "-o", take, "--overwrite", "--filmstrip", self.folder / f"{label}.png", *orders)
        if not expected:
            return
        thew("bake", self.rig, take, "-o", baked, "--overwrite")
        creature = load_policy(self.run).creature
        options = ["--expect", expected, "--legs", str(len(creature.legs)), "--height", str(creature.height)]
        options += ["--picture", self.folder / f"{label}-skin.png"]
        judge = Path(os.environ["THEW_JUDGE"])
        command = [judge.with_name("judge_shot.py"), baked] if expected == ANY_MOVE else [judge, baked, *options]
        done = subprocess.run([sys.executable, *command], capture_output=True, text=True)
        said = (done.stdout or done.stderr).strip().splitlines()[-1]
        self.figures.append(f"skin {said}")
        self.misses += ["skin"] * (done.returncode != 0)

    def examine(self) -> None:
        report, skill = json.loads((self.run / "report.json").read_text()), self.row.skill
        if skill in ("imitate", "jump", "backflip", "getup", "climb"):
            self.examine_move(report["figures"], report["fall_rate"])
            return
        figures, most_falls = report["figures"], {"stand": 0.02, "walk": 0.02, "run": 0.05, "terrain": 0.101}
        self.require("falls", report["fall_rate"], lambda rate: rate < most_falls.get(skill, 2))
        if skill == "stand":
            self.require("height", figures["height_share"], lambda share: share >= 0.97)
        elif skill in ("shift", "step"):
            self.require("targets", figures["targets_reached"], lambda share: share >= 0.9)
        else:
            self.require(
                "speed error", figures["speed_error"], lambda error: error < (0.1 if skill == "walk" else 0.15)
            )
        if skill == "steer":
            self.require("heading", figures["heading_error_degrees"], lambda error: error < 10, ".1f")
            policy = load_policy(self.run)
            for gait in policy.controller.gaits:
                error = evaluate(policy, 16, 10, order=Order(gait=gait.name)).figures["footfall_error"]
                self.require(f"{gait.name} footfalls", error, lambda error: error < 0.1, ".2f")
                self.judge(None, "--gait", gait.name)
            self.judge("stand", "--speed", 0)
        elif self.row.judged:
            self.judge(skill if skill in ("stand", "walk", "run") else None)

    def examine_move(self, figures: dict[str, float], fall_rate: float) -> None:
        skill, judged_as = self.row.skill, self.row.clip[1] if self.row.clip else self.row.skill

        def at_least(what: str, figure: str, share: float) -> None:
            self.require(what, figures.get(figure, 0), lambda found: found >= share)

        if skill == "imitate" and judged_as == "backflip":
            at_least("lands and stands", "ends_standing", 0.8)
        elif skill == "imitate":
            self.require("falls", fall_rate, lambda rate: rate < 0.05)
            self.require("bone error", figures.get("bone_error_share", 1), lambda share: share < 0.4)
            self.require("footfalls", figures.get("footfall_error", 1), lambda error: error < 0.1, ".2f")
        elif skill == "jump":
            at_least("lands, within 15% of the height", "lands_at_height", 0.95)
        elif skill == "backflip":
            at_least("flips and stands", "flips_and_stands", 0.9)
            at_least("inertia falls", "inertia_fall", 0.3)
        elif skill == "getup":
            at_least("up in time", "up_in_time", 0.9)
            self.require("seconds", figures.get("seconds_to_stand", np.nan), np.isfinite, ".1f")
            self.require("slide", figures.get("slide", np.nan), lambda heights: heights < 0.1, ".2f")
        else:
            at_least("climbs three lengths", "climbs_three_lengths", 0.9)
        self.judge({"getup": ANY_MOVE, "climb": None}.get(skill, judged_as))


def measure(row: Row, folder: Path, beside: Path | None, beside_samples: int | None) -> dict[str, Any]:
    shutil.rmtree(folder, ignore_errors=True)
    trial = Trial(row, folder)
    try:
        with ThreadPoolExecutor(1) as pool:  # at the same time, so that both meet the same load
            other = pool.submit(Trial(row, folder / "beside").train, beside, beside_samples) if beside else None
            result = trial.train()
        if other:
            theirs, own = other.result(), Run(trial.run).metrics()
            until = theirs["samples"] if beside_samples else np.inf
            seconds = np.interp(until, [each["samples"] for each in own], [each["cpu_seconds"] for each in own])
            trial.figures.append(f"{seconds / theirs['seconds']:.2f} times the other's CPU time")
        trial.examine()
    except RuntimeError as refusal:
        return {"samples": 0, "seconds": 0, "figures": [str(refusal)], "misses": ["refused"]}
    return result | {"figures": trial.figures, "misses": trial.misses}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--folder", type=Path, default=HERE.parent / "out" / "skills")
    parser.add_argument("--again", action="store_true", help="run the chosen rows even if they are done")
    parser.add_argument("--beside", type=Path, help="another checkout, in a folder named thew, to train each row too")
    parser.add_argument("--beside-samples", type=int, help="stop the other there, and compare the time up to then")
    args = parser.parse_args()
    if "THEW_JUDGE" not in os.environ:
        parser.error("set THEW_JUDGE to the script that judges a baked file")
    commit = subprocess.run(["git", "-C", HERE, "rev-parse", "--short", "HEAD"], capture_output=True, text=True).stdout
    lock = threading.Lock()

    def results() -> dict[str, Any]:
        return json.loads(RESULTS.read_text()) if RESULTS.exists() else {}

    def line(row: Row) -> str:
        if args.again or row.name not in results():
            folder = args.folder / row.name.replace(" ", "-").replace("/", "-")
            result = measure(row, folder, args.beside, args.beside_samples) | {"commit": commit.strip()}
            with lock:
                write_text(RESULTS, json.dumps(results() | {row.name: result}, indent=1) + "\n")
        result = results()[row.name]
        verdict = f"misses: {', '.join(result['misses'])}" if result["misses"] else "passes"
        cells = row.name, f"{result['samples'] / 1e6:.1f}M", f"{result['seconds']:.0f} s", "; ".join(result["figures"])
        return f"| {' | '.join(cells)} | {verdict} |"

    print("| Row | Samples | CPU time | Figures | Verdict |\n|---|---|---|---|---|")
    chosen = [row for row in all_rows() if not args.words or any(word in f"{row.name}$" for word in args.words)]
    with ThreadPoolExecutor(args.jobs) as pool:
        for text in pool.map(line, chosen):
            print(text, flush=True)


if __name__ == "__main__":
    main()
    leave_process(0)
