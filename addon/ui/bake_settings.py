"""The bake's options in an artist's words, shared by the panel and the operator."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ..bake.options import BakeOptions
from .selection import selected_bones
from .sidebar import active_armature

_ONTO = [
    ("CONTROLS", "Controls", "Key the controls that you animate with, and leave the rig's constraints working"),
    ("DEFORM", "Deform", "Key the bones that move the skin, with their constraints off in this action. For games"),
]
_ROOT_MOTIONS = [
    ("BONE", "Root Bone", "The root bone carries the creature over the ground, or the hips do if there is none"),
    ("OBJECT", "Object", "The armature object carries the creature over the ground"),
    ("IN_PLACE", "In Place", "Stay on the spot, as on a treadmill. The report gives the speed to move it at"),
    ("HIPS", "Hips", "The root bone stays where it is, and the hips and the feet carry the creature away from it"),
]
_KEYS = [
    ("ALL", "Every Frame", "A key on every frame, as exact as it can be"),
    ("POSES", "Key Poses", "Keys on each limb's contacts, extremes and passing positions, for you to work on"),
]
_MUSCLES = [
    ("NONE", "None", "Bake the bones only"),
    ("PROPERTIES", "Properties", "Key each muscle's effort as a property of the rig, to drive shape keys or materials"),
    ("MESHES", "Meshes", "Key the properties, and add muscles that bulge, glow and can be rendered"),
    ("SKIN", "Skin", "Key the properties, and add shape keys with which the skin bulges, tenses and jiggles"),
]


_by_rig: dict[tuple[int, str], Any] = {}  # by the armature's session_uid, or 0 while none is selected


def for_each_rig(name: str, setting: Any) -> Any:
    """The same property, with a value of its own for whichever rig is active."""

    def key() -> tuple[int, str]:
        return getattr(active_armature(bpy.context), "session_uid", 0), name

    return setting.function(
        **setting.keywords,
        get=lambda _: _by_rig.get(key(), setting.keywords["default"]),
        set=lambda _, value: _by_rig.update({key(): value}),
    )


def offer_take(rig_uid: int, path: str, start_frame: int) -> None:
    for uid in (rig_uid, 0):
        _by_rig.update({(uid, "filepath"): path, (uid, "start_frame"): start_frame})


def panel_options() -> dict[str, Any]:
    """For `thew.bake_take`, as they are set in the Bake panel."""
    return {name: getattr(bpy.context.window_manager.thew_bake, name) for name in option_properties()}


def withdraw_take(path: str) -> None:
    for key in [key for key, value in _by_rig.items() if value == path]:
        del _by_rig[key]


def option_properties() -> dict[str, Any]:
    def switch(name: str, description: str, default: bool = False) -> Any:
        return BoolProperty(name=name, description=description, default=default, options=set())

    def number(kind: Any, name: str, description: str, **settings: Any) -> Any:
        return kind(name=name, description=description, options=set(), **settings)

    return {
        "action_name": StringProperty(name="Name", description="Of the new action. If empty, the take's own"),
        "onto": EnumProperty(name="Onto", items=_ONTO, options=set()),
        "root_motion": EnumProperty(name="Travel", items=_ROOT_MOTIONS, options=set()),
        "start_frame": number(IntProperty, "Start Frame", "Where the new action begins", default=1),
        "loop": switch(
            "Seamless Loop", "Cut out whole strides, or a whole jump, and join the ends, keeping the feet planted"
        ),
        "strides": number(IntProperty, "Strides", "In the loop. At zero, as few as join well", min=0, soft_max=8),
        "key_frames": EnumProperty(name="Keys", items=_KEYS, options=set()),
        "twos": switch("On Twos", "Hold each pose for two frames, as in drawn animation"),
        "reduce_keys": switch("Fewer Keys", "Remove the keys that the motion can do without"),
        "tolerance": number(
            FloatProperty,
            "Within",
            "How far a bone may stray, as a share of the creature's height. Planted feet stray less",
            default=0.5,
            min=0.01,
            max=10.0,
            soft_max=2.0,
            subtype="PERCENTAGE",
        ),
        "use_range": switch("Part of the Take", "Bake only from one moment of the take to another"),
        "begin": number(FloatProperty, "From", "Seconds into the take", min=0.0, unit="TIME_ABSOLUTE"),
        "end": number(FloatProperty, "To", "Seconds into the take", default=2.0, min=0.0, unit="TIME_ABSOLUTE"),
        "only_selected": switch("Only Selected Bones", "The other bones keep the animation that they have"),
        "ground": switch("Add Its Ground", "If the take was on hills or a wall, add that to the scene as a mesh", True),
        "markers": switch("Mark Footfalls", "Put a marker in the action wherever a foot lands", True),
        "layer": switch(
            "As a Layer on My Keys",
            "Leave your keys playing, and add a strip that holds only what physics changes",
        ),
        "nla_strip": switch("As NLA Strip", "Lay the bake over the rig's other animation, blending in and out"),
        "blend_frames": number(IntProperty, "Blend", "Frames at each end of the strip", default=8, min=0),
        "muscles": EnumProperty(name="Muscles", items=_MUSCLES, options=set()),
    }


def bake_options(chosen: Any, armature: bpy.types.Object) -> BakeOptions:
    """From anything that has the `option_properties`."""
    return BakeOptions(
        name=chosen.action_name,
        onto=chosen.onto.lower(),
        root_motion=chosen.root_motion.lower().replace("_", "-"),
        start_frame=chosen.start_frame,
        begin=chosen.begin if chosen.use_range else 0.0,
        end=chosen.end if chosen.use_range else None,
        bones=tuple(selected_bones(armature)) if chosen.only_selected else None,
        loop=chosen.loop,
        strides=chosen.strides or None,
        tolerance=chosen.tolerance / 100 if chosen.reduce_keys else 0.0,
        markers=chosen.markers,
        ground=chosen.ground,
        nla_strip=chosen.nla_strip,
        blend_frames=chosen.blend_frames,
        muscles=chosen.muscles.lower(),
        layer=chosen.layer,
        keys=chosen.key_frames.lower(),
        twos=chosen.twos,
    )
