"""Repertoires of real rigs, and sets and walls performed with them through `thew perform` and judged on the bake.

    python benchmarks/shots.py [WORDS...] [--seeds N] [--folder DIR] [--again]

THEW_RIGS names the folder of real rigs. make_sets.py, which builds the sets, and judge_shot.py must lie beside the
script that THEW_JUDGE names. WORDS choose rows as in skills.py. Rows are kept as they finish, and trainings resume.
The bakes stay in the folder: look at them.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from skills import HERE, thew

from thew.cli.exiting import leave_process
from thew.solver.files.atomic import write_text
from thew.solver.mechanics import rotations
from thew.solver.mechanics.clip_poses import centres_of_mass
from thew.solver.take import Take, load_take
from thew.training.performing.beats.script import read_shot_file
from thew.training.performing.beats.search import Search
from thew.training.performing.shot import shot_from
from thew.training.planners.strides.build import Build
from thew.training.runs.knowledge import knowledge, knowledge_in_words
from thew.training.runs.repertoire import load_repertoire, move_folders
from thew.training.runs.run import Run

RESULTS = HERE / "results" / "shots.json"
BODIES = "gdquest_mannequiny.glb", "m2m_horse.glb", "quat_trex.fbx"
SETS = "course", "stairs", "platform", "hit"
CLIMBERS = "gdquest_mannequiny.glb", "quat_man.fbx", "m2m_horse.glb"
WALLS = {"low-wall": 0.35, "wall": 0.7, "high-wall": 1.1}  # in heights. They have a repertoire of their own
FLIERS = ("m2m_dragon.glb",)
TRAININGS = {"repertoire": None, "climbing": "climb", "flying": "fly"}  # with the move that replaces getting up
EARLY = 3_000_000  # samples, after which it should walk


def tool(name: str, *arguments: object) -> list[str]:
    script = Path(os.environ["THEW_JUDGE"]).with_name(name)
    return subprocess.run(
        [sys.executable, script, *map(str, arguments)], capture_output=True, text=True
    ).stdout.splitlines()


def trained(rig: Path, height: float, folder: Path, move: str | None) -> dict[str, Any]:
    """One training, which is stopped once on the way to see what it knows."""
    if not (creature := folder / "creature.json").exists():
        thew("rig", rig, "--height", height, "-o", creature)
    write_text(task := folder / "task.toml", 'task = "repertoire"\n' + f'moves = ["{move}"]\n' * bool(move))
    command = "train", creature, "--task", task, "-o", folder / "run", "--resume", "--threads", 1
    if not (early := folder / "early.txt").exists():
        thew(*command, "--samples", EARLY)
        write_text(early, knowledge_in_words(knowledge(folder / "run")))
    thew(*command)
    rows = [Run(each).metrics()[-1] for each in (folder / "run", *move_folders(folder / "run"))]
    known = knowledge_in_words(knowledge(folder / "run"))
    return {
        "Samples": " + ".join(f"{row['samples'] / 1e6:.1f}M" for row in rows),
        "CPU seconds": f"{sum(row['cpu_seconds'] for row in rows):.0f}",
        "Result": f"After {EARLY / 1e6:g}M: {early.read_text()} In the end: {known}",
    }


def misses(take: Take, frames: list[list[int]]) -> list[str]:
    """Of the centre of mass from the mark, in heights, and of the head from what it looks at."""
    shot, creature = shot_from(take.replay), take.creature
    assert shot.script
    places, head, found = shot.script.places, Build(creature).head, []
    if "Mark" in places:
        miss = np.linalg.norm((centres_of_mass(creature, take.poses[-1:]) - places["Mark"])[0, :2]) / creature.height
        found.append(f"{miss:.2f} H from its mark")
    for beat, (_, last) in zip(shot.script.beats, frames, strict=False):
        if beat.look_at:
            row = min(np.searchsorted(take.time, (last - shot.script.first_frame) / shot.rate), len(take.time) - 1)
            way = places[beat.look_at][-1] - take.positions[row, head]
            cosine = rotations.rotate(take.rotations[row, head], np.eye(3)[0]) @ way / np.linalg.norm(way)
            found.append(f"looks {np.degrees(np.arccos(min(cosine, 1))):.0f}° off")
    return found


def gait_scores(baked: Path, take: Take, frames: list[list[int]]) -> list[str]:
    """Of its first walk and its first run, once each is under way."""
    shot, found = shot_from(take.replay), {}
    assert shot.script
    for beat, span in zip(shot.script.beats, frames, strict=False):
        if beat.do in ("walk", "run") and beat.do not in found:
            first, last = (np.array(span) - shot.script.first_frame) / shot.rate
            said = tool("judge_gait.py", baked, "--expect", beat.do, "--seconds", first + (last - first) / 4, last)
            found[beat.do] = next((line for line in said if "in band" in line), "the judge has no bands for it")
    return [f"{gait}: {score}" for gait, score in found.items()]


def performed(rig: Path, folder: Path, name: str, seed: int) -> dict[str, Any]:
    if not (shot := folder / f"{name}.toml").exists():
        if name in WALLS:
            subprocess.run([sys.executable, HERE / "wall_set.py", rig, shot, str(WALLS[name])], capture_output=True)
        elif name == "flight":
            subprocess.run([sys.executable, HERE / "flight_set.py", rig, shot], capture_output=True)
        else:
            tool("make_sets.py", rig, folder)
    baked, take, began = folder / f"{name}-{seed}.blend", folder / f"{name}-{seed}.npz", os.times()
    options = "--run", folder / "run", "--seed", seed, "--take", take, "--overwrite", "--json"
    try:
        report = json.loads(thew("perform", shot.with_suffix(".blend"), shot, "-o", baked, *options))
    except RuntimeError as failure:
        return {"Result": str(failure).removeprefix("thew: ").replace(str(folder), "")}
    seconds = sum(os.times()[2:4]) - sum(began[2:4])
    verdict = tool("judge_shot.py", baked, "--solid", *read_shot_file(shot).solids)[-1]
    played, faults = load_take(take), [each for each in report["warnings"] if each.startswith("In beat")]
    frames = [beat["frames"] for beat in report["beats"]]
    figures = [verdict, *misses(played, frames), *faults]
    figures += gait_scores(baked, played, frames) if name == "course" and seed < 2 else []
    return {"Seconds": f"{played.time[-1]:.0f}", "CPU seconds": f"{seconds:.0f}", "Result": "; ".join(figures)}


def moved_mark(folder: Path) -> dict[str, Any]:
    """As the preview answers it: the course again, with no frames kept, and with those before the run to the mark."""
    shot = shot_from((take := load_take(folder / "course-0.npz")).replay)
    assert shot.script
    search, seconds = Search(load_repertoire(folder / "run"), shot), dict[str, list[str]]()
    played, beat = search.run(), [each.to for each in shot.script.beats].index("Mark")
    for keeps, shift in product((False, True), ((1, 0.3, 0), (0.5, -0.3, 0))):
        places = shot.script.places | {"Mark": shot.script.places["Mark"] + np.multiply(shift, take.creature.height)}
        began, kept = time.process_time(), (played.frames[beat][0] - shot.script.first_frame) * keeps
        search.redirect(replace(shot, script=replace(shot.script, places=places)), kept)
        played = search.run()
        seconds.setdefault("kept" if keeps else "none kept", []).append(f"{time.process_time() - began:.1f}")
    return {name: f"{name}: {', '.join(each)} CPU seconds" for name, each in seconds.items()}


def main() -> None:
    from rigs import listed_rigs

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--folder", type=Path, default=HERE.parent / "out" / "shots")
    parser.add_argument("--again", action="store_true", help="run the chosen rows even if they are done")
    args = parser.parse_args()
    if "THEW_JUDGE" not in os.environ:
        parser.error("set THEW_JUDGE to the script that judges a baked file")
    commit = subprocess.run(["git", "-C", HERE, "rev-parse", "--short", "HEAD"], capture_output=True, text=True).stdout
    rigs = {rig.path.name: rig for rig in listed_rigs() if rig.path.name in BODIES + CLIMBERS + FLIERS}

    def results() -> dict[str, Any]:
        return json.loads(RESULTS.read_text()) if RESULTS.exists() else {}

    rows = [*product(BODIES, [(0, "repertoire"), *product(range(args.seeds), SETS), (0, "moved mark")])]
    rows += product(CLIMBERS, [(0, "climbing"), *product([0], WALLS)])
    rows += product(FLIERS, [(0, "flying"), *product(range(args.seeds), ["flight"])])
    for body, (seed, name) in (each for each in rows if each[0] in rigs):
        rig, row = rigs[body], f"{name} {body}" + f" seed {seed}" * (seed > 0)
        folder = args.folder / (rig.path.stem + "-walls" * (name in ("climbing", *WALLS)))
        if not args.words or any(word in f"{row}$" for word in args.words):
            if args.again or row not in results():
                if name in TRAININGS:
                    result = trained(rig.path, rig.height, folder, TRAININGS[name])
                else:
                    result = moved_mark(folder) if name == "moved mark" else performed(rig.path, folder, name, seed)
                write_text(RESULTS, json.dumps(results() | {row: result | {"Commit": commit.strip()}}, indent=1) + "\n")
            print(f"| {row} |", " | ".join(results()[row].values()), "|", flush=True)


if __name__ == "__main__":
    main()
    leave_process(0)
