"""A set with a slanting wall, and a shot in which the rig climbs it and walks to a mark on its top.

    python benchmarks/wall_set.py RIG OUT.toml WALL

WALL is its height in the rig's. make_sets.py must lie beside the script that THEW_JUDGE names.
"""

import math
import os
import sys
from pathlib import Path

import bpy

from thew.cli.exiting import leave_process


def main(rig: str, shot: Path, height: float) -> None:
    sys.path.append(str(Path(os.environ["THEW_JUDGE"]).parent))
    from make_sets import Set, shot_file

    stage = Set(rig)
    stage.solid("Wall", bpy.ops.mesh.primitive_cube_add, (0.3, 4, height / 2), (4, 4, height), (0, 0, math.radians(25)))
    stage.add("Mark", None, (0.5, 4.3, height))
    beats = [{"do": "climb", "to": "Wall"}, {"do": "walk", "to": "Mark"}, {"do": "stand", "seconds": 1}]
    shot.write_text(shot_file(["Wall"], beats))
    bpy.ops.wm.save_as_mainfile(filepath=str(shot.with_suffix(".blend").resolve()), compress=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]))
    leave_process(0)
