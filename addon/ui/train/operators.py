"""Starting, stopping, resuming and watching a training. One runs at a time."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ....solver.body.creature import Creature
from ....solver.body.creature_file import load_creature
from ....solver.errors import ThewError
from ....solver.files.schema import to_data
from ....training.runs.file_names import CREATURE_NAME, POLICY_NAME
from ...engine.library import free_path
from ...engine.preview import stand_by
from ...engine.training import TrainingClient
from ...settings.training import chosen_clips, chosen_evolution, chosen_learner, chosen_task, offered_settings
from .. import pulse
from ..direct.shots import first_world
from ..preferences import needed_python, training_threads, user_folder, work_folder
from ..preview import shelf
from ..preview.operators import OnRig
from ..preview.session import begin_preview, current_stage
from ..reporting import reports_errors
from ..sidebar import armature_with, needed_armature, redraw_viewports
from ..workbench import current_draft
from .forecast import creature_to_train

_training: TrainingClient | None = None
_armature_uid = 0  # the armature's session_uid


def current_training() -> TrainingClient | None:
    """The training that runs, or else the last one."""
    return _training


def armature_in_training() -> bpy.types.Object | None:
    return armature_with(_armature_uid)


def speed_record() -> Path:
    return user_folder() / "speed.json"


def _request(context: bpy.types.Context, armature: bpy.types.Object, creature: Creature, resume: str) -> dict[str, Any]:
    settings, task = armature.thew_train, chosen_task(armature, creature)
    name = "-".join([task.name, *(clip.name for clip in creature.clips if chosen_clips(armature))])
    earlier = [] if resume or settings.from_scratch else shelf.entries(armature, now=True)
    return chosen_learner(armature) | {
        "earlier": [str(entry.run) for entry in earlier if entry.kind == "best"],
        "creature": None if resume else to_data(creature),
        "task": to_data(task),
        "action": chosen_clips(armature),
        "evolution": chosen_evolution(armature),
        "folder": resume or str(free_path(work_folder() / "runs" / bpy.path.clean_name(armature.name), name)),
        "resume": bool(resume),
        "seed": settings.seed,
        "minutes": settings.minutes * settings.use_minutes,
        "threads": training_threads(),
        "world": first_world(armature, context.scene),
    }


def _creature_to_train(armature: bpy.types.Object) -> Creature:
    if not armature.thew_settings:
        raise ThewError("run Auto Setup first")
    if "clip" in offered_settings(armature) and not chosen_clips(armature):
        raise ThewError("choose the action to imitate")
    return creature_to_train(armature, current_draft(armature))


def _poll() -> bool:
    if not (_training and _training.running):
        return False
    armature, newest, stage = armature_in_training(), _training.newest, current_stage()
    if armature:
        _training.change_world(first_world(armature, bpy.context.scene))
        _training.change_evolution(chosen_evolution(armature))
    if _training.poll():
        pulse.redraw_sidebars()
    if _training.newest != newest or not _training.running:
        redraw_viewports()  # for the learning curve, which is not worth more redraws of a heavy scene
        best = _training.folder / POLICY_NAME
        if not _training.running:
            stand_by(None)
            shelf.search_again()
            if armature and best.exists():
                armature.thew_train.chosen = str(best)
        if stage and stage.follows and _training.newest:
            stage.follows = _training.running
            stage.offer(_training.newest[0] if _training.running or not best.exists() else best)
    return _training.running


class THEW_OT_train(OnRig, bpy.types.Operator):
    bl_idname = "thew.train"
    bl_label = "Train"
    __annotations__ = {"resume": StringProperty(name="Run", description="To go on with", options={"SKIP_SAVE"})}

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        if properties.resume:
            return "Go on training from this run's last checkpoint, with the creature and the skill that it had"
        return "Start learning the skill. You can keep working meanwhile"

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        global _training, _armature_uid
        if _training and _training.running:
            raise ThewError("a training is running already; stop it first")
        armature, python, resume = needed_armature(context), needed_python(), bpy.path.abspath(self.resume)
        creature = load_creature(Path(resume, CREATURE_NAME)) if resume else _creature_to_train(armature)
        _training = TrainingClient(python, creature, speed_record(), _request(context, armature, creature, resume))
        _armature_uid = armature.session_uid
        stand_by(python)  # for Watch It Learn
        if (stage := current_stage()) and stage.follows:
            stage.follows = False
        pulse.start(_poll)
        return {"FINISHED"}


class _WhileTraining:
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(_training and _training.running and not _training.stopping)


class THEW_OT_stop_training(_WhileTraining, bpy.types.Operator):
    """Save a checkpoint and stop. It can be resumed later"""

    bl_idname = "thew.stop_training"
    bl_label = "Stop"

    def execute(self, context: bpy.types.Context) -> set[str]:
        assert _training
        _training.stop()
        return {"FINISHED"}


class THEW_OT_swap_objective(_WhileTraining, bpy.types.Operator):
    """Learn on from where it is, with the skill and the style as they are set now. This begins a new run"""

    bl_idname = "thew.swap_objective"
    bl_label = "Switch to This"

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        if not (_training and _training.progress and (armature := armature_in_training())):
            raise ThewError("it has not begun to learn yet")
        creature = (
            _creature_to_train(armature)
            if chosen_clips(armature) or "clip" in offered_settings(armature)
            else _training.creature
        )
        _training.train(creature, _request(context, armature, creature, ""))
        return {"FINISHED"}


class THEW_OT_watch_training(_WhileTraining, bpy.types.Operator):
    """Preview what it has learned so far, and keep up as it learns more"""

    bl_idname = "thew.watch_training"
    bl_label = "Watch It Learn"

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        if not (_training and _training.newest and (armature := armature_in_training())):
            raise ThewError("it has not begun to learn yet")
        begin_preview(armature, context.scene, _training.newest[0], as_trained=True).follows = True
        return {"FINISHED"}


CLASSES = (THEW_OT_train, THEW_OT_stop_training, THEW_OT_swap_objective, THEW_OT_watch_training)


@bpy.app.handlers.persistent
def _close(*_: object) -> None:
    global _training
    if _training:
        _training.close()
    _training = None
    stand_by(None)


def attach() -> None:
    bpy.app.handlers.load_pre.append(_close)
    pulse.closers.append(_close)


def detach() -> None:
    _close()
    bpy.app.handlers.load_pre.remove(_close)
    pulse.closers.remove(_close)
