"""What to train, and which policy to play, stored with the armature."""

from typing import Any

import bpy
from bpy import props

from ....training.tasks.catalogue import TASKS

_SKILLS = {
    "stand": "Keep its balance when it is shoved",
    "shift": "Shift its weight from foot to foot",
    "step": "Put a foot where it is told to",
    "walk": "Walk straight ahead",
    "run": "Run straight ahead",
    "steer": "Start, stop and turn, at any speed and in every gait. This is the one to direct",
    "terrain": "Walk over hills and steps",
}


def _stored(kind: Any, name: str, description: str, **settings: Any) -> Any:
    return kind(name=name, description=description, override={"LIBRARY_OVERRIDABLE"}, options=set(), **settings)


def _style(name: str, description: str, default: float, least: float, most: float) -> Any:
    return _stored(props.FloatProperty, name, description, default=default, min=least, max=most)


class Training(bpy.types.PropertyGroup):
    __annotations__ = {
        "skill": _stored(
            props.EnumProperty,
            "Skill",
            "What it learns",
            items=[(name.upper(), name.title(), text) for name, text in _SKILLS.items() if name in TASKS],
            default="WALK",
        ),
        "energy": _style("Energy", "Below 1 it is tired and sparing; above, lively", 1, 0.25, 4),
        "smoothness": _style("Smoothness", "Above 1 it is softer and steadier; below, snappier", 1, 0.25, 4),
        "stride": _style("Stride", "Longer and slower steps, or shorter and quicker ones", 1, 0.5, 1.5),
        "crouch": _style("Crouch", "0 is upright, and 1 sneaking", 0, 0, 1),
        "use_minutes": _stored(props.BoolProperty, "Limit the Time", "Otherwise it stops when the skill is learned"),
        "minutes": _stored(props.FloatProperty, "Minutes", "How long it trains", default=5, min=0.01, precision=1),
        "seed": _stored(props.IntProperty, "Seed", "Another seed learns another way of moving", min=0),
        "chosen": _stored(props.StringProperty, "Policy", "The one that was last played"),
        "places": _stored(props.StringProperty, "Runs", "Runs and policies that were added, one on each line"),
    }


CLASSES = (Training,)


def attach() -> None:
    bpy.types.Object.thew_train = props.PointerProperty(type=Training, override={"LIBRARY_OVERRIDABLE"})


def detach() -> None:
    del bpy.types.Object.thew_train
