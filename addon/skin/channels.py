"""What is keyed for the skin: properties of the armature that say what each muscle does, however that is shown.

They do not depend on the artist's settings, so every action stays right when the shapes are made again.
"""

from dataclasses import replace

import bpy
import numpy as np

from ...solver.mechanics.posing import Array
from ..bake.curves import Curve
from ..bake.installing import Changes
from ..bake.muscles import property_name
from ..bake.reduction import thinned
from .jiggle import jiggle
from .musculature import Musculature

GROUP = "Muscles"
TOLERANCE = 0.004  # of a widening or a jiggle, when keys are reduced


def widening_name(muscle: str) -> str:
    return property_name(f"widening: {muscle}")


def jiggle_name(body: str, axis: int) -> str:
    return property_name(f"jiggle {'xyz'[axis]}: {body}")


def path_of(name: str) -> str:
    return f'["{bpy.utils.escape_identifier(name)}"]'


def activation_values(muscles: Musculature, activations: Array) -> dict[str, Array]:
    return dict(zip((property_name(each.name) for each in muscles.creature.muscles), activations.T, strict=True))


def flesh_values(muscles: Musculature, moves: Array, activations: Array, rate: float, loop: bool) -> dict[str, Array]:
    """By property, a value for each frame: the widenings and the jiggles."""
    creature, swings = muscles.creature, jiggle(muscles, moves, activations, rate, loop)
    values = dict(zip((widening_name(each.name) for each in creature.muscles), muscles.widening(moves).T, strict=True))
    for column, body in enumerate(muscles.fleshy):
        values |= {jiggle_name(creature.bodies[body].name, axis): swings[:, column, axis] for axis in range(3)}
    return {name: np.r_[own[:-1], own[0]] if loop else own for name, own in values.items()}


def as_curves(values: dict[str, Array], loop: bool, reduce: bool = False) -> list[Curve]:
    curves = [Curve(path_of(name), 0, own.astype(float), GROUP) for name, own in values.items()]
    curves = [curve if np.ptp(curve.values) > 1e-4 else replace(curve, values=curve.values[:1]) for curve in curves]
    return [thinned(curve, TOLERANCE, loop) if reduce and curve.moves else curve for curve in curves]


def add_properties(changes: Changes, armature: bpy.types.Object, muscles: Musculature) -> list[str]:
    """Returns the names of them all, old and new."""
    creature = muscles.creature
    wanted = {property_name(each.name): (0.0, "How hard this muscle works") for each in creature.muscles}
    wanted |= {widening_name(each.name): (-1.0, "How much wider than at rest it is") for each in creature.muscles}
    for body in muscles.fleshy:
        wanted |= {jiggle_name(creature.bodies[body].name, n): (-1.0, "How far its flesh has swung") for n in range(3)}
    for name, (least, description) in wanted.items():
        if name not in armature:
            armature[name] = 0.0
            changes.callback(armature.pop, name)
            armature.id_properties_ui(name).update(min=least, max=1.0, description=description)
        if not armature.override_library:
            armature.property_overridable_library_set(path_of(name), True)
    armature.update_tag()
    return list(wanted)
