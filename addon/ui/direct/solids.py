"""Choosing the solids, and keeping a running preview up with them."""

import bpy
import numpy as np

from ....solver.errors import ThewError
from ....solver.mechanics.posing import Array
from ...rig.meshes import carrying_bone
from ...rig.solids import SolidSet, can_be_solid, chosen_solids, read_solids
from ..reporting import sentence

MOST_LISTED = 12


class WatchedSolids:
    """They are read again only when one of them, or what is asked, has changed."""

    def __init__(self) -> None:
        self.set, self.edited = SolidSet(), False
        self._source: object = None
        self._uids: set[int] = set()

    def notice(self, depsgraph: bpy.types.Depsgraph) -> None:
        """Call it after each of the artist's edits. Playing is none."""
        self.edited |= any(
            update.id.original.session_uid in self._uids
            and (update.is_updated_geometry or update.is_updated_transform or isinstance(update.id, bpy.types.Action))
            for update in depsgraph.updates
        )

    def keep_up(
        self, scene: bpy.types.Scene, armature: bpy.types.Object, from_world: Array, frames: range, rate: float
    ) -> SolidSet:
        objects = chosen_solids(scene, armature)
        settings = [
            (o.session_uid, o.name, o.thew_solid.friction, o.thew_solid.loose, o.thew_solid.mass) for o in objects
        ]
        source = settings, np.asarray(from_world).tobytes(), frames, rate
        if (self.edited or source != self._source) and not any(obj.mode == "EDIT" for obj in objects):
            self._source, self.edited = source, False
            actions = [obj.animation_data.action for obj in objects if obj.animation_data]
            self._uids = {each.session_uid for each in (*objects, *actions) if each}
            try:
                self.set = read_solids(objects, from_world, frames, rate)
            except ThewError as error:
                self.set = SolidSet((), (f"{sentence(str(error))}.",))
        return self.set


def _markable(context: bpy.types.Context) -> list[bpy.types.Object]:
    def is_rigged(obj: bpy.types.Object) -> bool:
        rigs = (each for each in context.scene.objects if each.type == "ARMATURE" and each.thew_settings)
        return any(obj.find_armature() == rig or carrying_bone(obj, rig) for rig in rigs)

    return [obj for obj in context.selected_objects if can_be_solid(obj) and not obj.library and not is_rigged(obj)]


class THEW_OT_make_solid(bpy.types.Operator):
    """Let creatures collide with the selected objects, whatever their shape and however they are animated"""

    bl_idname = "thew.make_solid"
    bl_label = "Make Selected Solid"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select the objects of the set as well as the rig. For linked ones, choose a collection")
        return bool(_markable(context))

    def execute(self, context: bpy.types.Context) -> set[str]:
        for obj in _markable(context):
            obj.thew_solid.use = True
        return {"FINISHED"}


def draw_solids(layout: bpy.types.UILayout, context: bpy.types.Context, armature: bpy.types.Object) -> None:
    """A section for any panel."""
    layout.operator(THEW_OT_make_solid.bl_idname, icon="MOD_PHYSICS")
    row = layout.row()
    row.use_property_split, row.use_property_decorate = True, False
    row.prop(context.scene, "thew_solids")
    objects = chosen_solids(context.scene, armature)
    if len(objects) > MOST_LISTED:
        layout.label(text=f"{len(objects)} solids. Select some to see their settings")
        objects = [obj for obj in objects if obj.select_get()][:MOST_LISTED]
    for obj in objects:
        column, settings = layout.box().column(align=True), obj.thew_solid
        column.use_property_split = False
        row = column.row(align=True)
        row.label(text=obj.name, translate=False, icon="MESH_CUBE")
        if settings.use:
            row.prop(settings, "use", text="", icon="X", emboss=False)
        row = column.row(align=True)
        row.prop(settings, "friction")
        row.prop(settings, "loose", toggle=True)
        if settings.loose:
            column.prop(settings, "mass", text="Mass, kg")


CLASSES = (THEW_OT_make_solid,)
