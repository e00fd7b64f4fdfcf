"""From a keyed action to a baked fall, in a real window. test_window.py runs this."""

import json
import math
import os
from pathlib import Path

import bpy
from ui_driver import EXTENSION, Window, arguments, checked, install, play, settle, thew, wait_for


def following():
    return thew("addon.ui.follow.session").current_following()


def press(window, name):
    with window.inside():
        getattr(bpy.ops.thew, name)("INVOKE_DEFAULT")
    yield from settle()


def caught_up():
    yield from settle()
    yield from wait_for(lambda: not following().pending)
    thew("addon.ui.preview.timeline").set_playing(False)
    yield from settle()


def session():
    window, scene = Window(), bpy.context.scene
    install(arguments()[0], ["THEW_PT_physics_pins"], job="PHYSICS")
    preferences = bpy.context.preferences.addons[EXTENSION].preferences
    preferences.python, preferences.work = os.environ["ENGINE_PYTHON"], os.getcwd()
    bpy.ops.thew.add_sample(sample="biped")
    armature, scene.frame_end = bpy.context.object, 60
    scene.thew.show_overlay, bone = False, armature.pose.bones["upper_arm.L"]
    bone.rotation_mode = "XYZ"
    for frame, angle in ((1, 0), (8, 1.5), (14, -0.6), (60, 0)):
        bone.rotation_euler.x = angle
        bone.keyframe_insert("rotation_euler", frame=frame)
    window.area.spaces.active.show_region_ui = True
    yield from window.move(window.middle)
    yield from wait_for(lambda: not window.region("UI").is_property_readonly("active_panel_category"))
    window.region("UI").active_panel_category = "Thew"
    yield from checked()
    yield from window.look((0.4, 0, 0.8), 4.5, (math.radians(80), 0, math.radians(60)), "PERSP")
    yield from press(window, "follow")
    yield from caught_up()
    scene.frame_set(12)
    with window.inside():
        bpy.ops.thew.add_hit()
        bpy.ops.thew.add_pin(bone="foot.L")
    scene.thew_physics[0].protect, bpy.context.window_manager.thew_beside = True, True
    scene.frame_set(40)
    yield from press(window, "limp_here")
    yield from caught_up()
    scene.frame_set(22)
    (yield from window.picture()).save("following.png")
    asked = following().client._revision
    yield from settle(20)
    report = {"rests": following().client._revision == asked and following().changed_at is None}
    yield from press(window, "bake_follow")
    yield from wait_for(lambda: thew("addon.ui.bake_operator").status.report)
    scene.frame_set(60)
    report |= {
        "head": armature.pose.bones["head"].head.z,
        "lines": thew("addon.ui.bake_operator").status.report.lines(),
    }
    (yield from window.picture()).save("baked.png")
    Path("report.json").write_text(json.dumps(report))


play(session())
