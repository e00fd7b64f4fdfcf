"""What the operators that change the plan have in common."""

from typing import Any

import bpy

from ....solver.errors import ThewError
from ...anatomy.plan import MusclePlan, Plan
from ...settings.storage import store_plan, why_read_only
from ..drafts import Draft
from ..reporting import reports_errors, sentence
from ..selection import active_body, active_muscle, selected_bones
from ..sidebar import active_armature, needed_armature, redraw_viewports
from ..workbench import current_draft


def why_not_editable(context: bpy.types.Context) -> str:
    armature = active_armature(context)
    if armature is None:
        return "select an armature, or a mesh that one moves"
    if context.mode not in ("OBJECT", "POSE"):  # the other modes' undo would not cover the settings
        return "switch to Object or Pose mode"
    return why_read_only(armature)


def can_edit(operator: Any, context: bpy.types.Context, needs_plan: bool = True) -> bool:
    """A poll, which tells `operator`, if there is one, why it fails."""
    reason = why_not_editable(context)
    if not reason and needs_plan and not needed_armature(context).thew_settings:
        reason = "run Auto Setup first, or start by hand"
    if reason and operator:
        operator.poll_message_set(sentence(reason))
    return not reason


class PlanEdit:
    """Mix-in for an operator that turns the active armature's plan into another."""

    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return can_edit(cls, context)

    def edit(self, context: bpy.types.Context, draft: Draft) -> Plan:
        raise NotImplementedError

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        armature = needed_armature(context)
        store_plan(armature, self.edit(context, current_draft(armature)))
        redraw_viewports()
        return {"FINISHED"}


def needed_muscle(context: bpy.types.Context, draft: Draft) -> MusclePlan:
    if (muscle := active_muscle(context, draft.plan)) is None:
        raise ThewError("there is no muscle yet")
    return muscle


def needed_body(context: bpy.types.Context, draft: Draft) -> str:
    if not (body := active_body(needed_armature(context), draft)):
        raise ThewError("choose a body first")
    return body


def needed_bones(context: bpy.types.Context) -> list[str]:
    if not (bones := selected_bones(needed_armature(context))):
        raise ThewError("select a bone first")
    return bones


def selected_bodies(context: bpy.types.Context, draft: Draft) -> list[str]:
    return [body for body in dict.fromkeys(map(draft.body_meant_by, needed_bones(context))) if body]
