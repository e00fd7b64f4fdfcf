"""Properties that read the active armature's plan and write to it, and store nothing of their own."""

from collections.abc import Callable
from typing import Any

import bpy

from ...anatomy.plan import Plan
from ...settings.storage import store_plan
from ..drafts import Draft
from ..sidebar import active_armature, redraw_viewports
from ..units import unit_scale
from ..workbench import current_draft, shown_draft

Read = Callable[[Draft], Any]  # returns None where there is nothing to show
Write = Callable[[Draft, Any], Plan]

MOST_TRIES = 6
BLANK = {bpy.props.StringProperty: "", bpy.props.BoolProperty: False, bpy.props.EnumProperty: 0}


def view(kind: Callable[..., Any], read: Read, write: Write, **options: Any) -> Any:
    """`read` and `write` deal in SI units and in an enum's identifiers."""
    identifiers = [item[0] for item in options.get("items", ())]
    blank = BLANK.get(kind, options.get("default", 0.0))

    def scale() -> float:
        return unit_scale(bpy.context.scene, options.get("unit", ""))

    def get(_: bpy.types.PropertyGroup) -> Any:
        draft = shown_draft(active_armature(bpy.context))
        value = read(draft) if draft else None
        if value is None:
            return blank
        if identifiers:
            return identifiers.index(value)
        return value / scale() if kind is bpy.props.FloatProperty else value

    def put(_: bpy.types.PropertyGroup, value: Any) -> None:
        if identifiers:
            value = identifiers[value]
        elif kind is bpy.props.FloatProperty:
            value = as_typed(value * scale())
        armature = active_armature(bpy.context)
        if armature and armature.thew_settings and read(draft := current_draft(armature)) is not None:
            store_plan(armature, write(draft, value))
            redraw_viewports()

    return kind(get=get, set=put, options=set(), **options)


def as_typed(value: float) -> float:
    """Blender's single precision turns 0.1 into 0.10000000149."""
    return float(f"{value:.7g}")


def live_mirror() -> bool:
    return bool(bpy.context.scene.thew.live_mirror)


def for_result(wanted: float, attempt: Callable[[float], Plan], draft: Draft, result: Read) -> Plan:
    """The plan whose creature has the `wanted` number, though the plain controls scale and shift what is stored."""
    tried: list[tuple[float, float]] = []
    stored = wanted
    for _ in range(MOST_TRIES):
        plan = attempt(stored)
        got = result(Draft(plan, draft.scan))
        if not got or abs(got - wanted) <= 1e-5 * wanted or (tried and got == tried[-1][1]):
            break
        earlier_stored, earlier_got = tried[-1] if tried else (0.0, 0.0)
        tried.append((stored, got))
        stored = max(stored + (wanted - got) * (stored - earlier_stored) / (got - earlier_got), 0.1 * stored)
    return plan
