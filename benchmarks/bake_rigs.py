"""A take that travels, turns and bends every joint, baked onto every real rig and Rigify's, saved and reopened.

    python benchmarks/bake_rigs.py [FOLDER] [--again] [--quick]

FOLDER (default: THEW_RIGS) lists its rigs in a README.md table. Rows are kept as they finish, so a second
run goes on where the first stopped. Distances are in % of the creature's height.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from rigs import ROOT, all_rigs  # this also puts the tests' helpers on the path

from support.bake_trials import round_trip, set_up, trial
from thew.cli.exiting import leave_process
from thew.solver.errors import ThewError
from thew.solver.files.atomic import write_text

RESULTS = ROOT / "benchmarks" / "results" / "bake_rigs.json"
COLUMNS = ["Deform", "Controls", "Foot follows", "Older action", "glTF", "FBX", "Fallbacks"]


def measure(path: Path, height: float, folder: Path, quick: bool) -> dict[str, str]:
    try:
        prepared = set_up(path, height)
    except ThewError as error:
        return {"Fallbacks": f"refused: {str(error).removeprefix(f'{path}: ')}"}
    first = trial(path, prepared, folder)
    row = {}
    if first["onto"] == "deform" or not quick:
        deform = first if first["onto"] == "deform" else trial(path, prepared, folder, "deform")
        row["Deform"] = f"{100 * deform['error']:.2f}"
    if first["onto"] == "controls":
        row["Controls"] = f"{100 * first['error']:.2f}"
        row["Foot follows"] = "" if first["foot"] is None else f"{first['foot']:.0%}"
        row["Older action"] = "" if first["older"] is None else f"{100 * first['older']:.2f}"
        row["Fallbacks"] = "; ".join(first["fallbacks"]) or "none"
    for column, suffix in () if quick else (("glTF", "glb"), ("FBX", "fbx")):
        error, same_bones = round_trip(path, prepared, folder / f"baked.{suffix}")
        row[column] = f"{100 * error:.2f}" + ("" if same_bones else ", other bones")
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--again", action="store_true", help="forget the rows that are done")
    parser.add_argument("--quick", action="store_true", help="only the default bake, and no exports")
    args = parser.parse_args()
    rows = json.loads(RESULTS.read_text()) if RESULTS.exists() and not args.again else {}
    commit = subprocess.run(["git", "-C", ROOT, "rev-parse", "--short", "HEAD"], capture_output=True, text=True).stdout
    print("| Rig |", " | ".join(COLUMNS), "|\n" + "|---" * (len(COLUMNS) + 1) + "|")
    for name, path, _, height in all_rigs(args.folder):
        if name not in rows:
            with tempfile.TemporaryDirectory() as folder:
                rows[name] = measure(path, height, Path(folder), args.quick) | {"commit": commit.strip()}
            write_text(RESULTS, json.dumps(rows, indent=1) + "\n")
        print(f"| {name} |", " | ".join(rows[name].get(column, "") for column in COLUMNS), "|", flush=True)


if __name__ == "__main__":
    main()
    leave_process(0)
