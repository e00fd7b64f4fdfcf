"""Auto Setup on every real rig and on Rigify's human, wolf and horse: legs, mass, check and time.

    python benchmarks/rigs.py [FOLDER] [--again]

FOLDER (default: THEW_RIGS) lists its rigs in a README.md table. Rows are kept as they finish, so a second
run goes on where the first stopped.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.guess import guess_plan
from thew.addon.rig.opening import open_rig
from thew.addon.rig.reading import read_rig
from thew.cli.exiting import leave_process
from thew.solver.body.check import check_creature
from thew.solver.body.creature import Creature
from thew.solver.errors import ThewError
from thew.solver.files.atomic import write_text

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.anatomy_listing import listed_rigs  # noqa: E402
from support.rigify import rigify_file  # noqa: E402

RESULTS = ROOT / "benchmarks" / "results" / "rigs.json"
RIGIFY = {"human": (2, 1.8), "wolf": (4, 0.8), "horse": (4, 2.2)}  # legs and height


def all_rigs(folder: str | None = None) -> Iterator[tuple[str, Path, int, float]]:
    """Name, file, number of legs and real height."""
    for rig in listed_rigs(folder):
        yield rig.path.name, rig.path, rig.legs, rig.height
    for kind, (legs, height) in RIGIFY.items():
        yield f"Rigify {kind}", rigify_file(kind), legs, height


def set_up(path: Path, height: float) -> tuple[Creature, float]:
    """The creature, and the CPU seconds from the open file to it. Raises ThewError if the rig is refused."""
    armature = open_rig(path)
    start = time.process_time()
    rig = read_rig(armature)
    return build_creature(rig, guess_plan(rig, height)), time.process_time() - start


def measure(path: Path, legs: int, height: float) -> dict[str, Any]:
    try:
        creature, seconds = set_up(path, height)
    except ThewError as error:
        return {"Check": f"refused: {str(error).removeprefix(f'{path}: ')}"}
    findings = check_creature(creature)
    return {
        "Height (m)": f"{height:g}",
        "Legs": f"{len(creature.legs)} of {legs}",
        "Mass (kg)": f"{creature.mass:.0f}",
        "Bodies": len(creature.bodies),
        "Axes": len(creature.axes),
        "Check": "; ".join(finding.message for finding in findings) or "clean",
        "CPU seconds": f"{seconds:.1f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--again", action="store_true", help="forget the rows that are done")
    args = parser.parse_args()
    rows = json.loads(RESULTS.read_text()) if RESULTS.exists() and not args.again else {}
    commit = subprocess.run(["git", "-C", ROOT, "rev-parse", "--short", "HEAD"], capture_output=True, text=True).stdout
    columns = ["Height (m)", "Legs", "Mass (kg)", "Bodies", "Axes", "Check", "CPU seconds"]
    print("| Rig |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for name, path, legs, height in all_rigs(args.folder):
        if name not in rows:
            rows[name] = measure(path, legs, height) | {"commit": commit.strip()}
            write_text(RESULTS, json.dumps(rows, indent=1) + "\n")
        print(f"| {name} |", " | ".join(str(rows[name].get(column, "")) for column in columns), "|", flush=True)


if __name__ == "__main__":
    main()
    leave_process(0)
