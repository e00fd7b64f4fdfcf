"""The fields of the whole creature."""

from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty

from ...anatomy.plan import Plan
from ..drafts import Draft, automatic, by_hand
from .views import view


def _plain(field: str, description: str) -> Any:
    return view(
        FloatProperty,
        lambda draft: getattr(draft.plan, field),
        lambda draft, value: by_hand(draft.plan, **{field: value}),
        name=field.title(),
        description=description,
        default=1.0,
        min=0.01,
        max=100.0,
        soft_min=0.25,
        soft_max=4.0,
        step=5,
    )


def _total_mass(draft: Draft) -> float | None:
    return draft.plan.total_mass or (draft.creature.mass / draft.plan.heavier if draft.creature else None)


def _use_total_mass(draft: Draft, on: bool) -> Plan:
    return by_hand(draft.plan, total_mass=_total_mass(draft)) if on else automatic(draft.plan, "total_mass")


class CreatureFields(bpy.types.PropertyGroup):
    __annotations__ = {
        "heavier": _plain("heavier", "Multiplies every mass. The muscles stay as they are, so the weight shows"),
        "stronger": _plain("stronger", "Multiplies the strength of every muscle. Below 1 it is tired"),
        "stiffer": _plain("stiffer", "Above 1, joints spring back to the stance and wobble less"),
        "quicker": _plain("quicker", "Makes every muscle shorten faster and respond sooner"),
        "height": view(
            FloatProperty,
            lambda draft: draft.creature.height if draft.creature else draft.plan.height,
            lambda draft, metres: by_hand(draft.plan, height=metres),
            name="Height",
            description="How tall it would be in real life, which sets its mass and its pace. The rig is not scaled",
            unit="LENGTH",
            default=1.0,
            min=1e-3,
            max=1e6,
            step=1,
            precision=3,
        ),
        "use_total_mass": view(
            BoolProperty,
            lambda draft: draft.plan.total_mass is not None,
            _use_total_mass,
            name="Set Total Mass",
            description="Scale every body alike to reach a total",
        ),
        "total_mass": view(
            FloatProperty,
            _total_mass,
            lambda draft, kilograms: by_hand(draft.plan, total_mass=kilograms),
            name="Total Mass",
            description="The mass of the whole creature, before Heavier. Muscles are sized to carry it",
            unit="MASS",
            default=1.0,
            min=1e-9,
            max=1e15,
            step=50,
            precision=3,
        ),
    }


CLASSES = (CreatureFields,)
