"""CPU time of the monster's overlay in a real window: `python benchmarks/overlay.py BLENDER [--beside CHECKOUT]`."""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.ui_window import ROOT, run_in_window

COMPARED = "moving, every part on"


def measure(blender: Path, checkout: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        run_in_window(blender, Path(__file__).with_name("overlay_session.py"), Path(folder), checkout=checkout)
        table = (Path(folder) / "table.txt").read_text()
    print(checkout, table, "", sep="\n", flush=True)
    return float(table.partition(COMPARED)[2].split()[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blender", type=Path, help="a Blender that can open a window")
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="another checkout of Thew to time first")
    args = parser.parse_args()
    before = args.beside and measure(args.blender.absolute(), args.beside)
    now = measure(args.blender.absolute(), ROOT)
    if before:
        print(f"{before / now:.2f} times as fast, {COMPARED}")
