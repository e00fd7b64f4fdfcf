"""The one preview that runs: beginning it, ending it, and keeping it right through undo, saving and loading."""

from contextlib import suppress
from pathlib import Path

import bpy

from ....solver.errors import ThewError
from ...settings.marks import NOTE
from .. import pulse
from ..sidebar import active_armature, redraw_viewports
from .holding import put_back
from .stage import Stage
from .timeline import set_playing

_stage: Stage | None = None
_frame_at_saving = 0


def current_stage() -> Stage | None:
    return _stage


def shown_stage(context: bpy.types.Context) -> Stage | None:
    """The preview that the panels are about. It stays while its curve or ground is selected, but not another rig."""
    armature = active_armature(context)
    return _stage if _stage and _stage.scene == context.scene and armature in (None, _stage.armature) else None


def needed_stage() -> Stage:
    if _stage is None:
        raise ThewError("no preview is running")
    return _stage


def begin_preview(
    armature: bpy.types.Object, scene: bpy.types.Scene, policy: Path | None, trial: str = "", as_trained: bool = False
) -> Stage:
    global _stage
    leave_preview()
    _stage = Stage(armature, scene, policy, trial, as_trained or not armature.thew_train.on_edited)
    _stage.hold()
    scene.frame_set(_stage.first)
    _stage.read_again()
    pulse.start(_poll, pending=lambda: bool(_stage and _stage.pending))
    return _stage


def leave_preview() -> None:
    global _stage
    if stage := _stage:
        _stage = None
        with suppress(RuntimeError):  # no operator can run while Blender is closing a file
            set_playing(False)
        stage.close()
        redraw_viewports()


def _poll() -> bool:
    alive = False
    try:
        alive = bool(_stage and _stage.beat())
    finally:
        if not alive:
            leave_preview()
    return alive


@bpy.app.handlers.persistent
def _frame_changed(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    # A render calls this on a thread of its own, where no data may be written.
    if _stage and scene.session_uid == _stage.scene_uid and not bpy.app.is_job_running("RENDER"):
        _stage.evaluated(depsgraph)
        _stage.show()


@bpy.app.handlers.persistent
def _scene_changed(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    changed = [update.id.original for update in depsgraph.updates]
    held = (_stage.uid, _stage.scene_uid) if _stage else ()
    copies = (each for each in changed if isinstance(each, bpy.types.Object | bpy.types.Scene) and NOTE in each)
    if any(each.session_uid not in held for each in copies):
        pulse.start(_put_right)  # not from in here, as it evaluates the scene again
    if _stage and (armature := _stage.armature):
        for update in depsgraph.updates:
            _stage.ground.edited |= update.is_updated_geometry and update.id.original == armature.thew_direct.ground
        if scene.session_uid == _stage.scene_uid:
            _stage.solids.notice(depsgraph)
        moved = scene.session_uid == _stage.scene_uid and _stage.evaluated(depsgraph)
        if moved or depsgraph.id_type_updated("ACTION"):  # a new key puts the rig's own animation back
            _stage.show_again()


@bpy.app.handlers.persistent
def _put_right(*_: object) -> bool:
    """After a copy, an undo or a load: the previewed rig is held, and no other is."""
    if _stage:
        _stage.hold()
    else:
        put_back()
    return False


@bpy.app.handlers.persistent
def _saving(*_: object) -> None:
    global _frame_at_saving
    if _stage and _stage.scene:
        _frame_at_saving = _stage.scene.frame_current
    put_back()


@bpy.app.handlers.persistent
def _saved(*_: object) -> None:
    if _stage and (scene := _stage.scene):
        _stage.hold()
        scene.frame_set(_frame_at_saving)


@bpy.app.handlers.persistent
def _end_engine(*_: object) -> None:
    global _stage
    stage, _stage = _stage, None
    if stage:
        stage.close()  # the load may fail, and leave this file open


_HANDLERS = {
    "frame_change_post": _frame_changed,
    "depsgraph_update_post": _scene_changed,
    "save_pre": _saving,
    "load_pre": _end_engine,
    **dict.fromkeys(("save_post", "save_post_fail"), _saved),
    **dict.fromkeys(("undo_post", "redo_post", "load_post"), _put_right),
}


def _quit() -> None:
    if _stage:
        _stage.client.link.close()


def attach() -> None:
    bpy.types.WindowManager.thew_follow = bpy.props.BoolProperty(
        name="Keep It in View", description="Move the viewport along with the creature"
    )
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)
    pulse.closers.append(_quit)


def detach() -> None:
    leave_preview()
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    pulse.closers.remove(_quit)
    del bpy.types.WindowManager.thew_follow
