"""The Herd panel, and its button."""

import tempfile
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from ...solver.errors import ThewError, matching
from ...solver.take import load_take
from ...training.performing.herd import USUAL_VARIETY, HerdOrders
from ...training.performing.shot import GAITS
from ..bake.herds import Gathered, HerdReport, bake_herd, gather
from ..bake.options import BakeOptions
from ..bake.steps import Steps, within
from ..engine.errands import errand
from ..engine.library import creature_of
from .bake import columns, draw_report
from .direct.shots import frame_rate
from .in_steps import InSteps, draw_button, status
from .preferences import needed_python
from .preview import shelf
from .preview.panel import EnginePanel
from .preview.session import leave_preview
from .reporting import reports_errors
from .sidebar import needed_armature

PERFORMING = 0.2  # its share of the work, beside baking
MOST_WARNINGS = 4  # that the panel shows
_GAITS = [(name.upper() or "AUTO", name.title() or "Its Slowest", "") for name in GAITS]
_baked: list[HerdReport] = []


def _choices() -> dict[str, Any]:
    return {
        "goal": StringProperty(
            name="Goal",
            description="A curve to follow, or any other object to go to. With none, each goes straight ahead",
        ),
        "gait": EnumProperty(name="Gait", description="One that the run has learned", items=_GAITS, options=set()),
        "variety": FloatProperty(
            name="Vary Size",
            description="How much larger or smaller each may be made. At zero, sizes stay as they are",
            default=100 * USUAL_VARIETY,
            min=0,
            max=50,
            precision=0,
            subtype="PERCENTAGE",
            options=set(),
        ),
        "seed": IntProperty(name="Seed", description="Another seed gives another herd", min=0, options=set()),
    }


class HerdSettings(bpy.types.PropertyGroup):
    __annotations__ = _choices()


def _members(context: bpy.types.Context) -> list[bpy.types.Object]:
    selected = (each if each.type == "ARMATURE" else each.find_armature() for each in context.selected_objects)
    return list(dict.fromkeys([needed_armature(context), *filter(None, selected)]))


def _herd_steps(
    python: Path, policy: Path, gathered: Gathered, options: BakeOptions, scene: bpy.types.Scene
) -> Steps[HerdReport]:
    arrays, orders = gathered.herd.packed()
    with tempfile.TemporaryDirectory(prefix="thew-") as folder:
        yield from within(
            0, PERFORMING, errand(python, "herd", arrays, policy=str(policy), folder=folder, orders=orders)
        )
        takes = []
        for index in range(len(gathered.armatures)):
            takes.append(load_take(Path(folder, f"{index}.npz")))
            yield PERFORMING
    return (yield from within(PERFORMING, 1, bake_herd(gathered, takes, options, scene)))


class THEW_OT_bake_herd(InSteps, bpy.types.Operator):
    """Walk all the selected copies of this rig for the length of the scene, clear of each other, and bake each"""

    bl_idname = "thew.bake_herd"
    bl_label = "Bake Herd"
    bl_options = {"UNDO"}
    __annotations__ = _choices()

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return self.execute(context)

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        scene, policy = context.scene, shelf.needed_entry(needed_armature(context)).path
        goal = scene.objects[matching("object", self.goal, scene.objects.keys())] if self.goal else None
        if scene.frame_end <= scene.frame_start:
            raise ThewError("the scene is only one frame long")
        leave_preview()
        _baked.clear()
        seconds, gait = (scene.frame_end - scene.frame_start) / frame_rate(scene), self.gait.lower()
        orders, options = HerdOrders(seconds, gait * (gait != "auto"), None, self.seed), BakeOptions()
        gathered = gather(_members(context), creature_of(policy), goal, self.variety / 100, orders, options)
        self._actions = len(bpy.data.actions)
        return self.run(context, _herd_steps(needed_python(), policy, gathered, options, scene))

    def stopped(self) -> set[str]:
        if len(bpy.data.actions) == self._actions:
            return super().stopped()
        self.report({"WARNING"}, "Stopped with part of the herd baked. Undo takes that back")
        return {"FINISHED"}

    def finished(self, report: HerdReport) -> set[str]:
        _baked[:], status.report = [report], None
        self.report({"WARNING" if report.warnings else "INFO"}, ". ".join([report.lines()[0], *report.warnings]))
        return {"FINISHED"}


class THEW_PT_herd(EnginePanel, bpy.types.Panel):
    bl_label = "Herd"
    bl_parent_id = "THEW_PT_bake"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        settings, layout, count = context.window_manager.thew_herd, columns(self.layout), len(_members(context))
        layout.prop_search(settings, "goal", context.scene, "objects")
        for name in ("gait", "variety", "seed"):
            layout.prop(settings, name)
        row = self.layout.column()
        row.enabled, text = count > 1, f"Bake a Herd of {count}" if count > 1 else "Select Several Copies"
        if (button := draw_button(row, THEW_OT_bake_herd.bl_idname, text=text, icon="COMMUNITY")) is not None:
            for name in _choices():
                setattr(button, name, getattr(settings, name))
        for report in _baked:
            if report.actions.get(needed_armature(context).name, "") in bpy.data.actions:
                draw_report(self.layout, context, report.lines(), report.warnings[:MOST_WARNINGS])


CLASSES = (HerdSettings, THEW_OT_bake_herd, THEW_PT_herd)


def attach() -> None:
    bpy.types.WindowManager.thew_herd = PointerProperty(type=HerdSettings)


def detach() -> None:
    _baked.clear()
    del bpy.types.WindowManager.thew_herd
