"""Keeping keys on directions out of the artist's clips.

Blender puts a key on `thew_direct` into the armature's active action. If that animates anything else, the key is moved
to the scene's action, onto the rig's entry in `Scene.thew_keyed`. The panels then show that entry's field, so that its
keys can be added and deleted as usual.
"""

import bpy
from mathutils import Vector

from ...bake.actions import copy_settings, fcurves_of, remove_fcurve
from ...bake.history import active_fcurves
from ...rig.directions import entry_of, moved_curves, own_curves
from ...settings.directions import DIRECTIONS

_opened_with_keys: set[int] = set()  # clips in which Thew 0.1 left such keys; each may be a shot of its own


def keyed_holder(
    settings: bpy.types.PropertyGroup, name: str, index: int, scene: bpy.types.Scene
) -> bpy.types.bpy_struct:
    """Whose field to show for this direction: the scene's entry if its keys are there."""
    curve = dict(moved_curves(settings.id_data, scene)).get((settings.path_from_id(name), index))
    return scene.path_resolve(curve.data_path.rpartition(".")[0]) if curve else settings


def move_keys(armature: bpy.types.Object, scene: bpy.types.Scene) -> None:
    curves = own_curves(armature)
    if not curves or scene.library:
        return
    action = armature.animation_data.action
    is_clip = not all(each.data_path.startswith(DIRECTIONS) for each in fcurves_of(action))
    if not is_clip or action.library or action.session_uid in _opened_with_keys:
        return
    entry = entry_of(armature, scene) or scene.thew_keyed.add()
    entry.rig = armature
    for group in armature.thew_direct.groups[len(entry.groups) :]:
        entry.groups.add().name = group.name
    for curve in curves:
        if not curve.is_empty:
            _merge(curve, scene, entry.path_from_id() + curve.data_path.removeprefix(DIRECTIONS), armature.name)
        remove_fcurve(action, curve)


def _merge(source: bpy.types.FCurve, scene: bpy.types.Scene, path: str, group: str) -> None:
    def found() -> bpy.types.FCurve | None:
        return next(
            (c for c in active_fcurves(scene) if (c.data_path, c.array_index) == (path, source.array_index)), None
        )

    if not (curve := found()):  # Blender knows how each of its versions makes an action, a slot and a curve
        is_vector = isinstance(scene.path_resolve(path), Vector)
        scene.keyframe_insert(path, index=source.array_index if is_vector else -1, group=group)
        curve = found()
        assert curve
        curve.keyframe_points.clear()
        curve.extrapolation = source.extrapolation
    for key in source.keyframe_points:
        copy_settings(key, curve.keyframe_points.insert(*key.co))
    for modifier in source.modifiers:
        copy_settings(modifier, curve.modifiers.new(modifier.type))
    curve.update()


@bpy.app.handlers.persistent
def _keys_changed(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if depsgraph.id_type_updated("ACTION") and scene == bpy.context.scene:  # and is no scratch scene
        for each in scene.objects:
            if each.type == "ARMATURE" and each.is_property_set(DIRECTIONS):
                move_keys(each, scene)


@bpy.app.handlers.persistent
def _frame_changed(scene: bpy.types.Scene, *_: object) -> None:
    """The armature's own fields follow the keys, for scripts and for when the last key is deleted."""
    if bpy.app.is_job_running("RENDER"):  # on a thread of its own, where no data may be written
        return
    for entry in scene.thew_keyed:
        for (path, index), curve in moved_curves(entry.rig, scene) if entry.rig else ():
            value, own = scene.path_resolve(curve.data_path), entry.rig.path_resolve(path)
            if isinstance(own, Vector):
                if own[index] != value[index]:
                    own[index] = value[index]
            elif own != value:
                holder, name = path.rsplit(".", 1)
                setattr(entry.rig.path_resolve(holder), name, value)


@bpy.app.handlers.persistent
def _saving(*_: object) -> None:
    for scene in bpy.data.scenes:
        for each in scene.objects:
            if each.type == "ARMATURE":
                move_keys(each, scene)
        for entry in scene.thew_keyed:
            if entry.rig and not entry.rig.users_collection:  # it was deleted, and must not live on for this
                entry.rig = None


@bpy.app.handlers.persistent
def _loaded(*_: object) -> None:
    _opened_with_keys.clear()
    if any(each.is_property_set(DIRECTIONS) for each in bpy.data.objects):
        for action in bpy.data.actions:
            if {curve.data_path.startswith(DIRECTIONS) for curve in fcurves_of(action)} == {True, False}:
                _opened_with_keys.add(action.session_uid)


_HANDLERS = {
    "depsgraph_update_post": _keys_changed,
    "frame_change_post": _frame_changed,
    "save_pre": _saving,
    "load_post": _loaded,
}


def attach() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def detach() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
