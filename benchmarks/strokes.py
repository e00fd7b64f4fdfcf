"""Swimming, slithering and flying on the samples and on real rigs, with the default settings.

    python benchmarks/strokes.py [WORDS...] [--folder DIR] [--again] [--tries N]

THEW_RIGS names the folder of real rigs. THEW_JUDGE names the script that finds faults in a baked skin; judge_shot.py
is beside it. Only rows whose name holds one of the WORDS are run. Rows are kept as they finish, and so are their runs,
bakes and loops in the folder: look at them.
"""

import argparse
import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import bpy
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
CLOSED = 0.001  # heights, between the two ends of a loop, for any point of the skin
FRAME_RATES = (24, 60, 120, 240)  # a quick beat looks like a pop at too low a one


def judged(rig: Path, folder: Path) -> dict[str, Any]:
    """At the lowest frame rate at which the bake passes. Lengths are in heights."""
    script, take = Path(os.environ["THEW_JUDGE"]).with_name("judge_shot.py"), folder / "out.run" / "take.npz"
    sys.path.append(str(script.parent))
    judge = runpy.run_path(str(script))
    for fps in FRAME_RATES:
        if fps != FRAME_RATES[0]:
            thew("bake", rig, take, "-o", folder / "out.blend", "--fps", fps, "--overwrite")
        figures = judge["measure"](folder / "out.blend")
        if figures["pop"] <= judge["LARGEST_POP"]:
            break
    thew("bake", rig, take, "-o", folder / "loop.blend", "--loop", "--fps", fps)
    loop_faults = judge["faults"](loop := judge["measure"](folder / "loop.blend"))

    armature = next(each for each in bpy.context.scene.objects if each.type == "ARMATURE" and judge["meshes_of"](each))
    first, last = map(round, armature.animation_data.action.frame_range)
    skins = judge["play"](judge["meshes_of"](armature), range(first, last + 1))[0] / loop["height"]
    left_behind = ~np.ptp(skins, axis=0).any(1)  # vertices with no weights, of which the bake warns
    skins = skins[:, ~left_behind]
    travel = (skins[-1] - skins[0]).mean(0) * (1, 1, 0)
    seam = judge["pops"](np.r_[skins[-3:], skins[1:3] + travel], np.ones(skins.shape[1])).max()
    gap = np.linalg.norm(skins[-1] - skins[0] - travel, axis=1).max()
    loop_faults += ["does not close"] * bool(gap > CLOSED) + ["pops at the seam"] * bool(seam > judge["LARGEST_POP"])
    return {
        "fps": fps,
        "pop": figures["pop"],
        "bake": "; ".join(judge["faults"](figures)) or "passes",
        "unweighted": left_behind.sum(),
        "loop_gap": gap,
        "pop_at_the_seam": seam,
        "loop": "; ".join(loop_faults) or "passes",
    }


def measure(skill: str, body: str, folder: Path, tries: int) -> dict[str, Any]:
    shutil.rmtree(folder, ignore_errors=True)
    rigs = {each.path.name: (each.path, each.height) for each in listed_rigs()}
    rig, height = rigs.get(body, (folder / "rig.blend", None))
    if body not in rigs:
        thew("sample", body, "-o", rig)
    options = "--threads", 1, "--fps", FRAME_RATES[0], *["--height", height] * bool(height)
    thew("animate", rig, "--task", skill, "-o", folder / "out.blend", *options)
    run, policy = folder / "out.run", load_policy(folder / "out.run")
    last, figures = Run(run).metrics()[-1], evaluate(policy, 32, order=Order()).figures
    result = {"samples": last["samples"], "seconds": last["cpu_seconds"], "air": policy.controller.stroke.air}
    result |= {name: figures[name] for name in SHOWN if name in figures}
    curves = [off_the_curve(policy, 20, seed) for seed in range(tries)]
    result["on_the_curve"] = np.mean([not played.fall and miss < NEAR.get(skill, 1) for played, miss in curves])
    result["off_the_curve"] = np.median([miss for _, miss in curves])
    if skill == "fly":
        result["takes_off_and_lands"] = np.mean([round_trip(policy, seed)[1] for seed in range(tries)])
    result |= judged(rig, folder)
    return {name: value if isinstance(value, str) else float(f"{value:.3g}") for name, value in result.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--folder", type=Path, default=HERE.parent / "out" / "strokes")
    parser.add_argument("--again", action="store_true", help="run the chosen rows even if they are done")
    parser.add_argument("--tries", type=int, default=10)
    args = parser.parse_args()
    if "THEW_JUDGE" not in os.environ:
        parser.error("set THEW_JUDGE to the script that judges a baked file")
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
