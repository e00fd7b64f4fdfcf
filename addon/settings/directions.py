"""The Direct panel's settings, stored with the armature. Nearly all of them can be keyframed."""

from typing import Any

import bpy
from bpy import props

from ...solver.body.creature import Creature
from ...training.performing import shot
from .stored import number, stored

DIRECTIONS = "thew_direct"  # with which the path of each of its keys begins

_TRAVELS = [
    ("AHEAD", "Ahead", "Go the way that Heading says", shot.AHEAD),
    ("FOLLOW", "Follow a Curve", "Walk along a curve, and stop at its end", shot.FOLLOW),
    ("CHASE", "Chase an Object", "Go after an object, and stop short of it", shot.CHASE),
    ("AS_TRAINED", "As Trained", "Take the orders that its skill gives it in training", shot.AS_TRAINED),
]
_GAITS = [(name.upper() or "AUTO", name.title() or "Suit the Speed", "", i) for i, name in enumerate(shot.GAITS)]
_STARTS = [
    ("STANCE", "Stance", "From its stance, where the armature object is, at the scene's first frame"),
    ("POSE", "Current Pose", "From the place and the pose that the rig has, at the frame where the preview is begun"),
]


def _object(name: str, description: str, kind: str = "") -> Any:
    def suits(settings: bpy.types.PropertyGroup, candidate: bpy.types.Object) -> bool:
        return candidate != settings.id_data and kind in ("", candidate.type)

    return stored(props.PointerProperty, name, description, type=bpy.types.Object, poll=suits)


class GroupDirection(bpy.types.PropertyGroup):
    __annotations__ = {
        "strength": number("Strength", "Scales the force of this group's muscles", 1, 0, 4, soft_max=2),
        "activation": number("Tense", "Activation added to every muscle of this group", 0, 0, 1, subtype="FACTOR"),
    }


class Direction(bpy.types.PropertyGroup):
    __annotations__ = {
        "seed": stored(props.IntProperty, "Seed", "Another seed gives another take", min=0, options=set()),
        "start": stored(props.EnumProperty, "Start", "Where the preview begins", items=_STARTS, options=set()),
        "travel": stored(props.EnumProperty, "Travel", "Where it goes", items=_TRAVELS, default="AHEAD"),
        "use_speed": stored(props.BoolProperty, "Set Speed", "Otherwise it goes at its gait's usual speed"),
        "speed": number("Speed", "In metres a second, at the creature's real size", 1, -100, 100, soft_min=0),
        "gait": stored(props.EnumProperty, "Gait", "One that it has learned", items=_GAITS),
        "heading": number("Heading", "To the left of where it first faced", 0, -100, 100, subtype="ANGLE", step=500),
        "path": _object("Curve", "Its first spline is followed from its first point to its last", "CURVE"),
        "target": _object("Object", "What it goes after"),
        "gap": number("Stop Within", "Metres from its centre, at the creature's real size", 1, 0, 1000),
        "jump_height": number(
            "Jump Height", "Metres that its centre of mass rises. At zero, the usual", 0, 0, 100, step=1, options=set()
        ),
        "jump_distance": number("Jump Distance", "Metres ahead that it lands", 0, 0, 100, step=5, options=set()),
        "shove": stored(
            props.FloatVectorProperty,
            "Shove",
            "A force on its trunk along the scene's axes, in body weights",
            subtype="XYZ",
            min=-20,
            max=20,
        ),
        "limp": stored(props.BoolProperty, "Go Limp", "Its muscles let go, and it falls as a ragdoll"),
        "favouring": number("Favour Weak Legs", "How much it spares a leg that is weaker than the others", 1, 0, 2),
        "gravity": number("Gravity", "Times the Earth's", 1, 0, 4, soft_min=0.1, soft_max=2),
        "friction": number("Friction", "1 grips like rubber, and 0.1 is ice", 1, 0, 4, soft_max=2),
        "hills": number("Hills", "At 1, slopes of 15 degrees and steps of 15% of a leg", 0, 0, 2, precision=1, step=10),
        "ground": _object("Ground", "A mesh to walk on, as it is seen from above", "MESH"),
        "use_height": stored(props.BoolProperty, "Set Height", "Otherwise it swims or flies at its usual height"),
        "height": number("Height", "Metres over where it stands, at its real size. At zero a flier lands", 1, 0, 1e4),
        "water": stored(props.BoolProperty, "Water", "There is water up to the Level. It buoys, drags and lifts"),
        "water_level": number("Level", "Of the water, on the scene's Z axis", 1, -1e5, 1e5, subtype="DISTANCE"),
        **{
            name: stored(
                props.FloatVectorProperty,
                name.title(),
                f"The {fluid}'s velocity along the scene's axes, in metres a second at the creature's real size",
                subtype="XYZ",
                min=-200,
                max=200,
            )
            for name, fluid in (("current", "water"), ("wind", "air"))
        },
        "groups": props.CollectionProperty(type=GroupDirection, override={"LIBRARY_OVERRIDABLE", "USE_INSERTION"}),
    }


class KeyedDirection(bpy.types.PropertyGroup):
    """Holds the keys of one rig's directions in one scene. None is ever removed, as with the groups."""

    __annotations__ = {"rig": props.PointerProperty(type=bpy.types.Object), **Direction.__annotations__}


def list_groups(armature: bpy.types.Object, creature: Creature) -> None:
    """None is ever removed, since keyframes find a group by its place in the list."""
    groups = armature.thew_direct.groups
    for name in dict.fromkeys(shot.muscle_groups(creature)):
        if name not in groups:
            groups.add().name = name


CLASSES = (GroupDirection, Direction, KeyedDirection)


def attach() -> None:
    bpy.types.Object.thew_direct = props.PointerProperty(type=Direction, override={"LIBRARY_OVERRIDABLE"})
    bpy.types.Scene.thew_keyed = props.CollectionProperty(type=KeyedDirection)


def detach() -> None:
    del bpy.types.Scene.thew_keyed
    del bpy.types.Object.thew_direct
