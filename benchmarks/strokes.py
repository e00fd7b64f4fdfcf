"""Swimming, slithering and flying on the samples and on real rigs, with the default settings.

    python benchmarks/strokes.py [WORDS...] [--folder DIR] [--again] [--tries N]

THEW_RIGS names the folder of real rigs. Only rows whose name holds one of the WORDS are run. Rows are kept as they
finish, and so are their runs, bakes and loops in the folder: look at them.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from skills import thew

from thew.cli.exiting import leave_process
from thew.solver.files.atomic import write_text
from thew.training.evaluation.scoring import evaluate
from thew.training.runs.policy import load_policy
from thew.training.runs.run import Run
from thew.training.tasks.task import Order

HERE = Path(__file__).resolve().parent
RESULTS = HERE / "results" / "strokes.json"
sys.path.insert(0, str(HERE.parent / "tests"))

from support.anatomy_listing import listed_rigs  # noqa: E402
from support.stroke_figures import off_the_curve, round_trip  # noqa: E402

ROWS = {
    "swim": ("fish", "quat_shark.fbx", "m2m_shark.glb", "quat_manta.fbx", "m2m_horse.glb"),
    "slither": ("m2m_snake.glb",),
    "fly": ("bird", "quat_eagle.fbx", "quat_wasp.fbx", "m2m_dragon.glb"),
}
SHOWN = ("body_lengths_a_second", "beats_a_second", "strouhal_number", "off_its_track")
NEAR = {"fly": 2.0}  # sizes from the curve: a wingspan. For any other, its length


def measure(skill: str, body: str, folder: Path, tries: int) -> dict[str, Any]:
    shutil.rmtree(folder, ignore_errors=True)
    rigs = {each.path.name: (each.path, each.height) for each in listed_rigs()}
    rig, height = rigs.get(body, (folder / "rig.blend", None))
    if body not in rigs:
        thew("sample", body, "-o", rig)
    thew(
        "animate",
        rig,
        "--task",
        skill,
        "-o",
        folder / "out.blend",
        "--threads",
        1,
        *["--height", height] * bool(height),
    )
    run, policy = folder / "out.run", load_policy(folder / "out.run")
    thew("bake", rig, run / "take.npz", "-o", folder / "loop.blend", "--loop", "--fps", 120)  # a wasp beats fast
    last, figures = Run(run).metrics()[-1], evaluate(policy, 32, order=Order()).figures
    result = {"samples": last["samples"], "seconds": last["cpu_seconds"], "air": policy.controller.stroke.air}
    result |= {name: figures[name] for name in SHOWN if name in figures}
    curves = [off_the_curve(policy, 20, seed) for seed in range(tries)]
    result["on_the_curve"] = np.mean([not played.fall and miss < NEAR.get(skill, 1) for played, miss in curves])
    result["off_the_curve"] = np.median([miss for _, miss in curves])
    if skill == "fly":
        result["takes_off_and_lands"] = np.mean([round_trip(policy, seed)[1] for seed in range(tries)])
    return {name: float(f"{value:.3g}") for name, value in result.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--folder", type=Path, default=HERE.parent / "out" / "strokes")
    parser.add_argument("--again", action="store_true", help="run the chosen rows even if they are done")
    parser.add_argument("--tries", type=int, default=10)
    args = parser.parse_args()
    commit = subprocess.run(["git", "-C", HERE, "rev-parse", "--short", "HEAD"], capture_output=True, text=True).stdout
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    for skill, body in ((skill, body) for skill, bodies in ROWS.items() for body in bodies):
        name = f"{skill} {body}"
        if not args.words or any(word in name for word in args.words):
            if args.again or name not in results:
                folder = args.folder / name.replace(" ", "-")
                results[name] = measure(skill, body, folder, args.tries) | {"commit": commit.strip()}
                write_text(RESULTS, json.dumps(results, indent=1) + "\n")
            print(f"{name}:", "; ".join(f"{key} {value}" for key, value in results[name].items()), flush=True)


if __name__ == "__main__":
    main()
    leave_process(0)
