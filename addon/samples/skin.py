"""One closed, smooth, weighted skin over a set of shapes. NumPy only.

The shapes describe the middle and the left side (+X). That half is meshed and then mirrored,
so the result is exactly symmetric. Whatever reaches below z = 0 is cut off flat, as a sole.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...solver.body.creature import Vector
from ...solver.mechanics.posing import Array, unit
from .shapes import FAR, Shape, signed_distance

MOST_BONES_A_VERTEX = 4
_MIRROR = np.array([-1.0, 1.0, 1.0])
Field = Callable[[Array], Array]


@dataclass(frozen=True)
class Skin:
    vertices: Array  # (vertices, 3)
    quads: Array  # (faces, 4), anticlockwise from outside
    bones: tuple[str, ...]
    weights: Array  # (vertices, bones); each row sums to one
    colours: Array  # (vertices, 3), linear

    @property
    def triangles(self) -> Array:
        return self.quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def other_side(name: str) -> str:
    """The name of a left bone's twin. A bone in the middle is its own."""
    return ".".join("R" if word == "L" else word for word in name.split("."))


def mesh_shapes(shapes: Sequence[Shape], spacing: float, colour: Vector = (0.5, 0.5, 0.5)) -> Skin:
    """Mesh the shapes with edges about `spacing` long. `colour` is for those that have none."""

    def field(points: Array) -> Array:
        return signed_distance(shapes, np.column_stack([abs(points[:, 0]), points[:, 1:]]), 2 * spacing)

    lows, highs = zip(*(shape.bounds(shape.blend / 2 + spacing) for shape in shapes), strict=True)
    half, quads = _surface_net(field, np.min(lows, axis=0), np.max(highs, axis=0), spacing)
    middle = half[:, 0] == 0
    edges = np.column_stack([quads.ravel(), np.roll(quads, -1, axis=1).ravel()])
    half = _relax(field, half, edges, middle, spacing)

    distances = np.column_stack([shape.distance(half) for shape in shapes])
    tints = _nearness(distances, 0.15 * spacing) @ np.array([shape.colour or colour for shape in shapes])
    bones, weights = _weigh(shapes, distances, edges, middle, spacing)

    twins = np.where(middle, np.arange(len(half)), len(half) + np.cumsum(~middle) - 1)
    return Skin(
        vertices=np.concatenate([half, half[~middle] * _MIRROR]),
        quads=np.concatenate([quads, twins[quads][:, [0, 3, 2, 1]]]),
        bones=bones,
        weights=np.concatenate([weights, weights[~middle][:, _twin_columns(bones)]]),
        colours=np.concatenate([tints, tints[~middle]]),
    )


def _surface_net(field: Field, low: Array, high: Array, spacing: float) -> tuple[Array, Array]:
    """A vertex in each grid cell that the surface crosses, and a quad round each grid edge that it crosses."""
    # The first layer of cells straddles the mirror plane, and the lowest straddles the floor.
    origin = np.array([-spacing / 2, low[1], -spacing / 2])
    counts = np.ceil((high - origin) / spacing).astype(int) + 1
    nodes = origin + spacing * np.indices(counts).reshape(3, -1).T
    inside = ((field(nodes) < 0) & (nodes[:, 2] > 0)).reshape(counts)
    _fill_pinches(inside)
    cells = []
    for axis in range(3):
        first, second = np.eye(3, dtype=int)[[(axis + 1) % 3, (axis + 2) % 3]]
        starts = np.argwhere(np.diff(inside, axis=axis))
        starts = starts[starts[:, 0] > 0]
        around = starts[:, None] - np.array([first + second, second, 0 * first, first])
        cells.append(np.where(inside[tuple(starts.T)][:, None, None], around, around[:, ::-1]))
    used, quads = np.unique(np.concatenate(cells).reshape(-1, 3), axis=0, return_inverse=True)
    return used * spacing + (origin + spacing / 2), quads.reshape(-1, 4)


def _fill_pinches(inside: Array) -> None:
    """Fill in wherever two nodes touch only across a diagonal, which would give an edge four faces."""
    pinched = True
    while pinched:
        pinched = False
        for axes in itertools.combinations(range(3), 2):
            sheet = np.moveaxis(inside, axes, (0, 1))
            a, b, c, d = sheet[:-1, :-1], sheet[1:, :-1], sheet[1:, 1:], sheet[:-1, 1:]
            pinches = (a == c) & (b == d) & (a != b)
            pinched |= bool(pinches.any())
            for corner in (a, b, c, d):
                corner |= pinches


def _relax(field: Field, points: Array, edges: Array, middle: Array, spacing: float) -> Array:
    """Even out the vertices and settle them on the surface."""
    sole, step = points[:, 2] == 0, 0.05 * spacing
    for smoothing in (0.8, 0.6, 0.4, 0.0):
        points = points + smoothing * (_neighbour_mean(points, edges) - points)
        points[middle, 0], points[sole, 2] = 0, 0
        samples = field((points + step * np.eye(4, 3, -1)[:, None]).reshape(-1, 3)).reshape(4, -1)
        depth = np.where(sole, np.maximum(samples[0], 0), samples[0])
        points = points - np.clip(depth, -spacing, spacing)[:, None] * unit((samples[1:] - samples[0]).T)
        points[middle, 0], points[sole, 2] = 0, 0
    points[~middle, 0] = np.maximum(points[~middle, 0], 0.05 * spacing)
    points[:, 2] = np.maximum(points[:, 2], 0)
    return points.round(5)  # so that every NumPy and processor gives the same creature


def _weigh(
    shapes: Sequence[Shape], distances: Array, edges: Array, middle: Array, spacing: float
) -> tuple[tuple[str, ...], Array]:
    bones = tuple(dict.fromkeys(name for shape in shapes for name in (shape.bone, other_side(shape.bone))))
    to_bones = np.full((len(distances), len(bones)), FAR)
    for shape, distance in zip(shapes, distances.T, strict=True):
        column = bones.index(shape.bone)
        to_bones[:, column] = np.minimum(to_bones[:, column], distance)
    weights = _nearness(to_bones, 0.25 * spacing)
    # Blending along the surface, and not through the air, keeps a hand from dragging the thigh beside it.
    for _ in range(6):
        weights = 0.3 * weights + 0.7 * _neighbour_mean(weights, edges)
        weights[middle] = (weights[middle] + weights[middle][:, _twin_columns(bones)]) / 2
    weights = weights.round(4)
    if len(bones) > MOST_BONES_A_VERTEX:
        weights[weights <= np.sort(weights, axis=1)[:, -MOST_BONES_A_VERTEX - 1, None]] = 0
    weights[weights < 0.01] = 0
    return bones, weights / weights.sum(1, keepdims=True)


def _twin_columns(bones: Sequence[str]) -> list[int]:
    twins = {name: other_side(name) for name in bones} | {other_side(n): n for n in bones if other_side(n) != n}
    return [bones.index(twins[name]) for name in bones]


def _nearness(distances: Array, width: float) -> Array:
    shares = np.exp((distances.min(1, keepdims=True) - distances) / width)
    return shares / shares.sum(1, keepdims=True)


def _neighbour_mean(values: Array, edges: Array) -> Array:
    ends, others = np.concatenate([edges, edges[:, ::-1]]).T
    order = np.argsort(ends, kind="stable")
    counts = np.bincount(ends)
    return np.add.reduceat(values[others[order]], np.cumsum(counts) - counts) / counts[:, None]
