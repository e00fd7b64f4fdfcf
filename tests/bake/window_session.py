"""Bake Take, clicked in a real window. test_operator.py runs this."""

import sys
from pathlib import Path

import bpy
from ui_driver import EXTENSION, Window, arguments, install, play, settle, thew, wait_for


def census():
    return len(bpy.data.actions), len(bpy.data.scenes), len(bpy.data.objects), len(bpy.data.armatures)


def session():
    window = Window()
    install(arguments()[0], open_panels=["THEW_PT_bake_more"], job="BAKE")
    loaded = {name.removeprefix(EXTENSION): each for name, each in sys.modules.items() if name.startswith(EXTENSION)}
    sys.modules.update({f"thew{name}": each for name, each in loaded.items()})
    from bake_rigs import constrain, walker

    with window.inside():
        armature, _ = walker(loose_feet=True)
        constrain(armature, "shin.L", "IK", "foot.L", chain_count=2)
        armature.pose.bones["shin.L"].lock_ik_x = True
        bpy.ops.object.mode_set(mode="POSE")
        bpy.context.scene.render.fps = 2000  # so that there is time to cancel
        bpy.ops.ed.undo_push(message="Rig")
    settings, status = bpy.context.window_manager.thew_bake, thew("addon.ui.bake_operator").status
    settings.filepath, settings.reduce_keys = str(Path("take.npz").resolve()), True
    yield from window.open_tab("Thew")
    yield from window.look((0, 0, 0.8), 3, (1.3, 0, 0.8))
    before = census()
    button = yield from window.find_button("thew.bake_take")
    yield from window.click(button)
    yield from wait_for(lambda: status.share > 0.1)
    (yield from window.picture()).save("baking.png")
    assert status.steps is not None
    yield from window.press("ESC")
    assert status.steps is None and status.report is None and census() == before

    bpy.context.scene.render.fps = 24
    yield from window.click(button)
    yield from wait_for(lambda: status.report)
    assert status.report.error <= 0.005 and bpy.data.objects["Rig"].animation_data.action.name == "Test"
    assert bpy.context.mode == "POSE"
    bpy.context.scene.frame_set(12)
    (yield from window.picture()).save("baked.png")
    yield from window.move(window.middle)
    yield from window.press("Z", ctrl=True)
    yield from settle()
    assert census() == before and bpy.data.objects["Rig"].animation_data is None


play(session())
