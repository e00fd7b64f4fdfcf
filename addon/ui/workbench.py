"""Keeps each armature's draft up to date.

Drawing may neither wait nor evaluate the scene. So it takes the draft that there is, and whatever is slow (reading
the rig, measuring it, the check) is left to a timer that fires once things have been quiet for a moment.
"""

import time
from dataclasses import dataclass

import bpy

from ...solver.body.check import Finding
from ...solver.errors import ThewError
from ..anatomy.plan import Plan
from ..settings.storage import stored_plan
from . import scans
from .drafts import Draft
from .jobs import Job, cancel_jobs, progress_cursor
from .scans import Meshes, Scan
from .sidebar import active_armature, redraw_viewports

QUIET = 0.35  # s
POLL = 0.1  # s, while a job runs
MOST_KEPT = 4  # armatures


@dataclass
class Bench:
    scan: Scan | None = None
    draft: Draft | None = None
    findings: list[Finding] | None = None  # of the last draft that was checked
    checked: Draft | None = None
    failure: str = ""  # why there is no draft
    suspect: bool = True  # the scene has changed since the scan was last compared with it
    repainted: bool = False  # weights may have changed, which only a full reading shows
    job: Job[Scan] | None = None


_benches: dict[int, Bench] = {}
_last_change = 0.0


def bench_of(armature: bpy.types.Object) -> Bench:
    if armature.session_uid not in _benches and len(_benches) >= MOST_KEPT:
        del _benches[next(iter(_benches))]
    return _benches.setdefault(armature.session_uid, Bench())


def fresh_scan(armature: bpy.types.Object, meshes: Meshes) -> Scan:
    """Read the rig now, and measure it unless it is just as it was."""
    with progress_cursor() as progress:
        scan = scans.measured(scans.read(armature), meshes, bench_of(armature).scan, progress)
    keep_scan(armature, scan)
    return scan


def keep_scan(armature: bpy.types.Object, scan: Scan) -> None:
    bench = bench_of(armature)
    if bench.job:
        bench.job.cancel()
    bench.scan, bench.job, bench.failure, bench.repainted = scan, None, "", False


def current_draft(armature: bpy.types.Object) -> Draft:
    """The draft to edit, waiting for a scan if there is none of these bones. Not for use while drawing."""
    plan, scan = stored_plan(armature) or Plan(), bench_of(armature).scan
    if scan is None or scan.reading.skeleton != scans.skeleton_key(armature):
        scan = fresh_scan(armature, plan.meshes)
    return _draft(bench_of(armature), plan, scan)


def fresh_draft(armature: bpy.types.Object) -> Draft:
    """The draft of the rig exactly as it is now."""
    plan = stored_plan(armature) or Plan()
    return _draft(bench_of(armature), plan, fresh_scan(armature, plan.meshes))


def shown_draft(armature: bpy.types.Object | None) -> Draft | None:
    """The draft to draw, or None if there is no plan or no scan yet."""
    if armature is None or not armature.is_property_set("thew_settings"):  # without copying the long text
        return None
    bench = bench_of(armature)
    if bench.suspect:
        _refresh_soon()
    if bench.failure:
        return None
    try:
        plan = stored_plan(armature)
        if plan and bpy.app.background:  # no timer would ever fire
            return current_draft(armature)
    except ThewError as error:
        bench.failure = str(error)
        return None
    if plan is None:
        return None
    if bench.scan is None or bench.scan.reading.skeleton != scans.skeleton_key(armature):
        _refresh_soon()
        return None
    return _draft(bench, plan, bench.scan)


def shown_findings(armature: bpy.types.Object) -> list[Finding] | None:
    """The findings of a moment ago; None before the first check."""
    bench = bench_of(armature)
    if bench.checked is not bench.draft:
        _refresh_soon()
    return bench.findings


def check_now(armature: bpy.types.Object, draft: Draft) -> list[Finding]:
    bench = bench_of(armature)
    bench.findings, bench.checked = draft.findings, draft
    return draft.findings


def refresh() -> float | None:
    """The timer. It returns the seconds until it is next needed, and None once all is up to date."""
    armature = active_armature(bpy.context)
    if armature is None or not armature.thew_settings or bpy.context.mode not in ("OBJECT", "POSE"):
        return None
    bench = bench_of(armature)
    if not bench.job and (wait := _last_change + QUIET - time.monotonic()) > 0:
        return wait
    if is_busy():
        return QUIET
    before = bench.scan, bench.checked, bench.failure
    try:
        _catch_up(armature, bench)
    except Exception as error:
        bench.failure, bench.suspect = str(error) or repr(error), False  # or the next redraw would try again
        if not isinstance(error, ThewError):
            raise
    if bench.job or before != (bench.scan, bench.checked, bench.failure):
        redraw_viewports()
    return POLL if bench.job else None


def is_busy() -> bool:
    """Reading a rig puts it at rest for a moment, which a render or a tool at work must not see."""
    tools = (operator.bl_idname for window in bpy.context.window_manager.windows for operator in window.modal_operators)
    return bpy.app.is_job_running("RENDER") or any(name.startswith(("TRANSFORM_OT", "THEW_OT")) for name in tools)


def _catch_up(armature: bpy.types.Object, bench: Bench) -> None:
    if bench.job:
        if not bench.job.finished:
            return
        job, bench.job = bench.job, None
        bench.scan = job.result()
    bench.failure = ""
    plan, scan = stored_plan(armature), bench.scan
    assert plan is not None
    if (
        scan is None
        or bench.repainted
        or scan.meshes != plan.meshes
        or scan.reading.skeleton != scans.skeleton_key(armature)
        or scan.reading.marks != scans.quick_marks(armature)
    ):
        reading = scans.read(armature)
        bench.job = Job("Measuring", lambda progress: scans.measured(reading, plan.meshes, scan, progress))
    else:
        check_now(armature, _draft(bench, plan, scan))
    bench.suspect = bench.repainted = False


def _draft(bench: Bench, plan: Plan, scan: Scan) -> Draft:
    if bench.draft is None or bench.draft.plan is not plan or bench.draft.scan is not scan:
        bench.draft = Draft(plan, scan)
    return bench.draft


def _refresh_soon() -> None:
    if not bpy.app.background and not bpy.app.timers.is_registered(refresh):
        bpy.app.timers.register(refresh, first_interval=POLL)


@bpy.app.handlers.persistent
def _scene_changed(*_: object) -> None:
    global _last_change
    _last_change = time.monotonic()
    for bench in _benches.values():
        bench.suspect = True
        bench.repainted |= bpy.context.mode in ("EDIT_MESH", "PAINT_WEIGHT")
        if bpy.app.background:
            bench.failure = ""


@bpy.app.handlers.persistent
def _forget(*_: object) -> None:
    cancel_jobs()
    _benches.clear()


def attach() -> None:
    bpy.app.handlers.depsgraph_update_post.append(_scene_changed)
    bpy.app.handlers.load_pre.append(_forget)


def detach() -> None:
    bpy.app.handlers.depsgraph_update_post.remove(_scene_changed)
    bpy.app.handlers.load_pre.remove(_forget)
    if bpy.app.timers.is_registered(refresh):
        bpy.app.timers.unregister(refresh)
    _forget()
