"""Blender's side of installing.py and systems.py: `install ZIP [WHEELS]`, then in a new Blender `work FILE.blend`."""

import importlib
import os
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

import bpy

EXTENSION = "bl_ext.user_default.thew"


def part(name: str) -> Any:
    return importlib.import_module(f"{EXTENSION}.addon.ui.{name}")


def until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 3600
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
        part("pulse").beat()


def install(extension: str, wheels: str = "") -> None:
    bpy.ops.extensions.package_install_files(filepath=extension, repo="user_default", enable_on_install=True)
    preferences = part("preferences")
    bpy.context.preferences.addons[EXTENSION].preferences.wheels = wheels
    bpy.context.preferences.system.use_online_access = not wheels
    bpy.ops.thew.install_engine()
    until(lambda: not preferences.installation().running and not preferences.readiness().link)
    assert preferences.readiness().trains, preferences.installation().problem


def previewed(operator: Any, **options: str) -> Any:
    operator(**options)
    stage = part("preview.session").current_stage()
    until(lambda: stage.settled or stage.client.problem)
    assert not stage.client.problem, stage.client.problem
    return stage


def work(blend: str) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.preferences.addon_enable(module=EXTENSION)
    bpy.ops.thew.add_sample(sample="quadruped")
    bpy.ops.wm.save_as_mainfile(filepath=blend)
    armature, bpy.context.scene.frame_end = bpy.context.object, 24
    previewed(bpy.ops.thew.preview)
    bpy.ops.thew.leave_preview()

    armature.thew_train.skill = "WALK"
    bpy.ops.thew.train()
    training = part("train.operators").current_training()
    until(lambda: training.newest or not training.running)
    assert not training.problem, training.problem
    previewed(bpy.ops.thew.watch_training)
    bpy.ops.thew.stop_training()
    until(lambda: not training.running)
    assert training.outcome.startswith("Stopped and saved"), training.problem
    assert training.link.child.process.poll() is not None
    bpy.ops.thew.leave_preview()

    armature.thew_train.use_minutes, armature.thew_train.minutes = True, 0.05
    bpy.ops.thew.train(resume=str(training.folder))
    training = part("train.operators").current_training()
    until(lambda: not training.running)
    assert not training.problem, training.problem

    stage = previewed(bpy.ops.thew.preview, filepath=str(training.folder / "policy.safetensors"))
    take = blend.replace(".blend", ".npz")
    bpy.ops.thew.record_take(filepath=take)
    until(lambda: not stage.client.recording)
    bpy.ops.thew.bake_take(filepath=take)
    assert tuple(armature.animation_data.action.frame_range) == (1, 24)
    bpy.ops.wm.save_mainfile()


if __name__ == "__main__":
    sys.modules["thew"] = None  # the extension must not lean on the pip package
    status = 0
    try:
        {"install": install, "work": work}[sys.argv[1]](*sys.argv[2:])
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    os._exit(status)  # bpy can hang while it shuts down
