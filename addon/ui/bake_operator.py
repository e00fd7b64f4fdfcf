"""Bake Take. In a window it works a little at a time, shows how far it is, and stops on Esc."""

import time
from dataclasses import dataclass

import bpy
from bpy.props import StringProperty

from ...solver.errors import ThewError
from ...solver.take import load_take
from ..bake.baking import bake_steps
from ..bake.options import BakeReport
from ..bake.steps import Steps, finish
from .bake_settings import bake_options, option_properties
from .preview.session import leave_preview
from .reporting import reports_errors, sentence
from .sidebar import active_armature, needed_armature, redraw_viewports

WORK_SECONDS = 0.1  # between two looks at the keyboard
_NAVIGATION = ("MOUSEMOVE", "MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF")


@dataclass
class Status:
    """What the panel shows."""

    steps: Steps[BakeReport] | None = None  # of the bake that is running
    share: float = 0.0
    report: BakeReport | None = None
    rig_uid: int = 0  # the session_uid of the armature that it is about

    def stop(self) -> None:
        if self.steps:
            self.steps.close()
        self.steps, self.share = None, 0.0


status = Status()


class THEW_OT_bake_take(bpy.types.Operator):
    """Turn a take into keyframes, in a new action on this armature. They play without Thew"""

    bl_idname = "thew.bake_take"
    bl_label = "Bake Take"
    bl_options = {"UNDO"}
    __annotations__ = {
        "filepath": StringProperty(name="Take", subtype="FILE_PATH", options={"SKIP_SAVE"}),
        "filter_glob": StringProperty(default="*.npz", options={"HIDDEN"}),
        **option_properties(),
    }

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        for fails, reason in (
            (active_armature(context) is None, "Select an armature, or a mesh that one moves"),
            (context.mode not in ("OBJECT", "POSE"), "Switch to Object or Pose mode"),
            (status.steps is not None, "A bake is running"),
        ):
            if fails:
                cls.poll_message_set(reason)
                return False
        return True

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: bpy.types.Context) -> None:
        """The options are in the Bake panel, and not again in the file browser."""

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        if not self.filepath:
            raise ThewError("choose a take to bake")
        armature = needed_armature(context)
        take = load_take(bpy.path.abspath(self.filepath))
        leave_preview()  # it holds the rig in a pose, with its constraints off
        status.report, status.rig_uid = None, armature.session_uid
        steps = bake_steps(armature, take, bake_options(self, armature), context.scene)
        if bpy.app.background or not self.options.is_invoke:
            return self._finished(finish(steps))
        context.window_manager.thew_bake.filepath = self.filepath
        status.steps = steps
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type == "ESC" or status.steps is None:
            self.cancel(context)
            self.report({"INFO"}, "The bake was cancelled, and nothing has changed")
            return {"CANCELLED"}
        if event.type != "TIMER":  # the view may be turned, but the rig must stay as it is
            return {"PASS_THROUGH" if event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}
        try:
            deadline = time.monotonic() + WORK_SECONDS
            while time.monotonic() < deadline:
                status.share = max(status.share, next(status.steps))
        except StopIteration as stop:
            self.cancel(context)
            return self._finished(stop.value)
        except Exception as error:
            self.cancel(context)
            if not isinstance(error, ThewError):
                raise
            self.report({"ERROR"}, sentence(str(error)))
            return {"CANCELLED"}
        context.workspace.status_text_set(f"Baking: {status.share:.0%}. Esc cancels")
        redraw_viewports()
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        status.stop()
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw_viewports()

    def _finished(self, report: BakeReport) -> set[str]:
        status.report = report
        faults = [*report.warnings, *report.fallbacks]
        self.report({"WARNING" if faults else "INFO"}, ". ".join([*report.lines()[:3], *faults]))
        return {"FINISHED"}
