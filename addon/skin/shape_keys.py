"""Thew's shape keys on a mesh. Drivers give them their values, so they follow whichever action the armature plays."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics.posing import Array
from ..bake.muscles import property_name
from ..settings.marks import BASIS_MARK
from .channels import jiggle_name, widening_name
from .drivers import drive, own_drivers
from .reading import points_of
from .shapes import Shape

PREFIX = "Thew "
HEADROOM = 1.4  # a key at 1 is this many times the bulge of activation alone; the rest is for shortening
THINNEST = -0.3  # the least value of a key, for a stretched muscle
FULL_WIDENING = 0.22  # that bulges as much as full activation does
EASING = 0.7  # the power of the activation: a muscle hardens most at first, and everyday moves use little of it
SLIGHTEST = 1e-4  # heights: a shape that moves a mesh less is left off it


def muscle_keys(mesh: bpy.types.Mesh) -> list[bpy.types.ShapeKey]:
    paths = {fcurve.data_path for fcurve in own_drivers(mesh.shape_keys)}
    return [block for block in mesh.shape_keys.key_blocks if block.path_from_id("value") in paths] if paths else []


def write_shapes(
    obj: bpy.types.Object,
    armature: bpy.types.Object,
    creature: Creature,
    shapes: Sequence[Shape],
    start: int,
    placing: Array,
) -> int:
    """In place of those that it has. The mesh's points begin at `start`. Returns how many it got."""
    remove_shapes(obj)
    mesh, active, count = obj.data, obj.active_shape_key_index, 0
    to_mesh, basis = np.linalg.pinv(placing).T, None
    for shape in shapes:
        own = slice(*np.searchsorted(shape.field.rows, (start, start + len(mesh.vertices))))
        moves = shape.field.moves[own] * (HEADROOM if shape.members else 1)
        if abs(moves).max(initial=0) < SLIGHTEST * creature.height:
            continue
        if not mesh.shape_keys:
            obj.shape_key_add(name="Basis")
            mesh[BASIS_MARK] = True
        basis = points_of(mesh.shape_keys.reference_key) if basis is None else basis
        points = basis.copy()
        points[shape.field.rows[own] - start] += moves @ to_mesh
        block = obj.shape_key_add(name=PREFIX + shape.name, from_mix=False)
        block.points.foreach_set("co", points.ravel())
        block.slider_min, block.value, count = -1, 0, count + 1
        drive(block.driver_add("value"), armature, *_expression(creature, shape))
    obj.active_shape_key_index = active
    mesh.update()
    return count


def remove_shapes(obj: bpy.types.Object) -> None:
    mesh, blocks = obj.data, muscle_keys(obj.data)
    if not blocks:
        return
    active = obj.active_shape_key.name if obj.active_shape_key else ""
    for name in [block.name for block in blocks]:
        mesh.shape_keys.key_blocks[name].driver_remove("value")
        obj.shape_key_remove(mesh.shape_keys.key_blocks[name])
    data = mesh.shape_keys.animation_data
    if data and not (data.action or data.drivers or data.nla_tracks):
        mesh.shape_keys.animation_data_clear()
    if mesh.pop(BASIS_MARK, False) and len(mesh.shape_keys.key_blocks) == 1:
        obj.shape_key_remove(mesh.shape_keys.reference_key)
    obj.active_shape_key_index = max(mesh.shape_keys.key_blocks.find(active), 0) if mesh.shape_keys else 0


def _expression(creature: Creature, shape: Shape) -> tuple[str, list[str]]:
    if shape.jiggle:
        return "{}", [jiggle_name(creature.bodies[shape.jiggle[0]].name, shape.jiggle[1])]
    names = [creature.muscles[member.muscle].name for member in shape.members]
    tensions = ",".join(f"{member.tension ** (1 / EASING):.2f}*{{}}" for member in shape.members)
    widenings = "".join(f"+{member.widening / FULL_WIDENING:.2f}*{{}}" for member in shape.members)
    expression = f"min(max((pow(max(0,{tensions}),{EASING}){widenings})/{HEADROOM},{THINNEST}),1)"
    return expression, [*map(property_name, names), *map(widening_name, names)]
