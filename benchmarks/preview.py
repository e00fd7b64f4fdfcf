"""The preview's speed and memory, and how well the quadruped takes direction: `python benchmarks/preview.py`.

Times are given in CPU seconds as well as by the clock, which also counts whatever else the computer is doing.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np

import thew
from thew.addon.engine.library import SHIPPED
from thew.addon.engine.link import WORKER
from thew.addon.ui import pulse
from thew.addon.ui.preview.charts import network_columns
from thew.addon.ui.preview.session import current_stage
from thew.addon.ui.train.operators import current_training
from thew.addon.ui.workbench import current_draft
from thew.cli.exiting import leave_process

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

SECONDS = 30  # of the monster's shot
held: dict[str, float] = {}


def timed(name: str, call: Callable[[], object]) -> None:
    began = time.thread_time()
    call()
    held[name] = max(held.get(name, 0), time.thread_time() - began)


def beat_until(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(pulse.INTERVAL)
        timed("a beat of the timer", pulse.beat)


def preview_cost(frames: int) -> tuple[float, float]:
    """The engine's CPU seconds for a shot of this length, and the seconds by the clock until its first frame."""
    bpy.context.scene.frame_end = frames
    before, began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()
    timed("pressing Play", bpy.ops.thew.preview)
    stage = current_stage()
    beat_until(lambda: stage.client.frames or stage.client.problem)
    waited = time.monotonic() - began
    beat_until(lambda: stage.settled or stage.client.problem)
    assert not stage.client.problem, stage.client.problem
    for frame in range(1, min(frames, 50)):
        timed("a frame, with its skin", lambda frame=frame: bpy.context.scene.frame_set(frame))
    timed("pressing Leave", bpy.ops.thew.leave_preview)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, waited


def speed() -> None:
    os.environ["THEW_ENGINE"] = sys.executable
    bpy.ops.wm.read_homefile(use_empty=True)
    thew.register()
    bpy.ops.thew.add_sample(sample="monster")
    preview_cost(2)  # warms the caches
    held.clear()
    (start, waited), (whole, _) = preview_cost(2), preview_cost(24 * SECONDS)
    print(f"Start: {start:.2f} CPU s in the engine; {waited:.2f} s by the clock")
    print(f"The monster: {SECONDS / (whole - start):.0f} times real time, by CPU time")
    with tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.save_as_mainfile(filepath=str(Path(folder, "monster.blend")))
        for _ in range(2):  # the panel has checked the creature by the time that Train is pressed
            held.pop("pressing Train", None)
            timed("pressing Train", bpy.ops.thew.train)
            if not _:
                current_training().close()
        beat_until(lambda: current_training().progress or current_training().problem)
        thew.unregister()
    for name, seconds in held.items():
        print(f"Blender is held at most {1000 * seconds:.0f} CPU ms by {name}")


def waiting() -> None:
    """By the clock, from a press to a second frame that differs from the first. Train is followed by Watch It Learn."""

    def moves() -> bool:
        client = current_stage().client
        assert not client.problem, client.problem
        return len(client.frames) > 1 and not np.array_equal(client.frames[0]["turns"], client.frames[1]["turns"])

    def train_and_watch() -> None:
        bpy.ops.thew.train()
        beat_until(lambda: current_training().newest or current_training().problem)
        bpy.ops.thew.watch_training()

    os.environ["THEW_ENGINE"] = sys.executable
    subprocess.run([sys.executable, "-I", WORKER, "prepare"], check=True, stdout=subprocess.DEVNULL)
    thew.register()
    for sample in ("quadruped", "biped", "monster"):
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.thew.add_sample(sample=sample)
        assert not [each for each in current_draft(bpy.context.object).findings if each.severity == "error"]
        with tempfile.TemporaryDirectory() as folder:
            bpy.ops.wm.save_as_mainfile(filepath=str(Path(folder, "shot.blend")))
            for name, press in (("Preview", bpy.ops.thew.preview), ("Train", train_and_watch)):
                began = time.monotonic()
                press()
                beat_until(moves)
                print(f"{sample}, {name}: {time.monotonic() - began:.1f} s to the first moving frame", flush=True)
                bpy.ops.thew.leave_preview()
            current_training().close()
    thew.unregister()


def megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def memory() -> None:
    """An hour of simulated time, as fast as it goes. Each round is simulated anew, for another reason. Linux only."""
    os.environ["THEW_ENGINE"] = sys.executable
    bpy.ops.wm.read_homefile(use_empty=True)
    thew.register()
    bpy.ops.thew.add_sample(sample="quadruped")
    scene, settings = bpy.context.scene, bpy.context.object.thew_direct
    scene.frame_end = 24 * SECONDS + 1
    bpy.ops.thew.preview()
    stage = current_stage()
    changes = (
        bpy.ops.thew.another_take,
        lambda: bpy.ops.thew.shove(change=(np.random.uniform(-0.2, 0.2), 0, 0)),
        lambda: stage.offer(stage.client.policy),
        lambda: setattr(settings, "hills", 0.2 * (not settings.hills)),
    )
    for seconds in range(SECONDS, 3600 + 1, SECONDS):
        scene.frame_set(1)
        changes[seconds // SECONDS % len(changes)]()
        stage.redirect(0)
        beat_until(lambda: stage.settled or stage.client.problem)
        assert not stage.client.problem, stage.client.problem
        for frame in range(1, scene.frame_end, 6):
            scene.frame_set(frame)
            network_columns(stage)
        if seconds % 480 == 240:  # the same point among the changes each time
            own, engine = megabytes(os.getpid()), megabytes(stage.client.link.child.process.pid)
            print(f"After {seconds // 60} min: Blender {own:.0f} MB, the engine {engine:.0f} MB", flush=True)
    thew.unregister()


def directing() -> None:
    from support.engine_figures import limp, s_curve
    from thew.training.runs.policy import load_policy

    policy = load_policy(SHIPPED / "quadruped.safetensors")
    for pace in (np.nan, 1.5):
        print(f"S-curve at {pace} m/s: {s_curve(policy, pace)}")
    for index, leg in enumerate(policy.creature.legs):
        print(f"{leg.name}, sound: {limp(policy, index, 1)}")
        print(f"{leg.name} at half strength: {limp(policy, index, 0.5)}; unfavoured: {limp(policy, index, 0.5, 0)}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "waiting", "memory", "directing"):
        {"speed": speed, "waiting": waiting, "memory": memory, "directing": directing}[part]()
    leave_process(0)
