"""Every gait on its test bodies, with the default settings, through `thew animate`, and judged on its bake.

    python benchmarks/gaits.py [WORDS...] [--folder DIR] [--again]

THEW_RIGS names the folder of real rigs. THEW_JUDGE names the script that finds faults in a baked skin; judge_gait.py,
which holds a gait against the ranges of captured ones, must lie beside it. WORDS choose rows as in skills.py, and rows
are kept as they finish. The bakes stay in the folder: look at them.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skills import HERE, SAMPLES, thew

from thew.cli.exiting import leave_process
from thew.solver.files.atomic import write_text
from thew.solver.units import Units
from thew.training.runs.policy import load_policy
from thew.training.runs.run import Run

RESULTS = HERE / "results" / "gaits.json"
PEOPLE = "gdquest_mannequiny.glb", "m2m_sintel.glb", "quat_man.fbx"
ANIMALS = "m2m_horse.glb", "khronos_fox.glb"
OTHERS = (
    "quat_trex.fbx",
    "quat_zebra.blend",
    "m2m_dragon.glb",
    "m2m_spider.glb",
    "kaykit_knight.glb",
    "quat_robot.blend",
)


@dataclass(frozen=True)
class Row:
    gait: str
    body: str
    options: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return " ".join([self.gait, self.body, *self.options])


def all_rows() -> Iterator[Row]:
    for seed in ((), ("--seed=1",), ("--seed=2",)):
        yield from (Row(gait, body, seed) for gait in ("walk", "run") for body in PEOPLE)
    yield from (Row(gait, body) for gait in ("walk", "trot", "gallop") for body in ANIMALS)
    yield from (Row("walk", body) for body in (*OTHERS, "monster"))
    yield from (
        Row("walk", "biped", each) for each in ((), ("--mass=111", "--strength=0.6"), ("--strength=thigh.L=0.5",))
    )
    yield from (Row("sprint", PEOPLE[0]), Row("hop", PEOPLE[0]), Row("canter", ANIMALS[0]))


def judged(script: Path, baked: Path, *options: object) -> str:
    done = subprocess.run([sys.executable, script, baked, *map(str, options)], capture_output=True, text=True)
    return (
        (done.stderr if done.returncode and not done.stdout.count("\n") > 1 else done.stdout).strip().splitlines()[-1]
    )


def measure(row: Row, folder: Path, rigs: dict[str, tuple[Path, float]]) -> dict[str, Any]:
    shutil.rmtree(folder, ignore_errors=True)
    baked, run, judge = folder / "baked.blend", Run(folder / "baked.run"), Path(os.environ["THEW_JUDGE"])
    rig, size = (rigs[row.body][0], ["--height", rigs[row.body][1]]) if row.body in rigs else (folder / "rig.blend", [])
    if row.body in SAMPLES:
        thew("sample", row.body, "-o", rig)
    task = ["--task", "walk"] if row.gait == "walk" else ["--task", "run", "--gait", row.gait]
    thew("animate", rig, *size, *task, *row.options, "--threads", 1, "--fps", 60, "-o", baked)
    report, last = json.loads((run.folder / "report.json").read_text()), run.metrics()[-1]
    creature, figures = load_policy(run.folder).creature, report["figures"]
    # A trot may or may not leave the ground, and the judge of faults knows only walks and runs.
    kinds = {"walk": ["walk"], "trot": ["run", "walk"]}.get(row.gait, ["run"])
    faults = [judged(judge, baked, "--expect", each, "--legs", len(creature.legs)) for each in kinds]
    banded = row.gait in ("walk", "trot", "run", "gallop") and row.body in (*PEOPLE, *ANIMALS)
    kind = row.gait.replace("gallop", "run")
    return {
        "Samples": f"{last['samples'] / 1e6:.1f}M",
        "CPU seconds": f"{last['cpu_seconds']:.0f}",
        "Falls": f"{report['fall_rate']:.0%}",
        "Speed": f"{figures.get('speed_m_s', 0) / Units.of(creature).speed:.2f}",
        "Ground time": ", ".join(f"{each:.2f}" for each in figures.get("ground_time", [])[:4]),
        "Skin": min(faults, key=lambda said: not said.startswith("passes")),
        "In band": judged(judge.with_name("judge_gait.py"), baked, "--expect", kind) if banded else "",
    }


def main() -> None:
    from rigs import listed_rigs

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--folder", type=Path, default=HERE.parent / "out" / "gaits")
    parser.add_argument("--again", action="store_true", help="run the chosen rows even if they are done")
    args = parser.parse_args()
    if "THEW_JUDGE" not in os.environ:
        parser.error("set THEW_JUDGE to the script that judges a baked file")
    commit = subprocess.run(["git", "-C", HERE, "rev-parse", "--short", "HEAD"], capture_output=True, text=True).stdout
    rigs = {rig.path.name: (rig.path, rig.height) for rig in listed_rigs()}

    def results() -> dict[str, Any]:
        return json.loads(RESULTS.read_text()) if RESULTS.exists() else {}

    for row in all_rows():
        if (not args.words or any(word in f"{row.name}$" for word in args.words)) and row.body in (*rigs, *SAMPLES):
            if args.again or row.name not in results():
                result = measure(row, args.folder / row.name.replace(" ", "_"), rigs) | {"Commit": commit.strip()}
                write_text(RESULTS, json.dumps(results() | {row.name: result}, indent=1) + "\n")
            print(f"| {row.name} |", " | ".join(results()[row.name].values()), "|", flush=True)


if __name__ == "__main__":
    main()
    leave_process(0)
