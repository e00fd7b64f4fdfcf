"""Starting, leaving and recording the preview."""

from functools import partial
from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ....solver.body.validation import validated
from ....solver.errors import ThewError
from ....solver.files.atomic import require_same_kind
from ....solver.take import load_take
from ....training.runs.file_names import POLICY_NAME
from ...engine.library import creature_of, entry_at, free_path
from .. import pulse
from ..bake_settings import panel_options
from ..preferences import needed_python
from ..reporting import reports_errors
from ..sidebar import active_armature, needed_armature
from ..takes import listing
from . import shelf
from .session import begin_preview, current_stage, leave_preview, needed_stage
from .stand_in_rig import add_stand_in_rig

_KINDS = [
    ("POLICY", "Policy", "Play what it has learned on the rig. Leaving the preview puts the rig back as it was"),
    ("RAGDOLL", "Ragdoll", "Let it fall limp in the world that is set, to be shoved about. It needs no training"),
    ("DROP", "Drop Test", "Drop it limp, to see that it lands on its colliders and comes to rest"),
    ("HOLD", "Hold Test", "See whether its muscles can hold the stance on reflexes alone"),
]


class OnRig:
    """Mix-in for an operator that needs an armature which can be posed."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select an armature, in Object or Pose mode")  # type: ignore[attr-defined]
        return active_armature(context) is not None and context.mode in ("OBJECT", "POSE")


class OnStage:
    """Mix-in for an operator that needs a running preview."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Start a preview first")  # type: ignore[attr-defined]
        return current_stage() is not None


class THEW_OT_preview(OnRig, bpy.types.Operator):
    bl_idname = "thew.preview"
    bl_label = "Preview"
    __annotations__ = {
        "kind": EnumProperty(name="Of", items=_KINDS, options={"SKIP_SAVE"}),
        "filepath": StringProperty(name="Policy", description="If empty, the chosen one", options={"SKIP_SAVE"}),
    }

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        return properties.filepath or next(text for kind, _, text in _KINDS if kind == properties.kind)

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature, policy = needed_armature(context), None
        if self.kind == "POLICY" and self.filepath:
            policy = Path(bpy.path.abspath(self.filepath))
            policy = policy / POLICY_NAME if policy.is_dir() else policy
        elif self.kind == "POLICY":
            policy = shelf.needed_entry(armature).path
        begin_preview(armature, context.scene, policy, self.kind.lower() if self.kind in ("DROP", "HOLD") else "")
        if policy:
            armature.thew_train.chosen = str(policy)
        return {"FINISHED"}


class THEW_OT_leave_preview(OnStage, bpy.types.Operator):
    """End the preview, and put the rig back as it was"""

    bl_idname = "thew.leave_preview"
    bl_label = "Leave Preview"

    def execute(self, context: bpy.types.Context) -> set[str]:
        leave_preview()
        return {"FINISHED"}


class THEW_OT_reset_preview(OnStage, bpy.types.Operator):
    """Go back to the start, forgetting kept frames and whatever was done. Get Up starts from another fall"""

    bl_idname = "thew.reset_preview"
    bl_label = "Reset"

    def execute(self, context: bpy.types.Context) -> set[str]:
        needed_stage().reset()
        return {"FINISHED"}


class THEW_OT_another_take(OnStage, bpy.types.Operator):
    """Simulate again with the next seed. Frames that are kept stay as they are"""

    bl_idname = "thew.another_take"
    bl_label = "Another Take"

    def execute(self, context: bpy.types.Context) -> set[str]:
        needed_stage().another_take()
        return {"FINISHED"}


class THEW_OT_show_generation(OnStage, bpy.types.Operator):
    """Show the newest generation as ghosts with their scores, from the best to the worst, round its champion"""

    bl_idname = "thew.show_generation"
    bl_label = "Show the Generation"

    def execute(self, context: bpy.types.Context) -> set[str]:
        needed_stage().show_generation(not needed_stage().client.generation)
        return {"FINISHED"}


class THEW_OT_keep_frames(OnStage, bpy.types.Operator):
    """Keep the frames up to this one, whatever is changed. Only the rest is simulated anew. Reset frees them"""

    bl_idname = "thew.keep_frames"
    bl_label = "Keep Up to Here"

    def execute(self, context: bpy.types.Context) -> set[str]:
        stage = needed_stage()
        stage.kept = stage.frame
        return {"FINISHED"}


class THEW_OT_record_take(OnStage, bpy.types.Operator):
    bl_idname = "thew.record_take"
    bl_label = "Record"
    __annotations__ = {
        "filepath": StringProperty(name="Take", subtype="FILE_PATH", options={"SKIP_SAVE"}),
        "bake": BoolProperty(name="Bake", description="Bake it as soon as it is recorded", options={"SKIP_SAVE"}),
    }

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        if properties.bake:
            return "Record the whole shot as a take, and bake it with the Bake panel's options"
        return "Save the whole shot as a take, to compare with others and bake later"

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        stage = needed_stage()
        if not stage.client.link.open:
            raise ThewError("the engine has stopped; restart it first")
        stage.redirect()
        usual = free_path(listing.folder(), stage.creature.name, ".npz")
        path = Path(bpy.path.abspath(self.filepath)).absolute() if self.filepath else usual
        require_same_kind(path, load_take, "take")
        stage.client.record(path)
        pulse.start(partial(_hand_to_bake, self.bake))
        return {"FINISHED"}


def _hand_to_bake(and_bake: bool) -> bool:
    stage = current_stage()
    if stage and not stage.client.recording and not stage.client.problem and stage.client.takes:
        listing.shelve(stage.client.takes[-1], stage.uid, stage.first, stage.client.policy)
        if and_bake and stage.armature:
            _bake(stage.armature, stage.client.takes[-1])
    return bool(stage and stage.client.recording)


def _bake(armature: bpy.types.Object, take: Path) -> None:
    # A timer has no window of its own, and the bake needs one to show its progress in.
    with bpy.context.temp_override(window=next(iter(bpy.context.window_manager.windows), None)):
        bpy.context.view_layer.objects.active = armature
        how = "EXEC_DEFAULT" if bpy.app.background else "INVOKE_DEFAULT"
        bpy.ops.thew.bake_take(how, not bpy.app.background, filepath=str(take), **panel_options())


class THEW_OT_restart_preview(OnStage, bpy.types.Operator):
    """Start the engine again, with the shot as it is"""

    bl_idname = "thew.restart_preview"
    bl_label = "Restart Engine"

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        client = needed_stage().client
        client.link.close()
        client.start_engine(needed_python())
        return {"FINISHED"}


class THEW_OT_add_run(bpy.types.Operator):
    bl_idname = "thew.add_run"
    bl_label = "Add Run"
    bl_options = {"UNDO"}
    __annotations__ = {
        "filepath": StringProperty(name="Policy", subtype="FILE_PATH", options={"SKIP_SAVE"}),
        "filter_glob": StringProperty(default="*.safetensors", options={"HIDDEN"}),
        "new_rig": BoolProperty(name="New Rig", options={"HIDDEN", "SKIP_SAVE"}),
    }

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        if properties.new_rig:
            return "Add a trained creature from its policy file alone, on a plain rig made of its colliders"
        return "List a policy file or a run of this rig from elsewhere, such as one that someone sent you"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        path = Path(bpy.path.abspath(self.filepath)).absolute()
        entry = entry_at(path / POLICY_NAME if path.is_dir() else path)
        armature = add_stand_in_rig(validated(creature_of(entry.path))) if self.new_rig else needed_armature(context)
        if not entry.suits(armature.data.bones.keys()):
            advice = "Add > Thew > From a Policy File plays it on a rig of its own"
            raise ThewError(f'{entry.path} was trained on another rig than "{armature.name}". {advice}')
        settings = armature.thew_train
        settings.places = "\n".join(dict.fromkeys([*shelf.added_places(armature), str(entry.run or entry.path)]))
        settings.chosen = str(entry.path)
        return {"FINISHED"}


CLASSES = (
    THEW_OT_preview,
    THEW_OT_leave_preview,
    THEW_OT_reset_preview,
    THEW_OT_another_take,
    THEW_OT_show_generation,
    THEW_OT_keep_frames,
    THEW_OT_record_take,
    THEW_OT_restart_preview,
    THEW_OT_add_run,
)
