"""The one follow that runs. It reads the keys again a moment after each edit, and never poses the rig."""

import time
from contextlib import suppress

import bpy

from ....solver.errors import ThewError
from ....solver.world import World
from ...engine.following import FollowClient
from ...follow.casting import Cast, Keys
from ...follow.keys import chosen_action, chosen_frames, read_keys
from ...follow.wishes import keyed_shot, read_world, solid_objects, stored_wishes
from ...rig.scratch import NAME
from .. import pulse
from ..drafts import Draft
from ..preferences import needed_python
from ..preview.session import current_stage
from ..preview.timeline import set_playing
from ..reporting import sentence
from ..sidebar import armature_with
from ..workbench import current_draft, is_busy

QUIET = 0.1  # s after an edit
SHOWN_IN = ("VIEW_3D", "DOPESHEET_EDITOR")


class Following:
    def __init__(self, armature: bpy.types.Object, scene: bpy.types.Scene) -> None:
        self.uid, self.scene_uid = armature.session_uid, scene.session_uid
        self.cast: Cast | None = None
        self.keys: Keys | None = None
        self.warnings, self.fault = list[str](), ""
        self.changed_at: float | None = None
        self.keys_changed = self.reading = False
        self._draft: Draft | None = None
        self._source: object = None
        self._world: tuple[World, list[str]] = World(None), []
        self.client = FollowClient(needed_python())  # first, so that it starts up meanwhile

    @property
    def armature(self) -> bpy.types.Object | None:
        return armature_with(self.uid)

    @property
    def pending(self) -> bool:
        return self.changed_at is not None or self.client.pending or self.client.recording

    @property
    def problem(self) -> str:
        return self.fault or self.client.problem

    def row(self, frame: int) -> int | None:
        """Of the client's frames."""
        plan, rows = self.client.shot and self.client.shot.plan, len(self.client.frames.get("root", ()))
        return min(max(frame - plan.first_frame, 0), rows - 1) if plan and rows else None

    def note_change(self, of_keys: bool = True) -> None:
        if not self.reading:
            self.changed_at, self.keys_changed = time.monotonic(), self.keys_changed or of_keys

    def read(self, solve: bool = False, seed: int = 0) -> None:
        armature, scene = self.armature, bpy.context.scene
        assert armature
        self.changed_at, self.reading, self.fault = None, True, ""
        try:
            draft = current_draft(armature)
            if draft is not self._draft or self.cast is None:
                self._draft, self.cast = (
                    draft,
                    Cast(draft.rig, draft.measured_plan, draft.measure, draft.finished_creature),
                )
            solids, action = solid_objects(armature), chosen_action(armature)
            frames, render = chosen_frames(armature), scene.render
            timing = frames, scene.frame_start, scene.frame_end, render.fps, render.fps_base
            source = self.cast, action, timing, [each.session_uid for each in solids]
            if self.keys_changed or source != self._source or self.keys is None:
                self.keys, self._source = read_keys(armature, self.cast, action, frames, leads_in=not solids), source
                self._world, self.keys_changed = read_world(armature, solids, self.cast, self.keys), False
            wishes = stored_wishes(armature, self.cast, self.keys)
            shot, missed = keyed_shot(self.cast, self.keys, wishes, self._world[0])
            self.warnings = [*self._world[1], *missed]
            self.client.perform(shot, solve, seed)
        except ThewError as error:
            self.fault = str(error)
            raise
        finally:
            bpy.context.view_layer.update()  # or the copies that it has read would count as an edit
            self.reading = False

    def beat(self) -> bool:
        """Returns False when the rig can no longer be followed."""
        armature, scene = self.armature, bpy.context.scene
        if not armature or scene.session_uid != self.scene_uid or armature.name not in scene.objects or current_stage():
            return False
        quiet = self.changed_at is not None and (bpy.app.background or time.monotonic() - self.changed_at > QUIET)
        if quiet and bpy.context.mode in ("OBJECT", "POSE") and not is_busy():
            with suppress(ThewError):  # the panel shows it
                self.read()
            redraw()
        was_empty = not self.client.frames
        if self.client.poll():
            redraw()
            if was_empty and self.client.frames:
                set_playing(True)
        return True

    def said(self) -> list[str]:
        return [f"{sentence(each).rstrip('.')}." for each in (*self.client.impossible, *self.warnings)]


_following: Following | None = None


def current_following() -> Following | None:
    return _following


def begin_following(armature: bpy.types.Object, scene: bpy.types.Scene) -> None:
    global _following
    stop_following()
    following = Following(armature, scene)
    try:
        following.read()
    except BaseException:
        following.client.link.close()
        raise
    _following = following
    pulse.start(_poll, pending=lambda: bool(_following and _following.pending))


def stop_following(*_: object) -> None:
    global _following
    if following := _following:
        _following = None
        following.client.link.close()
        redraw()


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in (each for each in window.screen.areas if each.type in SHOWN_IN):
            area.tag_redraw()


def _poll() -> bool:
    alive = False
    try:
        alive = bool(_following and _following.beat())
    finally:
        if not alive:
            stop_following()
    return alive


@bpy.app.handlers.persistent
def _scene_changed(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if _following and scene.session_uid == _following.scene_uid:
        own = scene.animation_data and scene.animation_data.action
        # Reading the keys is the slow part, and neither a setting nor a selection changes them.
        _following.note_change(
            any(
                (update.is_updated_transform or update.is_updated_geometry or isinstance(update.id, bpy.types.Action))
                and update.id.original not in (scene, own)
                and not update.id.name.startswith(NAME)
                for update in depsgraph.updates
            )
        )


@bpy.app.handlers.persistent
def _undone(*_: object) -> None:
    if _following:
        _following.note_change()


@bpy.app.handlers.persistent
def _loading(*_: object) -> None:
    stop_following()


_HANDLERS = {"depsgraph_update_post": _scene_changed, "undo_post": _undone, "redo_post": _undone, "load_pre": _loading}


def _quit() -> None:
    if _following:
        _following.client.link.close()


def attach() -> None:
    bpy.types.WindowManager.thew_beside = bpy.props.BoolProperty(
        name="Beside", description="Show the result beside the rig, and not over it"
    )
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)
    pulse.closers.append(_quit)


def detach() -> None:
    stop_following()
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    pulse.closers.remove(_quit)
    del bpy.types.WindowManager.thew_beside
