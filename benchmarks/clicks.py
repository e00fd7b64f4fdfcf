"""Count the clicks to a baked fall and a baked walk: `python benchmarks/clicks.py BLENDER RIG.glb [-o DIR]`.

A real window is worked with the mouse, from a freshly installed zip, with this Python as the engine. The rig must
play an action once it is imported. A picture of every job is left in the folder: look at them.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.ui_window import ROOT, run_in_window

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("blender", type=Path, help="a Blender with Pillow, that can open a window")
    parser.add_argument("rig", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "out" / "clicks")
    args = parser.parse_args()
    args.output.mkdir(parents=True)
    shutil.copy(args.rig, args.output / "rig.glb")
    os.environ["ENGINE_PYTHON"] = sys.executable
    run_in_window(args.blender.absolute(), Path(__file__).with_name("clicks_session.py"), args.output.absolute(), 1800)
    print((args.output / "clicks.txt").read_text())
