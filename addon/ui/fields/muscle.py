"""The active muscle's settings, and the rows of the muscle list."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty

from ....solver.body.creature import Muscle
from ...anatomy.plan import MusclePlan, Plan
from ...settings.skin import store_looks, stored_looks
from ...settings.storage import store_plan, stored_plan
from .. import muscle_edits
from ..drafts import Draft
from ..selection import active_muscle
from ..sidebar import active_armature, redraw_viewports
from .views import for_result, live_mirror, view

SHORTEST_BELLY = 0.05  # of the path


def _active(draft: Draft) -> MusclePlan | None:
    return active_muscle(bpy.context, draft.plan)


def _built(draft: Draft) -> Muscle | None:
    muscle = _active(draft)
    return draft.muscle(muscle.name) if muscle else None


def _changed(draft: Draft, field: str, value: Any) -> Plan:
    return muscle_edits.change_muscles(
        draft.plan, [getattr(_active(draft), "name", "")], live_mirror(), **{field: value}
    )


def _planned(kind: Callable[..., Any], field: str, **options: Any) -> Any:
    return view(kind, lambda d: getattr(_active(d), field, None), lambda d, value: _changed(d, field, value), **options)


def _factor(field: str, name: str, description: str) -> Any:
    limits = {"min": 0.01, "max": 100.0, "soft_min": 0.1, "soft_max": 4.0}
    return _planned(FloatProperty, field, name=name, description=description, default=1.0, step=5, **limits)


def _physical(field: str, name: str, description: str, **options: Any) -> Any:
    def read(draft: Draft) -> float | None:
        return getattr(_built(draft), field, None)

    def write(draft: Draft, value: float) -> Plan:
        return for_result(value, lambda stored: _changed(draft, field, stored), draft, read)

    return view(
        FloatProperty, read, write, name=name, description=description, **({"min": 1e-6, "max": 1e12} | options)
    )


def _tendon(end: int, name: str, description: str) -> Any:
    def read(draft: Draft) -> float | None:
        muscle = _active(draft)
        return abs(end - muscle.belly[end]) if muscle else None

    def write(draft: Draft, share: float) -> Plan:
        start, finish = getattr(_active(draft), "belly", MusclePlan.belly)
        if end:
            return _changed(draft, "belly", (start, min(max(1 - share, start + SHORTEST_BELLY), 1.0)))
        return _changed(draft, "belly", (max(min(share, finish - SHORTEST_BELLY), 0.0), finish))

    return view(FloatProperty, read, write, name=name, description=description, subtype="FACTOR", min=0.0, max=1.0)


def _group_names(_: object, context: bpy.types.Context, text: str) -> list[str]:
    plan = stored_plan(active_armature(context)) or Plan()
    return sorted({muscle.group for muscle in plan.muscles} - {""})


class MuscleFields(bpy.types.PropertyGroup):
    __annotations__ = {
        "strength": _factor(
            "strength", "Strength", "How hard it pulls, compared with the strength that suits its place"
        ),
        "speed": _factor("speed", "Speed", "How fast it can shorten and still pull. Raise it for snappy moves"),
        "response": _factor(
            "response", "Response Time", "How long it takes to tense and relax. Higher is more sluggish"
        ),
        "tone": _planned(
            FloatProperty,
            "tone",
            name="Rest Tension",
            description="How tense it stays when it has nothing to do. Higher is stiffer",
            subtype="FACTOR",
            default=MusclePlan.tone,
            min=0.0,
            max=1.0,
        ),
        "group": _planned(
            StringProperty,
            "group",
            name="Group",
            description="Muscles of one group can be found, muted and set together. Type a name for a new one",
            search=_group_names,
        ),
        "wraps": _planned(
            BoolProperty,
            "wraps",
            name="Wrap Round Joints",
            description="Curve round a bending joint and keep its leverage. Otherwise it runs straight",
        ),
        "origin_tendon": _tendon(0, "Tendon at Origin", "How much of its start is drawn as tendon"),
        "insertion_tendon": _tendon(1, "Tendon at Insertion", "How much of its end is drawn as tendon"),
        "girth": view(
            FloatProperty,
            lambda draft: _active(draft) and (getattr(_active(draft), "girth", None) or 0.0),
            lambda draft, value: _changed(draft, "girth", value or None),
            name="Room",
            description="The thickest that its belly is drawn, as a radius in creature heights. Zero for no limit",
            min=0.0,
            max=1.0,
            step=0.1,
            precision=3,
        ),
        "max_force": _physical("max_force", "Force (N)", "Newtons of pull at its best length", step=1000, precision=1),
        "optimal_length": _physical(
            "optimal_length",
            "Fibre Length",
            "Longer fibres keep their strength over more of a joint's range",
            unit="LENGTH",
        ),
        "stance_stretch": _physical(
            "stance_stretch",
            "Stretch",
            "Its length in the stance, in fibre lengths. It is strongest at 1",
            soft_max=1.5,
        ),
        "max_speed": _physical("max_speed", "Top Speed", "Fibre lengths a second at which it stops pulling", step=50),
        "activation_time": _physical(
            "activation_time", "Tense Time", "Time constant of tensing", unit="TIME_ABSOLUTE", step=0.1, precision=3
        ),
        "deactivation_time": _physical(
            "deactivation_time", "Relax Time", "Time constant of relaxing", unit="TIME_ABSOLUTE", step=0.1, precision=3
        ),
        "elasticity": _physical("elasticity", "Elasticity", "How hard it springs back when over-stretched", min=0.0),
    }


def _row_muscle(row: "MuscleRow") -> MusclePlan | None:
    armature = active_armature(bpy.context)
    plan = stored_plan(armature) if armature else None
    return plan.muscles[row.index] if plan and row.index < len(plan.muscles) else None


def _edit_row(row: "MuscleRow", edit: Callable[[Plan, str], Plan], step: str) -> None:
    armature = active_armature(bpy.context)
    if (muscle := _row_muscle(row)) and (plan := stored_plan(armature)):
        store_plan(armature, edit(plan, muscle.name))
        redraw_viewports()
        if not bpy.app.background:  # Blender makes no undo step for a property of the window manager
            bpy.ops.ed.undo_push(message=step)


def _rename(row: "MuscleRow", title: str) -> None:
    def renamed(plan: Plan, name: str) -> Plan:
        plan, armature = muscle_edits.rename_muscle(plan, name, title), active_armature(bpy.context)
        store_looks(armature, stored_looks(armature).renamed(name, plan.muscles[row.index].name))
        return plan

    _edit_row(row, renamed, "Rename Muscle")


def _enable(row: "MuscleRow", on: bool) -> None:
    _edit_row(
        row, lambda plan, name: muscle_edits.change_muscles(plan, [name], live_mirror(), muted=not on), "Mute Muscle"
    )


class MuscleRow(bpy.types.PropertyGroup):
    """A list needs a collection. Rows live in the window manager, which a panel may add to as it draws."""

    index: IntProperty()  # type: ignore[valid-type]
    title: StringProperty(  # type: ignore[valid-type]
        name="Name", get=lambda row: getattr(_row_muscle(row), "name", ""), set=_rename
    )
    enabled: BoolProperty(  # type: ignore[valid-type]
        name="Enabled",
        description="Untick to mute: the muscle is kept, but left out of the creature",
        get=lambda row: not getattr(_row_muscle(row), "muted", False),
        set=_enable,
    )


def muscle_rows(manager: bpy.types.WindowManager, count: int) -> bpy.types.bpy_prop_collection:
    rows = manager.thew_muscle_rows
    while len(rows) > count:
        rows.remove(len(rows) - 1)
    for index in range(len(rows), count):
        rows.add().index = index
    return rows


CLASSES = (MuscleFields, MuscleRow)


def attach() -> None:
    bpy.types.WindowManager.thew_muscle_rows = bpy.props.CollectionProperty(type=MuscleRow)


def detach() -> None:
    del bpy.types.WindowManager.thew_muscle_rows
