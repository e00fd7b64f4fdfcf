"""CPU seconds for a bake, with its measuring, and the longest wait between two reports of progress.

python benchmarks/bake_speed.py [--rigs monster human wolf] [--frames 1000 10000] [--tolerance PERCENT]
"""

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.bake_takes import roaming_take
from support.rigify import rigify_file
from thew.addon.bake.baking import bake_take
from thew.addon.bake.options import BakeOptions
from thew.addon.rig.opening import open_rig
from thew.addon.samples.catalogue import sample_creature
from thew.addon.samples.scene import add_sample
from thew.cli.commands.rig import creature_from_rig
from thew.cli.exiting import leave_process
from thew.solver.body.creature import Creature
from thew.solver.take import Take


def long_take(creature: Creature, frames: int) -> Take:
    """A few seconds of motion, to and fro for as long as it takes."""
    take = roaming_take(creature, 4)
    last = len(take.time) - 1
    time = np.arange(round((frames - 1) / 24 / take.time[1]) + 1) * take.time[1]
    rows = last - abs(np.arange(len(time)) % (2 * last) - last)
    moving = {name: getattr(take, name)[rows] for name in ("positions", "rotations", "activations", "contacts")}
    return replace(take, time=time, **moving)


def fresh_rig(name: str) -> bpy.types.Object:
    if name != "monster":
        return open_rig(rigify_file(name))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return add_sample(name)


def timed_row(name: str, take: Take, tolerance: float) -> str:
    armature = fresh_rig(name)
    start, ticks = time.process_time(), [time.thread_time()]
    report = bake_take(armature, take, BakeOptions(tolerance=tolerance), lambda _: ticks.append(time.thread_time()))
    seconds, longest = time.process_time() - start, np.diff([*ticks, time.thread_time()]).max()
    rig = f"{name}, {len(armature.data.bones)} bones"
    return f"| {rig} | {report.onto} | {report.last_frame:,} | {seconds:.2f} | {longest:.2f} | {report.error:.4%} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rigs", nargs="+", default=["monster", "human"], help="the sample monster, or Rigify's")
    parser.add_argument("--frames", nargs="+", type=int, default=[1000, 10_000])
    parser.add_argument("--tolerance", type=float, default=0.0)
    args = parser.parse_args()
    print("| Rig | Onto | Frames | CPU seconds | Longest step | Error |\n" + "|---" * 6 + "|")
    for name in args.rigs:
        creature = sample_creature(name) if name == "monster" else creature_from_rig(rigify_file(name))
        for frames in args.frames:
            print(timed_row(name, long_take(creature, frames), args.tolerance / 100), flush=True)
    leave_process(0)
