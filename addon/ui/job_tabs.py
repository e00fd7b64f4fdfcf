"""The sidebar's layout: four jobs, the panels of each, and the next step."""

from typing import Any

import bpy

from .follow.session import current_following
from .in_steps import status
from .panels.parts import paragraph
from .preferences import draw_engine, engine_python
from .preview import shelf
from .preview.session import shown_stage
from .sidebar import SidebarPanel, active_armature, redraw_viewports
from .train.operators import current_training
from .workbench import shown_findings

JOBS = [
    ("BODY", "Body", "Give the rig mass, joints and muscles, and show them in its skin"),
    ("PHYSICS", "Physics", "Add weight, overlap, hits and falls to your own keys. It needs no training"),
    ("TEACH", "Teach", "Teach it to move by itself, and direct it"),
    ("BAKE", "Bake", "Turn a take into keyframes, a set for a game, or a herd"),
]
# Check is below the lists, which would otherwise jump as findings come and go.
PANELS = {
    "BODY": ("creature", "muscles", "bodies", "skin", "check", "overlay"),
    "PHYSICS": ("physics",),
    "TEACH": ("train", "preview", "beats", "direct", "world"),
    "BAKE": ("bake", "takes"),
}


def place(panel: Any) -> None:
    """Call it before a class is registered. If that is one of a job's panels, it then shows with that job alone."""
    name = panel.__name__.removeprefix("THEW_PT_")
    job = next((job for job, names in PANELS.items() if name in names), None)
    if job and not hasattr(panel, "job"):
        applies = getattr(panel, "poll", lambda _: True)
        panel.job, panel.bl_order = job, 1 + PANELS[job].index(name)
        panel.poll = classmethod(lambda _, context: context.window_manager.thew_job == job and applies(context))


def next_step(context: bpy.types.Context, armature: bpy.types.Object) -> str:
    job, training = context.window_manager.thew_job, current_training()
    if job == "BAKE":
        if status.report and status.rig_uid == armature.session_uid:
            return "It is baked. Play the timeline, or undo and bake it another way."
        return "Next: Bake Take." if context.window_manager.thew_bake.filepath else "First record a take, in Teach."
    if not armature.is_property_set("thew_settings") and not armature.thew_train.places:
        return "Next: Auto Setup, which gives it a body."
    if any(finding.severity == "error" for finding in shown_findings(armature) or ()):
        return "Next: mend the errors under Body, Check."
    if job == "BODY":
        return "Next: check its real Height, and go on to Physics or Teach."
    if not engine_python():
        return "Next: install the engine, once."
    if job == "PHYSICS":
        return "Next: loosen a part or add a hit, then Bake." if current_following() else "Next: Follow My Keys."
    if shown_stage(context):
        return "Next: direct it as it plays, then Bake."
    if training and training.running:
        return "It is learning, and you can go on working."
    return "Next: Play what it knows, or train it more." if shelf.chosen_entry(armature) else "Next: Train."


class THEW_PT_jobs(SidebarPanel, bpy.types.Panel):
    bl_label = "Thew"
    bl_options = {"HIDE_HEADER"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, armature, job = self.layout, active_armature(context), context.window_manager.thew_job
        row = layout.row(align=True)
        row.scale_y = 1.3
        row.prop(context.window_manager, "thew_job", expand=True)
        if armature is None:
            if job != "BODY":
                paragraph(layout, context, "Select an armature, or a mesh that one moves.")
            return
        paragraph(layout, context, next_step(context, armature))
        if job in ("PHYSICS", "TEACH") and not armature.is_property_set("thew_settings"):
            layout.operator("thew.auto_setup", icon="SHADERFX")
        elif job == "PHYSICS" and not engine_python():
            draw_engine(layout, context)
        if job != "TEACH" and shown_stage(context):
            layout.operator("thew.leave_preview", icon="X")


CLASSES = (THEW_PT_jobs,)


def attach() -> None:
    bpy.types.WindowManager.thew_job = bpy.props.EnumProperty(
        name="Job", items=JOBS, update=lambda _, __: redraw_viewports()
    )


def detach() -> None:
    del bpy.types.WindowManager.thew_job
