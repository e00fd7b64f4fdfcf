"""The Physics panel's settings. They are the scene's, so that their keys never go into the artist's own clips."""

from typing import Any

import bpy
from bpy import props

from ...training.following.shot import ASSIST, FASTEST_HIT, TENSION
from .stored import number, stored


def _share(name: str, description: str, default: float) -> Any:
    return number(name, description, default, 0, 1, subtype="FACTOR")


def _bone(description: str) -> Any:
    return stored(props.StringProperty, "Bone", description)


def _object(name: str, description: str) -> Any:
    return stored(props.PointerProperty, name, description, type=bpy.types.Object)


class PhysicsPart(bpy.types.PropertyGroup):
    """Its name is a group, as `following.groups` reads it. A later one overrules an earlier."""

    __annotations__ = {
        "tension": _share("Tension", "0 is limp, 0.3 swings loosely, and 1 keeps tight to your keys", TENSION),
        "blend": _share("Blend", "0 plays your keys as they are, and 1 the simulation", 1),
    }


class PhysicsPin(bpy.types.PropertyGroup):
    __annotations__ = {
        "bone": _bone("The one that is held"),
        "target": _object("To", "The object that it holds on to. With none, it is held to its own keys"),
        "strength": _share("Strength", "0 lets go. At 1 it can carry ten times the body's weight", 1),
    }


class PhysicsHit(bpy.types.PropertyGroup):
    __annotations__ = {
        "bone": _bone("The one that is struck"),
        "arrow": _object("Arrow", "The blow goes the way that this object's Z axis points"),
        "frame": stored(props.IntProperty, "Frame", "When it lands", options=set()),
        "strength": number(
            "Strength",
            "The speed that it gives the whole body, in metres a second: 1 rocks a person, and 3 fells one",
            1,
            0,
            FASTEST_HIT,
            soft_max=5,
            options=set(),
        ),
    }


class Physics(bpy.types.PropertyGroup):
    """Of one rig in one scene."""

    __annotations__ = {
        "rig": props.PointerProperty(type=bpy.types.Object),
        "action": props.PointerProperty(
            name="Action", description="The keys to perform. With none, all that the rig plays", type=bpy.types.Action
        ),
        "whole_scene": stored(
            props.BoolProperty,
            "Scene's Frames",
            "Go on for the scene's frames, and not only the action's: a cycle repeats, and a fall has time to end",
            options=set(),
        ),
        "assist": _share("Assist", "How much an outside force may help the trunk to keep to your keys", ASSIST),
        "limp": stored(props.BoolProperty, "Limp", "All muscles and the Assist let go, and it keeps its momentum"),
        "protect": stored(
            props.BoolProperty, "Protect", "In a fall it reaches for the ground and saves its head, and then goes limp"
        ),
        "blend": _share("Blend", "0 plays your keys as they are, and 1 the simulation. Key it to come back", 1),
        "parts": props.CollectionProperty(type=PhysicsPart),
        "pins": props.CollectionProperty(type=PhysicsPin),
        "hits": props.CollectionProperty(type=PhysicsHit),
    }


def physics_of(armature: bpy.types.Object, scene: bpy.types.Scene) -> Physics | None:
    return next((each for each in scene.thew_physics if each.rig == armature), None)


CLASSES = (PhysicsPart, PhysicsPin, PhysicsHit, Physics)


def attach() -> None:
    bpy.types.Scene.thew_physics = props.CollectionProperty(type=Physics)


def detach() -> None:
    del bpy.types.Scene.thew_physics
