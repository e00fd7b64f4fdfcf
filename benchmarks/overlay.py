"""CPU time of the monster's overlay in a real window: `python benchmarks/overlay.py BLENDER`."""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.ui_window import run_in_window

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blender", type=Path, help="a Blender that can open a window")
    blender = parser.parse_args().blender.absolute()
    with tempfile.TemporaryDirectory() as folder:
        run_in_window(blender, Path(__file__).with_name("overlay_session.py"), Path(folder))
        print((Path(folder) / "table.txt").read_text())
