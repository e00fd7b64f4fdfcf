"""`Object.thew_solid` and `Scene.thew_solids`: what creatures collide with."""

import bpy
from bpy import props

from ...solver.units import DEFAULT_FRICTION
from .stored import number, stored

DEFAULT_MASS = 5.0  # kg


class SolidSettings(bpy.types.PropertyGroup):
    __annotations__ = {
        "use": stored(props.BoolProperty, "Solid", "Creatures collide with it", options=set()),
        "friction": number(
            "Friction", "1 grips like rubber, and 0.1 is ice", DEFAULT_FRICTION, 0, 4, soft_max=2, options=set()
        ),
        "loose": stored(
            props.BoolProperty,
            "Loose",
            "It can be kicked or knocked over, and a bake keys it. If it has keys, it is let go at the last",
            options=set(),
        ),
        "mass": number(
            "Mass", "Kilograms, at the creature's real size", DEFAULT_MASS, 1e-6, 1e9, soft_min=0.1, options=set()
        ),
    }


CLASSES = (SolidSettings,)


def attach() -> None:
    bpy.types.Object.thew_solid = props.PointerProperty(type=SolidSettings, override={"LIBRARY_OVERRIDABLE"})
    bpy.types.Scene.thew_solids = props.PointerProperty(
        name="Collection", description="All that is in it is solid", type=bpy.types.Collection
    )


def detach() -> None:
    del bpy.types.Scene.thew_solids
    del bpy.types.Object.thew_solid
