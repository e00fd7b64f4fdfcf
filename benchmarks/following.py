"""Following keys on other people's rigs, with the default settings, through `thew follow`, and judged on the bake.

    python benchmarks/following.py [WORDS...] [--folder DIR] [--again]

THEW_RIGS names the folder of real rigs. THEW_JUDGE names the script that finds faults in a baked skin; judge_shot.py
and make_sets.py must lie beside it. WORDS choose rows, which are kept as they finish. The bakes stay in the folder.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix
from rigs import listed_rigs
from skills import HERE

import thew
from thew.addon.bake.actions import fcurves_of
from thew.addon.rig.opening import open_rig
from thew.addon.ui.follow.session import current_following
from thew.cli.commands.rig import creature_from_rig
from thew.cli.exiting import leave_process
from thew.solver.files.atomic import write_text
from thew.solver.mechanics.clip_poses import body_centres
from thew.solver.take import load_take
from thew.training.following.performance import follow

sys.path.insert(0, str(HERE.parent / "tests"))
from support.keyed_shots import centres, felled, held, swing_after_a_stop
from support.solid_shapes import box

RESULTS = HERE / "results" / "following.json"
PERSON, HORSE, WOMAN = "gdquest_mannequiny.glb", "m2m_horse.glb", "m2m_sintel.glb"
RUN, IDLE = "run_root.001", "idle_root.001"
CLIPS = (PERSON, RUN), ("quat_trex.fbx", "TRex_Attack"), (HORSE, "Rear"), (HORSE, "Kick")
CLIPS += ("m2m_snake.glb", "Bite"), ("quat_shark.fbx", "Swim")
RIGS = {rig.path.name: rig for rig in listed_rigs()}


def tool(name: str, *words: object) -> list[str]:
    script = Path(os.environ["THEW_JUDGE"]).with_name(name)
    done = subprocess.run([sys.executable, script, *map(str, words)], capture_output=True, text=True)
    return done.stdout.splitlines()


def followed(folder: Path, rig: str, *options: object, scene: Path | None = None, **judging: Any) -> dict[str, Any]:
    baked, size = folder / "baked.blend", ("--height", RIGS[rig].height)
    words = (
        "follow",
        scene or RIGS[rig].path,
        *size,
        *options,
        "-o",
        baked,
        "--take",
        folder / "take.npz",
        "--overwrite",
    )
    report = json.loads(subprocess.check_output([sys.executable, "-m", "thew.cli", *map(str, words), "--json"]))
    if rig.endswith(".bvh"):  # with no skin, there is nothing for the judge to see
        return report | {"judged": report, "verdict": "by its own measure"}
    *_, figures, verdict = tool(
        "judge_shot.py", baked, *(w for key, own in judging.items() for w in (f"--{key}", *own))
    )
    return report | {"judged": json.loads(figures), "verdict": verdict}


def clip(rig: str, action: str, folder: Path, source: str = "", solve: bool = False) -> str:
    options = ["--action", action, *["--from", RIGS[source or rig].path] * bool(source)]
    report = followed(folder, rig, *options, *["--solve"] * solve, against=[action], within=[0.05 if solve else 0.03])
    line = (
        f"{report['judged']['departure']:.3f} H from the keys; assist {report['assist_mean']:.1%}; {report['verdict']}"
    )
    seconds = float(np.ptp(load_take(folder / "take.npz").time))
    return "; ".join([line, *[f"{report['cpu_seconds'] / seconds:.1f} s a second"] * solve, *report["impossible"]])


def travelling(folder: Path, rig: str, action: str, frames: int, more: Callable[[float], None] | None = None) -> Path:
    """A scene in which the cycle repeats, and the object is keyed to go as fast as its feet."""
    report = followed(folder, rig, "--action", action)
    speed = float(next(note for note in report["notes"] if "in place" in note).split()[-2])
    armature, scale = open_rig(RIGS[rig].path), report["judged"]["height"] / RIGS[rig].height
    data, scene = armature.animation_data, bpy.context.scene
    for track in list(data.nla_tracks):
        data.nla_tracks.remove(track)
    data.nla_tracks.new().strips.new(action, 1, bpy.data.actions[action]).repeat = 50
    data.action, scene.frame_start, scene.frame_end = None, 1, frames
    bpy.context.view_layer.update()
    home = armature.matrix_world.copy()
    for frame in (1, frames):
        armature.matrix_world = Matrix.Translation((0, -speed * scale * (frame - 1) / scene.render.fps, 0)) @ home
        armature.keyframe_insert("location", frame=frame)
    for key in (key for curve in fcurves_of(data.action) for key in curve.keyframe_points):
        key.interpolation = "LINEAR"
    scene.frame_set(1)
    if more:
        more(report["judged"]["height"])
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"))
    return folder / "scene.blend"


def limp(folder: Path) -> str:
    scene, changes, distances = travelling(folder, PERSON, RUN, 96), [], []
    for frame in (29, 33, 37):
        verdict = followed(folder, PERSON, "--limp-at", frame, scene=scene)["verdict"]
        path = centres(load_take(folder / "take.npz"), np.r_[frame - 2 : frame + 1, 95] / 24)
        before, after = np.diff(path[:3], axis=0)
        changes.append(np.linalg.norm(after - before) / np.linalg.norm(before))
        distances.append(np.linalg.norm((path[3] - path[1])[:2]) / RIGS[PERSON].height)
    listed = ", ".join(f"{each:.0%}" for each in changes)
    return f"velocity changes by {listed}; goes on {min(distances):.1f} H or more; {verdict}"


def crate(folder: Path) -> str:
    def add_crate(height: float) -> None:
        bpy.ops.mesh.primitive_cube_add(size=0.35 * height, location=(0, -1.6 * height, 0.175 * height))
        bpy.context.object.name = "Crate"

    scene = travelling(folder, HORSE, "Walk", 120, add_crate)
    return among(followed(folder, HORSE, "--solid", "Crate", scene=scene, solid=["Crate"]))


def in_set(rig: str, action: str, name: str, solids: list[str], folder: Path) -> str:
    tool("make_sets.py", RIGS[rig].path, folder)
    options = "--action", action, "--frames", 1, 216, "--solid", *solids
    return among(followed(folder, rig, *options, scene=folder / f"{name}.blend", solid=solids))


def among(report: dict[str, Any]) -> str:
    return f"skin {max(report['judged']['deepest'].values()):.3f} H inside a solid; {report['verdict']}"


def hit(folder: Path) -> str:
    options = "--action", IDLE, "--frames", 1, 72
    followed(folder, PERSON, *options)
    calm = load_take(folder / "take.npz")
    verdict = followed(folder, PERSON, *options, "--hit", "spine_02", 12, 1, "front")["verdict"]
    take = load_take(folder / "take.npz")
    gaps = np.linalg.norm(np.subtract(*(body_centres(t.creature, t.poses) for t in (take, calm))), axis=2).mean(1)
    back = take.time[np.flatnonzero(gaps > 0.02 * take.creature.height)[-1]] - 11 / 24
    return f"gives {gaps.max() / take.creature.height:.2f} H; within 0.02 H after {back:.1f} s; {verdict}"


def stop(rig: str, group: str, way: tuple[int, int, int], folder: Path) -> str:
    creature = creature_from_rig(RIGS[rig].path, RIGS[rig].height)
    loose, tight = (swing_after_a_stop(creature, group, tension, np.array(way)) for tension in (0.3, 1))
    back = -loose[loose.argmax() :].min()
    left = abs(loose[-len(loose) // 5 :]).max() / loose.max()
    return f"loose {loose.max():.3f} H, back {back:.3f}, {left:.0%} left; tight {tight.max():.3f} H"


def protect(folder: Path) -> str:
    creature, random = creature_from_rig(RIGS[PERSON].path, RIGS[PERSON].height), np.random.default_rng(0)
    pushes = np.c_[random.uniform(-np.pi / 2, np.pi / 2, 50), random.uniform(0.5, 2.5, 50)]
    off, on = (np.array([felled(creature, *push, protect) for push in pushes]) for protect in (0, 1))
    return (
        f"hands first in {on[:, 0].mean():.0%}; the head lands in {(on[:, 1] > 0).mean():.0%}, "
        f"at {on[on[:, 1] > 0, 1].mean() if on[:, 1].any() else 0:.1f} m/s, against {off[:, 1].mean():.1f} without"
    )


def speed(folder: Path) -> str:
    """From the panel's own operators. Seconds are CPU time, but for the edit, which is by the clock."""
    os.environ["THEW_ENGINE"] = sys.executable
    thew.register()
    armature = open_rig(RIGS[PERSON].path)
    action, scene = bpy.data.actions[RUN], bpy.context.scene
    bpy.context.view_layer.objects.active, scene.frame_start, scene.frame_end = armature, 1, 241
    bpy.ops.thew.auto_setup()
    bpy.ops.thew.follow()
    scene.thew_physics[0].action, scene.thew_physics[0].whole_scene, edits = action, True, []
    for _ in range(6):
        began = time.monotonic()
        next(iter(fcurves_of(action))).keyframe_points[0].co.y += 1e-3
        action.update_tag()
        bpy.ops.thew.wait()
        edits.append(time.monotonic() - began)
    following = current_following()
    assert following and following.client.shot
    shot = following.client.shot
    thew.unregister()
    ring = [box((3 * np.cos(turn), 3 * np.sin(turn), 0.3), (0.6,) * 3, f"crate {turn}") for turn in range(19)]
    slab, none = box((0, 0, -0.05), (9, 9, 0.1)), held(shot.creature, 10, padding=shot.plan.padding)

    def seconds(each: Any) -> float:
        times = []
        for _ in range(4):
            began = time.process_time()
            follow(each)
            times.append(time.process_time() - began)
        return min(times)

    solid = replace(none, world=replace(none.world, ground=None, solids=(slab, *ring)))
    return (
        f"{10 / seconds(shot):.0f} times real time; an edit shows in {np.median(edits[1:]):.2f} s; "
        f"standing on one of twenty solids costs {seconds(solid) / seconds(none):.2f} times none"
    )


def all_rows() -> dict[str, Callable[[Path], str]]:
    rows: dict[str, Callable[[Path], str]] = {f"{rig} {action}": partial(clip, rig, action) for rig, action in CLIPS}
    rows[f"{WOMAN} cmu_dance"] = partial(clip, WOMAN, "cmu_dance", source="cmu_dance.bvh")
    for name in ("cmu_walk", "cmu_dance"):
        rows[f"solve {WOMAN} {name}"] = partial(clip, WOMAN, name, source=f"{name}.bvh", solve=True)
        rows[f"solve {name}.bvh"] = partial(clip, f"{name}.bvh", name, solve=True)
    rows[f"solve {HORSE} Walk"] = partial(clip, HORSE, "Walk", solve=True)
    rows |= {"stop arms": partial(stop, PERSON, "arm", (1, 0, 0)), "stop tail": partial(stop, HORSE, "tail", (0, 1, 0))}
    for rig, action in ((PERSON, IDLE), (HORSE, "Idle")):
        rows[f"set hit {rig}"] = partial(in_set, rig, action, "hit", ["Ball", "Crate"])
        rows[f"set platform {rig}"] = partial(in_set, rig, action, "platform", ["Slab"])
    return rows | {"crate": crate, "limp": limp, "protect": protect, "light hit": hit, "speed": speed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--folder", type=Path, default=HERE.parent / "out" / "following")
    parser.add_argument("--again", action="store_true", help="run the chosen rows even if they are done")
    args = parser.parse_args()
    if "THEW_JUDGE" not in os.environ:
        parser.error("set THEW_JUDGE to the script that judges a baked file")
    commit = subprocess.run(["git", "-C", HERE, "rev-parse", "--short", "HEAD"], capture_output=True, text=True).stdout
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    for name, row in all_rows().items():
        if not args.words or any(word in f"^{name}$" for word in args.words):
            if args.again or name not in results:
                folder = args.folder.absolute() / name.replace(" ", "_")
                folder.mkdir(parents=True, exist_ok=True)
                results[name] = {"Result": row(folder), "Commit": commit.strip()}
                write_text(RESULTS, json.dumps(results, indent=1) + "\n")
            print(f"| {name} |", " | ".join(results[name].values()), "|", flush=True)


if __name__ == "__main__":
    main()
    leave_process(0)
