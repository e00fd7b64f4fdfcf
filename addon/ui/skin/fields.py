"""`Scene.thew.skin`: properties that read and write the active armature's skin settings, and store nothing."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from ....solver.errors import ThewError
from ...rig.meshes import bound_meshes
from ...settings.scene import SceneSettings
from ...settings.skin import store_looks, stored_looks
from ...settings.storage import stored_plan
from ...skin.looks import COLOURS, MOST_AMOUNT, MOST_SHAPES, Look, Looks
from ...skin.shape_keys import muscle_keys
from ..fields.views import as_typed, live_mirror
from ..selection import active_muscle
from ..sidebar import active_armature
from .refreshing import settings_changed

_COLOURS = [
    ("NONE", "None", "Add no colours"),
    ("ATTRIBUTE", "Attribute", 'Add the colour attribute "Muscle" for your own shaders'),
    ("MATERIAL", "Show", "Also draw the skin red where it works and blue where it is stretched, in Material Preview"),
]


def _view(kind: Any, read: Callable[[Looks], Any], write: Callable[[Looks, Any], Looks], **options: Any) -> Any:
    def get(_: object) -> Any:
        with suppress(ThewError):
            if armature := active_armature(bpy.context):
                return read(stored_looks(armature))
        return read(Looks())

    def put(_: object, value: Any) -> None:
        if armature := active_armature(bpy.context):
            store_looks(armature, write(stored_looks(armature), as_typed(value) if kind is FloatProperty else value))
            settings_changed(armature)

    return kind(get=get, set=put, options=set(), **options)


def _chosen() -> tuple[str, str]:
    """The active muscle, and the twin that changes with it."""
    armature = active_armature(bpy.context)
    plan = stored_plan(armature) if armature else None
    muscle = active_muscle(bpy.context, plan) if plan else None
    return (muscle.name, muscle.mirror * live_mirror()) if muscle else ("", "")


def _of_all(setting: str, kind: Any, **options: Any) -> Any:
    def write(looks: Looks, value: Any) -> Looks:
        return replace(looks, whole=replace(looks.whole, **{setting: value}))

    return _view(kind, lambda looks: getattr(looks.whole, setting), write, **options)


def _of_one(setting: str, kind: Any, **options: Any) -> Any:
    def write(looks: Looks, value: Any) -> Looks:
        return looks.changed(*_chosen(), setting, value)

    return _view(kind, lambda looks: getattr(looks.own(_chosen()[0]), setting), write, **options)


def _groups(_: object, context: bpy.types.Context, text: str) -> list[str]:
    if not (armature := active_armature(context)):
        return []
    names = {group.name for obj in bound_meshes(armature) for group in obj.vertex_groups}
    return sorted(names - set(armature.data.bones.keys()))


def _sculpts(_: object, context: bpy.types.Context, text: str) -> list[str]:
    meshes = [obj.data for obj in bound_meshes(active_armature(context)) if obj.data.shape_keys]
    names = {block.name for mesh in meshes for block in mesh.shape_keys.key_blocks[1:]}
    return sorted(names - {block.name for mesh in meshes for block in muscle_keys(mesh)})


def _look(make: Callable[..., Any]) -> dict[str, Any]:
    numbers = {
        "amount": ("Amount", "How far the skin bulges", 0.0, MOST_AMOUNT),
        "spread": ("Spread", "How far round the limb the bulge reaches", 0.2, 3.0),
        "jiggle": ("Jiggle", "How far slack flesh swings after an impact", 0.0, MOST_AMOUNT),
        "peak": ("Peak", "Moves the fullest part of the belly towards its origin (-1) or its insertion (1)", -1.0, 1.0),
        "length": ("Length", "A short belly is a ball, and a long one a spindle", 0.2, 3.0),
    }
    fields = {
        setting: make(
            setting,
            FloatProperty,
            name=name,
            description=text,
            default=getattr(Look, setting),
            min=least,
            max=most,
            soft_max=min(most, 2),
            step=5,
        )
        for setting, (name, text, least, most) in numbers.items()
    }
    mask = "A vertex group. Muscles show only where it is painted. Press Update Shapes after painting"
    return fields | {"mask": make("mask", StringProperty, name="Mask", description=mask, search=_groups)}


class SkinMuscleFields(bpy.types.PropertyGroup):
    __annotations__ = {
        **_look(_of_one),
        "sculpt": _of_one(
            "sculpt",
            StringProperty,
            name="Sculpt",
            description="A shape key of your own that shows this muscle tensed, to use in place of its bulge",
            search=_sculpts,
        ),
    }


class SkinFields(bpy.types.PropertyGroup):
    __annotations__ = {
        **_look(_of_all),
        "muscle": PointerProperty(type=SkinMuscleFields),
        "most_shapes": _view(
            IntProperty,
            lambda looks: looks.most_shapes,
            lambda looks, count: replace(looks, most_shapes=count),
            name="Shape Keys",
            description="The most to add. With fewer, neighbouring muscles share one, and playback is quicker",
            default=Looks.most_shapes,
            min=1,
            max=MOST_SHAPES,
        ),
        "colours": _view(
            EnumProperty,
            lambda looks: COLOURS.index(looks.colours),
            lambda looks, number: replace(looks, colours=COLOURS[number]),
            name="Colours",
            items=_COLOURS,
        ),
    }


CLASSES = (SkinMuscleFields, SkinFields)


def attach() -> None:
    SceneSettings.skin = PointerProperty(type=SkinFields)


def detach() -> None:
    del SceneSettings.skin
