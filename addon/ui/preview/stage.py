"""The preview. It works like a physics cache: the engine fills in frames, and the timeline shows them.

A change made while it plays takes effect from that frame. One made while it is paused re-simulates the shot, all but
the frames that are kept.
"""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ....solver.body.creature import Creature
from ....solver.errors import ThewError
from ....solver.mechanics.posing import Array
from ....training.performing.shot import Shot
from ....training.runs.edited import as_edited
from ...anatomy.geometry import transformed
from ...anatomy.placement import as_matrix
from ...bake.fitting import fitted
from ...engine.edits import edits_since
from ...engine.library import creature_of
from ...engine.preview import PreviewClient
from ...settings.directions import list_groups
from ...settings.marks import NOTE
from ...settings.storage import why_read_only
from .. import pulse
from ..direct.ground import WatchedGround
from ..direct.shots import Improvised, keys_for_beats, read_shot
from ..direct.solids import WatchedSolids
from ..drafts import Draft
from ..overlay.drawing import show_activations
from ..overlay.frames import PoseFollower, pose_matrices
from ..preferences import needed_python
from ..reporting import sentence
from ..sidebar import armature_with
from ..workbench import current_draft
from .flesh import Flesh
from .holding import hold_frame, put_back, take_hold
from .placement import Placement
from .puppet import Look, Puppet
from .timeline import centre_views, is_playing, set_playing

READING_INTERVAL = 0.1  # s between two readings of the directions
SECONDS_AHEAD = 1.5  # that are simulated while it plays; more would mostly be thrown away
GLOW = 1.5  # a walk uses a small part of each muscle, which would hardly show on a plain scale


def _jump_differs(one: Shot, other: Shot) -> bool:
    """A jump is ordered at the start of the shot."""
    return any(one.cues[0][name] != other.cues[0][name] for name in ("jump_height", "jump_distance"))


def _edited(trained: Creature, draft: Draft) -> Creature | None:
    """The rig's creature, if it has been edited and a policy for `trained` can play on it."""
    with suppress(ThewError):
        if draft.creature and edits_since(trained, draft.creature):
            return as_edited(trained, draft.finished_creature)
    return None


class Stage:
    def __init__(
        self, armature: bpy.types.Object, scene: bpy.types.Scene, policy: Path | None, trial: str, as_trained: bool
    ) -> None:
        if reason := why_read_only(armature):
            raise ThewError(reason)
        python, draft = needed_python(), current_draft(armature) if armature.thew_settings else None
        edited = _edited(creature_of(policy), draft) if policy and draft and not as_trained else None
        if policy:
            creature = edited or creature_of(policy)
        elif draft:
            creature = draft.finished_creature
        else:
            raise ThewError("run Auto Setup first")
        self._puppet = Puppet(armature, creature, draft.body_of if draft else lambda bone: "")
        self._flesh = Flesh(creature)
        self._name, self.uid, self.scene_uid = armature.name, armature.session_uid, scene.session_uid
        self.creature, self._frame_before, self._start = creature, scene.frame_float, None
        if armature.thew_direct.start == "POSE" and not trial:
            if scene.frame_current >= scene.frame_end:
                raise ThewError("the scene ends at this frame; go to an earlier one, or make the scene longer")
            bpy.context.view_layer.update()
            self._start = PoseFollower(fitted(creature, armature), armature).frames(pose_matrices(armature))
        self.first = scene.frame_start if self._start is None else scene.frame_current
        self._own_keys = None if trial else keys_for_beats(armature, scene, creature, self.first)
        self.kept = 0  # frames that no change may touch
        self.follows = False  # a training's newest policy
        self.improvised, self.notes = Improvised(), list[str]()
        self.ground, self.solids, self._is_trial = WatchedGround(), WatchedSolids(), bool(trial)
        self._shown: dict[str, Array] | None = None
        self._offered: Path | None = None  # a policy to go on with
        self._read_at, self._last_frame, self._swapped = 0.0, 0, False
        list_groups(armature, creature)
        self.placement = Placement(self.first, np.array(armature.matrix_world))
        self._asked = self._read(armature, scene)[0]
        self.client = PreviewClient(python, creature, self._asked, policy, trial, edited is not None)

    @property
    def world_from_creature(self) -> Array:
        assert self.creature.binding
        return np.asarray(self.placement.matrix @ as_matrix(self.creature.binding.armature_from_creature))

    @property
    def armature(self) -> bpy.types.Object | None:
        named = bpy.data.objects.get(self._name)
        return named if named and named.session_uid == self.uid else armature_with(self.uid)

    @property
    def scene(self) -> bpy.types.Scene | None:
        return next((each for each in bpy.data.scenes if each.session_uid == self.scene_uid), None)

    @property
    def frame(self) -> int:
        """Of the shot."""
        now = self.scene.frame_current if self.scene else 0
        return max(min(now - self.first, len(self.client.shot.cues) - 1), 0)

    @property
    def settled(self) -> bool:
        """Whether every frame is simulated as it is directed now."""
        return not (self.ground.busy or self._offered) and self.client.ready >= len(self.client.shot.cues)

    @property
    def pending(self) -> bool:
        """Whether frames are still to come. While it plays, only those just ahead are asked for."""
        return not (self.settled or self.client.problem or (is_playing() and self.client.ready > self.frame))

    def hold(self) -> None:
        """Its rig and its scene are held, and no others are."""
        armature, scene = self.armature, self.scene
        if not (armature and scene):
            put_back()
            return
        put_back(armature, armature.data, scene)
        take_hold(armature)
        hold_frame(scene, self._frame_before)
        self.show_again()

    def evaluated(self, depsgraph: bpy.types.Depsgraph) -> bool:
        """Call it whenever its scene has been. Returns whether the armature object has moved."""
        shown = self.armature and self.armature.evaluated_get(depsgraph)
        return bool(shown and self.placement.follow(depsgraph.scene_eval.frame_current, np.array(shown.matrix_world)))

    def beat(self) -> bool:
        """Returns False when the rig can no longer be previewed."""
        armature, client = self.armature, self.client
        if not (armature and self.scene and armature.name in self.scene.objects and armature.mode != "EDIT"):
            return False
        if armature.pose.bones.keys() != self._puppet.bone_names:
            return False
        mesh = None if client.trial else armature.thew_direct.ground
        resampled = self.ground.keep_up(mesh, self.world_from_creature, self.creature)
        if resampled or time.monotonic() - self._read_at > READING_INTERVAL:
            self.redirect()
        if self._offered and client.ready > self.frame:
            self._swap(self._offered)
        if self.frame < self._last_frame and is_playing() and self._swapped and client.policy:
            self._swapped = False  # round again, with the newest policy from the start
            client.swap(client.policy, self.kept)
        self._last_frame, rate = self.frame, client.shot.rate
        client.want(self.frame // 8 * 8 + int(SECONDS_AHEAD * rate) if is_playing() else len(client.shot.cues))
        was_empty = not client.frames
        if client.poll() and not is_playing():
            pulse.redraw_sidebars()
        if client.frames and was_empty:
            set_playing(True)
        if client.frame(self.frame) is not self._shown:
            self.show()
        return True

    def redirect(self, frame: int | None = None) -> None:
        """Pass on any change of direction, from this frame if one is given."""
        armature, scene, self._read_at = self.armature, self.scene, time.monotonic()
        assert armature and scene
        try:
            shot, self.notes = self._read(armature, scene)
        except ThewError as error:
            self.notes = [f"{sentence(str(error))}."]
            return
        if frame is not None or shot.first_difference(self._asked) is not None:
            if frame is None:
                frame = self.frame if is_playing() and self.client.frames else 0
                # A mesh that suddenly became the ground would bury it.
                frame *= shot.cues["ground"][-1] == self._asked.cues["ground"][-1] or bool(self._asked.grounds)
                frame *= not _jump_differs(shot, self._asked) and (shot.solids, shot.fluid) == (
                    self._asked.solids,
                    self._asked.fluid,
                )
            self._asked = shot
            self.client.direct(self.client.shot.continued_by(shot, max(frame, self.kept)))

    def _read(self, armature: bpy.types.Object, scene: bpy.types.Scene) -> tuple[Shot, list[str]]:
        if not np.linalg.det(self.world_from_creature):
            raise ThewError(f'"{armature.name}" is scaled to nothing')
        from_world, ground = np.linalg.inv(self.world_from_creature), self.ground.sampled
        shot, notes = read_shot(
            armature, scene, self.creature, from_world, self.first, self._start, ground, self.improvised, self._own_keys
        )
        if not self._is_trial:
            frames = range(self.first, self.first + len(shot.cues))
            shot = replace(shot, solids=self.solids.keep_up(scene, armature, from_world, frames, shot.rate).solids)
        return shot, notes

    def perform(self, shot: Shot, first: int) -> None:
        """Play a recorded take's directions from this frame of the scene, until the rig's own are changed."""
        armature, scene = self.armature, self.scene
        assert armature and scene
        self.first, self._start = first, shot.start
        self.placement = Placement(first, np.array(armature.matrix_world))
        scene.frame_set(first)
        # A ground that came in later would count as a change of direction.
        while (
            self.ground.keep_up(armature.thew_direct.ground, self.world_from_creature, self.creature)
            or self.ground.busy
        ):
            pass
        self._asked = self._read(armature, scene)[0]
        self.client.direct(shot)

    def offer(self, policy: Path) -> None:
        """It is taken once the engine has caught up; a slow computer would else do nothing but change policies."""
        self._offered = policy

    def _swap(self, policy: Path) -> None:
        self._offered = None
        frame = max(self.frame * is_playing(), self.kept)
        self._swapped = frame > self.kept
        if self._swapped and self.client.generation:
            self.client.policy = policy  # each time round shows one generation
        else:
            self.client.swap(policy, frame)

    def show_generation(self, shown: bool) -> None:
        if self.client.policy:
            self.client.generation = shown
            self.client.swap(self.client.policy, self.kept)

    def another_take(self) -> None:
        if armature := self.armature:
            armature.thew_direct.seed += 1
            self.redirect(0)

    def reset(self) -> None:
        """Forget shoves, steering and kept frames, and go to the start. One that gets up starts from another fall."""
        self.improvised, self.kept = Improvised(), 0
        if self.client.about and self.client.about["starts_lying"]:
            self.another_take()
        self.redirect(0)
        if self.scene:
            self.scene.frame_current = self.first

    def show(self) -> None:
        self._shown, armature = self.client.frame(self.frame), self.armature
        if self._shown and armature and NOTE in armature and armature.pose.bones.keys() == self._puppet.bone_names:
            shot, spans = self.client.shot, self.client.beats.get("frames", [])
            look = Look(shot.script, spans, shot.rate, self.first + self.frame) if shot.script else None
            self._puppet.pose(armature, self._shown["root"], self._shown["turns"], self.placement.correction, look)
            self._flesh.show(armature, self.client.frames, self.frame, self.client.shot.rate)
            glow = np.sqrt(self._shown["activations"].clip(0) * GLOW)
            names = (muscle.name for muscle in self.creature.muscles)
            show_activations(armature, dict(zip(names, glow.tolist(), strict=True)))
            if bpy.context.window_manager.thew_follow:
                place = transformed(self.world_from_creature, self._shown["root"])
                centre_views(place, level="slope" not in self._shown)

    def read_again(self) -> None:
        self._read_at = -READING_INTERVAL

    def show_again(self) -> None:
        self._shown = None

    def close(self) -> None:
        self.client.link.close()
        put_back()
        if armature := self.armature:
            show_activations(armature, None)
