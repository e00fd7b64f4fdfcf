"""The preview. It works like a physics cache: the engine fills in frames, and the timeline shows them.

A change made while it plays takes effect from that frame. One made while it is paused re-simulates the shot, all but
the frames that are kept.
"""

import time
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np

from ....solver.errors import ThewError
from ....solver.posing import Array
from ...anatomy.geometry import transformed
from ...bake.steps import Steps
from ...engine.library import creature_of
from ...engine.reel import Reel
from .. import pulse
from ..direct.scenery import SampledGround, sample_ground
from ..direct.settings import list_groups
from ..direct.shots import Improvised, read_shot, world_from_creature
from ..overlay.drawing import show_activations
from ..overlay.frames import PoseFollower, pose_matrices
from ..preferences import needed_python
from ..reporting import sentence
from ..sidebar import redraw_viewports
from ..storage import why_read_only
from ..workbench import current_draft
from .puppet import NOTE, Puppet, let_go, take_hold

READING_INTERVAL = 0.1  # s between two readings of the directions
SECONDS_AHEAD = 1.5  # that are simulated while it plays; more would mostly be thrown away
GLOW = 1.5  # a walk uses a small part of each muscle, which would hardly show on a plain scale
WORK_SECONDS = 0.008  # on sampling the ground, at one beat


def armature_with(session_uid: int) -> bpy.types.Object | None:
    """No reference to an object survives an undo."""
    return next((each for each in bpy.data.objects if each.session_uid == session_uid), None)


def is_playing() -> bool:
    return any(window.screen.is_animation_playing for window in bpy.context.window_manager.windows)


def set_playing(playing: bool) -> None:
    if playing != is_playing() and not bpy.app.background:
        window = bpy.context.window_manager.windows[0]
        with bpy.context.temp_override(window=window, screen=window.screen):
            bpy.ops.screen.animation_play()


def _centre_views(place: Array) -> None:
    """Level with where they were, so that they do not bob."""
    for area in (area for window in bpy.context.window_manager.windows for area in window.screen.areas):
        if area.type == "VIEW_3D" and (view := area.spaces.active.region_3d).view_perspective != "CAMERA":
            view.view_location.xy = place[:2]


class Stage:
    def __init__(self, armature: bpy.types.Object, scene: bpy.types.Scene, policy: Path | None, trial: str) -> None:
        if reason := why_read_only(armature):
            raise ThewError(reason)
        python, draft = needed_python(), current_draft(armature) if armature.thew_settings else None
        if policy:
            creature = creature_of(policy)
        elif draft:
            creature = draft.finished_creature
        else:
            raise ThewError("run Auto Setup first")
        self._puppet = Puppet(armature, creature, draft.body_of if draft else lambda bone: "")
        self._name, self.uid, self._scene_uid = armature.name, armature.session_uid, scene.session_uid
        self.creature, self._frame_before, self._start = creature, scene.frame_current, None
        if armature.thew_direct.start == "POSE" and not trial:
            if scene.frame_current >= scene.frame_end:
                raise ThewError("the scene ends at this frame; go to an earlier one, or make the scene longer")
            bpy.context.view_layer.update()
            self._start = PoseFollower(creature, armature).frames(pose_matrices(armature))
        self.first = scene.frame_start if self._start is None else scene.frame_current
        self.kept = 0  # frames that no change may touch
        self.follows = False  # a training's newest policy
        self.improvised, self.notes = Improvised(), list[str]()
        self.ground: SampledGround | None = None
        self.ground_problem, self.ground_edited = "", False
        self._sampling: Steps[SampledGround] | None = None
        self._sampled: tuple[int, bytes] | None = None  # which mesh, and from where
        self._shown: dict[str, Array] | None = None
        self._read_at, self._last_frame, self._swapped = 0.0, 0, False
        list_groups(armature, creature)
        self._asked = read_shot(armature, scene, creature, self.first, self._start, None, self.improvised)[0]
        self.reel = Reel(python, creature, self._asked, policy, trial)
        take_hold(armature)
        scene.frame_current = self.first

    @property
    def armature(self) -> bpy.types.Object | None:
        named = bpy.data.objects.get(self._name)
        return named if named and named.session_uid == self.uid else armature_with(self.uid)

    @property
    def scene(self) -> bpy.types.Scene | None:
        return next((each for each in bpy.data.scenes if each.session_uid == self._scene_uid), None)

    @property
    def frame(self) -> int:
        """Of the shot."""
        now = self.scene.frame_current if self.scene else 0
        return max(min(now - self.first, len(self.reel.shot.cues) - 1), 0)

    @property
    def settled(self) -> bool:
        """Whether every frame is simulated as it is directed now."""
        return not self._sampling and self.reel.ready >= len(self.reel.shot.cues)

    def beat(self) -> bool:
        """Returns False when the rig can no longer be previewed."""
        armature, reel = self.armature, self.reel
        if not (armature and self.scene and armature.mode != "EDIT"):
            return False
        if armature.pose.bones.keys() != self._puppet.bone_names:
            return False
        self._sample_ground(armature)
        if time.monotonic() - self._read_at > READING_INTERVAL:
            self.redirect()
        if self.frame < self._last_frame and is_playing() and self._swapped and reel.policy:
            self._swapped = False  # round again, with the newest policy from the start
            reel.swap(reel.policy, self.kept)
        self._last_frame, rate = self.frame, reel.shot.rate
        reel.want(self.frame // 8 * 8 + int(SECONDS_AHEAD * rate) if is_playing() else len(reel.shot.cues))
        was_empty = not reel.frames
        if reel.poll() and not is_playing():
            pulse.redraw_sidebars()
        if reel.frames and was_empty:
            set_playing(True)
        if reel.frame(self.frame) is not self._shown:
            self.show()
        return True

    def redirect(self, frame: int | None = None) -> None:
        """Pass on any change of direction, from this frame if one is given."""
        armature, scene, self._read_at = self.armature, self.scene, time.monotonic()
        assert armature and scene
        try:
            shot, self.notes = read_shot(
                armature, scene, self.creature, self.first, self._start, self.ground, self.improvised
            )
        except ThewError as error:
            self.notes = [f"{sentence(str(error))}."]
            return
        if frame is not None or shot.first_difference(self._asked) is not None:
            if frame is None:
                frame = self.frame if is_playing() and self.reel.frames else 0
                # A mesh that suddenly became the ground would bury it.
                frame *= shot.cues["ground"][-1] == self._asked.cues["ground"][-1] or bool(self._asked.grounds)
            self._asked = shot
            self.reel.direct(self.reel.shot.continued_by(shot, max(frame, self.kept)))

    def swap(self, policy: Path) -> None:
        frame = max(self.frame * is_playing(), self.kept)
        self._swapped = frame > self.kept
        self.reel.swap(policy, frame)

    def reset(self) -> None:
        """Forget shoves, steering and kept frames, and go to the start."""
        self.improvised, self.kept = Improvised(), 0
        self.redirect(0)
        if self.scene:
            self.scene.frame_current = self.first

    def show(self) -> None:
        self._shown, armature = self.reel.frame(self.frame), self.armature
        if self._shown and armature and NOTE in armature and armature.pose.bones.keys() == self._puppet.bone_names:
            self._puppet.pose(armature, self._shown["root"], self._shown["turns"])
            glow = np.sqrt(self._shown["activations"].clip(0) * GLOW)
            names = (muscle.name for muscle in self.creature.muscles)
            show_activations(armature, dict(zip(names, glow.tolist(), strict=True)))
            if bpy.context.window_manager.thew_follow:
                _centre_views(transformed(world_from_creature(armature, self.creature), self._shown["root"]))

    def show_again(self) -> None:
        self._shown = None

    def close(self) -> None:
        self.reel.link.close()
        armature, scene = self.armature, self.scene
        if scene and scene.frame_current != self._frame_before:
            scene.frame_set(self._frame_before)  # first, since its keys would overwrite a pose that has none yet
        if armature:
            let_go(armature)
            show_activations(armature, None)

    def _sample_ground(self, armature: bpy.types.Object) -> None:
        mesh = None if self.reel.trial else armature.thew_direct.ground
        if mesh is None:
            self.ground = self._sampling = self._sampled = None
            self.ground_problem = ""
            return
        try:
            source = mesh.session_uid, np.array([armature.matrix_world, mesh.matrix_world]).tobytes()
            if not self._sampling and (self.ground_edited or source != self._sampled) and mesh.mode != "EDIT":
                self._sampled, self.ground_edited, self.ground_problem = source, False, ""
                from_world = np.linalg.inv(world_from_creature(armature, self.creature))
                self._sampling = sample_ground(mesh, from_world, self.creature.length_scale)
            deadline = time.monotonic() + WORK_SECONDS
            while self._sampling and time.monotonic() < deadline:
                next(self._sampling)
        except StopIteration as stop:
            self.ground, self._sampling = stop.value, None
            self.redirect()
        except ThewError as error:
            self.ground, self._sampling, self.ground_problem = None, None, f"{sentence(str(error))}."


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
    pulse.start(_poll)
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
def _frame_changed(scene: bpy.types.Scene, *_: object) -> None:
    # A render calls this on a thread of its own, where no data may be written.
    if _stage and scene.session_uid == _stage._scene_uid and not bpy.app.is_job_running("RENDER"):
        _stage.show()


@bpy.app.handlers.persistent
def _scene_changed(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if _stage and (armature := _stage.armature):
        for update in depsgraph.updates:
            _stage.ground_edited |= update.is_updated_geometry and update.id.original == armature.thew_direct.ground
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
        _stage.reel.link.close()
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
        _stage.reel.link.close()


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
