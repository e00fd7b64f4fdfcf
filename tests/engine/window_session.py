"""From the installed zip to a bake, in a real window. test_window.py runs this and judges what it leaves."""

import json
import math
import os
import time
from pathlib import Path

import bpy
from ui_driver import EXTENSION, Window, arguments, checked, install, play, settle, thew, wait_for

PANELS = ["THEW_PT_train", "THEW_PT_preview", "THEW_PT_runs", "THEW_PT_direct", "THEW_PT_bake"]
report = {"engines": [], "longest": {}}


def stage():
    return thew("addon.ui.preview.session").current_stage()


def training():
    return thew("addon.ui.train.operators").current_training()


def timed(owner, name):
    """Note the most CPU time that one call takes."""
    plain = getattr(owner, name)

    def call(*arguments):
        began = time.thread_time()
        result = plain(*arguments)
        report["longest"][name] = max(report["longest"].get(name, 0), time.thread_time() - began)
        return result

    setattr(owner, name, call)


def press(window, name, **options):
    with window.inside():
        began = time.thread_time()
        getattr(bpy.ops.thew, name)("INVOKE_DEFAULT", **options)
        report["longest"][name] = max(report["longest"].get(name, 0), time.thread_time() - began)
    yield from settle()


def picture(window, name):
    (yield from window.picture()).save(f"{name}.png")


def pause_at(frame):
    thew("addon.ui.preview.timeline").set_playing(False)
    bpy.context.scene.frame_set(frame)
    yield from wait_for(lambda: stage().settled)
    yield from settle()


def pose():
    return [[row[:] for row in bone.matrix_basis] for bone in bpy.data.objects["Quadruped"].pose.bones]


def shown_root():
    matrix = stage().creature.binding.armature_from_creature
    return [
        sum(a * b for a, b in zip(row, [*stage().client.frame(stage().frame)["root"], 1], strict=True))
        for row in matrix
    ]


def session():
    window = Window()
    install(arguments()[0])
    panels = [kind for kind in bpy.types.Panel.__subclasses__() if kind.__name__.startswith("THEW")]
    others = [kind for kind in panels if kind.__name__ != "THEW_PT_jobs"]
    thew("").unregister()
    for panel in others:
        panel.bl_options = set() if panel.__name__ in PANELS else {"DEFAULT_CLOSED"}
    timed(thew("addon.ui.pulse"), "beat")
    timed(thew("addon.ui.preview.stage").Stage, "show")
    thew("").register()
    bpy.context.window_manager.thew_job = "TEACH"
    preferences = bpy.context.preferences.addons[EXTENSION].preferences
    with window.inside():
        bpy.ops.thew.add_sample(sample="quadruped")
    bpy.context.scene.frame_end = 72
    yield from window.open_tab("Thew")
    yield from window.look((0, -0.3, 0.1), 3.4, (1.3, 0, math.pi / 2), "PERSP")
    yield from checked()
    yield from press(window, "install_engine")  # only as far as its question
    yield from picture(window, "install")
    yield from window.press("ESC")
    assert thew("addon.ui.preferences").installation() is None
    preferences.python, preferences.work, preferences.threads = os.environ["ENGINE_PYTHON"], os.getcwd(), 1
    yield from wait_for(lambda: thew("addon.ui.preferences").readiness().trains)
    at_rest, bpy.context.object.thew_train.skill = pose(), "WALK"

    yield from window.click((yield from window.find_button("thew.train")))
    report["engines"].append(training().link.child.process.pid)
    yield from wait_for(lambda: (training().newest and training().newest[1] > 1) or training().problem, 400)
    yield from press(window, "watch_training")
    yield from wait_for(lambda: stage().client.frames or stage().client.problem)
    first = stage().client.about["samples"]
    yield from pause_at(12)
    yield from wait_for(lambda: stage().client.about["samples"] > first)
    yield from picture(window, "training")
    training().link.child.process.kill()
    yield from wait_for(lambda: training().problem)
    yield from picture(window, "killed")
    yield from press(window, "train", resume=str(training().folder))
    report["engines"].append(training().link.child.process.pid)
    yield from wait_for(lambda: training().progress or training().problem)
    yield from press(window, "stop_training")
    yield from wait_for(lambda: not training().running)
    report["outcome"] = training().outcome

    yield from press(window, "preview", filepath=str(thew("addon.engine.library").SHIPPED / "quadruped.safetensors"))
    report["engines"].append(stage().client.link.child.process.pid)
    yield from wait_for(lambda: stage().frame > 2 and stage().client.frames)
    yield from press(window, "play_with_it")
    yield from pause_at(24)
    unshoved = stage().client.frame(32)["root"].tolist()
    yield from window.drag(window.pixel((0, -0.3, 0.5)), window.pixel((0, 0.2, 0.5)))
    yield from pause_at(26)
    report["shoved_by"] = [b - a for a, b in zip(unshoved, stage().client.frame(32)["root"].tolist(), strict=True)]
    bpy.context.window_manager.thew_show_network = True
    yield from picture(window, "network")
    bpy.context.window_manager.thew_show_network = False
    for _ in range(2):
        yield from window.press("LEFT_ARROW")
    yield from window.press("ESC")
    bpy.context.object.thew_direct.hills = 0.3
    stage().redirect()
    with window.inside():
        bpy.ops.ed.undo_push(message="Hills")
    yield from pause_at(40)
    report["end"] = stage().client.frames[-1]["root"].tolist()
    yield from picture(window, "preview")
    yield from press(window, "record_take")
    yield from wait_for(lambda: bpy.context.window_manager.thew_bake.filepath)
    report["take"] = bpy.context.window_manager.thew_bake.filepath

    yield from press(window, "leave_preview")
    assert pose() == at_rest
    with window.inside():  # back to a step that was taken in mid-preview
        bpy.ops.ed.undo_push(message="Left")
        bpy.ops.ed.undo()
    yield from settle()
    assert pose() == at_rest

    yield from press(window, "bake_take", filepath=report["take"])
    del report["longest"]["bake_take"]
    yield from wait_for(lambda: thew("addon.ui.bake_operator").status.report)
    report["baked"] = thew("addon.ui.bake_operator").status.report.lines()
    bpy.context.scene.frame_set(40)
    yield from picture(window, "baked")

    thew("").unregister()
    for panel in others:
        panel.bl_options = set()
    for name in ("train", "runs"):
        next(panel for panel in others if panel.__name__ == f"THEW_PT_{name}").poll = classmethod(lambda _, __: False)
    thew("").register()
    bpy.context.window_manager.thew_job = "TEACH"
    bpy.context.scene.thew.creature.stronger = 1.5
    yield from press(window, "preview")  # over the baked action; and Blender vanishes with it running
    report["engines"].append(stage().client.link.child.process.pid)
    yield from wait_for(lambda: stage().client.frames)
    bpy.context.window_manager.thew_follow = True
    yield from pause_at(40)
    report["over_the_bake"] = math.dist(
        bpy.context.object.pose.bones[stage().creature.bodies[0].name].head, shown_root()
    )
    yield from checked()
    yield from picture(window, "edited")
    yield from window.move((window.region("UI").x + 4, 400))
    yield from window.press("PAGE_DOWN")
    yield from picture(window, "direct")
    Path("report.json").write_text(json.dumps(report))


play(session())
