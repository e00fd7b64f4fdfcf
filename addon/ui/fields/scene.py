"""Adds the fields to `Scene.thew`. They hang on the scene because only there does an edit make an undo step."""

import bpy
from bpy.props import IntProperty, PointerProperty

from ...settings.scene import SceneSettings
from ..selection import active_bone, select_bones
from ..sidebar import active_armature, redraw_viewports
from .body import BodyFields
from .creature import CreatureFields
from .muscle import MuscleFields


def _bone_index(settings: SceneSettings) -> int:
    armature = active_armature(bpy.context)
    return armature.pose.bones.find(active_bone(armature)) if armature else -1


def _choose_bone(settings: SceneSettings, index: int) -> None:
    armature = active_armature(bpy.context)
    if armature and 0 <= index < len(armature.pose.bones):
        select_bones(armature, [armature.pose.bones[index].name])
        settings.flex = 0.0
        if settings.handles in ("NONE", "MUSCLE"):
            settings.handles = "JOINT"
        redraw_viewports()


def attach() -> None:
    SceneSettings.creature = PointerProperty(type=CreatureFields)
    SceneSettings.muscle = PointerProperty(type=MuscleFields)
    SceneSettings.body = PointerProperty(type=BodyFields)
    SceneSettings.bone_index = IntProperty(name="Active Body", get=_bone_index, set=_choose_bone, options=set())


def detach() -> None:
    del SceneSettings.creature, SceneSettings.muscle, SceneSettings.body, SceneSettings.bone_index
