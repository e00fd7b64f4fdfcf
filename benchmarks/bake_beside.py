"""One take baked onto a Rigify rig's controls by another checkout of Thew, and then by this one.

python benchmarks/bake_beside.py CHECKOUT [--rig wolf] [--frames 1000]

The checkout's folder must be named thew. It makes the take, so that both can read it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def bake(checkout: Path, rig: Path, take: Path, frames: int) -> None:
    """In a process where `thew` is that checkout."""
    sys.path.insert(0, str(checkout / "benchmarks"))
    import bake_speed as own

    from thew.solver.take import load_take, save_take

    if not take.exists():
        save_take(own.long_take(own.creature_from_rig(rig), frames), take)
    loaded, armature = load_take(take), own.open_rig(rig)
    cpu, clock = time.process_time(), time.monotonic()
    report = own.bake_take(armature, loaded, own.BakeOptions())
    take.with_suffix(".json").write_text(
        json.dumps([time.process_time() - cpu, time.monotonic() - clock, report.error])
    )
    own.leave_process(0)


def measure(checkout: Path, rig: Path, take: Path, frames: int) -> list[float]:
    command = [sys.executable, __file__, checkout, "--frames", str(frames), "--only", rig, take]
    subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(checkout.parent)}, stdout=subprocess.DEVNULL, check=True
    )
    return json.loads(take.with_suffix(".json").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--rig", default="wolf")
    parser.add_argument("--frames", type=int, default=1000)
    parser.add_argument("--only", type=Path, nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.only:
        bake(args.checkout, *args.only, args.frames)
    sys.path.insert(0, str(ROOT / "tests"))
    from support.rigify import rigify_file

    with tempfile.TemporaryDirectory() as folder:
        job = rigify_file(args.rig), Path(folder, "take.npz"), args.frames
        before, now = (measure(each, *job) for each in (args.checkout.resolve(), ROOT))
    print("| | CPU seconds | By the clock | Error |\n|---|---|---|---|")
    for name, (cpu, clock, error) in ((args.checkout, before), ("This checkout", now)):
        print(f"| {name} | {cpu:.1f} | {clock:.1f} | {error:.4%} |")
    print(f"| Times as fast | {before[0] / now[0]:.2f} | {before[1] / now[1]:.2f} | |")


if __name__ == "__main__":
    main()
