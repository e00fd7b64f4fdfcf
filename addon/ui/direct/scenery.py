"""A mesh of the scene, as a ground in creature space."""

from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree

from ....solver.errors import ThewError, rounded
from ....solver.ground import HeightField
from ....solver.mechanics.posing import Array
from ....training.performing.shot import key_of
from ...anatomy.geometry import transformed
from ...bake.steps import Steps

FINEST = 0.1  # leg lengths between heights
MOST_POINTS = 320  # along a side
HEADROOM = 0.2  # leg lengths; a smaller gap under a surface is no overhang


@dataclass(frozen=True)
class SampledGround:
    field: HeightField
    key: int
    warnings: tuple[str, ...]


def sample_ground(mesh: bpy.types.Object, from_world: Array, leg_length: float) -> Steps[SampledGround]:
    """Casts rays from above, a row at a step. Where they miss, the creature's own floor goes on."""
    depsgraph, name = bpy.context.evaluated_depsgraph_get(), mesh.name
    shown = mesh.evaluated_get(depsgraph)
    placing = from_world @ np.array(shown.matrix_world)
    if mesh.type != "MESH" or not shown.data.polygons or not np.linalg.det(placing):
        raise ThewError(f'"{name}" has no faces to walk on')
    corners, tree = transformed(placing, np.array(shown.bound_box)), BVHTree.FromObject(mesh, depsgraph)
    low, high = corners.min(0), corners.max(0)
    spacing = max(FINEST * leg_length, float((high - low)[:2].max()) / MOST_POINTS)
    x, y = (np.arange(low[i] - spacing / 2, high[i] + 1.5 * spacing, spacing) for i in range(2))
    to_mesh = Matrix(np.linalg.inv(placing).tolist())
    down, top = to_mesh.to_3x3() @ Vector((0, 0, -1)), float(high[2]) + leg_length
    metre, heights, overhung = down.length, np.full((len(x), len(y)), np.nan), 0
    for i, across in enumerate(x.tolist()):
        for j, along in enumerate(y.tolist()):
            place, _, _, distance = tree.ray_cast(to_mesh @ Vector((across, along, top)), down)
            if place is not None:
                heights[i, j] = top - distance / metre
                overhung += i % 3 == j % 3 == 0 and _hides_floor(tree, place, down * leg_length)
        yield i / len(x)
    if np.isnan(heights).all():
        raise ThewError(f'"{name}" has no surface that can be seen from above')
    # Only a floor that lies wholly over the creature, and so takes the place of its own, runs on at its own level.
    is_raised = low[2] > HEADROOM * leg_length and (low[:2] < 0).all() and (high[:2] > 0).all()
    beyond = min(np.nanmin(heights), np.inf if is_raised else 0)
    field = HeightField(np.nan_to_num(heights, nan=beyond), spacing, (float(x[0]), float(y[0])))
    warnings = [
        f'"{name}" has overhangs. As the Ground, only its top counts. Make it a solid to pass under it.'
    ] * bool(overhung)
    if spacing > 0.5 * leg_length:
        warnings.append(f'"{name}" is so large that its heights are {rounded(spacing)} m apart. Use a smaller piece.')
    return SampledGround(field, key_of(np.r_[field.heights.ravel(), spacing, field.origin]), tuple(warnings))


def _hides_floor(tree: BVHTree, place: Vector, leg_down: Vector) -> bool:
    """Whether there is open air, and then another floor, under the top surface at `place`."""
    faces = []  # whether each faces up, and the room above it
    for _ in range(8):
        place, normal, _, distance = tree.ray_cast(place + leg_down * 1e-3, leg_down)
        if place is None:
            break
        faces.append((normal.dot(leg_down) < 0, distance > HEADROOM * leg_down.length))
    solid, depth = not all(up for up, _ in faces), 1  # a floor inside a solid, such as a sunken rock, is no floor
    for up, roomy in faces:
        if up and roomy and not (solid and depth > 0):
            return True
        depth += 1 if up else -1
    return False
