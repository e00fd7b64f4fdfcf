"""Take a sample creature from skinned rig to a baked .blend and an animated GIF.

Any other option goes to `thew animate`.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from thew.addon.samples.catalogue import DESIGNS
from thew.cli.commands.animate import TAKE_NAME, run_folder
from thew.cli.exiting import leave_process
from thew.cli.main import INTERRUPTED, execute

TOOLS = Path(__file__).resolve().parent
BUDGET = ["--samples", "2000000", "--minutes", "3"]  # whichever comes first


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/run.py demo", description=__doc__, allow_abbrev=False)
    parser.add_argument("--sample", choices=DESIGNS, default="quadruped", help="(default: %(default)s)")
    parser.add_argument("--task", default="walk", help="(default: %(default)s)")
    parser.add_argument("--folder", type=Path, default=TOOLS.parent / "out" / "demo", help="(default: out/demo)")
    args, training = parser.parse_known_args()
    rig, baked = args.folder / f"{args.sample}.blend", args.folder / f"{args.sample}-{Path(args.task).stem}.blend"
    gif, began = baked.with_suffix(".gif"), time.monotonic()
    if not any(option.startswith(("--samples", "--minutes")) for option in training):
        training += BUDGET

    for command in (
        ["sample", args.sample, "-o", str(rig), "--overwrite"],
        ["animate", str(rig), "--task", args.task, "-o", str(baked), "--overwrite", *training],
    ):
        print("\n$ thew", *command, flush=True)
        if status := execute(command):
            return status
    print("\nFilming the result", flush=True)
    film(baked, gif)
    print(f"\nDone in {(time.monotonic() - began) / 60:.1f} minutes.\n  Watch  {gif}\n  Open   {baked}")
    return 0


def film(baked: Path, gif: Path) -> None:
    # In a process of its own, because a Blender that finds no OpenGL can abort.
    if subprocess.run([sys.executable, TOOLS / "film.py", baked, gif], stderr=subprocess.DEVNULL).returncode:
        from thew.solver.take import load_take
        from thew.training.pictures import write_gif

        print("Blender cannot render here, so the GIF shows the colliders and muscles instead of the skin.")
        write_gif(load_take(run_folder(baked, resume=True) / TAKE_NAME), gif)


if __name__ == "__main__":
    try:
        leave_process(main())
    except KeyboardInterrupt:
        leave_process(INTERRUPTED)
