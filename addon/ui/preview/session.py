"""The one preview that runs: beginning it, ending it, and keeping it right through undo, saving and loading."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import bpy

from ....solver.errors import ThewError
from .. import pulse
from ..sidebar import redraw_viewports
from .puppet import let_go, take_hold
from .stage import Stage
from .timeline import set_playing

_stage: Stage | None = None


def current_stage() -> Stage | None:
    return _stage


def needed_stage() -> Stage:
    if _stage is None:
        raise ThewError("no preview is running")
    return _stage


def begin_preview(armature: bpy.types.Object, scene: bpy.types.Scene, policy: Path | None, trial: str = "") -> Stage:
    global _stage
    leave_preview()
    _stage = Stage(armature, scene, policy, trial)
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


@contextmanager
def out_of_preview(armature: bpy.types.Object) -> Iterator[None]:
    """Meanwhile the rig has its own pose and constraints back."""
    let_go(armature)
    try:
        yield
    finally:
        _put_right()


def _poll() -> bool:
    alive = False
    try:
        alive = bool(_stage and _stage.beat())
    finally:
        if not alive:
            leave_preview()
    return alive


@bpy.app.handlers.persistent
def _frame_changed(scene: bpy.types.Scene, *_: object) -> None:
    # A render calls this on a thread of its own, where no data may be written.
    if _stage and scene.session_uid == _stage.scene_uid and not bpy.app.is_job_running("RENDER"):
        _stage.show()


@bpy.app.handlers.persistent
def _scene_changed(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if _stage and (armature := _stage.armature):
        for update in depsgraph.updates:
            _stage.ground.edited |= update.is_updated_geometry and update.id.original == armature.thew_direct.ground
            if isinstance(update.id, bpy.types.Action):  # a new key puts the rig's own animation back
                _stage.show_again()


@bpy.app.handlers.persistent
def _put_right(*_: object) -> None:
    """After an undo, a save or a load: the previewed rig is held, and no other is."""
    for each in bpy.data.objects:
        if _stage and each.session_uid == _stage.uid:
            take_hold(each)
            _stage.show_again()
        elif each.type == "ARMATURE" and not each.library:
            let_go(each)


@bpy.app.handlers.persistent
def _saving(*_: object) -> None:
    if _stage and (armature := _stage.armature):
        let_go(armature)


@bpy.app.handlers.persistent
def _end_engine(*_: object) -> None:
    global _stage
    if _stage:
        _stage.client.link.close()
        _saving()  # the load may fail, and leave this file open
    _stage = None


_HANDLERS = {
    "frame_change_post": _frame_changed,
    "depsgraph_update_post": _scene_changed,
    "save_pre": _saving,
    "load_pre": _end_engine,
    **dict.fromkeys(("undo_post", "redo_post", "save_post", "save_post_fail", "load_post"), _put_right),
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
