"""Auto Setup, and the smaller guesses that follow an edit."""

import bpy

from ..anatomy.guess import guess_plan
from ..anatomy.plan import Plan
from ..anatomy.routing import guess_muscles
from . import scans
from .drafts import Draft
from .jobs import Progress, progress_cursor
from .scans import Reading, Scan
from .workbench import bench_of, keep_scan


def set_up(reading: Reading, keep: Plan | None, earlier: Scan | None, progress: Progress) -> Draft:
    """Touches nothing of Blender's, so it can be a job."""
    plan = guess_plan(reading.rig, keep=keep, progress=progress)
    return Draft(plan, scans.measured(reading, plan.meshes, earlier, progress))


def set_up_now(armature: bpy.types.Object, keep: Plan | None) -> Plan:
    with progress_cursor() as progress:
        draft = set_up(scans.read(armature, actions=True), keep, bench_of(armature).scan, progress)
    keep_scan(armature, draft.scan)
    return draft.plan


def was_guessed(plan: Plan) -> bool:
    """A creature that was made by hand or imported gets no guesses until Auto Setup is asked for."""
    return any(muscle.drives for muscle in plan.muscles) or bool(plan.removed_muscles)


def with_guesses_following(armature: bpy.types.Object, plan: Plan) -> Plan:
    """After an edit that all the guesses depend on: the bodies, the meshes, the facing or the stance."""
    return set_up_now(armature, plan) if was_guessed(plan) else plan


def with_muscles_following(draft: Draft, plan: Plan) -> Plan:
    """After an edit to a joint."""
    return guess_muscles(draft.rig, plan, draft.measure) if was_guessed(plan) else plan
