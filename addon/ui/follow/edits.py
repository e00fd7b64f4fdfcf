"""Adding and removing parts, pins and hits, and keying a fall."""

import re

import bpy
import numpy as np
from bpy.props import EnumProperty, IntProperty, StringProperty
from mathutils import Vector

from ....solver.errors import ThewError, matching
from ...bake.actions import remove_fcurve
from ...bake.body_map import BodyMap
from ...bake.history import active_fcurves
from ...settings.physics import Physics
from ..preview.operators import OnRig
from ..reporting import reports_errors
from ..selection import active_bone
from ..sidebar import needed_armature
from ..workbench import current_draft
from .operators import needed_settings
from .session import current_following

BACK_SECONDS = 1.0
ARROW = 0.4  # heights
_LISTS = [(name, name.title(), "") for name in ("parts", "pins", "hits")]


class _Edit(OnRig):
    bl_options = {"UNDO"}

    def settings(self, context: bpy.types.Context) -> Physics:
        return needed_settings(needed_armature(context), context.scene)


class _OnBone(_Edit):
    __annotations__ = {
        "bone": StringProperty(name="Bone", description="If empty, the active one", options={"SKIP_SAVE"})
    }

    def chosen_bone(self, context: bpy.types.Context, otherwise: str = "") -> str:
        armature = needed_armature(context)
        if not (name := self.bone or active_bone(armature) * (armature.mode == "POSE") or otherwise):  # type: ignore[attr-defined]
            raise ThewError("select a bone in Pose mode first")
        return matching("bone", name, armature.data.bones.keys())


def _key(holder: bpy.types.PropertyGroup, name: str, values: dict[int, float]) -> None:
    for frame, value in values.items():
        setattr(holder, name, type(getattr(holder, name))(value))
        holder.keyframe_insert(name, frame=frame)


class THEW_OT_limp_here(_Edit, bpy.types.Operator):
    """Key it to go limp at this frame, with the momentum that it has. The shot then goes on for the scene's frames"""

    bl_idname = "thew.limp_here"
    bl_label = "Fall Here"

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        settings, frame = self.settings(context), context.scene.frame_current
        _key(settings, "limp", {frame - 1: False, frame: True})
        settings.whole_scene = True
        if self.options.is_invoke and not current_following():
            bpy.ops.thew.follow()
        return {"FINISHED"}


class THEW_OT_back_to_keys(_Edit, bpy.types.Operator):
    """Key it to blend back to your keys over the second from this frame. Its muscles then take over again"""

    bl_idname = "thew.back_to_keys"
    bl_label = "Back to Keys"

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        settings, scene = self.settings(context), context.scene
        first, span = scene.frame_current, round(BACK_SECONDS * scene.render.fps / scene.render.fps_base) + 1
        _key(settings, "limp", {first + span - 1: settings.limp, first + span: False})
        _key(settings, "blend", {first + span: 0, first + span + 2: 0, first + span + 2 + span // 3: 1, first: 1})
        scene.frame_set(first)
        return {"FINISHED"}


class THEW_OT_add_part(_OnBone, bpy.types.Operator):
    """Give the active bone, with all that hangs from it, a Tension and a Blend of its own"""

    bl_idname = "thew.add_part"
    bl_label = "Add Part"

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        name, parts = self.chosen_bone(context), self.settings(context).parts
        if name not in parts:
            parts.add().name = name
        return {"FINISHED"}


class THEW_OT_add_pin(_OnBone, bpy.types.Operator):
    """Hold the active bone to its keys, or to an object"""

    bl_idname = "thew.add_pin"
    bl_label = "Add Pin"

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        name = self.chosen_bone(context)
        self.settings(context).pins.add().bone = name
        return {"FINISHED"}


class THEW_OT_add_hit(_OnBone, bpy.types.Operator):
    """Strike the active bone, or else the chest, at this frame. Turn the arrow to aim the blow"""

    bl_idname = "thew.add_hit"
    bl_label = "Add Hit"

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature, settings = needed_armature(context), self.settings(context)
        creature = current_draft(armature).finished_creature
        chest = [body.name for body in creature.bodies if body.role == "trunk" or body.parent is None][-1]
        bone, hit = armature.pose.bones[self.chosen_bone(context, chest)], settings.hits.add()
        placing = np.array(armature.matrix_world)[:3, :3] @ BodyMap(creature).from_creature[:3, :3]
        backwards = Vector(placing @ (-ARROW * creature.height, 0, 0))
        arrow = bpy.data.objects.new(f"Hit on {bone.name}", None)
        arrow.empty_display_type, arrow.empty_display_size, arrow.show_in_front = "SINGLE_ARROW", backwards.length, True
        arrow.rotation_euler = backwards.to_track_quat("Z", "Y").to_euler()
        arrow.location = armature.matrix_world @ bone.head - backwards
        context.scene.collection.objects.link(arrow)
        hit.bone, hit.frame, hit.arrow = bone.name, context.scene.frame_current, arrow
        settings.whole_scene = True
        return {"FINISHED"}


class THEW_OT_remove_physics(_Edit, bpy.types.Operator):
    """Remove this, with its keys"""

    bl_idname = "thew.remove_physics"
    bl_label = "Remove"
    __annotations__ = {"kind": EnumProperty(name="From", items=_LISTS), "index": IntProperty(name="Index", min=0)}

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        settings, scene = self.settings(context), context.scene
        items, place = (
            getattr(settings, self.kind),
            re.compile(rf"({re.escape(settings.path_from_id(self.kind))})\[(\d+)]"),
        )
        if self.index >= len(items):
            raise ThewError(f"there are only {len(items)} {self.kind}")
        for curve in active_fcurves(scene):  # keys find an item by its place in the list
            if (found := place.match(curve.data_path)) and int(found[2]) == self.index:
                remove_fcurve(scene.animation_data.action, curve)
            elif found and int(found[2]) > self.index:
                curve.data_path = f"{found[1]}[{int(found[2]) - 1}]{curve.data_path[found.end() :]}"
        items.remove(self.index)
        scene.update_tag()
        return {"FINISHED"}


CLASSES = (
    THEW_OT_limp_here,
    THEW_OT_back_to_keys,
    THEW_OT_add_part,
    THEW_OT_add_pin,
    THEW_OT_add_hit,
    THEW_OT_remove_physics,
)
