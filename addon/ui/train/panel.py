"""The Train panel."""

import bpy

from ....solver.body.creature import Creature
from ....solver.errors import ThewError
from ....solver.files.schema import to_data
from ....training.runs.file_names import CREATURE_NAME
from ....training.runs.knowledge import knowledge_in_words
from ....training.tasks.catalogue import usual_samples
from ...engine.training import FALLS, TrainingClient, samples_a_second
from ...settings.training import CLIP_FIELDS, STYLES, chosen_clips, chosen_learner, chosen_task, offered_settings
from ..drafts import Draft
from ..panels.creature import SEVERITY_ICONS
from ..panels.parts import draw_note, paragraph
from ..preferences import draw_engine, readiness, training_threads
from ..preview.panel import has_creature
from ..preview.session import current_stage
from ..reporting import sentence
from ..sidebar import SidebarPanel, active_armature
from ..workbench import shown_draft
from .forecast import shown_forecast
from .operators import armature_in_training, current_training, speed_record

_PROPERTY_OF = {
    "clip": "clip",
    "clips": "clip",
    "moves": "moves",
    "closeness": "closeness",
    "heights": "jump_height",
    "distances": "jump_distance",
    "wall": "wall",
    "stroke": "stroke",
    "air": "air",
    "gravity": "gravity",
    "gaits": "gait",
    "style_from": "style_from",
}


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds > 90 else f"{max(round(seconds, -1), 10):.0f} s"


def _trained_armature(context: bpy.types.Context) -> bpy.types.Object | None:
    training = current_training()
    return active_armature(context) or (armature_in_training() if training and training.running else None)


def _running_here(context: bpy.types.Context) -> TrainingClient | None:
    training = current_training()
    return training if training and training.running and _trained_armature(context) == armature_in_training() else None


def _set_otherwise(armature: bpy.types.Object, training: TrainingClient) -> bool:
    try:
        same_task = to_data(chosen_task(armature, training.creature)) == training.progress["task"]
    except ThewError:
        return False
    return not same_task or chosen_clips(armature) != training.request["action"]


def _clip_fields(armature: bpy.types.Object) -> list[str]:
    """Those that hold an action, and the first that is free."""
    free = [name for name in CLIP_FIELDS if not getattr(armature.thew_train, name)]
    return [name for name in CLIP_FIELDS if name not in free[1:]]


def _columns(layout: bpy.types.UILayout) -> bpy.types.UILayout:
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    return column


class THEW_PT_train(SidebarPanel, bpy.types.Panel):
    bl_label = "Train"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        armature, training = active_armature(context), current_training()
        return bool((armature and has_creature(armature)) or (training and training.running))

    def draw(self, context: bpy.types.Context) -> None:
        layout, armature, training = self.layout, _trained_armature(context), current_training()
        running, here = bool(training and training.running), _running_here(context)
        if not readiness().trains and not running:
            draw_engine(layout, context)
            return
        if running and not here:
            row, other = layout.row(), armature_in_training()
            row.label(text=f'"{other.name}" is training' if other else "A deleted rig is training", translate=False)
            row.operator("thew.stop_training", text="", icon="SNAP_FACE")
        if armature and not armature.is_property_set("thew_settings") and not here:
            return
        column = _columns(layout)
        if armature:
            for name in ("skill", *filter(None, map(_PROPERTY_OF.get, offered_settings(armature)))):
                for field in _clip_fields(armature) if name == "clip" else [name]:
                    column.prop(armature.thew_train, field)
        if here:
            self._draw_running(context, here, armature)
            return
        assert armature
        if (draft := shown_draft(armature)) and draft.creature:
            try:
                self._draw_forecast(context, armature, draft)
                self._draw_estimate(context, armature, draft.creature)
            except ThewError as error:  # the settings do not go together
                draw_note(layout, context, f"{sentence(str(error))}.", alert=True)
        row = layout.row(align=True)
        row.scale_y, row.enabled = 1.4, not running
        row.operator("thew.train", icon="PLAY")
        if training and armature == armature_in_training():
            if (training.folder / CREATURE_NAME).exists():
                row.operator("thew.train", text="Resume", icon="FF").resume = str(training.folder)
            if training.problem:
                advice = " Resume goes on from the last checkpoint." * bool(training.progress)
                draw_note(layout, context, f"{sentence(training.problem).rstrip('.')}.{advice}", alert=True)
            for note in filter(None, [training.outcome, knowledge_in_words(training.known), *training.warnings()]):
                draw_note(layout, context, note)

    def _draw_forecast(self, context: bpy.types.Context, armature: bpy.types.Object, draft: Draft) -> None:
        layout, creature = self.layout, draft.needed_creature()
        task, leg = chosen_task(armature, creature), creature.length_scale
        if "heights" in offered_settings(armature):
            (low, high), far = (each * leg for each in task.heights), task.distances[1] * leg
            paragraph(
                layout, context, f"It will learn to jump {low:.2f} to {high:.2f} m high, and up to {far:.2f} m far."
            )
        elif "clip" in offered_settings(armature) and not chosen_clips(armature):
            paragraph(layout, context, "Choose one of this rig's actions. A few rough poses will do.")
        if not (forecast := shown_forecast(armature, draft)):
            return
        if forecast.corrections:
            header, body = layout.panel("thew_corrections")
            header.label(text="What Was Corrected")
            for note in forecast.corrections if body else ():
                paragraph(body, context, note, inset=30, icon="DOT")
        for finding in forecast.objections:
            paragraph(layout.box(), context, finding.message, inset=30, icon=SEVERITY_ICONS[finding.severity])
        if forecast.problem:
            draw_note(layout, context, f"{sentence(forecast.problem).rstrip('.')}.", alert=True)
        elif not forecast.finished:
            layout.label(text="Checking what its body can do...", icon="TIME")
        elif not forecast.objections:
            layout.label(text="Its body should be up to it", icon="CHECKMARK")

    def _draw_estimate(self, context: bpy.types.Context, armature: bpy.types.Object, creature: Creature) -> None:
        settings = armature.thew_train
        rate, timed = samples_a_second(speed_record(), creature, training_threads())
        seconds = usual_samples(chosen_task(armature, creature)) / rate
        usual = chosen_learner(armature) == {"learner": "ppo", "network": "mlp"} and settings.control == "REFLEX"
        text = f"{'About' if usual else 'Probably more than'} {_duration(seconds)} on this computer"
        text += ". " if timed or not usual else ", at a guess. "
        short = settings.use_minutes and settings.minutes * 60 < seconds / 2
        paragraph(self.layout, context, text + "It will not have learned it in the time set." * short)

    def _draw_running(
        self, context: bpy.types.Context, training: TrainingClient, armature: bpy.types.Object | None
    ) -> None:
        layout, progress, stage = self.layout, training.progress, current_stage()
        if armature and progress and _set_otherwise(armature, training):
            layout.operator("thew.swap_objective", icon="ARROW_LEFTRIGHT")
        if training.stopping or not progress:
            text = "Saving..." if training.stopping else "Starting..."
        else:
            text = f"{_duration(progress['seconds_left'])} left" if progress["seconds_left"] else "Nearly there"
        row = layout.row(align=True)
        row.scale_y = 1.4
        row.progress(factor=progress.get("share", 0), text=text)
        row.operator("thew.stop_training", icon="SNAP_FACE")
        if training.newest and not (stage and stage.follows):
            layout.operator("thew.watch_training", icon="HIDE_OFF")
        if training.warm_start:
            paragraph(layout, context, training.warm_start)
        if not progress:
            return
        if progress["move"]:
            layout.label(text=f"Now learning: {progress['move']}", translate=False)
        if training.known:
            paragraph(layout, context, knowledge_in_words(training.known))
        figures, column = progress["row"], layout.column(align=True)
        column.label(text=f"{figures['fall_rate']:.0%} of tries end in a fall")
        for name, share in training.falls()[:3]:
            column.label(text=f"    {share:.0%}: it {FALLS[name][0]}")
        for warning in training.warnings():
            draw_note(layout, context, warning)


class _TrainSubpanel(SidebarPanel):
    bl_parent_id = "THEW_PT_train"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        armature = _trained_armature(context)
        return bool(readiness().trains and armature and armature.is_property_set("thew_settings"))


class THEW_PT_train_style(_TrainSubpanel, bpy.types.Panel):
    bl_label = "Style"

    def draw(self, context: bpy.types.Context) -> None:
        settings, column = _trained_armature(context).thew_train, _columns(self.layout)  # type: ignore[union-attr]
        for name in (*STYLES, "seed"):
            if name not in ("stride", "crouch", "liveliness") or name in offered_settings(settings.id_data):
                column.prop(settings, name)


class THEW_PT_train_learner(_TrainSubpanel, bpy.types.Panel):
    bl_label = "Advanced"

    def draw(self, context: bpy.types.Context) -> None:
        settings, training = _trained_armature(context).thew_train, _running_here(context)  # type: ignore[union-attr]
        running = training.progress.get("learner", training.request["learner"]) if training else ""
        if figures := training and training.progress.get("row"):
            self.layout.label(text=f"{figures['samples'] / 1e6:.1f}M samples, score {figures['score']:.2f}")
            if "generation" in figures:
                self.layout.label(
                    text=f"Generation {figures['generation']:.0f}, of {figures['population']:.0f} creatures"
                )
        fixed = _columns(self.layout)
        fixed.enabled = not running
        row = fixed.row(align=True, heading="Minutes")
        row.prop(settings, "use_minutes", text="")
        minutes = row.row()
        minutes.active = settings.use_minutes
        minutes.prop(settings, "minutes", text="")
        fixed.prop(settings, "from_scratch")
        for name in ("learner", *["network"] * (settings.learner == "PPO"), "control"):
            fixed.prop(settings, name)
        if (running or settings.learner.lower()) != "ppo":
            column = _columns(self.layout)
            column.prop(settings, "population")
            column.prop(settings, "mutation")


CLASSES = (THEW_PT_train, THEW_PT_train_style, THEW_PT_train_learner)
