"""Making a creature of an armature, and moving it to and from a file."""

from pathlib import Path

import bpy
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ....solver.body.creature_file import load_creature, save_creature
from ....solver.errors import ThewError
from ....solver.files.atomic import require_same_kind
from ...anatomy.importing import plan_from_creature
from ...anatomy.plan import Plan
from ...samples.catalogue import DESIGNS, sample_plan
from ...samples.scene import add_sample
from ...settings.storage import store_plan, stored_plan
from .. import scans
from ..body_edits import set_use
from ..drafts import Draft
from ..guessing import set_up, set_up_now
from ..jobs import Job, progress_cursor
from ..reporting import reports_errors, sentence
from ..selection import selected_bones
from ..sidebar import active_armature, needed_armature, redraw_viewports
from ..tools.clicking import NAVIGATION
from ..train.forecast import creature_to_train
from ..units import counted
from ..workbench import POLL, bench_of, check_now, current_draft, fresh_draft, fresh_scan, keep_scan
from .editing import can_edit


class Starting:
    """Mix-in for an operator that needs no plan to begin with."""

    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return can_edit(cls, context, needs_plan=False)


def _report(operator: bpy.types.Operator, done: str, armature: bpy.types.Object, draft: Draft) -> None:
    findings = check_now(armature, draft)
    if creature := draft.creature:
        bodies, muscles = len(creature.bodies), len(creature.muscles)
        done += f" {counted(bodies, 'body', 'bodies')} and {counted(muscles, 'muscle', 'muscles')}"
    if findings:
        operator.report(
            {"WARNING"},
            f"{done}, with {counted(len(findings), 'finding', 'findings')}: {sentence(findings[0].message)}",
        )
    else:
        operator.report({"INFO"}, done)
    redraw_viewports()


class THEW_OT_auto_setup(Starting, bpy.types.Operator):
    """Work out bodies, mass, joints and muscles from the rig and its skin. Your edits are kept"""

    bl_idname = "thew.auto_setup"
    bl_label = "Auto Setup"

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature = needed_armature(context)
        return self._finish(armature, set_up_now(armature, stored_plan(armature)))

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.armature = needed_armature(context)
        try:
            keep, earlier = stored_plan(self.armature), bench_of(self.armature).scan
            with progress_cursor():
                reading = scans.read(self.armature, actions=True)
        except ThewError as error:
            self.report({"ERROR"}, sentence(str(error)))
            return {"CANCELLED"}
        self.job = Job("Measuring", lambda progress: set_up(reading, keep, earlier, progress))
        self.timer = context.window_manager.event_timer_add(POLL, window=context.window)
        context.window_manager.modal_handler_add(self)
        context.workspace.status_text_set("Auto Setup     Esc: Cancel")
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type == "ESC":
            self.cancel(context)
            return {"CANCELLED"}
        if self.job.finished:
            self.cancel(context)
            return self._collect(context)
        if event.type == "TIMER":
            redraw_viewports()
        return {"PASS_THROUGH"} if event.type.startswith(NAVIGATION) else {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        self.job.cancel()
        context.window_manager.event_timer_remove(self.timer)
        context.workspace.status_text_set(None)
        redraw_viewports()

    @reports_errors
    def _collect(self, context: bpy.types.Context) -> set[str]:
        draft = self.job.result()
        keep_scan(self.armature, draft.scan)
        return self._finish(self.armature, draft.plan)

    def _finish(self, armature: bpy.types.Object, plan: Plan) -> set[str]:
        store_plan(armature, plan)
        _report(self, "Set up", armature, current_draft(armature))
        return {"FINISHED"}


class THEW_OT_start_by_hand(Starting, bpy.types.Operator):
    """Start with no guesses and no muscles. The bones that are selected in Pose mode become bodies"""

    bl_idname = "thew.start_by_hand"
    bl_label = "Start by Hand"

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature = needed_armature(context)
        if armature.thew_settings:
            raise ThewError(f'"{armature.name}" is a creature already; remove its settings to start again')
        scan = fresh_scan(armature, None)
        rig = scan.reading.rig
        names = selected_bones(armature) if armature.mode == "POSE" else []
        names = names or [rig.bone_names[scan.measure.vertex_counts.argmax()]]
        blank = Draft(Plan(skin_signature=scan.measure.signature), scan)
        store_plan(armature, set_use(blank, names, context.scene.thew.live_mirror, is_body=True))
        redraw_viewports()
        return {"FINISHED"}


class THEW_OT_remove_settings(Starting, bpy.types.Operator):
    """Remove every muscle and setting that Thew keeps on this armature"""

    bl_idname = "thew.remove_settings"
    bl_label = "Remove Thew Settings"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_confirm(self, event)

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        store_plan(needed_armature(context), None)
        redraw_viewports()
        return {"FINISHED"}


class THEW_OT_export_creature(bpy.types.Operator, ExportHelper):
    """Save the creature for the trainer, with any action that it is set to imitate. A bare rig is set up for it"""

    bl_idname = "thew.export_creature"
    bl_label = "Export Creature"
    filename_ext = ".json"

    filter_glob: bpy.props.StringProperty(default="*.json", options={"HIDDEN"})  # type: ignore[valid-type]

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select an armature, or a mesh that one moves")
        return active_armature(context) is not None

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature = needed_armature(context)
        path = _chosen_path(self.filepath)
        require_same_kind(path, load_creature, "creature")
        if armature.thew_settings:
            draft = fresh_draft(armature)
        else:
            draft = Draft(set_up_now(armature, None), current_draft(armature).scan)
        save_creature(creature_to_train(armature, draft), path)
        _report(self, "Exported", armature, draft)
        return {"FINISHED"}


class THEW_OT_import_creature(Starting, bpy.types.Operator, ImportHelper):
    """Bring a creature file back onto the rig that it was made from, in place of the present settings"""

    bl_idname = "thew.import_creature"
    bl_label = "Import Creature"

    filter_glob: bpy.props.StringProperty(default="*.json", options={"HIDDEN"})  # type: ignore[valid-type]

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature = needed_armature(context)
        creature = load_creature(_chosen_path(self.filepath))
        reading = scans.read(armature)
        with progress_cursor() as progress:
            plan = plan_from_creature(reading.rig, creature)
            keep_scan(armature, scans.measured(reading, plan.meshes, None, progress))
        store_plan(armature, plan)
        _report(self, "Imported", armature, current_draft(armature))
        return {"FINISHED"}


def _chosen_path(filepath: str) -> Path:
    if not filepath:
        raise ThewError("no file was named")
    return Path(bpy.path.abspath(filepath))


class THEW_OT_add_sample(bpy.types.Operator):
    """Add a sample creature, with its muscles, at the 3D cursor"""

    bl_idname = "thew.add_sample"
    bl_label = "Add Sample Creature"
    bl_options = {"UNDO"}

    sample: bpy.props.EnumProperty(  # type: ignore[valid-type]
        name="Sample", items=[(name, name.title(), "") for name in DESIGNS]
    )

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature = add_sample(self.sample)
        armature.location = context.scene.cursor.location
        store_plan(armature, sample_plan(self.sample))
        return {"FINISHED"}


CLASSES = (
    THEW_OT_auto_setup,
    THEW_OT_start_by_hand,
    THEW_OT_remove_settings,
    THEW_OT_export_creature,
    THEW_OT_import_creature,
    THEW_OT_add_sample,
)
