"""The plan, stored with its armature; docs/blend-settings.md describes how.

It is one JSON text in one overridable property. A library override can replace that, whereas it can neither
remove the items of a collection property nor keep a custom property that its library lacks.
"""

import json
from dataclasses import dataclass, field, is_dataclass, replace

import bpy

from ...solver.errors import ThewError
from ...solver.files.schema import from_data, parse_json, strip_header, to_data
from ..anatomy.plan import Plan
from ..rig.meshes import bound_meshes, carrying_bone, is_skinned
from .renames import BonePlace, match_bones, match_meshes, with_bone_names

FORMAT = "thew-settings"
VERSION = 2


@dataclass(frozen=True)
class _Stored:
    plan: Plan
    bones: dict[str, BonePlace] = field(default_factory=dict)
    meshes: dict[str, int] = field(default_factory=dict)  # vertex counts


@dataclass(frozen=True)
class _Reading:
    """A cached plan, with the text that it was parsed from and the names that it was matched to."""

    text: str
    bone_names: list[str]
    mesh_names: tuple[str, ...]
    plan: Plan

    def holds_for(self, armature: bpy.types.Object, text: str) -> bool:
        meshes = (bpy.data.objects.get(name) for name in self.mesh_names)
        return (
            text == self.text
            and armature.data.bones.keys() == self.bone_names
            and all(mesh and (is_skinned(mesh, armature) or carrying_bone(mesh, armature)) for mesh in meshes)
        )


_readings: dict[int, _Reading] = {}  # by the armature's session_uid, which survives undo


def declare() -> None:
    """Make the property known. Do this before opening a file, or Blender drops what an override changed in it."""
    if not hasattr(bpy.types.Object, "thew_settings"):
        bpy.types.Object.thew_settings = bpy.props.StringProperty(
            name="Thew Settings", options={"HIDDEN"}, override={"LIBRARY_OVERRIDABLE"}
        )


def stored_plan(armature: bpy.types.Object) -> Plan | None:
    """The armature's plan under the present names of its bones, or None. The same object until either changes."""
    declare()
    text = armature.thew_settings
    if not text:
        return None
    reading = _readings.get(armature.session_uid)
    if reading and reading.holds_for(armature, text):
        return reading.plan
    try:
        stored = from_data(_Stored, strip_header(parse_json(text), FORMAT, VERSION))
    except ThewError as error:
        raise ThewError(f'the Thew settings of "{armature.name}" cannot be read: {error}') from None
    plan = with_bone_names(stored.plan, match_bones(stored.bones, bone_places(armature)))
    meshes = _vertex_counts(armature, plan)
    if plan.meshes is not None:
        names = match_meshes(stored.meshes, meshes)
        plan = replace(plan, meshes=tuple(names.get(name, name) for name in plan.meshes))
    _readings[armature.session_uid] = _Reading(text, armature.data.bones.keys(), tuple(meshes), plan)
    return plan


def store_plan(armature: bpy.types.Object, plan: Plan | None) -> None:
    """Store a plan with the armature; None removes it."""
    declare()
    if reason := why_read_only(armature):
        raise ThewError(reason)
    if plan is None:
        armature.thew_settings = ""
        _readings.pop(armature.session_uid, None)
        return
    stored = _Stored(plan, bone_places(armature), _vertex_counts(armature, plan))
    try:
        text = json.dumps(
            {"format": FORMAT, "version": VERSION} | vars(stored),
            separators=(",", ":"),
            default=_plain,
            allow_nan=False,
        )
    except ValueError:
        raise ThewError("a setting is not a finite number") from None
    armature.thew_settings = text
    _readings[armature.session_uid] = _Reading(text, armature.data.bones.keys(), tuple(stored.meshes), plan)


def why_read_only(armature: bpy.types.Object) -> str:
    """Why a change to this armature's settings would not be saved; "" if it would."""
    if armature.library:
        return f'"{armature.name}" is linked: make a library override to change its settings'
    if armature.override_library and armature.override_library.is_system_override:
        return f'the override of "{armature.name}" is not editable: use Object > Library Override > Make'
    return ""


def _plain(value: object) -> object:
    """Leaves the walk to the JSON encoder, which is many times faster at it than `to_data`."""
    return vars(value) if is_dataclass(value) else to_data(value)


def bone_places(armature: bpy.types.Object) -> dict[str, BonePlace]:
    return {
        bone.name: BonePlace(bone.parent.name if bone.parent else "", bone.head_local[:], bone.tail_local[:])
        for bone in armature.data.bones
    }


def _vertex_counts(armature: bpy.types.Object, plan: Plan) -> dict[str, int]:
    return {} if plan.meshes is None else {mesh.name: len(mesh.data.vertices) for mesh in bound_meshes(armature)}


@bpy.app.handlers.persistent
def _forget(*_: object) -> None:
    _readings.clear()


def attach() -> None:
    declare()
    bpy.app.handlers.load_pre.append(_forget)


def detach() -> None:
    bpy.app.handlers.load_pre.remove(_forget)
    del bpy.types.Object.thew_settings
    _forget()
