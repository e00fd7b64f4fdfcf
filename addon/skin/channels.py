"""What is keyed for the skin: properties of the armature that say what each muscle does, however that is shown.

They do not depend on the artist's settings, so every action stays right when the shapes are made again.
"""

from dataclasses import replace

import bpy
import numpy as np

from ...solver.mechanics.posing import Array
from ..bake.curves import Curve
from ..bake.installing import Changes
from ..bake.muscles import PREFIX, add_property, equip, path_of, property_name
from ..bake.reduction import thinned
from .jiggle import jiggle
from .musculature import Musculature

GROUP = "Muscles"
TOLERANCE = 0.004  # of a widening or a jiggle, when keys are reduced


def widening_name(muscle: str) -> str:
    return property_name(f"widening: {muscle}")


def jiggle_name(body: str, axis: int) -> str:
    return property_name(f"jiggle {'xyz'[axis]}: {body}")


def activation_values(muscles: Musculature, activations: Array) -> dict[str, Array]:
    return dict(zip((property_name(each.name) for each in muscles.creature.muscles), activations.T, strict=True))


def flesh_values(muscles: Musculature, moves: Array, activations: Array, rate: float, loop: bool) -> dict[str, Array]:
    """By property, a value for each frame: the widenings and the jiggles."""
    values = _named(muscles, muscles.widening(moves), jiggle(muscles, moves, activations, rate, loop))
    return {name: np.r_[own[:-1], own[0]] if loop else own for name, own in values.items()}


def as_curves(values: dict[str, Array], loop: bool, reduce: bool = False) -> list[Curve]:
    curves = [Curve(path_of(name), 0, own.astype(float), GROUP) for name, own in values.items()]
    curves = [curve if np.ptp(curve.values) > 1e-4 else replace(curve, values=curve.values[:1]) for curve in curves]
    return [thinned(curve, TOLERANCE, loop) if reduce and curve.moves else curve for curve in curves]


def values_at(muscles: Musculature, moves: Array, activations: Array, rate: float, frame: int) -> dict[str, float]:
    """All the properties on one of these frames."""
    own = slice(frame, frame + 1)
    values = _named(muscles, muscles.widening(moves[own]), jiggle(muscles, moves, activations, rate)[own])
    return {name: each[0] for name, each in (values | activation_values(muscles, activations[own])).items()}


def present_values(armature: bpy.types.Object) -> dict[str, float]:
    return {name: value for name, value in armature.items() if name.startswith(PREFIX) and isinstance(value, float)}


def set_values(armature: bpy.types.Object, values: dict[str, float]) -> None:
    """Those that the rig has."""
    for name in values.keys() & armature.keys():
        armature[name] = float(values[name])
    armature.update_tag()


def add_properties(changes: Changes, armature: bpy.types.Object, muscles: Musculature) -> list[str]:
    """Returns the names of them all, old and new."""
    creature = muscles.creature
    equip(changes, armature, creature.muscles)
    wanted = {widening_name(each.name): "How much wider than at rest this muscle is" for each in creature.muscles}
    for body in muscles.fleshy:
        wanted |= {jiggle_name(creature.bodies[body].name, n): "How far this body's flesh has swung" for n in range(3)}
    for name, description in wanted.items():
        add_property(changes, armature, name, -1.0, description)
    return [*(property_name(each.name) for each in creature.muscles), *wanted]


def _named(muscles: Musculature, widenings: Array, swings: Array) -> dict[str, Array]:
    creature = muscles.creature
    values = dict(zip((widening_name(each.name) for each in creature.muscles), widenings.T, strict=True))
    for column, body in enumerate(muscles.fleshy):
        values |= {jiggle_name(creature.bodies[body].name, axis): swings[:, column, axis] for axis in range(3)}
    return values
