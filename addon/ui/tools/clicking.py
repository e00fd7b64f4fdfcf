"""Tools that wait for clicks on the rig: drawing a muscle, and the eyedroppers."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....solver.errors import ThewError
from ...settings.storage import store_plan
from .. import muscle_edits
from ..operators.editing import can_edit, needed_muscle
from ..overlay import colours, painting
from ..reporting import sentence
from ..selection import choose_muscle
from ..sidebar import needed_armature, redraw_viewports
from ..workbench import current_draft
from .picking import Spot, local_point, pick, viewport_under

NAVIGATION = ("MIDDLEMOUSE", "WHEEL", "TRACKPAD", "NDOF", "NUMPAD_", "MOUSEROTATE", "TIMER")
CONFIRM = ("RET", "NUMPAD_ENTER", "SPACE")

_previews: list[Any] = []


class ClickTool:
    """Collects spots on the skin or the bones, and hands them to `use`."""

    bl_options = {"UNDO"}
    single = True  # one click ends it
    cursor = "EYEDROPPER"
    report: Any

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return can_edit(cls, context)

    def prompt(self) -> str:
        return "Click the skin"

    def use(self, context: bpy.types.Context, spots: list[Spot]) -> None:
        raise NotImplementedError

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.armature = needed_armature(context)
        self.spots: list[Spot] = []
        self.hovered: Spot | None = None
        _previews.append(bpy.types.SpaceView3D.draw_handler_add(self._draw_preview, (), "WINDOW", "POST_VIEW"))
        context.window.cursor_modal_set(self.cursor)
        context.window_manager.modal_handler_add(self)
        self._explain(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        pressed = event.type if event.value in ("PRESS", "DOUBLE_CLICK") else ""
        if event.type not in CONFIRM and (event.type.startswith(NAVIGATION) or event.alt):
            return {"PASS_THROUGH"}
        if pressed == "ESC" or (pressed == "RIGHTMOUSE" and len(self.spots) < 2):
            self.cancel(context)
            return {"CANCELLED"}
        viewport = viewport_under(context, event)
        self.hovered = pick(self.armature, viewport, viewport.mouse(event), event.ctrl) if viewport else None
        if pressed == "BACK_SPACE":
            del self.spots[-1:]
        elif pressed == "LEFTMOUSE" and self.hovered and self.hovered not in self.spots[-1:]:
            self.spots.append(self.hovered)
        if (self.single and self.spots) or (pressed in (*CONFIRM, "RIGHTMOUSE") and len(self.spots) >= 2):
            self.cancel(context)
            try:
                self.use(context, self.spots)
            except ThewError as error:
                self.report({"ERROR"}, sentence(str(error)))
                return {"CANCELLED"}
            return {"FINISHED"}
        self._explain(context)
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        detach()
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)
        redraw_viewports()

    def _explain(self, context: bpy.types.Context) -> None:
        under = f"     On: {self.hovered.bone}" if self.hovered else ""
        context.workspace.status_text_set(f"{self.prompt()}     Ctrl: On a Bone     Esc: Cancel{under}")
        redraw_viewports()

    def _draw_preview(self) -> None:
        points = np.array([spot.position for spot in (*self.spots, self.hovered) if spot]).reshape(-1, 3)
        if not len(points):
            return
        view = bpy.context.region_data
        right, up = np.array(view.view_matrix)[:2, :3] * 0.008 * view.view_distance
        corners = np.array([right, up, up, -right, -right, -up, -up, right])
        ends = np.vstack([np.repeat(points, 2, 0)[1:-1], (points[:, None] + corners).reshape(-1, 3)])
        with painting.placed(Matrix(), in_front=False):
            painting.draw_lines(painting.line_batch(ends, np.tile(colours.CHOSEN, (len(ends), 1))), 2.5)


class THEW_OT_draw_muscle(ClickTool, bpy.types.Operator):
    """Add a muscle by clicking on the skin: where it starts, any points it passes through, and where it pulls"""

    bl_idname = "thew.draw_muscle"
    bl_label = "Draw Muscle"
    single = False
    cursor = "CROSSHAIR"

    def prompt(self) -> str:
        if len(self.spots) < 2:
            return "Click the next point, past a joint" if self.spots else "Click where the muscle starts"
        return "Click another point     Enter: Finish     Backspace: Remove Last"

    def use(self, context: bpy.types.Context, spots: list[Spot]) -> None:
        path = tuple(local_point(self.armature, spot) for spot in spots)
        draft = current_draft(self.armature)
        plan = muscle_edits.add_muscle(draft, path)
        store_plan(self.armature, plan)
        choose_muscle(context, plan, plan.muscles[-1].name)
        if len({draft.body_of(point.bone) for point in path}) == 1:
            self.report({"WARNING"}, "All its points are on one body, so it moves nothing yet")


class THEW_OT_pick_point(ClickTool, bpy.types.Operator):
    """Click on the skin or a bone to put this point there"""

    bl_idname = "thew.pick_point"
    bl_label = "Pick Muscle Point"
    bl_options = {"UNDO", "INTERNAL"}

    index: bpy.props.IntProperty(min=0)  # type: ignore[valid-type]

    def use(self, context: bpy.types.Context, spots: list[Spot]) -> None:
        draft = current_draft(self.armature)
        name, point = needed_muscle(context, draft).name, local_point(self.armature, spots[0])
        store_plan(
            self.armature, muscle_edits.move_point(draft, name, self.index, point, context.scene.thew.live_mirror)
        )


class THEW_OT_pick_body(ClickTool, bpy.types.Operator):
    """Click on the skin to choose the body there"""

    bl_idname = "thew.pick_body"
    bl_label = "Pick Body"
    bl_options = {"UNDO", "INTERNAL"}

    def use(self, context: bpy.types.Context, spots: list[Spot]) -> None:
        body = current_draft(self.armature).body_of(spots[0].bone) or spots[0].bone
        context.scene.thew.bone_index = self.armature.pose.bones.find(body)


CLASSES = (THEW_OT_draw_muscle, THEW_OT_pick_point, THEW_OT_pick_body)


def attach() -> None:
    """Each tool adds its own preview when it starts."""


def detach() -> None:
    while _previews:
        bpy.types.SpaceView3D.draw_handler_remove(_previews.pop(), "WINDOW")
