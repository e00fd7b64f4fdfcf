"""A dot on each of the current handles."""

import math

import bpy
from mathutils import Matrix, Vector

from ..operators.editing import can_edit
from ..overlay.drawing import is_shown
from ..overlay.painting import pixel_size
from ..preview.session import current_stage
from ..sidebar import active_armature, tab_is_open
from ..workbench import shown_draft
from .dragging import THEW_OT_drag_handle
from .handles import current_handles
from .picking import Viewport

REACH = 11  # pixels
HIDDEN_WITHIN = 3  # pixels: a dot this near another is covered by it
SIZE = 0.075  # of a gizmo's usual size
_RIM = [(math.cos(step * math.tau / 20), math.sin(step * math.tau / 20), 0.0) for step in range(21)]
_DISC = [corner for step in range(20) for corner in ((0.0, 0.0, 0.0), _RIM[step], _RIM[step + 1])]


class THEW_GT_handle(bpy.types.Gizmo):
    def setup(self) -> None:
        self.disc, self.tint = self.new_custom_shape("TRIS", _DISC), (1.0, 1.0, 1.0)
        self.scale_basis, self.alpha, self.alpha_highlight, self.use_draw_modal = SIZE, 1.0, 1.0, True

    def draw(self, context: bpy.types.Context) -> None:
        position, _, scale = self.matrix_world.decompose()
        facing = Matrix.LocRotScale(position, context.region_data.view_rotation, scale * (1 + 0.3 * self.is_highlight))
        for colour, size in (((0.0, 0.0, 0.0), 1.3), (self.tint, 1.0)):
            self.color = self.color_highlight = colour
            self.draw_custom_shape(self.disc, matrix=facing @ Matrix.Scale(size, 4))

    def test_select(self, context: bpy.types.Context, location: tuple[int, int]) -> int:
        viewport = Viewport(context.region, context.region_data)

        def distance(gizmo: bpy.types.Gizmo) -> float:
            pixel = viewport.pixel(gizmo.matrix_basis.translation)
            return math.inf if pixel is None or gizmo.hide else (pixel - Vector(location)).length

        nearest = min(map(distance, self.group.gizmos))
        if nearest > REACH * pixel_size():
            return -1
        # Blender draws the first on top. From the side, a hinge's pivot covers the end of its axis.
        on_top = next(each for each in self.group.gizmos if distance(each) <= nearest + HIDDEN_WITHIN * pixel_size())
        return 0 if on_top == self else -1


class THEW_GGT_handles(bpy.types.GizmoGroup):
    bl_label = "Thew Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        # Handles would get in the way of posing, so they come and go with the tab.
        return tab_is_open(context, "BODY") and is_shown(context) and can_edit(None, context) and not current_stage()

    def setup(self, context: bpy.types.Context) -> None:
        """Gizmos are made as they are needed."""

    def draw_prepare(self, context: bpy.types.Context) -> None:
        armature = active_armature(context)
        draft = shown_draft(armature)
        handles = current_handles(context, armature, draft) if draft else []
        while len(self.gizmos) < len(handles):
            self.gizmos.new("THEW_GT_handle")
        for index, gizmo in enumerate(self.gizmos):
            gizmo.hide = index >= len(handles)
            if not gizmo.hide:
                gizmo.matrix_basis = Matrix.Translation(handles[index].position)
                gizmo.tint = handles[index].colour[:3]
                if not gizmo.is_modal:
                    arguments = gizmo.target_set_operator(THEW_OT_drag_handle.bl_idname)
                    arguments.index, arguments.label = index, handles[index].label


CLASSES = (THEW_GT_handle, THEW_GGT_handles)
