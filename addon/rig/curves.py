"""A curve object as the points of a path."""

from itertools import pairwise

import bpy
import numpy as np
from mathutils.geometry import interpolate_bezier

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array
from ..anatomy.geometry import transformed

_BEZIER_POINTS = 24


def curve_points(curve: bpy.types.Object, from_world: Array, axes: int = 2) -> Array:
    """(points, axes)"""
    if curve.type != "CURVE" or not curve.data.splines:
        raise ThewError(f'"{curve.name}" has no spline to follow')
    spline = curve.data.splines[0]
    if spline.type == "BEZIER":
        knots = [*spline.bezier_points, *spline.bezier_points[: spline.use_cyclic_u]]
        points = [knots[0].co]
        for a, b in pairwise(knots):
            points += interpolate_bezier(a.co, a.handle_right, b.handle_left, b.co, _BEZIER_POINTS)[1:]
    else:
        points = [point.co.xyz for point in spline.points]
        if spline.type == "NURBS" and len(curve.data.splines) == 1:
            mesh = curve.to_mesh()
            if mesh and mesh.vertices and not mesh.polygons:  # with a bevel, only its control points are to be had
                points = [vertex.co.copy() for vertex in mesh.vertices]
            curve.to_mesh_clear()
        points += points[: spline.use_cyclic_u]
    return transformed(from_world @ np.array(curve.matrix_world), np.array(points))[:, :axes]
