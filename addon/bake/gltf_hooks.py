"""The artist's own glTF export of a baked rig. Blender's exporter makes a clip of every action, with the NLA off."""

from contextlib import suppress
from typing import Any

import bpy

from ..rig.actions import bone_in_path
from ..settings.marks import KEEPER
from .actions import playing_fcurves, set_value
from .history import action_users
from .wiring import is_transform


def without_keepers(animations: list[Any]) -> list[Any]:
    return [each for each in animations if KEEPER not in bpy.data.actions.get(each.name, ())]


def put_back_kept(obj: bpy.types.Object) -> None:
    """Do the keepers' work before each clip. The bones' own transforms are left to the exporter, which resets them."""
    keepers = [user for user in action_users(obj) if user.action and KEEPER in user.action]
    for fcurve in (fcurve for user in keepers for fcurve in playing_fcurves(user)):
        if not (bone_in_path(fcurve.data_path) and is_transform(fcurve.data_path)):
            with suppress(ValueError):  # the constraint has since been deleted
                set_value(obj, (fcurve.data_path, fcurve.array_index), fcurve.evaluate(0))
