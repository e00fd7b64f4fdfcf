"""A set with a mesa, and a shot in which the rig walks, takes off, lands on the mesa and walks to a mark there.

    python benchmarks/flight_set.py RIG OUT.toml

make_sets.py must lie beside the script that THEW_JUDGE names.
"""

import os
import sys
from pathlib import Path

import bpy

from thew.cli.exiting import leave_process


def main(rig: str, shot: Path) -> None:
    sys.path.append(str(Path(os.environ["THEW_JUDGE"]).parent))
    from make_sets import Set, shot_file

    stage = Set(rig)
    stage.solid("Mesa", bpy.ops.mesh.primitive_cube_add, (3, 30, 1), (16, 16, 2))
    for name, place in (("Edge", (0, 1, 0)), ("Perch", (3, 28, 2)), ("Mark", (3, 31, 2))):
        stage.add(name, None, place)
    beats = [{"do": "walk", "to": "Edge"}, {"do": "fly", "to": "Perch"}, {"do": "walk", "to": "Mark"}]
    shot.write_text(shot_file(["Mesa"], [*beats, {"do": "stand", "seconds": 1}]))
    bpy.ops.wm.save_as_mainfile(filepath=str(shot.with_suffix(".blend").resolve()), compress=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
    leave_process(0)
