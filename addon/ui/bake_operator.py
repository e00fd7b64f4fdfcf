"""Bake Take."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import bpy
from bpy.props import StringProperty

from ...solver.errors import ThewError
from ...solver.take import load_take
from ..bake.baking import bake_steps
from ..bake.options import BakeReport
from ..engine.takes import card_of
from .bake_settings import bake_options, option_properties
from .in_steps import InSteps, status
from .preview.session import leave_preview
from .reporting import reports_errors
from .sidebar import needed_armature


class THEW_OT_bake_take(InSteps, bpy.types.Operator):
    """Turn a take into keyframes, in a new action on this armature. They play without Thew"""

    bl_idname = "thew.bake_take"
    bl_label = "Bake Take"
    bl_options = {"UNDO"}
    __annotations__ = {
        "filepath": StringProperty(name="Take", subtype="FILE_PATH", options={"SKIP_SAVE"}),
        "filter_glob": StringProperty(default="*.npz", options={"HIDDEN"}),
        **option_properties(),
    }

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: bpy.types.Context) -> None:
        """The options are in the Bake panel, and not again in the file browser."""

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        if not self.filepath:
            raise ThewError("choose a take to bake")
        armature = needed_armature(context)
        take = load_take(bpy.path.abspath(self.filepath))
        leave_preview()  # it holds the rig in a pose, with its constraints off
        status.report, status.rig_uid = None, armature.session_uid
        options, path = bake_options(self, armature), Path(bpy.path.abspath(self.filepath))
        with suppress(ThewError):
            if not options.name and (name := card_of(path).name) != path.stem:
                options = replace(options, name=name)
        if self.options.is_invoke:
            context.window_manager.thew_bake.filepath = self.filepath
            context.window_manager.thew_job = "BAKE"  # where its progress and its report are
        return self.run(context, bake_steps(armature, take, options, context.scene))

    def finished(self, report: BakeReport) -> set[str]:
        status.report = report
        faults = [*report.warnings, *report.fallbacks]
        self.report({"WARNING" if faults else "INFO"}, ". ".join([*report.lines()[:3], *faults]))
        return {"FINISHED"}
