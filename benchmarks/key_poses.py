"""How few key poses a walk needs, and whether a planted foot's two keys move its step.

    python benchmarks/key_poses.py RIG TAKE [RIG TAKE ...] [--judge SCRIPT]

Each take is a walk from `thew play`. It is baked with `--keys poses`, saved, reopened and measured.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import bpy
import numpy as np
import rigs  # noqa: F401 (it puts the tests' helpers on the path)

from support.bake_poses import frames_by_limb, moved_step
from thew.addon.bake.options import BakeOptions
from thew.addon.bake.saving import bake_file
from thew.addon.rig.opening import open_rig
from thew.cli.exiting import leave_process
from thew.solver.take import load_take


def row(rig: Path, take_path: Path, judge: str | None, folder: Path) -> list[str]:
    take, output, began = load_take(take_path), folder / f"{rig.stem}.blend", time.process_time()
    report = bake_file(rig, take, output, BakeOptions(keys="poses"))
    seconds, armature = time.process_time() - began, open_rig(output)
    action, falls = bpy.data.actions[report.action], defaultdict(list)
    for marker in action.pose_markers:
        falls[marker.name].append(marker.frame)
    strides = np.array(sorted(falls[take.creature.legs[0].name])[1:])
    limbs = frames_by_limb(action)
    counts = {bones: np.histogram(frames, strides - 0.5)[0] for bones, frames in limbs.items()}
    if os.environ.get("THEW_DEBUG"):
        print(*(f"{each.tolist()} {sorted(bones)[:4]}" for bones, each in counts.items()), *report.lines(), sep="\n")
    step = moved_step(armature, action, take)
    command = [sys.executable, judge or "", str(output), "--expect", "walk", "--legs", str(len(take.creature.legs))]
    verdict = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[-1] if judge else ""
    return [
        rig.stem,
        f"{report.error:.2%}",
        f"{np.diff(strides).mean():.0f}",
        f"{max(each.mean() for each in counts.values()):.1f}",
        f"{max(each.max() for each in counts.values())}",
        f"{report.keys:,} of {report.keys_before_reduction:,}",
        "" if step is None else ", ".join(f"{each:.2%}" for each in step),
        verdict,
        f"{seconds:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--judge", default=os.environ.get("THEW_JUDGE"))
    parser.add_argument("--keep", type=Path, help="a folder for the baked files")
    args = parser.parse_args()
    print("| Rig | Error | Frames a stride | Busiest limb | At most | Keys | Moved step | Judge | CPU s |")
    with tempfile.TemporaryDirectory() as folder:
        for rig, take in zip(args.files[::2], args.files[1::2], strict=True):
            print("|", " | ".join(row(rig, take, args.judge, args.keep or Path(folder))), "|", flush=True)


if __name__ == "__main__":
    main()
    leave_process(0)
