"""The part of clicks.py that runs inside Blender."""

import os
from collections.abc import Iterator
from pathlib import Path

import bpy
from ui_driver import (  # type: ignore[import-not-found]
    EXTENSION,
    Window,
    arguments,
    checked,
    install,
    play,
    settle,
    thew,
    wait_for,
)

TABS = {"BODY": 0.15, "PHYSICS": 0.35, "TEACH": 0.57, "BAKE": 0.78}  # across the sidebar
window, clicks, lines = Window(), list[str](), list[str]()


def click(button: str, across: float = 0.3) -> Iterator[None]:
    yield from window.click((yield from window.find_button(button, across)))
    clicks.append(button)
    yield from window.move(window.middle)


def go_to(job: str) -> Iterator[None]:
    yield from click("thew_job", TABS[job])
    assert bpy.context.window_manager.thew_job == job
    clicks[-1] = job.title()


def picture(name: str) -> Iterator[None]:
    (yield from window.picture()).save(f"{name}.png")


def imported() -> Iterator[None]:
    for each in list(bpy.data.objects):
        bpy.data.objects.remove(each)
    with window.inside():
        bpy.ops.import_scene.gltf(filepath="rig.glb")
    bpy.context.view_layer.objects.active = next(each for each in bpy.context.scene.objects if each.type == "ARMATURE")
    bpy.context.window_manager.thew_job, bpy.context.scene.frame_end = "BODY", 96
    thew("addon.ui.in_steps").status.report = None
    clicks.clear()
    yield from window.look((0.6, -1, 0.9), 6, (1.35, 0, 1.1), "PERSP")
    yield from click("thew.auto_setup")
    yield from wait_for(lambda: bpy.context.object.thew_settings)
    yield from checked()


def baked(what: str) -> Iterator[None]:
    yield from wait_for(lambda: thew("addon.ui.in_steps").status.report)
    lines.append(f"{len(clicks)} clicks to a baked {what}: {', '.join(clicks)}")
    Path("clicks.txt").write_text("\n".join(lines))
    bpy.context.scene.frame_set(24)
    yield from picture(f"baked-{what}")


def session() -> Iterator[None]:
    install(arguments()[0])
    preferences = bpy.context.preferences.addons[EXTENSION].preferences
    preferences.python, preferences.work = os.environ["ENGINE_PYTHON"], os.getcwd()
    window.area.spaces.active.show_region_ui = True
    yield from window.move(window.middle)
    yield from wait_for(lambda: not window.region("UI").is_property_readonly("active_panel_category"))
    window.region("UI").active_panel_category = "Thew"
    yield from settle()

    yield from imported()
    yield from picture("body")
    yield from go_to("PHYSICS")
    bpy.context.scene.frame_set(12)
    yield from click("thew.limp_here")
    following = thew("addon.ui.follow.session").current_following()
    yield from wait_for(lambda: following.client.frames and not following.pending)
    thew("addon.ui.preview.timeline").set_playing(False)
    bpy.context.scene.frame_set(20)
    yield from picture("physics")
    yield from click("thew.bake_follow")
    yield from baked("fall")

    yield from imported()
    yield from go_to("TEACH")
    yield from picture("teach")
    yield from click("thew.train")
    training = thew("addon.ui.train.operators").current_training()
    yield from wait_for(lambda: training.known.get("walk") or not training.running, 900)
    lines.append(f"It knows how to walk after {training.progress['row']['samples'] / 1e6:.1f}M samples")
    yield from click("thew.watch_training")
    stage = thew("addon.ui.preview.session").current_stage()
    yield from wait_for(lambda: stage.client.frames)
    thew("addon.ui.preview.timeline").set_playing(False)
    bpy.context.scene.frame_set(20)
    yield from picture("learning")
    yield from click("thew.record_take")
    yield from baked("walk")


play(session())
