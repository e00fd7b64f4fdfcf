"""The skin's settings, stored with the armature as the plan is: one JSON text in one overridable property."""

import json

import bpy

from ...solver.errors import ThewError
from ...solver.files.schema import from_data, parse_json, strip_header, to_data
from ..skin.looks import Looks
from .storage import why_read_only

FORMAT = "thew-skin"
VERSION = 1


def declare() -> None:
    if "thew_skin" not in bpy.types.Object.bl_rna.properties:
        bpy.types.Object.thew_skin = bpy.props.StringProperty(
            name="Thew Skin", options={"HIDDEN"}, override={"LIBRARY_OVERRIDABLE"}
        )


def stored_looks(armature: bpy.types.Object) -> Looks:
    declare()
    if not armature.thew_skin:
        return Looks()
    try:
        return from_data(Looks, strip_header(parse_json(armature.thew_skin), FORMAT, VERSION))
    except ThewError as error:
        raise ThewError(f'the skin settings of "{armature.name}" cannot be read: {error}') from None


def store_looks(armature: bpy.types.Object, looks: Looks) -> None:
    declare()
    if reason := why_read_only(armature):
        raise ThewError(reason)
    text = json.dumps({"format": FORMAT, "version": VERSION} | to_data(looks), separators=(",", ":"))
    armature.thew_skin = "" if looks == Looks() else text


def attach() -> None:
    declare()


def detach() -> None:
    del bpy.types.Object.thew_skin
