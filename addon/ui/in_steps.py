"""Operators that work a little at a time in a window, show how far they are, and stop on Esc."""

import time
from dataclasses import dataclass
from typing import Any

import bpy

from ...solver.errors import ThewError
from ..bake.options import BakeReport
from ..bake.steps import Steps, finish
from .reporting import sentence
from .sidebar import active_armature, redraw_viewports

WORK_SECONDS = 0.1  # between two looks at the keyboard
_NAVIGATION = ("MOUSEMOVE", "MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF")


@dataclass
class Status:
    """What the panels show."""

    steps: Steps[Any] | None = None  # of the bake that is running
    operator: str = ""  # whose they are
    share: float = 0.0
    report: BakeReport | None = None
    rig_uid: int = 0  # the session_uid of the armature that it is about

    def stop(self) -> None:
        if self.steps:
            self.steps.close()
        self.steps, self.share = None, 0.0


status = Status()


def draw_button(layout: bpy.types.UILayout, operator: str, **look: str) -> Any:
    """It turns into a progress bar while the operator runs. Returns its properties, unless it does."""
    row = layout.row()
    row.scale_y = 1.4
    if status.steps is not None and status.operator == operator:
        return row.progress(factor=status.share, text=f"{status.share:.0%}  (Esc cancels)")
    return row.operator(operator, **look)


class InSteps:
    """Mix-in. Its `execute` returns `run`, and its `finished` gets the result."""

    def finished(self, result: Any) -> set[str]:
        raise NotImplementedError

    def stopped(self: Any) -> set[str]:
        self.report({"INFO"}, "The bake was cancelled, and nothing has changed")
        return {"CANCELLED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        for fails, reason in (
            (active_armature(context) is None, "Select an armature, or a mesh that one moves"),
            (context.mode not in ("OBJECT", "POSE"), "Switch to Object or Pose mode"),
            (status.steps is not None, "A bake is running"),
        ):
            if fails:
                cls.poll_message_set(reason)  # type: ignore[attr-defined]
                return False
        return True

    def run(self: Any, context: bpy.types.Context, steps: Steps[Any]) -> set[str]:
        if bpy.app.background or not self.options.is_invoke:
            return self.finished(finish(steps))
        status.steps, status.operator = steps, type(self).bl_idname
        self._timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self: Any, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type == "ESC" or status.steps is None:
            self.cancel(context)
            return self.stopped()
        if event.type != "TIMER":  # the view may be turned, but the rig must stay as it is
            return {"PASS_THROUGH" if event.type.startswith(_NAVIGATION) else "RUNNING_MODAL"}
        try:
            deadline = time.monotonic() + WORK_SECONDS
            while time.monotonic() < deadline:
                status.share = max(status.share, next(status.steps))
        except StopIteration as stop:
            self.cancel(context)
            return self.finished(stop.value)
        except Exception as error:
            self.cancel(context)
            if not isinstance(error, ThewError):
                raise
            self.report({"ERROR"}, sentence(str(error)))
            return {"CANCELLED"}
        context.workspace.status_text_set(f"Baking: {status.share:.0%}. Esc cancels")
        redraw_viewports()
        return {"RUNNING_MODAL"}

    def cancel(self: Any, context: bpy.types.Context) -> None:
        status.stop()
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw_viewports()
