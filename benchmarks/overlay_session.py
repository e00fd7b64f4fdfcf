"""The part of overlay.py that runs inside Blender. Times are CPU time of Blender's main thread."""

import math
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bpy
import gpu
from ui_driver import Window, arguments, checked, install, play, settle, thew

REDRAWS = 40
IDLE_SECONDS = 3
DRAW_CALLS = ("draw_surface", "draw_lines", "draw_flat", "draw_cutouts")
SWITCHES = ("show_colliders", "show_limits", "show_mass")

spent: Counter[str] = Counter()
calls: Counter[str] = Counter()


def time_calls(owner: Any, name: str) -> None:
    function = getattr(owner, name)

    def timed(*arguments: Any, **keywords: Any) -> Any:
        start = time.thread_time()
        try:
            return function(*arguments, **keywords)
        finally:
            spent[name] += time.thread_time() - start
            calls[name] += 1

    setattr(owner, name, timed)


def measure(window: Window, title: str, change: Callable[[int], None], rows: list[str]) -> Iterator[None]:
    totals, submitting, rebuilds = [], [], 0
    for step in range(REDRAWS):
        change(step)
        window.area.tag_redraw()
        spent.clear()
        calls.clear()
        while not calls["draw_labels"]:
            yield
        totals.append(1000 * (spent["draw_creature"] + spent["draw_labels"]) / calls["draw_labels"])
        submitting.append(1000 * (sum(spent[name] for name in DRAW_CALLS)) / calls["draw_labels"])
        rebuilds += calls["_make_layers"] * (step > 0)
    median, ninetieth = statistics.median(totals), statistics.quantiles(totals, n=10)[-1]
    rows.append(f"{title:36}{median:8.2f}{ninetieth:8.2f}{statistics.median(submitting):12.2f}{rebuilds:10}")


def session() -> Iterator[None]:
    window = Window()
    install(arguments()[0], job=None)  # the first release has no jobs
    with window.inside():
        bpy.ops.thew.add_sample(sample="monster")
    armature, settings, drawing = bpy.context.object, bpy.context.scene.thew, thew("addon.ui.overlay.drawing")
    creature = thew("addon.ui.workbench").current_draft(armature).creature
    drawing.detach()
    for name in ("draw_creature", "draw_labels"):
        time_calls(drawing, name)
    for name in DRAW_CALLS:
        if hasattr(drawing.painting, name):  # an older checkout lacks some
            time_calls(drawing.painting, name)
    time_calls(drawing.Picture, "_make_layers")
    drawing.attach()
    yield from window.open_tab("Thew")
    yield from window.look((0, 0, creature.height / 2), 3 * creature.height, (1.2, 0, 0.9), "PERSP")
    yield from checked()

    def move(step: int) -> None:
        for index, bone in enumerate(armature.pose.bones):
            bone.rotation_quaternion = (1, 0.1 * math.sin(0.3 * step + index), 0, 0)
        efforts = {muscle.name: abs(math.sin(0.2 * step + i)) for i, muscle in enumerate(creature.muscles)}
        drawing.show_activations(armature, efforts)

    def orbit(step: int) -> None:
        window.area.spaces.active.region_3d.view_distance *= 1.001

    def edit(step: int) -> None:
        settings.muscle.strength = 1 + step / 100

    rows = [
        f"Blender {bpy.app.version_string}, {gpu.platform.renderer_get()}",
        f"{len(creature.bodies)} bodies, {len(creature.muscles)} muscles; ms for each redraw",
        f"{'':36}{'median':>8}{'90%':>8}{'draw calls':>12}{'rebuilds':>10}",
    ]
    yield from measure(window, "moving, default overlay", move, rows)
    for name in SWITCHES:
        setattr(settings, name, True)
    yield from measure(window, "moving, every part on", move, rows)
    yield from measure(window, "still, every part on, view changing", orbit, rows)
    yield from checked()
    calls.clear()
    end = time.monotonic() + IDLE_SECONDS
    while time.monotonic() < end:
        yield
    timers = int(bpy.app.timers.is_registered(thew("addon.ui.workbench").refresh))
    rows.append(f"idle for {IDLE_SECONDS} s: {calls['draw_creature']} redraws, {timers} timers")
    start = time.thread_time()
    for step in range(10):
        edit(step)
        assert thew("addon.ui.workbench").current_draft(armature).creature
    rows.append(f"one edit, stored and rebuilt: {100 * (time.thread_time() - start):.0f} ms")
    yield from settle()
    Path("table.txt").write_text("\n".join(rows))


play(session())
