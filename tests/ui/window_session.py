"""An artist's few minutes, played in a real window. test_window.py runs this and judges the files that it leaves."""

import json
import math
from pathlib import Path

import bpy
from mathutils import Vector
from ui_driver import EXTENSION, Window, arguments, checked, install, play, settle, thew, wait_for

BUTTON_COLUMN = 0.85  # of the sidebar's width: the buttons beside a list


def plan():
    return thew("addon.settings.storage").stored_plan(bpy.context.object)


def export(window, name):
    with window.inside():
        bpy.ops.thew.export_creature(filepath=str(Path(name).resolve()))


def handle(window, label):
    with window.inside():
        draft = thew("addon.ui.workbench").current_draft(bpy.context.object)
        handles = thew("addon.ui.tools.handles").current_handles(bpy.context, bpy.context.object, draft)
    return next(each.position for each in handles if each.label == label)


def in_creature_space(position):
    draft = thew("addon.ui.workbench").current_draft(bpy.context.object)
    follower = thew("addon.ui.overlay.frames").PoseFollower(draft.creature, bpy.context.object)
    return (follower.creature_from_armature @ [*position, 1])[:3].tolist()


def session():
    window = Window()
    install(arguments()[0], open_panels=["THEW_PT_muscles", "THEW_PT_bodies"])
    with window.inside():
        thew("addon.samples.scene").add_sample("biped")
        thew("addon.settings.storage").store_plan(bpy.context.object, None)
    yield from window.open_tab("Thew")
    yield from window.look((0.5, 0, 0.7), 2.4, (math.pi / 2, 0, 0))
    yield from window.click((yield from window.find_button("thew.auto_setup")))
    yield from wait_for(plan)
    export(window, "before.json")
    yield from checked()

    creature = thew("addon.ui.workbench").current_draft(bpy.context.object).creature
    thigh, shin = next(leg.bodies[:2] for leg in creature.legs if leg.name.endswith(".L"))
    hip, knee, ankle = (
        *(bpy.context.object.pose.bones[n].head.copy() for n in (thigh, shin)),
        bpy.context.object.pose.bones[shin].tail.copy(),
    )
    clicks = [hip.lerp(knee, 0.45), hip.lerp(knee, 0.8), knee.lerp(ankle, 0.35)]
    add = yield from window.find_button("thew.draw_muscle", BUTTON_COLUMN)
    yield from window.click(add)
    for point in (clicks[0], ankle):
        yield from window.click(window.pixel(point))
    yield from window.press("BACK_SPACE")
    for point in clicks[1:]:
        yield from window.click(window.pixel(point))
    yield from window.press("RET")
    yield from checked()

    origin = handle(window, "Origin")
    target = origin + Vector((0.03, 0, 0.08))
    drawn = plan()
    yield from window.drag(window.pixel(origin), window.pixel(origin - Vector((0, 0, 0.1))), cancel=True)
    assert plan() == drawn, "a cancelled drag changed the plan"
    yield from window.drag(window.pixel(origin), window.pixel(target))
    mirror = yield from window.find_button("thew.mirror_muscle", BUTTON_COLUMN, below=add)
    yield from window.click(mirror)
    eyedropper = yield from window.find_button("thew.pick_body", BUTTON_COLUMN, below=mirror)
    yield from window.click(eyedropper)
    yield from window.click(window.pixel(knee.lerp(ankle, 0.6)))
    yield from window.type_into((yield from window.find_button("mass", below=eyedropper)), "7.5")
    export(window, "edited.json")

    yield from window.move(window.middle)
    counts = []
    for _ in range(5):  # the mass, the pick, the mirror, the drag and the muscle
        yield from window.press("Z", ctrl=True)
        counts.append(len(plan().muscles) - len(creature.muscles))
    export(window, "undone.json")
    for _ in range(5):
        yield from window.press("Z", ctrl=True, shift=True)
    export(window, "redone.json")
    points = [in_creature_space(point) for point in (target, *clicks[1:])]
    Path("done.json").write_text(json.dumps({"thigh": thigh, "shin": shin, "points": points, "counts": counts}))

    # From the side, the end of the knee's axis lies behind its pivot.
    bpy.context.scene.thew.handles = "JOINT"
    yield from window.look(knee, 1.6, (math.pi / 2, 0, math.pi / 2))
    pivot = handle(window, "Pivot")
    assert window.pixel(pivot) == window.pixel(handle(window, "Axis"))
    yield from window.drag(window.pixel(pivot), window.pixel(pivot + Vector((0, 0, 0.05))))
    assert abs(handle(window, "Pivot").z - pivot.z - 0.05) < 0.01, "the drag took the handle that was hidden"

    # A handler that outlived the add-on would raise on the next redraw.
    bpy.ops.preferences.addon_disable(module=EXTENSION)
    window.area.tag_redraw()
    yield from settle(5)


play(session())
