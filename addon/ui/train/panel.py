"""The Train panel."""

import bpy

from ....training.tasks.catalogue import TASKS
from ...engine.lesson import FALLS, Lesson, samples_a_second
from ..panels.parts import paragraph
from ..preferences import draw_engine, readiness, training_threads
from ..preview.panel import draw_note
from ..preview.session import current_stage
from ..reporting import sentence
from ..sidebar import SidebarPanel, active_armature
from ..workbench import shown_draft
from .operators import STYLES, current_lesson, objective, pupil, speed_record


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds > 90 else f"{max(round(seconds, -1), 10):.0f} s"


def _trained_armature(context: bpy.types.Context) -> bpy.types.Object | None:
    lesson = current_lesson()
    return (pupil() if lesson and lesson.running else None) or active_armature(context)


class THEW_PT_train(SidebarPanel, bpy.types.Panel):
    bl_label = "Train"
    bl_order = 41

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        armature, lesson = active_armature(context), current_lesson()
        return bool((armature and armature.is_property_set("thew_settings")) or (lesson and lesson.running))

    def draw(self, context: bpy.types.Context) -> None:
        layout, armature, lesson = self.layout, _trained_armature(context), current_lesson()
        if not readiness().trains and not (lesson and lesson.running):
            draw_engine(layout, context)
            return
        column = layout.column()
        column.use_property_split, column.use_property_decorate = True, False
        if armature:
            column.prop(armature.thew_train, "skill")
        if lesson and lesson.running:
            self._draw_running(context, lesson, armature)
            return
        assert armature
        row = column.row(align=True, heading="Minutes")
        row.prop(armature.thew_train, "use_minutes", text="")
        minutes = row.row()
        minutes.active = armature.thew_train.use_minutes
        minutes.prop(armature.thew_train, "minutes", text="")
        self._draw_estimate(context, armature)
        row = layout.row(align=True)
        row.scale_y = 1.4
        row.operator("thew.train", icon="PLAY")
        if lesson and armature == pupil():
            if (lesson.folder / "creature.json").exists():
                row.operator("thew.train", text="Resume", icon="FF").resume = str(lesson.folder)
            if lesson.problem:
                advice = " Resume goes on from the last checkpoint." * bool(lesson.progress)
                draw_note(layout, context, f"{sentence(lesson.problem).rstrip('.')}.{advice}", alert=True)
            for note in filter(None, [lesson.outcome, *lesson.warnings()]):
                draw_note(layout, context, note)

    def _draw_estimate(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        draft, settings = shown_draft(armature), armature.thew_train
        if draft and draft.creature:
            rate, timed = samples_a_second(speed_record(), draft.creature, training_threads())
            seconds = TASKS[settings.skill.lower()].samples / rate
            text = f"About {_duration(seconds)} on this computer" + (". " if timed else ", at a guess. ")
            short = settings.use_minutes and settings.minutes * 60 < seconds / 2
            paragraph(self.layout, context, text + "It will not have learned it in the time set." * short)

    def _draw_running(self, context: bpy.types.Context, lesson: Lesson, armature: bpy.types.Object | None) -> None:
        layout, progress, stage = self.layout, lesson.progress, current_stage()
        if armature and progress and objective(armature) != progress["objective"]:
            layout.operator("thew.swap_objective", icon="ARROW_LEFTRIGHT")
        if lesson.stopping or not progress:
            text = "Saving..." if lesson.stopping else "Starting..."
        else:
            text = f"{_duration(progress['seconds_left'])} left" if progress["seconds_left"] else "Nearly there"
        row = layout.row(align=True)
        row.scale_y = 1.4
        row.progress(factor=progress.get("share", 0), text=text)
        row.operator("thew.stop_training", icon="SNAP_FACE")
        if not progress:
            return
        if not (stage and stage.follows):
            layout.operator("thew.watch_training", icon="HIDE_OFF")
        figures, column = progress["row"], layout.column(align=True)
        column.label(text=f"{figures['samples'] / 1e6:.1f}M samples, score {figures['score']:.2f}")
        column.label(text=f"{figures['fall_rate']:.0%} of tries end in a fall")
        for name, share in lesson.falls()[:3]:
            column.label(text=f"    {share:.0%}: it {FALLS[name][0]}")
        for warning in lesson.warnings():
            draw_note(layout, context, warning)


class THEW_PT_train_style(SidebarPanel, bpy.types.Panel):
    bl_label = "Style"
    bl_parent_id = "THEW_PT_train"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return readiness().trains and _trained_armature(context) is not None

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for name in (*STYLES, "seed"):
            self.layout.prop(_trained_armature(context).thew_train, name)  # type: ignore[union-attr]


CLASSES = (THEW_PT_train, THEW_PT_train_style)
