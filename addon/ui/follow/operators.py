"""Following, solving, and baking the result."""

import time
from pathlib import Path

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ....solver.errors import ThewError, matching
from ....solver.files.atomic import require_same_kind
from ....solver.take import load_take, save_take
from ....training.following.groups import usual_groups
from ...engine.library import free_path
from ...follow.borrowing import key_sketch
from ...follow.finishing import finished
from ...follow.keys import activate
from ...rig.actions import usable_actions
from ...rig.clips import borrowed_sketch
from ...settings.physics import Physics, physics_of
from ..bake_settings import option_properties, panel_options
from ..preferences import work_folder
from ..preview.operators import OnRig
from ..preview.session import leave_preview
from ..preview.timeline import set_playing
from ..reporting import reports_errors
from ..sidebar import needed_armature
from ..takes import listing
from ..workbench import current_draft
from .session import Following, begin_following, current_following, stop_following

LONGEST_WAIT = 120.0  # s, for a result that is all but there


def needed_settings(armature: bpy.types.Object, scene: bpy.types.Scene) -> Physics:
    """Made on first use, with a part for each kind of limb that the creature has."""
    if not armature.thew_settings:
        raise ThewError("run Auto Setup first")
    if scene.library:
        raise ThewError(f'the scene "{scene.name}" is linked from another file; make it local first')
    groups, settings = usual_groups(current_draft(armature).finished_creature), physics_of(armature, scene)
    if settings is None:
        settings = scene.thew_physics.add()
        settings.rig = armature
    for group in groups:
        if group not in settings.parts:
            settings.parts.add().name = group
    return settings


class WhileFollowing:
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Press Follow My Keys first")  # type: ignore[attr-defined]
        return current_following() is not None

    @property
    def following(self) -> Following:
        following = current_following()
        assert following
        return following


class THEW_OT_follow(OnRig, bpy.types.Operator):
    """Let the muscles perform your keys. The result is a ghost that keeps up with your edits; the rig is not touched"""

    bl_idname = "thew.follow"
    bl_label = "Follow My Keys"
    bl_options = {"UNDO"}

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature = needed_armature(context)
        leave_preview()  # it holds the rig in a pose, with its constraints off
        needed_settings(armature, context.scene)
        begin_following(armature, context.scene)
        return {"FINISHED"}


class THEW_OT_stop_following(WhileFollowing, bpy.types.Operator):
    """Hide the ghost. The settings and their keys stay"""

    bl_idname = "thew.stop_following"
    bl_label = "Stop Following"

    def execute(self, context: bpy.types.Context) -> set[str]:
        stop_following()
        return {"FINISHED"}


class THEW_OT_solve(WhileFollowing, bpy.types.Operator):
    """Search for muscle activity that needs as little Assist as possible, and name the frames that no body could do"""

    bl_idname = "thew.solve"
    bl_label = "Solve"
    __annotations__ = {
        "seed": IntProperty(name="Seed", description="Another seed finds another way", min=0),
        "stop": BoolProperty(name="Stop", description="Keep what is solved so far", options={"SKIP_SAVE"}),
    }

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        if self.stop:
            self.following.client.stop_solving()
        else:
            self.following.read(solve=True, seed=self.seed)
        return {"FINISHED"}


class THEW_OT_bake_follow(WhileFollowing, bpy.types.Operator):
    """Save the result as a take and bake it, with the Bake panel's options. Your own action is kept"""

    bl_idname = "thew.bake_follow"
    bl_label = "Bake"
    bl_options = {"UNDO"}
    __annotations__ = {
        "layer": option_properties()["layer"],
        "filepath": StringProperty(name="Take", subtype="FILE_PATH", options={"SKIP_SAVE"}),
    }

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        following, armature = self.following, self.following.armature
        if following.client.solved is not None:
            raise ThewError("Solve is still running; wait for it, or stop it")
        following.read()
        cast, keys, client = following.cast, following.keys, following.client
        assert armature and cast and keys and client.shot
        path = bpy.path.abspath(self.filepath) or free_path(work_folder() / "takes", cast.creature.name, ".npz")
        require_same_kind(path, load_take, "take")
        _await(following)
        client.record(path)
        _await(following)
        save_take(finished(load_take(path), client.shot, cast, keys), path)
        listing.shelve(Path(path), armature.session_uid, keys.frames[0])
        set_playing(False)
        stop_following()
        if keys.action:  # so that following again starts from these keys, and not from the bake
            needed_settings(armature, context.scene).action = bpy.data.actions[keys.action]
            activate(armature, keys.action)
        context.view_layer.objects.active = armature
        how = "INVOKE_DEFAULT" if self.options.is_invoke else "EXEC_DEFAULT"
        bpy.ops.thew.bake_take(how, filepath=str(path), **panel_options() | {"layer": self.layer})
        return {"FINISHED"}


def _await(following: Following) -> None:
    client, deadline = following.client, time.monotonic() + LONGEST_WAIT
    while (client.pending or client.recording) and time.monotonic() < deadline:
        client.poll()
        time.sleep(0.005)
    if client.problem or client.pending or client.recording or not client.link.open:
        raise ThewError(client.problem or "the engine does not answer; stop following, and start again")


class THEW_OT_borrow_keys(OnRig, bpy.types.Operator):
    """Retarget the action of another armature, such as an imported capture, as a new action of this rig"""

    bl_idname = "thew.borrow_keys"
    bl_label = "Keys from Another Rig"
    bl_options = {"UNDO"}
    __annotations__ = {
        "source": StringProperty(name="Rig", description="The armature that has the motion"),
        "action": StringProperty(name="Action", description="If empty, the one that it plays", options={"SKIP_SAVE"}),
    }

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        others = _other_rigs(context)
        if not others:
            self.report({"ERROR"}, "Import the capture or the other rig into this scene first")
            return {"CANCELLED"}
        self.properties.source = self.properties.source if self.properties.source in others else others[0]
        return context.window_manager.invoke_props_dialog(self)  # type: ignore[no-any-return]

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.prop_search(self, "source", context.scene, "objects")
        self.layout.prop_search(self, "action", bpy.data, "actions")

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature, source = (
            needed_armature(context),
            context.scene.objects[matching("rig", self.source, _other_rigs(context))],
        )
        leave_preview()
        settings, draft = needed_settings(armature, context.scene), current_draft(armature)
        playing = source.animation_data and source.animation_data.action
        name = self.action or (playing.name if playing and playing.name in usable_actions(source) else "")
        sketch = borrowed_sketch(draft.rig, draft.finished_creature, source, name)
        report = key_sketch(armature, draft.finished_creature, sketch)
        settings.action = bpy.data.actions[report.action]
        self.report({"INFO"}, report.lines()[0])
        return {"FINISHED"}


def _other_rigs(context: bpy.types.Context) -> list[str]:
    return [each.name for each in context.scene.objects if each.type == "ARMATURE" and each != needed_armature(context)]


CLASSES = (THEW_OT_follow, THEW_OT_stop_following, THEW_OT_solve, THEW_OT_bake_follow, THEW_OT_borrow_keys)
