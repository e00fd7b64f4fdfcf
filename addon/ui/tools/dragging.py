"""The operator that drags a handle."""

import bpy
from mathutils import Vector
from mathutils.geometry import intersect_line_plane

from ....solver.errors import ThewError
from ...settings.storage import store_plan
from ..guessing import with_muscles_following
from ..operators.editing import can_edit
from ..reporting import sentence
from ..sidebar import needed_armature, redraw_viewports
from ..workbench import current_draft
from .handles import Handle, current_handles
from .picking import Spot, Viewport, pick

PRECISE = 0.1  # of the mouse's movement, with Shift held


class THEW_OT_drag_handle(bpy.types.Operator):
    bl_idname = "thew.drag_handle"
    bl_label = "Drag Handle"
    bl_options = {"UNDO", "INTERNAL", "BLOCKING"}

    index: bpy.props.IntProperty()  # type: ignore[valid-type]
    label: bpy.props.StringProperty()  # type: ignore[valid-type]

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return f"{properties.label}: drag to move"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.region_data is not None and can_edit(cls, context)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.armature = needed_armature(context)
        self.before = current_draft(self.armature)
        handles = current_handles(context, self.armature, self.before)
        self.viewport = Viewport(context.region, context.region_data)
        if self.index >= len(handles) or (pixel := self.viewport.pixel(handles[self.index].position)) is None:
            return {"CANCELLED"}
        self.handle: Handle = handles[self.index]
        self.pixel, self.axis, self.plan = pixel, "", self.before.plan
        self.mouse = self.viewport.mouse(event)
        if event.value == "CLICK_DRAG":  # the keymap waited for the mouse to leave where it was pressed
            self.mouse += Vector((event.mouse_prev_press_x - event.mouse_x, event.mouse_prev_press_y - event.mouse_y))
        hints = [self.handle.label, "Shift: Precise", "Esc: Cancel"]
        hints[1:1] = ["Ctrl: Snap to Skin"] * self.handle.snaps + ["X, Y, Z: Along an Axis"] * (not self.handle.plane)
        context.workspace.status_text_set("     ".join(hints))
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        try:
            if event.type in ("ESC", "RIGHTMOUSE"):
                self.cancel(context)
                return {"CANCELLED"}
            if event.type == "LEFTMOUSE" and event.value == "RELEASE":
                return self._finish(context)
            if event.type in ("X", "Y", "Z") and event.value == "PRESS":
                self.axis = "" if self.axis == event.type else event.type
            if event.type in ("MOUSEMOVE", "X", "Y", "Z", "LEFT_CTRL", "RIGHT_CTRL"):
                mouse = self.viewport.mouse(event)
                self.pixel += (mouse - self.mouse) * (PRECISE if event.shift else 1)
                self.mouse = mouse
                self.plan = self.handle.put_at(self._spot(event.ctrl))
                store_plan(self.armature, self.plan)
                redraw_viewports()
        except ThewError as error:
            self.report({"ERROR"}, sentence(str(error)))
            self.cancel(context)
            return {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        context.workspace.status_text_set(None)
        store_plan(self.armature, self.before.plan)
        redraw_viewports()

    def _finish(self, context: bpy.types.Context) -> set[str]:
        context.workspace.status_text_set(None)
        if self.plan is self.before.plan:
            return {"CANCELLED"}
        if self.handle.turns_joint:
            store_plan(self.armature, with_muscles_following(self.before, self.plan))
        return {"FINISHED"}

    def _spot(self, snap: bool) -> Spot:
        if snap and self.handle.snaps and (spot := pick(self.armature, self.viewport, self.pixel)):
            return spot
        start = self.handle.position
        position = self.viewport.level_with(start, self.pixel)
        origin, direction = self.viewport.ray(self.pixel)
        if self.handle.plane:
            if abs(direction.dot(self.handle.plane)) > 0.2:  # seen edge on, a ray would meet the plane far away
                position = intersect_line_plane(origin, origin + direction, start, self.handle.plane)
        elif self.axis:
            position = start + (position - start).project(Vector([float(name == self.axis) for name in "XYZ"]))
        return Spot("", position)


CLASSES = (THEW_OT_drag_handle,)
