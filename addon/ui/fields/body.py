"""The active body's fields: its mass, its joint and its collider."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty

from ....solver.body.creature import Axis, Body, Collider, Role
from ...anatomy.plan import DENSITIES, BonePlan, Plan
from .. import body_edits
from ..drafts import Draft
from ..guessing import with_muscles_following
from ..selection import active_axis, active_body
from ..sidebar import active_armature
from .views import as_typed, for_result, live_mirror, view

JOINTS = [
    ("FIXED", "Fixed", "Does not turn"),
    ("HINGE", "Hinge", "Turns about one axis, like a knee"),
    ("TWO_AXIS", "Two-Axis", "Swings two ways without twisting, like a wrist"),
    ("BALL", "Ball", "Swings two ways and twists, like a hip"),
]  # in order of their number of axes
COLLIDERS = [
    ("auto", "Automatic", "Whatever fits the skin best"),
    ("capsule", "Capsule", "One capsule, fitted to the skin"),
    ("sphere", "Sphere", "One sphere, fitted to the skin"),
    ("custom", "Custom", "As you set it with the handles"),
    ("none", "None", "The body passes through the ground"),
]
MATERIALS = [
    *((name, name.title(), f"{density:g} kg in a cubic metre") for name, density in DENSITIES.items()),
    ("custom", "Custom", "The density that is set under Physical"),
]


def _name(draft: Draft) -> str:
    return active_body(active_armature(bpy.context), draft)


def _planned(draft: Draft) -> BonePlan | None:
    return draft.plan.bones.get(_name(draft))


def _built(draft: Draft) -> Body | None:
    return draft.body(_name(draft))


def _built_axis(draft: Draft) -> Axis | None:
    body = _built(draft)
    return body.joint.axes[active_axis(bpy.context, body)] if body and body.joint and body.joint.axes else None


def _edit(edit: Callable[..., Plan], draft: Draft, *arguments: Any, **changes: Any) -> Plan:
    return edit(draft, _name(draft), live_mirror(), *arguments, **changes)


def _axis_edit(edit: Callable[..., Plan], draft: Draft, *arguments: Any, **changes: Any) -> Plan:
    return _edit(edit, draft, active_axis(bpy.context, _built(draft)), *arguments, **changes)


def _field(kind: Callable[..., Any], field: str, **options: Any) -> Any:
    def write(draft: Draft, value: Any) -> Plan:
        return _edit(body_edits.change_body, draft, **{field: value})

    return view(kind, lambda draft: getattr(_planned(draft), field, None), write, **options)


def _of_plan(read: Callable[[BonePlan], Any]) -> Callable[[Draft], Any]:
    return lambda draft: None if (planned := _planned(draft)) is None else read(planned)


def _mass(draft: Draft) -> float | None:
    return getattr(_built(draft), "mass", None)


def _set_mass(draft: Draft, kilograms: float) -> Plan:
    return for_result(kilograms, lambda stored: _edit(body_edits.set_mass, draft, stored), draft, _mass)


def _set_from_skin(draft: Draft, on: bool) -> Plan:
    if on:
        return body_edits.reset_body(draft.plan, _name(draft), live_mirror(), "mass", "inertia")
    return _set_mass(draft, _mass(draft) or 1.0)


def _set_density(draft: Draft, density: float) -> Plan:
    return _edit(body_edits.change_body, draft, density=density, mass=None, inertia=None)


def _taper_steps(planned: BonePlan) -> list[float]:
    taper = planned.taper or (1.0,)
    return np.interp((0, 0.5, 1), np.linspace(0, 1, len(taper)), taper).tolist()


def _taper(step: int, name: str) -> Any:
    def write(draft: Draft, value: float) -> Plan:
        steps = _taper_steps(draft.plan.bones[_name(draft)])
        return _edit(body_edits.change_body, draft, taper=(*steps[:step], value, *steps[step + 1 :]), inertia=None)

    description = "How dense the body is here. Thin out the far end for a limb that is lighter than it looks"
    read = _of_plan(lambda planned: _taper_steps(planned)[step])
    return view(FloatProperty, read, write, name=name, description=description, default=1.0, min=0.01, soft_max=3.0)


def _set_joint(draft: Draft, kind: str) -> Plan:
    count = [item[0] for item in JOINTS].index(kind)
    return with_muscles_following(draft, _edit(body_edits.set_axis_count, draft, count))


def _set_passive(draft: Draft, on: bool) -> Plan:
    return with_muscles_following(draft, _edit(body_edits.change_body, draft, joint="passive" if on else "driven"))


def _limit(side: int, name: str, lowest: float, highest: float) -> Any:
    return view(
        FloatProperty,
        lambda draft: axis.range[side] if (axis := _built_axis(draft)) else None,
        lambda draft, angle: _axis_edit(body_edits.set_limit, draft, side, angle),
        name=name,
        description="How far the joint can turn this way from the stance",
        subtype="ANGLE",
        min=lowest,
        max=highest,
        step=100,
        precision=0,
    )


def _spring(field: str, name: str, description: str) -> Any:
    def read(draft: Draft) -> float | None:
        return getattr(_built_axis(draft), field, None)

    def write(draft: Draft, value: float) -> Plan:
        return for_result(
            value, lambda stored: _axis_edit(body_edits.change_axis, draft, **{field: stored}), draft, read
        )

    return view(FloatProperty, read, write, name=name, description=description, min=0.0, max=1e12, step=10, precision=3)


def _first_collider(draft: Draft) -> Collider | None:
    return body.colliders[0] if (body := _built(draft)) and body.colliders else None


def _set_collider_shape(draft: Draft, shape: str) -> Plan:
    if shape != "custom" or not (body := _built(draft)):
        return _edit(body_edits.change_body, draft, collider=shape)
    ball = Collider(body.centre, body.centre, 0.05 * draft.needed_creature().height)
    return _edit(body_edits.set_collider, draft, 0, _first_collider(draft) or ball)


def _set_radius(draft: Draft, radius: float) -> Plan:
    collider = _first_collider(draft)
    return _edit(body_edits.set_collider, draft, 0, replace(collider, radius=radius)) if collider else draft.plan


def _factor(field: str, name: str, description: str) -> Any:
    return _field(FloatProperty, field, name=name, description=description, default=1.0, min=0.0, max=1e3, soft_max=5.0)


class BodyFields(bpy.types.PropertyGroup):
    __annotations__ = {
        "mass": view(
            FloatProperty,
            _mass,
            _set_mass,
            name="Mass",
            description="Its mass. Setting one stops it following the skin",
            unit="MASS",
            min=1e-9,
            max=1e15,
            step=10,
            precision=3,
        ),
        "from_skin": view(
            BoolProperty,
            _of_plan(lambda planned: planned.mass is None),
            _set_from_skin,
            name="From Skin",
            description="Take the mass from the volume inside the skin, and the material",
        ),
        "material": view(
            EnumProperty,
            _of_plan(lambda planned: next((k for k, v in DENSITIES.items() if v == planned.density), "custom")),
            lambda draft, name: _set_density(draft, DENSITIES[name]) if name in DENSITIES else draft.plan,
            name="Material",
            description="What the body is made of",
            items=MATERIALS,
        ),
        "density": view(
            FloatProperty,
            _of_plan(lambda planned: planned.density),
            _set_density,
            name="Density",
            description="Kilograms in a cubic metre. Water has 1000",
            default=DENSITIES["flesh"],
            min=0.1,
            max=1e6,
            step=1000,
            precision=0,
        ),
        "taper_near": _taper(0, "Joint"),
        "taper_middle": _taper(1, "Middle"),
        "taper_far": _taper(2, "Far End"),
        "centre_offset": view(
            FloatVectorProperty,
            _of_plan(lambda planned: planned.centre_offset),
            lambda draft, offset: _edit(body_edits.change_body, draft, centre_offset=tuple(map(as_typed, offset))),
            name="Centre Offset",
            description="Moves the centre of mass along the bone's own axes, in lengths of the bone",
            subtype="XYZ",
            default=(0.0, 0.0, 0.0),
            step=1,
        ),
        "joint": view(
            EnumProperty,
            _of_plan(lambda planned: JOINTS[0 if planned.joint == "fixed" else len(planned.axes[:3]) or 1][0]),
            _set_joint,
            name="Joint",
            description="How the body turns on the one that it hangs from",
            items=JOINTS,
        ),
        "passive": view(
            BoolProperty,
            _of_plan(lambda planned: None if planned.joint == "fixed" else planned.joint == "passive"),
            _set_passive,
            name="Passive",
            description="It needs no muscles: it swings on a spring, like an ear or a light tail",
        ),
        "lower": _limit(0, "From", -math.pi, 0.0),
        "upper": _limit(1, "To", 0.0, math.pi),
        "stiffness": _factor("stiffness", "Stiffness", "Above 1 a spring draws the joint back to the stance"),
        "damping": _factor("damping", "Damping", "How much the joint resists moving fast. Higher wobbles less"),
        "spring": _spring("stiffness", "Spring", "Newton metres for each radian away from the stance"),
        "damper": _spring("damping", "Damper", "Newton metres for each radian a second"),
        "collider": view(
            EnumProperty,
            _of_plan(lambda planned: planned.collider),
            _set_collider_shape,
            name="Shape",
            description="The simple shape that stands for the skin when it touches things",
            items=COLLIDERS,
        ),
        "radius": view(
            FloatProperty,
            lambda draft: getattr(_first_collider(draft), "radius", None),
            _set_radius,
            name="Radius",
            description="Of the collider, at the creature's real size",
            unit="LENGTH",
            min=1e-6,
            max=1e6,
            step=0.1,
            precision=3,
        ),
        "role": view(
            EnumProperty,
            lambda draft: getattr(_built(draft), "role", None),
            lambda draft, role: _edit(body_edits.change_body, draft, role=role),
            name="Role",
            description="What part of the creature this is. Auto Setup and training treat each in its own way",
            items=[(role, role.title(), "") for role in get_args(Role)],
        ),
        "foot": _field(BoolProperty, "foot", name="Foot", description="The creature stands and walks on this body"),
        "gripper": _field(BoolProperty, "gripper", name="Gripper", description="It can hold on to a surface"),
    }


CLASSES = (BodyFields,)
