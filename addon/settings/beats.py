"""A shot's beats, stored with the armature."""

from functools import partial
from typing import Any

import bpy
from bpy import props

from ...training.performing.beats.script import MOST_SECONDS, Beat
from ...training.performing.shot import GAITS
from ..rig.actions import clip_name, is_usable
from .stored import number, stored

_stored, _number = partial(stored, options=set()), partial(number, options=set())

# A .blend stores a choice by its number, so new ones get new numbers.
_DOINGS = [
    ("STAND", "Stand", "Stay where it is", 0),
    ("WALK", "Walk", "", 1),
    ("RUN", "Run", "In whichever gait suits the speed", 2),
    ("GAIT", "Other Gait", "A trot, a canter or a sprint", 3),
    ("JUMP", "Jump", "From a run, over a solid, or up or down to a mark. With neither, from standing", 4),
    ("FALL", "Fall", "Its muscles let go", 5),
    ("GETUP", "Get Up", "From lying any way round", 6),
    ("BACKFLIP", "Backflip", "From standing", 7),
    ("CLIP", "Action", "One of those that it learned with its repertoire", 8),
    ("POSE", "Your Pose", "Take the pose that you have keyed at a frame. A beat before it with no goal goes there", 9),
    ("SWIM", "Swim", "For a creature that has learned to", 10),
    ("SLITHER", "Slither", "For a creature that has learned to", 11),
    ("FLY", "Fly", "It takes off if it has to, and lands for a beat on the ground", 12),
    ("HOVER", "Hover", "Stay where it is, in the water or the air", 13),
    ("CLIMB", "Climb", "Walk to a wall, climb it, and stand on its top", 14),
]
_GAITS = [
    (name.upper(), name.title(), "", index) for index, name in enumerate(GAITS) if name not in ("", "walk", "run")
]
_ENDS = [
    ("FREE", "As It Comes", "It takes as long as it takes"),
    ("SECONDS", "After", "It lasts so many seconds"),
    ("FRAME", "At Frame", "It is over, or has arrived, at that frame"),
]
_PARTS = [(name.upper(), name, "", 1 << bit) for bit, name in enumerate(("Head", "Arms", "Wings", "Tail", "Trunk"))]
_STROKES = ("SWIM", "SLITHER", "FLY")
_TIMED = ("STAND", "WALK", "RUN", "GAIT", "FALL", "CLIP", "HOVER", *_STROKES)


def _object(name: str, description: str, *kinds: str) -> Any:
    def suits(settings: bpy.types.PropertyGroup, candidate: bpy.types.Object) -> bool:
        return candidate != settings.id_data and candidate.type in (kinds or [candidate.type])

    return _stored(props.PointerProperty, name, description, type=bpy.types.Object, poll=suits)


class StoredBeat(bpy.types.PropertyGroup):
    __annotations__ = {
        "do": _stored(props.EnumProperty, "Do", "What it does", items=_DOINGS),
        "gait": _stored(props.EnumProperty, "Gait", "One that it has learned", items=_GAITS),
        "clip": _stored(
            props.PointerProperty,
            "Action",
            "One that it has learned",
            type=bpy.types.Action,
            poll=lambda settings, action: is_usable(action, settings.id_data),
        ),
        "goal": _object("Along or To", "A curve to follow, or any other object to go to. With none, straight ahead"),
        "over": _object("Over", "One of the solids"),
        "look_at": _object("Look At", "Its head turns to this object"),
        "ends": _stored(props.EnumProperty, "Ends", "When it is over", items=_ENDS),
        "seconds": _number("Seconds", "How long it lasts", 2, 0.05, MOST_SECONDS, soft_max=20),
        "frame": _stored(props.IntProperty, "Frame", "At which it is over", default=100),
        "speed": _number("Speed", "Metres a second, at the creature's real size. At zero, the usual", 0, 0, 100),
        "crouch": _number("Crouch", "0 is upright, and 1 sneaking", 0, 0, 1, subtype="FACTOR"),
        "tired": _number("Tired", "At 1 it is slow, stooped and slack", 0, 0, 1, subtype="FACTOR"),
    }


class StoredShot(bpy.types.PropertyGroup):
    __annotations__ = {
        "use": _stored(props.BoolProperty, "Perform the Beats", "The preview performs these, and ignores Travel"),
        "beats": props.CollectionProperty(type=StoredBeat, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"}),
        "keyed": _stored(
            props.EnumProperty, "Your Keys", "These parts perform your own keys", items=_PARTS, options={"ENUM_FLAG"}
        ),
        "use_eyes": _stored(
            props.BoolProperty, "Turn the Eyes", "To what it looks at, unless you have keyed them", default=True
        ),
        "left_eye": _stored(props.StringProperty, "Left Eye", "Its bone. With neither given, they are found by name"),
        "right_eye": _stored(props.StringProperty, "Right Eye", "Its bone. With neither given, they are found by name"),
        "active": _stored(props.IntProperty, "Active Beat", "", min=0),
    }


def fields_of(beat: StoredBeat) -> list[str]:
    """Those that bear on it."""
    own = {
        "STAND": ["look_at", "crouch", "tired"],
        "JUMP": ["over", *["goal"] * (not beat.over), *["speed", "look_at"] * bool(beat.over or beat.goal)],
        "CLIMB": ["over"],
        "CLIP": ["clip"],
        "POSE": ["frame"],
    }.get(beat.do, [])
    timing = ["ends", *[beat.ends.lower()] * (beat.ends != "FREE")] * (beat.do in _TIMED)
    if beat.do in ("WALK", "RUN", "GAIT", *_STROKES):
        own = [
            *["gait"] * (beat.do == "GAIT"),
            "goal",
            *["speed"] * (not beat.goal or beat.ends == "FREE"),
            *["look_at", "crouch", "tired"] * (beat.do not in _STROKES),
        ]
    return [*own, *timing]


def as_beat(beat: StoredBeat) -> Beat:
    given = {name: value for name in fields_of(beat) if (value := getattr(beat, name)) or name == "frame"}
    keys: dict[str, Any] = {name: given[name].name for name in ("over", "look_at") if name in given}
    keys |= {name: round(given[name], 4) for name in ("seconds", "frame", "speed", "crouch", "tired") if name in given}
    if goal := given.get("goal"):
        keys["along" if goal.type == "CURVE" else "to"] = goal.name
    clip = clip_name(beat.id_data, beat.clip.name) if beat.do == "CLIP" and beat.clip else "no action"
    return Beat({"GAIT": beat.gait.lower(), "CLIP": clip}.get(beat.do, beat.do.lower()), **keys)


def stored_beats(armature: bpy.types.Object) -> list[Beat]:
    """None unless they are in use."""
    return [as_beat(each) for each in armature.thew_shot.beats] if armature.thew_shot.use else []


def keyed_parts(armature: bpy.types.Object) -> tuple[str, ...]:
    return tuple(sorted(each.lower() for each in armature.thew_shot.keyed))


def eye_bones(armature: bpy.types.Object) -> tuple[str, ...] | None:
    """None if they are to be found."""
    shot = armature.thew_shot
    named = tuple(name for name in (shot.left_eye, shot.right_eye) if name in armature.data.bones)
    return (named or None) if shot.use_eyes else ()


CLASSES = (StoredBeat, StoredShot)


def attach() -> None:
    bpy.types.Object.thew_shot = props.PointerProperty(type=StoredShot, override={"LIBRARY_OVERRIDABLE"})


def detach() -> None:
    del bpy.types.Object.thew_shot
