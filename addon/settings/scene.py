"""`Scene.thew`: the display options of the sidebar and the overlay, and what is selected in them."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

HANDLES = [
    ("NONE", "None", "Show no handles", "BLANK1", 0),
    ("MUSCLE", "Muscle", "Drag the points of the active muscle", "CURVE_BEZCURVE", 1),
    ("JOINT", "Joint", "Drag the pivot, axis and limits of the active body's joint", "DRIVER_ROTATIONAL_DIFFERENCE", 2),
    ("COLLIDER", "Collider", "Drag the ends and radius of the active body's collider", "MESH_CAPSULE", 3),
    ("MASS", "Centre of Mass", "Drag the active body's centre of mass", "PIVOT_MEDIAN", 4),
]


flex_watchers: list[Callable[[], None]] = []  # each is called when Flex changes


def _flexed(settings: "SceneSettings", context: bpy.types.Context) -> None:
    for watcher in flex_watchers:
        watcher()


def _switch(name: str, description: str, default: bool = False) -> Any:
    return BoolProperty(name=name, description=description, default=default, options=set())


def _muscle_chosen(settings: "SceneSettings", context: bpy.types.Context) -> None:
    settings.flex, settings.handles = 0.0, "MUSCLE"


class SceneSettings(bpy.types.PropertyGroup):
    __annotations__ = {
        "muscle_index": IntProperty(name="Active Muscle", min=0, update=_muscle_chosen, options=set()),
        "axis_index": EnumProperty(
            name="Axis",
            items=[(str(n), f"{n + 1}", f"The {colour} axis") for n, colour in enumerate(("red", "green", "blue"))],
            options=set(),
        ),
        "handles": EnumProperty(name="Handles", items=HANDLES, default="MUSCLE", options=set()),
        "flex": FloatProperty(
            name="Flex",
            description="Show what this muscle does, on a ghost of the limb and in the skin. The rig is not posed",
            min=0.0,
            max=1.0,
            update=_flexed,
            options=set(),
        ),
        "live_mirror": _switch("Live Mirror", "Make each change to the twin on the other side too", True),
        "filter_by_bone": _switch("Only Selected Bones", "List only muscles that touch or move the selected bones"),
        "list_merged": _switch("Merged Bones", "Also list the bones that are merged into a body"),
        "list_all_findings": _switch("Show All", "List every finding"),
        "show_overlay": _switch("Overlay", "Draw the creature over its rig", True),
        "show_muscles": _switch("Muscles", "Thickness shows strength, and colour shows effort", True),
        "show_colliders": _switch("Colliders", "The shapes that touch the ground. Feet and grippers are green"),
        "show_limits": _switch("Joint Limits", "How far each joint can turn"),
        "show_mass": _switch("Mass", "The mass of each body"),
        "show_balance": _switch("Balance", "The centre of mass: green over the feet, red outside them", True),
        "show_in_front": _switch("In Front", "Show muscles through the skin", True),
    }


CLASSES = (SceneSettings,)


def attach() -> None:
    bpy.types.Scene.thew = PointerProperty(type=SceneSettings)


def detach() -> None:
    del bpy.types.Scene.thew
