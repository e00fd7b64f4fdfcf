"""What can be said of a training before it starts: how its clip was corrected, and what the body cannot do.

That takes seconds, so it is done in jobs, and the panel shows it when it is there.
"""

import time
from dataclasses import dataclass, field
from functools import partial

import bpy
import numpy as np

from ....solver.body.check import Finding
from ....solver.body.creature import Creature
from ....solver.errors import ThewError
from ....solver.motion.findings import clip_findings
from ....solver.motion.sketch import Sketch
from ....training.tasks.catalogue import ground_of, orders_of, settings_of
from ....training.tasks.fitting import objections
from ....training.tasks.task import Task
from ...anatomy.clips import with_clips
from ...rig.clips import read_sketch
from ...settings.training import chosen_clips, chosen_task
from .. import pulse
from ..drafts import Draft
from ..jobs import Job, Progress, progress_cursor
from ..preview.holding import out_of_preview
from ..sidebar import armature_with
from ..workbench import QUIET, is_busy


@dataclass
class _Correction:
    draft: Draft
    sketches: list[Sketch]
    job: Job[Creature]


@dataclass
class Forecast:
    uid: int  # the armature's
    draft: Draft
    task: Task
    clips: list[str]
    due: float = field(default_factory=lambda: time.monotonic() + QUIET)  # a slider may still be moving
    corrections: list[str] = field(default_factory=list)
    objections: list[Finding] = field(default_factory=list)
    problem: str = ""
    finished: bool = False
    job: Job[tuple[list[str], list[Finding]]] | None = None


_forecast: Forecast | None = None
_correction: _Correction | None = None


def creature_to_train(armature: bpy.types.Object, draft: Draft) -> Creature:
    """With the clips that it is to imitate, as their actions are now. It waits for the correction."""
    if not chosen_clips(armature):
        return draft.finished_creature
    with progress_cursor():
        return _correcting(armature, draft).result()


def shown_forecast(armature: bpy.types.Object, draft: Draft) -> Forecast | None:
    """It never waits, so a panel may call it. None for a skill that any creature can attempt."""
    global _forecast
    task, clips, known = chosen_task(armature, draft.needed_creature()), chosen_clips(armature), _forecast
    if not (clips if "clip" in settings_of(task) else orders_of(task).can_object or ground_of(task).can_object):
        return None
    if not (known and known.draft is draft and (known.task, known.clips) == (task, clips)):
        _forecast = Forecast(armature.session_uid, draft, task, clips)
        pulse.start(_poll)
    return _forecast


def _correcting(armature: bpy.types.Object, draft: Draft) -> Job[Creature]:
    global _correction
    with out_of_preview(armature):
        sketches = [read_sketch(armature, draft.finished_creature, name) for name in chosen_clips(armature)]
    known = _correction
    if not (known and known.draft is draft and _same(known.sketches, sketches)):
        if known:
            known.job.cancel()
            if _forecast and _forecast.job:  # it waits for that one
                _drop()
        job = Job("Correcting", partial(with_clips, draft.rig, draft.measured_plan, sketches, draft.measure))
        known = _correction = _Correction(draft, sketches, job)
    return known.job


def _same(before: list[Sketch], now: list[Sketch]) -> bool:
    return len(before) == len(now) and all(
        np.array_equal(value, getattr(second, name))
        for first, second in zip(before, now, strict=True)
        for name, value in vars(first).items()
    )


def _poll() -> bool:
    forecast = _forecast
    if not (forecast and not forecast.finished and (armature := armature_with(forecast.uid))):
        return False
    try:
        _advance(forecast, armature)
    except ThewError as error:
        forecast.problem, forecast.finished = str(error), True
    if forecast.finished:
        pulse.redraw_sidebars()
    return not forecast.finished


def _advance(forecast: Forecast, armature: bpy.types.Object) -> None:
    if forecast.job:
        if forecast.job.finished:
            (forecast.corrections, forecast.objections), forecast.finished = forecast.job.result(), True
    elif forecast.clips != chosen_clips(armature):  # it was changed while the panel was closed
        _drop()
    elif time.monotonic() > forecast.due and not is_busy():
        correcting = _correcting(armature, forecast.draft) if forecast.clips else None

        def foresee(_: Progress) -> tuple[list[str], list[Finding]]:
            creature = correcting.result() if correcting else forecast.draft.finished_creature
            found = [finding for clip in creature.clips for finding in clip_findings(creature, clip)]
            return [note for clip in creature.clips for note in clip.notes], found + objections(creature, forecast.task)

        forecast.job = Job("Checking the skill", foresee)


def _drop() -> None:
    global _forecast
    _forecast = None


@bpy.app.handlers.persistent
def _scene_changed(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    edited = (update.id.name for update in depsgraph.updates if isinstance(update.id, bpy.types.Action))
    if _forecast and scene == bpy.context.scene and not {*_forecast.clips}.isdisjoint(edited):
        _drop()


@bpy.app.handlers.persistent
def _forget(*_: object) -> None:
    global _correction
    _drop()
    _correction = None


def attach() -> None:
    bpy.app.handlers.depsgraph_update_post.append(_scene_changed)
    bpy.app.handlers.load_pre.append(_forget)


def detach() -> None:
    _forget()
    bpy.app.handlers.depsgraph_update_post.remove(_scene_changed)
    bpy.app.handlers.load_pre.remove(_forget)
